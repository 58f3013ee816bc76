//! One page on how a model did on labelled rows.

mod curves;
mod figures;

use maud::{Html, html};
use twinsvm::{Confusion, Metric, Ranking};

pub use self::figures::Figures;
use crate::Error;
use crate::measure::Truth;
use crate::page::{figure, page};
use crate::table::Table;
use crate::text::{count, percent, printable, shortened, significant};

/// With more classes, the commonest mistakes replace the confusion matrix.
const MATRIX_CLASSES: usize = 30;
/// How many mistakes or columns are listed.
const LISTED: usize = 20;

/// What a model gave for each class of each row, row after row.
#[derive(Clone, Copy, Debug)]
pub enum Outputs<'a> {
    /// Probabilities, which add a calibration curve.
    Probabilities(&'a [f64]),
    /// Scores, of which higher is more likely.
    Scores(&'a [f64]),
}

/// A model's answers beside the truth. A class is its position in `classes`.
#[derive(Clone, Copy, Debug)]
pub struct Evaluation<'a> {
    /// The page's heading, such as "churn.model on june.csv".
    pub title: &'a str,
    /// The names of the model's classes, and then of any that only the rows have.
    pub classes: &'a [String],
    /// Each row's true class.
    pub actual: &'a [u32],
    /// Each row's predicted class.
    pub predicted: &'a [u32],
    /// Each row's weight.
    pub weights: Option<&'a [f64]>,
    /// A column for each of the model's classes, of which there are two or more.
    pub outputs: Outputs<'a>,
    /// The name and importance of each input column, in any order. It may be empty.
    pub importances: &'a [(String, f64)],
}

impl Evaluation<'_> {
    /// A self-contained page: the main figures, the ROC, precision–recall and calibration curves,
    /// the confusion matrix and the important columns.
    ///
    /// # Errors
    ///
    /// If there are no rows, the lengths disagree, or a class, weight or output is out of range.
    pub fn html(&self) -> Result<String, Error> {
        let rankings = self.rankings()?;
        let truth = Truth {
            ids: self.actual.to_vec(),
            weights: self.weights.map(Vec::from),
            classes: self.classes.len(),
        };
        let counts = truth.confusion(self.predicted)?;
        let (curves, caption) = curves::figure(self, &truth, &counts, &rankings);
        let introduction = html! {
            p { "Rows: " (count(self.actual.len())) ". Classes: " (count(self.classes.len())) "."
                @if self.weights.is_some() { " Every figure counts a row by its weight." } }
        };
        let body = html! {
            (self.headline(&counts, Figures::of(self, &rankings)))
            (self.classes_table(&counts, &rankings).html())
            h2 { "Curves" }
            (figure(curves.svg(), &caption))
            h2 { "Mistakes" }
            (self.mistakes(&counts))
            (self.important_columns())
        };
        Ok(page(&printable(self.title), introduction, body))
    }

    /// The AUC, the average precision and the log loss.
    ///
    /// # Errors
    ///
    /// As for [`html`](Self::html).
    pub fn figures(&self) -> Result<Figures, Error> {
        Ok(Figures::of(self, &self.rankings()?))
    }

    fn rankings(&self) -> Result<Vec<(usize, Ranking)>, Error> {
        let (outputs, width) = self.checked_outputs()?;
        Ok(Ranking::by_class(
            outputs,
            self.actual,
            width,
            self.weights,
        )?)
    }

    /// The outputs, and how many each row has.
    fn checked_outputs(&self) -> Result<(&[f64], usize), Error> {
        let (Outputs::Probabilities(outputs) | Outputs::Scores(outputs)) = self.outputs;
        let (rows, classes) = (self.actual.len(), self.classes.len());
        let width = outputs.len() / rows.max(1);
        let fault = if rows == 0 {
            "there are no rows to report on".to_owned()
        } else if self.predicted.len() != rows {
            format!(
                "there are {rows} rows but {} predictions",
                self.predicted.len()
            )
        } else if width * rows != outputs.len() || !(2..=classes).contains(&width) {
            format!(
                "{} outputs are not one for each of the model's classes in {rows} rows",
                outputs.len()
            )
        } else if let Some(id) = self
            .actual
            .iter()
            .chain(self.predicted)
            .find(|&&id| id as usize >= classes)
        {
            format!("there are {classes} classes, so none has the position {id}")
        } else if let Outputs::Probabilities(all) = self.outputs
            && let Some(stray) = all.iter().find(|chance| !(0.0..=1.0).contains(*chance))
        {
            format!("a probability must be from 0 to 1, not {stray}")
        } else {
            return Ok((outputs, width));
        };
        Err(Error::Setting(fault))
    }

    fn name(&self, class: usize) -> String {
        shortened(&printable(&self.classes[class]), 30)
    }

    fn headline(&self, counts: &Confusion, ranked: Figures) -> Html {
        let figures = [
            ("accuracy", Some(counts.accuracy())),
            (
                "balanced accuracy",
                Some(counts.score(Metric::BalancedAccuracy)),
            ),
            ("F1", Some(counts.score(Metric::F1))),
            ("AUC", ranked.auc),
            ("average precision", ranked.average_precision),
        ];
        html! {
            div.figures { @for (name, value) in figures {
                @if let Some(value) = value { div { b { (percent(value)) "%" } (name) } }
            }
                @if let Some(loss) = ranked.log_loss { div { b { (significant(loss, 3)) } "log loss" } }
            }
            p.note { @match self.classes.len() {
                2 => { "F1, AUC and average precision are for finding “" (self.name(1)) "”." }
                _ => { "F1, AUC and average precision are means over the classes, each against the rest." }
            } }
        }
    }

    fn classes_table(&self, counts: &Confusion, rankings: &[(usize, Ranking)]) -> Table {
        let header = [
            "Class",
            "Rows",
            "Precision",
            "Recall",
            "F1",
            "AUC",
            "Average precision",
        ];
        let mut table = Table::new("Each class (%)", header);
        for class in 0..self.classes.len() {
            let ranking = rankings.iter().find(|ranked| ranked.0 == class);
            let ranking = ranking.map(|(_, ranking)| ranking);
            let figures = [
                (curves::predicted(counts, class) > 0.0).then(|| counts.precision(class)),
                (counts.support(class) > 0.0).then(|| counts.recall(class)),
                Some(counts.f1(class)),
                ranking.and_then(Ranking::auc),
                ranking.and_then(Ranking::average_precision),
            ];
            let figures = figures.map(|figure| figure.map_or("–".to_owned(), percent));
            table.push(
                [self.name(class), amount(counts.support(class))]
                    .into_iter()
                    .chain(figures),
            );
        }
        table.note = "Precision is the share of a class's predictions that are right, and recall \
                      the share of its rows that are found."
            .to_owned();
        table
    }

    fn mistakes(&self, counts: &Confusion) -> Html {
        let classes = 0..self.classes.len();
        if classes.len() > MATRIX_CLASSES {
            let pairs = classes
                .clone()
                .flat_map(|a| classes.clone().map(move |b| (a, b)));
            let cells = pairs
                .filter(|(a, b)| a != b)
                .map(|(a, b)| ((a, b), counts.count(a, b)));
            let mut wrong: Vec<_> = cells.filter(|cell| cell.1 > 0.0).collect();
            wrong.sort_by(|a, b| b.1.total_cmp(&a.1));
            let mut table = Table::new(
                "The commonest mistakes",
                ["True class", "Predicted", "Rows"],
            );
            for ((actual, predicted), weight) in wrong.into_iter().take(LISTED) {
                table.push([self.name(actual), self.name(predicted), amount(weight)]);
            }
            return table.html();
        }
        html! { figure {
            h3 { "Confusion matrix" }
            div.scroll { table.confusion.dense[classes.len() > 10] {
                thead { tr { th { "True ↓ Predicted →" } @for class in classes.clone() { th { (self.name(class)) } } } }
                tbody { @for actual in classes.clone() { tr {
                    td { (self.name(actual)) }
                    @for predicted in classes.clone() {
                        @let weight = counts.count(actual, predicted);
                        @let hue = if actual == predicted { "0 114 178" } else { "213 94 0" };
                        @let depth = 0.55 * curves::share(weight, counts.support(actual)).sqrt();
                        td.zero[weight == 0.0] style=(format!("background: rgb({hue} / {depth:.2})")) { (amount(weight)) }
                    }
                } } }
            } }
            figcaption { "Blue is right and orange is wrong. A darker cell holds more of its true class." }
        } }
    }

    fn important_columns(&self) -> Html {
        let mut columns: Vec<_> = self
            .importances
            .iter()
            .filter(|column| column.1 > 0.0)
            .collect();
        columns.sort_by(|a, b| b.1.total_cmp(&a.1));
        let total: f64 = columns.iter().map(|column| column.1).sum();
        html! { @if let Some((_, largest)) = columns.first() {
            h2 { "Important columns" }
            div.bars { @for (name, importance) in columns.iter().take(LISTED) {
                span { (shortened(&printable(name), 40)) }
                div { i style=(format!("width: {:.1}%", 85.0 * importance / largest)) {} (percent(importance / total)) "%" }
            } }
            p.note {
                "Each column's share of the model's importance."
                @if columns.len() > LISTED { " These are the first " (LISTED) " of " (count(self.importances.len())) "." }
            }
        } }
    }
}

/// A number of rows, or their weight.
fn amount(weight: f64) -> String {
    match weight.fract() == 0.0 && weight < 1e15 {
        true => count(weight as usize),
        false => significant(weight, 3),
    }
}
