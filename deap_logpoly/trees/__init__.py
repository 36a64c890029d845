"""The genotype: `gp.PrimitiveTree`s of PLUS, MULT and inputs, and blind variation on them."""

from ._initialiser import genUniformSize
from ._primitives import Individual, make_pset, tree_of
from ._text import TreeText
from ._variation import within_caps

__all__ = [
    "Individual",
    "TreeText",
    "genUniformSize",
    "make_pset",
    "tree_of",
    "within_caps",
]
