//! Picks one row from each bucket, scoring as few rows as will prove the result.
//!
//! The buckets' edges follow from the two extreme rows. Each bucket's winner is then searched for
//! by merit, and a row is scored only if it would win and might lie outside. Empty buckets call
//! for splits, which are guessed from the estimates and then proved, with the residuals if need be.
//! What cannot be proved that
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
use crate::{residuals, threads};
use bucket::{Bucket, Edge};
pub use nearest::nearest;
use scores::Scores;

/// Every bucket costs a pass over the estimates, so beyond this one sort is cheaper.
const MOST_LAZY_BUCKETS: usize = 128;
const EFFORTS: [Effort; 3] = [Effort::Little, Effort::Some, Effort::Any];

/// How hard the splits are tried for.
#[derive(Clone, Copy, PartialEq)]
enum Effort {
    /// It gives up where the residuals would cost less than scoring the rows in doubt.
    Little,
    /// It has the residuals, and scores a few rows to pin down each edge.
    Some,
    Any,
}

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

/// Selects for each query, whose estimates are given.
pub fn select(
    pool: Pool,
    queries: &[Query],
    estimates: &mut [Vec<Estimates>],
    rule: Rule,
    present: usize,
) -> Result<Vec<Picks>> {
    let mut searches = Vec::new();
    for (query, estimates) in queries.iter().zip(estimates) {
        searches.push(Search {
            scores: Scores::new(pool, query, estimates)?,
            unsplit: Vec::new(),
            rows: Err(Undecided),
        });
    }
    let is_lazy = rule.k < present && rule.k <= MOST_LAZY_BUCKETS;
    let mut open = Vec::from_iter(searches.iter_mut().filter(|_| is_lazy));
    for effort in EFFORTS {
        if effort == Effort::Some && !open.is_empty() {
            let parts = open.iter_mut().map(|search| search.scores.parts());
            let (queries, estimates): (Vec<_>, _) = parts.unzip();
            residuals::refine(pool, &queries, estimates);
        }
        let bytes = pool.storage.code_bytes() * open.len();
        threads::for_each(&mut open, bytes, |own| own.rows = own.lazily(rule, effort));
        open.retain(|search| search.rows.is_err());
    }
    let picks = |(search, query): (Search, &Query)| {
        let (rows, rescored) = match search.rows {
            Ok(rows) => (rows, search.scores.rescored),
            Err(Undecided) => (exhaustive::select(pool, &query.unit, rule)?, present),
        };
        Ok(Picks { rows, rescored })
    };
    searches.into_iter().zip(queries).map(picks).collect()
}

struct Search<'a> {
    scores: Scores<'a>,
    /// The buckets of equal width that are not empty, each with its winner, once they are known.
    unsplit: Vec<(Bucket, usize)>,
    rows: Decided<Vec<usize>>,
}

impl Search<'_> {
    fn lazily(&mut self, rule: Rule, effort: Effort) -> Decided<Vec<usize>> {
        let (scores, unsplit) = (&mut self.scores, &mut self.unsplit);
        if unsplit.is_empty() {
            *unsplit = of_equal_width(scores, rule)?;
        }
        let buckets = unsplit.iter().map(|&(bucket, _)| bucket).collect();
        let buckets = split::until(rule.k, buckets, scores, effort)?;
        let winner_of = |bucket| match unsplit.iter().find(|&&(whole, _)| whole == bucket) {
            Some(&(_, row)) => Ok(row),
            None => winner::find(scores, bucket, rule)?.ok_or(Undecided),
        };
        buckets.into_iter().map(winner_of).collect()
    }
}

fn of_equal_width(scores: &mut Scores, rule: Rule) -> Decided<Vec<(Bucket, usize)>> {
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
    Ok(winners)
}
