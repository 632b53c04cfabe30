"""Check what an answer means, with a small model that reads the source."""
