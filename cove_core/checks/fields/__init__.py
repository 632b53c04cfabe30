"""Check a structured answer against its source, field by field. It knows no domain."""
