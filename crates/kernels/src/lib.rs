//! Feature maps for twinsvm: a row becomes its kernel values against landmark rows.
//!
//! A block of rows takes one matrix product and one vectorised pass.
//!
//! ```
//! use kernels::{Kernel, KernelMap};
//! use linalg_core::{RowMap, Rows};
//!
//! let landmarks = Rows::from(&[[0.0, 0.0], [3.0, 4.0]]);
//! let map = KernelMap::new(Kernel::Gaussian { gamma: 0.1 }, landmarks, &[0.0; 2], &[1.0; 2])?;
//! let mut features = [0.0; 2];
//! map.apply(&[0.0, 0.0], &mut features);
//! assert!((features[1] - (-2.5_f64).exp()).abs() < 1e-15);
//! # Ok::<(), kernels::Error>(())
//! ```

mod exp;
pub mod learned;
mod map;
mod sparse;

pub use exp::{FLUSH_BELOW, exp_in_place};
pub use map::KernelMap;
pub use sparse::SparseKernelMap;

/// A kernel K(x, z).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kernel {
    /// exp(−γ ‖x − z‖²).
    Gaussian {
        /// The inverse squared width γ.
        gamma: f64,
    },
    /// (γ x · z + offset) to the power `degree`.
    Polynomial {
        /// The factor γ.
        gamma: f64,
        /// The constant term.
        offset: f64,
        /// The power.
        degree: u32,
    },
}

impl Kernel {
    /// Its γ.
    pub fn gamma(self) -> f64 {
        let (Self::Gaussian { gamma } | Self::Polynomial { gamma, .. }) = self;
        gamma
    }
}

/// Why a feature map could not be built.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter of the kernel is out of range.
    #[error(
        "a kernel needs a finite gamma above 0, a finite coef0 of 0 or more and a degree of 1 or more, not {0:?}"
    )]
    Parameter(Kernel),
    /// The landmarks, centre and scale do not fit together.
    #[error(
        "a kernel map needs finite landmarks, and a finite centre and positive scale of their width"
    )]
    Landmarks,
}
