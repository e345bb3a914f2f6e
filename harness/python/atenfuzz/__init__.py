"""The Python side of atenfuzz."""
