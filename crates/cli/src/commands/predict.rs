//! `twinsvm predict`

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rayon::prelude::*;
use tabular::{Batch, Labels};
use twinsvm::Model;

use crate::decision::{DecisionOptions, check_probabilities};
use crate::describe::{input_names, tell_reading};
use crate::options::HeaderOption;
use crate::progress::Bar;
use crate::sheet::Sheet;
use crate::store;
use crate::terminal::{print, printable};

#[derive(Args)]
#[command(
    after_help = "With --id, --probabilities or --explain the output is CSV with a header.

Examples:
  twinsvm predict churn.model july.csv > labels.txt
  twinsvm predict churn.model july.csv --id customer --probabilities --explain 3 > scored.csv"
)]
pub struct Predict {
    /// The model file
    model: PathBuf,
    /// The rows; the label column may be absent
    data: PathBuf,
    /// Columns to copy in front of each label: names, numbers or ranges
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    id: Vec<String>,
    /// Add the probability of each class, in sorted order
    #[arg(long)]
    probabilities: bool,
    /// Add a score for each class, in sorted order; separated by tabs unless the output is CSV
    #[arg(long)]
    scores: bool,
    /// Add the N columns that moved each row most, and their effects for (+) or against (-) its label
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    explain: Option<u32>,
    #[command(flatten)]
    decision: DecisionOptions,
    #[command(flatten)]
    header: HeaderOption,
}

impl Predict {
    pub fn run(self) -> Result<()> {
        let (model, schema) = store::load(&self.model)?;
        let mut model = model.into_predict_only();
        self.decision.apply(&mut model, &schema)?;
        if self.probabilities {
            check_probabilities(&model, "--probabilities")?;
        }
        let classes: Vec<String> = model.classes().iter().map(|c| schema.spell(c)).collect();
        let names: Vec<String> = classes.iter().map(|class| printable(class)).collect();
        let inputs = self.explain.map_or_else(Vec::new, |_| input_names(&schema));
        let bar = Bar::new();
        if std::io::IsTerminal::is_terminal(&std::io::stdout()) {
            // The labels scrolling by show the progress, and a bar would garble them.
            bar.hide();
        }
        let mut table = self.header.open(&self.data, Some(&schema), &bar)?;
        let is_csv = self.probabilities || self.explain.is_some() || !self.id.is_empty();
        let mut heading = self.heading(&table.echo(&self.id)?, &classes, &inputs)?;
        let reading = table.read(&schema, Labels::Unused, |batch| {
            if is_csv {
                let rows = self.rows(&model, batch, &classes, &inputs)?;
                return print(&(std::mem::take(&mut heading) + &rows));
            }
            if !self.scores {
                let ids = model.predict_ids(batch.rows()?)?;
                return print(
                    &ids.iter()
                        .flat_map(|&id| [&names[id as usize], "\n"])
                        .collect::<String>(),
                );
            }
            let scores = model.scores(batch.rows()?)?;
            let lines = scores
                .par_chunks(names.len())
                .map(|scores| scored_line(&names, scores));
            print(&lines.collect::<String>())
        })?;
        bar.clear();
        tell_reading(&reading, &schema);
        Ok(())
    }

    fn heading(&self, ids: &[String], classes: &[String], inputs: &[String]) -> Result<String> {
        let id = |(number, name): (usize, &String)| match (name.is_empty(), ids.len()) {
            (true, 1) => "id".to_owned(),
            (true, _) => format!("id_{number}"),
            (false, _) => name.clone(),
        };
        let mut names: Vec<String> = (1..).zip(ids).map(id).collect();
        names.push("label".into());
        for (wanted, prefix) in [(self.probabilities, "p"), (self.scores, "score")] {
            let classes = classes.iter().filter(|_| wanted);
            names.extend(classes.map(|class| format!("{prefix}_{class}")));
        }
        for rank in 1..=inputs.len().min(self.explain.unwrap_or(0) as usize) {
            names.extend([format!("reason_{rank}"), format!("effect_{rank}")]);
        }
        let mut sheet = Sheet::new();
        names.iter().try_for_each(|name| sheet.text(name))?;
        sheet.end_row()?;
        sheet.finish()
    }

    fn rows(
        &self,
        model: &Model,
        batch: &Batch,
        classes: &[String],
        inputs: &[String],
    ) -> Result<String> {
        let (rows, mut sheet) = (batch.rows()?, Sheet::new());
        let by_class = [
            (self.probabilities.then(|| model.probabilities(rows))).transpose()?,
            self.scores.then(|| model.scores(rows)).transpose()?,
        ];
        let reasons = self
            .explain
            .map(|count| model.reasons(rows, count as usize));
        let reasons = reasons.transpose()?.unwrap_or_default();
        for (row, id) in model.predict_ids(rows)?.into_iter().enumerate() {
            batch.echoed(row).iter().try_for_each(|id| sheet.text(id))?;
            sheet.text(&classes[id as usize])?;
            for values in by_class.iter().flatten() {
                let own = &values[row * classes.len()..][..classes.len()];
                own.iter().try_for_each(|&value| sheet.number(value))?;
            }
            for reason in reasons.get(row).into_iter().flatten() {
                sheet.text(&inputs[reason.column])?;
                // An effect is an estimate, and more digits would only hide the row.
                sheet.number(format!("{:.2e}", reason.effect).parse()?)?;
            }
            sheet.end_row()?;
        }
        sheet.finish()
    }
}

/// The winner, which is the earliest of the largest, and every score to the last digit.
fn scored_line(names: &[String], scores: &[f64]) -> String {
    let winner =
        (0..scores.len()).fold(0, |best, i| if scores[i] > scores[best] { i } else { best });
    let mut line = names[winner].clone();
    for score in scores {
        let _ = write!(line, "\t{score:?}");
    }
    line + "\n"
}
