"""The Python side of the `python`, `refs`, `decomp` and `meta` targets."""
