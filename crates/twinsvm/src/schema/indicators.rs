//! Which numbers of an encoded row only say yes or no.

use super::{Role, Schema};

impl Schema {
    /// For each number of an encoded row, whether it is an indicator that the schema makes.
    pub(crate) fn indicators(&self) -> Vec<bool> {
        let roles = self.columns().iter().map(|column| &column.role);
        let marks = |role: &Role| vec![matches!(role, Role::Text { .. }); role.width()];
        roles.flat_map(marks).collect()
    }
}
