use std::arch::aarch64::*;
use std::arch::is_aarch64_feature_detected;

use bytemuck::cast;

use super::{Group, Kernel, TILE};
use crate::quantise::Query;

pub fn available() -> Option<Kernel> {
    is_aarch64_feature_detected!("neon").then_some(Kernel {
        name: "neon",
        has_avx2: false,
        products,
        similarity: super::portable_similarity,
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
