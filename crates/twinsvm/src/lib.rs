//! Fast twin support vector machines that learn and forget rows exactly.
//!
//! A twin SVM fits one plane near each class and gives a row the class of the nearer plane. One
//! way to fit and predict serves all five [methods](Method):
//!
//! ```
//! use twinsvm::{Dataset, Method, Params};
//!
//! let x = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [3.0, 3.0], [4.0, 3.0], [3.0, 4.0]];
//! let y = ["no", "no", "no", "yes", "yes", "yes"];
//! let mut model = Params::new(Method::Ilstsvm).fit(&Dataset::new(&x, &y)?)?;
//! assert_eq!(model.predict(&[[0.5, 0.5], [3.5, 3.5]])?, ["no", "yes"]);
//!
//! let late = Dataset::new(&[[0.0, 5.0]], &["maybe"])?;
//! model.learn(&late)?;
//! assert_eq!(model.classes(), ["maybe", "no", "yes"]);
//! model.forget(&late)?;
//! # Ok::<(), twinsvm::Error>(())
//! ```
//!
//! [`Search`] tunes the parameters, [`Accumulator`] fits to more rows than fit in memory, and
//! [`Model::save`] writes a file that later releases read. Work runs on the current rayon pool,
//! and no result depends on its size.

// Each module uses only those above it.
mod label;
pub mod limits;

mod error;
mod hash;
mod progress;

mod params;
pub mod schema;

mod calibration;
mod data;

mod features;
mod metrics;

mod store;

mod mixture;
mod solve;

mod model;

mod search;

mod train;

mod file;
mod stream;

pub use data::{Dataset, Drawn, Sampler, Split, copy_groups};
pub use error::{Error, Result};
pub use features::FeatureMap;
pub use label::Label;
pub use linalg_core::{Error as NumericalError, OwnedRows, Rows};
pub use metrics::{Confusion, Cut, Ranking};
pub use model::{Accumulator, Model, Reason};
pub use params::{Kernel, Landmarks, Method, Metric, Multiclass, Params, Penalties, Rule, Scale};
pub use progress::{Progress, ProgressFn};
pub use search::Tuned;
pub use solve::{Plane, Report, linear_svm};
pub use train::{Search, Visit};
