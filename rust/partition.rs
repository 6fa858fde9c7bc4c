//! Cuts exactly known similarities into buckets.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A similarity and a row's position.
pub type Scored = (i64, usize);

/// Sorts `rows` and returns their `min(k, n)` buckets, least similar first.
pub fn partition(rows: &mut [Scored], k: usize) -> Vec<&[Scored]> {
    rows.sort_unstable();
    let mut fullest = BinaryHeap::new();
    let entry = |bucket: &'_ [Scored], start: usize| (bucket.len(), Reverse(start));
    let mut start = 0;
    for bucket in cut(rows, k) {
        fullest.push(entry(bucket, start));
        start += bucket.len();
    }
    while fullest.len() < k.min(rows.len())
        && let Some((len, Reverse(start))) = fullest.pop()
    {
        let bucket = &rows[start..start + len];
        let (lower, upper) = bucket.split_at(lower_half(bucket));
        fullest.extend([entry(lower, start), entry(upper, start + lower.len())]);
    }
    let mut buckets = fullest.into_vec();
    buckets.sort_unstable_by_key(|&(_, Reverse(start))| start);
    buckets
        .into_iter()
        .map(|(len, Reverse(start))| &rows[start..start + len])
        .collect()
}

/// The least similarity that falls in bucket `number` of `parts` between `lo` and `hi`.
pub fn edge(lo: i64, hi: i64, number: usize, parts: usize) -> i64 {
    lo + ((hi - lo) as u128 * number as u128).div_ceil(parts as u128) as i64
}

fn cut(mut rows: &[Scored], parts: usize) -> Vec<&[Scored]> {
    let (Some(&(lo, _)), Some(&(hi, _))) = (rows.first(), rows.last()) else {
        return Vec::new();
    };
    let mut buckets = Vec::new();
    while let Some(&(first, _)) = rows.first() {
        let number = ((first - lo) as u128 * parts as u128).checked_div((hi - lo) as u128);
        let len = match number {
            Some(number) if number + 1 < parts as u128 => {
                let end = edge(lo, hi, number as usize + 1, parts);
                rows.partition_point(|&(similarity, _)| similarity < end)
            }
            _ => rows.len(),
        };
        buckets.push(&rows[..len]);
        rows = &rows[len..];
    }
    buckets
}

fn lower_half(bucket: &[Scored]) -> usize {
    match cut(bucket, 2)[..] {
        [lower, _] => lower.len(),
        _ => bucket.len() / 2,
    }
}
