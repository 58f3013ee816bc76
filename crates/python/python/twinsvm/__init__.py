"""Twin support vector machines, gradient descent and adaptive filters, on a Rust core."""

from ._classifiers import ILSTSVM, LSTSVM, SMIILSTSVM, TWSVM, WLSTSVM, load
from ._compare import Comparison, compare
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
    "Comparison",
    "SGDRegressor",
    "TwinSVMCV",
    "__version__",
    "compare",
    "load",
]
