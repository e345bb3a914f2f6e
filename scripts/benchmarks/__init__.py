"""The benchmarks of scripts/bench. Each is one module, and one line in `__main__.py`."""
