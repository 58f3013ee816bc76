//! Which columns of a file need a look at every row, and what the sample holds in each.

use std::borrow::Cow;

use twinsvm::schema::{Notation, is_gap};

use super::sample::Sample;
use crate::error::Fault;
use crate::format::layout::{Declared, Layout, Value, Want};
use crate::infer::choices::Use;
use crate::infer::profile::Profile;
use crate::input::records::Spans;

const HEAD_CELLS: usize = 1 << 23;

/// As text for each input that the first rows do not show to be plain numbers.
pub(super) fn wants(layout: &Layout, head: &[u8], uses: &[Use]) -> Vec<Want> {
    let want = |(i, chosen): (usize, &Use)| {
        let mut clues = layout.clues.get(i).cloned().unwrap_or_default();
        // Whatever holds only while there is no whole number must be checked to the end.
        clues.add("1");
        match (chosen, &layout.declared[i]) {
            _ if !chosen.is_input() => Want::Skip,
            (Use::Text, _) | (_, Declared::Nominal(_) | Declared::Text | Declared::Date(_)) => {
                Want::Text
            }
            _ => Want::numbers_in(&Notation::default().in_table(
                &clues,
                layout.marks,
                layout.conventions,
            )),
        }
    };
    let mut wants: Vec<Want> = uses.iter().enumerate().map(want).collect();
    let (mut numbers, mut others) = (vec![false; uses.len()], vec![false; uses.len()]);
    let spans = Spans::new(head, false, layout.framing);
    // The head may hold very many sparse rows, each as wide as the table.
    for span in spans.take(HEAD_CELLS.checked_div(uses.len()).unwrap_or(0)) {
        // The pass reports a bad row, in its turn.
        let _ = layout.cells(span.of(head).text, &wants, |column, value| {
            match value {
                Value::Number(number) => numbers[column] |= !number.is_nan(),
                Value::Text(cell) => others[column] |= !is_gap(&String::from_utf8_lossy(&cell)),
            }
            Ok(())
        });
    }
    for (i, want) in wants.iter_mut().enumerate() {
        if *want != Want::Skip && (others[i] || !numbers[i]) {
            *want = Want::Text;
        }
    }
    wants
}

/// Whether the sample shows a column to be more than the plain numbers of its first rows.
pub(super) fn needs_second_look(profile: &Profile) -> bool {
    profile.present_numbers().next().is_none()
        || profile.texts.iter().any(|(_, text, _)| !is_gap(text))
}

pub(super) fn profiles<'a>(
    layout: &'a Layout,
    sample: &'a Sample,
    wants: &[Want],
) -> Result<Vec<Profile<'a>>, Fault> {
    let mut profiles = vec![Profile::default(); wants.len()];
    for row in sample
        .rows()
        .iter()
        .take(if wants.is_empty() { 0 } else { usize::MAX })
    {
        let split = layout.cells(row.record.text, wants, |column, value| {
            match value {
                Value::Number(number) => profiles[column].push_number(number),
                Value::Text(Cow::Borrowed(text)) => {
                    profiles[column].push_text(String::from_utf8_lossy(text))
                }
                Value::Text(text) => {
                    profiles[column].push_text(String::from_utf8_lossy(&text).into_owned().into())
                }
            }
            Ok(())
        });
        split.map_err(|fault| fault.line(row.record.line))?;
    }
    Ok(profiles)
}
