//! Moments, Cholesky and Sherman-Morrison updates for twinsvm.
