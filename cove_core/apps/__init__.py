"""Programs built on the client: the command, batches, the review page and evaluation."""
