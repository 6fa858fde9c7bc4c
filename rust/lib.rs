//! The core of rose: exact selection of demonstrations from a pool of vectors.
//!
//! A float32 scan is bound by memory, so the pool is scanned as one-byte codes, which give every
//! row an interval that surely holds its similarity. Only rows whose interval leaves the result
//! open are scored exactly. `rose.reference` defines what the result must be.

#![cfg_attr(not(feature = "python"), allow(dead_code))]

mod block;
mod centres;
mod entropy;
mod error;
mod exact;
mod graph;
mod index;
#[allow(unsafe_code)]
mod kernels;
mod merit;
mod neighbours;
mod partition;
#[cfg(feature = "python")]
mod python;
mod quantise;
mod residuals;
mod scan;
mod select;
mod storage;
mod threads;

#[cfg(test)]
mod tests;
