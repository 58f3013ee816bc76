//! CSV files for methods in other languages: our folds go out, and their scores come in.

use std::collections::BTreeMap;
use std::io::{self, Write};

use csv::{ReaderBuilder, StringRecord, Trim};
use twinsvm::Dataset;

use super::{Bench, FoldResult};
use crate::{Error, Measure};

impl Bench {
    /// Writes a data set as our methods see it, all in numbers. The columns are `row`, `fold` and
    /// `class`, each from 1; `class_RATE` for each rate of noise above 0; `weight` if rows have
    /// one; and the features `x1`, `x2` and so on, which are not yet scaled.
    pub fn write_folds(&self, dataset: &str, data: &Dataset, out: impl Write) -> io::Result<()> {
        let split = &self.splits[self.position_of(dataset, data).map_err(io::Error::other)?];
        let rates = self.protocol().noise.iter().filter(|&&noise| noise > 0.0);
        let noisy: Vec<Vec<u32>> = rates.clone().map(|&noise| split.noisy_ids(noise)).collect();
        let mut header = ["row", "fold", "class"].map(String::from).to_vec();
        header.extend(rates.map(|noise| format!("class_{noise}")));
        header.extend(data.weights().map(|_| "weight".to_owned()));
        header.extend((1..=data.rows().width()).map(|column| format!("x{column}")));

        let mut writer = csv::WriterBuilder::new()
            .has_headers(false)
            .from_writer(out);
        writer.write_record(&header)?;
        for (row, fold) in split.folds().into_iter().enumerate() {
            let ids = std::iter::once(data.ids()).chain(noisy.iter().map(Vec::as_slice));
            let classes: Vec<u32> = ids.map(|ids| ids[row] + 1).collect();
            let weight = data.weights().map(|weights| weights[row]);
            let features = (0..data.rows().width()).map(|column| data.rows().get(row, column));
            let numbers: Vec<f64> = weight.into_iter().chain(features).collect();
            writer.serialize((row + 1, fold + 1, classes, numbers))?;
        }
        writer.flush()
    }

    /// Enters the methods of a CSV file with a header and a line for each fold. It needs the
    /// columns `dataset`, `fold` (from 1) and one for each metric, and `noise` if there is any.
    /// `method` may replace the name given here, and `train_seconds` adds times. Other columns
    /// are ignored.
    pub fn read_scores(&mut self, method: &str, file: &[u8]) -> Result<(), Error> {
        let mut reader = ReaderBuilder::new()
            .trim(Trim::All)
            .flexible(true)
            .from_reader(file);
        let header = Header::new(reader.headers().map_err(Error::setting)?);
        let protocol = self.protocol();
        let mut needed = vec!["dataset".to_owned(), "fold".to_owned()];
        needed.extend(protocol.metrics.iter().map(|measure| measure.key()));
        needed.extend((protocol.noise != [0.0]).then(|| "noise".to_owned()));
        if let Some(absent) = needed.iter().find(|name| !header.0.contains(name)) {
            return Err(Error::Setting(format!(
                "there is no column {absent:?}: the first line must name at least {}, with commas between",
                needed.join(",")
            )));
        }
        let mut results = Vec::new();
        for record in reader.records() {
            let record = record.map_err(Error::setting)?;
            // Spreadsheets save their empty rows.
            if record.iter().all(str::is_empty) {
                continue;
            }
            let result = header.result(&record, method, &protocol.recorded());
            let result = result.and_then(|result| self.check_result(&result).map(|()| result));
            let at_line = |error| Error::Setting(format!("line {}: {error}", line(file, &record)));
            results.push(result.map_err(at_line)?);
        }
        if results.is_empty() {
            return Err(Error::setting("there are no scores below the header"));
        }
        self.add_results(&results)
    }
}

/// A record's line, from 1. Its position is where the one before ended, which may be before an
/// empty line or within a CRLF.
fn line(file: &[u8], record: &StringRecord) -> usize {
    let start = record
        .position()
        .map_or(0, |position| position.byte() as usize);
    let breaks = file[start..]
        .iter()
        .take_while(|byte| b"\r\n".contains(byte));
    1 + file[..start]
        .iter()
        .chain(breaks)
        .filter(|&&byte| byte == b'\n')
        .count()
}

/// The names of the columns, spelled as keys.
struct Header(Vec<String>);

impl Header {
    fn new(names: &StringRecord) -> Self {
        let key = |name: &str| name.to_lowercase().replace(['-', ' '], "_");
        Self(names.iter().map(key).collect())
    }

    fn result(
        &self,
        record: &StringRecord,
        method: &str,
        measures: &[Measure],
    ) -> Result<FoldResult, Error> {
        if record.len() != self.0.len() {
            let (found, expected) = (record.len(), self.0.len());
            return Err(Error::Setting(format!(
                "there are {found} fields, but the header has {expected}"
            )));
        }
        let text = |name: &str| record.get(self.0.iter().position(|key| key == name)?);
        let number = |name: &str| match text(name) {
            None | Some("" | "NA") => Ok(None),
            Some(text) => match text.parse::<f64>() {
                Ok(value) => Ok((!value.is_nan()).then_some(value)),
                Err(_) => Err(Error::Setting(format!(
                    "{name} must be a number, not {text:?}"
                ))),
            },
        };
        let fold = number("fold")?.filter(|&fold| fold >= 1.0 && fold.fract() == 0.0);
        let fold = fold.ok_or_else(|| Error::setting("folds are whole numbers, counted from 1"))?;
        let mut scores = BTreeMap::new();
        for &measure in measures {
            scores.extend(number(&measure.key())?.map(|score| (measure, score)));
        }
        Ok(FoldResult {
            method: text("method").unwrap_or(method).to_owned(),
            dataset: text("dataset").unwrap_or_default().to_owned(),
            noise: number("noise")?.unwrap_or(0.0),
            fold: fold as usize - 1,
            scores,
            train_seconds: number("train_seconds")?,
        })
    }
}
