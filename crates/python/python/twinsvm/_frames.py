"""pandas, polars and Arrow tables as the columns that the native module takes."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from . import _inputs
from ._inputs import Floats, Matrix

Words: TypeAlias = tuple[list[str], NDArray[np.int64], bool]
"""Distinct words, each row's place among them or -1, and whether they are declared categories."""
Column: TypeAlias = Floats | Words

_ARROW_NUMBERS = ("int", "uint", "float", "double", "halffloat", "bool")


def is_numeric(X: Any) -> bool:
    """Whether X is no table, or one of only numbers and booleans."""
    if hasattr(X, "iloc"):
        return X.ndim != 2 or all(dtype.kind in "fiub" for dtype in X.dtypes.tolist())
    if hasattr(type(X), "column_names"):
        return all(str(kind).startswith(_ARROW_NUMBERS) for kind in X.schema.types)
    if hasattr(type(X), "get_columns"):
        return all(kind.is_numeric() or str(kind) == "Boolean" for kind in X.dtypes)
    return True


def has_gaps(rows: Matrix) -> bool:
    """Whether any value is NaN, found without a copy. Sparse rows may have none."""
    return isinstance(rows, np.ndarray) and bool(np.isnan(rows.min()))


def columns(X: Any) -> list[Column]:
    """Each column of a table or an array."""
    if hasattr(X, "iloc") and X.ndim == 2:
        return [_pandas(column) for _, column in X.items()]
    if hasattr(type(X), "column_names"):
        return [_other(column, str(column.type), column.to_pylist) for column in X.columns]
    if hasattr(type(X), "get_columns"):
        return [_other(column, str(column.dtype), column.to_list) for column in X.get_columns()]
    dtype = None if type(X) is np.ndarray else object
    array = check_array(X, dtype=dtype, ensure_all_finite=False, input_name="X")
    return [_other(column, "", column.tolist) for column in array.T]


def _pandas(column: Any) -> Column:
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if column.dtype.kind in "fiub":
        return _inputs.vector(column.to_numpy(np.float64, na_value=np.nan), "a column")
    codes, values = column.factorize()
    words = [str(value) for value in values.tolist()]
    return words, np.ascontiguousarray(codes, np.int64), column.dtype.name == "category"


def _other(column: Any, kind: str, to_list: Any) -> Column:
    categorical = kind.startswith(("dictionary", "Categorical", "Enum"))
    if not categorical:
        array = np.asarray(column)
        if array.dtype.kind == "m":
            array = array / np.timedelta64(1, "s")
        if array.dtype.kind in "fiub":
            return _inputs.vector(array, "a column")
    cells = to_list()
    places = {value: place for place, value in enumerate(dict.fromkeys(cells))}
    codes = np.fromiter(map(places.__getitem__, cells), np.int64, len(cells))
    return ["" if value is None else str(value) for value in places], codes, categorical
