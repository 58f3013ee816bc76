//! The LMS tutorial's example, and the same three rules on real data.

use gd::{Activation, Descent};
use serde::Serialize;

use crate::Error;
use crate::chart::{Axis, Figure, Mark, Panel, Series, colour};
use crate::table::Table;

const POINTS: [[f64; 2]; 4] = [[-1.0, 1.0], [-1.0, 0.0], [0.0, 1.0], [0.0, 0.0]];
const TARGETS: [f64; 4] = [1.0, 1.0, 1.0, 0.0];
const PROBES: [[f64; 2]; 2] = [[2.0, 3.0], [-2.0, -1.0]];
const STEP: f64 = 0.1;
const PASSES: usize = 20;

/// The mean squared error of each pass of one rule.
#[derive(Serialize)]
pub(super) struct Run {
    rule: &'static str,
    /// The example as the tutorial has it.
    losses: Vec<f64>,
    weights: Vec<f64>,
    probe_outputs: Vec<f64>,
    /// The example without its threshold.
    linear_losses: Vec<f64>,
    /// Regression on WDBC's 0/1 label, with the rule's default step.
    wdbc_losses: Vec<f64>,
}

pub(super) fn measure(seed: u64) -> Result<Vec<Run>, Error> {
    let wdbc = super::dataset("wdbc")?;
    let labels: Vec<f64> = wdbc.ids().iter().map(|&id| f64::from(id)).collect();
    let rules = [
        ("LMS", Descent::lms()),
        ("BGD", Descent::batch()),
        ("SGD", Descent::stochastic()),
    ];
    let run = |(rule, descent): (&'static str, Descent)| {
        let descent = descent.seed(seed).max_passes(PASSES).tolerance(0.0);
        let example = descent.clone().bias(false).step(STEP).target_loss(0.005);
        let model = example
            .clone()
            .activation(Activation::Threshold)
            .fit(&POINTS, &TARGETS)?;
        Ok(Run {
            rule,
            losses: model.losses().to_vec(),
            weights: model.weights().to_vec(),
            probe_outputs: model.predict(&PROBES)?,
            linear_losses: example.fit(&POINTS, &TARGETS)?.losses().to_vec(),
            wdbc_losses: descent.fit(wdbc.rows(), &labels)?.losses().to_vec(),
        })
    };
    rules.into_iter().map(run).collect()
}

pub(super) fn figure(runs: &[Run]) -> Figure {
    // LMS and SGD often coincide, so the one drawn last is rings.
    let mark = |index| {
        if index + 1 == runs.len() {
            Mark::Rings
        } else {
            Mark::LineAndDots
        }
    };
    let panel = |title: &str, subtitle: &str, losses: fn(&Run) -> &[f64]| {
        let line = |(index, run)| {
            let passes = (1u32..).map(f64::from);
            Series::new(
                mark(index),
                colour(index),
                passes.zip(losses(run).iter().copied()),
            )
        };
        let series: Vec<Series> = runs.iter().enumerate().map(line).collect();
        let points = || series.iter().flat_map(|series| &series.points);
        Panel {
            title: title.to_owned(),
            subtitle: subtitle.to_owned(),
            x: Axis::linear("pass", points().map(|point| point.0).chain([1.0, 4.0])),
            y: Axis::linear(
                "mean squared error",
                points().map(|point| point.1).chain([0.0]),
            ),
            series,
        }
    };
    let key = |(index, run): (usize, &Run)| (mark(index), colour(index), run.rule.to_owned());
    Figure {
        panels: vec![
            panel(
                "The tutorial's example",
                "four points, threshold, step 0.1",
                |run| &run.losses,
            ),
            panel("Without the threshold", "the same points and step", |run| {
                &run.linear_losses
            }),
            panel("On WDBC", "569 rows, default steps", |run| &run.wdbc_losses),
        ],
        columns: 3,
        panel_size: (374, 350),
        legend: runs.iter().enumerate().map(key).collect(),
    }
}

pub(super) fn table(runs: &[Run]) -> Table {
    let header = [
        "Rule",
        "Error of each pass",
        "Weights",
        "Outputs at (2, 3) and (−2, −1)",
    ];
    let mut table = Table::new("The tutorial's example", header);
    let list = |values: &[f64]| {
        let rounded = values
            .iter()
            .map(|value| ((value * 1e6).round() / 1e6).to_string());
        rounded.collect::<Vec<_>>().join(", ").replace('-', "−")
    };
    for run in runs {
        table.push([
            run.rule.to_owned(),
            list(&run.losses),
            list(&run.weights),
            list(&run.probe_outputs),
        ]);
    }
    table
}
