//! A model's costs, as a caller would give them.

use std::collections::BTreeMap;

use super::Model;
use crate::Label;

impl Model {
    /// What to give [`Search::costs`](crate::Search::costs), beside the model's parameters, for the
    /// same decision. It is empty unless a cost, a threshold or a metric moved the decision.
    pub fn stated_costs(&self) -> BTreeMap<Label, f64> {
        let costs = self.costs().unwrap_or_default();
        // Balancing gives each class the cost of an even share over its own.
        let shares = costs.iter().map(|cost| cost.recip()).sum::<f64>() / costs.len() as f64;
        if self.params.is_balanced() && (shares - 1.0).abs() < 1e-9 {
            return BTreeMap::new();
        }
        // Costs are kept as logarithms, which blurs their last digits.
        let rounded = |cost: f64| format!("{cost:.11e}").parse().unwrap_or(cost);
        let costs = (self.classes.iter().cloned()).zip(costs.into_iter().map(rounded));
        costs.filter(|(_, cost)| *cost != 1.0).collect()
    }
}
