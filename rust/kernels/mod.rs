//! The inner loops, one for each instruction set. All of rose's `unsafe` is here.

#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(target_arch = "x86_64")]
mod x86;

use crate::block::{Block, HEIGHT, Products};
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
    /// How far from zero the bytes of a `Block` may lie, so that no sum saturates.
    pub byte_limit: f32,
    vector_bits: usize,
    products: unsafe fn(&[Group], &Query) -> [i32; TILE],
    block_products: unsafe fn(&[Group], usize, &Block) -> Products,
    similarity: unsafe fn(&[f32], &[f32], &[f32]) -> i32,
}

const PORTABLE: Kernel = Kernel {
    name: "portable",
    byte_limit: 127.0,
    vector_bits: 128,
    products: portable_products,
    block_products: portable_block_products,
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

    /// Multiplies the `part`-th `HEIGHT` rows of a tile by each query of a block.
    pub fn block_products(&self, tile: &[Group], part: usize, block: &Block) -> Products {
        // SAFETY: `available` saw that the CPU has this kernel's instructions.
        unsafe { (self.block_products)(tile, part, block) }
    }

    /// Runs `work`, compiled for wider registers if it is inlined and this kernel has them.
    #[inline(always)]
    pub fn widened<T>(&self, work: impl FnOnce() -> T) -> T {
        match self.vector_bits {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `available` saw that the CPU has AVX-512BW.
            512 => unsafe { x86::with_avx512(work) },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `available` saw that the CPU has AVX2.
            256 => unsafe { x86::with_avx2(work) },
            _ => work(),
        }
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

/// Four dimensions of each of the `part`-th `HEIGHT` rows.
#[inline(always)]
fn rows_of(group: &Group, part: usize) -> &[[u8; GROUP]; HEIGHT] {
    &group.as_chunks().0[part]
}

fn portable_block_products(tile: &[Group], part: usize, block: &Block) -> Products {
    let mut sums = [block.starts; HEIGHT];
    for (group, columns) in tile.iter().zip(&block.bytes) {
        for (sums, codes) in sums.iter_mut().zip(rows_of(group, part)) {
            for (sum, bytes) in sums.iter_mut().zip(&columns.0) {
                let product = |d: usize| i32::from(i16::from(codes[d]) * i16::from(bytes[d]));
                *sum = sum.wrapping_add(product(0) + product(1) + product(2) + product(3));
            }
        }
    }
    sums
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
