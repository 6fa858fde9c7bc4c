//! The extension module. `rose._index` checks shapes and types first, with friendlier messages.

use std::sync::{PoisonError, RwLock};

use numpy::ndarray::Dimension;
use numpy::{
    Element, IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray, PyReadonlyArray1,
    PyReadonlyArray2, PyReadonlyArrayDyn, PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;

use crate::error::Error;
use crate::graph::{self, Matrix};
use crate::kernels::Kernel;
use crate::merit::Merit;
use crate::select::Rule;
use crate::{exact, index, threads};

type Positions<'py> = Bound<'py, PyArray1<i64>>;
type Column<'py> = Bound<'py, PyArray1<f64>>;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Memory => PyMemoryError::new_err(error.to_string()),
            _ => PyValueError::new_err(error.to_string()),
        }
    }
}

#[derive(FromPyObject)]
enum Floats<'py> {
    Single(PyReadonlyArrayDyn<'py, f32>),
    Double(PyReadonlyArrayDyn<'py, f64>),
}

/// Runs `$work` with `$floats` as a slice, of whichever precision it has.
macro_rules! with_floats {
    ($floats:ident, $work:block) => {
        match &$floats {
            Floats::Single(array) => {
                let $floats = in_c_order(array)?;
                $work
            }
            Floats::Double(array) => {
                let $floats = in_c_order(array)?;
                $work
            }
        }
    };
}

/// `as_slice` alone would accept Fortran order.
fn in_c_order<'a, T: Element, D: Dimension>(array: &'a PyReadonlyArray<T, D>) -> PyResult<&'a [T]> {
    let slice = array.as_slice().ok().filter(|_| array.is_c_contiguous());
    slice.ok_or_else(|| PyValueError::new_err("the array must be in C order"))
}

fn matrix<'a, T: Element>(array: &'a PyReadonlyArray2<T>) -> PyResult<Matrix<'a, T>> {
    let (cells, rows, width) = (in_c_order(array)?, array.shape()[0], array.shape()[1]);
    Ok(Matrix { cells, rows, width })
}

fn kernel_named(name: Option<&str>) -> PyResult<Kernel> {
    let mut kernels = Kernel::available().into_iter();
    kernels
        .find(|available| name.is_none_or(|name| name == available.name))
        .ok_or_else(|| PyValueError::new_err("this CPU does not have that kernel"))
}

fn merits_of(
    uncertainty: &PyReadonlyArray1<f64>,
    complexity: &PyReadonlyArray1<f64>,
) -> PyResult<Vec<Merit>> {
    let pairs = in_c_order(uncertainty)?.iter().zip(in_c_order(complexity)?);
    let merit = |(&uncertainty, &complexity)| Merit {
        uncertainty,
        complexity,
    };
    Ok(pairs.map(merit).collect())
}

#[pyclass(frozen, module = "rose._core")]
struct Index(RwLock<index::Index>);

impl Index {
    // The lock is taken without the GIL, so a long append never stalls other Python threads.
    fn read<T: Send>(&self, py: Python, work: impl FnOnce(&index::Index) -> T + Send) -> T {
        let locked = || work(&self.0.read().unwrap_or_else(PoisonError::into_inner));
        py.detach(|| threads::between_forks(locked))
    }

    /// Rows that were added after `mask` was made take no part, so it needs no lock of its own.
    fn read_masked<T: Send>(
        &self,
        py: Python,
        mask: Option<PyReadonlyArray1<u8>>,
        work: impl FnOnce(&index::Index, Option<&[u8]>) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        // Copied, since it is read more than once and another thread might change it meanwhile.
        let mut mask = mask.map(|mask| mask.to_vec()).transpose()?;
        Ok(self.read(py, |index| {
            if let Some(mask) = &mut mask {
                mask.resize(mask.len().max(index.len()), 0);
            }
            work(index, mask.as_deref())
        })?)
    }

    fn write<T: Send>(&self, py: Python, work: impl FnOnce(&mut index::Index) -> T + Send) -> T {
        let locked = || work(&mut self.0.write().unwrap_or_else(PoisonError::into_inner));
        py.detach(|| threads::between_forks(locked))
    }
}

#[pymethods]
impl Index {
    #[new]
    #[pyo3(signature = (dim, kernel = None))]
    fn new(dim: usize, kernel: Option<&str>) -> PyResult<Self> {
        let kernel = kernel_named(kernel)?;
        Ok(Self(RwLock::new(index::Index::new(dim, kernel)?)))
    }

    fn __len__(&self, py: Python) -> usize {
        self.read(py, index::Index::len)
    }

    fn add(
        &self,
        py: Python,
        vectors: Floats,
        uncertainty: PyReadonlyArray1<f64>,
        complexity: PyReadonlyArray1<f64>,
    ) -> PyResult<()> {
        let merits = merits_of(&uncertainty, &complexity)?;
        Ok(with_floats!(vectors, {
            self.write(py, |index| index.add(vectors, &merits))
        })?)
    }

    fn restore(
        &self,
        py: Python,
        units: PyReadonlyArrayDyn<f32>,
        uncertainty: PyReadonlyArray1<f64>,
        complexity: PyReadonlyArray1<f64>,
    ) -> PyResult<()> {
        let (units, merits) = (in_c_order(&units)?, merits_of(&uncertainty, &complexity)?);
        Ok(self.write(py, |index| index.restore(units, &merits))?)
    }

    fn merits<'py>(&self, py: Python<'py>) -> (Column<'py>, Column<'py>) {
        let (uncertainty, complexity): (Vec<_>, Vec<_>) = self.read(py, |index| {
            let merits = index.merits().iter();
            merits.map(|m| (m.uncertainty, m.complexity)).unzip()
        });
        (uncertainty.into_pyarray(py), complexity.into_pyarray(py))
    }

    #[pyo3(signature = (queries, k, lam, mask, threshold = 0.0))]
    fn select<'py>(
        &self,
        py: Python<'py>,
        queries: Floats,
        k: usize,
        lam: f64,
        mask: Option<PyReadonlyArray1<u8>>,
        threshold: f64,
    ) -> PyResult<(Positions<'py>, usize, usize)> {
        let rule = Rule { k, lam, threshold };
        let found = with_floats!(queries, {
            self.read_masked(py, mask, |index, mask| index.select(queries, rule, mask))
        })?;
        Ok((found.rows.into_pyarray(py), found.width, found.rescored))
    }

    fn nearest<'py>(
        &self,
        py: Python<'py>,
        queries: Floats,
        k: usize,
        mask: Option<PyReadonlyArray1<u8>>,
    ) -> PyResult<(Positions<'py>, usize, usize)> {
        let found = with_floats!(queries, {
            self.read_masked(py, mask, |index, mask| index.nearest(queries, k, mask))
        })?;
        Ok((found.rows.into_pyarray(py), found.width, found.rescored))
    }

    fn cosines<'py>(
        &self,
        py: Python<'py>,
        query: Floats,
        mask: Option<PyReadonlyArray1<u8>>,
    ) -> PyResult<Column<'py>> {
        let cosines = with_floats!(query, {
            self.read_masked(py, mask, |index, mask| index.cosines(query, mask))
        })?;
        Ok(cosines.into_pyarray(py))
    }

    fn vectors<'py>(
        &self,
        py: Python<'py>,
        rows: Vec<usize>,
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let vectors = self.read(py, |index| index.vectors(&rows))?;
        Ok(vectors.into_pyarray(py))
    }
}

#[pyfunction]
fn partition<'py>(
    py: Python<'py>,
    cosines: PyReadonlyArray1<f64>,
    k: usize,
) -> PyResult<Vec<Positions<'py>>> {
    let cosines = in_c_order(&cosines)?;
    let buckets: Vec<Vec<i64>> = py.detach(|| {
        let similarities = cosines.iter().copied().map(exact::to_similarity);
        let mut rows: Vec<_> = similarities.zip(0..).collect();
        let buckets = crate::partition::partition(&mut rows, k).into_iter();
        buckets
            .map(|bucket| bucket.iter().map(|&(_, row)| row as i64).collect())
            .collect()
    });
    Ok(buckets.into_iter().map(|b| b.into_pyarray(py)).collect())
}

type OverNeighbours =
    fn(Kernel, Matrix<usize>, Matrix<f32>, Matrix<f32>) -> Result<Vec<f32>, Error>;

fn over_neighbours<'py>(
    work: OverNeighbours,
    near: PyReadonlyArray2<'py, usize>,
    arrays: [PyReadonlyArray2<f32>; 2],
    kernel: Option<&str>,
) -> PyResult<Bound<'py, PyArray1<f32>>> {
    let (py, kernel) = (near.py(), kernel_named(kernel)?);
    let (near, own, others) = (matrix(&near)?, matrix(&arrays[0])?, matrix(&arrays[1])?);
    let found = py.detach(|| threads::between_forks(|| work(kernel, near, own, others)))?;
    Ok(found.into_pyarray(py))
}

#[pyfunction]
#[pyo3(signature = (near, queries, vectors, kernel = None))]
fn neighbour_cosines<'py>(
    near: PyReadonlyArray2<'py, usize>,
    queries: PyReadonlyArray2<f32>,
    vectors: PyReadonlyArray2<f32>,
    kernel: Option<&str>,
) -> PyResult<Bound<'py, PyArray1<f32>>> {
    over_neighbours(graph::cosines, near, [queries, vectors], kernel)
}

#[pyfunction]
#[pyo3(signature = (near, weights, values, kernel = None))]
fn neighbour_sums<'py>(
    near: PyReadonlyArray2<'py, usize>,
    weights: PyReadonlyArray2<f32>,
    values: PyReadonlyArray2<f32>,
    kernel: Option<&str>,
) -> PyResult<Bound<'py, PyArray1<f32>>> {
    over_neighbours(graph::weighted_sums, near, [weights, values], kernel)
}

#[pyfunction]
fn entropy(counts: PyReadonlyArray1<f64>) -> PyResult<f64> {
    Ok(crate::entropy::entropy(counts.to_vec()?))
}

#[pyfunction]
fn kernels() -> Vec<&'static str> {
    Kernel::available().iter().map(|k| k.name).collect()
}

#[pyfunction]
fn before_fork() {
    threads::before_fork();
}

#[pyfunction]
fn after_fork_in_parent() {
    threads::after_fork_in_parent();
}

#[pyfunction]
fn after_fork_in_child() {
    threads::after_fork_in_child();
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::{
        Index, after_fork_in_child, after_fork_in_parent, before_fork, entropy, kernels,
        neighbour_cosines, neighbour_sums, partition,
    };
}
