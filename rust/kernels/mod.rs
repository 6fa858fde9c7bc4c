//! The inner loops, one for each instruction set. All of rose's `unsafe` is here.

#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(target_arch = "x86_64")]
mod x86;

use crate::exact;
use crate::quantise::{GROUP, Query};

/// Rows that are scanned together.
pub const TILE: usize = 64;
/// Four dimensions of each row of a tile. A register then holds the sums of many rows, and no
/// kernel has to add across one.
pub type Group = [[u8; GROUP]; TILE];

/// Exists only for instructions that this CPU has.
#[derive(Clone, Copy)]
pub struct Kernel {
    pub name: &'static str,
    products: unsafe fn(&[Group], &Query) -> [i32; TILE],
    similarity: unsafe fn(&[f32], &[f32]) -> i32,
}

const PORTABLE: Kernel = Kernel {
    name: "portable",
    products: portable_products,
    similarity: exact::similarity,
};

impl Kernel {
    /// Fastest first.
    pub fn available() -> Vec<Self> {
        let mut kernels = Vec::new();
        #[cfg(target_arch = "x86_64")]
        kernels.extend(x86::available());
        #[cfg(target_arch = "aarch64")]
        kernels.extend(neon::available());
        kernels.push(PORTABLE);
        kernels
    }

    /// Σ code × word for each row of a tile, modulo 2³².
    pub fn products(&self, tile: &[Group], query: &Query) -> [i32; TILE] {
        // SAFETY: `available` saw that the CPU has this kernel's instructions.
        unsafe { (self.products)(tile, query) }
    }

    pub fn similarity(&self, row: &[f32], query: &[f32]) -> i32 {
        // SAFETY: `available` saw that the CPU has this kernel's instructions.
        unsafe { (self.similarity)(row, query) }
    }
}

/// Starts to load a row that will soon be scored.
pub fn prefetch(_row: &[f32]) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has SSE.
    unsafe {
        x86::prefetch(_row.as_ptr().cast(), size_of_val(_row))
    }
}

fn portable_products(tile: &[Group], query: &Query) -> [i32; TILE] {
    let mut sums = [0i32; TILE];
    for (group, words) in tile.iter().zip(&query.words) {
        for (sum, &codes) in sums.iter_mut().zip(group) {
            let codes = u32::from_le_bytes(codes);
            let product = |d: usize| (codes >> (8 * d) & 0xff) as i32 * i32::from(words[d]);
            *sum = sum.wrapping_add(product(0) + product(1) + product(2) + product(3));
        }
    }
    sums
}
