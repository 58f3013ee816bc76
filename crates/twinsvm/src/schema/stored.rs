//! The schema as the model file holds it.
//!
//! bincode writes fields and variants by position. Saved models must keep opening, so never
//! reorder or change these types: a new kind of column or source is a new last variant.

use serde::{Deserialize, Serialize};

use super::{Column, Error, Role, Schema, Vocabulary};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredSchema {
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
        Self {
            source: match schema.sparse_base {
                None => StoredSource::Table,
                Some(base) => StoredSource::Sparse { base },
            },
            columns: schema.columns.iter().map(store).collect(),
            spellings: schema.spellings().to_vec(),
        }
    }
}

impl TryFrom<StoredSchema> for Schema {
    type Error = Error;

    fn try_from(stored: StoredSchema) -> Result<Self, Error> {
        let restore = |(name, role)| {
            let role = match role {
                StoredRole::Ignored => Role::Ignored,
                StoredRole::Label => Role::Label,
                StoredRole::Number { fill } => Role::Number { fill },
                StoredRole::Text { categories, fill } => Role::Text {
                    categories: Vocabulary::new(categories)?,
                    fill: fill.map(|category| usize::try_from(category).unwrap_or(usize::MAX)),
                },
            };
            Ok(Column { name, role })
        };
        let columns = stored.columns.into_iter().map(restore);
        Ok(Self {
            sparse_base: match stored.source {
                StoredSource::Table => None,
                StoredSource::Sparse { base } => Some(base),
            },
            spellings: Vocabulary::new(stored.spellings)?,
            ..Self::new(columns.collect::<Result<_, Error>>()?)?
        })
    }
}
