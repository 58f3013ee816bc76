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

mod accumulator;
mod confusion;
mod dataset;
mod error;
mod feature_map;
mod file;
mod fit;
mod judge;
mod label;
mod landmarks;
pub mod limits;
mod metrics;
mod model;
mod options;
mod params;
mod planes;
mod progress;
mod role;
pub mod schema;
mod search;
mod solve;
mod stream;
mod tally;

pub use accumulator::Accumulator;
pub use confusion::Confusion;
pub use dataset::Dataset;
pub use error::{Error, Result};
pub use feature_map::FeatureMap;
pub use label::Label;
pub use linalg_core::{Error as NumericalError, Rows};
pub use metrics::{Cut, Ranking};
pub use model::{Model, Plane};
pub use options::{Kernel, Landmarks, Method, Metric, Multiclass, Rule, Scale};
pub use params::{Params, Penalties};
pub use progress::{Progress, ProgressFn};
pub use search::{Search, Tuned};
pub use solve::{Report, linear_svm};
