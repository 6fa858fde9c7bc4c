//! One pass over the codes, which estimates every row's similarity to each of some queries.

use crate::error::{Result, filled};
use crate::kernels::{Kernel, TILE};
use crate::quantise::{Query, STEPS_IN_ONE, round};
use crate::storage::{Storage, Tile};
use crate::threads;

/// Stands for a row that is masked out or past the end. It is its own wrapping negation.
pub const ABSENT: i16 = i16::MIN;
const TILES_PER_JOB: usize = 16;

/// One tile's estimates for one query, in steps.
#[derive(Clone)]
pub struct Estimates {
    pub rows: [i16; TILE],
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
        rows: [ABSENT; TILE],
        low: i16::MAX,
        high: i16::MIN,
    };
    let results = queries.iter().map(|_| filled(blank.clone(), tiles));
    let mut results = results.collect::<Result<Vec<_>>>()?;
    let starts = (0..tiles).step_by(TILES_PER_JOB);
    let mut jobs: Vec<_> = starts.map(|start| (start, Vec::new())).collect();
    for result in &mut results {
        for ((_, outputs), output) in jobs.iter_mut().zip(result.chunks_mut(TILES_PER_JOB)) {
            outputs.push(output);
        }
    }
    let bytes = pool.storage.code_bytes() * queries.len();
    threads::for_each(&mut jobs, bytes, |(start, outputs)| {
        for number in *start..tiles.min(*start + TILES_PER_JOB) {
            let (codes, present) = (pool.storage.codes(number), present(pool, number));
            if present == [0; TILE] {
                continue; // such as other callers' rows
            }
            for (query, output) in queries.iter().zip(outputs.iter_mut()) {
                let products = pool.kernel.products(codes, query);
                output[number - *start] =
                    estimate(&products, &pool.storage.tiles[number], query, &present);
            }
        }
    });
    Ok(results)
}

fn present(pool: Pool, tile: usize) -> [u8; TILE] {
    let rows = tile * TILE..pool.storage.len().min((tile + 1) * TILE);
    let mut present = [0; TILE];
    match pool.mask {
        Some(mask) => present[..rows.len()].copy_from_slice(&mask[rows]),
        None => present[..rows.len()].fill(1),
    }
    present
}

fn estimate(products: &[i32; TILE], tile: &Tile, query: &Query, present: &[u8; TILE]) -> Estimates {
    let scale = query.scale * STEPS_IN_ONE;
    let mut rows = [0; TILE];
    for lane in 0..TILE {
        let steps = products[lane].wrapping_sub(query.bias) as f32 * tile.scales[lane] * scale;
        // No cosine lies beyond 1, so clamping can only bring an estimate closer.
        rows[lane] = round(steps.clamp(-STEPS_IN_ONE, STEPS_IN_ONE)) as i16;
    }
    let (mut low, mut high) = (i16::MAX, i16::MIN);
    for lane in 0..TILE {
        let (row, radius, here) = (rows[lane], tile.radii[lane], present[lane] != 0);
        rows[lane] = if here { row } else { ABSENT };
        low = low.min(if here { row } else { i16::MAX }.saturating_sub(radius));
        high = high.max(rows[lane].saturating_add(radius));
    }
    Estimates {
        rows,
        low: low.saturating_sub(query.radius),
        high: high.saturating_add(query.radius),
    }
}
