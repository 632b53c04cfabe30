"""What only one kind of source needs. Each applies where the schema or the source shows it."""
