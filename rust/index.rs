//! A growing pool of vectors, and selection from it.

use crate::error::{Error, Result, filled, require};
use crate::exact::{Float, ONE, normalise};
use crate::kernels::Kernel;
use crate::merit::Merit;
use crate::quantise::Query;
use crate::scan::{Estimates, Pool, scan};
use crate::select::{self, Picks, Rule, exhaustive};
use crate::storage::Storage;
use crate::threads;

/// The sums of a query's words must fit an `i32`.
const MOST_DIMENSIONS: usize = 1 << 16;
/// Each query of a pass keeps four bytes a row until the pass is over.
const QUERIES_PER_PASS: usize = 16;

pub struct Index {
    storage: Storage,
    kernel: Kernel,
}

pub struct Selection {
    /// `width` positions for each query.
    pub rows: Vec<i64>,
    pub width: usize,
    /// How many rows had to be scored exactly, over all queries.
    pub rescored: usize,
}

impl Index {
    pub fn new(dim: usize, kernel: Kernel) -> Result<Self> {
        require((1..=MOST_DIMENSIONS).contains(&dim), || {
            format!("dim must be between 1 and {MOST_DIMENSIONS}")
        })?;
        let storage = Storage::new(dim, kernel);
        Ok(Self { storage, kernel })
    }

    pub fn len(&self) -> usize {
        self.storage.len()
    }

    pub fn add<T: Float>(&mut self, vectors: &[T], merits: &[Merit]) -> Result<()> {
        require(vectors.len() == merits.len() * self.storage.dim, || {
            "there must be one uncertainty and one complexity for each vector".into()
        })?;
        self.storage.append(vectors, merits)
    }

    pub fn select<T: Float>(
        &self,
        queries: &[T],
        rule: Rule,
        mask: Option<&[u8]>,
    ) -> Result<Selection> {
        require(rule.lam >= 1.0, || "lam must be at least 1".into())?;
        self.search(queries, rule.k, mask, |pool, query, estimates, present| {
            select::select(pool, query, estimates, rule, present)
        })
    }

    pub fn nearest<T: Float>(
        &self,
        queries: &[T],
        k: usize,
        mask: Option<&[u8]>,
    ) -> Result<Selection> {
        self.search(queries, k, mask, |pool, query, estimates, present| {
            select::nearest(pool, query, estimates, k.min(present))
        })
    }

    /// One query's exact similarity to each present row, as a cosine.
    pub fn cosines(&self, query: &[f32], mask: Option<&[u8]>) -> Result<Vec<f64>> {
        require(query.len() == self.storage.dim, || {
            format!("the query must have {} dimensions", self.storage.dim)
        })?;
        let rows = exhaustive::score_all(self.pool(mask)?, &self.prepare(query, 0)?[0])?;
        let cosine = |(similarity, _)| similarity as f64 / f64::from(ONE);
        Ok(rows.into_iter().map(cosine).collect())
    }

    /// The unit vectors of some rows, one after another.
    pub fn vectors(&self, rows: &[usize]) -> Result<Vec<f32>> {
        require(rows.iter().all(|&row| row < self.len()), || {
            format!("there are only {} rows", self.len())
        })?;
        let dim = self.storage.dim;
        let mut vectors = filled(0.0, rows.len().saturating_mul(dim))?;
        for (vector, &row) in vectors.chunks_exact_mut(dim).zip(rows) {
            vector.copy_from_slice(self.storage.unit(row));
        }
        Ok(vectors)
    }

    fn pool<'a>(&'a self, mask: Option<&'a [u8]>) -> Result<Pool<'a>> {
        require(mask.is_none_or(|mask| mask.len() == self.len()), || {
            format!(
                "mask must have one entry for each of the {} rows",
                self.len()
            )
        })?;
        Ok(Pool {
            storage: &self.storage,
            kernel: self.kernel,
            mask,
        })
    }

    /// `pick` gets each query with its estimates and the number of rows that are present.
    fn search<T: Float>(
        &self,
        queries: &[T],
        k: usize,
        mask: Option<&[u8]>,
        pick: impl Fn(Pool, &Query, &mut [Estimates], usize) -> Result<Picks> + Sync,
    ) -> Result<Selection> {
        require(k >= 1, || "k must be at least 1".into())?;
        let (pool, storage, dim) = (self.pool(mask)?, &self.storage, self.storage.dim);
        let present = mask.map_or(self.len(), |mask| mask.iter().filter(|&&m| m != 0).count());
        let width = k.min(present);
        let mut rows = filled(0, (queries.len() / dim).saturating_mul(width))?;
        let (mut done, mut rescored) = (0, 0);
        for pass in queries.chunks(QUERIES_PER_PASS * dim) {
            let queries = self.prepare(pass, done)?;
            let estimates = scan(pool, &queries)?;
            let inputs = queries.iter().zip(estimates);
            let mut jobs: Vec<_> = inputs
                .map(|input| (input, Ok(Default::default())))
                .collect();
            let bytes = storage.code_bytes() * queries.len();
            threads::for_each(&mut jobs, bytes, |((query, estimates), picks)| {
                *picks = pick(pool, query, estimates, present);
            });
            for (_, picks) in jobs {
                let picks = picks?;
                for (out, &row) in rows[done * width..][..width].iter_mut().zip(&picks.rows) {
                    *out = row as i64;
                }
                rescored += picks.rescored;
                done += 1;
            }
        }
        Ok(Selection {
            rows,
            width,
            rescored,
        })
    }

    fn prepare<T: Float>(&self, queries: &[T], first: usize) -> Result<Vec<Query>> {
        let prepare = |(query, row): (&[T], usize)| {
            let (mut unit, name) = (vec![0.0; query.len()], "query");
            normalise(query, &mut unit).map_err(|flaw| Error::Vector { name, row, flaw })?;
            Ok(Query::new(unit))
        };
        let queries = queries.chunks_exact(self.storage.dim);
        queries.zip(first..).map(prepare).collect()
    }
}
