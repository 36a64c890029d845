"""Version 1 of the model file. These fields never change, whatever the classes do."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

from pydantic import ConfigDict, Field
from typing_extensions import TypedDict

from ..expression import Label
from ..tables import widen

Terms = Annotated[
    tuple[Annotated[tuple[int, ...], Field(min_length=1, max_length=20)], ...],
    Field(max_length=500),
]


class _Numeric(TypedDict):
    kind: Literal["numeric"]
    column: str
    fill: float
    low: float | None
    high: float | None
    log_scale: float | None
    center: float
    scale: float
    binary: bool


class _Level(TypedDict):
    kind: Literal["level"]
    column: str
    level: str
    spellings: Annotated[tuple[str, ...], Field(min_length=1)]


class _Missing(TypedDict):
    kind: Literal["missing"]
    column: str
    text: bool


class _Classes(TypedDict):
    name: str | None
    other: Label
    event: Label


class _Schema(TypedDict):
    columns: tuple[str, ...]
    named: bool


class _Formula(TypedDict):
    schema: _Schema
    variables: tuple[Annotated[_Numeric | _Level | _Missing, Field(discriminator="kind")], ...]
    terms: Terms
    intercept: float
    coefficients: tuple[float, ...]
    digits: Annotated[int, Field(ge=1, le=17)]


class _Statistics(TypedDict):
    rows: Annotated[float, Field(gt=0)]
    events: float
    deviance: float
    auc: float
    ridge: float
    standard_errors: tuple[float | None, ...]
    searched: bool


@dataclass(frozen=True)
class Version1:
    """One entry of a file of version 1, which knew two classes only."""

    __pydantic_config__: ClassVar[ConfigDict] = ConfigDict(allow_inf_nan=False, extra="forbid")

    classes: _Classes
    formula: _Formula
    cutoff: float
    cutoff_reason: str
    statistics: _Statistics
    size: int
    criterion: float
    notices: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]


def as_version_2(model: Version1) -> dict[str, Any]:
    """Give the fields of the same model in version 2."""
    fields: dict[str, Any] = {**vars(model), **model.formula, **model.statistics}
    del fields["formula"], fields["statistics"]
    fields |= fields.pop("schema")
    events = fields.pop("events")
    for variable in fields["variables"]:
        if variable["kind"] == "level":
            known = model.levels.get(variable["column"], ())
            (variable["spellings"],) = widen([variable["spellings"]], known)
        elif variable["kind"] == "numeric":
            variable |= {"signed": False, "codes": (), "filled": True, "clipped": True}
    return fields | {
        "task": "binary",
        "missing": (),
        "cautions": (),
        "monotone": {},
        "target": model.classes["name"],
        "classes": (model.classes["other"], model.classes["event"]),
        "coefficients": ((fields.pop("intercept"), *fields["coefficients"]),),
        "standard_errors": (fields["standard_errors"],),
        "counts": (fields["rows"] - events, events),
        "measures": {"auc": fields.pop("auc")},
    }
