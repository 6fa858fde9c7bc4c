//! One pass over the codes, which estimates every row's similarity to each of some queries.

use crate::centres::Bearings;
use crate::error::{Result, filled};
use crate::kernels::{Kernel, TILE};
use crate::quantise::{Query, STEPS_IN_ONE, round};
use crate::storage::{Storage, Tile};
use crate::threads;

/// Stands for a row that is masked out or past the end. It is its own wrapping negation.
pub const ABSENT: i16 = i16::MIN;
const TILES_PER_JOB: usize = 16;
/// In steps: half of one for the rounding of an interval's end, and the rest for float32's.
pub const ROUNDING: f32 = 0.55;
/// Float32 unit vectors can have a cosine a little beyond 1.
pub const FARTHEST: f32 = STEPS_IN_ONE + 1.0;

/// One tile's intervals for one query, in steps.
#[derive(Clone)]
pub struct Estimates {
    pub lows: [i16; TILE],
    pub highs: [i16; TILE],
    /// Every present row's interval lies between these two.
    pub low: i16,
    pub high: i16,
}

/// The rows that take part in a selection, and the kernel that reads them.
#[derive(Clone, Copy)]
pub struct Pool<'a> {
    pub storage: &'a Storage,
    pub kernel: Kernel,
    /// Zero leaves a row out.
    pub mask: Option<&'a [u8]>,
}

pub fn scan(pool: Pool, queries: &[Query]) -> Result<Vec<Vec<Estimates>>> {
    let tiles = pool.storage.tiles.len();
    let blank = Estimates {
        lows: [ABSENT; TILE],
        highs: [ABSENT; TILE],
        low: i16::MAX,
        high: i16::MIN,
    };
    let results = queries.iter().map(|_| filled(blank.clone(), tiles));
    let mut results = results.collect::<Result<Vec<_>>>()?;
    let bearings_of = |query: &Query| {
        let sets = pool.storage.centres.iter();
        Vec::from_iter(sets.map(|set| set.bearings(&query.unit, pool.kernel)))
    };
    let bearings = Vec::from_iter(queries.iter().map(bearings_of));
    let outputs = results.iter_mut().map(Vec::as_mut_slice).collect();
    for_each_tile(pool, outputs, |number, present, at, output| {
        let (tile, query) = (&pool.storage.tiles[number], &queries[at]);
        let products = pool.kernel.products(pool.storage.codes(number), query);
        *output = pool.kernel.widened(
            #[inline(always)]
            || estimate(&products, tile, query, &bearings[at][tile.set], present),
        );
    });
    Ok(results)
}

/// `work` gets a tile's number, its present rows, a query's number, and that pair's estimates.
pub fn for_each_tile(
    pool: Pool,
    queries: Vec<&mut [Estimates]>,
    work: impl Fn(usize, &[u8; TILE], usize, &mut Estimates) + Sync,
) {
    let (tiles, bytes) = (
        pool.storage.tiles.len(),
        pool.storage.code_bytes() * queries.len(),
    );
    let starts = (0..tiles).step_by(TILES_PER_JOB);
    let mut jobs: Vec<_> = starts.map(|start| (start, Vec::new())).collect();
    for estimates in queries {
        for ((_, outputs), output) in jobs.iter_mut().zip(estimates.chunks_mut(TILES_PER_JOB)) {
            outputs.push(output);
        }
    }
    threads::for_each(&mut jobs, bytes, |(start, outputs)| {
        for number in *start..tiles.min(*start + TILES_PER_JOB) {
            let present = present(pool, number);
            if present == [0; TILE] {
                continue; // such as other callers' rows
            }
            for (query, output) in outputs.iter_mut().enumerate() {
                work(number, &present, query, &mut output[number - *start]);
            }
        }
    });
}

pub fn present(pool: Pool, tile: usize) -> [u8; TILE] {
    let rows = tile * TILE..pool.storage.len().min((tile + 1) * TILE);
    let mut present = [0; TILE];
    match pool.mask {
        Some(mask) => present[..rows.len()].copy_from_slice(&mask[rows]),
        None => present[..rows.len()].fill(1),
    }
    present
}

#[inline(always)]
fn estimate(
    products: &[i32; TILE],
    tile: &Tile,
    query: &Query,
    bearings: &Bearings,
    present: &[u8; TILE],
) -> Estimates {
    let (mut cosines, mut sines) = ([0.0; TILE], [0.0; TILE]);
    for lane in 0..TILE {
        let centre = usize::from(tile.centres[lane]) % TILE;
        (cosines[lane], sines[lane]) = (bearings.cosines[centre], bearings.sines[centre]);
    }
    let (mut lows, mut highs) = ([0; TILE], [0; TILE]);
    for lane in 0..TILE {
        let coded = products[lane].wrapping_sub(query.bias) as f32 * query.scale;
        let middle = (tile.alongs[lane] * cosines[lane] + tile.scales[lane] * coded) * STEPS_IN_ONE;
        let error = tile.errors[lane] * sines[lane] + tile.lengths[lane] * query.error;
        let radius = error * STEPS_IN_ONE + ROUNDING;
        lows[lane] = round((middle - radius).clamp(-FARTHEST, FARTHEST)) as i16;
        highs[lane] = round((middle + radius).clamp(-FARTHEST, FARTHEST)) as i16;
    }
    let (mut low, mut high) = (i16::MAX, i16::MIN);
    for lane in 0..TILE {
        let here = present[lane] != 0;
        low = low.min(if here { lows[lane] } else { i16::MAX });
        lows[lane] = if here { lows[lane] } else { ABSENT };
        highs[lane] = if here { highs[lane] } else { ABSENT };
        high = high.max(highs[lane]);
    }
    Estimates {
        lows,
        highs,
        low,
        high,
    }
}
