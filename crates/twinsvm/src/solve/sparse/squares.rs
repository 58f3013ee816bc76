//! Least squares on sparse rows: a plane minimises ½ Σ cost · (f(x) − target)² plus its penalty.

use std::array::from_fn;

use linalg_core::conjugate::Lanes;

use super::Bundle;
use crate::solve::robust::trust;
use crate::{Report, Result};

impl<const L: usize> Bundle<'_, L> {
    /// Moves the planes to the minimum.
    pub(super) fn least_squares(
        &self,
        planes: &mut [Lanes<L>],
        costs: &[Lanes<L>],
    ) -> Result<Report> {
        let (regressions, mut gradient) = (&self.regressions, vec![[0.0; L]; planes.len()]);
        regressions.gradient(
            planes,
            #[inline(always)]
            |row, values| {
                from_fn(|lane| costs[row][lane] * (values[lane] - self.target(row)[lane]))
            },
            &mut gradient,
        );
        let at_zero = self.total(|row, lane| 0.5 * costs[row][lane] * self.target(row)[lane].abs());
        let mut at_start = at_zero;
        if planes.as_flattened().iter().any(|value| *value != 0.0) {
            let (values, penalty) = (
                regressions.values(planes),
                regressions.penalty(planes, planes),
            );
            let loss = self.total(|row, lane| {
                costs[row][lane] * (values[row][lane] - self.target(row)[lane]).powi(2)
            });
            at_start = from_fn(|lane| 0.5 * (loss[lane] + penalty[lane]));
        }
        let mut report = Report::EXACT;
        regressions.descend(planes, gradient, costs, |lengths, fallen| {
            let objective = from_fn(|lane| at_start[lane] - fallen[lane]);
            report = self.report(self.gaps(lengths, objective, at_zero), report.passes + 1);
            self.is_final(report)
        })?;
        Ok(report)
    }

    /// WLSTSVM: fits, gives outlying errors less weight, and fits again.
    pub(super) fn reweighted(&self, planes: &mut [Lanes<L>]) -> Result<Report> {
        let first = self.least_squares(planes, &self.costs)?;
        let (values, mut costs) = (self.regressions.values(planes), self.costs.clone());
        let mut members = vec![Vec::new(); self.targets.len()];
        for (row, &class) in self.shared.group.classes.iter().enumerate() {
            members[class].push(row);
        }
        for rows in members.iter().filter(|rows| !rows.is_empty()) {
            let weights: Vec<f64> = rows
                .iter()
                .map(|&row| self.shared.group.weights[row])
                .collect();
            for lane in 0..L {
                let errors = rows.iter().map(|&row| values[row][lane]).collect();
                for (&row, trust) in rows.iter().zip(trust(errors, Some(&weights))) {
                    costs[row][lane] *= trust;
                }
            }
        }
        Ok(first.and(self.least_squares(planes, &costs)?))
    }
}
