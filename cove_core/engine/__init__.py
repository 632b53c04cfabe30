"""One run, from prompt to report: the loop, its drivers, its state and its budget."""
