//! `twinsvm cv`

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use experiments::Figures;
use serde_json::json;
use tabular::{Choices, Labels, Survey, Table};
use twinsvm::{Confusion, Dataset, Params, Rows, Split, copy_groups};

use crate::fit::{self, Tuning};
use crate::options::{ColumnOptions, GoalOptions, ModelOptions};
use crate::progress::Bar;
use crate::scoring::{self, Answers};
use crate::splits::{Keys, SplitOptions};
use crate::store;
use crate::terminal::{Reporting, percent, tell};

#[derive(Args)]
#[command(after_help = "Examples:
  twinsvm cv customers.csv --folds 10
  twinsvm cv visits.csv --group patient
  twinsvm cv orders.csv --time date --metric auc")]
pub struct Cv {
    /// The training file
    data: PathBuf,
    /// The number of folds
    #[arg(long, value_name = "K", default_value_t = 5, value_parser = clap::value_parser!(u32).range(2..))]
    folds: u32,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    goal: GoalOptions,
    #[command(flatten)]
    splits: SplitOptions,
    #[command(flatten)]
    columns: ColumnOptions,
}

impl Cv {
    /// Each fold is trained from the file itself, as `train` would, so that not even a category or
    /// a fill value comes from a held-out row.
    pub fn run(self) -> Result<()> {
        let (params, bar) = (self.model.over(Params::default())?, Bar::new());
        let mut table = self.columns.header.open(&self.data, None, &bar)?;
        let mut choices = self.columns.choices(&params);
        let keys = self.splits.read(&mut table, &mut choices)?;
        let tuning = Tuning {
            goal: &self.goal,
            keys: keys.as_ref(),
        };
        let survey = table.survey(&choices)?;
        let repeated = survey.classes.iter().filter(|&&(_, rows)| rows > 1).count();
        ensure!(
            repeated >= 2,
            "{}: {}",
            table.name(),
            twinsvm::Error::TooFewRows
        );
        let (splits, rows) = split(
            &mut table,
            &survey,
            tuning.keys,
            self.folds as usize,
            params.seed,
        )?;
        let marked = |listed: &[usize]| {
            let mut marks = vec![false; rows];
            listed.iter().for_each(|&row| marks[row] = true);
            Some(marks)
        };
        let folds = splits.len();
        let choices = Choices {
            roles: Some(survey.schema.clone()),
            ..choices
        };

        let (mut all, mut accuracies, mut figures) = (Confusion::default(), Vec::new(), Vec::new());
        for (fold, Split { train, test }) in splits.iter().enumerate() {
            let name = format!("fold {} of {folds}", fold + 1);
            bar.within(format!("{name}: "));
            table.select_rows(marked(train));
            let model = fit::afresh(&mut table, &choices, tuning, &bar)
                .context(name)?
                .model;
            table.select_rows(marked(test));
            let (answers, _) = Answers::collect(&mut table, &model, &store::schema(&model)?)?;
            accuracies.push(answers.confusion.accuracy());
            figures.push((answers.figures()?, answers.confusion.total()));
            all.add(&answers.confusion);
        }
        bar.clear();
        survey.notes.iter().for_each(|note| tell("note", note));

        let (deviation, figures) = (experiments::std_dev(&accuracies), Figures::mean(&figures));
        let mut lines = vec![format!(
            "folds: {folds}, whose accuracies have a standard deviation of {}",
            percent(deviation)
        )];
        lines.extend(scoring::lines(&all, figures, &survey.schema));
        let mut json = scoring::json(&all, figures);
        json["folds"] = json!(accuracies);
        json["accuracy_std"] = json!(deviation);
        self.reporting.print(&lines, &json)
    }
}

/// The splits, and the number of rows. Without `keys` they are the library's folds, in which copies
/// of a row stay together.
fn split(
    table: &mut Table,
    survey: &Survey,
    keys: Option<&Keys>,
    folds: usize,
    seed: u64,
) -> Result<(Vec<Split>, usize)> {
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
    let data = Dataset::from_ids(Rows::new(&blanks, 1)?, classes, ids)?;
    let splits = match keys {
        Some(keys) => keys.of_file(&data, folds),
        None => Split::of_folds(&data.grouped_folds(&copy_groups(fingerprints), folds, seed)),
    };
    Ok((splits, data.len()))
}
