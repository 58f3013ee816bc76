//! `twinsvm eval`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::describe::{listed, tell_reading};
use crate::options::HeaderOption;
use crate::progress::Bar;
use crate::terminal::{Reporting, tell};
use crate::{scoring, store};

#[derive(Args)]
pub struct Eval {
    /// The model file
    model: PathBuf,
    /// The labelled rows
    data: PathBuf,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    header: HeaderOption,
}

impl Eval {
    pub fn run(self) -> Result<()> {
        let (model, schema) = store::load_for_labels(&self.model)?;
        let (model, bar) = (model.into_predict_only(), Bar::new());
        let mut table = self.header.open(&self.data, Some(&schema), &bar)?;
        let (confusion, reading) = scoring::evaluate(&mut table, &model, &schema)?;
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
        self.reporting.print(
            &scoring::lines(&confusion, &schema),
            &scoring::json(&confusion),
        )
    }
}
