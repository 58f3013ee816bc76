//! The options that move a decision away from the most probable class.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use clap::Args;
use twinsvm::schema::Schema;
use twinsvm::{Label, Model};

use crate::describe::listed;

#[derive(Args)]
pub struct Costs {
    /// What it costs to miss a row of a class, such as Yes=5; may be repeated [default: 1]
    #[arg(long, value_name = "CLASS=COST", value_parser = class_and_cost, allow_hyphen_values = true)]
    cost: Vec<(String, f64)>,
}

fn class_and_cost(text: &str) -> Result<(String, f64), &'static str> {
    let parts = text.rsplit_once('=');
    let parsed = parts.and_then(|(class, cost)| Some((class.to_owned(), cost.parse().ok()?)));
    parsed.ok_or("write a class, = and a number, such as Yes=5")
}

impl Costs {
    /// The costs, each of one of `classes`.
    pub fn among(&self, classes: &[Label], schema: &Schema) -> Result<BTreeMap<Label, f64>> {
        let find = |(name, cost): &(String, f64)| {
            let spelled = classes.iter().find(|class| schema.spell(class) == *name);
            let class = spelled.or_else(|| classes.iter().find(|c| **c == schema.label(name)));
            let class = class.with_context(|| {
                let known = listed(classes.iter().map(|class| schema.spell(class)));
                format!("--cost names {name:?}, but the classes are {known}")
            })?;
            Ok((class.clone(), *cost))
        };
        self.cost.iter().map(find).collect()
    }

    /// Replaces the model's costs, if any were given.
    pub fn apply(&self, model: &mut Model, schema: &Schema) -> Result<()> {
        if !self.cost.is_empty() {
            check_calibrated(model, "--cost")?;
            model.set_costs(&self.among(model.classes(), schema)?)?;
        }
        Ok(())
    }
}

#[derive(Args)]
#[command(next_help_heading = "In place of the model's own decision")]
pub struct DecisionOptions {
    /// Of two classes, predict the later where its probability is above this
    #[arg(long, value_name = "P", conflicts_with = "cost")]
    threshold: Option<f64>,
    #[command(flatten)]
    costs: Costs,
}

impl DecisionOptions {
    pub fn apply(&self, model: &mut Model, schema: &Schema) -> Result<()> {
        if let Some(threshold) = self.threshold {
            check_calibrated(model, "--threshold")?;
            model.set_threshold(threshold)?;
        }
        self.costs.apply(model, schema)
    }
}

fn check_calibrated(model: &Model, option: &str) -> Result<()> {
    ensure!(
        !model.params().auto_window,
        "{option} does not apply to a model with --window auto"
    );
    check_probabilities(model, option)
}

pub fn check_probabilities(model: &Model, option: &str) -> Result<()> {
    ensure!(
        model.has_probabilities(),
        "{option} needs a model with probabilities: train it with --probability"
    );
    Ok(())
}
