"""Adaptive filters."""

from typing import Any, Literal, TypeAlias

import numpy as np

from . import _inputs, _native
from ._inputs import Floats

Schedule: TypeAlias = Literal["constant", "inverse_time", "inverse_sqrt", "exponential"]


class _Filter:
    _filter: _native.Filter

    @property
    def weights(self) -> Floats:
        """A copy of the weights. For a signal, the first multiplies the newest sample."""
        return self._filter.weights()

    def process(self, x: Any, desired: Any) -> tuple[Floats, Floats]:
        """Filters the next piece of a stream, and returns the output and desired − output.

        A 1-D ``x`` is a signal, which passes through a delay line that starts full of zeros. A
        2-D ``x`` has one input vector a row. Each output is given before the filter adapts to
        that sample. Any chunks give the same result, and a call that fails or is stopped by Ctrl-C
        changes nothing.
        """
        desired = _inputs.vector(desired, "desired")
        if np.ndim(x) == 2:
            output = self._filter.process_rows(_inputs.matrix(x), desired)
        else:
            output = self._filter.process(_inputs.vector(x, "x"), desired)
        return output, desired - output


class LMS(_Filter):
    """The least-mean-squares filter: w ← w + step · e · x.

    Parameters
    ----------
    taps : The number of weights, which start at zero.
    step : None is ½ over the recent peak of ‖x‖², which is stable at any signal level.
    l2 : Leakage: each sample multiplies the weights by 1 − step · l2.
    schedule, schedule_scale : How the step shrinks, and over how many samples.
    """

    def __init__(
        self,
        taps: int,
        *,
        step: float | None = None,
        l2: float = 0.0,
        schedule: Schedule = "constant",
        schedule_scale: float = 1000.0,
    ) -> None:
        self._filter = _native.Filter.lms(taps, step, l2, (schedule, schedule_scale))


class NLMS(_Filter):
    """The normalised LMS filter: w ← w + step · e · x / (epsilon + ‖x‖²).

    Parameters
    ----------
    taps, l2, schedule, schedule_scale : As for `LMS`.
    step : The share of each error that is corrected, between 0 and 2.
    epsilon : None is a thousandth of the recent peak of ‖x‖².
    """

    def __init__(
        self,
        taps: int,
        *,
        step: float = 0.5,
        epsilon: float | None = None,
        l2: float = 0.0,
        schedule: Schedule = "constant",
        schedule_scale: float = 1000.0,
    ) -> None:
        self._filter = _native.Filter.nlms(taps, step, epsilon, l2, (schedule, schedule_scale))


class RLS(_Filter):
    """The recursive least-squares filter, stable through silence and pure tones.

    Parameters
    ----------
    taps : The number of weights, which start at zero.
    forgetting : The weight of a sample relative to the next, from 0.5 to 1.
    delta : The starting ridge. None is a hundredth of the square of each tap's first input.
    """

    def __init__(self, taps: int, *, forgetting: float = 0.999, delta: float | None = None) -> None:
        self._filter = _native.Filter.rls(taps, forgetting, delta)
