"""Twin support vector machines, gradient descent and adaptive filters, on a Rust core."""

from ._classifiers import ILSTSVM, LSTSVM, SMIILSTSVM, TWSVM, WLSTSVM, load
from ._filters import LMS, NLMS, RLS
from ._native import __version__
from ._regressors import BGDRegressor, SGDRegressor
from ._search import TwinSVMCV

__all__ = [
    "ILSTSVM",
    "LMS",
    "LSTSVM",
    "NLMS",
    "RLS",
    "SMIILSTSVM",
    "TWSVM",
    "WLSTSVM",
    "BGDRegressor",
    "SGDRegressor",
    "TwinSVMCV",
    "__version__",
    "load",
]
