//! The paper's feature maps, from rows that come in one batch or in many.

use linalg_core::Spread;

use super::landmarks::Shortlist;
use super::{FeatureMap, Scaler};
use crate::params::Size;
use crate::schema::Schema;
use crate::{Dataset, Error, Label, Params, Result};

/// What a scaler and landmarks need to know of the rows so far.
#[derive(Default)]
pub(crate) struct Census {
    spread: Option<Spread>,
    /// In its place for rows of length 1: the weight of all rows, and of those that have each column.
    presence: (f64, Vec<f64>),
    shortlist: Shortlist,
}

impl Census {
    pub(crate) fn map_of(params: &Params, data: &Dataset) -> Result<FeatureMap> {
        let mut census = Self::default();
        census.add(params, data)?;
        census.map(params, data.schema)
    }

    pub(crate) fn add(&mut self, params: &Params, data: &Dataset) -> Result<()> {
        let rows = data.rows();
        if params.scale.has_unit_rows() {
            rows.check_finite()?;
            let (total, presence) = &mut self.presence;
            presence.resize(rows.width(), 0.0);
            for row in 0..rows.len() {
                let weight = data.weight(row);
                *total += weight;
                rows.each_nonzero(row, |column, _| presence[column] += weight);
            }
        } else {
            let more = Spread::of_rows(rows, data.weights())?;
            self.spread = Some(match self.spread.take() {
                Some(spread) => spread.merged(&more, 1.0),
                None => more,
            });
        }
        if !params.is_linear() {
            self.shortlist.add(params, data);
        }
        Ok(())
    }

    pub(crate) fn map(self, params: &Params, schema: Option<&Schema>) -> Result<FeatureMap> {
        let scaler = match (self.spread, self.presence) {
            (Some(spread), _) => Scaler::new(params.scale, spread, schema)?,
            (None, (0.0, _)) => return Err(Error::Empty),
            (None, (total, presence)) => Scaler::of_presence(params.scale, total, &presence),
        };
        let width = scaler.mean.len();
        let Some(kernel) = params.kernel_function(width) else {
            return FeatureMap::new(scaler, None);
        };
        let chosen = self.shortlist.choose(params, width);
        let landmarks = chosen.rows();
        params.form(Size::new(
            landmarks.len(),
            self.shortlist.classes().len(),
            landmarks.len(),
        ))?;
        let map = FeatureMap::new(scaler, Some((kernel, landmarks)))?;
        Ok(map.founded_on(self.shortlist.classes().map(Label::checksum)))
    }
}
