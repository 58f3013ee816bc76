//! Decides whether a column holds numbers, categories or ids.

use std::cmp::Reverse;

use twinsvm::schema::{Role, Vocabulary, name_key};

use super::choices::Use;
use super::profile::{Profile, weighted_mean};
use super::sample::SampledRow;
use super::scan::{Occurrence, ValueCounts};
use crate::error::{Fault, quoted};
use crate::format::layout::Declared;
use crate::input::fields::{Kind, may_group_thousands};
use crate::limits::{CATEGORIES, WORD_BYTES};
use crate::read::classes::word;

/// With more distinct values than this, numbers are measurements rather than codes.
pub(crate) const FEW: usize = 20;
/// With fewer rows, any column may be distinct or consecutive by chance.
const ENOUGH_ROWS: usize = 12;

/// Everything known about one column.
pub(crate) struct ColumnFacts<'a> {
    pub position: usize,
    pub name: &'a str,
    pub has_header: bool,
    /// The line of the first row.
    pub first_line: u64,
    /// No other column could be a feature.
    pub alone: bool,
    pub chosen: Use,
    pub declared: &'a Declared,
    pub profile: &'a Profile,
    /// Every value in the file, if the column was tallied and they were few enough.
    pub tally: Option<&'a ValueCounts>,
    pub sample: &'a [SampledRow<'a>],
    pub rows: usize,
}

/// A column's role, and what to tell the user about it.
pub(crate) type Decision = (Role, Option<String>);

impl ColumnFacts<'_> {
    pub fn decision(&self) -> Result<Decision, Fault> {
        let left_out = |why: &str| Ok((Role::Ignored, Some(format!("left out: {why}"))));
        match self.chosen {
            Use::Label => return Ok((Role::Label, None)),
            Use::Ignored => return Ok((Role::Ignored, None)),
            Use::Open if self.holds_row_names() => return left_out("it names the rows"),
            Use::Open if self.is_named_id() => return left_out("an id, by its name"),
            Use::Open if !self.alone && self.counts_rows() => {
                return left_out("it numbers the rows");
            }
            Use::Open if self.holds_serial_numbers() => return left_out("it looks like an id"),
            _ => {}
        }
        if self.is_text()? {
            let present = self.profile.present();
            let distinct = present >= ENOUGH_ROWS && self.profile.distinct() * 4 >= present * 3;
            if self.chosen == Use::Open && distinct {
                return left_out("its text is different in most rows, like an id");
            }
            return self.categories();
        }
        let mean = match self.tally {
            Some(_) => weighted_mean(self.numbers().into_iter().filter(|(n, _)| n.is_finite())),
            None => self.profile.mean(self.sample),
        };
        match mean {
            None if self.numbers().is_empty() && self.tally.is_some() => left_out("it is empty"),
            fill => Ok((Role::Number { fill }, None)),
        }
    }

    /// pandas and R write their index first, under an empty heading.
    fn holds_row_names(&self) -> bool {
        self.position == 0 && self.has_header && self.name.is_empty() && self.profile.is_whole()
    }

    fn is_named_id(&self) -> bool {
        let (name, profile) = (self.name, self.profile);
        let key = name_key(name);
        let whole = [
            "id",
            "uuid",
            "guid",
            "rowid",
            "rownames",
            "rownumber",
            "unnamed:0",
        ];
        if !profile.is_whole() {
            return false;
        }
        let mostly_distinct = profile.distinct() * 4 >= profile.present() * 3;
        let lower = name.to_lowercase();
        let mut parts = lower.split(|c: char| !c.is_alphanumeric());
        let stem = name.strip_suffix("Id").or(name.strip_suffix("ID"));
        let has_id =
            parts.any(|part| part == "id") || stem.is_some_and(|s| s.ends_with(char::is_lowercase));
        // A `shop_id` of a few values is a fair feature, unless it just restates the class.
        let identifies = || {
            mostly_distinct
                || profile.distinct() > FEW
                || profile.share_explained_by_class(self.sample) > 1.0 - 1e-9
        };
        let counter = ["index", "idx", "row", "no", "nr", "#"].contains(&key.as_str());
        whole.contains(&key.as_str())
            || (has_id && identifies())
            || (counter && profile.distinct() == profile.present() && profile.present() > 0)
    }

    /// Distinct whole numbers that span just as many values as there are rows.
    fn counts_rows(&self) -> bool {
        let numbers = &self.profile.numbers;
        if numbers.len() < ENOUGH_ROWS || !numbers.iter().all(|n| n.fract() == 0.0) {
            return false;
        }
        let low = numbers.iter().copied().fold(f64::INFINITY, f64::min);
        let span = numbers.iter().copied().fold(low, f64::max) - low + 1.0;
        let placed = self.position == 0 || (low <= 1.0 && numbers.is_sorted());
        // A named column that starts elsewhere is more likely a year, or an age.
        let from_start = (0.0..=1.0).contains(&low) || self.name.is_empty();
        placed && from_start && span <= self.rows as f64 && self.profile.distinct() == numbers.len()
    }

    /// A nameless first column of long, nearly distinct integers. As these might be prices, they
    /// must also say next to nothing about the class, so that leaving them out costs nothing.
    fn holds_serial_numbers(&self) -> bool {
        let numbers = &self.profile.numbers;
        self.position == 0
            && self.name.is_empty()
            && numbers.len() >= 50
            && numbers.iter().all(|&n| n.fract() == 0.0 && n >= 1000.0)
            && numbers.iter().filter(|&&n| n >= 100_000.0).count() * 4 >= numbers.len() * 3
            && self.profile.distinct() * 5 >= numbers.len() * 4
            && self.profile.share_explained_by_class(self.sample) < 0.02
    }

    /// The distinct values of a kind with their occurrences, in the order of the file.
    fn values(&self, wanted: impl Fn(Kind) -> bool) -> Vec<(&[u8], Occurrence)> {
        let all = self.tally.unwrap_or(&self.profile.words).iter();
        let all = all.map(|(value, &occurrence)| (&value[..], occurrence));
        let mut values: Vec<_> = all.filter(|(value, _)| wanted(Kind::of(value))).collect();
        values.sort_unstable_by_key(|(_, occurrence)| occurrence.line);
        values
    }

    /// The tallied numbers, and how often each occurs.
    fn numbers(&self) -> Vec<(f64, f64)> {
        let counted =
            |(value, at): (_, Occurrence)| Some((Kind::of(value).number()?, at.count as f64));
        self.values(|_| true)
            .into_iter()
            .filter_map(counted)
            .collect()
    }

    /// Words make a text column only if they are not a few strays among numbers.
    fn is_text(&self) -> Result<bool, Fault> {
        if self.chosen == Use::Text || matches!(self.declared, Declared::Nominal(_)) {
            return Ok(true);
        }
        let words = self.values(|kind| kind == Kind::Word);
        let Some(&(first, at)) = words.first() else {
            return Ok(false);
        };
        let word_cells: usize = words.iter().map(|(_, at)| at.count).sum();
        let (distinct_numbers, number_cells) = match self.tally {
            Some(_) => {
                let numbers = self.numbers();
                (
                    numbers.len(),
                    numbers.iter().map(|&(_, count)| count as usize).sum(),
                )
            }
            None => (
                self.profile.distinct() - words.len(),
                self.profile.present_numbers().count(),
            ),
        };
        let common = word_cells > 1 && word_cells * 20 >= word_cells + number_cells;
        // One word among many numbers more likely stands for a missing one.
        let most_codes = if words.len() == 1 { FEW / 2 } else { FEW };
        let codes =
            self.profile.is_whole() && (distinct_numbers <= most_codes || words.len() > FEW);
        let text = number_cells == 0 || (common && (codes || words.len() > distinct_numbers));
        let remedy = if matches!(self.declared, Declared::Number) {
            "the header declares this column numeric"
        } else if !text && !self.has_header && at.line == self.first_line {
            "write a plain number or NA, or give --header yes if this line holds names"
        } else if !text {
            "write a plain number or NA, or give --text or --ignore for this column"
        } else if are_quantities(&words) {
            "write numbers without units or thousands separators, or give --text for this column"
        } else {
            return Ok(true);
        };
        let problem = format!("{} is not a number; {remedy}", quoted(first));
        Err(Fault::new(problem).line(at.line))
    }

    fn categories(&self) -> Result<Decision, Fault> {
        if self.tally.is_none() {
            return Err(Fault::new(format!(
                "a text column may have {CATEGORIES} categories of {WORD_BYTES} bytes at most; \
                 leave this one out with --ignore"
            )));
        }
        let declared = match self.declared {
            Declared::Nominal(values) => Some(values),
            _ => None,
        };
        let mut found = declared.cloned().unwrap_or_default();
        let mut values = self.values(|_| true);
        // The commonest spelling of a category names it.
        values.sort_by_key(|&(value, at)| (Reverse(at.count), value));
        let mut counts = vec![0; found.words().len() + values.len()];
        let mut respelled = None;
        for (value, at) in values {
            let text = word(value).map_err(|fault| fault.line(at.line))?;
            let category = match found.find(text) {
                Some(category) => category,
                None if Kind::of(value) == Kind::Missing => continue,
                None if declared.is_none() => found.add(text),
                None => {
                    let problem = format!("{} is not among the declared values", quoted(text));
                    return Err(Fault::new(problem).line(at.line));
                }
            };
            counts[category] += at.count;
            let name = &found.words()[category];
            if name != text {
                respelled.get_or_insert(format!("; {} is read as {}", quoted(text), quoted(name)));
            }
        }
        let mut sorted: Vec<(&String, usize)> = found.words().iter().zip(counts).collect();
        sorted.sort_unstable();
        let Some(fill) = (0..sorted.len()).min_by_key(|&i| Reverse(sorted[i].1)) else {
            return Ok((Role::Ignored, Some("left out: it is empty".into())));
        };
        let categories =
            Vocabulary::new(sorted.iter().map(|&(word, _)| word)).map_err(Fault::new)?;
        let note =
            format!("one-hot coded: {} categories", sorted.len()) + &respelled.unwrap_or_default();
        let fill = Some(fill);
        Ok((Role::Text { categories, fill }, Some(note)))
    }
}

/// Whether many distinct words are really numbers, dressed alike: `$1,200`, `12 kg`, `4.5%`.
fn are_quantities(words: &[(&[u8], Occurrence)]) -> bool {
    let dress = |word: &[u8]| -> Option<(String, String)> {
        let word = str::from_utf8(word).ok()?;
        let in_number = |c: char| c.is_ascii_digit() || c.is_whitespace() || ",.'’-−()".contains(c);
        let start = word.find(|c: char| c.is_ascii_digit())?;
        let end = word[start..]
            .find(|c| !in_number(c))
            .map_or(word.len(), |i| start + i);
        let digits = &word[start..end];
        let date =
            digits.contains('-') || (digits.matches('.').count() > 1 && !digits.contains(','));
        let prefix = word[..start].replace(in_number, "");
        let code = prefix.contains(char::is_alphabetic) || word[end..].contains(char::is_numeric);
        (!date && !code).then(|| (prefix, word[end..].to_owned()))
    };
    let first = dress(words[0].0);
    let alike = words
        .iter()
        .filter(|(word, _)| dress(word) == first)
        .count();
    let cells: usize = words.iter().map(|(_, at)| at.count).sum();
    let varied = words.len() > FEW || words.len() * 4 >= cells * 3;
    let grouped = words
        .iter()
        .all(|(word, _)| may_group_thousands(word, b','));
    grouped || (first.is_some() && varied && alike * 10 >= words.len() * 9)
}
