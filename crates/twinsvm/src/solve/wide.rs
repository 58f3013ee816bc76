//! Linear models with far more columns than rows.
//!
//! A plane lies in the span of its rows, so any method can solve for it in coordinates of that
//! span, which are as many as the rows.

use std::sync::Arc;

use linalg_core::{Batch, Embedding, Rows, Spread, evaluate, parallel};

use super::objective::{LINEAR_FLOOR, Objective, class_factors};
use super::plane::Solution;
use super::role::Role;
use super::solver::{Algorithm, Solver};
use crate::features::{Frame, Scaler};
use crate::{Dataset, Params, Penalties, Result, Scale};

/// For each set of penalties, the plane of each role.
pub(super) fn solve(
    params: &Params,
    algorithm: Algorithm,
    frame: &Frame,
    data: &Dataset,
    roles: &[Role],
    path: &[Penalties],
) -> Result<Vec<Vec<Solution>>> {
    let factors = class_factors(data.class_weights().into_iter(), params.is_balanced());
    let members = data.members();
    let rivals: Vec<&[Role]> = roles
        .chunks(if roles.iter().all(|role| role.other.is_some()) {
            2
        } else {
            roles.len()
        })
        .collect();
    let meter = data.meter("solving planes", rivals.len());
    let solved = parallel::map(rivals.len(), usize::MAX, |index| {
        let classes: Vec<usize> = rivals[index][0].classes(members.len()).collect();
        let mut span = Span {
            params,
            frame,
            data,
            rows: Vec::new(),
            groups: Vec::new(),
            weights: Vec::new(),
            classes: classes.len(),
        };
        for (group, &class) in classes.iter().enumerate() {
            span.rows.extend(&members[class]);
            span.groups.resize(span.rows.len(), group as u32);
            span.weights.extend(
                members[class]
                    .iter()
                    .map(|&row| factors[class] * data.weight(row)),
            );
        }
        meter.advance(1)?;
        span.solve(algorithm, path)
    });
    let mut planes: Vec<Vec<Solution>> = path.iter().map(|_| Vec::new()).collect();
    for solved in solved {
        planes
            .iter_mut()
            .zip(solved?)
            .for_each(|(planes, more)| planes.extend(more));
    }
    Ok(planes)
}

/// The rows of the classes that some rival planes share.
struct Span<'a> {
    params: &'a Params,
    frame: &'a Frame,
    data: &'a Dataset<'a>,
    rows: Vec<usize>,
    groups: Vec<u32>,
    weights: Vec<f64>,
    classes: usize,
}

impl Span<'_> {
    fn solve(&self, algorithm: Algorithm, path: &[Penalties]) -> Result<Vec<Vec<Solution>>> {
        let ridges = || {
            path.iter()
                .flat_map(|penalties| [penalties.c3, penalties.c4])
        };
        let floor = LINEAR_FLOOR * self.weights.iter().sum::<f64>();
        let raised = |ridge: f64| if ridge > 0.0 { ridge } else { floor };
        let raised: Vec<_> = path
            .iter()
            .map(|&p| Penalties {
                c3: raised(p.c3),
                c4: raised(p.c4),
                ..p
            })
            .collect();
        if ridges().all(|ridge| ridge > 0.0) {
            return self.solve_in(algorithm, self.frame, &raised);
        }
        // The floor is a ridge in the units of these rows' own standard deviations.
        let own = Spread::of_rows(self.data.select(&self.rows).rows(), Some(&self.weights))?;
        let own = Scaler::new(Scale::Standard, own, None)?;
        let mut planes = self.solve_in(
            algorithm,
            &Frame {
                unit: own.deviation,
                origin: own.mean,
                ..Frame::plain(self.frame.origin.len(), true)
            },
            &raised,
        )?;
        if ridges().any(|ridge| ridge > 0.0) {
            let roles = Role::all(self.classes, self.params.multiclass);
            for ((planes, ridged), &penalties) in planes
                .iter_mut()
                .zip(self.solve_in(algorithm, self.frame, &raised)?)
                .zip(path)
            {
                for ((plane, ridged), role) in planes.iter_mut().zip(ridged).zip(&roles) {
                    if role.ridge(penalties) > 0.0 {
                        *plane = ridged;
                    }
                }
            }
        }
        Ok(planes)
    }

    /// Solves with the ridge in the units of `frame`, and returns planes in the model's frame.
    fn solve_in(
        &self,
        algorithm: Algorithm,
        frame: &Frame,
        path: &[Penalties],
    ) -> Result<Vec<Vec<Solution>>> {
        let (source, len) = (self.data.rows(), self.rows.len());
        let inverse_unit: Vec<f64> = frame.unit.iter().map(|unit| unit.recip()).collect();
        // The anchor goes along as a last row.
        let embedding = Embedding::new(len + 1, source.width(), |row, first, out| {
            let columns = first..first + out.len();
            match self.rows.get(row) {
                Some(&row) => {
                    source.copy_part(row, first, out);
                    out.iter_mut()
                        .zip(&frame.origin[columns.clone()])
                        .for_each(|(value, origin)| *value -= origin);
                }
                None => out.copy_from_slice(&frame.anchor[columns.clone()]),
            }
            out.iter_mut()
                .zip(&inverse_unit[columns])
                .for_each(|(value, inverse)| *value *= inverse);
        })?;
        let mut coordinates = embedding.coordinates();
        let short_frame = Frame {
            anchor: coordinates.split_off(len * (len + 1)),
            ..Frame::plain(len + 1, true)
        };
        let rows = Batch {
            rows: Rows::packed(&coordinates, len + 1),
            groups: &self.groups,
            group_count: self.classes,
            weights: Some(&self.weights),
            ..self.data.batch(None)
        };
        let moments: Vec<_> = rows
            .moments()?
            .into_iter()
            .flatten()
            .map(Arc::new)
            .collect();
        let objective = Objective::plain(&short_frame, &moments);
        let solver = Solver {
            params: self.params,
            algorithm,
            objective,
            rows,
            progress: self.data.progress,
        };
        let mut planes = solver.solve(&Role::all(self.classes, self.params.multiclass), path)?;
        let moved: Vec<f64> = self
            .frame
            .origin
            .iter()
            .zip(&frame.origin)
            .map(|(model, here)| model - here)
            .collect();
        for Solution { plane, .. } in planes.iter_mut().flatten() {
            let mut long = embedding.expand(&plane[..=len]);
            long.iter_mut()
                .zip(&inverse_unit)
                .for_each(|(w, inverse)| *w *= inverse);
            long.push(plane[len + 1]);
            long[moved.len()] = evaluate(&long, &moved);
            *plane = long;
        }
        Ok(planes)
    }
}
