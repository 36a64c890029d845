"""The genotype: `gp.PrimitiveTree`s of PLUS, MULT and inputs, and blind variation on them."""

from ._initialiser import genUniformSize
from ._primitives import Individual, add_input, make_pset, set_terms, tree_of, within_caps
from ._text import TreeText
