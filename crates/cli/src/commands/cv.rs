//! `twinsvm cv`

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::json;
use tabular::{Choices, Labels, Survey, Table};
use twinsvm::{Confusion, Dataset, Params, Rows, copy_groups};

use crate::options::{ColumnOptions, ModelOptions};
use crate::progress::Bar;
use crate::terminal::{Reporting, percent, tell};
use crate::{fit, scoring, store};

#[derive(Args)]
pub struct Cv {
    /// The training file
    data: PathBuf,
    /// The number of stratified folds
    #[arg(long, value_name = "K", default_value_t = 5, value_parser = clap::value_parser!(u32).range(2..))]
    folds: u32,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    columns: ColumnOptions,
}

impl Cv {
    /// Each fold is trained from the file itself, as `train` would, so that not even a category or
    /// a fill value comes from a held-out row.
    pub fn run(self) -> Result<()> {
        let (params, bar) = (self.model.over(Params::default())?, Bar::new());
        let mut table = self.columns.header.open(&self.data, None, &bar)?;
        let choices = self.columns.choices(&params);
        let survey = table.survey(&choices)?;
        let repeated = survey.classes.iter().filter(|&&(_, rows)| rows > 1).count();
        ensure!(
            repeated >= 2,
            "{}: {}",
            table.name(),
            twinsvm::Error::TooFewRows
        );
        let assigned = assign_folds(&mut table, &survey, self.folds as usize, params.seed)?;
        let folds = assigned.iter().max().map_or(0, |last| last + 1);
        let choices = Choices {
            roles: Some(survey.schema.clone()),
            ..choices
        };

        let (mut all, mut accuracies) = (Confusion::default(), Vec::new());
        for fold in 0..folds {
            let name = format!("fold {} of {folds}", fold + 1);
            bar.within(format!("{name}: "));
            table.select_rows(Some(assigned.iter().map(|&f| f != fold).collect()));
            let model = fit::afresh(&mut table, &choices, &self.model.search(&params), &bar)
                .context(name)?
                .model;
            table.select_rows(Some(assigned.iter().map(|&f| f == fold).collect()));
            let (confusion, _) = scoring::evaluate(&mut table, &model, &store::schema(&model)?)?;
            accuracies.push(confusion.accuracy());
            all.add(&confusion);
        }
        bar.clear();
        survey.notes.iter().for_each(|note| tell("note", note));

        let deviation = experiments::std_dev(&accuracies);
        let mut lines = vec![format!(
            "folds: {folds}, whose accuracies have a standard deviation of {}",
            percent(deviation)
        )];
        lines.extend(scoring::lines(&all, &survey.schema));
        let mut json = scoring::json(&all);
        json["folds"] = json!(accuracies);
        json["accuracy_std"] = json!(deviation);
        self.reporting.print(&lines, &json)
    }
}

/// The library's folds, in which copies of a row stay together.
fn assign_folds(table: &mut Table, survey: &Survey, folds: usize, seed: u64) -> Result<Vec<usize>> {
    let classes: Vec<_> = survey
        .classes
        .iter()
        .map(|(class, _)| class.clone())
        .collect();
    let (mut ids, mut fingerprints) = (Vec::new(), Vec::new());
    table.read(&survey.schema, Labels::Required, |batch| {
        ids.extend(
            batch
                .labels()
                .map(|label| classes.partition_point(|class| class < label) as u32),
        );
        fingerprints.extend(batch.dataset()?.fingerprints(0));
        anyhow::Ok(())
    })?;
    let blanks = vec![0.0; ids.len()];
    Ok(
        Dataset::from_ids(Rows::new(&blanks, 1)?, classes, ids)?.grouped_folds(
            &copy_groups(fingerprints),
            folds,
            seed,
        ),
    )
}
