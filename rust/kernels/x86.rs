use std::arch::x86_64::*;

use bytemuck::cast;

use super::{Group, Kernel, TILE, rows_of};
use crate::block::{Block, HEIGHT, Products, WIDTH};
use crate::exact;
use crate::quantise::Query;

const PREFETCH_BYTES: usize = 2048;

pub fn available() -> impl Iterator<Item = Kernel> {
    let has_avx2 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    let has_bw = has_avx2 && is_x86_feature_detected!("avx512bw");
    let has_vnni = has_bw && is_x86_feature_detected!("avx512vnni");
    let with_avx2 = Kernel {
        name: "avx2",
        // `maddubs` adds two products in 16 bits.
        byte_limit: 64.0,
        vector_bits: 256,
        products: avx2,
        block_products: avx2_block,
        similarity,
    };
    let with_bw = Kernel {
        name: "avx512bw",
        vector_bits: 512,
        products: avx512bw,
        block_products: avx512bw_block,
        similarity: wide_similarity,
        ..with_avx2
    };
    let with_vnni = Kernel {
        name: "avx512vnni",
        byte_limit: 127.0,
        products: vnni,
        block_products: vnni_block,
        ..with_bw
    };
    let kernels = [
        (has_vnni, with_vnni),
        (has_bw, with_bw),
        (has_avx2, with_avx2),
    ];
    kernels
        .into_iter()
        .filter_map(|(has, own)| has.then_some(own))
}

#[target_feature(enable = "avx512bw")]
pub fn with_avx512<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[target_feature(enable = "avx2")]
pub fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[target_feature(enable = "avx2,fma")]
fn similarity(row: &[f32], query: &[f32], next: &[f32]) -> i32 {
    let ahead = |line| prefetch(next.as_ptr().cast(), line);
    exact::similarity(row, query, |a, b, total| a.mul_add(b, total), ahead)
}

#[target_feature(enable = "avx512bw,fma")]
fn wide_similarity(row: &[f32], query: &[f32], next: &[f32]) -> i32 {
    let ahead = |line| prefetch(next.as_ptr().cast(), line);
    exact::similarity(row, query, |a, b, total| a.mul_add(b, total), ahead)
}

#[target_feature(enable = "avx512bw,avx512vnni")]
fn vnni(tile: &[Group], query: &Query) -> [i32; TILE] {
    let mut high_sums = [_mm512_setzero_si512(); 4];
    let mut low_sums = high_sums;
    let [high_bytes, low_bytes] = &query.bytes;
    for (group, (&high, &low)) in tile.iter().zip(high_bytes.iter().zip(low_bytes)) {
        prefetch_beyond(group);
        let (high, low) = (_mm512_set1_epi32(cast(high)), _mm512_set1_epi32(cast(low)));
        for (part, codes) in cast::<_, [__m512i; 4]>(*group).into_iter().enumerate() {
            high_sums[part] = _mm512_dpbusd_epi32(high_sums[part], codes, high);
            low_sums[part] = _mm512_dpbusd_epi32(low_sums[part], codes, low);
        }
    }
    for (low, high) in low_sums.iter_mut().zip(high_sums) {
        *low = _mm512_add_epi32(*low, _mm512_slli_epi32::<8>(high));
    }
    cast(low_sums)
}

// These two widen the codes to 16 bits, because `maddubs` on bytes saturates.
#[target_feature(enable = "avx512bw")]
fn avx512bw(tile: &[Group], query: &Query) -> [i32; TILE] {
    let mut sums = [_mm512_setzero_si512(); 4];
    for (group, &[even, odd]) in tile.iter().zip(&query.pairs) {
        prefetch_beyond(group);
        let (even, odd) = (_mm512_set1_epi32(even), _mm512_set1_epi32(odd));
        for (sum, codes) in sums.iter_mut().zip(cast::<_, [__m512i; 4]>(*group)) {
            let evens = _mm512_madd_epi16(_mm512_and_si512(codes, _mm512_set1_epi16(0xff)), even);
            let odds = _mm512_madd_epi16(_mm512_srli_epi16::<8>(codes), odd);
            *sum = _mm512_add_epi32(*sum, _mm512_add_epi32(evens, odds));
        }
    }
    cast(sums)
}

#[target_feature(enable = "avx2")]
fn avx2(tile: &[Group], query: &Query) -> [i32; TILE] {
    let mut sums = [_mm256_setzero_si256(); 8];
    for (group, &[even, odd]) in tile.iter().zip(&query.pairs) {
        prefetch_beyond(group);
        let (even, odd) = (_mm256_set1_epi32(even), _mm256_set1_epi32(odd));
        for (sum, codes) in sums.iter_mut().zip(cast::<_, [__m256i; 8]>(*group)) {
            let evens = _mm256_madd_epi16(_mm256_and_si256(codes, _mm256_set1_epi16(0xff)), even);
            let odds = _mm256_madd_epi16(_mm256_srli_epi16::<8>(codes), odd);
            *sum = _mm256_add_epi32(*sum, _mm256_add_epi32(evens, odds));
        }
    }
    cast(sums)
}

#[target_feature(enable = "avx512bw,avx512vnni")]
fn vnni_block(tile: &[Group], part: usize, block: &Block) -> Products {
    wide_block(tile, part, block, |sum, codes, bytes| {
        _mm512_dpbusd_epi32(sum, codes, bytes)
    })
}

#[target_feature(enable = "avx512bw")]
fn avx512bw_block(tile: &[Group], part: usize, block: &Block) -> Products {
    wide_block(tile, part, block, |sum, codes, bytes| {
        let pairs = _mm512_maddubs_epi16(codes, bytes);
        _mm512_add_epi32(sum, _mm512_madd_epi16(pairs, _mm512_set1_epi16(1)))
    })
}

/// All the sums stay in sixteen registers.
#[inline]
#[target_feature(enable = "avx512bw")]
fn wide_block(
    tile: &[Group],
    part: usize,
    block: &Block,
    add_products: impl Fn(__m512i, __m512i, __m512i) -> __m512i,
) -> Products {
    let mut sums = [cast::<_, [__m512i; 2]>(block.starts); HEIGHT];
    for (group, columns) in tile.iter().zip(&block.bytes) {
        let bytes: [__m512i; 2] = cast(columns.0);
        for (sums, &codes) in sums.iter_mut().zip(rows_of(group, part)) {
            let codes = _mm512_set1_epi32(cast(codes));
            sums[0] = add_products(sums[0], codes, bytes[0]);
            sums[1] = add_products(sums[1], codes, bytes[1]);
        }
    }
    cast(sums)
}

/// It takes a quarter of the queries at a time, to leave registers for the products.
#[target_feature(enable = "avx2")]
fn avx2_block(tile: &[Group], part: usize, block: &Block) -> Products {
    let mut all = [[_mm256_setzero_si256(); WIDTH / 8]; HEIGHT];
    for (quarter, &starts) in block.starts.as_chunks::<8>().0.iter().enumerate() {
        let mut sums = [cast::<_, __m256i>(starts); HEIGHT];
        for (group, columns) in tile.iter().zip(&block.bytes) {
            let bytes: __m256i = cast(columns.0.as_chunks::<8>().0[quarter]);
            for (sum, &codes) in sums.iter_mut().zip(rows_of(group, part)) {
                let pairs = _mm256_maddubs_epi16(_mm256_set1_epi32(cast(codes)), bytes);
                *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
            }
        }
        for (row, sum) in all.iter_mut().zip(sums) {
            row[quarter] = sum;
        }
    }
    cast(all)
}

/// The hardware's own prefetcher stops at the end of every page.
#[inline]
#[target_feature(enable = "sse")]
fn prefetch_beyond(group: &Group) {
    let ahead = group.as_ptr().cast::<i8>().wrapping_add(PREFETCH_BYTES);
    for line in 0..size_of::<Group>() / 64 {
        prefetch(ahead, line);
    }
}

/// Any address may be prefetched.
#[inline]
#[target_feature(enable = "sse")]
fn prefetch(start: *const i8, line: usize) {
    _mm_prefetch::<_MM_HINT_T0>(start.wrapping_add(64 * line));
}
