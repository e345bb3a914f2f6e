"""Runs cases in Python, under one of the transforms."""
