//! The walk over one row's cells.

use std::ops::Range;

use memchr::memrchr;
use twinsvm::schema::{Mark, iso_date};

use super::arff_rows;
use super::layout::{Declared, Format, Layout, Value, Want};
use crate::error::{Fault, quoted};
use crate::input::fields::{Field, number};

impl Layout {
    /// Calls `visit` with the wanted cells of a delimited or ARFF row, in order. If `wants` covers
    /// fewer columns than the row has, the rest of the row is not looked at.
    #[inline(always)]
    pub fn cells<'a>(
        &'a self,
        record: &'a [u8],
        wants: &[Want],
        mut visit: impl FnMut(usize, Value<'a>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.cells_into(record, wants, &[], &mut [], |column, value, _| {
            visit(column, value)
        })
    }

    /// As [`cells`](Self::cells), but plain numbers may go straight into `row` unvisited: those
    /// from a column onwards to the place `runs[column]`.
    #[inline(always)]
    pub fn cells_into<'a>(
        &'a self,
        record: &'a [u8],
        wants: &[Want],
        runs: &[Range<usize>],
        row: &mut [f64],
        mut visit: impl FnMut(usize, Value<'a>, &mut [f64]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if self.format == Format::Arff && !arff_rows::is_plain(self, record) {
            return self.arff_cells(record, wants, &mut |column, value| {
                visit(column, value, row)
            });
        }
        let mut fields = self.dialect.fields(record);
        let mut next = 0;
        loop {
            if let Some(run) = runs.get(next).filter(|run| !run.is_empty())
                && let Want::Number(mark) = wants[next]
            {
                next += fields.numbers(mark, &mut row[run.clone()]);
            }
            let column = next;
            let Some(&want) = wants.get(column) else {
                break;
            };
            next += 1;
            let number = (want == Want::Number(Some(Mark::Point))).then(|| fields.number());
            let value = match number.flatten() {
                Some(number) => Value::Number(number),
                None => {
                    let field = fields.next().ok_or_else(|| self.ragged(record, column))?;
                    let field = field.map_err(|fault| fault.column(column))?;
                    match (want, self.format) {
                        (Want::Skip, _) => continue,
                        (_, Format::Arff) => self.value(column, want, arff_rows::bare(self, field)),
                        _ => self.value(column, want, field),
                    }
                }
            };
            visit(column, value, row).map_err(|fault| fault.column(column))?;
        }
        if wants.len() >= self.names.len() && !fields.is_done() {
            // Empty fields beyond the last column are a trailing separator.
            let extra: Vec<_> = fields.collect();
            let filled = |field: &Result<Field, _>| !field.as_ref().is_ok_and(|f| f.is_empty());
            if let Some(last) = extra.iter().rposition(filled) {
                return Err(self.ragged(record, wants.len() + last + 1));
            }
        }
        Ok(())
    }

    fn arff_cells<'a>(
        &'a self,
        record: &'a [u8],
        wants: &[Want],
        visit: &mut dyn FnMut(usize, Value<'a>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let (fields, _) = arff_rows::split(self, record)?;
        if fields.len() != self.names.len() {
            return Err(self.ragged(record, fields.len()));
        }
        for (column, (field, &want)) in fields.into_iter().zip(wants).enumerate() {
            if want != Want::Skip {
                visit(column, self.value(column, want, field))
                    .map_err(|fault| fault.column(column))?;
            }
        }
        Ok(())
    }

    /// As [`cells`](Self::cells), but of the cells that a sparse ARFF row omits, it visits only
    /// those in the rising list `always`.
    pub fn given_cells<'a>(
        &'a self,
        record: &'a [u8],
        wants: &[Want],
        always: &[usize],
        mut visit: impl FnMut(usize, Value<'a>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if self.format != Format::Arff || !arff_rows::is_sparse(record) {
            return self.cells(record, wants, visit);
        }
        let (mut cells, _) = arff_rows::given(self, record)?;
        cells.extend(
            always
                .iter()
                .map(|&column| (column, arff_rows::omitted(self, column))),
        );
        // A given value stays ahead of the one that would stand in for it.
        cells.sort_by_key(|(column, _)| *column);
        cells.dedup_by_key(|(column, _)| *column);
        for (column, field) in cells {
            if let Some(&want) = wants.get(column).filter(|want| **want != Want::Skip) {
                visit(column, self.value(column, want, field))
                    .map_err(|fault| fault.column(column))?;
            }
        }
        Ok(())
    }

    fn value<'a>(&self, column: usize, want: Want, field: Field<'a>) -> Value<'a> {
        match (want, self.declared.get(column)) {
            (_, Some(Declared::Date(format))) if !self.version_1 => {
                let date = str::from_utf8(&field)
                    .ok()
                    .and_then(|text| iso_date(text, format));
                Value::Text(date.map_or(field, |date| date.into_bytes().into()))
            }
            (Want::Number(mark), _) => {
                number(&field, mark).map_or(Value::Text(field), Value::Number)
            }
            _ => Value::Text(field),
        }
    }

    /// The last cell of a row, if it can be had without splitting the row.
    pub fn last_cell<'a>(&self, record: &'a [u8]) -> Option<Field<'a>> {
        let cell = record[memrchr(self.dialect.separator, record)? + 1..].trim_ascii();
        let bare = |byte: &u8| ![self.dialect.quote, b'\t'].contains(byte);
        let usable = self.format == Format::Delimited && !cell.is_empty() && cell.iter().all(bare);
        usable.then(|| cell.into())
    }

    fn ragged(&self, record: &[u8], found: usize) -> Fault {
        let expected = self.names.len();
        let fields = if found == 1 { "field" } else { "fields" };
        Fault::new(format!(
            "the table has {expected} columns, but this row has {found} {fields}: {}",
            quoted(record)
        ))
    }
}
