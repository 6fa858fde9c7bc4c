//! The nearest rows of each of many queries, by a matrix product on the codes.
//!
//! Each query keeps the rows whose intervals could still be among its nearest, and only those that
//! last to the end are scored exactly.

use std::cmp::Reverse;

use crate::block::{Block, HEIGHT, WIDTH};
use crate::exact::ONE;
use crate::kernels::TILE;
use crate::scan::{Pool, present};
use crate::storage::Tile;

/// So many blocks stay in the second-level cache while the pool streams past them.
pub const MOST_QUERIES: usize = 8 * WIDTH;
/// For the float32 arithmetic that gives an interval.
const ROUNDING: f32 = 4e-6;
/// More rows in doubt than this are scored at once, so that near-copies cannot fill the memory.
const MOST_IN_DOUBT: usize = 512;

/// Fills `found` with each query's nearest rows, and counts those that were scored exactly.
///
/// The nearest come first, and the earlier on a tie. Enough rows must be present.
pub fn find(pool: Pool, units: &[Vec<f32>], found: &mut [i64]) -> usize {
    let k = found.len() / units.len();
    let searches = units.chunks(WIDTH).map(|own| Search::new(pool, own, k));
    let mut searches = Vec::from_iter(searches);
    for (number, tile) in pool.storage.tiles.iter().enumerate() {
        let present = present(pool, number);
        for search in &mut searches {
            search.visit(number, tile, &present);
        }
    }
    let lists = searches.into_iter().flat_map(|search| search.lists);
    let mut rescored = 0;
    for (mut list, rows) in lists.zip(found.chunks_exact_mut(k)) {
        list.prune();
        list.settle();
        for (out, candidate) in rows.iter_mut().zip(&list.rows) {
            *out = candidate.row as i64;
        }
        rescored += list.rescored;
    }
    rescored
}

/// One block of queries on its way through the pool.
struct Search<'a> {
    pool: Pool<'a>,
    block: Block,
    lists: Vec<Shortlist<'a>>,
    /// Each list's floor, side by side. A lane that has no query lets no row in.
    floors: [f32; WIDTH],
    /// The set of centres that the next two fields are for.
    set: Option<usize>,
    cosines: [[f32; WIDTH]; TILE],
    sines: [[f32; WIDTH]; TILE],
}

impl<'a> Search<'a> {
    fn new(pool: Pool<'a>, units: &'a [Vec<f32>], k: usize) -> Self {
        let mut floors = [f32::INFINITY; WIDTH];
        floors[..units.len()].fill(f32::NEG_INFINITY);
        Self {
            pool,
            block: Block::new(units, pool.kernel.byte_limit),
            lists: units.iter().map(|u| Shortlist::new(pool, u, k)).collect(),
            floors,
            set: None,
            cosines: [[0.0; WIDTH]; TILE],
            sines: [[0.0; WIDTH]; TILE],
        }
    }

    fn visit(&mut self, number: usize, tile: &Tile, present: &[u8; TILE]) {
        let (kernel, codes) = (self.pool.kernel, self.pool.storage.codes(number));
        for (part, flags) in present.as_chunks::<HEIGHT>().0.iter().enumerate() {
            if *flags == [0; HEIGHT] {
                continue;
            }
            self.take_bearings(tile.set);
            let products = kernel.block_products(codes, part, &self.block);
            kernel.widened(
                #[inline(always)]
                || {
                    for (at, products) in products.iter().enumerate() {
                        if flags[at] != 0 {
                            self.consider(number * TILE + part * HEIGHT + at, tile, products);
                        }
                    }
                },
            );
        }
    }

    fn take_bearings(&mut self, set: usize) {
        if self.set.replace(set) == Some(set) {
            return;
        }
        let centres = &self.pool.storage.centres[set];
        for (lane, list) in self.lists.iter().enumerate() {
            let bearings = centres.bearings(list.unit, self.pool.kernel);
            for centre in 0..centres.len() {
                self.cosines[centre][lane] = bearings.cosines[centre];
                self.sines[centre][lane] = bearings.sines[centre];
            }
        }
    }

    #[inline(always)]
    fn consider(&mut self, row: usize, tile: &Tile, products: &[i32; WIDTH]) {
        let (at, block) = (row % TILE, &self.block);
        let centre = usize::from(tile.centres[at]) % TILE;
        let (cosines, sines) = (&self.cosines[centre], &self.sines[centre]);
        let (along, scale) = (tile.alongs[at], tile.scales[at]);
        let (error, length) = (tile.errors[at], tile.lengths[at]);
        let interval = |lane: usize| {
            let middle = along * cosines[lane] + scale * block.scales[lane] * products[lane] as f32;
            let radius = error * sines[lane] + length * block.errors[lane] + ROUNDING;
            (middle - radius, middle + radius)
        };
        let mut passing = 0u32;
        for lane in 0..WIDTH {
            passing |= u32::from(interval(lane).1 >= self.floors[lane]) << lane;
        }
        while passing != 0 {
            let lane = passing.trailing_zeros() as usize;
            passing &= passing - 1;
            let (low, high) = interval(lane);
            self.floors[lane] = self.lists[lane].add(Candidate { low, high, row });
        }
    }
}

struct Candidate {
    low: f32,
    high: f32,
    row: usize,
}

/// The rows that may be among one query's `k` nearest.
struct Shortlist<'a> {
    pool: Pool<'a>,
    unit: &'a [f32],
    k: usize,
    rows: Vec<Candidate>,
    /// `k` rows surely reach this cosine.
    floor: f32,
    prunes_at: usize,
    rescored: usize,
}

impl<'a> Shortlist<'a> {
    fn new(pool: Pool<'a>, unit: &'a [f32], k: usize) -> Self {
        Self {
            pool,
            unit,
            k,
            rows: Vec::new(),
            floor: f32::NEG_INFINITY,
            prunes_at: 2 * k,
            rescored: 0,
        }
    }

    /// Returns the floor.
    fn add(&mut self, candidate: Candidate) -> f32 {
        self.rows.push(candidate);
        if self.rows.len() >= self.prunes_at {
            self.prune();
            if self.rows.len() > self.k + MOST_IN_DOUBT {
                self.settle();
            }
            self.prunes_at = 2 * self.rows.len();
        }
        self.floor
    }

    fn prune(&mut self) {
        let surest_first = |a: &Candidate, b: &Candidate| b.low.total_cmp(&a.low);
        let (_, last, _) = self.rows.select_nth_unstable_by(self.k - 1, surest_first);
        self.floor = self.floor.max(last.low);
        self.rows.retain(|candidate| candidate.high >= self.floor);
    }

    /// Scores every row, and keeps the nearest `k` in order.
    fn settle(&mut self) {
        let (storage, kernel) = (self.pool.storage, self.pool.kernel);
        let mut ranked = Vec::with_capacity(self.rows.len());
        for (at, &Candidate { row, .. }) in self.rows.iter().enumerate() {
            let next = self.rows.get(at + 1).map_or(row, |next| next.row);
            let score = kernel.similarity_before(storage.unit(row), self.unit, storage.unit(next));
            ranked.push((Reverse(score), row));
        }
        ranked.sort_unstable();
        self.rescored += ranked.len();
        self.rows.clear();
        for &(Reverse(score), row) in &ranked[..self.k] {
            let cosine = score as f32 / ONE as f32;
            let (low, high) = (cosine - ROUNDING, cosine + ROUNDING);
            self.rows.push(Candidate { low, high, row });
        }
        self.floor = self.floor.max(self.rows[self.k - 1].low);
    }
}
