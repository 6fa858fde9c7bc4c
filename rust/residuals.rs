//! A second byte for each dimension, which holds what the first one lost.
//!
//! It makes an interval about a hundred times narrower. Only a selection that has to split dense
//! buckets needs that, so a tile gets these codes when one first asks for them.

use crate::error::{Result, filled};
use crate::kernels::{Group, TILE};
use crate::quantise::{BIAS, GROUP, Query, STEPS_IN_ONE, quantise_row, round};
use crate::scan::{Estimates, FARTHEST, Pool, ROUNDING, for_each_tile};
use crate::storage::Storage;

/// In steps. The middle of an interval has been rounded once already.
const ROUNDED_BEFORE: f32 = 0.5;
/// In steps. Such a row has been scored, is absent, or has little to gain.
const NARROW: i16 = 4;

pub struct Residuals {
    codes: Vec<Group>,
    scales: [f32; TILE],
    /// At least the length of what both bytes have lost.
    errors: [f32; TILE],
    /// At least the lengths of what each holds, added up.
    lengths: [f32; TILE],
}

impl Residuals {
    /// The tile must be full.
    fn of(storage: &Storage, number: usize) -> Result<Self> {
        let (tile, first) = (&storage.tiles[number], storage.codes(number));
        let mut residuals = Self {
            codes: filled([[0; GROUP]; TILE], first.len())?,
            scales: [0.0; TILE],
            errors: [0.0; TILE],
            lengths: tile.lengths,
        };
        let (origin, mut own) = (vec![0.0; storage.dim], vec![[0; GROUP]; first.len()]);
        for lane in 0..TILE {
            for (four, group) in own.iter_mut().zip(first) {
                *four = group[lane];
            }
            let centre = storage.centres[tile.set].unit(tile.centres[lane]);
            let parts = storage.unit(number * TILE + lane).iter().zip(centre);
            let lost = parts.zip(own.as_flattened()).map(|((x, c), &code)| {
                x - tile.alongs[lane] * c - (i32::from(code) - BIAS) as f32 * tile.scales[lane]
            });
            let code = quantise_row(&Vec::from_iter(lost), &origin, own.as_flattened_mut());
            (residuals.scales[lane], residuals.errors[lane]) = (code.scale, code.error);
            residuals.lengths[lane] += code.length;
            for (group, &four) in residuals.codes.iter_mut().zip(&own) {
                group[lane] = four;
            }
        }
        Ok(residuals)
    }
}

/// Narrows each query's intervals. A tile that is still growing, or finds no memory, keeps its own.
pub fn refine(pool: Pool, queries: &[&Query], estimates: Vec<&mut [Estimates]>) {
    let storage = pool.storage;
    for_each_tile(pool, estimates, |number, _, query, estimates| {
        if number >= storage.len() / TILE {
            return;
        }
        let (tile, query) = (&storage.tiles[number], queries[query]);
        let made = tile
            .residuals
            .get_or_init(|| Residuals::of(storage, number).ok().map(Box::new));
        if let Some(residuals) = made {
            let products = pool.kernel.products(&residuals.codes, query);
            pool.kernel.widened(
                #[inline(always)]
                || narrow(estimates, &products, residuals, query),
            );
        }
    });
}

#[inline(always)]
fn narrow(estimates: &mut Estimates, products: &[i32; TILE], own: &Residuals, query: &Query) {
    for (lane, product) in products.iter().enumerate() {
        let (low, high) = (estimates.lows[lane], estimates.highs[lane]);
        let coded = product.wrapping_sub(query.bias) as f32 * query.scale * own.scales[lane];
        let middle = (f32::from(low) + f32::from(high)) / 2.0 + coded * STEPS_IN_ONE;
        let radius = (own.errors[lane] + own.lengths[lane] * query.error) * STEPS_IN_ONE
            + (ROUNDED_BEFORE + ROUNDING);
        // An interval that was cut off at either end no longer tells its middle.
        let is_whole = (f32::from(low) > -FARTHEST) & (f32::from(high) < FARTHEST);
        let gains = is_whole & (high.wrapping_sub(low) > NARROW);
        let narrower = [middle - radius, middle + radius].map(|end| round(end) as i16);
        estimates.lows[lane] = if gains { low.max(narrower[0]) } else { low };
        estimates.highs[lane] = if gains { high.min(narrower[1]) } else { high };
    }
}
