//! Numbering labels.

use std::collections::BTreeMap;

use linalg_core::simd::chooser;
use linalg_core::vectorised;

use crate::{Error, Label, Result, limits};

/// The distinct labels and each row's position among them.
pub(super) fn encode<L: Clone + PartialEq + Into<Label>>(
    labels: &[L],
) -> Result<(Vec<Label>, Vec<u32>)> {
    const UNKNOWN: u32 = u32::MAX;
    /// Comparing a chunk with each of so few classes vectorises, and has no branch to mispredict.
    const FEW: usize = 32;
    const CHUNK: usize = 1024;
    let (mut seen, mut classes, mut index) = (Vec::new(), Vec::new(), BTreeMap::new());
    if labels.len() > CHUNK {
        // The first chunk mostly has every class. Numbered in their order, they need no second pass.
        classes = encode(&labels[..CHUNK])?.0;
        classes.sort();
        index.extend(classes.iter().cloned().zip(0..));
    }
    let mut ids = vec![UNKNOWN; labels.len()];
    let mark = |labels: &[L], ids: &mut [u32], class: &L, id: u32| {
        vectorised!(|_| {
            // Copies that the writes cannot alias, or the loop stays scalar.
            let (class, id, choose) = (class.clone(), id, chooser());
            for (label, slot) in labels.iter().zip(ids.iter_mut()) {
                *slot = choose(*label == class, id, *slot);
            }
        });
    };
    for (chunk, (labels, ids)) in labels.chunks(CHUNK).zip(ids.chunks_mut(CHUNK)).enumerate() {
        seen.iter()
            .for_each(|&(class, id)| mark(labels, ids, class, id));
        if !ids.contains(&UNKNOWN) {
            continue;
        }
        for row in 0..labels.len() {
            if ids[row] != UNKNOWN {
                continue;
            }
            let label: Label = labels[row].clone().into();
            if label.as_f64().is_some_and(|value| !value.is_finite()) {
                return Err(Error::InvalidLabel(chunk * CHUNK + row));
            }
            ids[row] = *index.entry(label).or_insert_with_key(|label| {
                classes.push(label.clone());
                classes.len() as u32 - 1
            });
            if classes.len() > limits::CLASSES {
                return Err(Error::TooManyClasses);
            }
            if seen.len() < FEW {
                let id = ids[row];
                seen.push((&labels[row], id));
                mark(labels, ids, &labels[row], id);
            }
        }
    }
    Ok((classes, ids))
}
