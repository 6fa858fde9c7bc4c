//! Rounds unit vectors to integers, and bounds what the rounding can do to a similarity.
//!
//! A row is x = αc + r + e, where c is its centre, r is what its codes hold, and α is such that the
//! error e is at right angles to c. A query is q = q̂ + f, and s is its part at right angles to c.
//! Then x·q − (α c·q + r·q̂) = e·s + r·f, which by Cauchy–Schwarz is at most |e||s| + |r||f|.

use crate::exact::ONE;

/// Intervals count in steps of this many similarity units, to fit an `i16`.
pub const STEP: i32 = 1 << 10;
pub const STEPS_IN_ONE: f32 = (ONE / STEP) as f32;
/// Dimensions that lie side by side in a tile.
pub const GROUP: usize = 4;
/// Added to a row's codes, because `dpbusd` wants one side unsigned.
pub const BIAS: i32 = 128;
const ROW_LIMIT: f32 = 127.0;
const QUERY_LIMIT: f32 = 127.0 * 256.0;
const LANES: usize = 16;
/// Room for the float32 arithmetic that produces a bound.
const MARGIN: f32 = 1.001;

pub struct RowCode {
    /// α.
    pub along: f32,
    pub scale: f32,
    /// At least |e|.
    pub error: f32,
    /// At least |r|.
    pub length: f32,
}

pub fn quantise_row(unit: &[f32], centre: &[f32], codes: &mut [u8]) -> RowCode {
    let along = dot(unit, centre);
    let mut rest = Vec::from_iter(unit.iter().zip(centre).map(|(x, c)| x - along * c));
    let scale = (peak(&rest) / ROW_LIMIT).max(1e-12);
    let (inverse, unrounded) = (scale.recip(), dot(&rest, &rest).sqrt());
    for (code, value) in codes.iter_mut().zip(&mut rest) {
        let rounded = round(*value * inverse);
        *code = (rounded + BIAS) as u8;
        *value -= rounded as f32 * scale;
    }
    let error = dot(&rest, &rest).sqrt() * MARGIN;
    RowCode {
        along: along + dot(&rest, centre),
        scale,
        error,
        length: unrounded * MARGIN + error,
    }
}

pub struct QueryCode {
    pub words: Vec<[i16; GROUP]>,
    pub scale: f32,
    /// At least |f|.
    pub error: f32,
}

impl QueryCode {
    pub fn total(&self) -> i32 {
        let words = self.words.as_flattened();
        words.iter().map(|&word| i32::from(word)).sum()
    }
}

/// No word is further from zero than `limit`.
pub fn quantise_query(unit: &[f32], limit: f32, least_scale: f32) -> QueryCode {
    let scale = (peak(unit) / limit).max(least_scale);
    let inverse = scale.recip();
    let (mut words, mut lost) = (vec![[0; GROUP]; unit.len().div_ceil(GROUP)], unit.to_vec());
    for (word, value) in words.as_flattened_mut().iter_mut().zip(&mut lost) {
        let rounded = round(*value * inverse);
        *word = rounded as i16;
        *value -= rounded as f32 * scale;
    }
    QueryCode {
        words,
        scale,
        error: dot(&lost, &lost).sqrt() * MARGIN + f32::EPSILON,
    }
}

/// A query in 16 bits, which makes its own error negligible beside a row's.
pub struct Query {
    pub unit: Vec<f32>,
    pub words: Vec<[i16; GROUP]>,
    /// `words` as 256 × high + low, for instructions that multiply bytes.
    #[cfg(target_arch = "x86_64")]
    pub bytes: [Vec<[i8; GROUP]>; 2],
    /// The even and the odd dimensions of `words`, for instructions that multiply pairs.
    #[cfg(target_arch = "x86_64")]
    pub pairs: Vec<[i32; 2]>,
    /// What the rows' bias adds to each product, modulo 2³².
    pub bias: i32,
    pub scale: f32,
    /// At least |f|.
    pub error: f32,
}

impl Query {
    pub fn new(unit: Vec<f32>) -> Self {
        // This scale keeps |codes| × |words|, and so every product, within an i32.
        let least_scale = ROW_LIMIT * (unit.len() as f32).sqrt() / 2e9;
        let code = quantise_query(&unit, QUERY_LIMIT, least_scale);
        let (bias, words) = (code.total().wrapping_mul(BIAS), code.words);
        Self {
            #[cfg(target_arch = "x86_64")]
            bytes: [
                plane(&words, |word| ((word + 128) >> 8) as i8),
                plane(&words, |word| word as i8),
            ],
            #[cfg(target_arch = "x86_64")]
            pairs: Vec::from_iter(
                words
                    .iter()
                    .map(|&[a, b, c, d]| bytemuck::cast([a, c, b, d])),
            ),
            words,
            bias,
            scale: code.scale,
            error: code.error,
            unit,
        }
    }
}

#[cfg(target_arch = "x86_64")]
fn plane(words: &[[i16; GROUP]], byte: impl Fn(i16) -> i8) -> Vec<[i8; GROUP]> {
    let mut bytes = vec![[0; GROUP]; words.len()];
    for (out, &word) in bytes
        .as_flattened_mut()
        .iter_mut()
        .zip(words.as_flattened())
    {
        *out = byte(word);
    }
    bytes
}

/// The nearest integer, for |value| < 2²². Unlike `f32::round` and `as`, this vectorises.
#[inline(always)]
pub fn round(value: f32) -> i32 {
    const SHIFT: f32 = (3 << 22) as f32;
    ((value + SHIFT).to_bits() as i32).wrapping_sub(SHIFT.to_bits() as i32)
}

fn peak(unit: &[f32]) -> f32 {
    // Non-negative floats order as their bits do, and an integer maximum vectorises.
    let bits = unit.iter().map(|value| value.abs().to_bits() as i32);
    f32::from_bits(bits.fold(0, i32::max) as u32)
}

fn dot(left: &[f32], right: &[f32]) -> f32 {
    let (left_blocks, left_rest) = left.as_chunks::<LANES>();
    let (right_blocks, right_rest) = right.as_chunks::<LANES>();
    let mut lanes = [0.0; LANES];
    for (a, b) in left_blocks.iter().zip(right_blocks) {
        for lane in 0..LANES {
            lanes[lane] += a[lane] * b[lane];
        }
    }
    let rest = left_rest.iter().zip(right_rest).map(|(a, b)| a * b);
    lanes.into_iter().chain(rest).sum()
}
