"""The checking stage: ordinary code that compares an answer with its source and its rules."""
