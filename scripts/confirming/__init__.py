"""Runs the Python reproducers of stored findings, and judges how each one ends."""
