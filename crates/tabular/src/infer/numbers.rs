//! The notation, fill value and indicators of a column of numbers or dates.

use twinsvm::schema::{Cell, Column, Extra, Notation, Role};

use super::association::Association;
use super::facts::{ColumnFacts, Decision, Text};
use super::profile::weighted_mean;
use crate::error::Fault;

/// The cycles of a date, and their lengths in days.
const CYCLES: [Extra; 3] = [Extra::Month, Extra::Weekday, Extra::Hour];
const CYCLE_DAYS: [f64; 3] = [365.25, 7.0, 1.0];

impl ColumnFacts<'_> {
    pub fn numbers(&self, texts: &[Text], dates: bool) -> Result<Decision, Fault> {
        let (table, clues) = (self.table, &self.census.clues);
        let settle = |kept: &Notation| kept.in_table(clues, table.marks, table.conventions);
        let kept = match table.earlier {
            Some(columns) => columns[self.position].notation.clone(),
            None if dates => settle(&Notation::Date { order: None }),
            None => Notation::of_numbers(clues, table.marks, table.conventions),
        };
        let notation = settle(&kept);
        let read = |cell, line| {
            notation
                .value(cell, CYCLES)
                .map_err(|cause| Fault::new(cause).line(line))
        };

        let mut counted = Vec::new();
        for text in texts {
            let value = read(Cell::Text(text.text), text.line)?;
            counted.extend(value.map(|(value, _)| (value, text.count as f64)));
        }
        let (mut values, mut phases) = (self.profile.numbers.clone(), Vec::new());
        for (row, text, _) in &self.profile.texts {
            let value = read(Cell::Text(text), table.sample[*row].line)?;
            values[*row] = value.map_or(f64::NAN, |(value, _)| value);
            phases.extend(
                value
                    .filter(|_| dates)
                    .map(|(_, phases)| (phases, table.sample[*row].class)),
            );
        }
        let rows = || values.iter().zip(table.sample);
        let present = rows().filter(|(value, _)| !value.is_nan());
        let present = present.map(|(&value, row)| (value, row.weight));
        let fill =
            weighted_mean(present.clone()).or_else(|| weighted_mean(counted.iter().copied()));
        if fill.is_none() && self.census.counts.is_some() {
            return Ok(self.empty());
        }

        let mut extras = Vec::new();
        let gaps = rows().map(|(value, row)| (usize::from(value.is_nan()), row.class));
        if values.iter().any(|value| value.is_nan()) && Association::new(gaps).is_real() {
            extras.push(Extra::Missing);
        }
        if dates {
            let days = || present.clone().map(|(value, _)| value);
            let first = days().fold(f64::MAX, f64::min);
            let span = days().fold(f64::MIN, f64::max) - first;
            for (i, cycle) in CYCLES.into_iter().enumerate() {
                let turns = span / CYCLE_DAYS[i];
                let cyclic =
                    Association::new(phases.iter().map(|(phases, class)| (phases[i], *class)));
                // Over few turns a trend looks like a cycle, but as many stretches of time explain it better.
                let stretch = |day: f64| ((day - first) / span * cycle.width() as f64) as usize;
                let dated = rows().filter(|(day, _)| !day.is_nan());
                let trend = || Association::new(dated.map(|(&day, row)| (stretch(day), row.class)));
                if turns > 1.5 && cyclic.is_real() && (turns > 10.0 || cyclic.exceeds(&trend())) {
                    extras.push(cycle);
                }
            }
        }
        let column = Column {
            notation: kept,
            extras,
            ..self.column(Role::Number { fill })
        };
        let note = note(&column);
        Ok((column, note))
    }
}

fn note(column: &Column) -> Option<String> {
    let mut parts = Vec::new();
    match &column.notation {
        Notation::Date { order } => {
            parts.push("read as dates".to_owned());
            parts.extend(order.map(|order| format!("{order:?} first").to_lowercase()));
        }
        Notation::Number { marks, unit } => {
            for (groups, example) in [(marks.point_groups, "1.000"), (marks.comma_groups, "1,000")]
            {
                parts.extend((groups == Some(true)).then(|| format!("reads {example} as 1000")));
            }
            parts.extend((unit == "%").then(|| "reads 50% as 0.5".to_owned()));
        }
    }
    let extras: Vec<_> = column.extras.iter().map(|extra| extra.name()).collect();
    if !extras.is_empty() {
        parts.push(format!("has indicators for: {}", extras.join(", ")));
    }
    (!parts.is_empty()).then(|| parts.join(", "))
}
