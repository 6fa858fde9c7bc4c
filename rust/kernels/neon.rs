use std::arch::aarch64::*;
use std::arch::is_aarch64_feature_detected;

use bytemuck::cast;

use super::{Group, Kernel, TILE, rows_of};
use crate::block::{Block, HEIGHT, Products, WIDTH};
use crate::quantise::Query;

pub fn available() -> Option<Kernel> {
    is_aarch64_feature_detected!("neon").then_some(Kernel {
        name: "neon",
        products,
        block_products,
        ..super::PORTABLE
    })
}

#[target_feature(enable = "neon")]
fn products(tile: &[Group], query: &Query) -> [i32; TILE] {
    let mut sums = [[vdupq_n_s32(0); 2]; TILE / 8];
    for (group, words) in tile.iter().zip(&query.words) {
        for ([front, back], rows) in sums.iter_mut().zip(group.as_chunks::<8>().0) {
            // SAFETY: `rows` is the 32 bytes that this reads, and it needs no alignment.
            let uint8x8x4_t(a, b, c, d) = unsafe { vld4_u8(rows.as_ptr().cast()) };
            for (codes, &word) in [a, b, c, d].into_iter().zip(words) {
                let codes = vreinterpretq_s16_u16(vmovl_u8(codes));
                *front = vmlal_n_s16(*front, vget_low_s16(codes), word);
                *back = vmlal_high_n_s16(*back, codes, word);
            }
        }
    }
    cast(sums)
}

/// It takes four queries at a time, with the rows' bias taken off so that both sides are signed.
#[target_feature(enable = "neon")]
fn block_products(tile: &[Group], part: usize, block: &Block) -> Products {
    let mut all = [[vdupq_n_s32(0); WIDTH / 4]; HEIGHT];
    for four in 0..WIDTH / 4 {
        let mut sums = [[vdupq_n_s32(0); 2]; HEIGHT];
        for (group, columns) in tile.iter().zip(&block.bytes) {
            let bytes: int8x16_t = cast(columns.0.as_chunks::<4>().0[four]);
            for ([front, back], &codes) in sums.iter_mut().zip(rows_of(group, part)) {
                let codes: int8x16_t = cast(vdupq_n_u32(u32::from_ne_bytes(codes) ^ 0x8080_8080));
                *front = vpadalq_s16(*front, vmull_s8(vget_low_s8(codes), vget_low_s8(bytes)));
                *back = vpadalq_s16(*back, vmull_high_s8(codes, bytes));
            }
        }
        for (row, [front, back]) in all.iter_mut().zip(sums) {
            row[four] = vpaddq_s32(front, back);
        }
    }
    cast(all)
}
