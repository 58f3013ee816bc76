//! Standard output and standard error, either of which may be closed or full.

use std::fmt;
use std::io::{self, Write};

use anyhow::{Context, Result};
use clap::Args;
use serde_json::Value;

/// The program at the other end of the pipe, such as `head`, has all it wants. No failure.
#[derive(Debug)]
pub struct ReaderLeft;

impl fmt::Display for ReaderLeft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("standard output was closed")
    }
}

impl std::error::Error for ReaderLeft {}

pub fn print(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Err(ReaderLeft.into()),
        written => written.context("cannot write to standard output"),
    }
}

/// Writes a line to standard error. If that fails there is nobody left to tell.
pub fn tell(kind: &str, message: &str) {
    let _ = writeln!(io::stderr(), "{kind}: {}", printable(message));
}

/// Text from a file, with its line breaks and terminal codes made visible and harmless.
pub fn printable(text: &str) -> String {
    let mut safe = String::new();
    for c in text.chars() {
        match c.is_control() {
            true => safe.extend(c.escape_default()),
            false => safe.push(c),
        }
    }
    safe
}

/// `count` of a noun that takes an s.
pub fn counted(count: impl fmt::Display, noun: &str) -> String {
    let count = count.to_string();
    let plural = if count == "1" { "" } else { "s" };
    format!("{count} {noun}{plural}")
}

pub fn percent(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}

/// Lines of aligned columns: the first to the left, the others to the right.
pub fn aligned(rows: &[Vec<String>]) -> Vec<String> {
    let length = |row: &Vec<String>, column: usize| row[column].chars().count();
    let width = |column| {
        rows.iter()
            .map(|row| length(row, column))
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let pad = |(column, (cell, &width)): (usize, (&String, &usize))| match column {
        0 => format!("{cell:<width$}"),
        _ => format!("  {cell:>width$}"),
    };
    let line = |row: &Vec<String>| row.iter().zip(&widths).enumerate().map(pad).collect();
    rows.iter().map(line).collect()
}

/// The form of a command's report.
#[derive(Args)]
pub struct Reporting {
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
}

impl Reporting {
    pub fn print(&self, lines: &[String], json: &Value) -> Result<()> {
        if self.json {
            return print(&format!("{json:#}\n"));
        }
        print(
            &lines
                .iter()
                .map(|line| printable(line) + "\n")
                .collect::<String>(),
        )
    }

    /// Reports work that is already saved. Failing now would invite the caller to do it twice.
    pub fn print_done(&self, lines: &[String], json: &Value) {
        match self.print(lines, json) {
            Err(error) if !error.is::<ReaderLeft>() => {
                tell("note", &format!("saved, but {error:#}"))
            }
            _ => {}
        }
    }
}
