//! From columns in memory to a schema. Files and data frames both come through here.

mod association;
mod categories;
pub(crate) mod choices;
pub(crate) mod facts;
mod ids;
mod kind;
mod numbers;
pub(crate) mod profile;

use rayon::prelude::*;
use twinsvm::schema::{Column, Role, Schema};

use self::choices::Use;
use self::facts::{ColumnFacts, Decision, TableFacts};
pub(crate) use self::ids::may_be_id;
use self::kind::Kind;
use self::profile::{Census, Profile};
use crate::error::{Fault, column_title};
use crate::limits::FEATURES;

/// The schema of a table that was read `how`, and sentences for the user on what was decided.
pub(crate) fn schema(
    table: &TableFacts,
    profiles: &[Profile],
    censuses: &[Census],
    how: &str,
) -> Result<(Schema, Vec<String>), Fault> {
    let decide_column = |position: usize| {
        let facts = ColumnFacts {
            table,
            position,
            name: &table.names[position],
            chosen: table.uses[position],
            declared: &table.declared[position],
            profile: &profiles[position],
            census: &censuses[position],
        };
        decide(&facts).map_err(|fault| fault.column(position))
    };
    let decisions: Vec<_> = (0..table.uses.len())
        .into_par_iter()
        .map(decide_column)
        .collect();
    let (mut columns, mut notes) = (Vec::new(), Vec::new());
    for (i, decision) in decisions.into_iter().enumerate() {
        let (column, note) = decision?;
        notes.extend(note.map(|note| format!("{} {note}", column_title(i, &column.name))));
        columns.push(column);
    }
    if !columns.iter().any(Column::is_feature) {
        return Err(Fault::new(match notes.last() {
            Some(note) => format!("no feature is left ({note}); --keep uses such a column"),
            None => format!("there is no column to learn from besides the label (read as {how})"),
        }));
    }
    let mut schema = Schema::new(columns).map_err(Fault::new)?;
    if let Some(column) = table.uses.iter().position(|&chosen| chosen == Use::Weight) {
        schema = schema.with_weight_column(column).map_err(Fault::new)?;
    }
    Ok((within_limit(schema)?, notes))
}

fn within_limit(schema: Schema) -> Result<Schema, Fault> {
    match schema.width() {
        ..=FEATURES => Ok(schema),
        width => Err(Fault::new(format!(
            "{width} features are beyond the limit of {FEATURES}"
        ))),
    }
}

fn decide(facts: &ColumnFacts) -> Result<Decision, Fault> {
    match facts.chosen {
        Use::Label => return Ok((facts.column(Role::Label), None)),
        Use::Ignored | Use::Weight => return Ok((facts.column(Role::Ignored), None)),
        Use::Open if let Some(why) = facts.why_an_id() => return Ok(facts.left_out(why)),
        _ => {}
    }
    let texts = facts.texts()?;
    match facts.kind(&texts)? {
        Kind::Numbers => facts.numbers(&texts, false),
        Kind::Dates => facts.numbers(&texts, true),
        Kind::Categories if facts.chosen == Use::Open && facts.is_mostly_distinct() => {
            Ok(facts.left_out("its text is different in most rows, like an id"))
        }
        Kind::Categories => facts.categories(texts),
    }
}
