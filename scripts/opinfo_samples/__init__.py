"""Turns the OpInfo samples of an installed PyTorch into cases, and replays them."""
