//! Selection by the definition: score every row, sort, partition.

use super::Rule;
use crate::error::{Result, filled};
use crate::partition::{Scored, partition};
use crate::scan::Pool;
use crate::storage::Storage;
use crate::threads;

const ROWS_PER_JOB: usize = 2048;

pub fn select(pool: Pool, query: &[f32], rule: Rule) -> Result<Vec<usize>> {
    let mut rows = score_all(pool, query)?;
    let buckets = partition(&mut rows, rule.k).into_iter();
    Ok(buckets
        .filter_map(|bucket| winner(pool.storage, bucket, rule))
        .collect())
}

/// Every present row, in order.
pub fn score_all(pool: Pool, query: &[f32]) -> Result<Vec<Scored>> {
    let storage = pool.storage;
    let mut rows = filled((0, 0), storage.len())?;
    for (position, (_, row)) in rows.iter_mut().enumerate() {
        *row = position;
    }
    rows.retain(|&(_, row)| pool.mask.is_none_or(|mask| mask[row] != 0));
    let bytes = rows.len() * size_of_val(query);
    let mut jobs: Vec<_> = rows.chunks_mut(ROWS_PER_JOB).collect();
    threads::for_each(&mut jobs, bytes, |job| {
        for (score, row) in job.iter_mut() {
            *score = i64::from(pool.kernel.similarity(storage.unit(*row), query));
        }
    });
    Ok(rows)
}

fn winner(storage: &Storage, bucket: &[Scored], rule: Rule) -> Option<usize> {
    let rows = || bucket.iter().map(|&(_, row)| (storage.merits[row], row));
    let least = rows().map(|(m, _)| m.uncertainty).reduce(f64::min)?;
    let kept = rows().filter(|(merit, _)| merit.uncertainty <= rule.limit(least));
    let (_, row) = kept.reduce(|best, next| {
        let earlier_equal = next.1 < best.1 && !best.0.is_more_complex_than(next.0);
        match next.0.is_more_complex_than(best.0) || earlier_equal {
            true => next,
            false => best,
        }
    })?;
    Some(row)
}
