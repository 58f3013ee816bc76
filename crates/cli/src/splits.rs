//! Folds that keep the rows of a group together, or that follow time.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
use clap::Args;
use tabular::{Batch, Choices, Labels, Table};
use twinsvm::schema::Role;
use twinsvm::{Dataset, Split};

const SEARCH_FOLDS: usize = 5;
/// A search skips the first periods, whose models would have too few rows to resemble the last.
const SEARCH_PERIODS: usize = 3;

#[derive(Args)]
#[command(next_help_heading = "Held-out rows")]
pub struct SplitOptions {
    /// Hold out together the rows that share a value of this column, which is then no feature
    #[arg(long, value_name = "COLUMN", conflicts_with = "time")]
    group: Option<String>,
    /// Test only on rows that are later, by this column of dates or numbers, than those trained on
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
}

/// Each row's group or time.
pub struct Keys {
    by_time: bool,
    /// Rising, as in the file.
    lines: Vec<u64>,
    values: Vec<f64>,
    seed: u64,
}

impl SplitOptions {
    /// Reads the column, if one was named. That of the groups joins those that `choices` ignores.
    pub fn read(&self, table: &mut Table, choices: &mut Choices) -> Result<Option<Keys>> {
        let Some(spec) = self.group.as_ref().or(self.time.as_ref()) else {
            return Ok(None);
        };
        let (file, by_time) = (table.name().to_owned(), self.time.is_some());
        let option = if by_time { "--time" } else { "--group" };
        let [name] = &table.echo(std::slice::from_ref(spec))?[..] else {
            bail!("{option} takes a single column");
        };
        let mut own = choices.clone();
        if by_time {
            own.ignore.retain(|ignored| ignored != spec);
            own.keep.push(spec.clone());
        } else {
            choices.ignore.push(spec.clone());
            own.ignore.push(spec.clone());
        }
        let schema = table.survey(&own)?.schema;
        let number = spec.split('-').next().and_then(|n| n.trim().parse().ok());
        let named = (0..schema.columns().len()).filter(|&i| schema.columns()[i].name == *name);
        let column = named.max_by_key(|i| Some(i + 1) == number);
        let place = column
            .filter(|&i| matches!(schema.columns()[i].role, Role::Number { .. }))
            .and_then(|i| schema.place(i));
        ensure!(
            !by_time || place.is_some(),
            "{file}: --time needs a column of dates or numbers that is not the label or the weight, and {spec} is not one"
        );

        let (mut lines, mut values, mut groups) = (Vec::new(), Vec::new(), HashMap::new());
        table.read(&schema, Labels::Required, |batch| {
            let rows = batch.rows()?;
            for row in 0..batch.len() {
                let (line, text) = (batch.line(row).unwrap_or(0), batch.echoed(row)[0].trim());
                let is_missing = match by_time {
                    true => twinsvm::schema::is_gap(text),
                    false => text.is_empty(),
                };
                ensure!(
                    !is_missing,
                    "{file}, line {line}: the {option} column {spec} has no value"
                );
                let next = groups.len() as f64;
                lines.push(line);
                values.push(match place.as_ref().filter(|_| by_time) {
                    Some(place) => rows.get(row, place.start),
                    None => *groups.entry(text.to_owned()).or_insert(next),
                });
            }
            Ok(())
        })?;
        table.echo(&[])?;
        ensure!(
            values.iter().any(|&value| value != values[0]),
            "{file}: every row has the same value in the {option} column {spec}"
        );
        Ok(Some(Keys {
            by_time,
            lines,
            values,
            seed: choices.params.seed,
        }))
    }
}

impl Keys {
    /// Up to `folds` splits of the whole file, given the classes of its rows.
    pub fn of_file(&self, data: &Dataset, folds: usize) -> Vec<Split> {
        self.splits(&self.values, data, folds)
    }

    /// The splits for a search on some of the rows, unless they have only one group or time.
    pub fn for_search(&self, rows: &Batch, data: &Dataset) -> Option<Vec<Split>> {
        let place = |row| {
            self.lines
                .partition_point(|&line| Some(line) < rows.line(row))
        };
        let values: Vec<f64> = (0..rows.len()).map(|row| self.values[place(row)]).collect();
        let mut splits = self.splits(&values, data, SEARCH_FOLDS);
        splits.retain(|split| !split.train.is_empty());
        if self.by_time {
            splits.drain(..splits.len().saturating_sub(SEARCH_PERIODS));
        }
        Some(splits).filter(|splits| !splits.is_empty())
    }

    fn splits(&self, values: &[f64], data: &Dataset, folds: usize) -> Vec<Split> {
        if self.by_time {
            return Split::by_time(values, folds);
        }
        let groups: Vec<u64> = values.iter().map(|&group| group as u64).collect();
        Split::of_folds(&data.grouped_folds(&groups, folds, self.seed))
    }
}
