"""Checks stored findings in plain Python. It shares no code with the harness, on purpose."""
