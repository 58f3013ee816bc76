//! The words of an ARFF line, by the rules of Weka's reader.

use crate::error::{Fault, quoted};
use crate::input::fields::Field;

#[derive(PartialEq)]
pub(super) enum Token<'a> {
    Bare(&'a [u8]),
    Quoted(Field<'a>),
    Open,
    Close,
}

impl<'a> Token<'a> {
    pub fn word(self) -> Option<Field<'a>> {
        match self {
            Self::Bare(word) => Some(word.into()),
            Self::Quoted(word) => Some(word),
            Self::Open | Self::Close => None,
        }
    }
}

/// The tokens up to any comment.
pub(super) struct Tokens<'a> {
    pub rest: &'a [u8],
    /// Weka parts words at any run of blanks and commas. KEEL and others part them only at commas,
    /// so that a word may hold blanks or be empty.
    pub commas_only: bool,
    /// `\t` is a tab, and so on. Without it, the backslash is just dropped.
    pub escapes: bool,
}

impl<'a> Tokens<'a> {
    fn quoted(&mut self) -> Result<Token<'a>, Fault> {
        let (quote, mut rest) = (self.rest[0], &self.rest[1..]);
        let mut word = Vec::new();
        loop {
            let (byte, length) = match *rest {
                [b'\\', b't', ..] if self.escapes => (b'\t', 2),
                [b'\\', b'n', ..] if self.escapes => (b'\n', 2),
                [b'\\', b'r', ..] if self.escapes => (b'\r', 2),
                [b'\\', byte, ..] => (byte, 2),
                [first, second, ..] if first == quote && second == quote => (quote, 2),
                [byte, ..] if byte == quote => break,
                [byte, ..] => (byte, 1),
                [] => return Err(Fault::new("a quote is never closed")),
            };
            word.push(byte);
            rest = &rest[length..];
        }
        self.rest = &rest[1..];
        Ok(Token::Quoted(word.trim_ascii().to_vec().into()))
    }

    /// The number in `{2}`, whose first brace has been taken.
    pub fn weight(&mut self) -> Result<f64, Fault> {
        let text = self.rest;
        let number = match (self.next(), self.next(), self.next()) {
            (Some(Ok(Token::Bare(number))), Some(Ok(Token::Close)), None) => {
                fast_float2::parse(number).ok()
            }
            _ => None,
        };
        number.ok_or_else(|| {
            Fault::new(format!(
                "expected a weight like {{2}}, found {}",
                quoted([b"{", text].concat())
            ))
        })
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Result<Token<'a>, Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        let commas_only = self.commas_only;
        let parts = |byte: u8| byte == b',' || (byte <= b' ' && !commas_only);
        let skipped = |&&byte: &&u8| byte <= b' ' || (byte == b',' && !commas_only);
        self.rest = &self.rest[self.rest.iter().take_while(skipped).count()..];
        let token = match *self.rest.first()? {
            b'%' => return None,
            b'"' | b'\'' => self.quoted().inspect_err(|_| self.rest = &[]),
            brace @ (b'{' | b'}') => {
                self.rest = &self.rest[1..];
                Ok(if brace == b'{' {
                    Token::Open
                } else {
                    Token::Close
                })
            }
            _ => {
                let end = self
                    .rest
                    .iter()
                    .position(|&byte| parts(byte) || b"%{}".contains(&byte));
                let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
                self.rest = rest;
                Ok(Token::Bare(word.trim_ascii()))
            }
        };
        self.rest = self
            .rest
            .trim_ascii_start()
            .strip_prefix(b",")
            .unwrap_or(self.rest);
        Some(token)
    }
}
