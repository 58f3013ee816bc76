//! Every experiment of Zhou and Yao's paper and of the LMS tutorial, on the bundled UCI data.

mod claims;
mod crossed;
mod data;
mod evidence;
mod report;
mod sparsity;
mod staying_current;
mod tutorial;

use serde::Serialize;
use twinsvm::{Dataset, Kernel};

pub use data::TABLE_DATASETS;
use data::dataset;

use crate::table::{self, Table};
use crate::{Comparison, Error, Protocol, Watcher, compare};

/// The results of one run.
#[derive(Serialize)]
pub struct Reproduction {
    #[serde(flatten)]
    comparison: Comparison,
    crossed_lines: crossed::Crossed,
    sparsity: Vec<sparsity::Curve>,
    staying_current: Vec<staying_current::Curve>,
    tutorial: Vec<tutorial::Run>,
    claims: Vec<claims::Claim>,
}

/// Runs every experiment. The tables cover the named data sets, under the linear and the Gaussian
/// kernel; the figures have their own data, and take only the protocol's seed.
///
/// # Errors
///
/// If a name or setting is wrong, or any fit fails.
pub fn reproduce(
    names: &[impl AsRef<str>],
    protocol: &Protocol,
    watcher: Watcher,
) -> Result<Reproduction, Error> {
    let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
    let datasets: Vec<Dataset> = names
        .iter()
        .map(|name| dataset(name))
        .collect::<Result<_, _>>()?;
    let protocol = Protocol {
        kernels: vec![Kernel::Linear, Kernel::Rbf],
        ..protocol.clone()
    };
    let comparison = compare(
        &names.into_iter().zip(&datasets).collect::<Vec<_>>(),
        &protocol,
        watcher,
    )?;
    if let Some(skipped) = comparison.skipped.first() {
        let kernel = skipped.kernel.map_or("", Kernel::name);
        let reason = format!("{kernel} {}: {}", skipped.method, skipped.reason);
        return Err(Error::dataset(&skipped.dataset, reason));
    }

    let crossed_lines = crossed::Crossed::measure(protocol.seed, watcher)?;
    let sparsity = sparsity::measure(protocol.seed, watcher)?;
    let staying_current = staying_current::measure(protocol.seed, watcher)?;
    let tutorial = tutorial::measure(protocol.seed)?;

    let mut claims = claims::of_tables(&comparison);
    claims.extend(claims::of_crossed_lines(&crossed_lines));
    claims.push(claims::of_sparsity(&sparsity));
    claims.push(claims::of_staying_current(&staying_current));
    claims.sort_by_key(|claim| !claim.in_paper);
    Ok(Reproduction {
        comparison,
        crossed_lines,
        sparsity,
        staying_current,
        tutorial,
        claims,
    })
}

impl Reproduction {
    /// Tables 1 to 5, the further tables and the figures' numbers.
    fn tables(&self) -> Vec<Table> {
        let mut tables = self.comparison.tables();
        tables.extend([
            self.crossed_lines.table(),
            sparsity::table(&self.sparsity),
            staying_current::table(&self.staying_current),
            tutorial::table(&self.tutorial),
        ]);
        tables
    }

    /// Every table as Markdown, with the verdicts last.
    pub fn markdown(&self) -> String {
        table::markdown(&self.tables()) + "\n" + &claims::markdown(&self.claims)
    }

    /// Every table as LaTeX floats.
    pub fn latex(&self) -> String {
        table::latex(&self.tables())
    }

    /// The file name and SVG of each figure and critical-difference diagram.
    pub fn figures(&self) -> Vec<(String, String)> {
        let charts = self.charts().map(|(name, svg)| (name.to_owned(), svg));
        charts
            .into_iter()
            .chain(self.comparison.diagrams())
            .collect()
    }

    fn charts(&self) -> [(&'static str, String); 4] {
        [
            ("figure1.svg", self.crossed_lines.figure()),
            ("figure2.svg", sparsity::figure(&self.sparsity)),
            (
                "staying-current.svg",
                staying_current::figure(&self.staying_current),
            ),
            ("tutorial.svg", tutorial::figure(&self.tutorial)),
        ]
        .map(|(name, figure)| (name, figure.svg()))
    }
}
