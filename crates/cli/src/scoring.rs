//! Scores a model on a file, and reports the outcome.

use anyhow::Result;
use experiments::{Evaluation, Figures, Outputs};
use serde_json::{Value, json};
use tabular::{Labels, Reading, Table};
use twinsvm::schema::Schema;
use twinsvm::{Confusion, Label, Metric, Model};

use crate::describe::label_json;
use crate::terminal::{aligned, percent};

/// Beyond this many classes, only the JSON has the confusion matrix.
const SHOWN_CLASSES: usize = 30;

/// A model's answer to each row of a file, beside the truth.
#[derive(Default)]
pub struct Answers {
    pub confusion: Confusion,
    /// The model's, and then any that only the rows have.
    classes: Vec<Label>,
    names: Vec<String>,
    actual: Vec<u32>,
    predicted: Vec<u32>,
    weights: Vec<f64>,
    outputs: Vec<f64>,
    are_probabilities: bool,
}

impl Answers {
    pub fn collect(table: &mut Table, model: &Model, schema: &Schema) -> Result<(Self, Reading)> {
        let mut answers = Self {
            classes: model.classes().to_vec(),
            are_probabilities: model.has_probabilities(),
            ..Self::default()
        };
        let reading = table.read(schema, Labels::Required, |batch| {
            answers.add(model, &batch.dataset_among(model.classes())?)
        })?;
        answers.names = answers.classes.iter().map(|c| schema.spell(c)).collect();
        Ok((answers, reading))
    }

    fn add(&mut self, model: &Model, data: &twinsvm::Dataset) -> Result<()> {
        let predicted = model.predict_ids(data.rows())?;
        (self.confusion).add(&Confusion::of(
            data,
            model.classes(),
            predicted.iter().copied(),
        ));
        self.predicted.extend(predicted);
        self.outputs.extend(match self.are_probabilities {
            true => model.probabilities(data.rows())?,
            false => model.scores(data.rows())?,
        });
        let place = |class: &Label| {
            let known = self.classes.iter().position(|known| known == class);
            known.unwrap_or_else(|| {
                self.classes.push(class.clone());
                self.classes.len() - 1
            }) as u32
        };
        let places: Vec<u32> = data.classes().iter().map(place).collect();
        (self.actual).extend(data.ids().iter().map(|&id| places[id as usize]));
        self.weights.extend(data.weights().unwrap_or_default());
        self.weights.resize(self.actual.len(), 1.0);
        Ok(())
    }

    pub fn evaluation(&self) -> Evaluation<'_> {
        Evaluation {
            title: "",
            classes: &self.names,
            actual: &self.actual,
            predicted: &self.predicted,
            weights: Some(&self.weights[..]).filter(|all| all.iter().any(|&weight| weight != 1.0)),
            outputs: match self.are_probabilities {
                true => Outputs::Probabilities(&self.outputs),
                false => Outputs::Scores(&self.outputs),
            },
            importances: &[],
        }
    }

    /// The figures that need more than the labels. A model of one class has none.
    pub fn figures(&self) -> Result<Figures> {
        match self.outputs.len() > self.actual.len() {
            true => Ok(self.evaluation().figures()?),
            false => Ok(Figures::default()),
        }
    }
}

fn matrix(confusion: &Confusion) -> Vec<Vec<u64>> {
    let classes = 0..confusion.classes().len();
    let row = |actual| {
        classes
            .clone()
            .map(|predicted| confusion.count(actual, predicted) as u64)
            .collect()
    };
    classes.clone().map(row).collect()
}

pub fn lines(confusion: &Confusion, ranked: Figures, schema: &Schema) -> Vec<String> {
    let names: Vec<String> = confusion
        .classes()
        .iter()
        .map(|class| schema.spell(class))
        .collect();
    let mut lines = vec![
        format!("rows: {}", confusion.total()),
        format!("accuracy: {}", percent(confusion.accuracy())),
        format!(
            "balanced accuracy: {}",
            percent(confusion.score(Metric::BalancedAccuracy))
        ),
    ];
    let of_class = match &names[..] {
        [_, later] => format!(" (for {later})"),
        _ => String::new(),
    };
    lines.extend(ranked.auc.map(|auc| format!("AUC: {}", percent(auc))));
    lines.extend(
        (ranked.average_precision)
            .map(|mean| format!("average precision: {}{of_class}", percent(mean))),
    );
    lines.extend(ranked.log_loss.map(|loss| format!("log loss: {loss:.4}")));
    lines.push(String::new());
    let mut figures = vec![
        ["class", "rows", "precision", "recall", "F1"]
            .map(String::from)
            .to_vec(),
    ];
    for (i, name) in names.iter().enumerate() {
        let shares = [confusion.precision(i), confusion.recall(i), confusion.f1(i)].map(percent);
        figures.push(
            [name.clone(), confusion.support(i).to_string()]
                .into_iter()
                .chain(shares)
                .collect(),
        );
    }
    lines.extend(aligned(&figures));
    if names.len() <= SHOWN_CLASSES {
        let mut counts = vec![[&["true \\ predicted".to_owned()], &names[..]].concat()];
        for (name, row) in names.iter().zip(matrix(confusion)) {
            counts.push(
                [name.clone()]
                    .into_iter()
                    .chain(row.iter().map(u64::to_string))
                    .collect(),
            );
        }
        lines.push(String::new());
        lines.extend(aligned(&counts));
    }
    lines
}

pub fn json(confusion: &Confusion, ranked: Figures) -> Value {
    let figures = |(i, class)| {
        json!({
            "class": label_json(class),
            "rows": confusion.support(i) as u64,
            "precision": confusion.precision(i),
            "recall": confusion.recall(i),
            "f1": confusion.f1(i),
        })
    };
    json!({
        "rows": confusion.total() as u64,
        "accuracy": confusion.accuracy(),
        "balanced_accuracy": confusion.score(Metric::BalancedAccuracy),
        "auc": ranked.auc,
        "average_precision": ranked.average_precision,
        "log_loss": ranked.log_loss,
        "classes": confusion.classes().iter().map(label_json).collect::<Value>(),
        "per_class": confusion.classes().iter().enumerate().map(figures).collect::<Value>(),
        "confusion": matrix(confusion),
    })
}
