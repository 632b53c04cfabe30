"""From the checks' signals to each claim's confidence, the answer's, and the verdict."""
