//! `twinsvm update` and `twinsvm forget`

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::Args;
use serde_json::json;
use tabular::{Labels, Reading};
use twinsvm::{Dataset, Error, Model};

use crate::describe::{label_json, listed, reading_notes};
use crate::fit::batch_for_updates;
use crate::options::HeaderOption;
use crate::progress::Bar;
use crate::store::{self, Claim};
use crate::terminal::{Reporting, counted};

#[derive(Args)]
pub struct Change {
    /// The model file, which is replaced only if every row succeeds
    model: PathBuf,
    /// The labelled rows
    data: PathBuf,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    header: HeaderOption,
}

/// Has the model know how a file wrote its classes, and no class that it has since lost.
pub fn remember_spellings(model: &mut Model, reading: &Reading) -> Result<()> {
    let Some(mut schema) = model.schema().cloned() else {
        return Ok(());
    };
    (reading.spellings.iter()).for_each(|spelling| schema.add_spelling(spelling));
    schema.keep_classes(model.classes());
    Ok(model.set_schema(schema)?)
}

impl Change {
    pub fn run(
        self,
        apply: fn(&mut Model, &Dataset) -> twinsvm::Result<()>,
        verb: &str,
    ) -> Result<()> {
        let claim = Claim::new(&self.model)?;
        let (mut model, schema) = store::load_for_change(&self.model)?;
        let (before, bar) = (model.classes().to_vec(), Bar::new());
        let landmarks = model.feature_map().dim();
        let mut table = self.header.open(&self.data, Some(&schema), &bar)?;
        batch_for_updates(&mut table, model.feature_map());
        let name = table.name().to_owned();
        let reading = table.read(&schema, Labels::Required, |batch| {
            apply(&mut model, &batch.dataset_among(&before)?).map_err(|error| match error {
                Error::NotLearned(row) => anyhow!(
                    "{name}, line {}: the model has not learned this row with this label and weight, or has already let it go; nothing was forgotten",
                    batch.line(row).unwrap_or_default()
                ),
                _ => anyhow!("{name}: {error}"),
            })
        })?;
        remember_spellings(&mut model, &reading)?;
        claim.save(&model)?;
        bar.clear();

        let schema = store::schema(&model)?;
        let mut notes = reading_notes(&reading, &schema);
        let kept = model.feature_map().dim();
        if kept < landmarks {
            notes.push(format!("forgotten rows left the landmarks: {kept} of {landmarks} remain, and nothing replaces them"));
        }
        let after = model.classes();
        for (what, these, not_in) in [("new", after, &before[..]), ("dropped", &before[..], after)]
        {
            let changed = listed(
                these
                    .iter()
                    .filter(|c| !not_in.contains(c))
                    .map(|c| schema.spell(c)),
            );
            if !changed.is_empty() {
                notes.push(format!("{what} classes: {changed}"));
            }
        }
        let (rows, held) = (counted(reading.rows, "row"), counted(model.rows(), "row"));
        let mut lines = vec![format!(
            "{verb} {rows}; {} now holds {held}",
            self.model.display()
        )];
        lines.extend(notes.iter().map(|note| format!("  {note}")));
        let classes: Vec<_> = after.iter().map(label_json).collect();
        let json =
            json!({verb: reading.rows, "rows": model.rows(), "classes": classes, "notes": notes});
        self.reporting.print_done(&lines, &json);
        Ok(())
    }
}
