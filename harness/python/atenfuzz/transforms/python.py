"""The call as it is."""

from . import Eager

Transform = Eager
