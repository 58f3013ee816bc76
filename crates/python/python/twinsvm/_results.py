"""What a fitted estimator tells of itself."""

from typing import NamedTuple

from ._inputs import Floats, Label


class Plane(NamedTuple):
    """w·x + b, near the class `label` and away from `against` (None is all the rest).

    A linear model's w is in the units of X. With a kernel it has one entry for each landmark.
    A class that came after the landmarks may get straight planes: their entries for the landmarks
    are 0, and are followed by one for each column.
    """

    label: Label
    against: Label | None
    w: Floats
    b: float


class Report(NamedTuple):
    """The rows learned, how the solver fared, and how often a stream rebuilt an inverse."""

    rows: int
    duality_gap: float | None
    passes: int
    converged: bool
    rebuilds: int


class Reason(NamedTuple):
    """A column, by name or else by position, and how far it moved a row's score.

    The effect is positive if the column speaks for the row's predicted class.
    """

    column: str | int
    effect: float
