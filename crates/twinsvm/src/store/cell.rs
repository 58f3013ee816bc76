//! The moments of each class in one cell. Only the kernel `auto` has several.

use std::sync::Arc;

use linalg_core::{Batch, Change, Moments, RowMap, Show, Spread};

use crate::features::{FeatureMap, Scaler};
use crate::schema::Schema;
use crate::{Dataset, Error, Label, Params, Result};

#[derive(Clone, Debug, Default)]
pub(crate) struct CellMoments {
    /// Sorted.
    pub classes: Vec<Label>,
    pub moments: Vec<Arc<Moments>>,
}

impl CellMoments {
    pub(crate) fn of(data: &Dataset, map: Option<&dyn RowMap>, show: &Show) -> Result<Self> {
        let meter = data.meter("summing rows", data.len());
        let moments = Batch {
            proceed: &|rows| meter.advance(rows).is_ok(),
            ..data.batch(map)
        }
        .moments_showing(show)?;
        let present = data
            .classes()
            .iter()
            .zip(moments)
            .filter_map(|(label, moments)| Some((label.clone(), Arc::new(moments?))));
        let (classes, moments) = present.unzip();
        Ok(Self { classes, moments })
    }

    pub(crate) fn with(&self, data: &Dataset, map: Option<&dyn RowMap>) -> Result<Self> {
        let mut all = self.clone();
        for (label, after) in self.changed(data, map, Change::Add)? {
            all.set(label, Arc::new(after));
        }
        Ok(all)
    }

    pub(crate) fn without(
        &self,
        data: &Dataset,
        map: Option<&dyn RowMap>,
        known: bool,
    ) -> Result<Self> {
        let mut all = self.clone();
        for (label, after) in self.changed(data, map, Change::Remove)? {
            let never_learned = || Error::NeverLearned(label.clone());
            let class = all
                .classes
                .binary_search(label)
                .map_err(|_| never_learned())?;
            if !known && !after.is_possible(&all.moments[class]) {
                return Err(never_learned());
            }
            if after.is_spent(&all.moments[class]) {
                all.classes.remove(class);
                all.moments.remove(class);
            } else {
                all.moments[class] = Arc::new(after);
            }
        }
        Ok(all)
    }

    /// The same moments with no feature of a row of `data` in a shift. A shift starts as the median
    /// of a few rows, which is one of their values; here it moves to the mean.
    pub(crate) fn away_from(mut self, data: &Dataset, map: Option<&dyn RowMap>) -> Self {
        // Kernel features differ in their last digits between passes.
        let tolerance = if map.is_some() { 1e-9 } else { 0.0 };
        for (label, rows) in data.classes().iter().zip(data.members()) {
            let Some(moments) = self.get(label) else {
                continue;
            };
            let (old, mut new) = (&moments.parts().shift, moments.parts().shift.clone());
            for block in rows.chunks(256) {
                for row in data.batch(map).features(block).chunks_exact(old.len()) {
                    for j in (0..old.len())
                        .filter(|&j| (row[j] - old[j]).abs() <= tolerance * old[j].abs())
                    {
                        new[j] = old[j] + moments.mean(j, old[j]);
                    }
                }
            }
            if new != *old {
                self.set(label, Arc::new(moments.shifted_to(new)));
            }
        }
        self
    }

    /// The new moments of the classes that `data` touches.
    fn changed<'d>(
        &self,
        data: &'d Dataset,
        map: Option<&dyn RowMap>,
        change: Change,
    ) -> Result<impl Iterator<Item = (&'d Label, Moments)> + use<'d>> {
        let mut parts: Vec<_> = data
            .classes()
            .iter()
            .map(|label| self.get(label).cloned())
            .collect();
        let meter = data.meter("summing rows", data.len());
        Batch {
            proceed: &|rows| meter.advance(rows).is_ok(),
            ..data.batch(map)
        }
        .update(&mut parts, change)?;
        Ok(data
            .classes()
            .iter()
            .zip(parts)
            .filter_map(|(label, part)| Some((label, part?))))
    }

    pub(crate) fn merged(&self, other: &Self) -> Result<Self> {
        let mut all = self.clone();
        for (label, theirs) in other.classes.iter().zip(&other.moments) {
            let Some(mut sum) = self.get(label).cloned() else {
                all.set(label, theirs.clone());
                continue;
            };
            sum.add(theirs, 1.0);
            if let Some(column) = sum.first_not_finite() {
                return Err(linalg_core::Error::OutOfRange { column }.into());
            }
            all.set(label, Arc::new(sum));
        }
        Ok(all)
    }

    /// The moments of only the features that `keep` marks.
    pub(crate) fn select(&self, keep: &[bool]) -> Self {
        let moments = self
            .moments
            .iter()
            .map(|moments| Arc::new(moments.select(keep)))
            .collect();
        Self {
            classes: self.classes.clone(),
            moments,
        }
    }

    /// The map of moments that were summed without one.
    pub(crate) fn linear_map(
        &self,
        params: &Params,
        schema: Option<&Schema>,
    ) -> Result<FeatureMap> {
        if let Some(column) = self
            .moments
            .iter()
            .find_map(|moments| moments.first_underflow())
        {
            return Err(linalg_core::Error::OutOfRange { column }.into());
        }
        let origin = &self.moments.first().ok_or(Error::Empty)?.parts().shift;
        let mut spread =
            Spread::of_moments(self.moments.iter().map(|moments| (1.0, &**moments)), origin);
        spread
            .mean
            .iter_mut()
            .zip(origin)
            .for_each(|(mean, origin)| *mean += origin);
        FeatureMap::new(Scaler::new(params.scale, spread, schema)?, None)
    }

    pub(crate) fn get(&self, label: &Label) -> Option<&Moments> {
        self.classes
            .binary_search(label)
            .ok()
            .map(|class| &*self.moments[class])
    }

    fn set(&mut self, label: &Label, moments: Arc<Moments>) {
        match self.classes.binary_search(label) {
            Ok(class) => self.moments[class] = moments,
            Err(class) => {
                self.classes.insert(class, label.clone());
                self.moments.insert(class, moments);
            }
        }
    }
}
