//! What the user says about the columns of a training file.

use std::ops::Range;

use twinsvm::schema::{Role, Schema, name_key};

use crate::error::{Fault, column_title};
use crate::format::layout::{Declared, Format, Layout};

/// The user's part in a survey. A column is a name, a number from 1, or a range such as `2-5`.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    /// The label column; by default the last, or the one that a KEEL file names.
    pub label: Option<String>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Columns to use even if they look like ids.
    pub keep: Vec<String>,
    /// Columns to one-hot code even if they hold numbers.
    pub text: Vec<String>,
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
}

impl Use {
    pub fn is_input(self) -> bool {
        !matches!(self, Self::Label | Self::Ignored)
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
            matches!(role, Role::Text { .. })
        })
    }

    /// The use of each column of a file that has columns.
    pub(crate) fn uses(&self, layout: &Layout) -> Result<Vec<Use>, Fault> {
        if layout.format == Format::Libsvm {
            if self.label.is_some() || !self.text.is_empty() {
                return Err(Fault::new(
                    "--label and --text do not apply to LIBSVM files",
                ));
            }
            return Ok(Vec::new());
        }
        if let Some(schema) = &self.roles {
            let use_of = |role: &Role| match role {
                Role::Number { .. } => Use::Kept,
                Role::Text { .. } => Use::Text,
                Role::Label => Use::Label,
                Role::Ignored => Use::Ignored,
            };
            let uses: Vec<Use> = schema.columns().iter().map(|c| use_of(&c.role)).collect();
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
        let label = match &self.label {
            None => layout
                .label
                .or(uses.iter().rposition(|&u| u != Use::Ignored)),
            Some(spec) => match columns(spec, &layout.names)? {
                range if range.len() == 1 => Some(range.start),
                _ => return Err(Fault::new("the label must be a single column")),
            },
        };
        uses[label.ok_or_else(|| Fault::new("every column is ignored"))?] = Use::Label;
        Ok(uses)
    }
}

/// The first and last number that `5` or `2-7` stands for.
pub(crate) fn numbered(spec: &str) -> Option<(usize, usize)> {
    let (first, last) = spec.split_once('-').unwrap_or((spec, spec));
    let (first, last) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
    (first <= last).then_some((first, last))
}

fn columns(spec: &str, names: &[String]) -> Result<Range<usize>, Fault> {
    let count = names.len();
    let matching = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..count).filter(|&i| same(&names[i])).collect()
    };
    let mut found = matching(&|name| name == spec.trim());
    if let Some((first, last)) = numbered(spec).filter(|&(a, b)| a >= 1 && b <= count) {
        return match found
            .iter()
            .map(|column| column + 1)
            .find(|&named| first == last && named != first)
        {
            Some(named) => Err(Fault::new(format!(
                "{spec} is the name of column {named} and also a column number; \
                 write {named}-{named} for the name, or {first}-{last} for the number"
            ))),
            None => Ok(first - 1..last),
        };
    }
    if found.is_empty() {
        found = matching(&|name| !name.is_empty() && name_key(name) == name_key(spec));
    }
    match found[..] {
        [column] => Ok(column..column + 1),
        [] => {
            let mut problem = format!("there is no column {spec:?}; columns are 1 to {count}");
            let named = names
                .iter()
                .enumerate()
                .filter(|(_, name)| !name.is_empty());
            let titles: Vec<_> = named
                .take(12)
                .map(|(i, name)| column_title(i, name))
                .collect();
            if !titles.is_empty() {
                problem += &format!(", such as {}", titles.join(", "));
            }
            Err(Fault::new(problem))
        }
        _ => Err(Fault::new(format!(
            "more than one column is named {spec:?}; give its number"
        ))),
    }
}
