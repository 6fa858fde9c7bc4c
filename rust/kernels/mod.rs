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
    has_avx2: bool,
    products: unsafe fn(&[Group], &Query) -> [i32; TILE],
    similarity: unsafe fn(&[f32], &[f32], &[f32]) -> i32,
}

const PORTABLE: Kernel = Kernel {
    name: "portable",
    has_avx2: false,
    products: portable_products,
    similarity: portable_similarity,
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

    /// Runs `work`, compiled for wider registers if it is inlined and this kernel has them.
    #[inline(always)]
    pub fn widened<T>(&self, work: impl FnOnce() -> T) -> T {
        if self.has_avx2 {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `available` saw that the CPU has AVX2.
            return unsafe { x86::with_avx2(work) };
        }
        work()
    }

    pub fn similarity(&self, row: &[f32], query: &[f32]) -> i32 {
        self.similarity_before(row, query, row)
    }

    /// Meanwhile it starts to load the row that will be scored next.
    pub fn similarity_before(&self, row: &[f32], query: &[f32], next: &[f32]) -> i32 {
        // SAFETY: `available` saw that the CPU has this kernel's instructions.
        unsafe { (self.similarity)(row, query, next) }
    }
}

fn portable_similarity(row: &[f32], query: &[f32], _: &[f32]) -> i32 {
    exact::similarity(row, query, |a, b, total| a * b + total, |_| ())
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
