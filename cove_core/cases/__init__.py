"""What was asked: the request, its task and its source, gathered once for all attempts."""
