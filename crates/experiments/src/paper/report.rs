//! One self-contained page with a run's verdicts, tables and figures.

use maud::{Html, html};
use twinsvm::Kernel;

use super::Reproduction;
use super::claims::{Claim, RULES};
use super::evidence::Verdict;
use super::{sparsity, staying_current, tutorial};
use crate::page::{figure, page};
use crate::protocol::kernel_name;
use crate::table::Table;
use crate::{Chosen, Contender};

const SECTIONS: [(&str, &str); 7] = [
    ("verdicts", "Verdicts"),
    ("crossed", "Crossed lines"),
    ("tables", "Accuracy and time"),
    ("sparsity", "Sparsity"),
    ("current", "Staying current"),
    ("descent", "Gradient descent"),
    ("reading", "Our reading"),
];

impl Reproduction {
    /// The whole run as one page that loads nothing else.
    pub fn html(&self) -> String {
        let comparison = &self.comparison;
        let [crossed, sparse, current, descent] = self.charts().map(|(_, svg)| svg);
        let bodies = [
            self.verdicts(),
            html! {
                p { "One plane cannot part two classes that cross. A twin SVM fits a plane to each \
                     class, and the nearer plane wins." }
                (figure(crossed, "Figure 1. The first draw of 200 training points, scored on fresh \
                                  clean points. Noisy labels have 10% flipped."))
                (self.crossed_lines.table().html())
            },
            html! {
                p { "Stratified ten-fold cross-validation on UCI data. The best of each row is \
                     marked, however small its lead." }
                (comparison.markup())
                details {
                    summary { "The chosen parameters" }
                    @for kernel in [Kernel::Linear, Kernel::Rbf] { (self.parameters(kernel).html()) }
                }
            },
            html! {
                p { "A reduced kernel keeps only some rows as landmarks. The fewer it keeps, the \
                     smaller and faster the model." }
                (figure(sparse, "Figure 2. Gaussian ILSTSVM, whose batch solve gives SMI-ILSTSVM's \
                                 model. 60% of the rows are for training, 20% choose the \
                                 landmarks and 20% test."))
                (sparsity::table(&self.sparsity).html())
            },
            html! {
                p { "The tables time one fit. When rows keep arriving, a refit costs more with each \
                     row seen, while a Sherman–Morrison update does not depend on their number." }
                (figure(current, "Both axes are logarithmic. The paper has no such figure."))
                (staying_current::table(&self.staying_current).html())
            },
            html! {
                p { "LMS steps after each row in the order given, SGD after each row in a shuffled \
                     order, and BGD once a pass." }
                (figure(descent, "Each row's error is taken before its own step."))
                (tutorial::table(&self.tutorial).html())
            },
            our_reading(),
        ];
        page(
            "Twin SVMs, reproduced",
            html! {
                p { "Zhou and Yao's incremental least-squares twin SVM, SMI-ILSTSVM, against TWSVM, \
                     LSTSVM and WLSTSVM. Every result and verdict here was computed in one run, \
                     with seed " (comparison.protocol.seed) "." }
                nav { @for (id, title) in SECTIONS { a href={ "#" (id) } { (title) } " " } }
            },
            html! {
                @for ((id, title), body) in SECTIONS.iter().zip(bodies) {
                    section id=(id) { h2 { (title) } (body) }
                }
            },
        )
    }

    fn verdicts(&self) -> Html {
        let (papers, ours): (Vec<&Claim>, Vec<&Claim>) =
            self.claims.iter().partition(|claim| claim.in_paper);
        let tally = [
            (Verdict::Holds, "hold"),
            (Verdict::Fails, "fail"),
            (Verdict::WithinNoise, "within noise"),
        ];
        html! {
            p { "The paper makes " (papers.len()) " claims. Its own table cells and data set names \
                 were not available, so these verdicts are on " a href="#reading" { "our reading" }
                " of its experiments." }
            div.tally { @for (verdict, name) in tally {
                div class=(tone(verdict)) {
                    b { (papers.iter().filter(|claim| claim.verdict == verdict).count()) } (name)
                }
            } }
            (cards(&papers))
            h3 { "Two questions of our own" }
            (cards(&ours))
            p.note { (RULES) }
        }
    }

    fn parameters(&self, kernel: Kernel) -> Table {
        let comparison = &self.comparison;
        let title = format!(
            "{} kernel: parameters, as powers of two",
            kernel_name(kernel)
        );
        let methods = Contender::all(kernel);
        let names = methods.iter().map(Contender::to_string);
        let mut table = Table::new(title, ["Data set".to_owned()].into_iter().chain(names));
        let powers = |params: Chosen| {
            let values = [
                Some(params.c1),
                Some(params.c3).filter(|&ridge| ridge > 0.0),
                params.gamma,
            ];
            let powers = ["c", "r", "γ"].into_iter().zip(values);
            let powers =
                powers.filter_map(|(name, value)| Some(format!("{name} {}", value?.log2())));
            powers.collect::<Vec<_>>().join(", ").replace('-', "−")
        };
        for shape in &comparison.datasets {
            let cells = methods
                .iter()
                .filter_map(|&method| comparison.cell(&shape.name, kernel, method)?.params);
            table.push([shape.name.clone()].into_iter().chain(cells.map(powers)));
        }
        table.note = "c is both penalties, and r both ridges.".to_owned();
        table
    }
}

/// A verdict's CSS class.
fn tone(verdict: Verdict) -> String {
    verdict.to_string().replace(' ', "-")
}

fn cards(claims: &[&Claim]) -> Html {
    html! {
        div.claims { @for claim in claims {
            article class={ "claim " (tone(claim.verdict)) } {
                span { (claim.verdict) }
                h3 { (claim.claim) }
                @for line in &claim.evidence { p { (line) } }
            }
        } }
    }
}

fn our_reading() -> Html {
    html! {
        p { "Our copy of the paper has its prose, but not its equations, the names of its six data \
             sets or any table cell. The only numbers quoted from it are the 90% and 60% on the \
             crossed lines. These choices are ours:" }
        ul {
            li { "The data sets, all from the UCI Machine Learning Repository (CC BY 4.0), and the \
                  grid within the paper's ranges. Its σ is our γ in exp(−γ‖x − z‖²)." }
            li { "Its 30% is the share of training rows that Gaussian SMI-ILSTSVM takes as \
                  landmarks. " code { "--train-fraction 0.3" } " gives the other reading, in which \
                  every method trains on 30% of the rows." }
            li { "WLSTSVM's weights fall with each error's distance from its class's median, in \
                  units of the median absolute deviation. Chen and Ji's formula was not available." }
            li { "The crossed lines, their noise, and sparsity as 1 − landmarks / rows." }
            li { "Times are those of this library. The paper's came from MATLAB, where the methods \
                  may well rank otherwise." }
        }
    }
}
