"""Version 2 of the model file. These fields never change, whatever becomes of the classes."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypedDict

from ..expression import Label
from . import _version_1


class _Numeric(_version_1.Numeric):
    signed: bool
    codes: tuple[float, ...]
    filled: bool
    clipped: bool


class _Code(TypedDict):
    kind: Literal["code"]
    column: str
    code: float


class _Bend(TypedDict):
    kind: Literal["bend"]
    column: str
    knot: float
    above: bool
    source: _Numeric


_Variable = _Numeric | _version_1.Level | _version_1.Missing | _Code | _Bend


@with_config(ConfigDict(allow_inf_nan=False, extra="forbid"))
class Model(TypedDict):
    """One entry of the file."""

    task: Literal["binary", "multiclass", "regression"]
    target: str | None
    classes: tuple[Label, ...]
    columns: tuple[str, ...]
    named: bool
    missing: tuple[str, ...]
    variables: tuple[Annotated[_Variable, Field(discriminator="kind")], ...]
    terms: _version_1.Terms
    coefficients: tuple[tuple[float, ...], ...]
    digits: Annotated[int, Field(ge=1, le=17)]
    cutoff: float
    cutoff_reason: str
    rows: Annotated[float, Field(gt=0)]
    counts: tuple[float, ...]
    deviance: float
    measures: dict[str, float]
    ridge: float
    standard_errors: tuple[tuple[float | None, ...], ...]
    searched: bool
    size: int
    criterion: float
    notices: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]
    cautions: tuple[str, ...]
    monotone: dict[str, int]
