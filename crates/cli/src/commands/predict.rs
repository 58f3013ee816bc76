//! `twinsvm predict`

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rayon::prelude::*;
use tabular::Labels;

use crate::describe::tell_reading;
use crate::options::HeaderOption;
use crate::progress::Bar;
use crate::store;
use crate::terminal::{print, printable};

#[derive(Args)]
pub struct Predict {
    /// The model file
    model: PathBuf,
    /// The rows; the label column may be absent
    data: PathBuf,
    /// Follow each label with a score for each class, in sorted order and separated by tabs
    #[arg(long)]
    scores: bool,
    #[command(flatten)]
    header: HeaderOption,
}

impl Predict {
    pub fn run(self) -> Result<()> {
        let (model, schema) = store::load(&self.model)?;
        let model = model.into_predict_only();
        let names: Vec<String> = model
            .classes()
            .iter()
            .map(|c| printable(&schema.spell(c)))
            .collect();
        let bar = Bar::new();
        if std::io::IsTerminal::is_terminal(&std::io::stdout()) {
            // The labels scrolling by show the progress, and a bar would garble them.
            bar.hide();
        }
        let mut table = self.header.open(&self.data, Some(&schema), &bar)?;
        let reading = table.read(&schema, Labels::Unused, |batch| {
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
