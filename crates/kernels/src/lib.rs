//! Linear, Gaussian and polynomial feature maps for twinsvm.
