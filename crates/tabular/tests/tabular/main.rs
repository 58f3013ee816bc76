//! Files as people save them, and as they go wrong.

mod categories;
mod columns;
mod declared;
mod formats;
mod fuzz;
mod large;
mod later;
mod notation;
mod passes;
mod sparse;

use std::io::{Cursor, Write};

use tabular::{Batch, Choices, Error, Labels, Opening, Reading, Survey, Table};
use twinsvm::schema::Schema;

fn open(bytes: impl AsRef<[u8]>, opening: &Opening) -> Result<Table, Error> {
    Table::from_reader("f", Cursor::new(bytes.as_ref().to_vec()), opening)
}

/// Both passes over a training file.
fn train_with(bytes: impl AsRef<[u8]>, choices: &Choices) -> Result<(Survey, Batch), Error> {
    let mut table = open(bytes, &Opening::default())?;
    let survey = table.survey(choices)?;
    let (all, _) = table.load(&survey.schema, Labels::Required)?;
    Ok((survey, all))
}

fn train(bytes: impl AsRef<[u8]>) -> Result<(Survey, Batch), Error> {
    train_with(bytes, &Choices::default())
}

/// A later file, read by the schema of a training file.
fn apply(schema: &Schema, bytes: impl AsRef<[u8]>) -> Result<(Batch, Reading), Error> {
    let opening = Opening {
        schema: Some(schema),
        read_once: true,
        ..Opening::default()
    };
    open(bytes, &opening)?.load(schema, Labels::Unused)
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, parts: &[&str]) {
    let message = result.err().expect("the file was accepted").to_string();
    for part in parts {
        assert!(message.contains(part), "{message:?} lacks {part:?}");
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A header and `count` rows.
fn table(header: &str, count: usize, row: impl Fn(usize) -> String) -> String {
    (0..count).fold(format!("{header}\n"), |text, i| text + &row(i) + "\n")
}

/// A measurement that follows no pattern.
fn noise(i: usize) -> f64 {
    (i * i * 7919 % 1009) as f64 + 0.25
}
