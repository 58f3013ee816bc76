//! The options that say how a file and its columns are read.

use std::path::Path;

use anyhow::Result;
use clap::{Args, ValueEnum};
use tabular::{Choices, Opening, Table};
use twinsvm::Params;
use twinsvm::schema::{Conventions, DateOrder, Mark, Schema};

use crate::progress::Bar;

#[derive(Clone, Copy, ValueEnum)]
enum Decimal {
    Point,
    Comma,
}

#[derive(Clone, Copy, ValueEnum)]
enum Dates {
    #[value(name = "day-first")]
    Day,
    #[value(name = "month-first")]
    Month,
    #[value(name = "year-first")]
    Year,
}

#[derive(Args)]
#[command(next_help_heading = "Reading the file")]
pub struct HeaderOption {
    /// Whether delimited text has a header [default: found from the content]
    #[arg(long, value_name = "yes|no", hide_possible_values = true)]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    header: Option<bool>,
    /// The decimal mark, which settles numbers like 1.200 [default: found from the content]
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// The order of dates like 01/02/03 [default: found from the content]
    #[arg(long, value_name = "ORDER")]
    dates: Option<Dates>,
    /// The text's encoding, such as windows-1252 or gbk [default: found from the content]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The first index of a LIBSVM file [default: found from the content]
    #[arg(long, value_name = "0|1", value_parser = clap::value_parser!(u32).range(..=1))]
    index_base: Option<u32>,
}

impl HeaderOption {
    /// Opens a training file, or with a schema a file that will be read once.
    pub fn open(&self, path: &Path, schema: Option<&Schema>, bar: &Bar) -> Result<Table> {
        self.open_as(path, schema, schema.is_some(), bar)
    }

    /// Opens a file that is read several times, or only once so that a pipe is read as it comes.
    pub fn open_as(
        &self,
        path: &Path,
        schema: Option<&Schema>,
        read_once: bool,
        bar: &Bar,
    ) -> Result<Table> {
        let conventions = Conventions {
            decimal: self.decimal.map(|mark| match mark {
                Decimal::Point => Mark::Point,
                Decimal::Comma => Mark::Comma,
            }),
            dates: self.dates.map(|order| match order {
                Dates::Day => DateOrder::Day,
                Dates::Month => DateOrder::Month,
                Dates::Year => DateOrder::Year,
            }),
        };
        let opening = Opening {
            header: self.header,
            schema,
            read_once,
            conventions,
            encoding: self.encoding.as_deref(),
            index_base: self.index_base,
        };
        let mut table = Table::open(path, &opening)?;
        bar.follow(&mut table);
        Ok(table)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reading the file")]
pub struct ColumnOptions {
    /// The label column, by name or by number from 1 [default: the last]
    #[arg(long, value_name = "NAME|NUMBER")]
    label: Option<String>,
    /// Columns to leave out: names, numbers or ranges, such as name,3,7-9
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Columns to use although they look like ids
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    keep: Vec<String>,
    /// Columns to one-hot code although they hold numbers or dates
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    text: Vec<String>,
    /// The column that gives each row its weight; a weight of 2 is the row twice
    #[arg(long, value_name = "NAME|NUMBER")]
    weight: Option<String>,
    #[command(flatten)]
    pub header: HeaderOption,
}

impl ColumnOptions {
    pub fn choices(&self, params: &Params) -> Choices {
        Choices {
            label: self.label.clone(),
            ignore: self.ignore.clone(),
            keep: self.keep.clone(),
            text: self.text.clone(),
            params: params.clone(),
            weight: self.weight.clone(),
            unlabelled: false,
            stream: false,
            roles: None,
        }
    }
}
