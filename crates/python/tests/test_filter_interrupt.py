import signal

import numpy as np
import pytest

from twinsvm import RLS


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="it needs a timer signal")
@pytest.mark.parametrize("as_rows", [False, True])
def test_ctrl_c_stops_a_filter_and_leaves_it_as_it_was(as_rows):
    taps, samples = 1000, 10_000
    rng = np.random.default_rng(0)
    x, desired = rng.normal(size=(samples, taps) if as_rows else samples), rng.normal(size=samples)
    rls = RLS(taps)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            rls.process(x, desired)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert not rls.weights.any()
