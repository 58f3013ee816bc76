//! Scores a model on a file, and reports the outcome.

use anyhow::Result;
use serde_json::{Value, json};
use tabular::{Labels, Reading, Table};
use twinsvm::schema::Schema;
use twinsvm::{Confusion, Metric, Model};

use crate::describe::label_json;
use crate::terminal::{aligned, percent};

/// Beyond this many classes, only the JSON has the confusion matrix.
const SHOWN_CLASSES: usize = 30;

pub fn evaluate(table: &mut Table, model: &Model, schema: &Schema) -> Result<(Confusion, Reading)> {
    let mut confusion = Confusion::default();
    let reading = table.read(schema, Labels::Required, |batch| {
        confusion.add(&model.evaluate(&batch.dataset_among(model.classes())?)?);
        anyhow::Ok(())
    })?;
    Ok((confusion, reading))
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

pub fn lines(confusion: &Confusion, schema: &Schema) -> Vec<String> {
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
        String::new(),
    ];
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

pub fn json(confusion: &Confusion) -> Value {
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
        "classes": confusion.classes().iter().map(label_json).collect::<Value>(),
        "per_class": confusion.classes().iter().enumerate().map(figures).collect::<Value>(),
        "confusion": matrix(confusion),
    })
}
