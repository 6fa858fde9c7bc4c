//! What is known of one query's similarities: an interval for every row, and some exact scores.

use std::collections::BinaryHeap;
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
        let (flags, first, mut bits) = (self.flags(tile, test), tile * TILE, 0);
        if flags.iter().fold(0, |any, flag| any | flag) == 0 {
            return Rows { first, bits };
        }
        for (number, &eight) in flags.as_chunks::<8>().0.iter().enumerate() {
            // The product gathers each byte's lowest bit in the top byte.
            let gathered = u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            bits |= gathered << (8 * number);
        }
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
        let (mut lowest, mut ceiling) = (BinaryHeap::with_capacity(count + 1), i16::MAX);
        let signed = |row: Interval| row.estimate.wrapping_mul(sign);
        for (number, tile) in self.estimates.iter().enumerate() {
            let (bound, below) = (if sign > 0 { tile.low } else { tile.high }, ceiling);
            if bound.saturating_mul(sign) >= below {
                continue;
            }
            for row in self.rows(number, |row| (floor <= signed(row)) & (signed(row) < below)) {
                lowest.push((signed(self.interval(number, row % TILE)), row));
                if lowest.len() > count {
                    ceiling = lowest.pop().map_or(ceiling, |(figure, _)| figure);
                }
            }
            if ceiling == floor {
                break;
            }
        }
        lowest.into_sorted_vec()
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
    fn flags(&self, tile: usize, test: impl Fn(Interval) -> bool) -> [u8; TILE] {
        let mut flags = [0; TILE];
        for (lane, flag) in flags.iter_mut().enumerate() {
            *flag = u8::from(test(self.interval(tile, lane)));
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
