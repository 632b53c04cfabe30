"""A source, analysed once: its words, sentences, tables, numbers, dates, units and names."""
