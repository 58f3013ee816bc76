//! The categories of a text column, and which of them are pooled.

use std::borrow::Cow;
use std::cmp::Reverse;

use twinsvm::schema::{Column, Extra, Role, Vocabulary, is_missing};

use super::association::Association;
use super::choices::Use;
use super::facts::{ColumnFacts, Decision, Text};
use crate::error::{Fault, quoted};
use crate::format::layout::Declared;
use crate::input::fields::plain;
use crate::limits::{CATEGORIES, STREAM_CATEGORIES, WORD_BYTES};

/// A category is rare with less than one row in this many.
const RARE: usize = 200;
/// If the rare ones tell the class, only those with less than one row in this many are pooled.
const VERY_RARE: usize = 2000;

impl ColumnFacts<'_> {
    pub fn categories(&self, mut texts: Vec<Text>) -> Result<Decision, Fault> {
        if self.chosen == Use::Kept && self.census.counts.is_none() {
            return Err(Fault::new(format!(
                "a text column may have {CATEGORIES} categories of {WORD_BYTES} bytes at most; \
                 leave this one out with --ignore"
            )));
        }
        let declared = match self.declared {
            Declared::Nominal(values) => Some(values),
            _ => None,
        };
        let mut found = declared.cloned().unwrap_or_default();
        let mut counts = vec![0; found.words().len()];
        let (mut missing, mut respelled) = (false, None);
        let rows = texts.iter().map(|text| text.count).sum();
        // The commonest spelling of a category names it.
        texts.sort_by_key(|text| (Reverse(text.count), text.text));
        for Text {
            text, count, line, ..
        } in texts
        {
            let text = &*self.spelling(text);
            let category = if is_missing(text) && found.find_exact(text).is_none() {
                missing = true;
                continue;
            } else if declared.is_some() {
                let problem = || format!("{} is not among the declared values", quoted(text));
                found
                    .find(text)
                    .ok_or_else(|| Fault::new(problem()).line(line))?
            } else {
                found.add(text)
            };
            counts.resize(found.words().len(), 0);
            counts[category] += count;
            let name = &found.words()[category];
            if name != text {
                respelled.get_or_insert(format!("; {} is read as {}", quoted(text), quoted(name)));
            }
        }

        let least = self.least_rows(&found, &counts, rows);
        let all = found.words().iter().zip(counts.iter().copied());
        let mut kept: Vec<_> = all
            .filter(|(word, count)| *count >= least && word.len() <= WORD_BYTES)
            .collect();
        kept.sort_unstable();
        let pooled = counts.len() - kept.len();
        let Some(commonest) = (0..kept.len()).min_by_key(|&i| Reverse(kept[i].1)) else {
            return Ok(match pooled {
                0 => self.empty(),
                _ => self.left_out("all its values are rare, and say nothing of the class"),
            });
        };
        let mut note = format!("one-hot coded: {} categories", kept.len());
        let mut extras = Vec::new();
        if missing {
            extras.push(Extra::Missing);
            note += ", one for missing values";
        }
        if pooled > 0 {
            extras.push(Extra::Other);
            note += &format!(", one for {pooled} rare ones");
        }
        let role = Role::Text {
            categories: Vocabulary::new(kept.iter().map(|&(word, _)| word)).map_err(Fault::new)?,
            fill: (!missing).then_some(commonest),
        };
        let column = Column {
            extras,
            ..self.column(role)
        };
        Ok((column, Some(note + &respelled.unwrap_or_default())))
    }

    fn spelling<'t>(&self, text: &'t str) -> Cow<'t, str> {
        match plain(text.as_bytes().into(), self.table.marks) {
            Cow::Borrowed(_) => text.into(),
            Cow::Owned(changed) => String::from_utf8_lossy(&changed).into_owned().into(),
        }
    }

    /// The rows that a category needs to have an indicator of its own.
    fn least_rows(&self, found: &Vocabulary, counts: &[usize], rows: usize) -> usize {
        // A pool of one would only lose a name.
        let if_several_have_less = |least: usize| {
            let below = counts.iter().filter(|count| (1..least).contains(count));
            if below.count() > 1 { least } else { 0 }
        };
        let least = if_several_have_less(rows.div_ceil(RARE));
        let may_grow = self.table.is_stream && counts.len() <= STREAM_CATEGORIES;
        if least == 0 || self.chosen == Use::Kept || may_grow {
            return 0;
        }
        let rare_rows = self.profile.texts.iter().filter_map(|(row, text, _)| {
            let category = found
                .find(&self.spelling(text))
                .filter(|&i| counts[i] < least)?;
            Some((category, self.table.sample[*row].class))
        });
        match Association::new(rare_rows).is_strong() {
            true => if_several_have_less(rows.div_ceil(VERY_RARE).max(2)),
            false => least,
        }
    }
}
