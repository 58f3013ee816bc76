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
        read, parts = _pandas, [column for _, column in X.items()]
    elif hasattr(type(X), "column_names"):
        read, parts = _arrow, X.columns
    elif hasattr(type(X), "get_columns"):
        read, parts = _polars, X.get_columns()
    else:
        dtype = None if type(X) is np.ndarray else object
        read, parts = _array, check_array(X, dtype=dtype, ensure_all_finite=False, input_name="X").T
    found: list[Column] = []
    try:
        for part in parts:
            found.append(read(part))
    except TypeError as error:
        place = getattr(X, "column_names", getattr(X, "columns", range(len(parts))))[len(found)]
        raise ValueError(
            f"column {place!r} must hold one number, word or date in each row: {error}"
        ) from error
    return found


def _pandas(column: Any) -> Column:
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if column.dtype.kind in "fiub":
        return _inputs.vector(column.to_numpy(np.float64, na_value=np.nan), "a column")
    codes, values = column.factorize()
    words = _times(values) if column.dtype.kind == "M" else list(map(str, values.tolist()))
    return words, np.ascontiguousarray(codes, np.int64), column.dtype.name == "category"


def _times(times: Any) -> list[str]:
    """A pandas index of times as text. pandas itself makes an object of each time with a zone."""
    if getattr(times, "tz", None) is None:
        return list(times.astype(str).tolist())
    local = times.tz_localize(None)
    _, firsts, zones = np.unique(local - times.tz_convert(None), True, True)
    offsets = np.array([times[first].strftime("%z") for first in firsts], dtype=object)
    return list(np.datetime_as_string(local.to_numpy()).astype(object) + offsets[zones])


def _arrow(column: Any) -> Column:
    kind = str(column.type)
    if kind.startswith("timestamp"):
        return _words(column.cast("string").to_pylist(), categorical=False)
    if kind.startswith("dictionary"):
        return _words(column.to_pylist(), categorical=True)
    return _array(column, column.to_pylist)


def _polars(column: Any) -> Column:
    kind = str(column.dtype)
    if kind.startswith("Datetime"):
        return _words(column.cast(str).to_list(), categorical=False)
    if kind.startswith(("Categorical", "Enum")):
        return _words(column.to_list(), categorical=True)
    return _array(column, column.to_list)


def _array(column: Any, to_list: Any = None) -> Column:
    array = np.asarray(column)
    if array.dtype.kind == "m":
        array = array / np.timedelta64(1, "s")
    if array.dtype.kind in "fiub":
        return _inputs.vector(array, "a column")
    return _words((to_list or array.tolist)(), categorical=False)


def _words(cells: list[Any], *, categorical: bool) -> Words:
    places = {value: place for place, value in enumerate(dict.fromkeys(cells))}
    codes = np.fromiter(map(places.__getitem__, cells), np.int64, len(cells))
    return ["" if value is None else str(value) for value in places], codes, categorical
