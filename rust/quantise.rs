//! Rounds unit vectors to integers, and bounds what the rounding can do to a similarity.
//!
//! With row x = x̂ + e and query q = q̂ + f, x·q − x̂·q̂ = e·q + x̂·f. By Cauchy–Schwarz that is at
//! most |e| + 2|f|, since |q| = 1 and |x̂| ≤ 1 + |e| ≤ 2.

use crate::exact::ONE;

/// Estimates and their radii count in steps of this many similarity units, to fit an `i16`.
pub const STEP: i32 = 1 << 10;
pub const STEPS_IN_ONE: f32 = (ONE / STEP) as f32;
/// Dimensions that lie side by side in a tile.
pub const GROUP: usize = 4;
/// Added to a row's codes, because `dpbusd` wants one side unsigned.
const BIAS: i32 = 128;
const ROW_LIMIT: f32 = 127.0;
const QUERY_LIMIT: f32 = 127.0 * 256.0;
const LANES: usize = 16;

pub struct RowCode {
    pub scale: f32,
    pub radius: i16,
}

pub fn quantise_row(unit: &[f32], codes: &mut [u8]) -> RowCode {
    let scale = peak(unit) / ROW_LIMIT;
    let inverse = scale.recip();
    for (code, &value) in codes.iter_mut().zip(unit) {
        *code = (round(value * inverse) + BIAS) as u8;
    }
    RowCode {
        scale,
        radius: in_steps(error(unit, scale)),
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
    pub radius: i16,
}

impl Query {
    pub fn new(unit: Vec<f32>) -> Self {
        // The second term keeps |codes| × |words|, and so every product, within an i32.
        let longest_row = ROW_LIMIT * (unit.len() as f32).sqrt();
        let scale = (peak(&unit) / QUERY_LIMIT).max(longest_row / 2e9);
        let inverse = scale.recip();
        let mut words = vec![[0; GROUP]; unit.len().div_ceil(GROUP)];
        for (word, &value) in words.as_flattened_mut().iter_mut().zip(&unit) {
            *word = round(value * inverse) as i16;
        }
        let total: i32 = words.as_flattened().iter().map(|&w| i32::from(w)).sum();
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
            bias: total.wrapping_mul(BIAS),
            scale,
            // One step more covers the rounding of the estimate and of the similarity itself.
            radius: in_steps(2.0 * error(&unit, scale)) + 1,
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

/// The length of what rounding to multiples of `scale` takes away.
fn error(unit: &[f32], scale: f32) -> f32 {
    let inverse = scale.recip();
    let square = |value: f32| (value - round(value * inverse) as f32 * scale).powi(2);
    let (blocks, rest) = unit.as_chunks::<LANES>();
    let mut lanes = [0.0; LANES];
    for block in blocks {
        for lane in 0..LANES {
            lanes[lane] += square(block[lane]);
        }
    }
    let squares = lanes.into_iter().chain(rest.iter().copied().map(square));
    squares.sum::<f32>().sqrt()
}

/// Rounds a bound up, with room for the float32 arithmetic that produced it.
fn in_steps(bound: f32) -> i16 {
    (bound * 1.001 * STEPS_IN_ONE).ceil() as i16
}
