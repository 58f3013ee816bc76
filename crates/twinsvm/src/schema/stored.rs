//! The schema as the model file holds it.
//!
//! Version 2 writes fields by name, so a new one needs only a default. Version 1 wrote fields and
//! variants by position, so never reorder or change the types that it uses.

use serde::{Deserialize, Serialize};

use super::{Column, Error, Extra, Notation, Role, Schema, Vocabulary};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredSchemaV1 {
    source: StoredSource,
    columns: Vec<(String, StoredRole)>,
    spellings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum StoredSource {
    Table,
    Sparse { base: u32 },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum StoredRole {
    Ignored,
    Label,
    Number {
        fill: Option<f64>,
    },
    Text {
        categories: Vec<String>,
        fill: Option<u64>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StoredSchema {
    sparse_base: Option<u32>,
    columns: Vec<(String, StoredRole)>,
    /// If not empty, how many times each of the columns stands in a row, as unused indices do.
    repeats: Vec<u32>,
    /// By position, only for the columns that have any: a sparse table has very many without.
    details: Vec<(usize, Notation, Vec<Extra>)>,
    weight_column: Option<usize>,
    spellings: Vec<String>,
    verbatim_labels: bool,
    counts: Option<Vec<u64>>,
    version_1: bool,
}

impl From<StoredSchemaV1> for StoredSchema {
    fn from(old: StoredSchemaV1) -> Self {
        Self {
            sparse_base: match old.source {
                StoredSource::Table => None,
                StoredSource::Sparse { base } => Some(base),
            },
            columns: old.columns,
            spellings: old.spellings,
            version_1: true,
            ..Self::default()
        }
    }
}

fn repeats_cheaply(column: &Column) -> bool {
    column.name.is_empty() && !matches!(column.role, Role::Text { .. })
}

impl From<&Schema> for StoredSchema {
    fn from(schema: &Schema) -> Self {
        let store = |column: &Column| {
            let role = match &column.role {
                Role::Ignored => StoredRole::Ignored,
                Role::Label => StoredRole::Label,
                Role::Number { fill } => StoredRole::Number { fill: *fill },
                Role::Text { categories, fill } => StoredRole::Text {
                    categories: categories.words().to_vec(),
                    fill: fill.map(|category| category as u64),
                },
            };
            (column.name.clone(), role)
        };
        let details = |(i, column): (usize, &Column)| {
            let any = column.notation != Notation::default() || !column.extras.is_empty();
            any.then(|| (i, column.notation.clone(), column.extras.clone()))
        };
        let runs = schema
            .columns
            .chunk_by(|a, b| repeats_cheaply(a) && b.name.is_empty() && a.role == b.role);
        Self {
            sparse_base: schema.sparse_base,
            columns: runs.clone().map(|run| store(&run[0])).collect(),
            repeats: runs.map(|run| run.len() as u32).collect(),
            details: schema
                .columns
                .iter()
                .enumerate()
                .filter_map(details)
                .collect(),
            weight_column: schema.weight_column,
            spellings: schema.spellings().to_vec(),
            verbatim_labels: schema.verbatim_labels,
            counts: schema.counts.clone(),
            version_1: schema.version_1,
        }
    }
}

impl TryFrom<StoredSchema> for Schema {
    type Error = Error;

    fn try_from(stored: StoredSchema) -> Result<Self, Error> {
        let restore = |(name, role): (String, _)| {
            let role = match role {
                StoredRole::Ignored => Role::Ignored,
                StoredRole::Label => Role::Label,
                StoredRole::Number { fill } => Role::Number { fill },
                StoredRole::Text { categories, fill } => Role::Text {
                    categories: Vocabulary::new(categories)?,
                    fill: fill.map(|category| usize::try_from(category).unwrap_or(usize::MAX)),
                },
            };
            Ok(Column::new(name, role))
        };
        let total: u64 = stored.repeats.iter().copied().map(u64::from).sum();
        if total > crate::limits::SPARSE_WIDTH as u64 + 1 {
            return Err(Error::Invalid("there are too many columns"));
        }
        let (mut columns, mut repeats) = (Vec::new(), stored.repeats.into_iter());
        for column in stored.columns {
            let (column, count): (Column, _) =
                (restore(column)?, repeats.next().unwrap_or(1) as usize);
            if count > 1 && !repeats_cheaply(&column) {
                return Err(Error::Invalid("a named or text column is repeated"));
            }
            columns.extend(std::iter::repeat_n(column, count));
        }
        for (i, notation, extras) in stored.details {
            let column = columns
                .get_mut(i)
                .ok_or(Error::Invalid("a column is missing"))?;
            (column.notation, column.extras) = (notation, extras);
        }
        let schema = Self {
            sparse_base: stored.sparse_base,
            spellings: Vocabulary::new(stored.spellings)?,
            verbatim_labels: stored.verbatim_labels,
            counts: stored.counts,
            version_1: stored.version_1,
            ..Self::new(columns)?
        };
        let categories = schema.category_places().count();
        if schema
            .counts
            .as_ref()
            .is_some_and(|counts| counts.len() != categories)
        {
            return Err(Error::Invalid("the counts are not those of the categories"));
        }
        stored
            .weight_column
            .into_iter()
            .try_fold(schema, Self::with_weight_column)
    }
}
