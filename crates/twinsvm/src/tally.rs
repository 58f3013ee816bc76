//! The moments of each class.

use std::sync::Arc;

use linalg_core::{Batch, Change, Moments, RowMap, Spread};

use crate::feature_map::Scaler;
use crate::{Dataset, Error, Label, Result, Scale};

/// All that a least-squares model knows of its rows.
///
/// Updates return a new tally that shares the untouched classes, so a refusal changes nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    /// Sorted.
    pub classes: Vec<Label>,
    pub moments: Vec<Arc<Moments>>,
}

impl Tally {
    pub(crate) fn of(data: &Dataset, map: Option<&dyn RowMap>) -> Result<Self> {
        let meter = data.meter("summing rows", data.len());
        let moments = Batch {
            proceed: &|rows| meter.advance(rows).is_ok(),
            ..data.batch(map)
        }
        .moments()?;
        let present = data
            .classes()
            .iter()
            .zip(moments)
            .filter_map(|(label, moments)| Some((label.clone(), Arc::new(moments?))));
        let (classes, moments) = present.unzip();
        Ok(Self { classes, moments })
    }

    pub(crate) fn with(&self, data: &Dataset, map: Option<&dyn RowMap>) -> Result<Self> {
        let mut tally = self.clone();
        for (label, after) in self.changed(data, map, Change::Add)? {
            tally.set(label, Arc::new(after));
        }
        Ok(tally)
    }

    /// The tally without the rows of `data`, and without a class that they exhaust. Unless the
    /// rows are `known` to have been added, it checks that they can have been.
    pub(crate) fn without(
        &self,
        data: &Dataset,
        map: Option<&dyn RowMap>,
        known: bool,
    ) -> Result<Self> {
        let mut tally = self.clone();
        for (label, after) in self.changed(data, map, Change::Remove)? {
            let never_learned = || Error::NeverLearned(label.clone());
            let class = tally
                .classes
                .binary_search(label)
                .map_err(|_| never_learned())?;
            if !known && !after.is_possible(&tally.moments[class]) {
                return Err(never_learned());
            }
            if after.is_spent(&tally.moments[class]) {
                tally.classes.remove(class);
                tally.moments.remove(class);
            } else {
                tally.moments[class] = Arc::new(after);
            }
        }
        if tally.classes.is_empty() {
            Err(Error::NothingLeft)
        } else {
            Ok(tally)
        }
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
        let mut tally = self.clone();
        for (label, theirs) in other.classes.iter().zip(&other.moments) {
            let Some(mut sum) = self.get(label).cloned() else {
                tally.set(label, theirs.clone());
                continue;
            };
            sum.add(theirs, 1.0);
            if let Some(column) = sum.first_not_finite() {
                return Err(linalg_core::Error::OutOfRange { column }.into());
            }
            tally.set(label, Arc::new(sum));
        }
        Ok(tally)
    }

    /// The tally of only the features that `keep` marks.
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

    /// The scaler of linear moments, which spares a pass over the rows.
    pub(crate) fn scaler(&self, scale: Scale) -> Result<Scaler> {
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
        Scaler::new(scale, spread)
    }

    fn get(&self, label: &Label) -> Option<&Moments> {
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
