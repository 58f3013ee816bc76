//! Tuning a linear model on wide sparse rows, such as word counts.
//!
//! Every candidate costs passes over the rows, so the search is a short climb: the scaling first,
//! and then the penalties.

use linalg_core::parallel;

use super::choice::Chosen;
use super::folds::{Distinct, Fold};
use super::judge;
use super::trial::Trial;
use crate::calibration::HeldOut;
use crate::features::{Census, text_scale};
use crate::schema::Schema;
use crate::{
    Dataset, Kernel, Method, Metric, Multiclass, OwnedRows, Params, Penalties, Result, Rows, Rule,
    Scale,
};

/// Only the first two are tried on text.
const SCALES: [Scale; 4] = [Scale::Tfidf, Scale::Unit, Scale::None, Scale::Standard];
/// Factors for c and for the ridge.
const STEPS: [(f64, f64); 4] = [(0.25, 1.0), (4.0, 1.0), (1.0, 2.0), (1.0, 0.5)];
/// No more folds are used than hold out this many rows.
const HELD_OUT_ROWS: usize = 1500;
/// A lead is narrow if it is under this share of the median.
const NARROW_LEAD: f64 = 1.0 / 3.0;
const MOST_STEPS: usize = 6;
/// Scores need no more, and each tenfold costs passes.
const TOLERANCE: f64 = 1e-2;

impl Params {
    pub(super) fn tunes_sparse(&self, rows: Rows, schema: Option<&Schema>) -> bool {
        let is_text = || {
            matches!(self.scale, Scale::Auto | Scale::None) && text_scale(rows, schema).is_some()
        };
        match self.is_linear() {
            true => super::is_open(self) && (self.keeps_sparse(rows) || is_text()),
            false => self.is_learned() && self.keeps_sparse(rows),
        }
    }

    /// The parameters that a search starts from on these rows. If they stay sparse, the kernel
    /// `auto` is the linear model, whose classes by default each face the rest.
    pub(crate) fn searching(&self, rows: Rows, schema: Option<&Schema>) -> Self {
        if !self.tunes_sparse(rows, schema) {
            return self.for_rows(rows, schema);
        }
        let linear = self.clone().kernel(Kernel::Linear);
        let linear = linear.multiclass(self.multiclass.or(Multiclass::Rest));
        // A linear model that is given all its penalties is only calibrated.
        match super::is_open(&linear) {
            true => linear,
            false => linear.for_rows(rows, schema),
        }
    }
}

/// The sample without the columns that it lacks, which would only cost time.
pub(super) fn narrowed<'a>(sample: &Dataset<'a>) -> Dataset<'a> {
    let (rows, mut used) = (sample.rows(), vec![false; sample.rows().width()]);
    (0..rows.len()).for_each(|row| rows.each_nonzero(row, |column, _| used[column] = true));
    // The rows stay as wide as it takes to be solved as they will be.
    let is_kept = |&column: &usize| used[column] || column <= crate::limits::MODEST_WIDTH;
    let kept: Vec<usize> = (0..used.len()).filter(is_kept).collect();
    let mut narrow = sample.with_rows(OwnedRows::sparse(rows).narrowed(&kept));
    narrow.schema = None;
    narrow
}

struct Candidate {
    params: Params,
    merit: f64,
    held_out: HeldOut,
}

pub(super) fn tune(given: &Params, metric: Metric, rows: &Distinct) -> Result<Chosen> {
    let data = &rows.data;
    let scales = match given.scale {
        Scale::Auto if text_scale(data.rows(), None).is_some() => &SCALES[..2],
        Scale::Auto => &SCALES[..],
        typed => &[typed],
    };
    let count = if data.len() > 2000 { 3 } else { 5 };
    // The other metrics may rest on the few rows of a rare class.
    let used = match metric {
        Metric::Accuracy => (HELD_OUT_ROWS * count).div_ceil(data.len()).min(count),
        _ => count,
    };
    let folds: Vec<Fold> = rows.folds(given.seed, (used, count), usize::MAX, &[]);
    let meter = &data.meter("tuning", scales.len() + MOST_STEPS);
    let trial = |params: &Params| {
        let loose = params.clone().tolerance(params.tolerance.max(TOLERANCE));
        Trial::new(loose, &folds, meter, |fold| {
            Census::map_of(params, &folds[fold].train)
        })
    };
    let keeping_given = |c: f64, ridge: f64| {
        let takes_ridge = given.method.has_ridge() || given.method == Method::Twsvm;
        let ridge = if takes_ridge { ridge } else { 0.0 };
        given.penalties_or(Penalties {
            c1: c,
            c2: c,
            c3: ridge,
            c4: ridge,
        })
    };
    let start = |scale: Scale| {
        let square = match scale {
            Scale::None => mean_square(data.rows()),
            Scale::Standard => data.rows().width().next_power_of_two() as f64,
            _ => 1.0,
        };
        given
            .clone()
            .scale(scale)
            .with_penalties(keeping_given(1.0, rows.unit * square))
    };
    if folds.is_empty() {
        return Ok(Chosen::untested(&start(scales[0]), None));
    }
    let rules = given.rule.map_or(Rule::ALL.to_vec(), |rule| vec![rule]);
    let (mut best, mut candidates) = (None::<Candidate>, 0);
    let mut offer =
        |outcomes: Vec<HeldOut>, params: &Params, path: &[Penalties]| -> Result<Params> {
            meter.advance(1)?;
            for (index, held_out) in outcomes.into_iter().enumerate() {
                candidates += 1;
                // The start suits most text, so it yields only to a share of a standard error.
                let (merit, errors) = match metric {
                    Metric::Accuracy => (soft_accuracy(&held_out), 0.1),
                    _ => (judge::merit(&held_out, metric)?, 0.5),
                };
                let share = merit.abs().min(1.0);
                let noise = errors * (share * (1.0 - share) / held_out.truth.len() as f64).sqrt();
                if best
                    .as_ref()
                    .is_none_or(|best| merit > best.merit + noise + 1e-12)
                {
                    let params = params.clone().with_penalties(path[index / rules.len()]);
                    let params = params.rule(rules[index % rules.len()]);
                    best = Some(Candidate {
                        params,
                        merit,
                        held_out,
                    });
                }
            }
            Ok(best.as_ref().map_or(params, |best| &best.params).clone())
        };
    let mut leader = start(scales[0]);
    let outcomes = parallel::map(scales.len(), usize::MAX, |index| {
        let params = start(scales[index]);
        trial(&params)?.run(&[params.penalties()], &rules)
    });
    for (params, outcomes) in scales.iter().copied().map(start).zip(outcomes) {
        leader = offer(outcomes?, &params, &[params.penalties()])?;
    }
    let (trial, mut tried) = (trial(&leader)?, vec![leader.penalties()]);
    for _ in 0..MOST_STEPS {
        let (here, known) = (leader.penalties(), tried.len());
        for (push, ridge) in STEPS {
            let next = keeping_given((push * here.c2).min(1.0), ridge * here.c4);
            if !tried.contains(&next) {
                tried.push(next);
            }
        }
        if tried.len() > known {
            leader = offer(
                trial.run(&tried[known..], &rules)?,
                &leader,
                &tried[known..],
            )?;
        }
    }
    meter.advance(MOST_STEPS)?;
    Ok(Chosen {
        params: leader,
        map: None,
        held_out: best.map(|best| best.held_out).unwrap_or_default(),
        candidates,
    })
}

/// Accuracy in which a narrow win or loss counts in part. Good candidates differ in few rows, and
/// this tells them apart with less noise.
fn soft_accuracy(held_out: &HeldOut) -> f64 {
    let lead = |(margins, &truth): (&[f64], &u32)| {
        let (before, from) = margins.split_at(truth as usize);
        let rivals = before.iter().chain(&from[1..]).copied();
        from[0] - rivals.fold(f64::MIN, f64::max)
    };
    let rows = held_out.margins.chunks_exact(held_out.classes);
    let leads: Vec<f64> = rows.zip(&held_out.truth).map(lead).collect();
    let mut sizes: Vec<f64> = leads.iter().map(|lead| lead.abs()).collect();
    let median = *sizes
        .select_nth_unstable_by(leads.len() / 2, f64::total_cmp)
        .1;
    let narrow = (NARROW_LEAD * median).max(f64::MIN_POSITIVE);
    let credit = |(lead, weight): (&f64, &f64)| weight * (lead / narrow).clamp(-1.0, 1.0);
    let total: f64 = leads.iter().zip(&held_out.weights).map(credit).sum();
    0.5 + 0.5 * total / held_out.weights.iter().sum::<f64>()
}

/// The mean squared length of a row, as a power of two.
fn mean_square(rows: Rows) -> f64 {
    let mut sum = 0.0;
    (0..rows.len()).for_each(|row| rows.each_nonzero(row, |_, value| sum += value * value));
    let mean = sum / rows.len() as f64;
    if mean.is_normal() {
        mean.log2().round().exp2()
    } else {
        1.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn narrow_leads_count_in_part() {
        // Leads of 6, 6, −6, 1 and 0, where narrow is under 2.
        let held_out = HeldOut {
            classes: 2,
            margins: vec![3.0, -3.0, -3.0, 3.0, 3.0, -3.0, -0.5, 0.5, 0.0, 0.0],
            truth: vec![0, 1, 1, 1, 0],
            weights: vec![1.0, 1.0, 1.0, 4.0, 1.0],
        };
        assert_eq!(soft_accuracy(&held_out), (1.0 + 1.0 + 3.0 + 0.5) / 8.0);
    }
}
