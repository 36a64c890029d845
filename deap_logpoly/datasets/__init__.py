"""Tables to try the methods on: one real, one simulated."""

from ._ionosphere import load_ionosphere
from ._two_class import make_two_class, two_class_probability

__all__ = ["load_ionosphere", "make_two_class", "two_class_probability"]
