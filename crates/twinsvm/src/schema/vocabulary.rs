//! Lists of categories or classes, found again however a later file spells them.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::error::Error;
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
    any_erased: bool,
}

/// An erased word is this, then checksums of its key and of its spelling.
const ERASED: &str = "<forgotten ";
const ERASED_KEY_LEN: usize = ERASED.len() + 8;

fn erased(word: &str) -> String {
    if word.starts_with(ERASED) {
        return word.to_owned();
    }
    let [key, exact] = [&Vocabulary::key(word), word].map(|text| crc32fast::hash(text.as_bytes()));
    format!("{ERASED}{key:08x}{exact:08x}>")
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
        let by_key = |key: &str| self.0.by_key.get(key).copied();
        let by_erased_key = || by_key(self.erased(text)?.get(..ERASED_KEY_LEN)?);
        self.find_exact(text)
            .or_else(|| by_key(&Self::key(text)))
            .or_else(by_erased_key)
    }

    /// The position of the word that is written just like `text`.
    pub fn find_exact(&self, text: &str) -> Option<usize> {
        let exact = self.0.exact.get(text);
        exact
            .or_else(|| self.0.exact.get(&self.erased(text)?))
            .copied()
    }

    /// Whether two of the words differ only in spelling.
    pub fn has_twins(&self) -> bool {
        self.0.by_key.len() < self.0.list.len()
    }

    /// As [`add`](Self::add), but another spelling is another word.
    pub fn add_exact(&mut self, text: &str) -> usize {
        self.find_exact(text)
            .unwrap_or_else(|| self.push(text.into()))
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

    /// Puts checksums in place of a word, by which it is still found.
    pub(super) fn erase(&mut self, position: usize) {
        let word = std::mem::take(&mut self.0.list[position]);
        self.0.exact.remove(&word);
        self.0.by_key.remove(&Self::key(&word));
        let mut stand_in = erased(&word);
        // Two words may share their checksums, but a list must not repeat.
        while self.0.exact.contains_key(&stand_in) {
            stand_in.push('>');
        }
        self.index(&stand_in, position);
        self.0.list[position] = stand_in;
    }

    pub(super) fn is_erased(&self, position: usize) -> bool {
        self.words()
            .get(position)
            .is_some_and(|word| word.starts_with(ERASED))
    }

    /// Whether the words are the same, or were before some were erased.
    pub(super) fn stands_for_the_same(&self, other: &Self) -> bool {
        let mut pairs = self.words().iter().zip(other.words());
        self.words().len() == other.words().len()
            && pairs.all(|(a, b)| a == b || erased(a) == erased(b))
    }

    fn erased(&self, text: &str) -> Option<String> {
        self.0.any_erased.then(|| erased(text))
    }

    fn index(&mut self, word: &str, position: usize) {
        let erased_key = word
            .get(..ERASED_KEY_LEN)
            .filter(|_| word.starts_with(ERASED));
        self.0.any_erased |= erased_key.is_some();
        let key = erased_key.map_or_else(|| Self::key(word), str::to_owned);
        self.0.by_key.entry(key).or_insert(position);
        self.0.exact.insert(word.to_owned(), position);
    }

    fn push(&mut self, word: String) -> usize {
        let position = self.0.list.len();
        self.index(&word, position);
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
