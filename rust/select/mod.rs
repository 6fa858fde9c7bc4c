//! Picks one row from each bucket, scoring as few rows as will prove the result.
//!
//! The buckets' edges follow from the two extreme rows. Each bucket's winner is then searched for
//! by merit, and a row is scored only if it would win and might lie outside. Empty buckets call
//! for splits, which are guessed from the estimates and then proved. What cannot be proved that
//! way, such as a split among equal similarities, is left to `exhaustive`.

mod bucket;
pub mod exhaustive;
mod nearest;
mod scores;
mod split;
mod winner;

use crate::error::Result;
use crate::partition::edge;
use crate::quantise::Query;
use crate::scan::{Estimates, Pool};
use bucket::{Bucket, Edge};
pub use nearest::nearest;
use scores::Scores;

/// Every bucket costs a pass over the estimates, so beyond this one sort is cheaper.
const MOST_LAZY_BUCKETS: usize = 128;
/// How many rows may be scored to pin down one edge of a split: a few at first, then all it takes.
const BUDGETS: [usize; 2] = [32, usize::MAX];

#[derive(Clone, Copy)]
pub struct Rule {
    pub k: usize,
    pub lam: f64,
    /// Rows with no more uncertainty than this are kept, whatever their bucket's least.
    pub threshold: f64,
}

impl Rule {
    fn limit(self, least_uncertainty: f64) -> f64 {
        self.threshold.max(self.lam * least_uncertainty)
    }
}

#[derive(Default)]
pub struct Picks {
    pub rows: Vec<usize>,
    pub rescored: usize,
}

/// The scores known so far do not settle the result.
struct Undecided;
type Decided<T> = std::result::Result<T, Undecided>;

pub fn select(
    pool: Pool,
    query: &Query,
    estimates: &mut [Estimates],
    rule: Rule,
    present: usize,
) -> Result<Picks> {
    if rule.k < present && rule.k <= MOST_LAZY_BUCKETS {
        let mut scores = Scores::new(pool, query, estimates)?;
        for budget in BUDGETS {
            if let Ok(rows) = lazily(&mut scores, rule, budget) {
                let rescored = scores.rescored;
                return Ok(Picks { rows, rescored });
            }
        }
    }
    Ok(Picks {
        rows: exhaustive::select(pool, query, rule)?,
        rescored: present,
    })
}

fn lazily(scores: &mut Scores, rule: Rule, budget: usize) -> Decided<Vec<usize>> {
    let (lo, hi) = split::extremes(scores, Bucket::EVERYTHING, usize::MAX)?;
    let (lo, hi) = (i64::from(lo.least), i64::from(hi.least));
    let start = |number| match number < rule.k {
        true => Edge::at(edge(lo, hi, number, rule.k) as i32),
        false => Edge::at(hi as i32 + 1),
    };
    let mut winners = Vec::with_capacity(rule.k);
    for number in 0..rule.k {
        let (start, end) = (start(number), start(number + 1));
        let bucket = Bucket { start, end };
        winners.extend(winner::find(scores, bucket, rule)?.map(|row| (bucket, row)));
    }
    let buckets = winners.iter().map(|&(bucket, _)| bucket).collect();
    let buckets = split::until(rule.k, buckets, scores, budget)?;
    let winner_of = |bucket| match winners.iter().find(|&&(whole, _)| whole == bucket) {
        Some(&(_, row)) => Ok(row),
        None => winner::find(scores, bucket, rule)?.ok_or(Undecided),
    };
    buckets.into_iter().map(winner_of).collect()
}
