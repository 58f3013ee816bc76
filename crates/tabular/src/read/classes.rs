//! Numbers the classes of a file in the order that they appear.

use std::collections::BTreeSet;

use foldhash::HashMap;
use twinsvm::schema::{Marks, Vocabulary};

use crate::error::{Fault, quoted, utf8};
use crate::format::layout::{Declared, Layout};
use crate::input::fields::plain;
use crate::limits::{CLASSES, WORD_BYTES};

/// Whether a label's text says that it is missing.
pub(crate) type IsGap<'a> = Box<dyn Fn(&str) -> bool + Send + Sync + 'a>;

pub(crate) struct Classes<'a> {
    spellings: Vocabulary,
    /// Spares nearly every row the comparison of spellings.
    by_cell: HashMap<Vec<u8>, u32>,
    /// The only labels that the file's header allows.
    declared: Option<&'a Vocabulary>,
    /// Classes that are told apart by their exact spelling.
    twins: Option<Vocabulary>,
    is_gap: IsGap<'a>,
    marks: Marks,
}

impl<'a> Classes<'a> {
    /// For the `label` column of a file, given the spellings that are `known` from training.
    pub fn new(
        layout: &'a Layout,
        label: Option<usize>,
        known: &[String],
        is_gap: IsGap<'a>,
    ) -> Self {
        let declared = match label.and_then(|i| layout.declared.get(i)) {
            Some(Declared::Nominal(values)) if !layout.version_1 => Some(values),
            _ => None,
        };
        let known = declared.cloned().or(Vocabulary::new(known).ok());
        Self {
            spellings: Vocabulary::default(),
            by_cell: HashMap::default(),
            declared,
            twins: known.filter(Vocabulary::has_twins),
            is_gap,
            marks: layout.marks,
        }
    }

    /// The class of a row that must have one.
    #[inline]
    pub fn id(&mut self, cell: &[u8]) -> Result<u32, Fault> {
        self.id_if_any(cell)?.ok_or_else(|| missing_label(cell))
    }

    #[inline]
    pub fn id_if_any(&mut self, cell: &[u8]) -> Result<Option<u32>, Fault> {
        match self.by_cell.get(cell) {
            Some(&id) => Ok(Some(id)),
            None => self.add(cell),
        }
    }

    #[cold]
    fn add(&mut self, cell: &[u8]) -> Result<Option<u32>, Fault> {
        let text = plain(cell.into(), self.marks);
        let text = word(&text)?;
        let is_declared = self
            .declared
            .is_some_and(|values| values.find_exact(text).is_some());
        if text.is_empty() || (!is_declared && (self.is_gap)(text)) {
            return Ok(None);
        }
        if self
            .declared
            .is_some_and(|values| values.find(text).is_none())
        {
            return Err(Fault::new(format!(
                "{} is not among the declared values",
                quoted(text)
            )));
        }
        let twin = self
            .twins
            .as_ref()
            .and_then(|twins| Some(&twins.words()[twins.find(text)?]));
        let id = match twin {
            Some(twin) => self.spellings.add_exact(twin),
            None => self.spellings.add(text),
        } as u32;
        if self.by_cell.len() < 10 * CLASSES {
            self.by_cell.insert(cell.to_vec(), id);
        }
        Ok(Some(id))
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
            .filter(|(cell, class)| *plain((*cell).into(), self.marks) != *class.as_bytes())
            .collect();
        others.into_iter()
    }

    pub fn too_many(&self) -> bool {
        self.spellings().len() > CLASSES
    }
}

pub(crate) fn missing_label(cell: &[u8]) -> Fault {
    let mut problem = format!(
        "the label is missing ({}); every row needs one, and --label chooses its column",
        quoted(cell)
    );
    if !cell.is_empty() {
        problem += ". If that is a class, name the label's column with --text";
    }
    Fault::new(problem)
}

/// The cell as the name of a class.
fn word(cell: &[u8]) -> Result<&str, Fault> {
    if cell.len() > WORD_BYTES {
        return Err(Fault::new(format!(
            "a class may be at most {WORD_BYTES} bytes long"
        )));
    }
    Ok(utf8(cell)?.trim())
}
