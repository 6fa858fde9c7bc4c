//! The rows most similar to a query, scoring only those that the estimates cannot rule out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Picks;
use super::bucket::Steps;
use super::scores::Scores;
use crate::error::Result;
use crate::kernels::TILE;
use crate::quantise::Query;
use crate::scan::{ABSENT, Estimates, Pool};

/// The nearest first, and the earlier on a tie. `k` rows must be present.
pub fn nearest(pool: Pool, query: &Query, estimates: &mut [Estimates], k: usize) -> Result<Picks> {
    let mut scores = Scores::new(pool, query, estimates)?;
    let rows = scores.candidates(surely_holding(&scores, k));
    let mut ranked = Vec::from_iter(scores.exact_all(&rows).into_iter().map(Reverse).zip(rows));
    ranked.sort_unstable();
    Ok(Picks {
        rows: ranked.iter().take(k).map(|&(_, row)| row).collect(),
        rescored: ranked.len(),
    })
}

/// From the `k`-th greatest lower bound upwards: `k` rows lie there, so the nearest `k` do.
fn surely_holding(scores: &Scores, k: usize) -> Steps {
    let mut greatest = BinaryHeap::new();
    let mut steps = Steps {
        first: ABSENT + 1,
        last: i16::MAX,
    };
    for tile in scores.tiles() {
        if !scores.tile_may_be_in(tile, steps) {
            continue;
        }
        let floor = steps.first;
        for row in scores.rows(tile, |row| row.low > floor) {
            greatest.push(Reverse(scores.interval(tile, row % TILE).low));
            if greatest.len() > k {
                greatest.pop();
            }
        }
        if let Some(&Reverse(least)) = greatest.peek().filter(|_| greatest.len() == k) {
            steps.first = least;
        }
    }
    steps
}
