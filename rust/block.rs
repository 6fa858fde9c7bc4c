//! Queries in 8 bits, side by side, so that one row's codes serve many of them at once.

use crate::quantise::{BIAS, GROUP, quantise_query};

/// Queries that are multiplied together.
pub const WIDTH: usize = 32;
/// Rows that are multiplied together.
pub const HEIGHT: usize = 8;

/// Σ code × byte, without the rows' bias, for each row and each query.
pub type Products = [[i32; WIDTH]; HEIGHT];

#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Columns(pub [[i8; GROUP]; WIDTH]);

/// A lane that has no query holds zeros.
pub struct Block {
    pub bytes: Vec<Columns>,
    /// What a product starts from, so that the rows' bias cancels out.
    pub starts: [i32; WIDTH],
    pub scales: [f32; WIDTH],
    /// At least |f|.
    pub errors: [f32; WIDTH],
}

impl Block {
    pub fn new(units: &[Vec<f32>], limit: f32) -> Self {
        let groups = units[0].len().div_ceil(GROUP);
        let mut block = Self {
            bytes: vec![Columns([[0; GROUP]; WIDTH]); groups],
            starts: [0; WIDTH],
            scales: [0.0; WIDTH],
            errors: [0.0; WIDTH],
        };
        for (lane, unit) in units.iter().enumerate() {
            let code = quantise_query(unit, limit, 0.0);
            for (columns, four) in block.bytes.iter_mut().zip(&code.words) {
                columns.0[lane] = four.map(|word| word as i8);
            }
            block.starts[lane] = -BIAS * code.total();
            (block.scales[lane], block.errors[lane]) = (code.scale, code.error);
        }
        block
    }
}
