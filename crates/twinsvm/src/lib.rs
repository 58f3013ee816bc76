//! Fast twin support vector machines that learn and forget rows exactly.

mod label;
pub mod schema;

pub use label::Label;
