//! Cross-validated comparisons of twin SVMs, with tables and figures.
