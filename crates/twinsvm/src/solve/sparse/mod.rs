//! Linear models on sparse rows: the same objectives, solved by passes over the non-zeros.
//!
//! Planes that share their rows go through those passes together.

mod dual;
mod hinge;
mod squares;

use std::array::from_fn;

use linalg_core::conjugate::{Column, Design, Lanes, Lengths, Regressions};
use linalg_core::{OwnedRows, Spread, parallel};

use self::dual::Dual;
use super::objective::{LINEAR_FLOOR, class_factors};
use super::plane::{Report, Solution};
use super::role::Role;
use crate::features::Scaler;
use crate::params::Loss;
use crate::progress::Meter;
use crate::{Dataset, FeatureMap, Params, Penalties, Result, Rows, Scale};

/// From this many columns on, a solver's vectors weigh on the memory.
const LONG_VECTOR: usize = 1 << 18;

/// A plane to find.
#[derive(Clone, Copy)]
struct Wanted<'a> {
    role: Role,
    penalties: Penalties,
    /// A plane near it, in the model's frame.
    start: Option<&'a [f64]>,
    /// Its place among all that are solved.
    place: usize,
}

impl Wanted<'_> {
    fn ridge(&self) -> f64 {
        self.role.ridge(self.penalties)
    }

    fn has_ridge(&self) -> bool {
        self.ridge() > 0.0
    }

    /// The value that the rows of a class should have.
    fn target(&self, class: usize) -> f64 {
        match class == self.role.own {
            true => 0.0,
            false => self.role.target(),
        }
    }

    /// What their loss is multiplied by.
    fn push(&self, class: usize) -> f64 {
        match class == self.role.own {
            true => 1.0,
            false => self.role.push(self.penalties),
        }
    }
}

/// Spare lanes repeat the last plane.
fn lanes<'a, const L: usize>(wanted: &[Wanted<'a>]) -> [Wanted<'a>; L] {
    from_fn(|lane| wanted[lane.min(wanted.len() - 1)])
}

/// The planes in bundles of at most `most`. An even number keeps two threads equally busy.
fn bundles<'w, 'a>(wanted: &'w [Wanted<'a>], most: usize) -> Vec<&'w [Wanted<'a>]> {
    let multiple = if wanted.len() > 4 { 2 } else { 1 };
    let count = wanted.len().div_ceil(most).next_multiple_of(multiple);
    wanted.chunks(wanted.len().div_ceil(count)).collect()
}

/// For each set of penalties, the plane of each role. `near` is empty, or has a start for each role.
pub(super) fn solve(
    params: &Params,
    map: &FeatureMap,
    data: &Dataset,
    (roles, near): (&[Role], &[Vec<f64>]),
    path: &[Penalties],
) -> Result<Vec<Vec<Solution>>> {
    let wanted = |place: usize| Wanted {
        role: roles[place % roles.len()],
        penalties: path[place / roles.len()],
        start: near.get(place % roles.len()).map(Vec::as_slice),
        place,
    };
    let mut all: Vec<Wanted> = (0..path.len() * roles.len()).map(wanted).collect();
    let rivalry = |wanted: &Wanted| {
        let Role { own, other } = wanted.role;
        (
            other.map(|other| (own.min(other), own.max(other))),
            wanted.has_ridge(),
        )
    };
    all.sort_by_key(rivalry);
    let groups: Vec<&[Wanted]> = all.chunk_by(|a, b| rivalry(a) == rivalry(b)).collect();
    let converted = (!data.rows().is_sparse()).then(|| OwnedRows::sparse(data.rows()));
    let source = Source {
        params,
        map,
        data,
        rows: converted.as_ref().map_or(data.rows(), OwnedRows::rows),
        members: data.members(),
        factors: class_factors(data.class_weights().into_iter(), params.is_balanced()),
        meter: data.meter("solving planes", all.len()),
    };
    let solved = parallel::map(groups.len(), usize::MAX, |group| {
        source.solve(groups[group])
    });
    let solved = solved.into_iter().collect::<Result<Vec<_>>>()?;
    let mut solved: Vec<_> = all.iter().zip(solved.into_iter().flatten()).collect();
    solved.sort_by_key(|(wanted, _)| wanted.place);
    let mut solved = solved.into_iter().map(|(_, solution)| solution);
    Ok(path
        .iter()
        .map(|_| solved.by_ref().take(roles.len()).collect())
        .collect())
}

struct Source<'a> {
    params: &'a Params,
    map: &'a FeatureMap,
    data: &'a Dataset<'a>,
    rows: Rows<'a>,
    members: Vec<Vec<usize>>,
    /// By class.
    factors: Vec<f64>,
    meter: Meter<'a>,
}

/// What is known of each of the rows that some planes share.
struct Group<'a> {
    source: &'a Source<'a>,
    classes: Vec<usize>,
    weights: Vec<f64>,
    /// What the row is multiplied by.
    factors: Vec<f64>,
}

impl Group<'_> {
    /// For each row, what its loss is multiplied by.
    fn costs<const L: usize>(&self, lanes: [Wanted; L]) -> Vec<Lanes<L>> {
        let cost = |(&class, weight): (_, &f64)| lanes.map(|lane| weight * lane.push(class));
        self.classes.iter().zip(&self.weights).map(cost).collect()
    }
}

/// Those rows, for a solver with an unknown for each column.
struct Shared<'a> {
    group: &'a Group<'a>,
    design: Design<'a>,
    /// The model's column behind each of the design's, and whether it bears on the planes.
    columns: Vec<(usize, bool)>,
}

impl Source<'_> {
    /// Solves planes that share their rows, and all have a ridge or all have none.
    fn solve(&self, wanted: &[Wanted]) -> Result<Vec<Solution>> {
        let (data, frame, width) = (self.data, self.map.frame(), self.rows.width());
        let involved = wanted[0].role.classes(self.members.len());
        let mut listed: Vec<usize> = involved
            .flat_map(|class| &self.members[class])
            .copied()
            .collect();
        listed.sort_unstable();
        let classes: Vec<usize> = listed.iter().map(|&row| data.ids()[row] as usize).collect();
        let weigh = |(&row, &class): (_, &usize)| self.factors[class] * data.weight(row);
        let weights: Vec<f64> = listed.iter().zip(&classes).map(weigh).collect();
        let factors: Vec<f64> = listed
            .iter()
            .map(|&row| self.map.row_factor(self.rows, row))
            .collect();
        let mut copy =
            (listed.len() < data.len()).then(|| self.rows.select(listed.iter().copied()));
        let rows = copy.as_ref().map_or(self.rows, OwnedRows::rows);
        let group = &Group {
            source: self,
            classes,
            weights,
            factors,
        };
        if let Some(dual) = Dual::new(group, rows, wanted) {
            return self.each(&bundles(wanted, 16), true, |bundle| match bundle.len() {
                ..=4 => dual.solve::<4>(bundle),
                5..=8 => dual.solve::<8>(bundle),
                _ => dual.solve::<16>(bundle),
            });
        }
        let spread = Spread::of_nonzeros(rows, |row| group.weights[row], |row| group.factors[row])?;

        // The floor is a ridge in the units of these rows' own standard deviations.
        let own =
            (!wanted[0].has_ridge()).then(|| Scaler::new(Scale::Standard, spread.clone(), None));
        let own = own.transpose()?;
        let column = |j: usize| {
            let (unit, anchor, variance) = match &own {
                Some(own) => (own.deviation[j], own.mean[j], own.deviation[j].powi(2)),
                None => (
                    frame.unit[j],
                    frame.origin[j] + frame.anchor[j],
                    spread.scatter[j] / spread.weight,
                ),
            };
            Column {
                penalty: unit * unit,
                anchor,
                offset: spread.mean[j] - anchor,
                variance,
            }
        };
        let bears = |&j: &usize| {
            spread.scatter[j] > 0.0 || spread.mean[j] != 0.0 || column(j).anchor != 0.0
        };
        let mut kept: Vec<usize> = (0..width).filter(bears).collect();
        if kept.is_empty() || (copy.is_none() && 2 * kept.len() > width) {
            kept = (0..width).collect();
        } else {
            copy = Some(
                copy.unwrap_or_else(|| OwnedRows::sparse(self.rows))
                    .narrowed(&kept),
            );
        }
        let shared = Shared {
            group,
            design: Design {
                rows: copy.as_ref().map_or(self.rows, OwnedRows::rows),
                factors: &group.factors,
                columns: kept.iter().copied().map(column).collect(),
            },
            columns: kept.iter().map(|j| (*j, bears(j))).collect(),
        };
        // Where threads share each pass, long vectors side by side would only multiply memory.
        let side_by_side = shared.design.parts() == 1 || kept.len() < LONG_VECTOR;
        self.each(&bundles(wanted, 12), side_by_side, |bundle| {
            match bundle.len() {
                ..=2 => shared.solve::<2>(bundle),
                3..=4 => shared.solve::<4>(bundle),
                _ => shared.solve::<12>(bundle),
            }
        })
    }

    fn each(
        &self,
        bundles: &[&[Wanted]],
        side_by_side: bool,
        solve: impl Fn(&[Wanted]) -> Result<Vec<Solution>> + Sync,
    ) -> Result<Vec<Solution>> {
        let cost = if side_by_side { usize::MAX } else { 0 };
        let solved = parallel::map(bundles.len(), cost, |bundle| {
            let solved = solve(bundles[bundle])?;
            self.meter.advance(solved.len()).map(|()| solved)
        });
        let solved = solved.into_iter().collect::<Result<Vec<_>>>()?;
        Ok(solved.into_iter().flatten().collect())
    }

    /// The report of planes that are this far from their minima.
    fn report(&self, gaps: impl Iterator<Item = f64>, has_ridge: bool, passes: usize) -> Report {
        let gap = gaps.fold(0.0, f64::max);
        Report {
            duality_gap: has_ridge.then_some(gap),
            passes,
            converged: gap <= self.params.tolerance,
            rebuilds: 0,
        }
    }

    /// Whether to stop after this report. It lets the caller cancel.
    fn is_final(&self, report: Report) -> Result<bool, linalg_core::Error> {
        (self.meter.advance(0)).map_err(|_| linalg_core::Error::Cancelled)?;
        Ok(report.converged || report.passes >= self.params.max_passes)
    }
}

/// Planes that go through the rows together.
struct Bundle<'a, const L: usize> {
    shared: &'a Shared<'a>,
    regressions: Regressions<'a, L>,
    /// For each class, the value that its rows should have, which is 0 for a plane's own.
    targets: Vec<Lanes<L>>,
    /// For each row, what its loss is multiplied by.
    costs: Vec<Lanes<L>>,
    has_ridge: bool,
}

impl Shared<'_> {
    fn solve<const L: usize>(&self, wanted: &[Wanted]) -> Result<Vec<Solution>> {
        let Source {
            params,
            map,
            members,
            ..
        } = self.group.source;
        let lanes = lanes::<L>(wanted);
        let (has_ridge, floor) = (
            lanes[0].has_ridge(),
            LINEAR_FLOOR * self.group.weights.iter().sum::<f64>(),
        );
        let bundle = Bundle {
            shared: self,
            regressions: Regressions {
                design: &self.design,
                ridge: lanes.map(|lane| if has_ridge { lane.ridge() } else { floor }),
            },
            targets: (0..members.len())
                .map(|class| lanes.map(|lane| lane.target(class)))
                .collect(),
            costs: self.group.costs(lanes),
            has_ridge,
        };
        let (origin, bias) = (&map.frame().origin, self.columns.len());
        let columns = || self.columns.iter().zip(&self.design.columns).enumerate();
        let mut planes = vec![[0.0; L]; bias + 1];
        // Without a ridge many planes fit alike, and only a start at zero finds the shortest.
        for (lane, start) in lanes.iter().map(|lane| lane.start).enumerate() {
            let Some(start) = start.filter(|_| has_ridge) else {
                continue;
            };
            planes[bias][lane] = start[origin.len()];
            for (place, (&(j, _), column)) in columns().filter(|(_, ((_, bears), _))| *bears) {
                planes[place][lane] = start[j];
                planes[bias][lane] += start[j] * (column.anchor - origin[j]);
            }
        }
        let report = match params.method.loss() {
            Loss::Squares => bundle.least_squares(&mut planes, &bundle.costs)?,
            Loss::ReweightedSquares => bundle.reweighted(&mut planes)?,
            Loss::Hinge => bundle.hinge(&mut planes)?,
        };
        let mut long = vec![vec![0.0; origin.len() + 1]; wanted.len()];
        let mut biases = planes[bias];
        for (place, (&(j, _), column)) in columns() {
            for ((plane, bias), w) in long.iter_mut().zip(&mut biases).zip(planes[place]) {
                plane[j] = w;
                *bias += w * (origin[j] - column.anchor);
            }
        }
        let solution = |(mut plane, bias): (Vec<f64>, f64)| {
            plane[origin.len()] = bias;
            Solution { plane, report }
        };
        Ok(long.into_iter().zip(biases).map(solution).collect())
    }
}

impl<const L: usize> Bundle<'_, L> {
    #[inline(always)]
    fn target(&self, row: usize) -> Lanes<L> {
        self.targets[self.shared.group.classes[row]]
    }

    /// The sum of `term(row, lane)` over the rows.
    fn total(&self, term: impl Fn(usize, usize) -> f64) -> Lanes<L> {
        (0..self.costs.len()).fold([0.0; L], |sum, row| {
            from_fn(|lane| sum[lane] + term(row, lane))
        })
    }

    /// How far each plane is from its minimum, as a share of its `objective`.
    ///
    /// Without a ridge nothing bounds that, so it is the length of the gradient, as a share of
    /// the root of the objective `at_zero`.
    fn gaps(&self, lengths: Lengths<L>, objective: Lanes<L>, at_zero: Lanes<L>) -> Lanes<L> {
        from_fn(|lane| match self.has_ridge {
            true => lengths.bound[lane] / objective[lane].max(f64::EPSILON * at_zero[lane]),
            false => (lengths.estimate[lane] / at_zero[lane]).sqrt(),
        })
    }

    fn report(&self, gaps: Lanes<L>, passes: usize) -> Report {
        (self.shared.group.source).report(gaps.into_iter(), self.has_ridge, passes)
    }

    fn is_final(&self, report: Report) -> Result<bool, linalg_core::Error> {
        self.shared.group.source.is_final(report)
    }
}
