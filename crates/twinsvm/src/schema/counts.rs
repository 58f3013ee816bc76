//! Counts the rows of each category, so that a name leaves the model with its last row.

use std::sync::Arc;

use super::{Role, Schema};
use crate::{Label, Rows};

impl Schema {
    /// Starts the counts at zero, for a model that has no rows yet. A schema that was never
    /// started, such as that of a version 1 file, counts and erases nothing.
    pub fn start_counting(&mut self) {
        self.counts = Some(vec![0; self.category_places().count()]);
    }

    /// Counts encoded rows that the model has learned.
    pub fn learned(&mut self, rows: Rows) {
        let added = self.count(rows);
        for (count, added) in self.counts.iter_mut().flatten().zip(added) {
            *count = count.saturating_add(added);
        }
    }

    /// Uncounts encoded rows that the model has forgotten, and erases the name of each category
    /// that had no others.
    ///
    /// A checksum takes the name's place. So the indicator stays where it is, the category can be
    /// learned again, and shards still merge. Whoever guesses the name can confirm it.
    pub fn forgot(&mut self, rows: Rows) {
        let removed = self.count(rows);
        let places: Vec<_> = self.category_places().collect();
        let counts = self.counts.iter_mut().flatten();
        for ((count, removed), (column, category)) in counts.zip(removed).zip(places) {
            *count = count.saturating_sub(removed);
            if let Role::Text { categories, .. } =
                &mut Arc::make_mut(&mut self.columns)[column].role
                && removed > 0
                && *count == 0
            {
                categories.erase(category);
            }
        }
    }

    /// Takes in the counts and class spellings of a shard that encodes alike. A name that the
    /// shard has erased is erased here too, unless some row has it.
    pub fn absorb(&mut self, other: &Self) {
        for spelling in other.spellings() {
            self.add_spelling(spelling);
        }
        let both = self.counts.take().zip(other.counts.as_ref());
        let sum = |(ours, theirs): (&u64, &u64)| ours.saturating_add(*theirs);
        self.counts = both.map(|(ours, theirs)| ours.iter().zip(theirs).map(sum).collect());
        let places: Vec<_> = self.category_places().collect();
        for (&count, (column, category)) in self.counts.iter().flatten().zip(places) {
            let theirs = other.columns.get(column).map(|column| &column.role);
            if let Role::Text { categories, .. } =
                &mut Arc::make_mut(&mut self.columns)[column].role
                && let Some(Role::Text {
                    categories: theirs, ..
                }) = theirs
                && count == 0
                && theirs.is_erased(category)
            {
                categories.erase(category);
            }
        }
    }

    /// Drops the spelling of every class that the model no longer has.
    pub fn keep_classes(&mut self, classes: &[Label]) {
        let kept = |word: &&String| classes.contains(&self.label(word));
        let words = self.spellings().iter().filter(kept);
        self.spellings = super::Vocabulary::new(words).unwrap_or_default();
    }

    /// Each category as its column, and its position there.
    pub(super) fn category_places(&self) -> impl Iterator<Item = (usize, usize)> {
        let text = |(_, column): &(usize, &super::Column)| matches!(column.role, Role::Text { .. });
        let columns = self.columns.iter().enumerate().filter(text);
        columns.flat_map(|(i, column)| (0..column.role.width()).map(move |category| (i, category)))
    }

    fn count(&self, rows: Rows) -> Vec<u64> {
        let places = self.category_places();
        let places: Vec<usize> = places.map(|(column, i)| self.offsets[column] + i).collect();
        let mut counts = vec![0; places.len()];
        if self.counts.is_some() && !places.is_empty() && rows.width() == self.width() {
            for row in 0..rows.len() {
                for (count, &place) in counts.iter_mut().zip(&places) {
                    *count += u64::from(rows.get(row, place) != 0.0);
                }
            }
        }
        counts
    }
}
