//! Splits the fullest buckets until there are enough, without counting any of them exactly.
//!
//! A part has fewer rows than its whole, so the splits that the method makes one by one are those
//! of the fullest buckets overall, in whatever order. It is enough to guess them from the
//! estimates, and prove that each bucket that was split is fuller than each that was not.

use std::cmp::Reverse;

use super::bucket::{Bucket, Edge, Steps};
use super::scores::{Interval, Scores};
use super::{Decided, Effort, Undecided};
use crate::kernels::TILE;
use crate::quantise::STEP;

/// Rows scored in search of one that lies close to a bucket's end.
const PROBES: usize = 16;
const STEPS_PROBED: usize = 4;
/// A proof seldom has to score more than one in so many of the rows that lie across an edge.
const DOUBTS_A_SCORE: usize = 8;
const ROWS_AN_EDGE: usize = 32;
/// Scoring one scattered row takes as long as reading this many rows' residuals, and more.
const ROWS_A_SCORE: usize = 32;

pub fn until(
    k: usize,
    buckets: Vec<Bucket>,
    scores: &mut Scores,
    effort: Effort,
) -> Decided<Vec<Bucket>> {
    if buckets.len() == k {
        return Ok(buckets);
    }
    let (budget, most_in_doubt) = match effort {
        Effort::Little => (ROWS_AN_EDGE, scores.pool.storage.len() / ROWS_A_SCORE),
        Effort::Some => (ROWS_AN_EDGE, usize::MAX),
        Effort::Any => (usize::MAX, usize::MAX),
    };
    let tally = |scores: &mut Scores, bucket| match effort {
        Effort::Any => Tally::new(scores, bucket).with_edges_scored(scores),
        _ => Tally::new(scores, bucket),
    };
    let mut leaves: Vec<_> = buckets.iter().map(|&b| tally(scores, b)).collect();
    let in_doubt = leaves.iter().map(|leaf| leaf.at_most - leaf.at_least);
    if in_doubt.sum::<usize>() / DOUBTS_A_SCORE > most_in_doubt {
        return Err(Undecided);
    }
    let mut split: Vec<Tally> = Vec::new();
    while leaves.len() < k {
        let fullest = (0..leaves.len()).max_by_key(|&leaf| (leaves[leaf].likely, Reverse(leaf)));
        let fullest = fullest.ok_or(Undecided)?;
        let whole = leaves[fullest];
        let halves = halve(scores, whole.bucket, budget)?;
        leaves.splice(fullest..=fullest, halves.map(|b| tally(scores, b)));
        // Whatever this one is fuller than, so is the bucket that it came from.
        split.retain(|earlier| !whole.bucket.is_within(earlier.bucket));
        split.push(whole);
    }
    for whole in &split {
        for leaf in leaves.iter().filter(|l| !l.bucket.is_within(whole.bucket)) {
            prove_fuller(scores, whole, leaf, most_in_doubt)?;
        }
    }
    Ok(leaves.iter().map(|leaf| leaf.bucket).collect())
}

/// The least and the greatest similarity in a bucket. Both are exact if `budget` allows.
pub fn extremes(scores: &mut Scores, bucket: Bucket, budget: usize) -> Decided<(Edge, Edge)> {
    let lo = least(scores, 1, bucket, budget)?;
    let hi = least(scores, -1, bucket.mirrored(), budget)?.subtracted_from(0);
    (lo.most < hi.least).then_some((lo, hi)).ok_or(Undecided)
}

fn halve(scores: &mut Scores, whole: Bucket, budget: usize) -> Decided<[Bucket; 2]> {
    let (lo, hi) = extremes(scores, whole, budget)?;
    let middle = Edge {
        least: (lo.least + hi.least + 1).div_euclid(2),
        most: (lo.most + hi.most + 1).div_euclid(2),
    };
    let (mut lower, mut upper) = (whole, whole);
    (lower.end, upper.start) = (middle, middle);
    let clear = whole.start.most < middle.least && middle.most < whole.end.least;
    clear.then_some([lower, upper]).ok_or(Undecided)
}

/// The least of `sign` × similarity in `bucket`, which is mirrored already if `sign` is negative.
///
/// Where rows are dense, thousands might be the least, but then one of a few probes lies so near
/// the bucket's start that the gap between the two hardly ever matters.
fn least(scores: &mut Scores, sign: i16, bucket: Bucket, budget: usize) -> Decided<Edge> {
    let (start, end) = (bucket.start, bucket.surely().end);
    let unmirrored = |first: i32, end: i32| match sign {
        1 => Steps::of(first..end),
        _ => Steps::of(1 - end..1 - first),
    };
    let mut found = Edge::at(end);
    let note = |found: &mut Edge, score: i32| {
        let score = score * i32::from(sign);
        if score >= start.least {
            found.least = found.least.min(score);
        }
        if score >= start.most {
            found.most = found.most.min(score);
        }
    };

    // The rows that seem to lie in the very first step may all turn out to lie just before it.
    for floor in (Steps::of(bucket.surely()).first..).take(STEPS_PROBED) {
        for (estimate, row) in scores.lowest(sign, floor, PROBES) {
            if i32::from(estimate) * STEP < found.most {
                note(&mut found, scores.exact(row));
            }
        }
        if found.most < end {
            break;
        }
    }

    let steps = unmirrored(start.least, found.most);
    if found.most == start.least {
        // Nothing can lie lower.
    } else if budget < usize::MAX && scores.count(steps, |row| row.may_be_in(steps)) > budget {
        found.least = start.least;
    } else {
        for score in scores.exact_all(&scores.candidates(steps)) {
            note(&mut found, score);
        }
    }
    (found.most < end).then_some(found).ok_or(Undecided)
}

#[derive(Clone, Copy)]
struct Tally {
    bucket: Bucket,
    likely: usize,
    at_least: usize,
    at_most: usize,
}

impl Tally {
    fn new(scores: &Scores, bucket: Bucket) -> Self {
        let (surely, possibly) = (Steps::of(bucket.surely()), Steps::of(bucket.possibly()));
        Self {
            bucket,
            likely: scores.count(surely, |row| row.seems_in(surely)),
            at_least: scores.count(surely, |row| row.is_in(surely)),
            at_most: scores.count(possibly, |row| row.may_be_in(possibly)),
        }
    }

    /// In a close race, the rows within a step of an edge decide.
    fn with_edges_scored(mut self, scores: &mut Scores) -> Self {
        let (range, steps) = (self.bucket.surely(), Steps::of(self.bucket.surely()));
        let is_narrow = |row: Interval| row.high.saturating_sub(row.low) <= 1;
        for tile in scores.tiles() {
            let at_edge = |row: Interval| is_narrow(row) & row.may_be_in(steps) & !row.is_in(steps);
            for row in scores.rows(tile, at_edge) {
                self.likely -= usize::from(scores.interval(tile, row % TILE).seems_in(steps));
                self.likely += usize::from(range.contains(&scores.exact(row)));
            }
        }
        self
    }
}

/// Scores doubtful rows, the most promising first, until `leader` is sure to be split first.
fn prove_fuller(scores: &mut Scores, leader: &Tally, rival: &Tally, most: usize) -> Decided<()> {
    let (ours, theirs) = (leader.bucket.surely(), rival.bucket.possibly());
    let loses_ties = ours.start > theirs.start;
    let deficit_of = |leader: &Tally, rival: &Tally| {
        (rival.at_most + usize::from(loses_ties)).saturating_sub(leader.at_least)
    };
    if deficit_of(leader, rival) == 0 {
        return Ok(());
    }
    // Rows that were scored since the tallies have narrower intervals now.
    let [leader, rival] = [leader, rival].map(|tally| Tally::new(scores, tally.bucket));
    let mut deficit = deficit_of(&leader, &rival);
    if deficit > most {
        return Err(Undecided);
    }
    let (our_steps, their_steps) = (Steps::of(ours.clone()), Steps::of(theirs.clone()));
    // Only these can change a tally, and only for the better.
    let may_join = |row: Interval| row.may_be_in(our_steps) & !row.is_in(our_steps);
    let may_leave = |row: Interval| row.may_be_in(their_steps) & !row.is_in(their_steps);
    let promise = |row: Interval| {
        u8::from(may_join(row) & row.seems_in(our_steps))
            + u8::from(may_leave(row) & !row.seems_in(their_steps))
    };
    // A row that is still in doubt once it is scored must not be counted twice.
    let mut counted = vec![0u64; scores.tiles().len()];
    for wanted in [2, 1, 0] {
        let test = |row| (may_join(row) | may_leave(row)) & (promise(row) == wanted);
        let mut tiles = scores.tiles();
        while deficit > 0 && !tiles.is_empty() {
            let mut rows = Vec::new();
            while usize::from(wanted.max(1)) * rows.len() < deficit
                && let Some(tile) = tiles.next()
            {
                let is_new = |row: &usize| counted[tile] >> (row % TILE) & 1 == 0;
                rows.extend(scores.rows(tile, test).filter(is_new));
            }
            let before = Vec::from_iter(rows.iter().map(|r| scores.interval(r / TILE, r % TILE)));
            for ((row, interval), score) in rows.iter().zip(before).zip(scores.exact_all(&rows)) {
                counted[row / TILE] |= 1 << (row % TILE);
                let gain = usize::from(may_join(interval) && ours.contains(&score))
                    + usize::from(may_leave(interval) && !theirs.contains(&score));
                deficit = deficit.saturating_sub(gain);
            }
        }
    }
    (deficit == 0).then_some(()).ok_or(Undecided)
}
