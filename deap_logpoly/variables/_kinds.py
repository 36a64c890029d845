"""The list of the kinds of variable, each with the function that learns it from a column."""

from collections.abc import Callable

from ._bends import Bend, learn_bends
from ._codes import Code, learn_codes
from ._column import Column
from ._contrasts import Contrast, learn_contrasts
from ._indicators import Level, Missing, Rank, learn_levels, learn_missing, learn_ranks
from ._logarithm import Logarithm, learn_logarithm
from ._numeric import Numeric, learn_numeric
from ._powers import Power, learn_powers
from ._steps import Step, learn_steps
from ._variables import Variable

KINDS: dict[type[Variable], Callable[[Column], None]] = {
    Numeric: learn_numeric,
    Level: learn_levels,
    Missing: learn_missing,
    Code: learn_codes,
    Bend: learn_bends,
    Contrast: learn_contrasts,
    Logarithm: learn_logarithm,
    Rank: learn_ranks,
    Step: learn_steps,
    Power: learn_powers,
}
"""The order has a part in the numbering of variables, so a new kind goes last."""
