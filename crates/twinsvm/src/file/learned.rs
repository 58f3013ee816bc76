//! The stored form of what a search learns: a map and a calibration.

use kernels::learned::{Cells, Geometry, LearnedMap, Shape, Warp};
use linalg_core::simd::all_finite;

use super::restore::{Reason, require};
use super::v2::{self, Numbers};
use crate::calibration::{Calibration, Link, Offset};
use crate::features::Learned;

impl<'a> From<&'a Learned> for v2::Learned<'a> {
    fn from(Learned { map, ridge, floor }: &'a Learned) -> Self {
        let warps = map.geometry().warps().iter();
        Self {
            warps: warps
                .map(|warp| (Numbers::of(warp.knots()), Numbers::of(warp.values())))
                .collect(),
            mix: map.geometry().mix().map(Numbers::of),
            boxy: map.geometry().shape() == Shape::Boxy,
            cells: map
                .cells()
                .map(|cells| (Numbers::of(&cells.centres), cells.reach)),
            ridge: *ridge,
            floor: *floor,
        }
    }
}

impl v2::Learned<'_> {
    pub(super) fn restore(self, width: usize, landmarks: Vec<f64>) -> Result<Learned, Reason> {
        let warp =
            |(knots, values): (Numbers, Numbers)| Warp::new(knots.into_vec(), values.into_vec());
        let warps: Vec<Warp> = self.warps.into_iter().map_while(warp).collect();
        require(warps.len() == width, "scales")?;
        require(
            [self.ridge, self.floor]
                .iter()
                .all(|ridge| *ridge > 0.0 && ridge.is_finite()),
            "ridges",
        )?;
        let shape = if self.boxy { Shape::Boxy } else { Shape::Round };
        let geometry = Geometry::new(warps, self.mix.map(Numbers::into_vec), shape)?;
        let cells = self.cells.map(|(centres, reach)| Cells {
            centres: centres.into_vec(),
            reach,
        });
        Ok(Learned {
            map: LearnedMap::new(geometry, cells, landmarks)?,
            ridge: self.ridge,
            floor: self.floor,
        })
    }
}

impl From<&Calibration> for v2::Calibration {
    fn from(
        Calibration {
            params,
            link,
            offsets,
        }: &Calibration,
    ) -> Self {
        Self {
            params: params.into(),
            unit: link.unit,
            slopes: link.slopes,
            offsets: offsets
                .iter()
                .map(|(class, offset)| (*class, offset.bias, offset.lean))
                .collect(),
        }
    }
}

impl TryFrom<v2::Calibration> for Calibration {
    type Error = Reason;

    fn try_from(
        v2::Calibration {
            params,
            unit,
            slopes,
            offsets,
        }: v2::Calibration,
    ) -> Result<Self, Reason> {
        let rises = slopes
            .iter()
            .chain([&unit])
            .all(|value| *value > 0.0 && value.is_finite());
        require(
            rises
                && offsets
                    .iter()
                    .all(|(_, bias, lean)| all_finite(&[*bias, *lean])),
            "probabilities",
        )?;
        let offset = |(class, bias, lean)| (class, Offset { bias, lean });
        Ok(Self {
            params: params.try_into()?,
            link: Link { unit, slopes },
            offsets: offsets.into_iter().map(offset).collect(),
        })
    }
}
