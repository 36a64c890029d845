"""Tables to try the methods on, real and simulated."""

from ._known_laws import make_known_law
from ._tables import load_ionosphere, make_two_class, two_class_probability

__all__ = ["load_ionosphere", "make_known_law", "make_two_class", "two_class_probability"]
