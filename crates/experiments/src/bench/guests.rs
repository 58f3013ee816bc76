//! Methods that were run elsewhere, on our folds.

use std::collections::BTreeMap;

use super::Bench;
use crate::measure::Truth;
use crate::protocol::class_count;
use crate::stats::median;
use crate::{Answers, Cell, Contender, Entrant, Error, Measure, Scores, Skipped};

/// How another method did on one fold.
#[derive(Clone, Debug)]
pub struct FoldResult {
    /// The method's name in the tables.
    pub method: String,
    /// The data set's name.
    pub dataset: String,
    /// The share of wrong labels that it trained on: one of the protocol's rates.
    pub noise: f64,
    /// The fold that was held out, from 0.
    pub fold: usize,
    /// Its scores in the protocol's metrics.
    pub scores: BTreeMap<Measure, f64>,
    /// How long the fit took.
    pub train_seconds: Option<f64>,
}

impl FoldResult {
    fn subject(&self) -> String {
        let Self {
            method,
            dataset,
            noise,
            ..
        } = self;
        match *noise > 0.0 {
            true => format!("{method} on {dataset} at noise {noise}"),
            false => format!("{method} on {dataset}"),
        }
    }
}

impl Bench {
    /// Scores a model's answers for the rows of a fold, as our own models are scored.
    pub fn score(
        &self,
        dataset: &str,
        fold: usize,
        answers: &Answers,
    ) -> Result<BTreeMap<Measure, f64>, Error> {
        self.check_fold(dataset, fold)?;
        let split = self.split(dataset)?;
        let (rows, classes) = (split.test_rows(fold), class_count(split.ids()));
        let Answers {
            predicted,
            scored,
            scores,
        } = answers;
        let needs_scores = self.protocol().metrics.contains(&Measure::Auc);
        let fault = if predicted.len() != rows.len() {
            format!("{} rows got {} predictions", rows.len(), predicted.len())
        } else if predicted
            .iter()
            .chain(scored)
            .any(|&id| id as usize >= classes)
        {
            "an answer is not one of the classes".to_owned()
        } else if scores.len() != rows.len() * scored.len() || needs_scores && scores.is_empty() {
            "AUC needs one score for each class of each row".to_owned()
        } else {
            let ids = rows.iter().map(|&row| split.ids()[row]).collect();
            let truth = Truth {
                ids,
                weights: None,
                classes,
            };
            let mut scores = BTreeMap::new();
            for measure in self.protocol().recorded() {
                scores.extend(measure.of(&truth, answers)?.map(|score| (measure, score)));
            }
            return Ok(scores);
        };
        Err(Error::dataset(dataset, fault))
    }

    /// Enters other methods in the tables. A method that has a result on a data set, at a rate of
    /// noise, must have one for each of its folds. After an error nothing is added.
    pub fn add_results(&mut self, results: &[FoldResult]) -> Result<(), Error> {
        let (mut groups, mut places) = (Vec::new(), BTreeMap::new());
        for result in results {
            self.check_result(result)?;
            // Adding zero makes −0 and 0 one key.
            let key = (
                &result.method,
                &result.dataset,
                (result.noise + 0.0).to_bits(),
            );
            let place = *places.entry(key).or_insert(groups.len());
            groups.resize(groups.len().max(place + 1), Vec::new());
            groups[place].push(result);
        }
        let cells = groups.iter().map(|group| self.guest_cell(group));
        let cells = cells.collect::<Result<Vec<_>, _>>()?;
        self.comparison.cells.extend(cells);
        Ok(())
    }

    /// Refuses a name that the tables could not tell from one of ours.
    pub fn check_name(&self, method: &str) -> Result<(), Error> {
        let kernels = self.protocol().kernels.iter();
        let mut ours = kernels.flat_map(|&kernel| Contender::all(kernel));
        let plain = |name: &str| name.trim().to_lowercase().replace('-', " ");
        if method.trim().is_empty() {
            Err(Error::setting("a method needs a name"))
        } else if ours.any(|ours| plain(&ours.to_string()) == plain(method)) {
            Err(Error::Setting(format!(
                "the tables already have a method called {method}: choose another name"
            )))
        } else {
            Ok(())
        }
    }

    fn check_fold(&self, dataset: &str, fold: usize) -> Result<(), Error> {
        match self.split(dataset)?.count() {
            folds if fold < folds => Ok(()),
            folds => Err(Error::dataset(
                dataset,
                format!("it has only {folds} folds"),
            )),
        }
    }

    pub(super) fn check_result(&self, result: &FoldResult) -> Result<(), Error> {
        let FoldResult {
            method,
            dataset,
            noise,
            fold,
            scores,
            train_seconds,
        } = result;
        self.check_name(method)?;
        self.check_fold(dataset, *fold)?;
        let (protocol, is_mixed) = (self.protocol(), self.split(dataset)?.is_mixed(*fold));
        let is_missing = |&&measure: &&Measure| {
            !scores.contains_key(&measure) && (is_mixed || measure != Measure::Auc)
        };
        let stray = scores
            .iter()
            .find(|(_, score)| !(0.0..=1.0).contains(*score));
        let fault = if !protocol.noise.contains(noise) {
            format!("the rates of noise being compared are {:?}", protocol.noise)
        } else if let Some(measure) = protocol.metrics.iter().find(is_missing) {
            format!("its {measure} is missing")
        } else if let Some((measure, score)) = stray {
            format!("{measure} must be from 0 to 1, not {score}")
        } else if let Some(seconds) =
            train_seconds.filter(|time| !(time.is_finite() && *time >= 0.0))
        {
            format!("a fit cannot take {seconds} seconds")
        } else {
            return Ok(());
        };
        Err(Error::Setting(format!("{}: {fault}", result.subject())))
    }

    /// The cell of the results that share a method, a data set and a rate of noise.
    fn guest_cell(&self, group: &[&FoldResult]) -> Result<Cell, Error> {
        let FoldResult {
            method,
            dataset,
            noise,
            ..
        } = group[0];
        let refuse = |fault: &str| Err(Error::Setting(format!("{}: {fault}", group[0].subject())));
        let (split, method) = (self.split(dataset)?, Entrant::Guest(method.clone()));
        if self
            .comparison
            .find(dataset, None, &method, *noise)
            .is_some()
        {
            return refuse("its scores were already given");
        }
        let mut folds = Vec::new();
        for fold in 0..split.count() {
            let mut given = group.iter().filter(|result| result.fold == fold);
            let mut scores = match (given.next(), given.next()) {
                (Some(result), None) => result.scores.clone(),
                (None, _) => {
                    return refuse(&format!(
                        "fold {} of {} is missing",
                        fold + 1,
                        split.count()
                    ));
                }
                _ => return refuse(&format!("fold {} is given twice", fold + 1)),
            };
            // Some tools give such a fold 0 or 0.5, which our methods do not get.
            if !split.is_mixed(fold) {
                scores.remove(&Measure::Auc);
            }
            folds.push(scores);
        }
        let seconds: Vec<f64> = group
            .iter()
            .filter_map(|result| result.train_seconds)
            .collect();
        Ok(Cell {
            dataset: dataset.clone(),
            kernel: None,
            method,
            noise: *noise,
            scores: Scores::by_measure(&folds),
            nested: BTreeMap::new(),
            // A clock too coarse for the fits gives zeros.
            train_seconds: (!seconds.is_empty())
                .then(|| median(&seconds))
                .filter(|&time| time > 0.0),
            params: None,
            unconverged_folds: 0,
        })
    }

    pub(super) fn note_missing_guests(&mut self) {
        let comparison = &self.comparison;
        let mut missing = Vec::new();
        for method in comparison.guests() {
            for shape in &comparison.datasets {
                let lacks =
                    |&&noise: &&f64| comparison.find(&shape.name, None, &method, noise).is_none();
                let rates = comparison.protocol.noise.iter().filter(lacks);
                missing.extend(rates.map(|&noise| Skipped {
                    dataset: shape.name.clone(),
                    kernel: None,
                    method: method.clone(),
                    noise,
                    reason: "no scores were given".to_owned(),
                }));
            }
        }
        self.comparison.skipped.extend(missing);
    }
}
