//! The paper's claims, each judged by this run.

use serde::Serialize;
use twinsvm::Kernel;

use super::crossed::{Crossed, METHODS};
use super::evidence::{ALIKE, Gap, Verdict, differences, faster_or_slower};
use super::{sparsity, staying_current};
use crate::Contender::{IlstsvmReduced, Lstsvm, SmiIlstsvm, Twsvm, Wlstsvm};
use crate::stats::mean;
use crate::text::{count, percent};
use crate::{Cell, Comparison, Contender, Measure};

/// A model is sparse when it keeps at most half of its rows.
const SPARSE: f64 = 0.5;

/// A verdict on one part of a claim, and the figures behind it.
type Finding = (Verdict, String);

#[derive(Debug, Serialize)]
pub(super) struct Claim {
    pub claim: &'static str,
    /// False for the questions that we add.
    pub in_paper: bool,
    pub verdict: Verdict,
    pub evidence: Vec<String>,
}

impl Claim {
    /// A claim holds if all its parts do, and fails if any does.
    fn new(claim: &'static str, parts: impl IntoIterator<Item = Finding>) -> Self {
        let (verdicts, mut evidence): (Vec<Verdict>, Vec<String>) = parts.into_iter().unzip();
        if evidence
            .iter()
            .any(|line| line.contains(&Wlstsvm.to_string()))
        {
            evidence.push("This rests on our WLSTSVM weights, not Chen and Ji's.".to_owned());
        }
        let verdict = verdicts.into_iter().min().unwrap_or(Verdict::WithinNoise);
        Self {
            claim,
            in_paper: true,
            verdict,
            evidence,
        }
    }

    fn ours(self) -> Self {
        Self {
            in_paper: false,
            ..self
        }
    }
}

/// The paper's other three methods.
fn rivals(method: Contender) -> impl Iterator<Item = Contender> {
    METHODS.into_iter().filter(move |&rival| rival != method)
}

/// The tables of one kernel.
#[derive(Clone, Copy)]
struct Tables<'a>(&'a Comparison, Kernel);

impl<'a> Tables<'a> {
    fn pairs(self, a: Contender, b: Contender) -> impl Iterator<Item = (&'a Cell, &'a Cell)> {
        let Self(comparison, kernel) = self;
        let cell = move |name, method| comparison.cell(name, kernel, method);
        comparison
            .datasets
            .iter()
            .filter_map(move |shape| cell(&shape.name, a).zip(cell(&shape.name, b)))
    }

    fn accuracy(self, a: Contender, b: Contender, judge: fn(Gap) -> Verdict) -> Finding {
        let accuracies = |cell: &Cell| -> Vec<f64> {
            cell.scores[&Measure::Accuracy]
                .folds
                .iter()
                .flatten()
                .copied()
                .collect()
        };
        let folds = |(a, b)| differences(&accuracies(a), &accuracies(b));
        let gap = Gap::of_folds(&self.pairs(a, b).map(folds).collect::<Vec<_>>());
        (judge(gap), format!("{a} against {b}: {gap}."))
    }

    fn more_accurate(self, a: Contender, b: Contender) -> Finding {
        self.accuracy(a, b, |gap| gap.above(0.0))
    }

    fn faster(self, a: Contender, b: Contender) -> Finding {
        let log_ratio = |(a, b): (&Cell, &Cell)| Some((b.train_seconds? / a.train_seconds?).ln());
        let logs: Vec<f64> = self.pairs(a, b).filter_map(log_ratio).collect();
        let (ratio, wins) = (
            mean(&logs).exp(),
            logs.iter().filter(|&&log| log > 0.0).count(),
        );
        let text = format!(
            "{a} is {} than {b} (ahead on {wins} of {}).",
            faster_or_slower(ratio),
            logs.len()
        );
        (Verdict::of_time_ratio(ratio), text)
    }
}

pub(super) fn of_tables(comparison: &Comparison) -> Vec<Claim> {
    let (linear, gaussian) = (
        Tables(comparison, Kernel::Linear),
        Tables(comparison, Kernel::Rbf),
    );
    vec![
        Claim::new(
            "Linear: SMI-ILSTSVM is the most accurate",
            rivals(SmiIlstsvm).map(|rival| linear.more_accurate(SmiIlstsvm, rival)),
        ),
        Claim::new(
            "Linear: WLSTSVM comes next, ahead of TWSVM and LSTSVM",
            [Twsvm, Lstsvm].map(|rival| linear.more_accurate(Wlstsvm, rival)),
        ),
        Claim::new(
            "Linear: TWSVM and LSTSVM are alike in accuracy",
            [linear.accuracy(Twsvm, Lstsvm, Gap::alike)],
        ),
        Claim::new(
            "Linear: SMI-ILSTSVM trains fastest",
            rivals(SmiIlstsvm).map(|rival| linear.faster(SmiIlstsvm, rival)),
        ),
        Claim::new(
            "Linear: TWSVM trains slowest",
            rivals(Twsvm).map(|rival| linear.faster(rival, Twsvm)),
        ),
        Claim::new(
            "Gaussian: SMI-ILSTSVM trains fastest",
            rivals(SmiIlstsvm).map(|rival| gaussian.faster(SmiIlstsvm, rival)),
        ),
        Claim::new(
            "Gaussian: SMI-ILSTSVM's fewer landmarks cost some accuracy",
            [gaussian.more_accurate(Contender::Ilstsvm, SmiIlstsvm)],
        ),
        Claim::new(
            "Gaussian: WLSTSVM trains slowest",
            rivals(Wlstsvm).map(|rival| gaussian.faster(rival, Wlstsvm)),
        ),
        Claim::new(
            "Gaussian: WLSTSVM's weights buy accuracy",
            [gaussian.more_accurate(Wlstsvm, Lstsvm)],
        ),
        Claim::new(
            "On the same landmarks, Sherman–Morrison beats one batch solve",
            [gaussian.faster(SmiIlstsvm, IlstsvmReduced)],
        )
        .ours(),
    ]
}

pub(super) fn of_crossed_lines(crossed: &Crossed) -> [Claim; 2] {
    let (twsvm, svm) = (
        &crossed.scores(Some(Twsvm)).clean,
        &crossed.scores(None).clean,
    );
    let gap = Gap::of_pairs(&differences(twsvm, svm));
    let clean = format!(
        "TWSVM scores {}% and the SVM {}%: {gap}. The paper has about 90% and 60%.",
        percent(mean(twsvm)),
        percent(mean(svm)),
    );
    // The paper's Figure 1 compares these three.
    let noisy = [Lstsvm, Wlstsvm].map(|rival| {
        let [smi, other] = [SmiIlstsvm, rival].map(|method| &crossed.scores(Some(method)).noisy);
        let gap = Gap::of_pairs(&differences(smi, other));
        (
            gap.above(0.0),
            format!("{SmiIlstsvm} against {rival}: {gap}."),
        )
    });
    [
        Claim::new(
            "Crossed lines: TWSVM beats a linear SVM",
            [(gap.above(0.0), clean)],
        ),
        Claim::new("Crossed lines: SMI-ILSTSVM withstands noise best", noisy),
    ]
}

pub(super) fn of_sparsity(curves: &[sparsity::Curve]) -> Claim {
    let finding = |curve: &sparsity::Curve| {
        let point = curve.largest();
        let gap = Gap::of_pairs(&point.gains);
        let verdict = if point.sparsity >= SPARSE {
            gap.above(-ALIKE)
        } else {
            Verdict::Fails
        };
        let text = format!(
            "{}: {}% sparse, at {gap} against {} landmarks.",
            curve.dataset,
            percent(point.sparsity),
            count(point.most_landmarks),
        );
        (verdict, text)
    };
    Claim::new(
        "Large data: the reduced kernel is sparse at little cost",
        curves.iter().map(finding),
    )
}

pub(super) fn of_staying_current(curves: &[staying_current::Curve]) -> Claim {
    let finding = |curve: &staying_current::Curve| {
        let (point, ratio) = (curve.largest(), curve.largest().speed_up());
        let text = format!(
            "{}: {} at {} rows.",
            curve.setting,
            faster_or_slower(ratio),
            count(point.rows)
        );
        (Verdict::of_time_ratio(ratio), text)
    };
    Claim::new(
        "After every new row, Sherman–Morrison beats a refit",
        curves.iter().map(finding),
    )
    .ours()
}

/// How verdicts are reached, for the reader.
pub(super) const RULES: &str = "A claim holds if all its comparisons do, and fails if any does. \
    A gap in accuracy is a paired mean ± its 95% interval, which must lie wholly on one side: of \
    zero, or of one point for “alike” and “little cost”. For the tables it is the mean over data \
    sets, with the interval widened for overlapping folds. A ratio of times is a geometric mean \
    over data sets, and is within noise below 1.1. Sparse means at least 50%.";

/// A list, as the evidence is too long for a table on a terminal.
pub(super) fn markdown(claims: &[Claim]) -> String {
    let item = |Claim {
                    claim,
                    in_paper,
                    verdict,
                    evidence,
                }: &Claim| {
        let whose = if *in_paper { "" } else { " (our question)" };
        format!(
            "- {claim}{whose}: **{verdict}**.\n  {}\n",
            evidence.join("\n  ")
        )
    };
    let items: String = claims.iter().map(item).collect();
    format!("### Verdicts\n\n{items}\n{RULES}\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Entrant, Protocol, Scores, Shape};

    /// The verdicts on made-up tables, in which `merit` sets accuracy and speed.
    fn verdicts(merit: fn(Contender) -> f64) -> Vec<Verdict> {
        let cell = |kernel, method| Cell {
            dataset: "d".to_owned(),
            kernel: Some(kernel),
            method: Entrant::Ours(method),
            noise: 0.0,
            scores: Scores::by_measure(&vec![
                [(Measure::Accuracy, 0.8 + 0.02 * merit(method))]
                    .into();
                10
            ]),
            nested: [].into(),
            train_seconds: Some((-merit(method)).exp()),
            params: None,
            unconverged_folds: 0,
        };
        let cells = |kernel| {
            Contender::all(kernel)
                .into_iter()
                .map(move |method| cell(kernel, method))
        };
        let shape = Shape {
            name: "d".to_owned(),
            rows: 0,
            features: 0,
            class_rows: vec![],
            landmark_cap: None,
        };
        let comparison = Comparison {
            protocol: Protocol::default(),
            datasets: vec![shape],
            cells: cells(Kernel::Linear).chain(cells(Kernel::Rbf)).collect(),
            skipped: vec![],
            rankings: vec![],
        };
        of_tables(&comparison)
            .iter()
            .map(|claim| claim.verdict)
            .collect()
    }

    #[test]
    fn verdicts_follow_the_measurements() {
        use Verdict::{Fails as F, Holds as H, WithinNoise as N};
        let smi_best =
            verdicts(|method| f64::from(method == SmiIlstsvm) - f64::from(method == Twsvm));
        assert_eq!(smi_best, [H, N, F, H, H, H, F, F, N, H]);
        let weighted_best = verdicts(|method| f64::from(method == Wlstsvm));
        assert_eq!(weighted_best, [F, H, H, F, N, F, N, F, H, N]);
    }
}
