//! Lists of categories or classes, found again however a later file spells them.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::Error;
use crate::Label;

/// Distinct words in a fixed order.
///
/// A word is found by its exact spelling or, failing that, by its [`key`](Self::key).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Vocabulary(Box<Words>);

/// Boxed, so that the many numeric columns of a wide table stay small.
#[derive(Clone, Debug, Default, PartialEq)]
struct Words {
    list: Vec<String>,
    exact: HashMap<String, usize>,
    by_key: HashMap<String, usize>,
}

impl Vocabulary {
    /// The words in the given order. A repeated word is an error.
    pub fn new(words: impl IntoIterator<Item = impl Into<String>>) -> Result<Self, Error> {
        let mut vocabulary = Self::default();
        for word in words {
            let word = word.into();
            if vocabulary.0.exact.contains_key(&word) {
                return Err(Error::Invalid("a category is listed twice"));
            }
            vocabulary.push(word);
        }
        Ok(vocabulary)
    }

    /// The words, in order.
    pub fn words(&self) -> &[String] {
        &self.0.list
    }

    /// The position of the word that `text` spells.
    pub fn find(&self, text: &str) -> Option<usize> {
        let exact = self.0.exact.get(text);
        exact
            .or_else(|| self.0.by_key.get(&Self::key(text)))
            .copied()
    }

    /// The position of the word that `text` spells, which is appended if it is new.
    pub fn add(&mut self, text: &str) -> usize {
        self.find(text).unwrap_or_else(|| self.push(text.into()))
    }

    /// What all spellings of one value share.
    ///
    /// Numbers are compared by value. Words are compared without their Unicode form, a final
    /// full stop, or the difference between `yes`, `Yes` and `YES`. Codes keep their case,
    /// because there it carries meaning: `a` and `A`, `Aa` and `AA`, `AaBb`.
    pub fn key(text: &str) -> String {
        let text: String = text.nfkc().collect();
        let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\0');
        let text = text.strip_suffix('.').unwrap_or(text);
        let label = parse_label(text);
        if label.as_str().is_none() {
            return label.to_string();
        }
        let lower = text.to_lowercase();
        let is_word = text.chars().filter(|c| c.is_alphabetic()).count() > 2 || lower == "no";
        let mixed_case = |part: &str| {
            part.chars().any(char::is_lowercase) && part.chars().skip(1).any(char::is_uppercase)
        };
        if is_word && !text.split(|c: char| !c.is_alphabetic()).any(mixed_case) {
            lower
        } else {
            text.to_owned()
        }
    }

    fn push(&mut self, word: String) -> usize {
        let position = self.0.list.len();
        self.0.by_key.entry(Self::key(&word)).or_insert(position);
        self.0.exact.insert(word.clone(), position);
        self.0.list.push(word);
        position
    }
}

pub(super) fn parse_label(text: &str) -> Label {
    // Integers first: long ones would lose digits as floats.
    match (text.parse::<i128>(), text.parse::<f64>()) {
        (Ok(integer), _) => integer.into(),
        (_, Ok(real)) if real.is_finite() => real.into(),
        _ => text.into(),
    }
}
