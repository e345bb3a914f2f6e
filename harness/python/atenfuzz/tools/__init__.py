"""Programs that a command runs with the Python of a PyTorch. Each stands alone."""
