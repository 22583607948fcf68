"""Mined text as safe HTML: Markdown, tracebacks, code and diffs."""
