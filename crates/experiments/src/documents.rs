//! A comparison as the files that people read.

use maud::{Html, html};

use crate::chart::CriticalDifference;
use crate::tables::title;
use crate::{Comparison, Ranking, page, table};

impl Comparison {
    /// The tables as Markdown, padded so that they read well on a terminal.
    pub fn markdown(&self) -> String {
        table::markdown(&self.tables())
    }

    /// The tables as LaTeX floats, for a document that loads `graphicx`.
    pub fn latex(&self) -> String {
        table::latex(&self.tables())
    }

    /// Every measurement, as JSON.
    pub fn json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is text") + "\n"
    }

    /// The tables and diagrams as one self-contained page.
    pub fn html(&self) -> String {
        page::page(
            "Twin SVMs compared",
            html! { p { "Stratified ten-fold cross-validation, with seed " (self.protocol.seed) "." } },
            self.markup(),
        )
    }

    /// The tables and diagrams without a page around them, as a notebook shows them.
    pub fn html_fragment(&self) -> String {
        self.markup().into_string()
    }

    pub(crate) fn markup(&self) -> Html {
        let caption = "Lower mean ranks are better. A thick line joins methods that Nemenyi's test \
                       cannot tell apart, and joins all if the test over all methods finds no difference.";
        html! {
            @for table in self.tables() { (table.html()) }
            @for (_, svg) in self.diagrams() { div.narrow { (page::figure(svg, caption)) } }
        }
    }

    /// The file name and SVG of a critical-difference diagram for each ranking. A name holds
    /// whichever of the kernel, the metric and the rate of noise are not the same for all.
    pub fn diagrams(&self) -> Vec<(String, String)> {
        let protocol = &self.protocol;
        let diagram = |ranking: &Ranking| {
            let Ranking {
                scope,
                metric,
                methods,
                test,
                ..
            } = ranking;
            let mut name = "critical-difference".to_owned();
            if let Some(kernel) = scope.kernel.filter(|_| protocol.kernels.len() > 1) {
                name += &format!("-{kernel}");
            }
            if protocol.metrics.len() > 1 {
                name += &format!("-{}", metric.name());
            }
            if protocol.noise.len() > 1 {
                name += &format!("-noise-{}", scope.noise);
            }
            let names = methods.iter().map(ToString::to_string);
            let diagram = CriticalDifference {
                title: title(*scope, &format!("mean ranks by {metric}")),
                ranks: names.zip(test.mean_ranks.iter().copied()).collect(),
                difference: test.critical_difference,
                differ: test.differ,
            };
            (name + ".svg", diagram.svg())
        };
        self.rankings.iter().map(diagram).collect()
    }

    /// The name and text of every file that a saved comparison has.
    pub fn files(&self) -> Vec<(String, String)> {
        let documents = [
            ("tables.md", self.markdown()),
            ("tables.tex", self.latex()),
            ("report.html", self.html()),
            ("results.json", self.json()),
        ];
        let documents = documents.map(|(name, text)| (name.to_owned(), text));
        documents.into_iter().chain(self.diagrams()).collect()
    }
}
