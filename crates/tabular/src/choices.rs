//! What the user says about the columns of a training file.

use twinsvm::schema::{Role, Schema, name_key};

use crate::error::{Fault, column_title};
use crate::layout::{Declared, Format, Layout};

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
    /// Fixes the sample.
    pub seed: u64,
    /// The sample holds at least this many rows, if the file does.
    pub least_sample: usize,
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

fn columns(spec: &str, names: &[String]) -> Result<std::ops::Range<usize>, Fault> {
    let count = names.len();
    let matching = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..count).filter(|&i| same(&names[i])).collect()
    };
    if let Some((first, last)) = numbered(spec).filter(|&(a, b)| a >= 1 && b <= count) {
        return Ok(first - 1..last);
    }
    let mut found = matching(&|name| name == spec.trim());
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
