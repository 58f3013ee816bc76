//! Matches the columns of a later table with those of the training table.

use std::collections::{HashMap, VecDeque};

use unicode_normalization::UnicodeNormalization;

use super::{Error, Role, Schema};

/// For each column of a table, the schema's column that it holds, if any.
pub type Binding = Vec<Option<usize>>;

/// What all spellings of a column name share: `ChestPain`, `chest_pain` and `Chest pain` agree.
pub fn name_key(name: &str) -> String {
    let kept = |c: &char| !c.is_whitespace() && !"_-.".contains(*c);
    let letters = name.nfkc().filter(kept);
    letters.flat_map(char::to_lowercase).collect()
}

impl Schema {
    /// Binds a table that has a header, in any order of columns. Only the features must be there.
    ///
    /// Exact names are matched first, then by [`name_key`]. If the training table had no header,
    /// columns are matched by position.
    pub fn bind_names(&self, names: &[impl AsRef<str>]) -> Result<Binding, Error> {
        if !self.has_names() {
            return self.bind_positions(names.len());
        }
        let mut binding = vec![None; names.len()];
        let mut unbound: Vec<usize> = (0..self.columns.len()).collect();
        let exact: fn(&str) -> String = |name| name.trim().to_owned();
        for key in [exact, name_key] {
            let mut free: HashMap<String, VecDeque<usize>> = HashMap::new();
            for (i, name) in names.iter().enumerate() {
                if binding[i].is_none() {
                    free.entry(key(name.as_ref())).or_default().push_back(i);
                }
            }
            let wanted = std::mem::take(&mut unbound);
            for &column in &wanted {
                let same_name = free.get_mut(&key(&self.columns[column].name));
                match same_name.and_then(VecDeque::pop_front) {
                    Some(i) => binding[i] = Some(column),
                    None => unbound.push(column),
                }
            }
            let mut used = wanted.iter().map(|&column| &self.columns[column]);
            let left_over = |name: &str| free.get(&key(name)).is_some_and(|rest| !rest.is_empty());
            if let Some(column) = used.find(|c| c.role != Role::Ignored && left_over(&c.name)) {
                return Err(Error::RepeatedColumn(column.name.clone()));
            }
        }
        let mut unbound = unbound.iter().map(|&column| &self.columns[column]);
        match unbound.find(|column| column.is_feature()) {
            Some(column) => Err(Error::MissingColumn(column.name.clone())),
            None => Ok(binding),
        }
    }

    /// Binds a table of `count` unnamed columns. They are, by their number, those of the training
    /// table, the same without the label, or the features alone.
    pub fn bind_positions(&self, count: usize) -> Result<Binding, Error> {
        let all = 0..self.columns.len();
        let label = self.label_column();
        let layouts: [Binding; 3] = [
            all.clone().map(Some).collect(),
            all.map(Some).filter(|&column| column != label).collect(),
            self.inputs().map(|(column, _)| Some(column)).collect(),
        ];
        let fitting = layouts.into_iter().find(|layout| layout.len() == count);
        fitting.ok_or(Error::ColumnCount {
            found: count,
            features: self.columns.len() - usize::from(label.is_some()),
        })
    }
}
