"""Threads, forks and Ctrl-C."""

import _thread
import multiprocessing
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from twinsvm import ILSTSVM, SMIILSTSVM, TWSVM, BGDRegressor, TwinSVMCV


def scores(X, y, n_jobs=None):
    return ILSTSVM(landmarks=300, n_jobs=n_jobs).fit(X, y).decision_function(X)


def test_the_thread_count_changes_no_bit(blobs):
    assert_array_equal(scores(*blobs, n_jobs=1), scores(*blobs, n_jobs=-1))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
def test_a_forked_worker_fits_after_its_parent_did(blobs):
    expected = scores(*blobs)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(scores, blobs).get(timeout=120), expected)


def test_threads_predict_while_another_teaches(blobs):
    X, y = blobs
    model = ILSTSVM(landmarks=100).fit(X, y)
    with ThreadPoolExecutor(4) as pool:
        jobs = [pool.submit(job, X, y) for job in [model.partial_fit, model.score] * 10]
        assert min(job.result() for job in jobs[1::2]) > 0.9
    assert model.report_.rows == 11 * len(X)


@contextmanager
def meanwhile(step):
    """Repeats a step on another thread."""
    done = threading.Event()

    def repeat():
        while not done.is_set():
            step()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(repeat)
        try:
            yield
        finally:
            done.set()
            sys.setswitchinterval(interval)
        job.result()


def test_a_class_that_comes_and_goes_never_shifts_a_label():
    X = np.array([[0.0, 0], [0, 1], [9, 0], [9, 1]])
    model, far = ILSTSVM(kernel="linear").fit(X, [1, 1, 2, 2]), [[4.0, 90]]
    with meanwhile(lambda: model.partial_fit(far, [0]).forget(far, [0])):
        assert {tuple(model.predict(X)) for _ in range(3000)} == {(1, 1, 2, 2)}


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
def test_a_child_forked_during_an_update_has_a_whole_model(blobs):
    X, y = blobs
    model = ILSTSVM(landmarks=100).fit(X, y)

    def use():
        assert model.partial_fit(X, y).score(X, y) > 0.9

    with meanwhile(use):
        for _ in range(5):
            child = multiprocessing.get_context("fork").Process(target=use, daemon=True)
            child.start()
            child.join(120)
            assert child.exitcode == 0


@pytest.mark.parametrize(
    ("estimator", "rows"),
    [
        (BGDRegressor(max_iter=10**7, tol=0), 1000),
        (ILSTSVM(landmarks=3000), 1_000_000),
        (SMIILSTSVM(), 100_000),
        (TWSVM(landmarks=300, tolerance=1e-300, max_passes=10**7), 100_000),
        (TwinSVMCV(method="twsvm", tolerance=1e-300, max_passes=10**6), 10_000),
    ],
)
def test_ctrl_c_stops_a_long_fit(estimator, rows):
    X = np.random.default_rng(0).normal(size=(rows, 4))
    # The timer's thread can run during the fit only because the fit releases the GIL.
    timer = threading.Timer(0.5, _thread.interrupt_main)
    # A shell's background job starts with Ctrl-C ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            estimator.fit(X, (X[:, 0] > X[:, 1]) ^ (np.arange(rows) % 5 == 0))
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)
    assert not hasattr(estimator, "n_features_in_")
