//! Keeping the rows of a wide, mostly empty file sparse.

use memchr::memchr_iter;
use twinsvm::Rows;
use twinsvm::limits::MODEST_WIDTH;
use twinsvm::schema::{Binding, Cell, Role, Schema};

use crate::error::Fault;
use crate::format::layout::{Declared, Format, Layout};
use crate::input::records::Spans;

/// What reading sparse rows needs to know of a file.
pub(super) struct Sparsity {
    /// The values in a typical row.
    pub row_values: usize,
    /// The columns of an ARFF file that are read even where a row omits them.
    pub always: Vec<usize>,
    /// By column of the file, its place in a row if a finite number goes there as it is. This
    /// spares each value a look at the schema.
    places: Vec<Option<u32>>,
}

impl Sparsity {
    /// `None` if the rows are of modest width, or the first are over a quarter full.
    pub(super) fn of(
        layout: &Layout,
        head: &[u8],
        schema: &Schema,
        binding: &Binding,
    ) -> Option<Self> {
        if schema.width() <= MODEST_WIDTH || layout.format == Format::Delimited {
            return None;
        }
        let place = |column: &Option<usize>| {
            let (own, mut out) = (&schema.columns()[(*column)?], [0.0]);
            let is_number = matches!(own.role, Role::Number { .. }) && own.extras.is_empty();
            schema
                .encode_alone((*column)?, &own.notation, Cell::Number(0.5), &mut out)
                .ok()?;
            let place = schema
                .place((*column)?)
                .filter(|_| is_number && out == [0.5]);
            place.map(|place| place.start as u32)
        };
        let places: Vec<_> = binding.iter().map(place).collect();
        let is_special = |&position: &usize| {
            let is_zero = layout
                .declared
                .get(position)
                .is_none_or(Declared::is_zero_if_omitted);
            binding[position].is_some() && !(is_zero && places[position].is_some())
        };
        let always: Vec<usize> = (0..binding.len()).filter(is_special).collect();
        let mark = match layout.format {
            Format::Libsvm if !always.is_empty() => return None,
            Format::Libsvm => b':',
            _ => b',',
        };
        let rows = Spans::new(head, true, layout.framing).take(1000);
        let counts: Vec<usize> = rows
            .map(|span| memchr_iter(mark, span.of(head).text).count())
            .collect();
        let row_values = counts.iter().sum::<usize>() / counts.len().max(1) + always.len() + 1;
        (4 * row_values <= schema.width()).then_some(Self {
            row_values,
            always,
            places,
        })
    }

    #[inline]
    pub(super) fn place(&self, position: usize) -> Option<u32> {
        *self.places.get(position)?
    }
}

/// The sparse rows that one task reads.
pub(crate) struct Entries {
    starts: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<f64>,
    /// The row that is being read, in the order of the file.
    pub(super) row: Vec<(u32, f64)>,
}

impl Default for Entries {
    fn default() -> Self {
        Self {
            starts: vec![0],
            columns: Vec::new(),
            values: Vec::new(),
            row: Vec::new(),
        }
    }
}

impl Entries {
    /// Ends a row, and returns how many of its values were replaced by later ones.
    pub(super) fn end_row(&mut self) -> u64 {
        self.row.sort_by_key(|(column, _)| *column);
        let mut replaced = 0;
        for same in self.row.chunk_by(|a, b| a.0 == b.0) {
            let (column, value) = same[same.len() - 1];
            replaced += same.len() as u64 - 1;
            if value != 0.0 {
                self.columns.push(column);
                self.values.push(value);
            }
        }
        self.row.clear();
        self.starts.push(self.values.len() as u32);
        replaced
    }

    pub(super) fn rows(&self, width: usize) -> Result<Rows<'_>, Fault> {
        Rows::sparse(&self.starts, &self.columns, &self.values, width).map_err(Fault::new)
    }
}
