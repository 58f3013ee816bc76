//! What a method is scored by on one fold.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;
use twinsvm::{Confusion, Dataset, Label, Metric, Ranking, Rows};

use crate::Error;

/// A score from 0 to 1, where more is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Measure {
    /// The share of rows that are classified correctly.
    Accuracy,
    /// The mean recall of the classes that have rows in the fold.
    BalancedAccuracy,
    /// F1 of the later class if there are two, or else the mean of the classes in the fold.
    F1,
    /// The area under the ROC curve; with more than two classes, the mean of each against the
    /// rest. A fold whose rows are of one class has none.
    Auc,
}

impl Measure {
    /// Every measure.
    pub const ALL: [Self; 4] = [Self::Accuracy, Self::BalancedAccuracy, Self::F1, Self::Auc];

    /// The spelling that options take.
    pub fn name(self) -> &'static str {
        match self {
            Self::Accuracy => "accuracy",
            Self::BalancedAccuracy => "balanced-accuracy",
            Self::F1 => "f1",
            Self::Auc => "auc",
        }
    }

    /// The spelling of a JSON key or a CSV column.
    pub(crate) fn key(self) -> String {
        self.name().replace('-', "_")
    }

    pub(crate) fn of(
        self,
        truth: &Truth,
        answers: &Answers,
    ) -> Result<Option<f64>, twinsvm::Error> {
        let metric = match self {
            Self::Accuracy => Metric::Accuracy,
            Self::BalancedAccuracy => Metric::BalancedAccuracy,
            Self::F1 => Metric::F1,
            Self::Auc => {
                let Truth {
                    ids,
                    weights,
                    classes,
                } = truth;
                let (scores, weights) = (answers.scores_of_all(*classes), weights.as_deref());
                return Ranking::mean_over_classes(&scores, ids, *classes, weights, Ranking::auc);
            }
        };
        Ok(Some(truth.confusion(&answers.predicted)?.score(metric)))
    }
}

/// As in a sentence.
impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Accuracy => "accuracy",
            Self::BalancedAccuracy => "balanced accuracy",
            Self::F1 => "F1",
            Self::Auc => "AUC",
        })
    }
}

impl FromStr for Measure {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let spelling = text.to_lowercase().replace(['_', ' '], "-");
        let found = Self::ALL
            .into_iter()
            .find(|measure| measure.name() == spelling);
        found.ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join(", ");
            Error::Setting(format!("a metric must be one of {names}, not {text:?}"))
        })
    }
}

/// What a fitted model says of some rows. A class is its position among the data set's classes.
#[derive(Clone, Debug, Default)]
pub struct Answers {
    /// Each row's predicted class.
    pub predicted: Vec<u32>,
    /// The classes that the model gives scores for. Only AUC needs any.
    pub scored: Vec<u32>,
    /// A score for each of those classes, row after row. Higher is more likely.
    pub scores: Vec<f64>,
}

impl Answers {
    /// A class that the model never saw is the least likely for every row.
    fn scores_of_all(&self, classes: usize) -> Vec<f64> {
        let mut all = vec![f64::NEG_INFINITY; self.predicted.len() * classes];
        let given = self.scores.chunks(self.scored.len().max(1));
        for (row, given) in all.chunks_mut(classes).zip(given) {
            for (&class, &score) in self.scored.iter().zip(given) {
                row[class as usize] = score;
            }
        }
        all
    }
}

/// The true classes of some rows.
pub(crate) struct Truth {
    pub ids: Vec<u32>,
    pub weights: Option<Vec<f64>>,
    pub classes: usize,
}

impl Truth {
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// Counts predictions over all the classes, whether these rows have them or not.
    pub fn confusion(&self, predicted: &[u32]) -> Result<Confusion, twinsvm::Error> {
        let classes: Vec<Label> = (0..self.classes).map(Label::from).collect();
        let no_features = vec![0.0; self.ids.len()];
        let mut data = Dataset::from_ids(
            Rows::new(&no_features, 1)?,
            classes.clone(),
            self.ids.clone(),
        )?;
        if let Some(weights) = &self.weights {
            data = data.with_weights(weights)?;
        }
        Ok(Confusion::of(&data, &classes, predicted.iter().copied()))
    }
}
