//! Columns as the user names them: a name, a number from 1, or a range.

use std::ops::Range;

use twinsvm::schema::name_key;

use crate::error::{Fault, column_title};

/// The first and last number that `5` or `2-7` stands for.
pub(crate) fn numbered(spec: &str) -> Option<(usize, usize)> {
    let (first, last) = spec.split_once('-').unwrap_or((spec, spec));
    let (first, last) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
    (first <= last).then_some((first, last))
}

pub(crate) fn columns(spec: &str, names: &[String]) -> Result<Range<usize>, Fault> {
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
