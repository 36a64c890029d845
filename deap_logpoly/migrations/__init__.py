"""From the files of earlier releases to today's. No other code knows that there were any.

Each format has a list of steps, one for each version. A step works on plain JSON, and what comes of
the last is checked like any new file.
"""

from ._models import MODEL_MIGRATIONS
from ._runs import CHECKPOINT_MIGRATIONS, STUDY_MIGRATIONS, Resumed
