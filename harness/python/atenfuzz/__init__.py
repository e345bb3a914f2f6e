"""Finds the inputs on which a kernel is wrong. See `check`."""

from .checking.api import check
from .checking.outcomes import CheckFailed, Inconclusive, Report

__all__ = ["CheckFailed", "Inconclusive", "Report", "check"]
