"""Answers that take several replies: a source past the window, or a list past the limit."""
