//! Finds a bucket's winner without knowing which rows are in the bucket.

use super::bucket::{Bucket, Steps};
use super::scores::Scores;
use super::{Decided, Rule, Undecided};
use crate::merit::Merit;
use crate::storage::Tile;

/// `None` if the bucket is empty.
pub fn find(scores: &mut Scores, bucket: Bucket, rule: Rule) -> Decided<Option<usize>> {
    let most_certain = |tile: &Tile| tile.most_certain;
    let Some(row) = best(
        scores,
        bucket,
        most_certain,
        Merit::is_more_certain_than,
        None,
    )?
    else {
        return Ok(None);
    };
    let least = scores.pool.storage.merits[row].uncertainty;
    let limit = rule.limit(least);
    if limit == least {
        return Ok(Some(row));
    }
    let at_best = |tile: &Tile| Merit {
        uncertainty: tile.most_certain.uncertainty,
        complexity: tile.greatest_complexity,
    };
    let beats = |merit: Merit, best| merit.uncertainty <= limit && merit.is_more_complex_than(best);
    best(scores, bucket, at_best, beats, Some(row))
}

/// The earliest row of the bucket that no other `beats`. No row of a tile beats its `at_best`.
fn best(
    scores: &mut Scores,
    bucket: Bucket,
    at_best: impl Fn(&Tile) -> Merit,
    beats: impl Fn(Merit, Merit) -> bool,
    holder: Option<usize>,
) -> Decided<Option<usize>> {
    let storage = scores.pool.storage;
    let steps = Steps::of(bucket.possibly());
    let mut best = holder.map(|row| (storage.merits[row], row));
    for (number, tile) in storage.tiles.iter().enumerate() {
        if best.is_some_and(|(best, _)| !beats(at_best(tile), best))
            || !scores.tile_may_be_in(number, steps)
        {
            continue;
        }
        for row in scores.rows(number, |row| row.may_be_in(steps)) {
            let merit = storage.merits[row];
            if best.is_none_or(|(best, _)| beats(merit, best))
                && scores.is_in(row, bucket.possibly())
            {
                best = Some((merit, row));
            }
        }
    }
    match best {
        Some((_, row)) if !scores.is_in(row, bucket.surely()) => Err(Undecided),
        _ => Ok(best.map(|(_, row)| row)),
    }
}
