//! `twinsvm eval`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use experiments::Evaluation;

use crate::decision::DecisionOptions;
use crate::describe::{importances, listed, tell_reading};
use crate::options::HeaderOption;
use crate::progress::Bar;
use crate::scoring::{self, Answers};
use crate::store;
use crate::terminal::{Reporting, tell};

#[derive(Args)]
#[command(after_help = "Examples:
  twinsvm eval churn.model june.csv
  twinsvm eval churn.model june.csv --threshold 0.3 -o report.html")]
pub struct Eval {
    /// The model file
    model: PathBuf,
    /// The labelled rows
    data: PathBuf,
    /// Also write a page with the curves, the confusion matrix and the important columns
    #[arg(short, long, value_name = "REPORT.html")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    decision: DecisionOptions,
    #[command(flatten)]
    header: HeaderOption,
}

impl Eval {
    pub fn run(self) -> Result<()> {
        if let Some(output) = &self.output {
            store::check_distinct(output, &self.model)?;
            store::check_distinct(output, &self.data)?;
            // A slip after -o must not cost the user a model or a data file.
            let is_page = |end: &str| {
                output
                    .extension()
                    .is_some_and(|own| own.eq_ignore_ascii_case(end))
            };
            ensure!(
                !output.is_file() || is_page("html") || is_page("htm"),
                "cannot write {}: it exists and is not named .html; remove it or choose another name",
                output.display()
            );
        }
        let (model, schema) = store::load_for_labels(&self.model)?;
        let (mut model, bar) = (model.into_predict_only(), Bar::new());
        self.decision.apply(&mut model, &schema)?;
        let mut table = self.header.open(&self.data, Some(&schema), &bar)?;
        let (answers, reading) = Answers::collect(&mut table, &model, &schema)?;
        let (confusion, figures) = (&answers.confusion, answers.figures()?);
        bar.clear();
        tell_reading(&reading, &schema);
        let unknown = confusion
            .classes()
            .iter()
            .filter(|class| !model.classes().contains(class));
        let unknown = listed(unknown.map(|class| schema.spell(class)));
        if !unknown.is_empty() {
            tell(
                "note",
                &format!("rows of classes that the model does not have count as wrong: {unknown}"),
            );
        }
        let mut lines = scoring::lines(confusion, figures, &schema);
        if let Some(output) = &self.output {
            let name = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
            let page = Evaluation {
                title: &format!("{} on {}", name(&self.model), name(table.name().as_ref())),
                importances: &importances(&model, &schema)?,
                ..answers.evaluation()
            };
            store::write(output, page.html()?)?;
            lines.extend([String::new(), format!("saved {}", output.display())]);
        }
        self.reporting
            .print(&lines, &scoring::json(confusion, figures))
    }
}
