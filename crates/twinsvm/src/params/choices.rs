//! The choices among which parameters pick, with their spellings in text.

use std::fmt;
use std::str::FromStr;

use crate::Error;

macro_rules! choice {
    ($(#[$doc:meta])* $name:ident as $parameter:literal $(or $(#[$open_doc:meta])* $open:ident)? {
        $(#[$first_doc:meta])* $first:ident = $first_text:literal,
        $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $(#[$first_doc])* $first,
            $($(#[$variant_doc])* $variant,)*
            $($(#[$open_doc])* $open,)?
        }

        impl Default for $name {
            fn default() -> Self {
                [$(Self::$open,)? Self::$first][0]
            }
        }

        impl $name {
            /// Every choice that a fitted model can have, the usual one first.
            pub const ALL: &[Self] = &[Self::$first, $(Self::$variant),*];

            /// The spelling that the program, Python and model files use.
            pub fn name(self) -> &'static str {
                match self { Self::$first => $first_text, $(Self::$variant => $text,)* $(Self::$open => "auto")? }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                let expected = concat!("one of ", $first_text, $(", ", $text),*);
                let found = Self::ALL.iter().copied()$(.chain([Self::$open]))?.find(|choice| choice.name().eq_ignore_ascii_case(text));
                found.ok_or_else(|| Error::parameter($parameter, expected, format!("{text:?}")))
            }
        }
    };
}

choice! {
    /// A twin SVM.
    Method as "method" {
        /// Least squares with a ridge, solved by Cholesky.
        Ilstsvm = "ilstsvm",
        /// Least squares without a ridge.
        Lstsvm = "lstsvm",
        /// LSTSVM, fitted again with less weight on outlying errors.
        Wlstsvm = "wlstsvm",
        /// The hinge loss, solved as a quadratic programme. With a ridge it is TBSVM.
        Twsvm = "twsvm",
        /// ILSTSVM, solved row by row with Sherman–Morrison updates.
        SmiIlstsvm = "smi-ilstsvm",
    }
}

/// What a plane pays for the rows of the class that it keeps away.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Loss {
    Squares,
    ReweightedSquares,
    Hinge,
}

impl Method {
    pub(crate) fn loss(self) -> Loss {
        match self {
            Self::Ilstsvm | Self::Lstsvm | Self::SmiIlstsvm => Loss::Squares,
            Self::Wlstsvm => Loss::ReweightedSquares,
            Self::Twsvm => Loss::Hinge,
        }
    }

    /// Whether the first fit takes a Sherman–Morrison step for each row.
    pub(crate) fn steps_by_row(self) -> bool {
        self == Self::SmiIlstsvm
    }

    /// Whether a fitted model can learn, forget and merge.
    pub fn is_incremental(self) -> bool {
        self.loss() == Loss::Squares
    }

    /// Whether the method has a ridge unless told otherwise.
    pub fn has_ridge(self) -> bool {
        matches!(self, Self::Ilstsvm | Self::SmiIlstsvm)
    }
}

choice! {
    /// The features that planes are fitted to.
    Kernel as "kernel" {
        /// The Gaussian exp(−γ‖x − z‖²) against each landmark z.
        Rbf = "rbf",
        /// The columns themselves.
        Linear = "linear",
        /// (γ x · z + coef0) to the power `degree`, against each landmark z.
        Poly = "poly",
        /// A Matérn kernel whose scales, metric and landmarks are learned from the labelled rows.
        Auto = "auto",
    }
}

choice! {
    /// How near a row is to a plane f.
    Rule as "rule" {
        /// |f(x)|.
        Residual = "residual",
        /// |f(x)| / ‖w‖, as in the paper.
        Distance = "distance",
    }
}

choice! {
    /// What is done to the columns first.
    Scale as "scale" or
    /// `Standard`, but rows that are like text get `Tfidf` if they are counts, and else `Unit`. A
    /// search on wide sparse rows tries several.
    Auto {
        /// Each gets mean 0 and standard deviation 1 over the training rows.
        Standard = "standard",
        /// Nothing.
        None = "none",
        /// Each row is given length 1. Zeros stay zeros.
        Unit = "unit",
        /// Each column is multiplied by ln((1 + rows) / (1 + rows where it is not zero)) + 1, and
        /// each row is then given length 1.
        Tfidf = "tfidf",
    }
}

impl Scale {
    pub(crate) fn has_unit_rows(self) -> bool {
        matches!(self, Self::Unit | Self::Tfidf)
    }
}

choice! {
    /// How more than two classes are told apart.
    Multiclass as "multiclass" or
    /// `Pairs`, but `Rest` for a linear model of rows of length 1, and in a search on wide sparse
    /// rows.
    Auto {
        /// Two planes for each pair of classes; the pairs vote.
        Pairs = "pairs",
        /// One plane for each class against the rest; the nearest wins.
        Rest = "rest",
    }
}

impl Multiclass {
    /// This scheme, or `open` if none was chosen.
    pub(crate) fn or(self, open: Self) -> Self {
        if self == Self::Auto { open } else { self }
    }
}

choice! {
    /// What a search aims at.
    Metric as "metric" {
        /// The share of rows that are classified correctly.
        Accuracy = "accuracy",
        /// The mean of the classes' recalls.
        BalancedAccuracy = "balanced-accuracy",
        /// F1 of the later class if there are two; otherwise the mean F1 of the classes.
        F1 = "f1",
        /// The area under the ROC curve of the later class if there are two; otherwise the mean
        /// area of each class against the rest.
        Auc = "auc",
        /// Average precision, of the same classes.
        AveragePrecision = "average-precision",
        /// The mean of minus the logarithm of the true class's probability. Less is better.
        LogLoss = "log-loss",
    }
}

/// How many training rows a kernel model keeps as landmarks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Landmarks {
    /// At most this many distinct rows, drawn from each class: the reduced kernel.
    Count(usize),
    /// Every distinct row: the full kernel.
    All,
}

impl Default for Landmarks {
    fn default() -> Self {
        Self::Count(1000)
    }
}

impl Landmarks {
    pub(crate) fn at_most(self) -> usize {
        match self {
            Self::Count(count) => count,
            Self::All => usize::MAX,
        }
    }
}

impl From<usize> for Landmarks {
    fn from(count: usize) -> Self {
        Self::Count(count)
    }
}

impl fmt::Display for Landmarks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => count.fmt(f),
            Self::All => f.pad("all"),
        }
    }
}

impl FromStr for Landmarks {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.eq_ignore_ascii_case("all") {
            return Ok(Self::All);
        }
        let refusal = |_| Error::parameter("landmarks", "a count or \"all\"", format!("{text:?}"));
        text.parse().map(Self::Count).map_err(refusal)
    }
}
