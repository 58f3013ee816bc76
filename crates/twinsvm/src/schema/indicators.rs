//! Which numbers of an encoded row only say yes or no.

use super::{Column, Role, Schema};

impl Schema {
    /// For each number of an encoded row, whether it is an indicator that the schema makes.
    pub(crate) fn indicators(&self) -> Vec<bool> {
        let marks = |column: &Column| {
            let numbers = usize::from(matches!(column.role, Role::Number { .. }));
            (0..column.width()).map(move |i| i >= numbers)
        };
        self.columns().iter().flat_map(marks).collect()
    }
}
