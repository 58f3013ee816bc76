//! Decides which of a schema's columns each column of a file holds.

use foldhash::HashSet;
use twinsvm::schema::{Binding, Role, Schema};

use crate::error::Fault;
use crate::format::layout::{Layout, Value, Want};
use crate::input::records::Spans;

pub(crate) fn bind(layout: &Layout, head: &[u8], schema: &Schema) -> Result<Binding, Fault> {
    if layout.has_header() && schema.has_names() {
        return schema.bind_names(&layout.names).map_err(Fault::new);
    }
    let count = layout.names.len();
    let in_use = |&i: &usize| schema.columns()[i].role != Role::Ignored;
    let without_ignored: Binding = (0..schema.columns().len())
        .filter(in_use)
        .map(Some)
        .collect();
    let has_ignored = without_ignored.len() < schema.columns().len();
    if has_ignored
        && without_ignored.len() == count
        && lacks_ids(layout, head, schema, &without_ignored)
    {
        return Ok(without_ignored);
    }
    // The last column of a few rows may be empty by chance, and look like a trailing separator.
    let mut padded = (count..=count + layout.padding).map(|count| schema.bind_positions(count));
    let fitting = padded.find(Result::is_ok);
    fitting
        .unwrap_or_else(|| schema.bind_positions(count))
        .map_err(Fault::new)
}

/// A file one column short may lack the label or the id. It lacks the id if known classes stand
/// where the label then would, and the place of the id does not hold distinct whole numbers.
fn lacks_ids(layout: &Layout, head: &[u8], schema: &Schema, binding: &Binding) -> bool {
    let label = binding
        .iter()
        .position(|&column| column == schema.label_column());
    let id = schema.columns().iter().filter(|c| c.role != Role::Label);
    let id = id.take_while(|column| column.role != Role::Ignored).count();
    let classes: Vec<_> = schema.spellings().iter().map(|s| schema.label(s)).collect();
    let wants = vec![Want::Text; binding.len()];
    let (mut rows, mut known, mut ids) = (0, 0, HashSet::default());
    let mut words = false;
    // The head may end inside a row, which then fails to count.
    for span in Spans::new(head, true, layout.framing).take(100) {
        let (mut class, mut whole) = (None, None);
        let split = layout.cells(span.of(head).text, &wants, |column, value| {
            if let Value::Text(cell) = value {
                let text = String::from_utf8_lossy(&cell);
                class = class
                    .take()
                    .or((Some(column) == label).then(|| schema.label(&text)));
                whole = whole.or(text.parse::<i128>().ok().filter(|_| column == id));
            }
            Ok(())
        });
        if let (Ok(()), Some(class)) = (split, class) {
            rows += 1;
            known += usize::from(classes.contains(&class));
            words |= class.as_str().is_some();
            ids.extend(whole);
        }
    }
    let ambiguous = schema.bind_positions(binding.len()).is_ok();
    !ambiguous || (known == rows && (words || ids.len() * 4 < rows * 3))
}
