//! Sorting a window of rows by group.

/// Rows that are read, and mapped to features, at a time. A place among them fits in a byte.
pub(crate) const WINDOW: usize = 256;

/// Where each group's rows lie in a window: how many there are, and their places.
pub(crate) struct Places(Vec<(usize, [u8; WINDOW])>);

impl Places {
    pub(crate) fn new(groups: usize) -> Self {
        Self(vec![(0, [0; WINDOW]); groups])
    }

    /// Takes the group of each row. Rows of a group that does not exist are left out.
    pub(crate) fn sort(&mut self, groups: &[u32]) {
        /// For so few groups, a pass for each with its count in a register is the quickest.
        const FEW: usize = 3;
        if self.0.len() <= FEW {
            for ((count, places), wanted) in self.0.iter_mut().zip(0..) {
                let mut next = 0;
                for (place, &group) in groups.iter().enumerate() {
                    places[next % WINDOW] = place as u8;
                    next += usize::from(group == wanted);
                }
                *count = next;
            }
            return;
        }
        self.0.iter_mut().for_each(|(count, _)| *count = 0);
        for (place, &group) in groups.iter().enumerate() {
            if let Some((count, places)) = self.0.get_mut(group as usize) {
                places[*count] = place as u8;
                *count += 1;
            }
        }
    }

    pub(crate) fn each(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().map(|(count, places)| &places[..*count])
    }
}
