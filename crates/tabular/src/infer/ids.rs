//! Columns that name or number the rows, and so say nothing of them.

use twinsvm::schema::name_key;

use super::facts::{ColumnFacts, FEW};

/// With fewer rows, any column may be distinct or consecutive by chance.
const ENOUGH_ROWS: usize = 12;

/// What a column's name suggests.
enum Name {
    Id,
    HasId,
    Counter,
}

impl Name {
    fn of(name: &str) -> Option<Self> {
        let lower = name.to_lowercase();
        let mut parts = lower.split(|c: char| !c.is_alphanumeric());
        let stem = name.strip_suffix("Id").or(name.strip_suffix("ID"));
        let has_id =
            parts.any(|part| part == "id") || stem.is_some_and(|s| s.ends_with(char::is_lowercase));
        match name_key(name).as_str() {
            "id" | "uuid" | "guid" | "rowid" | "rownames" | "rownumber" | "unnamed:0" => {
                Some(Self::Id)
            }
            "index" | "idx" | "row" | "no" | "nr" | "#" => Some(Self::Counter),
            _ => has_id.then_some(Self::HasId),
        }
    }
}

/// False if the first numbers of a column in a table with names show that it is no id.
pub(crate) fn may_be_id(position: usize, name: &str, numbers: impl Iterator<Item = f64>) -> bool {
    let first: Vec<f64> = numbers.take(4 * ENOUGH_ROWS).collect();
    let distinct = || {
        first
            .iter()
            .enumerate()
            .all(|(i, number)| !first[..i].contains(number))
    };
    first.iter().all(|number| number.fract() == 0.0)
        && (name.is_empty()
            || Name::of(name).is_some()
            || ((position == 0 || first.is_sorted()) && distinct()))
}

impl ColumnFacts<'_> {
    pub fn why_an_id(&self) -> Option<&'static str> {
        let others = || {
            self.table
                .uses
                .iter()
                .filter(|chosen| chosen.is_input())
                .nth(1)
                .is_some()
        };
        if self.holds_row_names() {
            Some("it names the rows")
        } else if self.is_named_id() {
            Some("an id, by its name")
        } else if self.counts_rows() && others() {
            Some("it numbers the rows")
        } else {
            self.holds_serial_numbers().then_some("it looks like an id")
        }
    }

    pub fn is_mostly_distinct(&self) -> bool {
        let present = self.profile.present();
        present >= ENOUGH_ROWS && self.profile.distinct() * 4 >= present * 3
    }

    /// pandas and R write their index first, under an empty heading.
    fn holds_row_names(&self) -> bool {
        let has_header = || self.table.names.iter().any(|name| !name.is_empty());
        self.position == 0 && has_header() && self.name.is_empty() && self.profile.is_whole()
    }

    fn is_named_id(&self) -> bool {
        let (name, profile) = (self.name, self.profile);
        // A `shop_id` of a few values is a fair feature, unless it just restates the class.
        let identifies = || {
            profile.distinct() * 4 >= profile.present() * 3
                || profile.distinct() > FEW
                || profile.share_explained_by_class(self.table.sample) > 1.0 - 1e-9
        };
        match Name::of(name).filter(|_| profile.is_whole()) {
            Some(Name::Id) => true,
            Some(Name::HasId) => identifies(),
            Some(Name::Counter) => profile.distinct() == profile.present() && profile.present() > 0,
            None => false,
        }
    }

    /// Distinct whole numbers that span just as many values as there are rows.
    fn counts_rows(&self) -> bool {
        let numbers = &self.profile.numbers;
        if numbers.len() < ENOUGH_ROWS
            || (self.position > 0 && !numbers.is_sorted())
            || !numbers.iter().all(|n| n.fract() == 0.0)
        {
            return false;
        }
        let low = numbers.iter().copied().fold(f64::INFINITY, f64::min);
        let span = numbers.iter().copied().fold(low, f64::max) - low + 1.0;
        let placed = self.position == 0 || (low <= 1.0 && numbers.is_sorted());
        // A named column that starts elsewhere is more likely a year, or an age.
        let from_start = (0.0..=1.0).contains(&low) || self.name.is_empty();
        placed
            && from_start
            && span <= self.table.rows as f64
            && self.profile.distinct() == numbers.len()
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
            && self.profile.share_explained_by_class(self.table.sample) < 0.02
    }
}
