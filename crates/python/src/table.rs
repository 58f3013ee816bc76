//! Data frames through a model's schema.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use twinsvm::schema::{Cell, Column, Role, Schema};

use crate::convert::value_error;

/// One column of a table. NaN and `None` are missing values.
#[derive(FromPyObject)]
pub enum Values<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Text(Vec<Option<String>>),
}

/// The schema of a frame of numbers, followed by its label.
pub fn numeric_schema(names: Vec<String>, label: String) -> PyResult<Schema> {
    let features = names
        .into_iter()
        .map(|name| Column::new(name, Role::Number { fill: None }));
    Schema::new(features.chain([Column::new(label, Role::Label)]).collect()).map_err(value_error)
}

/// The encoded rows, one after another.
pub fn encode(
    schema: &Schema,
    names: Option<&[String]>,
    columns: &[Values],
    rows: usize,
) -> PyResult<Vec<f64>> {
    let binding = match names {
        Some(names) => schema.bind_names(names),
        None => schema.bind_positions(columns.len()),
    };
    let mut encoded = vec![0.0; rows * schema.width()];
    for (position, (values, column)) in columns
        .iter()
        .zip(binding.map_err(value_error)?)
        .enumerate()
    {
        let Some(column) = column else { continue };
        let cells: Box<dyn Iterator<Item = Cell>> = match values {
            Values::Numbers(numbers) => Box::new(numbers.as_slice()?.iter().map(|&x| {
                if x.is_nan() {
                    Cell::Missing
                } else {
                    Cell::Number(x)
                }
            })),
            Values::Text(words) => Box::new(
                words
                    .iter()
                    .map(|word| word.as_deref().map_or(Cell::Missing, Cell::Text)),
            ),
        };
        for (index, (cell, row)) in cells
            .zip(encoded.chunks_exact_mut(schema.width()))
            .enumerate()
        {
            schema.encode(column, cell, row).map_err(|error| {
                let column = names.map_or(position.to_string(), |names| {
                    format!("{:?}", names[position])
                });
                value_error(format!(
                    "row {index} (counted from 0), column {column}: {error}"
                ))
            })?;
        }
    }
    Ok(encoded)
}
