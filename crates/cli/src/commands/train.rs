//! `twinsvm train`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;
use twinsvm::schema::Schema;
use twinsvm::{Metric, Params, Tuned};

use crate::describe::{model_json, model_lines, reading_notes};
use crate::fit::{self, Fitted, Tuning};
use crate::options::{ColumnOptions, GoalOptions, ModelOptions};
use crate::progress::Bar;
use crate::splits::SplitOptions;
use crate::store::{self, Claim};
use crate::terminal::{Reporting, counted, percent};

#[derive(Args)]
#[command(after_help = "Examples:
  twinsvm train customers.csv -o churn.model
  twinsvm train customers.csv -o churn.model --label churned --ignore name --cost yes=5")]
pub struct Train {
    /// The training file
    data: PathBuf,
    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Reuse this model's schema, feature map, parameters and calibration, so that shards can merge
    #[arg(long, value_name = "MODEL")]
    like: Option<PathBuf>,
    /// Save a far smaller model that cannot be updated or merged
    #[arg(long)]
    predict_only: bool,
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

impl Train {
    pub fn run(self) -> Result<()> {
        store::check_distinct(&self.output, &self.data)?;
        // Claimed first, so that a bad path is found before the work and not after it.
        let claim = Claim::new(&self.output)?;
        let (
            source,
            Fitted {
                mut model,
                reading,
                tuned,
                mut notes,
            },
        ) = self.fit()?;
        if self.predict_only {
            model = model.into_predict_only();
        }
        claim.save(&model)?;

        let schema = store::schema(&model)?;
        notes.extend(reading_notes(&reading, &schema));
        let mut lines = vec![format!("read {source}")];
        lines.extend(notes.iter().map(|note| format!("  {note}")));
        lines.extend(model_lines(&model, &schema));
        lines.extend(tuned.iter().flat_map(|tuned| search_lines(tuned, &schema)));
        lines.push(format!("saved {}", self.output.display()));
        let mut json = model_json(&model, &schema);
        json["notes"] = json!(notes);
        json["missing"] = json!(reading.filled.iter().sum::<u64>());
        json["tuned"] = json!(tuned.map(|tuned| {
            let recalls = tuned.confusion.as_ref().map(|confusion| {
                let recall =
                    |class| (confusion.support(class) > 0.0).then(|| confusion.recall(class));
                Vec::from_iter((0..confusion.classes().len()).map(recall))
            });
            json!({
                "metric": tuned.metric.name(),
                "score": tuned.score,
                "pairs_only": tuned.pairs_only,
                "candidates": tuned.candidates,
                "recall": recalls,
            })
        }));
        self.reporting.print_done(&lines, &json);
        Ok(())
    }

    fn fit(&self) -> Result<(String, Fitted)> {
        let (bar, header) = (Bar::new(), &self.columns.header);
        let mut table;
        let fitted = match &self.like {
            None => {
                let params = self.model.over(Params::default())?;
                table = header.open(&self.data, None, &bar)?;
                let mut choices = self.columns.choices(&params);
                let keys = self.splits.read(&mut table, &mut choices)?;
                let tuning = Tuning {
                    goal: &self.goal,
                    keys: keys.as_ref(),
                };
                fit::afresh(&mut table, &choices, tuning, &bar)?
            }
            Some(like) => {
                let (pattern, schema) = store::load_for_labels(like)?;
                // Only its map is needed, and its moments may be large.
                let pattern = pattern.into_predict_only();
                let params = self.model.like(&pattern)?;
                self.columns
                    .choices(&params)
                    .check_against(&schema)
                    .map_err(anyhow::Error::msg)?;
                table = header.open(&self.data, Some(&schema), &bar)?;
                let mut fitted = fit::like(&mut table, &pattern, &schema, &params, &bar)?;
                self.goal.apply(&mut fitted.model, &schema)?;
                fitted
            }
        };
        Ok((format!("{} ({})", table.name(), table.format()), fitted))
    }
}

/// How the chosen model did on the rows that the search held out.
fn search_lines(tuned: &Tuned, schema: &Schema) -> Vec<String> {
    let score = match tuned.score {
        None => return vec!["tuned: nothing, as no row could be held out".into()],
        Some(loss) if tuned.metric == Metric::LogLoss => format!("{loss:.4}"),
        Some(score) => percent(score),
    };
    let scope = match tuned.pairs_only {
        true => " within close pairs of classes",
        false => "",
    };
    let mut lines = vec![format!(
        "tuned: best of {}, {} {score}{scope} (optimistic; see twinsvm cv)",
        counted(tuned.candidates, "candidate"),
        tuned.metric
    )];
    if let Some(confusion) = &tuned.confusion {
        let recall = |(id, class)| match confusion.support(id) > 0.0 {
            true => format!("{} {}", schema.spell(class), percent(confusion.recall(id))),
            false => format!("{} not tested", schema.spell(class)),
        };
        let recalls: Vec<_> = confusion.classes().iter().enumerate().map(recall).collect();
        lines.push(format!("recall on held-out rows: {}", recalls.join(", ")));
    }
    lines
}
