//! Directions that a run of rows is expected to lie near. Only what a row adds to one is rounded,
//! so the intervals shrink with the clusters. A poor centre costs time, never exactness.

use crate::exact::{ONE, normalise};
use crate::kernels::{Group, Kernel, TILE};
use crate::quantise::{GROUP, Query, quantise_row};

const ROWS_PER_CENTRE: usize = 16;

/// Up to `TILE` unit vectors, for the rows from `first_row` until the next set.
pub struct Centres {
    pub first_row: usize,
    units: Vec<Vec<f32>>,
    codes: Vec<Group>,
    scales: Vec<f32>,
}

/// How a query stands to each centre.
pub struct Bearings {
    pub cosines: [f32; TILE],
    /// At least the length of what is left of the query, once its part along the centre is gone.
    pub sines: [f32; TILE],
}

impl Centres {
    /// The means of the groups that gather round the rows of `sample` that lie farthest apart.
    pub fn of(sample: &[&[f32]], first_row: usize, kernel: Kernel) -> Self {
        let (dim, count) = (sample[0].len(), sample.len().div_ceil(ROWS_PER_CENTRE));
        let count = count.min(TILE);
        let mut closest = vec![(i32::MIN, 0); sample.len()];
        for group in 0..count {
            let farthest = (0..sample.len()).min_by_key(|&row| closest[row].0);
            let seed = sample[farthest.unwrap_or(0)];
            for (closest, row) in closest.iter_mut().zip(sample) {
                *closest = (*closest).max((kernel.similarity(row, seed), group));
            }
        }
        let mut sums = vec![vec![0.0; dim]; count];
        for (&(_, group), row) in closest.iter().zip(sample) {
            for (sum, value) in sums[group].iter_mut().zip(*row) {
                *sum += value;
            }
        }
        let unit = |sum: &Vec<f32>| {
            let mut unit = sample[0].to_vec();
            normalise(sum, &mut unit).ok(); // an empty group has no direction, and any will do
            unit
        };
        Self::new(sums.iter().map(unit).collect(), first_row)
    }

    fn new(units: Vec<Vec<f32>>, first_row: usize) -> Self {
        let (origin, groups) = (vec![0.0; units[0].len()], units[0].len().div_ceil(GROUP));
        let (mut codes, mut own) = (vec![[[0; GROUP]; TILE]; groups], vec![[0; GROUP]; groups]);
        let mut scales = Vec::new();
        for (lane, unit) in units.iter().enumerate() {
            scales.push(quantise_row(unit, &origin, own.as_flattened_mut()).scale);
            for (group, &four) in codes.iter_mut().zip(&own) {
                group[lane] = four;
            }
        }
        Self {
            first_row,
            units,
            codes,
            scales,
        }
    }

    /// The number and the direction of the centre that leaves about the least of a row.
    pub fn closest(&self, unit: &[f32], kernel: Kernel) -> (u8, &[f32]) {
        let row = Query::new(unit.to_vec());
        let products = kernel.products(&self.codes, &row);
        let size = |lane: usize| products[lane].wrapping_sub(row.bias) as f32 * self.scales[lane];
        let best = (0..self.units.len()).max_by_key(|&lane| size(lane).abs().to_bits());
        let best = best.unwrap_or(0);
        (best as u8, &self.units[best])
    }

    pub fn bearings(&self, query: &Query, kernel: Kernel) -> Bearings {
        let (mut cosines, mut sines) = ([0.0; TILE], [0.0; TILE]);
        for (lane, unit) in self.units.iter().enumerate() {
            let cosine = kernel.similarity(unit, &query.unit) as f32 / ONE as f32;
            cosines[lane] = cosine;
            // The margins cover lengths that are not quite 1, and a row's float32 sums.
            sines[lane] = (1.0 - cosine * cosine + 2e-6).max(0.0).sqrt() + 1e-3;
        }
        Bearings { cosines, sines }
    }
}
