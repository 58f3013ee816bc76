//! The learned feature map.

use std::sync::Arc;

use linalg_core::simd::all_finite;
use linalg_core::{RowMap, Rows, parallel};

use super::averages::Candidates;
use super::basis::Basis;
use super::cells::Cells;
use super::geometry::Geometry;
use super::points::Points;
use crate::Error;

/// A geometry, and as many landmarks in each of its cells.
#[derive(Clone, Debug)]
pub struct LearnedMap {
    geometry: Arc<Geometry>,
    /// Absent if one cell holds every row.
    cells: Option<Cells>,
    /// In the units of the rows, cell after cell.
    landmarks: Vec<f64>,
    maps: Vec<CellMap>,
}

/// The kernel's values of a row at one cell's landmarks.
#[derive(Clone, Debug)]
struct CellMap {
    geometry: Arc<Geometry>,
    landmarks: Basis,
}

impl LearnedMap {
    /// Checks the parts.
    pub fn new(
        geometry: Geometry,
        cells: Option<Cells>,
        landmarks: Vec<f64>,
    ) -> Result<Self, Error> {
        let (width, geometry) = (geometry.width(), Arc::new(geometry));
        let centres = cells.as_ref().map_or(width, |cells| cells.centres.len());
        let sound = [centres, landmarks.len()]
            .iter()
            .all(|len| *len > 0 && len.is_multiple_of(width))
            && landmarks.len().is_multiple_of(centres)
            && all_finite(&landmarks)
            && cells
                .as_ref()
                .is_none_or(|cells| all_finite(&cells.centres) && cells.reach >= 1.0);
        if !sound {
            return Err(Error::Landmarks);
        }
        let placed = geometry.place(Rows::packed(&landmarks, width));
        let map = |points| CellMap {
            geometry: geometry.clone(),
            landmarks: Basis::new(&geometry, points),
        };
        let maps = placed
            .chunks_exact(placed.len() / (centres / width))
            .map(map)
            .collect();
        Ok(Self {
            geometry,
            cells,
            landmarks,
            maps,
        })
    }

    /// The map of these averages, each moved a little, as one may be a row of a grid.
    fn of_averages(
        geometry: Geometry,
        cells: Option<Cells>,
        mut averages: Vec<f64>,
    ) -> Result<Self, Error> {
        for (value, warp) in averages.iter_mut().zip(geometry.warps().iter().cycle()) {
            if let [first, second, ..] = warp.knots() {
                *value += (second - first) * std::f64::consts::PI * 1e-3;
            }
        }
        Self::new(geometry, cells, averages)
    }

    /// Cuts the rows into `cells` cells, and makes up to `landmarks` averages for each.
    pub fn draw(
        geometry: Geometry,
        candidates: Candidates,
        cells: usize,
        landmarks: usize,
    ) -> Result<Self, Error> {
        let (len, width) = (candidates.rows.len(), geometry.width());
        let (placed, landmarks) = (geometry.place(candidates.rows), landmarks.min(len));
        // Small cells overlap more, to have rows enough for their landmarks.
        let overlap = (1.5 * (landmarks * cells) as f64 / len as f64).clamp(1.4, 1.8);
        let Some(cells) = (cells > 1).then(|| Cells::of_rows(&placed, width, cells, overlap))
        else {
            return Self::of_averages(
                geometry,
                None,
                candidates.averages(&placed, &Vec::from_iter(0..len), landmarks),
            );
        };
        let members = cells.members(&placed, width, true);
        let averages = parallel::map(members.len(), usize::MAX, |cell| {
            if members[cell].len() >= landmarks {
                return candidates.averages(&placed, &members[cell], landmarks);
            }
            // A small cell takes its landmarks from the rows that are nearest to its centre.
            let mut nearest = Vec::new();
            let centre = Points::new(&cells.centres[cell * width..][..width], width);
            centre.for_each(&placed, |square| nearest.push((square[0], nearest.len())));
            nearest.select_nth_unstable_by(landmarks - 1, |a, b| a.0.total_cmp(&b.0));
            candidates.averages(
                &placed,
                &Vec::from_iter(nearest[..landmarks].iter().map(|near| near.1)),
                landmarks,
            )
        });
        Self::of_averages(geometry, Some(cells), averages.concat())
    }

    /// The metric.
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// The centres, if there are several cells.
    pub fn cells(&self) -> Option<&Cells> {
        self.cells.as_ref()
    }

    /// The number of cells.
    pub fn cell_count(&self) -> usize {
        self.maps.len()
    }

    /// The landmarks of every cell in turn, in the units of the rows.
    pub fn landmarks(&self) -> Rows<'_> {
        Rows::packed(&self.landmarks, self.geometry.width())
    }

    /// The features of one cell.
    pub fn cell(&self, cell: usize) -> &dyn RowMap {
        &self.maps[cell]
    }

    /// The rows of each cell: those that it learns or, without `overlap`,
    /// those that it scores.
    pub fn members(&self, rows: Rows, overlap: bool) -> Vec<Vec<usize>> {
        const TASK: usize = 2048;
        let Some(cells) = &self.cells else {
            return vec![Vec::from_iter(0..rows.len())];
        };
        let parts = parallel::map(rows.len().div_ceil(TASK), usize::MAX, |task| {
            let placed = self
                .geometry
                .place(rows.range(task * TASK..rows.len().min((task + 1) * TASK)));
            cells.members(&placed, rows.width(), overlap)
        });
        let joined = |cell: usize| {
            let parts = parts.iter().enumerate();
            parts
                .flat_map(|(task, part)| part[cell].iter().map(move |row| task * TASK + row))
                .collect()
        };
        (0..self.maps.len()).map(joined).collect()
    }
}

impl PartialEq for LearnedMap {
    fn eq(&self, other: &Self) -> bool {
        (&self.geometry, &self.cells, &self.landmarks)
            == (&other.geometry, &other.cells, &other.landmarks)
    }
}

impl RowMap for CellMap {
    fn dim(&self) -> usize {
        self.landmarks.len()
    }

    /// A row that is not finite gets features that are not finite.
    fn apply(&self, rows: &[f64], out: &mut [f64]) {
        let mut placed = vec![0.0; rows.len()];
        self.geometry.place_block(rows, &mut placed);
        self.landmarks.kernel(&placed, out);
    }
}
