"""SciPy's sparse matrices, from end to end."""

import dask.array as da
import numpy as np
import pytest
from scipy import sparse

import twinsvm
import twinsvm.dask
from twinsvm import ILSTSVM, _inputs


@pytest.fixture
def counts():
    """Each of three classes has ten words of its own, among 3,000."""
    rng = np.random.default_rng(0)
    y = np.arange(240) % 3
    X = rng.poisson(0.005, (240, 3000)).astype(float)
    for row, label in zip(X, y, strict=True):
        row[10 * label : 10 * label + 10] += rng.poisson(0.6, 10)
    return sparse.csr_array(X), y


def linear():
    return ILSTSVM(kernel="linear", scale="none", tolerance=1e-14)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "bsr"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64])
def test_every_format_gives_the_dense_scores(counts, form, dtype):
    X, y = counts
    given = X.astype(dtype).asformat(form)
    expected = linear().fit(X.toarray(), y).decision_function(X.toarray())
    assert linear().fit(given, y).decision_function(given) == pytest.approx(expected, abs=1e-6)


def test_csr_is_not_copied(counts):
    X, _ = counts
    rows = _inputs.any_matrix(X)
    assert np.shares_memory(rows.values, X.data)
    assert np.shares_memory(rows.columns, X.indices)


def test_unsorted_and_repeated_indices_are_added_up_and_left_as_they_are(counts):
    model = linear().fit(*counts)
    odd = sparse.csr_array(([1.0, 2.0, 4.0], [25, 3, 25], [0, 3, 3]), shape=(2, 3000))
    assert model.decision_function(odd) == pytest.approx(model.decision_function(odd.toarray()))
    assert odd.indices.tolist() == [25, 3, 25]


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("index", [-1, 3000])
def test_an_index_out_of_range_is_refused(counts, index, dtype):
    X, y = counts
    X.indices, X.indptr = X.indices.astype(dtype), X.indptr.astype(dtype)
    X.indices[-1] = index
    with pytest.raises(ValueError, match="column index"):
        linear().fit(X, y)


def test_nan_and_a_wrong_width_are_named(counts):
    X, y = counts
    with pytest.raises(ValueError, match="X has 2999 features"):
        linear().fit(X, y).predict(X[:, 1:])
    X.data[X.indptr[7]] = np.nan
    for model in (linear(), twinsvm.TwinSVMCV()):
        with pytest.raises(ValueError, match=r"row 7, column .* NaN"):
            model.fit(X, y)


def test_the_search_needs_no_options(counts, tmp_path):
    X, y = counts
    search = twinsvm.TwinSVMCV().fit(X[:180], y[:180])
    assert search.best_params_["kernel"] == "linear"
    assert search.score(X[180:], y[180:]) > 0.95
    assert set(np.argsort(search.feature_importances_)[-20:]) <= set(range(30))
    assert search.explain(X[:1], 1)[0][0].column < 10
    assert search.explain(sparse.csr_array((1, 3000)), 1) == [[(0, 0.0)]]
    search.save(tmp_path / "model")
    assert (twinsvm.load(tmp_path / "model").predict_proba(X) == search.predict_proba(X)).all()


def test_a_search_keeps_typed_settings(counts):
    params = twinsvm.TwinSVMCV(scale="standard", multiclass="pairs").fit(*counts).best_params_
    assert (params["scale"], params["multiclass"]) == ("standard", "pairs")


def test_fixed_defaults_suit_counts_in_any_form(counts):
    X, y = counts
    typed = ILSTSVM(kernel="linear", scale="tfidf", multiclass="rest", c=1, ridge=1).fit(X, y)
    for given in (X, X.toarray()):
        scores = ILSTSVM(kernel="linear").fit(given, y).decision_function(given)
        assert scores == pytest.approx(typed.decision_function(X), abs=1e-12)


def test_regressors_and_dask_say_that_they_need_dense_rows(counts):
    X, y = counts
    with pytest.raises(TypeError, match="BGDRegressor needs dense rows, but X is sparse"):
        twinsvm.BGDRegressor().fit(X, y)
    blocks = da.from_array(X.toarray(), chunks=(80, -1)).map_blocks(sparse.csr_matrix)
    with pytest.raises(TypeError, match="a Dask fit needs dense rows, but X is sparse"):
        twinsvm.dask.fit(linear(), blocks, da.from_array(y, chunks=80))


def test_updates_equal_a_fresh_fit(counts):
    X, y = counts
    model = linear().fit(X[:100], y[:100]).partial_fit(X[100:200], y[100:200])
    model.merge(linear().fit(X[200:], y[200:], like=model)).forget(X[:30], y[:30])
    fresh = linear().fit(X[30:], y[30:])
    assert model.decision_function(X) == pytest.approx(fresh.decision_function(X), abs=1e-6)


def test_a_kernel_keeps_sparse_landmarks(counts):
    X, y = counts
    model = ILSTSVM(scale="tfidf", landmarks=100).fit(X, y)
    assert sparse.issparse(model.landmarks_)
    assert model.landmarks_.shape == (100, 3000)
    assert model.score(X, y) > 0.95
