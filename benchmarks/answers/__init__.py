"""Model-written, model-labelled answers, in JSONL files. `__main__.py` scores them."""
