//! Gradient descent and adaptive filters: LMS, NLMS, RLS, BGD and SGD.
//!
//! [`Descent`] fits a linear model to rows that are all at hand:
//!
//! ```
//! let x = [[1000.0], [2000.0], [4000.0]];
//! let line = gd::Descent::batch().fit(&x, &[2005.0, 4005.0, 8005.0])?;
//! assert!((line.weights()[0] - 2.0).abs() < 1e-6);
//! assert!((line.bias() - 5.0).abs() < 1e-3);
//! # Ok::<(), gd::Error>(())
//! ```
//!
//! A [`Filter`], built from [`Lms`], [`Nlms`] or [`Rls`], follows a stream one sample at a time:
//!
//! ```
//! let mut filter = gd::Lms::new(2).step(0.1).build()?;
//! let output = filter.process(&[1.0, 2.0, 3.0], &[1.0, 0.0, 1.0])?;
//! assert!((output[2] - 0.14).abs() < 1e-12);
//! # Ok::<(), gd::Error>(())
//! ```

mod descent;
mod error;
mod filter;
mod schedule;

pub use descent::{Activation, Descent, Regression, Stop};
pub use error::{Error, Result};
pub use filter::{Filter, Lms, Nlms, Rls};
pub use linalg_core::Rows;
pub use schedule::Schedule;
