//! What the label engine works out over the neighbours of every row of a sheet.

use crate::error::{Result, filled, require};
use crate::exact::ONE;
use crate::kernels::Kernel;
use crate::threads;

const ROWS_A_JOB: usize = 256;

/// Some rows of one width, one after another.
#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    pub cells: &'a [T],
    pub rows: usize,
    pub width: usize,
}

impl<T> Matrix<'_, T> {
    fn row(&self, number: usize) -> &[T] {
        &self.cells[number * self.width..][..self.width]
    }
}

/// Each query's similarity to each of the unit `vectors` that its row of `near` numbers.
pub fn cosines(
    kernel: Kernel,
    near: Matrix<usize>,
    queries: Matrix<f32>,
    vectors: Matrix<f32>,
) -> Result<Vec<f32>> {
    let fits = (queries.rows, queries.width) == (near.rows, vectors.width);
    require(fits, || {
        "each row needs one query, as long as a vector".into()
    })?;
    for_each_row(near, vectors, near.width, |row, cosines| {
        let numbers = near.row(row);
        for (at, cosine) in cosines.iter_mut().enumerate() {
            let next = vectors.row(numbers[(at + 1) % numbers.len()]);
            let score = kernel.similarity_before(vectors.row(numbers[at]), queries.row(row), next);
            *cosine = score as f32 / ONE as f32;
        }
    })
}

/// For each row of `near`, the sum of the `values` that it numbers, each times its weight.
pub fn weighted_sums(
    kernel: Kernel,
    near: Matrix<usize>,
    weights: Matrix<f32>,
    values: Matrix<f32>,
) -> Result<Vec<f32>> {
    let fits = (weights.rows, weights.width) == (near.rows, near.width);
    require(fits, || "each neighbour needs one weight".into())?;
    for_each_row(near, values, values.width, |row, sums| {
        kernel.widened(
            #[inline(always)]
            || {
                for (&number, weight) in near.row(row).iter().zip(weights.row(row)) {
                    for (sum, value) in sums.iter_mut().zip(values.row(number)) {
                        *sum += weight * value;
                    }
                }
            },
        )
    })
}

/// Has `work` fill `width` numbers for each row of `near`, whose neighbours are rows of `others`.
fn for_each_row(
    near: Matrix<usize>,
    others: Matrix<f32>,
    width: usize,
    work: impl Fn(usize, &mut [f32]) + Sync,
) -> Result<Vec<f32>> {
    require(near.cells.iter().all(|&row| row < others.rows), || {
        format!("there are only {} rows", others.rows)
    })?;
    let mut filled = filled(0.0, near.rows.saturating_mul(width))?;
    let job = ROWS_A_JOB.saturating_mul(width).max(1);
    let mut jobs = Vec::from_iter(filled.chunks_mut(job).enumerate());
    let bytes = size_of_val(near.cells).saturating_mul(others.width) / 2;
    threads::for_each(&mut jobs, bytes, |(job, rows)| {
        for (at, row) in rows.chunks_exact_mut(width).enumerate() {
            work(*job * ROWS_A_JOB + at, row);
        }
    });
    Ok(filled)
}
