//! What is known of one query's similarities: an interval for every row, and some exact scores.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::bucket::Steps;
use crate::kernels::{TILE, prefetch};
use crate::quantise::{Query, STEP};
use crate::scan::{ABSENT, Estimates, Pool};
use crate::threads;

const ROWS_PER_JOB: usize = 128;

/// A row's similarity in steps: surely between `low` and `high`, and probably near `estimate`.
#[derive(Clone, Copy)]
pub struct Interval {
    pub low: i16,
    pub estimate: i16,
    pub high: i16,
}

impl Interval {
    #[inline(always)]
    pub fn is_in(self, steps: Steps) -> bool {
        steps.hold(self.low, self.high)
    }

    #[inline(always)]
    pub fn may_be_in(self, steps: Steps) -> bool {
        steps.touch(self.low, self.high)
    }

    #[inline(always)]
    pub fn seems_in(self, steps: Steps) -> bool {
        steps.hold(self.estimate, self.estimate)
    }
}

pub struct Scores<'a> {
    pub pool: Pool<'a>,
    query: &'a Query,
    estimates: &'a mut [Estimates],
    exact: FxHashMap<usize, i32>,
}

impl<'a> Scores<'a> {
    pub fn new(pool: Pool<'a>, query: &'a Query, estimates: &'a mut [Estimates]) -> Self {
        Self {
            pool,
            query,
            estimates,
            exact: FxHashMap::with_capacity_and_hasher(64, Default::default()),
        }
    }

    pub fn rescored(&self) -> usize {
        self.exact.len()
    }

    pub fn known(&self) -> impl Iterator<Item = i32> {
        self.exact.values().copied()
    }

    pub fn exact(&mut self, row: usize) -> i32 {
        let (storage, kernel) = (self.pool.storage, self.pool.kernel);
        let score = || kernel.similarity(storage.unit(row), &self.query.unit);
        *self.exact.entry(row).or_insert_with(score)
    }

    /// Many rows at once, so that memory is read ahead and by every core.
    pub fn exact_all(&mut self, rows: &[usize]) -> Vec<i32> {
        let (storage, kernel) = (self.pool.storage, self.pool.kernel);
        let mut scores = vec![0; rows.len()];
        let mut jobs = Vec::from_iter(
            rows.chunks(ROWS_PER_JOB)
                .zip(scores.chunks_mut(ROWS_PER_JOB)),
        );
        let bytes = rows.len() * size_of_val(self.query.unit.as_slice());
        threads::for_each(&mut jobs, bytes, |(rows, scores)| {
            for (at, score) in scores.iter_mut().enumerate() {
                if let Some(&next) = rows.get(at + 1) {
                    prefetch(storage.unit(next));
                }
                let anew = || kernel.similarity(storage.unit(rows[at]), &self.query.unit);
                *score = self.exact.get(&rows[at]).copied().unwrap_or_else(anew);
            }
        });
        self.exact
            .extend(rows.iter().copied().zip(scores.iter().copied()));
        scores
    }

    /// Moves the estimates of the rows scored so far onto their scores, for a better next guess.
    pub fn sharpen(&mut self) {
        for (&row, &score) in &self.exact {
            let (tile, lane) = (row / TILE, row % TILE);
            self.estimates[tile].rows[lane] = score.div_euclid(STEP) as i16;
            let (moved, bounds) = (self.interval(tile, lane), &mut self.estimates[tile]);
            (bounds.low, bounds.high) = (bounds.low.min(moved.low), bounds.high.max(moved.high));
        }
    }

    /// Scores the row only if its interval does not tell.
    pub fn is_in(&mut self, row: usize, range: Range<i32>) -> bool {
        self.interval(row / TILE, row % TILE)
            .is_in(Steps::of(range.clone()))
            || range.contains(&self.exact(row))
    }

    pub fn tiles(&self) -> Range<usize> {
        0..self.estimates.len()
    }

    pub fn tile_may_be_in(&self, tile: usize, steps: Steps) -> bool {
        steps.touch(self.estimates[tile].low, self.estimates[tile].high)
    }

    #[inline(always)]
    pub fn interval(&self, tile: usize, lane: usize) -> Interval {
        let estimate = self.estimates[tile].rows[lane];
        let radius = self.pool.storage.tiles[tile].radii[lane].saturating_add(self.query.radius);
        Interval {
            low: estimate.saturating_sub(radius),
            estimate,
            high: estimate.saturating_add(radius),
        }
    }

    /// The tile's present rows that pass `test`, which should have no branches so as to vectorise.
    #[inline(always)]
    pub fn rows<F: Fn(Interval) -> bool>(&self, tile: usize, test: F) -> Rows {
        let mut bits = 0;
        for (number, &eight) in self.flags(tile, test).as_chunks::<8>().0.iter().enumerate() {
            // The product gathers each byte's lowest bit in the top byte.
            let gathered = u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            bits |= gathered << (8 * number);
        }
        let first = tile * TILE;
        Rows { first, bits }
    }

    /// Every row that may be in `steps`.
    pub fn candidates(&self, steps: Steps) -> Vec<usize> {
        let tiles = self.tiles().filter(|&t| self.tile_may_be_in(t, steps));
        let rows = |tile| self.rows(tile, |row| row.may_be_in(steps));
        tiles.flat_map(rows).collect()
    }

    /// How many rows pass `test`, which must fail for all that cannot be in `steps`.
    pub fn count(&self, steps: Steps, test: impl Fn(Interval) -> bool) -> usize {
        let tiles = self.tiles().filter(|&t| self.tile_may_be_in(t, steps));
        let count = |tile| usize::from(self.flags(tile, &test).iter().sum::<u8>());
        tiles.map(count).sum()
    }

    /// The least of `sign` × estimate that is at least `floor`.
    pub fn next_estimate(&self, sign: i16, floor: i16) -> Option<i16> {
        let mut least = i16::MAX;
        for tile in self.estimates.iter() {
            let bound = if sign > 0 { tile.low } else { tile.high };
            if bound.saturating_mul(sign) < least {
                let signed = tile.rows.iter().map(|row| row.wrapping_mul(sign));
                let above = signed.map(|row| if row >= floor { row } else { i16::MAX });
                least = above.fold(least, i16::min);
            }
        }
        (least < i16::MAX).then_some(least)
    }

    #[inline(always)]
    fn flags(&self, tile: usize, test: impl Fn(Interval) -> bool) -> [u8; TILE] {
        let mut flags = [0; TILE];
        for (lane, flag) in flags.iter_mut().enumerate() {
            let interval = self.interval(tile, lane);
            *flag = u8::from((interval.estimate != ABSENT) & test(interval));
        }
        flags
    }
}

pub struct Rows {
    first: usize,
    bits: u64,
}

impl Iterator for Rows {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let row = (self.bits != 0).then(|| self.first + self.bits.trailing_zeros() as usize)?;
        self.bits &= self.bits - 1;
        Some(row)
    }
}
