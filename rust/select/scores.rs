//! What is known of one query's similarities: an interval for every row, and some exact scores.

use std::ops::Range;

use super::bucket::Steps;
use crate::error::{Result, filled};
use crate::kernels::TILE;
use crate::quantise::{Query, STEP};
use crate::scan::{Estimates, Pool};
use crate::threads;

const ROWS_PER_JOB: usize = 32;
/// A byte of a scattered row takes this many times as long as one of the scan.
const SCATTERED: usize = 8;
const UNSCORED: i32 = i32::MIN;

/// A row's similarity in steps: surely between `low` and `high`, and probably near `estimate`.
/// An absent row's lies below every range of steps.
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
    exact: Vec<i32>,
    pub rescored: usize,
}

impl<'a> Scores<'a> {
    pub fn new(pool: Pool<'a>, query: &'a Query, estimates: &'a mut [Estimates]) -> Result<Self> {
        Ok(Self {
            pool,
            query,
            estimates,
            exact: filled(UNSCORED, pool.storage.len())?,
            rescored: 0,
        })
    }

    pub fn parts(&mut self) -> (&Query, &mut [Estimates]) {
        (self.query, self.estimates)
    }

    pub fn exact(&mut self, row: usize) -> i32 {
        let score = self.score(row, row);
        self.narrow(row, score);
        score
    }

    /// Many rows at once, so that memory is read ahead and by every core.
    pub fn exact_all(&mut self, rows: &[usize]) -> Vec<i32> {
        let mut scores = vec![0; rows.len()];
        let mut jobs = Vec::from_iter(
            rows.chunks(ROWS_PER_JOB)
                .zip(scores.chunks_mut(ROWS_PER_JOB)),
        );
        let bytes = SCATTERED * rows.len() * size_of_val(self.query.unit.as_slice());
        threads::for_each(&mut jobs, bytes, |(rows, scores)| {
            for (at, score) in scores.iter_mut().enumerate() {
                *score = self.score(rows[at], rows[(at + 1).min(rows.len() - 1)]);
            }
        });
        for (&row, &score) in rows.iter().zip(&scores) {
            self.narrow(row, score);
        }
        scores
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
        let tile = &self.estimates[tile];
        let (low, high) = (tile.lows[lane], tile.highs[lane]);
        Interval {
            low,
            estimate: (low & high) + ((low ^ high) >> 1), // their mean, without overflow
            high,
        }
    }

    /// The tile's rows that pass `test`, which should have no branches so as to vectorise.
    #[inline(always)]
    pub fn rows<F: Fn(Interval) -> bool>(&self, tile: usize, test: F) -> Rows {
        let bits = self.pool.kernel.widened(
            #[inline(always)]
            || bits_of(self.mapped(tile, |row| u8::from(test(row)))),
        );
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
        self.pool.kernel.widened(
            #[inline(always)]
            || {
                let mut count = 0;
                for tile in self.tiles().filter(|&t| self.tile_may_be_in(t, steps)) {
                    let passes = (0..TILE).map(|lane| u16::from(test(self.interval(tile, lane))));
                    count += usize::from(passes.sum::<u16>());
                }
                count
            },
        )
    }

    /// The `count` rows with the least `sign` × estimate from `floor` on, each after that figure.
    pub fn lowest(&self, sign: i16, floor: i16, count: usize) -> Vec<(i16, usize)> {
        let figure = move |row: Interval| {
            let signed = row.estimate.wrapping_mul(sign);
            if signed >= floor { signed } else { i16::MAX }
        };
        let least_in = |tile| {
            self.pool.kernel.widened(
                #[inline(always)]
                || {
                    self.mapped(tile, figure)
                        .into_iter()
                        .fold(i16::MAX, i16::min)
                },
            )
        };
        let mut tiles = Vec::from_iter(self.tiles().map(|tile| (least_in(tile), tile)));
        // The lowest rows lie in the tiles whose own lowest are lowest.
        keep_least(&mut tiles, count);
        let ceiling = tiles.get(count - 1).map_or(i16::MAX, |&(least, _)| least);
        let is_low = |row| (figure(row) <= ceiling) & (figure(row) < i16::MAX);
        let rows = tiles.iter().flat_map(|&(_, tile)| self.rows(tile, is_low));
        let mut rows = Vec::from_iter(rows.map(|r| (figure(self.interval(r / TILE, r % TILE)), r)));
        keep_least(&mut rows, count);
        rows
    }

    fn score(&self, row: usize, next: usize) -> i32 {
        let Pool {
            storage, kernel, ..
        } = self.pool;
        match self.exact[row] {
            UNSCORED => {
                kernel.similarity_before(storage.unit(row), &self.query.unit, storage.unit(next))
            }
            known => known,
        }
    }

    fn narrow(&mut self, row: usize, score: i32) {
        self.rescored += usize::from(self.exact[row] == UNSCORED);
        self.exact[row] = score;
        let tile = &mut self.estimates[row / TILE];
        tile.lows[row % TILE] = score.div_euclid(STEP) as i16;
        tile.highs[row % TILE] = (score + STEP - 1).div_euclid(STEP) as i16;
    }

    #[inline(always)]
    fn mapped<T: Copy + Default>(&self, tile: usize, map: impl Fn(Interval) -> T) -> [T; TILE] {
        let mut values = [T::default(); TILE];
        for (lane, value) in values.iter_mut().enumerate() {
            *value = map(self.interval(tile, lane));
        }
        values
    }
}

#[inline(always)]
fn bits_of(flags: [u8; TILE]) -> u64 {
    let mut bits = 0;
    if flags.iter().fold(0, |any, flag| any | flag) != 0 {
        for (number, &eight) in flags.as_chunks::<8>().0.iter().enumerate() {
            // The product gathers each byte's lowest bit in the top byte.
            let gathered = u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            bits |= gathered << (8 * number);
        }
    }
    bits
}

/// Leaves them in order.
fn keep_least(items: &mut Vec<(i16, usize)>, count: usize) {
    if items.len() > count {
        items.select_nth_unstable(count);
        items.truncate(count);
    }
    items.sort_unstable();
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
