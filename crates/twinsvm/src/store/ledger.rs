//! A short fingerprint of every row that a model has learned, against which a forget is checked.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use linalg_core::parallel;

use super::print::{Print, Printer, labelled};
use crate::{Dataset, Label};

/// Rows that come one by one fill a page of this size.
const SMALL_PAGE: usize = 256;
const LARGE_PAGE: usize = 1 << 15;
/// A forget searches up to this many pages from end to end, and sorts them if there are more.
const UNSORTED_PAGES: usize = 4;
/// The share of a weight that may be rounding.
pub(super) const SLACK: f64 = 1e-12;

/// Collects the fingerprints of a data set's rows, from blocks that any thread hands in.
pub(crate) struct Clerk<'a> {
    data: &'a Dataset<'a>,
    printer: Printer,
    labels: Vec<u64>,
    /// A place for every row, in large pages. The first thread to need one makes it.
    pages: Vec<Mutex<Vec<Print>>>,
}

impl<'a> Clerk<'a> {
    pub(crate) fn new(data: &'a Dataset) -> Self {
        Self {
            data,
            printer: Printer::new(data.rows().width()),
            labels: data.classes().iter().map(Label::checksum).collect(),
            pages: (data.ids().chunks(LARGE_PAGE))
                .map(|_| Mutex::default())
                .collect(),
        }
    }

    /// Notes the rows at rising `positions`, whose values are packed in `values`.
    pub(crate) fn note(&self, mut positions: &[usize], mut values: &[f64]) {
        let (ids, width) = (self.data.ids(), self.data.rows().width());
        let mut hashes = [0; SMALL_PAGE];
        while let Some(&first) = positions.first() {
            let (page, start) = (first / LARGE_PAGE, first % LARGE_PAGE);
            let is_on_page = |position: &usize| position / LARGE_PAGE == page;
            let count = match positions.last().is_some_and(is_on_page) {
                true => positions.len(),
                false => positions.partition_point(is_on_page),
            };
            let (run, rows);
            (run, positions) = positions.split_at(count.min(SMALL_PAGE));
            (rows, values) = values.split_at(run.len() * width);
            let hashes = &mut hashes[..run.len()];
            self.printer.hash(rows, hashes);
            let (prints, labels) = (&mut self.page(page)[..], &self.labels[..]);
            if run[run.len() - 1] - first < run.len() {
                let rows = hashes.iter().zip(&ids[first..]);
                for (print, (hash, &id)) in prints[start..].iter_mut().zip(rows) {
                    *print = labelled(*hash, labels[id as usize]);
                }
                continue;
            }
            for (&position, hash) in run.iter().zip(hashes) {
                prints[position % LARGE_PAGE] = labelled(*hash, labels[ids[position] as usize]);
            }
        }
    }

    fn page(&self, index: usize) -> MutexGuard<'_, Vec<Print>> {
        let mut page = self.pages[index]
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if page.is_empty() {
            *page = vec![Print::default(); LARGE_PAGE.min(self.data.len() - index * LARGE_PAGE)];
        }
        page
    }

    pub(crate) fn into_ledger(self) -> Ledger {
        let pages = (0..self.pages.len()).map(|index| std::mem::take(&mut *self.page(index)));
        if let Some(weights) = self.data.weights() {
            let entries = pages.flatten().zip(weights.iter().copied());
            return Ledger::from_entries(entries.filter(|(_, weight)| *weight > 0.0), true);
        }
        let page = |prints| {
            Arc::new(Page {
                prints,
                ..Page::default()
            })
        };
        Ledger {
            pages: pages.map(page).collect(),
            complete: true,
        }
    }
}

#[derive(Clone, Debug, Default)]
struct Page {
    prints: Vec<Print>,
    /// Empty while every weight is 1.
    weights: Vec<f64>,
    sorted: bool,
}

impl Page {
    fn of(entries: impl IntoIterator<Item = (Print, f64)>) -> Self {
        let (mut page, entries) = (Self::default(), entries.into_iter());
        page.prints.reserve_exact(entries.size_hint().0);
        entries.for_each(|entry| page.push(entry));
        page
    }

    #[inline]
    fn push(&mut self, (print, weight): (Print, f64)) {
        if weight != 1.0 || !self.weights.is_empty() {
            self.weights.resize(self.prints.len(), 1.0);
            self.weights.push(weight);
        }
        self.prints.push(print);
        self.sorted = false;
    }

    fn weight(&self, entry: usize) -> f64 {
        self.weights.get(entry).copied().unwrap_or(1.0)
    }

    fn entries(&self) -> impl Iterator<Item = (Print, f64)> {
        (0..self.prints.len()).map(|entry| (self.prints[entry], self.weight(entry)))
    }

    /// Each entry that has one of the sorted `prints`, with the position of that one.
    fn matches(&self, prints: &[Print]) -> Vec<(usize, usize)> {
        if self.sorted && prints.len() < self.prints.len() {
            let run = |(position, print)| {
                let first = self.prints.partition_point(|ours| key(ours) < key(print));
                let copies = self.prints[first..]
                    .iter()
                    .take_while(|ours| *ours == print);
                (first..first + copies.count()).map(move |entry| (entry, position))
            };
            return prints.iter().enumerate().flat_map(run).collect();
        }
        let find = |(entry, print)| Some((entry, position(prints, print)?));
        self.prints.iter().enumerate().filter_map(find).collect()
    }

    /// Lowers the weights of some entries, which are in order. Those left with none are removed.
    fn lower(&mut self, changes: &[(usize, f64)]) {
        for &(entry, weight) in changes.iter().filter(|(_, weight)| *weight > 0.0) {
            self.weights.resize(self.prints.len(), 1.0);
            self.weights[entry] = weight;
        }
        let gone = changes.iter().filter(|(_, weight)| *weight == 0.0);
        let gone: Vec<usize> = gone.map(|(entry, _)| *entry).collect();
        remove(&mut self.prints, &gone);
        if !self.weights.is_empty() {
            remove(&mut self.weights, &gone);
        }
    }
}

fn remove<T: Copy>(values: &mut Vec<T>, gone: &[usize]) {
    for (count, &entry) in gone.iter().enumerate() {
        let end = gone.get(count + 1).copied().unwrap_or(values.len());
        values.copy_within(entry + 1..end, entry - count);
    }
    values.truncate(values.len() - gone.len());
}

/// What fingerprints are sorted by.
pub(super) fn key(&[a, b, c, d, e]: &Print) -> u64 {
    u64::from_le_bytes([a, b, c, d, e, 0, 0, 0])
}

pub(super) fn position(sorted: &[Print], print: &Print) -> Option<usize> {
    sorted.binary_search_by_key(&key(print), key).ok()
}

/// Takes what is `owed` from a row's weight, and returns what is left of that: 0 if only rounding.
pub(super) fn pay(weight: f64, owed: &mut f64) -> f64 {
    let (left, unpaid) = (weight - *owed, *owed - weight);
    let slack = SLACK * weight.max(*owed);
    *owed = if unpaid > slack { unpaid } else { 0.0 };
    if left > slack { left } else { 0.0 }
}

/// Fingerprints with their rows' weights. Copies share pages, so a refused update costs nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ledger {
    pages: Vec<Arc<Page>>,
    /// Whether every row of the model is here. If not, a row that is missing may yet be one.
    pub complete: bool,
}

impl Ledger {
    /// The ledger of rows that no other pass is reading.
    pub(crate) fn of(data: &Dataset) -> Self {
        let (clerk, rows) = (Clerk::new(data), data.rows());
        if rows.is_sparse() {
            let label = |row: usize| clerk.labels[data.ids()[row] as usize];
            let entry = |row| {
                (
                    clerk.printer.print_row(rows, row, label(row)),
                    data.weight(row),
                )
            };
            return Self::from_entries(
                (0..rows.len())
                    .map(entry)
                    .filter(|(_, weight)| *weight > 0.0),
                true,
            );
        }
        let size = 16 * SMALL_PAGE;
        parallel::map(
            rows.len().div_ceil(size),
            4 * rows.len() * rows.width(),
            |block| {
                let range = block * size..rows.len().min((block + 1) * size);
                let positions: Vec<usize> = range.clone().collect();
                clerk.note(&positions, rows.range(range).row_major(&mut Vec::new()));
            },
        );
        clerk.into_ledger()
    }

    pub(crate) fn from_entries(
        entries: impl IntoIterator<Item = (Print, f64)>,
        complete: bool,
    ) -> Self {
        let mut entries = entries.into_iter();
        let page = || {
            Some(Page::of(entries.by_ref().take(LARGE_PAGE))).filter(|page| !page.prints.is_empty())
        };
        Self {
            pages: std::iter::from_fn(page).map(Arc::new).collect(),
            complete,
        }
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (Print, f64)> {
        self.pages.iter().flat_map(|page| page.entries())
    }

    pub(crate) fn append(&mut self, other: &Self) {
        self.complete &= other.complete;
        for page in &other.pages {
            match self.pages.last_mut() {
                Some(last) if last.prints.len() + page.prints.len() <= SMALL_PAGE => {
                    let last = Arc::make_mut(last);
                    page.entries().for_each(|entry| last.push(entry));
                }
                _ => self.pages.push(page.clone()),
            }
        }
    }

    /// The weight that was learned under each of the sorted `prints`.
    pub(super) fn weights(&self, prints: &[Print]) -> Vec<f64> {
        let mut weights = vec![0.0; prints.len()];
        for page in &self.pages {
            for (entry, print) in page.matches(prints) {
                weights[print] += page.weight(entry);
            }
        }
        weights
    }

    /// The ledger less what is `owed` under each of the sorted `prints`, and how many rows that
    /// has used up.
    pub(super) fn without(&self, prints: &[Print], owed: &mut [f64]) -> (Self, u64) {
        let (mut rest, mut gone) = (self.clone(), 0);
        for page in &mut rest.pages {
            let mut changes = Vec::new();
            for (entry, print) in page.matches(prints) {
                if owed[print] > 0.0 {
                    changes.push((entry, pay(page.weight(entry), &mut owed[print])));
                }
            }
            if !changes.is_empty() {
                gone += changes.iter().filter(|(_, weight)| *weight == 0.0).count() as u64;
                Arc::make_mut(page).lower(&changes);
            }
        }
        rest.pages.retain(|page| !page.prints.is_empty());
        rest.sort();
        (rest, gone)
    }

    /// Spares the next forget a scan. A model that never forgets never sorts.
    fn sort(&mut self) {
        let unsorted = self.pages.iter().filter(|page| !page.sorted);
        if unsorted.map(|page| page.prints.len()).sum::<usize>() <= UNSORTED_PAGES * SMALL_PAGE {
            return;
        }
        // Small sorted pages are taken along, so that the pages stay few.
        let is_loose = |page: &mut Arc<Page>| !page.sorted || page.prints.len() < LARGE_PAGE / 8;
        let loose = Self {
            pages: self.pages.extract_if(.., is_loose).collect(),
            complete: true,
        };
        let pages = Self::from_entries(loose.entries(), true).pages;
        let sorted = |page: usize| {
            let mut entries: Vec<_> = pages[page].entries().collect();
            entries.sort_by_key(|(print, _)| key(print));
            Arc::new(Page {
                sorted: true,
                ..Page::of(entries)
            })
        };
        self.pages
            .extend(parallel::map(pages.len(), usize::MAX, sorted));
    }
}
