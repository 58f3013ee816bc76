//! Decides whether a column holds numbers, dates or categories.

use twinsvm::schema::{Role, Shape, name_key};

use super::choices::Use;
use super::facts::{ColumnFacts, FEW, Text};
use crate::error::{Fault, quoted};
use crate::format::layout::Declared;

pub(super) enum Kind {
    Numbers,
    Dates,
    Categories,
}

impl ColumnFacts<'_> {
    /// Words make categories only if they are not a few strays among numbers or dates.
    pub fn kind(&self, texts: &[Text]) -> Result<Kind, Fault> {
        let earlier = self.table.earlier.map(|columns| &columns[self.position]);
        match (self.declared, earlier) {
            (_, Some(column)) if column.is_date() => return Ok(Kind::Dates),
            (_, Some(column)) if matches!(column.role, Role::Number { .. }) => {
                return Ok(Kind::Numbers);
            }
            (_, Some(_)) => return Ok(Kind::Categories),
            _ if self.chosen == Use::Text => return Ok(Kind::Categories),
            (Declared::Nominal(_) | Declared::Text, _) => return Ok(Kind::Categories),
            (Declared::Date(_), _) => return Ok(Kind::Dates),
            _ => {}
        }
        let is_number = |text: &&Text| text.shape.number().is_some();
        let present = texts.iter().filter(|text| text.shape != Shape::Missing);
        let (numbers, words): (Vec<&Text>, Vec<&Text>) = present.partition(is_number);
        let cells = |texts: &[&Text]| texts.iter().map(|text| text.count).sum::<usize>();
        let (distinct_numbers, number_cells) = match self.census.counts {
            Some(_) => (numbers.len(), cells(&numbers)),
            None => (
                self.profile.distinct().saturating_sub(words.len()),
                self.profile.present_numbers().count(),
            ),
        };
        let whole = self.profile.is_whole();
        // True and False are 1 and 0, as in a data frame.
        let mut values = self.profile.present_numbers();
        if words.is_empty()
            || (words.iter().all(|word| word.shape == Shape::Boolean)
                && values.all(|n| n == 0.0 || n == 1.0))
        {
            return Ok(Kind::Numbers);
        }
        let (word_cells, all_cells) = (cells(&words), cells(&words) + number_cells);
        let dates: Vec<&Text> = words
            .iter()
            .copied()
            .filter(|word| word.shape == Shape::Date)
            .collect();
        if cells(&dates) == all_cells || (dates.len() > FEW && cells(&dates) * 2 > all_cells) {
            return Ok(Kind::Dates);
        }

        let common = word_cells > 1 && word_cells * 20 >= all_cells;
        // One word among many numbers more likely stands for a missing one.
        let most_codes = if words.len() == 1 { FEW / 2 } else { FEW };
        let codes = whole && (distinct_numbers <= most_codes || words.len() > FEW);
        let text = number_cells == 0
            || (common && (codes || words.len() > distinct_numbers))
            || (whole && are_postcodes(self.name, &words));
        let remedy = if matches!(self.declared, Declared::Number) {
            "the header declares this column numeric"
        } else if !text && Some(words[0].line) == self.table.doubtful_line {
            "write a plain number or NA, or give --header yes if this line holds names"
        } else if !text && whole && distinct_numbers <= FEW {
            "write a plain number or NA, or give --text if this column holds codes"
        } else if !text {
            "write a plain number, or NA if it is missing; --ignore leaves the column out"
        } else if are_quantities(&words) {
            "write this column's numbers without units"
        } else {
            return Ok(Kind::Categories);
        };
        let problem = format!("{} is not a number; {remedy}", quoted(words[0].text));
        Err(Fault::new(problem).line(words[0].line))
    }
}

/// Whether words among whole numbers show that all are postal codes.
fn are_postcodes(name: &str, words: &[&Text]) -> bool {
    let digits =
        |part: &str, count| part.len() == count && part.bytes().all(|b| b.is_ascii_digit());
    let zip_plus_four = |word: &&Text| {
        word.text
            .split_once('-')
            .is_some_and(|(zip, four)| digits(zip, 5) && digits(four, 4))
    };
    let name = name_key(name);
    words.iter().all(zip_plus_four)
        || ["zip", "postcode", "postal"]
            .iter()
            .any(|word| name.contains(word))
}

/// Whether many distinct words are really numbers with one unit, such as `12 kg`.
fn are_quantities(words: &[&Text]) -> bool {
    fn unit<'a>(word: &Text<'a>) -> Option<&'a str> {
        let number = word.text.trim_end_matches(|c: char| !c.is_ascii_digit());
        Shape::of(number)
            .number()
            .map(|_| &word.text[number.len()..])
    }
    let first = unit(words[0]);
    let alike = words.iter().filter(|word| unit(word) == first).count();
    let cells: usize = words.iter().map(|word| word.count).sum();
    let varied = words.len() > FEW || words.len() * 4 >= cells * 3;
    first.is_some() && varied && alike * 10 >= words.len() * 9
}
