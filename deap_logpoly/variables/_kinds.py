"""The list of the kinds of variable, each with the function that learns it from a column."""

from collections.abc import Callable, Sequence

from ._bends import Bend, learn_bends, learn_unclipped_bends
from ._codes import Code, learn_codes
from ._column import Column
from ._contrasts import Contrast, learn_centred, learn_contrasts
from ._levels import learn_filled_level, learn_levels, learn_missing, learn_other_level
from ._logarithm import Logarithm, learn_logarithm, learn_narrow_logarithm
from ._numeric import Numeric, learn_numeric, learn_plain
from ._ordered import Rank, learn_ranks
from ._powers import Power, learn_powers
from ._steps import Step, learn_steps
from ._variables import Level, Missing, Variable

STAGES: Sequence[dict[type[Variable], Callable[[Column], Sequence[Variable]]]] = (
    {Numeric: learn_numeric, Level: learn_levels},
    {Missing: learn_missing},
    {Code: learn_codes},
    {Bend: learn_bends},
    {Numeric: learn_plain, Level: learn_filled_level},
    {Numeric: learn_centred, Contrast: learn_contrasts, Logarithm: learn_logarithm},
    {Level: learn_other_level, Rank: learn_ranks},
    {Bend: learn_unclipped_bends, Step: learn_steps},
    {Logarithm: learn_narrow_logarithm},
    {Power: learn_powers},
)
"""Variables are numbered by stage and then by column. Checkpoints name them by number, so a new
kind goes into a new, last stage."""
