//! Numbers the classes of a file in the order that they appear.

use std::collections::BTreeSet;

use foldhash::HashMap;
use twinsvm::schema::{Vocabulary, is_missing};

use crate::error::{Fault, quoted, utf8};
use crate::limits::{CLASSES, WORD_BYTES};

#[derive(Default)]
pub(crate) struct Classes {
    spellings: Vocabulary,
    /// Spares nearly every row the comparison of spellings.
    by_cell: HashMap<Vec<u8>, u32>,
}

impl Classes {
    #[inline]
    pub fn id(&mut self, cell: &[u8]) -> Result<u32, Fault> {
        match self.by_cell.get(cell) {
            Some(&id) => Ok(id),
            None => self.add(cell),
        }
    }

    #[cold]
    fn add(&mut self, cell: &[u8]) -> Result<u32, Fault> {
        let text = word(cell)?;
        if is_missing(text) || text.eq_ignore_ascii_case("nan") {
            let problem = format!(
                "the label is missing ({}); every row needs one, and --label chooses its column",
                quoted(text)
            );
            return Err(Fault::new(problem));
        }
        let id = self.spellings.add(text) as u32;
        if self.by_cell.len() < 10 * CLASSES {
            self.by_cell.insert(cell.to_vec(), id);
        }
        Ok(id)
    }

    /// Each class as it was first written.
    pub fn spellings(&self) -> &[String] {
        self.spellings.words()
    }

    /// Each other spelling that was met, with that of its class, in a fixed order.
    pub fn respelled(&self) -> impl Iterator<Item = (&[u8], &String)> {
        let all = self
            .by_cell
            .iter()
            .map(|(cell, &id)| (cell.trim_ascii(), &self.spellings()[id as usize]));
        let others: BTreeSet<_> = all
            .filter(|(cell, class)| *cell != class.as_bytes())
            .collect();
        others.into_iter()
    }

    pub fn too_many(&self) -> bool {
        self.spellings().len() > CLASSES
    }
}

/// The cell as the name of a class or category.
pub(crate) fn word(cell: &[u8]) -> Result<&str, Fault> {
    if cell.len() > WORD_BYTES {
        return Err(Fault::new(format!(
            "a class or category may be at most {WORD_BYTES} bytes long"
        )));
    }
    Ok(utf8(cell)?.trim())
}
