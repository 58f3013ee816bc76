//! What can go wrong.

/// Why a comparison or a figure could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range, or another method's scores cannot be used.
    #[error("{0}")]
    Setting(String),
    /// A data set cannot be used.
    #[error("{name}: {reason}")]
    Dataset {
        /// The data set's name.
        name: String,
        /// What is wrong with it.
        reason: String,
    },
    /// Fitting or predicting failed.
    #[error(transparent)]
    Model(#[from] twinsvm::Error),
    /// Gradient descent failed.
    #[cfg(feature = "paper")]
    #[error(transparent)]
    Descent(#[from] gd::Error),
}

impl Error {
    pub(crate) fn setting(fault: impl ToString) -> Self {
        Self::Setting(fault.to_string())
    }

    pub(crate) fn dataset(name: &str, reason: impl ToString) -> Self {
        Self::Dataset {
            name: name.to_owned(),
            reason: reason.to_string(),
        }
    }
}
