//! Gradient descent and adaptive filters: LMS, NLMS, RLS, BGD and SGD.
