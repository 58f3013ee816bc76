//! Weka's ARFF, dense and sparse, and KEEL, which adds `@inputs` and `@outputs` to it.

use foldhash::{HashMap, HashSet};
use twinsvm::schema::Vocabulary;

use super::layout::{Declared, Format, Layout, Value, Want};
use crate::error::{Fault, quoted, utf8};
use crate::input::fields::{Decimal, Dialect, Field, unquote};
use crate::input::records::{Framing, Head};
use crate::limits::FEATURES;

const FRAMING: Framing = Framing {
    separator: None,
    comment: Some(b'%'),
};

const DIALECT: Dialect = Dialect {
    separator: b',',
    decimal: Decimal::Point,
    arff: true,
};

/// A line's first word in lower case, and the rest.
fn keyword(line: &[u8]) -> (Vec<u8>, &[u8]) {
    let line = line.trim_ascii();
    let in_word = |byte: &&u8| byte.is_ascii_alphabetic() || **byte == b'@';
    let (word, rest) = line.split_at(line.iter().take_while(in_word).count());
    (word.to_ascii_lowercase(), rest.trim_ascii())
}

pub(crate) fn recognise(head: Head) -> bool {
    let first_words = head
        .spans(FRAMING)
        .take(20)
        .map(|span| keyword(span.of(head.bytes).text).0);
    let first_words: Vec<_> = first_words.collect();
    let only_comments = first_words.is_empty() && !head.whole && head.bytes.starts_with(b"%");
    only_comments
        || first_words
            .iter()
            .any(|word| word == b"@relation" || word == b"@attribute")
}

/// Reads the declarations. `None` if the head ends before they do.
pub(crate) fn layout(head: Head) -> Result<Option<Layout>, Fault> {
    let mut layout = Layout::new(Format::Arff, DIALECT, FRAMING, Vec::new());
    let mut spans = head.spans(FRAMING);
    let mut inputs = None;
    while let Some(span) = spans.next() {
        let at_line = |fault: Fault| fault.line(span.line);
        let text = span.of(head.bytes).text;
        let (word, rest) = keyword(text);
        match &word[..] {
            b"@relation" => {}
            b"@attribute" if layout.names.len() > FEATURES => {
                return Err(at_line(Fault::new(format!("more than {FEATURES} columns"))));
            }
            b"@attribute" => {
                let (name, declared) = attribute(rest).map_err(at_line)?;
                layout.names.push(name);
                layout.declared.push(declared);
            }
            b"@input" | b"@inputs" => {
                inputs = Some(positions(rest, &layout.names).map_err(at_line)?)
            }
            b"@output" | b"@outputs" => {
                layout.label = positions(rest, &layout.names).map_err(at_line)?.pop()
            }
            b"@data" if !layout.names.is_empty() => {
                layout.start = (spans.position, spans.line);
                if let Some(inputs) = inputs {
                    layout.label.get_or_insert(layout.names.len() - 1);
                    keep_only(&mut layout, inputs);
                }
                return Ok(Some(layout));
            }
            _ => {
                let problem = format!("expected an ARFF declaration, found {}", quoted(text));
                return Err(at_line(Fault::new(problem)));
            }
        }
    }
    if head.whole {
        return Err(Fault::new("the ARFF header has no @data line"));
    }
    Ok(None)
}

/// The positions of the attributes that a KEEL line lists.
fn positions(text: &[u8], names: &[String]) -> Result<Vec<usize>, Fault> {
    let known: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
    let unknown = |name: &String| Fault::new(format!("no attribute is named {}", quoted(name)));
    let position = |name: &String| {
        known
            .get(name.as_str())
            .copied()
            .ok_or_else(|| unknown(name))
    };
    list(text)?
        .iter()
        .filter(|name| !name.is_empty())
        .map(position)
        .collect()
}

fn keep_only(layout: &mut Layout, inputs: Vec<usize>) {
    let used: HashSet<usize> = inputs.into_iter().chain(layout.label).collect();
    for (i, declared) in layout.declared.iter_mut().enumerate() {
        if !used.contains(&i) {
            *declared = Declared::Unused;
        }
    }
}

fn list(text: &[u8]) -> Result<Vec<String>, Fault> {
    let word = |field: Result<Field, Fault>| Ok(utf8(&field?)?.trim().to_owned());
    DIALECT.fields(text).map(word).collect()
}

fn attribute(text: &[u8]) -> Result<(String, Declared), Fault> {
    let (name, kind) = if matches!(text.first(), Some(b'"' | b'\'')) {
        unquote(text, true)?
    } else {
        let in_name = |byte: &&u8| !byte.is_ascii_whitespace() && **byte != b'{';
        let (name, kind) = text.split_at(text.iter().take_while(in_name).count());
        (name.into(), kind)
    };
    let declared = match (&keyword(kind).0[..], inside_braces(kind)) {
        (b"numeric" | b"real" | b"integer", _) => Declared::Number,
        (b"string" | b"date", _) => Declared::Nothing,
        (_, Some(values)) => {
            let mut seen = HashSet::default();
            let distinct = list(values)?.into_iter().filter(|v| seen.insert(v.clone()));
            Declared::Nominal(Vocabulary::new(distinct).map_err(Fault::new)?)
        }
        _ => {
            return Err(Fault::new(format!(
                "the attribute type {} is not numeric, string, date or a {{list}}",
                quoted(kind.trim_ascii())
            )));
        }
    };
    Ok((utf8(&name)?.to_owned(), declared))
}

/// What lies between `{` and the last `}`, if at most a comment follows.
fn inside_braces(text: &[u8]) -> Option<&[u8]> {
    let text = text.trim_ascii().strip_prefix(b"{")?;
    let (inside, after) = text.split_at(memchr::memrchr(b'}', text)?);
    let after = after[1..].trim_ascii();
    (after.is_empty() || after.starts_with(b"%")).then_some(inside.trim_ascii())
}

/// [`Layout::cells`] for a row like `{1 X, 4 2.5}`. An omitted number is 0, and an omitted
/// nominal is its first declared value.
pub(crate) fn sparse_cells<'a>(
    layout: &'a Layout,
    record: &'a [u8],
    wants: &[Want],
    visit: &mut dyn FnMut(usize, Value<'a>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let malformed = || Fault::new("a sparse row must be {index value, index value, ...}");
    let inside = inside_braces(record).ok_or_else(malformed)?;
    let mut fields = DIALECT.fields(inside);
    let mut given: Vec<(usize, Field)> = Vec::new();
    while !inside.is_empty() && !fields.is_done() {
        let index = fields.index().ok_or_else(malformed)?;
        if index >= layout.names.len() {
            return Err(Fault::new(format!("no attribute has the index {index}")));
        }
        given.push((index, fields.next().ok_or_else(malformed)??));
    }
    given.sort_by_key(|&(index, _)| index);
    if let Some(pair) = given.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(Fault::new("the row has two values here").column(pair[0].0));
    }
    let mut given = given.into_iter().peekable();
    for (column, &want) in wants.iter().enumerate() {
        let stated = given.next_if(|&(index, _)| index == column);
        let value = match (want, stated, &layout.declared[column]) {
            (Want::Skip, ..) => continue,
            (_, Some((_, field)), _) => Value::Text(field),
            (_, _, Declared::Nominal(values)) => Value::Text(values.words()[0].as_bytes().into()),
            (Want::Number, ..) => Value::Number(0.0),
            _ => Value::Text(b"0".into()),
        };
        visit(column, value).map_err(|fault| fault.column(column))?;
    }
    Ok(())
}
