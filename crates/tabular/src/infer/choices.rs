//! What the user says about the columns of a training file.

use std::ops::Range;

use twinsvm::schema::{Column, Role, Schema};

use crate::error::Fault;
use crate::format::layout::{Declared, Format, Layout};
use crate::spec::{columns, numbered};

/// The user's part in a survey. A column is a name, a number from 1, or a range such as `2-5`.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    /// The label column; by default the last, or the one that a KEEL file names.
    pub label: Option<String>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Columns to use even if they look like ids.
    pub keep: Vec<String>,
    /// Columns to one-hot code even if they hold numbers or dates. Naming the label column makes
    /// classes of `None`, `NA` and the like.
    pub text: Vec<String>,
    /// The column that gives each row its weight.
    pub weight: Option<String>,
    /// Rows without a label are passed over, where they would be an error.
    pub unlabelled: bool,
    /// The table starts a stream. So an empty column waits for its values, and up to 200 rare
    /// categories are not pooled.
    pub stream: bool,
    /// What will be fitted, which fixes the sample.
    pub params: twinsvm::Params,
    /// Takes each column's use from this schema of the same file, in place of the choices above,
    /// and learns only categories and fill values anew. For the folds of a cross-validation.
    pub roles: Option<Schema>,
}

/// What is settled about a column before its cells are seen.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Use {
    /// A feature, unless it turns out to be an id.
    Open,
    Kept,
    Text,
    Ignored,
    Label,
    Weight,
}

impl Use {
    pub fn is_input(self) -> bool {
        !matches!(self, Self::Label | Self::Ignored | Self::Weight)
    }
}

impl Choices {
    /// Says which choice, if any, does more than repeat how `schema` reads its columns.
    pub fn check_against(&self, schema: &Schema) -> Result<(), String> {
        let names: Vec<String> = schema
            .columns()
            .iter()
            .map(|column| column.name.clone())
            .collect();
        let meant = |spec: &str| match schema.sparse_base() {
            None => columns(spec, &names).ok(),
            Some(base) => numbered(spec).map(|(first, last)| {
                // Indices that the model never saw mean no column, and the label has none.
                let place = |index: usize| index.saturating_sub(base as usize).min(names.len() - 1);
                place(first)..place(last.saturating_add(1))
            }),
        };
        let check = |option: &str, specs: &[String], agrees: fn(&Role) -> bool| {
            let all_agree = |range: Range<usize>| {
                schema.columns()[range]
                    .iter()
                    .all(|column| agrees(&column.role))
            };
            match specs
                .iter()
                .find(|spec| !meant(spec).is_some_and(all_agree))
            {
                Some(spec) => Err(format!(
                    "{option} {spec} is not how the --like model reads its columns"
                )),
                None => Ok(()),
            }
        };
        check("--label", self.label.as_slice(), |role| {
            *role == Role::Label
        })?;
        check("--ignore", &self.ignore, |role| *role == Role::Ignored)?;
        check("--keep", &self.keep, |role| role.width() > 0)?;
        check("--text", &self.text, |role| {
            matches!(role, Role::Text { .. } | Role::Label)
        })?;
        match &self.weight {
            Some(spec) if meant(spec) != schema.weight_column().map(|i| i..i + 1) => Err(format!(
                "--weight {spec} is not how the --like model reads its columns"
            )),
            _ => Ok(()),
        }
    }

    /// The use of each column of a file that has columns.
    pub(crate) fn uses(&self, layout: &Layout) -> Result<Vec<Use>, Fault> {
        if layout.format == Format::Libsvm {
            if self.label.is_some() || self.weight.is_some() || !self.text.is_empty() {
                return Err(Fault::new(
                    "--label, --text and --weight do not apply to LIBSVM files",
                ));
            }
            return Ok(Vec::new());
        }
        if let Some(schema) = &self.roles {
            let kept: Vec<_> = self
                .keep
                .iter()
                .flat_map(|spec| columns(spec, &layout.names))
                .collect();
            let use_of = |(i, column): (usize, &Column)| match column.role {
                _ if Some(i) == schema.weight_column() => Use::Weight,
                Role::Number { .. } => Use::Kept,
                Role::Text { .. } if kept.iter().any(|kept| kept.contains(&i)) => Use::Kept,
                Role::Text { .. } => Use::Text,
                Role::Label => Use::Label,
                Role::Ignored => Use::Ignored,
            };
            let uses: Vec<Use> = schema.columns().iter().enumerate().map(use_of).collect();
            if uses.len() != layout.names.len() || !uses.contains(&Use::Label) {
                return Err(Fault::new("the given roles are those of another file"));
            }
            return Ok(uses);
        }
        let declared = |declared: &Declared| match declared {
            Declared::Unused => Use::Ignored,
            _ => Use::Open,
        };
        let mut uses: Vec<Use> = layout.declared.iter().map(declared).collect();
        let lists = [
            (&self.keep, Use::Kept),
            (&self.text, Use::Text),
            (&self.ignore, Use::Ignored),
        ];
        for (list, chosen) in lists {
            for spec in list {
                uses[columns(spec, &layout.names)?].fill(chosen);
            }
        }
        let single = |spec: &String, what: &str| match columns(spec, &layout.names)? {
            range if range.len() == 1 => Ok(range.start),
            _ => Err(Fault::new(format!("the {what} must be a single column"))),
        };
        if let Some(spec) = &self.weight {
            uses[single(spec, "weight")?] = Use::Weight;
        }
        let label = match &self.label {
            None => layout
                .label
                .or(uses.iter().rposition(|chosen| chosen.is_input())),
            Some(spec) => Some(single(spec, "label")?),
        };
        if label.is_some_and(|label| uses[label] == Use::Weight) {
            return Err(Fault::new(
                "one column cannot be both the label and the weight",
            ));
        }
        uses[label.ok_or_else(|| Fault::new("every column is ignored"))?] = Use::Label;
        Ok(uses)
    }

    /// Whether the user wants each label as it is written.
    pub(crate) fn labels_are_text(&self, names: &[String], label: usize) -> bool {
        let mut chosen = self.text.iter().flat_map(|spec| columns(spec, names));
        chosen.any(|range| range.contains(&label))
    }
}
