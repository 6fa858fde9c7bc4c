//! A bucket as a range of similarities, whose ends may be known only roughly.

use std::ops::Range;

use crate::exact::ONE;
use crate::quantise::STEP;

/// A similarity that is known to lie in `least..=most`.
#[derive(Clone, Copy, PartialEq)]
pub struct Edge {
    pub least: i32,
    pub most: i32,
}

impl Edge {
    pub const fn at(similarity: i32) -> Self {
        Self {
            least: similarity,
            most: similarity,
        }
    }

    pub fn subtracted_from(self, value: i32) -> Self {
        Self {
            least: value - self.most,
            most: value - self.least,
        }
    }
}

/// The rows with `start` ≤ similarity < `end`.
#[derive(Clone, Copy, PartialEq)]
pub struct Bucket {
    pub start: Edge,
    pub end: Edge,
}

impl Bucket {
    /// Float32 unit vectors can have a cosine a little beyond 1.
    pub const EVERYTHING: Self = Self {
        start: Edge::at(-ONE - STEP),
        end: Edge::at(ONE + STEP),
    };

    pub fn surely(self) -> Range<i32> {
        self.start.most..self.end.least
    }

    pub fn possibly(self) -> Range<i32> {
        self.start.least..self.end.most
    }

    /// The same rows, once every similarity is negated.
    pub fn mirrored(self) -> Self {
        Self {
            start: self.end.subtracted_from(1),
            end: self.start.subtracted_from(1),
        }
    }

    /// Whether this is `other` or a part of it.
    pub fn is_within(self, other: Self) -> bool {
        other.surely().start <= self.surely().start && self.surely().end <= other.surely().end
    }
}

/// The first and last whole step within a range of similarities, to compare with estimates.
#[derive(Clone, Copy)]
pub struct Steps {
    pub first: i16,
    pub last: i16,
}

impl Steps {
    pub fn of(range: Range<i32>) -> Self {
        Self {
            first: (range.start + STEP - 1).div_euclid(STEP) as i16,
            last: (range.end - 1).div_euclid(STEP) as i16,
        }
    }

    #[inline(always)]
    pub fn hold(self, low: i16, high: i16) -> bool {
        (self.first <= low) & (high <= self.last)
    }

    #[inline(always)]
    pub fn touch(self, low: i16, high: i16) -> bool {
        (self.first <= high) & (low <= self.last)
    }
}
