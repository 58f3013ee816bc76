//! The ROC, precision–recall and calibration curves.

use twinsvm::{Confusion, Ranking};

use super::{Evaluation, Outputs};
use crate::chart::{Axis, Figure, GREY, INK, Mark, Panel, Point, Series, colour};
use crate::measure::Truth;

/// More curves than this cannot be told apart.
const MOST_CURVES: usize = 10;
/// Points nearer than this to the last one drawn would not show.
const RESOLUTION: f64 = 0.002;
const BINS: usize = 10;
/// A bin with fewer probabilities joins the next, as its frequency would be mostly noise.
const LEAST_IN_BIN: usize = 10;

/// The figure and its caption.
pub(super) fn figure(
    evaluation: &Evaluation,
    truth: &Truth,
    counts: &Confusion,
    rankings: &[(usize, Ranking)],
) -> (Figure, String) {
    let mut drawn: Vec<_> = rankings
        .iter()
        .filter(|(_, ranking)| ranking.auc().is_some())
        .collect();
    let mut caption = match drawn.len() {
        0 => "The ROC and precision–recall curves need rows of two classes.".to_owned(),
        1..=MOST_CURVES => "A curve follows one class against the rest as its threshold falls. A ring marks the model's own decisions.".to_owned(),
        _ => format!("The {MOST_CURVES} largest classes, each against the rest. A ring marks the model's own decisions."),
    };
    drawn.sort_by(|a, b| counts.support(b.0).total_cmp(&counts.support(a.0)));
    drawn.truncate(MOST_CURVES);
    drawn.sort_by_key(|(class, _)| *class);

    let diagonal = Series::new(Mark::Dashes, GREY, [(0.0, 0.0), (1.0, 1.0)]);
    let (mut roc, mut precision, mut legend) = (vec![diagonal.clone()], Vec::new(), Vec::new());
    let total = counts.total();
    for (index, (class, ranking)) in drawn.into_iter().enumerate() {
        let (colour, class) = (colour(index), *class);
        let (predicted, recall) = (predicted(counts, class), counts.recall(class));
        let false_alarms = share(
            predicted - counts.count(class, class),
            total - counts.support(class),
        );
        roc.push(Series::new(
            Mark::Line,
            colour,
            thinned(ranking.roc_curve()),
        ));
        roc.push(Series::new(Mark::Rings, colour, [(false_alarms, recall)]));
        let curve = thinned(steps(&ranking.precision_recall_curve()));
        precision.push(Series::new(Mark::Line, colour, curve));
        let decision = (predicted > 0.0).then(|| (recall, counts.precision(class)));
        precision.push(Series::new(Mark::Rings, colour, decision));
        legend.push((Mark::Line, colour, evaluation.name(class)));
    }
    let mut panels = vec![
        panel("ROC", "False positive rate", "Recall", roc),
        panel("Precision–recall", "Recall", "Precision", precision),
    ];
    if let Outputs::Probabilities(probabilities) = evaluation.outputs {
        let curve = Series::new(Mark::LineAndDots, INK, calibration(probabilities, truth));
        panels.push(panel(
            "Calibration",
            "Predicted probability",
            "How often it was so",
            vec![diagonal, curve],
        ));
        caption += " Probabilities that can be taken at their word lie on the diagonal of the calibration curve.";
    }
    let side = 1140 / panels.len() as u32;
    (
        Figure {
            columns: panels.len(),
            panels,
            panel_size: (side, side.min(440)),
            legend,
        },
        caption,
    )
}

/// The weight of the rows that were predicted as a class.
pub(super) fn predicted(counts: &Confusion, class: usize) -> f64 {
    (0..counts.classes().len())
        .map(|actual| counts.count(actual, class))
        .sum()
}

pub(super) fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

fn panel(title: &str, x: &str, y: &str, series: Vec<Series>) -> Panel {
    Panel {
        title: title.to_owned(),
        subtitle: String::new(),
        x: Axis::linear(x, [0.0, 1.0]),
        y: Axis::linear(y, [0.0, 1.0]),
        series,
    }
}

/// The stairs whose area is the average precision. A straight line between two points would
/// promise a precision that no threshold gives.
fn steps(curve: &[Point]) -> Vec<Point> {
    curve
        .windows(2)
        .flat_map(|pair| [(pair[0].0, pair[1].1), pair[1]])
        .collect()
}

/// The points that show, so that the page's size does not grow with the rows.
fn thinned(mut points: Vec<Point>) -> Vec<Point> {
    let last = points.last().copied();
    points.dedup_by(|next, kept| (next.0 - kept.0).abs() + (next.1 - kept.1).abs() < RESOLUTION);
    points.extend(last);
    points
}

/// The mean probability in each bin, and how often its class was the true one. It pools every
/// class of every row, or of two classes takes the later.
fn calibration(probabilities: &[f64], truth: &Truth) -> Vec<Point> {
    #[derive(Clone, Copy, Default)]
    struct Bin {
        size: usize,
        weight: f64,
        promised: f64,
        happened: f64,
    }
    let width = probabilities.len() / truth.ids.len();
    let mut bins = [Bin::default(); BINS];
    for (row, chances) in probabilities.chunks(width).enumerate() {
        let weight = truth.weight(row);
        for (class, &chance) in chances.iter().enumerate().skip(usize::from(width == 2)) {
            let bin = &mut bins[((chance * BINS as f64) as usize).min(BINS - 1)];
            bin.size += usize::from(weight > 0.0);
            bin.weight += weight;
            bin.promised += weight * chance;
            bin.happened += weight * f64::from(truth.ids[row] as usize == class);
        }
    }
    let mut joined: Vec<Bin> = Vec::new();
    for bin in bins.into_iter().filter(|bin| bin.size > 0) {
        match joined.last_mut() {
            Some(last) if last.size < LEAST_IN_BIN => {
                last.size += bin.size;
                last.weight += bin.weight;
                last.promised += bin.promised;
                last.happened += bin.happened;
            }
            _ => joined.push(bin),
        }
    }
    joined
        .iter()
        .map(|bin| (bin.promised / bin.weight, bin.happened / bin.weight))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calibration_is_the_frequency_in_each_bin() {
        // Twelve rows at a quarter, of which three are so; two at a half join eight at three quarters.
        let chances = [vec![0.25; 12], vec![0.5; 2], vec![0.75; 8]].concat();
        let ids = [vec![1; 3], vec![0; 13], vec![1; 6]].concat();
        let probabilities: Vec<f64> = chances.iter().flat_map(|&p| [1.0 - p, p]).collect();
        let truth = Truth {
            ids,
            weights: None,
            classes: 2,
        };
        assert_eq!(
            calibration(&probabilities, &truth),
            [(0.25, 0.25), (0.7, 0.6)]
        );
    }
}
