//! Directions that a run of rows is expected to lie near. Only what a row adds to one is rounded,
//! so the intervals shrink with the clusters. A poor centre costs time, never exactness.

use crate::exact::{ONE, normalise};
use crate::kernels::{Group, Kernel, TILE};
use crate::quantise::{GROUP, Query, quantise_row};

const ROWS_PER_CENTRE: usize = 2;
/// Every centre costs each query a product, so a group must be this much tighter than the whole.
const TIGHTER: f32 = 3.0;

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
    /// The sample's mean, and that of each tight group that holds a fair share of it.
    pub fn of(sample: &[&[f32]], first_row: usize, kernel: Kernel) -> Self {
        let mean = direction_of(sample.iter().copied()).unwrap_or_else(|| sample[0].to_vec());
        let gap = |a: &[f32], b: &[f32]| (1.0 - cosine(a, b, kernel).powi(2)).max(0.0);
        let gaps = sample.iter().map(|row| gap(row, &mean));
        let tight = gaps.sum::<f32>() / sample.len() as f32 / TIGHTER;
        let (mut units, mut left) = (vec![mean], sample.to_vec());
        for _ in 1..TILE.min(sample.len() / ROWS_PER_CENTRE) {
            let Some(seed) = left.pop() else { break };
            let group = Vec::from_iter(left.extract_if(.., |row| gap(row, seed) < tight));
            if group.len() * TILE * 4 >= sample.len() {
                units.extend(direction_of(group.into_iter().chain([seed])));
            }
        }
        Self::new(units, first_row)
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
        if let [only] = &self.units[..] {
            return (0, only);
        }
        let row = Query::new(unit.to_vec());
        let products = kernel.products(&self.codes, &row);
        let size = |lane: usize| products[lane].wrapping_sub(row.bias) as f32 * self.scales[lane];
        let best = (0..self.units.len()).max_by_key(|&lane| size(lane).abs().to_bits());
        let best = best.unwrap_or(0);
        (best as u8, &self.units[best])
    }

    pub fn len(&self) -> usize {
        self.units.len()
    }

    pub fn unit(&self, number: u8) -> &[f32] {
        &self.units[usize::from(number)]
    }

    pub fn bearings(&self, query: &[f32], kernel: Kernel) -> Bearings {
        let (mut cosines, mut sines) = ([0.0; TILE], [0.0; TILE]);
        for (lane, unit) in self.units.iter().enumerate() {
            let cosine = cosine(unit, query, kernel);
            cosines[lane] = cosine;
            // The margins cover lengths that are not quite 1, and a row's float32 sums.
            sines[lane] = (1.0 - cosine * cosine + 2e-6).max(0.0).sqrt() + 1e-3;
        }
        Bearings { cosines, sines }
    }
}

fn cosine(left: &[f32], right: &[f32], kernel: Kernel) -> f32 {
    kernel.similarity(left, right) as f32 / ONE as f32
}

/// `None` if the rows cancel out.
fn direction_of<'a>(mut rows: impl Iterator<Item = &'a [f32]>) -> Option<Vec<f32>> {
    let mut sums = rows.next()?.to_vec();
    for row in rows {
        for (sum, value) in sums.iter_mut().zip(row) {
            *sum += value;
        }
    }
    let mut unit = vec![0.0; sums.len()];
    normalise(&sums, &mut unit).ok().map(|()| unit)
}
