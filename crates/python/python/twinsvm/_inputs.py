"""Users' tables, labels and seeds as the native module takes them.

Rust checks the values, so input that is already in shape passes through without being read.
scikit-learn's validation, which costs more than a small fit, sees only the rest.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_array, check_random_state, column_or_1d

Floats: TypeAlias = NDArray[np.float64]
Label: TypeAlias = int | float | str
Labels: TypeAlias = tuple[NDArray[np.int64], list[Label] | None]
"""Integer labels and None, or positions in the list of classes that follows."""
Matrix: TypeAlias = "Floats | Sparse"
Batch: TypeAlias = tuple[Matrix, NDArray[np.int64], list[Label] | None, Floats | None]
"""Rows, `Labels` and weights."""
Seed: TypeAlias = int | np.random.RandomState | None

_FLOAT = np.dtype(np.float64)
_Rows = TypeVar("_Rows", bound=Matrix)


@dataclass(frozen=True)
class Sparse:
    """Compressed sparse rows, whose indices Rust checks."""

    starts: NDArray[np.uint32]
    columns: NDArray[np.uint32]
    values: Floats
    shape: tuple[int, int]

    def __len__(self) -> int:
        return self.shape[0]


def any_matrix(X: Any) -> Matrix:
    """As `matrix`, but SciPy's sparse rows stay so. Sorted float64 CSR is not copied."""
    if type(X) is np.ndarray or not issparse(X):
        return matrix(X)
    if X.ndim != 2 or 0 in X.shape or X.dtype.kind not in "fiub":
        X = check_array(X, accept_sparse="csr", ensure_all_finite=False, input_name="X")
    X = X.tocsr()
    if not X.has_canonical_format:
        X = X.astype(np.float64)
        X.sum_duplicates()
    starts, columns = _indices(X.indptr, "row start"), _indices(X.indices, "column index")
    return Sparse(starts, columns, vector(X.data, "X"), X.shape)


def _indices(values: NDArray[Any], name: str) -> NDArray[np.uint32]:
    if values.dtype == np.int32:
        return np.require(values, requirements=("C", "A")).view(np.uint32)
    if values.size and not 0 <= values.min() <= values.max() < 2**32:
        raise ValueError(f"X has a {name} that is negative, or 2³² or more")
    return values.astype(np.uint32)


def matrix(X: Any) -> Floats:
    """X as float64 in C or Fortran order, copied only if it is not that already."""
    values = X.to_numpy() if hasattr(X, "columns") and hasattr(X, "to_numpy") else X
    plain = type(values) is np.ndarray and values.ndim == 2 and values.dtype.kind in "fiub"
    if not (plain and values.size):
        _refuse_text_columns(X)
        values = check_array(X, dtype=np.float64, ensure_all_finite=False, input_name="X")
    flags = values.flags
    if values.dtype != _FLOAT or not (flags.forc and flags.aligned):
        values = values.astype(np.float64)
    return values  # type: ignore[no-any-return]


def dense_matrix(X: Any, taker: str) -> Floats:
    """As `matrix`, for a `taker` that has no way with sparse rows."""
    refuse_sparse(X, taker)
    return matrix(X)


def refuse_sparse(X: Any, taker: str) -> None:
    """Says who does take sparse rows."""
    if issparse(X):
        raise TypeError(
            f"{taker} needs dense rows, but X is sparse: expand it with toarray(). Only a "
            "classifier's own fit and partial_fit take sparse rows"
        )


def _refuse_text_columns(X: Any) -> None:
    if not hasattr(X, "select_dtypes"):
        return
    for name, column in X.select_dtypes(exclude=["number", "bool"]).items():
        try:
            column.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"column {name!r} is not numeric ({error}); encode it first, as OneHotEncoder does"
            ) from error


def vector(values: Any, name: str) -> Floats:
    """One contiguous float64 a row."""
    array = np.asarray(values)
    if array.ndim != 1:
        raise ValueError(f"{name} must have one dimension, but its shape is {array.shape}")
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported in {name}")
    if array.dtype != _FLOAT or not (array.flags.c_contiguous and array.flags.aligned):
        return array.astype(np.float64)
    return array


def targets(y: Any) -> NDArray[Any]:
    """y as a 1-D array."""
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    array = np.asarray(y)
    # NumPy turns a stray NaN or number in a list of words into one more word.
    if array.dtype.kind == "U" and isinstance(y, list | tuple) and set(map(type, y)) != {str}:
        array = np.asarray(y, dtype=object)
    if array.dtype == object and array.size and type(array.flat[0]) is bool:
        array = np.array(array.tolist())
    return array if array.ndim == 1 else column_or_1d(array, warn=True)


def labels(y: NDArray[Any]) -> Labels:
    """Class labels: integers go to Rust as they are, and anything else is numbered here."""
    if y.dtype.kind == "b":
        # As a CSV file spells them, so that the program reads and prints the same classes.
        return y.astype(np.int64), ["False", "True"]
    if np.can_cast(y.dtype, np.int64):
        return np.require(y, np.int64, ("C", "A")), None
    if y.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            whole = y.astype(np.int64)
        if (whole == y).all():
            return whole, None
    values = y.tolist()
    position = {value: i for i, value in enumerate(dict.fromkeys(values))}
    ids = np.fromiter(map(position.__getitem__, values), np.int64, len(values))
    classes = [_label(value, ids, i) for value, i in position.items()]
    if len({isinstance(label, str) for label in classes}) > 1:
        raise ValueError("Unknown label type: y mixes text and numbers")
    # A few fractions, such as 0.2 and 0.7, are classes; mostly distinct ones are measurements.
    fractions = sum(isinstance(label, float) and not label.is_integer() for label in classes)
    if fractions > max(2, len(values) // 2):
        raise ValueError("Unknown label type: y is continuous, and a classifier needs classes")
    return ids, classes


def _label(value: Any, ids: NDArray[np.int64], position: int) -> Label:
    if isinstance(value, str | bool | np.bool_):
        return str(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real) and math.isfinite(value):
        return float(value)
    raise ValueError(
        f"Unknown label type: y[{np.argmax(ids == position)}] is {value!r}; "
        "labels are text or numbers, and not missing, NaN or infinity"
    )


def as_label(value: Any) -> Label:
    """One class, as the model holds it."""
    return distinct_labels(np.array([value]))[0]


def distinct_labels(y: NDArray[Any]) -> list[Label]:
    """The classes in y, as the model holds them."""
    ids, classes = labels(y)
    return [i if classes is None else classes[i] for i in np.unique(ids).tolist()]


def class_array(classes: Sequence[Label], dtype: np.dtype[Any] | None) -> NDArray[Any]:
    """The classes in the caller's own dtype, if it holds them all."""
    if (dtype is None or dtype.kind == "b") and set(classes) <= {"False", "True"}:
        return np.array([label == "True" for label in classes])
    for candidate in (dtype, None):
        try:
            array = np.array(classes, dtype=candidate)
        except (OverflowError, ValueError):
            continue
        if array.tolist() == classes:
            return array
    return np.array(classes, dtype=object)


def headings(X: Any) -> list[Any] | None:
    """What a pandas, polars or Arrow table calls its columns."""
    # An Arrow table's `columns` are its values.
    if hasattr(type(X), "column_names"):
        return list(X.column_names)
    return list(X.columns) if hasattr(X, "columns") else None


def column_names(X: Any) -> list[str] | None:
    """A table's column names as text, unless its columns are only numbered."""
    names = headings(X)
    if names is None or (names and all(isinstance(name, Integral) for name in names)):
        return None
    return [str(name) for name in names]


def record_features(estimator: Any, count: int, names: list[str] | None) -> None:
    """Sets the attributes by which scikit-learn knows a fitted estimator's input."""
    estimator.n_features_in_ = count
    if names is None:
        vars(estimator).pop("feature_names_in_", None)
    else:
        estimator.feature_names_in_ = np.array(names, dtype=object)


def check_width(estimator: Any, rows: _Rows) -> _Rows:
    """The rows, if they are as wide as those of the fit."""
    check_column_count(estimator, rows.shape[1])
    return rows


def check_column_count(estimator: Any, count: int) -> None:
    """Refuses unnamed columns that are not one for each feature."""
    if count != estimator.n_features_in_:
        raise ValueError(
            f"X has {count} features, but {type(estimator).__name__} is expecting "
            f"{estimator.n_features_in_} features as input"
        )


def not_fitted(estimator: Any) -> NotFittedError:
    """The error for using an estimator before its fit."""
    return NotFittedError(f"This {type(estimator).__name__} is not fitted yet; call fit first")


def seed(random_state: Seed) -> int:
    """An integer is the program's --seed; None is its default, so fits repeat."""
    if random_state is None:
        return 0
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))
