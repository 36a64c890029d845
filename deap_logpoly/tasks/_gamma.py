"""Positive amounts, such as costs, whose error is in proportion to their mean."""

from ._log_link import LogLink


class Gamma(LogLink):
    """The dispersion is the square of the relative error."""

    kind = family_name = baseline = "gamma"
    variance_power = 2
    description = "The target is a positive amount."
    baseline_title = "gamma regression"
