//! Weka's ARFF, dense and sparse, and KEEL, which adds `@inputs` and `@outputs` to it.

use foldhash::{HashMap, HashSet};
use twinsvm::schema::Vocabulary;

use super::arff_tokens::{Token, Tokens};
use super::layout::{Declared, Format, Layout};
use crate::error::{Fault, quoted, utf8};
use crate::input::fields::Dialect;
use crate::input::records::{Framing, Head};
use crate::limits::FEATURES;
use crate::opening::Opening;

const FRAMING: Framing = Framing {
    dialect: None,
    comment: Some(b'%'),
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
pub(crate) fn layout(head: Head, opening: &Opening) -> Result<Option<Layout>, Fault> {
    let mut layout = Layout::new(
        Format::Arff,
        Dialect::separated_by(b','),
        FRAMING,
        Vec::new(),
        opening,
    );
    let mut spans = head.spans(FRAMING);
    let (mut inputs, mut outputs) = (None, None);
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
                let (name, declared) = attribute(rest, !layout.version_1).map_err(at_line)?;
                layout.names.push(name);
                layout.declared.push(declared);
            }
            b"@input" | b"@inputs" => {
                inputs = Some(positions(rest, &layout.names).map_err(at_line)?)
            }
            b"@output" | b"@outputs" => {
                outputs = Some(positions(rest, &layout.names).map_err(at_line)?)
            }
            b"@data" if !layout.names.is_empty() => {
                layout.start = (spans.position, spans.line);
                assign(&mut layout, inputs, outputs);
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
    list(&mut Tokens {
        rest: text,
        commas_only: true,
        escapes: true,
    })?
    .iter()
    .filter(|name| !name.is_empty())
    .map(position)
    .collect()
}

/// Where KEEL lists only the inputs or only the outputs, the other attributes are the others. The
/// last output is the label, and no output is a feature.
fn assign(layout: &mut Layout, inputs: Option<Vec<usize>>, outputs: Option<Vec<usize>>) {
    let others = |listed: &[usize]| {
        let listed: HashSet<_> = listed.iter().collect();
        (0..layout.names.len())
            .filter(|i| !listed.contains(i))
            .collect::<Vec<_>>()
    };
    let Some(unused) = inputs.as_deref().map(others).or(outputs.clone()) else {
        return;
    };
    let outputs = outputs.unwrap_or(unused.clone());
    layout.label = outputs.last().copied();
    for i in unused
        .into_iter()
        .chain(outputs)
        .filter(|&i| Some(i) != layout.label)
    {
        layout.declared[i] = Declared::Unused;
    }
}

/// The words up to a brace or the end of the line.
fn list(tokens: &mut Tokens) -> Result<Vec<String>, Fault> {
    let words = tokens.map_while(|token| token.map(Token::word).transpose());
    words
        .map(|word| Ok(utf8(&word?)?.trim().to_owned()))
        .collect()
}

/// A name and a type. Any range or weight after them does not matter here.
fn attribute(text: &[u8], escapes: bool) -> Result<(String, Declared), Fault> {
    let mut tokens = Tokens {
        rest: text,
        commas_only: false,
        escapes,
    };
    let name = tokens
        .next()
        .transpose()?
        .and_then(Token::word)
        .unwrap_or_default();
    let kind = tokens.rest;
    let first = tokens.next().transpose()?;
    let declared = match &keyword(kind).0[..] {
        b"numeric" | b"real" | b"integer" => Declared::Number,
        b"string" => Declared::Text,
        b"date" => match tokens.next().transpose()?.and_then(Token::word) {
            Some(pattern) => Declared::Date(strftime(utf8(&pattern)?)),
            None => Declared::Date("%Y-%m-%dT%H:%M:%S".into()),
        },
        _ if first == Some(Token::Open) && kind.contains(&b'}') => {
            let inside = tokens.rest;
            let by_commas = list(&mut Tokens {
                rest: inside,
                commas_only: true,
                escapes,
            })?;
            let values = if by_commas.len() > 1 {
                by_commas
            } else {
                list(&mut tokens)?
            };
            let mut vocabulary = Vocabulary::default();
            for value in &values {
                vocabulary.add_exact(value);
            }
            if values.is_empty() {
                vocabulary.add("");
            }
            Declared::Nominal(vocabulary)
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

/// A pattern of Java's `SimpleDateFormat`, which Weka uses, as a `strftime` format.
fn strftime(pattern: &str) -> String {
    let (mut format, mut literal) = (String::new(), false);
    let letters: Vec<char> = pattern.chars().collect();
    for run in letters.chunk_by(|a, b| a == b) {
        let text = String::from_iter(run).replace('%', "%%");
        literal ^= text == "'";
        format += match (run[0], run.len()) {
            ('\'', 1) => "",
            ('\'', _) => "'",
            _ if literal => &text,
            ('y', 2) => "%y",
            ('y', _) => "%Y",
            ('M', 1 | 2) => "%m",
            ('M', _) => "%B",
            ('d', _) => "%d",
            ('D', _) => "%j",
            ('E', _) => "%A",
            ('H', _) => "%H",
            ('h', _) => "%I",
            ('a', _) => "%p",
            ('m', _) => "%M",
            ('s', _) => "%S",
            ('S', _) => "%3f",
            ('Z' | 'X', _) => "%#z",
            ('z', _) => "%Z",
            _ => &text,
        };
    }
    format
}
