"""The search without DEAP: its settings, which polynomials it admits, their fits and moves."""

from ._criterion import ALIASED, Prices, chance_gain, is_aliased
from ._exponents import MOST_PRODUCTS, with_exponents, working_values
from ._fitting import Candidate, Tally
from ._forms import Forms
from ._grammar import Grammar
from ._moves import Move, Moves
from ._problem import REFERENCE_RIDGE, Predictions, Problem
from ._scales import rescaled
from ._settings import Settings
from ._training import for_log_link, training_set
