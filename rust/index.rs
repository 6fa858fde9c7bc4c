//! A growing pool of vectors, and selection from it.

use crate::error::{Error, Result, filled, require};
use crate::exact::{Float, normalise};
use crate::kernels::Kernel;
use crate::quantise::Query;
use crate::scan::{Pool, scan};
use crate::select::{self, Merit, Rule};
use crate::storage::Storage;
use crate::threads;

/// The sums of a query's words must fit an `i32`.
const MOST_DIMENSIONS: usize = 1 << 16;
/// Each query of a pass keeps two bytes a row until the pass is over.
const QUERIES_PER_PASS: usize = 64;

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
        let storage = Storage::new(dim);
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
        let (storage, kernel, dim) = (&self.storage, self.kernel, self.storage.dim);
        require(rule.k >= 1 && rule.lam >= 1.0, || {
            "k and lam must be at least 1".into()
        })?;
        require(mask.is_none_or(|mask| mask.len() == self.len()), || {
            format!(
                "mask must have one entry for each of the {} rows",
                self.len()
            )
        })?;
        let present = mask.map_or(self.len(), |mask| mask.iter().filter(|&&m| m != 0).count());
        let pool = Pool {
            storage,
            kernel,
            mask,
        };
        let width = rule.k.min(present);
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
                *picks = select::select(pool, query, estimates, rule, present);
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
