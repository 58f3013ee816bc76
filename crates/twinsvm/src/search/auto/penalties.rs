//! The ridge of a learned map, and c for the caller's own method.

use linalg_core::parallel;

use super::repeats::Repeats;
use crate::calibration::HeldOut;
use crate::features::Learned;
use crate::search::choice::Goal;
use crate::search::judge;
use crate::search::trial::Trial;
use crate::{Metric, Multiclass, Params, Penalties, Result, Rule};

pub(super) const RIDGE_STEP: f64 = 6.0;
const MOST_RIDGES: usize = 8;

/// A multiple of the ridge of a trial's maps, and how it fared at c = 1.
pub(super) struct Ridge {
    pub factor: f64,
    pub error: f64,
    pub held_out: HeldOut,
}

fn even(c: f64, ridge: f64) -> Penalties {
    Penalties {
        c1: c,
        c2: c,
        c3: ridge,
        c4: ridge,
    }
}

/// How each of these multiples of the maps' ridge fares.
pub(super) fn ridges(trial: &Trial, factors: &[f64], repeats: &Repeats) -> Result<Vec<Ridge>> {
    let path: Vec<_> = factors.iter().map(|&factor| even(1.0, factor)).collect();
    let outcomes = trial.run(&path, &[Rule::Residual])?;
    let errors = parallel::map(outcomes.len(), usize::MAX, |index| {
        repeats.error(&outcomes[index])
    });
    let ridge = |((&factor, error), held_out)| Ridge {
        factor,
        error,
        held_out,
    };
    Ok(factors
        .iter()
        .zip(errors)
        .zip(outcomes)
        .map(ridge)
        .collect())
}

/// Tries the maps' ridge and one step each way, and goes on while the last step gains.
pub(super) fn best_ridge(
    trial: &Trial,
    repeats: &Repeats,
    candidates: &mut usize,
) -> Result<Ridge> {
    let (mut tried, mut factors) = (Vec::new(), vec![RIDGE_STEP, 1.0, RIDGE_STEP.recip()]);
    while !factors.is_empty() {
        tried.extend(ridges(trial, &std::mem::take(&mut factors), repeats)?);
        tried.sort_by(|a, b| a.error.total_cmp(&b.error));
        let best = tried[0].factor;
        if tried[0].error < 0.995 * tried[1].error && tried.len() < MOST_RIDGES {
            let is_new = |factor: &f64| {
                tried
                    .iter()
                    .all(|tried| (tried.factor / factor - 1.0).abs() > 0.1)
            };
            factors.extend(
                [best * RIDGE_STEP, best / RIDGE_STEP]
                    .into_iter()
                    .filter(is_new),
            );
        }
    }
    *candidates += tried.len();
    Ok(tried.swap_remove(0))
}

/// The best of a few values of c, and its held-out margins. The ridge of the trial's maps is to be
/// multiplied by `factor`. Where solving `is_dear`, least squares try only c = 1.
pub(super) fn best_c(
    goal: &Goal,
    trial: &Trial,
    (
        Ridge {
            factor, held_out, ..
        },
        is_dear,
    ): (Ridge, bool),
    repeats: &Repeats,
    candidates: &mut usize,
) -> Result<(Params, HeldOut)> {
    let given = &trial.params;
    let (squares, rule) = (
        given.method.is_incremental(),
        given.rule.unwrap_or_default(),
    );
    let pushes: &[f64] = match is_dear {
        _ if !squares => &[1.0 / 16.0, 0.25, 1.0],
        false => &[1.0, 0.25],
        true => &[1.0],
    };
    let mut known = (squares && rule == Rule::Residual && given.multiclass == Multiclass::Pairs)
        .then_some(held_out);
    let ridge = |c: f64| {
        if given.method.has_ridge() {
            c.sqrt()
        } else {
            0.0
        }
    };
    let mut path: Vec<_> = pushes
        .iter()
        .map(|&c| given.penalties_or(even(c, ridge(c))))
        .collect();
    // A caller who sets c wants the map's own ridge, unless that is set too.
    if given.c1.and(given.c2).is_some() {
        path = vec![given.penalties()];
    }
    let mut best: Option<(f64, Penalties, HeldOut)> = None;
    for &penalties in &path {
        let [c3, c4] = [penalties.c3, penalties.c4].map(Learned::multiple);
        let tested = match known.take_if(|_| {
            Penalties {
                c3,
                c4,
                ..penalties
            } == even(1.0, 1.0)
        }) {
            Some(known) => known,
            None => {
                *candidates += 1;
                trial
                    .run(
                        &[Penalties {
                            c3: factor * c3,
                            c4: factor * c4,
                            ..penalties
                        }],
                        &[rule],
                    )?
                    .remove(0)
            }
        };
        let merit = match goal.metric(given) {
            _ if path.len() == 1 => 0.0,
            metric @ (Metric::Auc | Metric::AveragePrecision | Metric::LogLoss) => {
                judge::merit(&repeats.fresh(&tested), metric)?
            }
            _ => -repeats.error(&tested),
        };
        if best.as_ref().is_none_or(|best| merit > best.0) {
            best = Some((merit, penalties, tested));
        }
    }
    let (_, penalties, tested) = best.expect("some c was tried");
    Ok((
        given.clone().with_penalties(penalties).rule(rule),
        repeats.fresh(&tested),
    ))
}
