"""The genotype: `gp.PrimitiveTree`s of PLUS, MULT and inputs, and blind variation on them."""

from ._initialiser import genUniformSize
from ._primitives import Individual, make_pset, tree_from_text, tree_of, tree_to_text
from ._variation import within_caps

__all__ = [
    "Individual",
    "genUniformSize",
    "make_pset",
    "tree_from_text",
    "tree_of",
    "tree_to_text",
    "within_caps",
]
