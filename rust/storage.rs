//! Where the rows live. They are kept in segments that never move, so growing copies nothing.

use bytemuck::{cast_slice, cast_slice_mut};
use memmap2::MmapMut;

use crate::error::{Error, Result};
use crate::exact::{Float, normalise};
use crate::kernels::{Group, TILE};
use crate::merit::Merit;
use crate::quantise::{GROUP, RowCode, quantise_row};

const SEGMENT_CODE_BYTES: usize = 6 << 20;
/// Huge pages speed up the scan, but a half-used one would bloat a small pool.
const SEGMENTS_ON_SMALL_PAGES: usize = 4;

pub struct Storage {
    pub dim: usize,
    tiles_per_segment: usize,
    segments: Vec<Segment>,
    pub merits: Vec<Merit>,
    pub tiles: Vec<Tile>,
}

/// Mapped memory costs nothing until it is written.
struct Segment {
    units: MmapMut,
    codes: MmapMut,
}

#[derive(Clone)]
pub struct Tile {
    pub scales: [f32; TILE],
    pub radii: [i16; TILE],
    /// The merit of the most certain row. With the next field, it lets a search skip the tile.
    pub most_certain: Merit,
    pub greatest_complexity: f64,
}

impl Storage {
    pub fn new(dim: usize) -> Self {
        Self {
            dim,
            tiles_per_segment: SEGMENT_CODE_BYTES.div_ceil(tile_bytes(dim)).min(128),
            segments: Vec::new(),
            merits: Vec::new(),
            tiles: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.merits.len()
    }

    pub fn code_bytes(&self) -> usize {
        self.tiles.len() * tile_bytes(self.dim)
    }

    pub fn unit(&self, row: usize) -> &[f32] {
        let (segment, slot) = self.locate(row);
        &cast_slice(&self.segments[segment].units)[slot * self.dim..][..self.dim]
    }

    pub fn codes(&self, tile: usize) -> &[Group] {
        let (segment, slot) = self.locate(tile * TILE);
        let groups = self.dim.div_ceil(GROUP);
        &cast_slice(&self.segments[segment].codes)[slot / TILE * groups..][..groups]
    }

    /// Adds all the rows or none: they are written past the end, and count only once all are.
    pub fn append<T: Float>(&mut self, vectors: &[T], merits: &[Merit]) -> Result<()> {
        let segments = self.segments.len();
        let codes = self
            .write_past_end(vectors)
            .inspect_err(|_| self.segments.truncate(segments))?;
        for (code, &merit) in codes.iter().zip(merits) {
            self.commit(code, merit);
        }
        Ok(())
    }

    fn locate(&self, row: usize) -> (usize, usize) {
        let rows = self.tiles_per_segment * TILE;
        (row / rows, row % rows)
    }

    fn write_past_end<T: Float>(&mut self, vectors: &[T]) -> Result<Vec<RowCode>> {
        let (dim, count) = (self.dim, vectors.len() / self.dim);
        let mut written = Vec::new();
        written
            .try_reserve(count)
            .and(self.merits.try_reserve(count))
            .and(self.tiles.try_reserve(count.div_ceil(TILE)))
            .map_err(|_| Error::Memory)?;
        let mut codes = vec![[0; GROUP]; dim.div_ceil(GROUP)];
        for (row, vector) in vectors.chunks_exact(dim).enumerate() {
            let (segment, slot) = self.locate(self.len() + row);
            if segment == self.segments.len() {
                self.add_segment()?;
            }
            let segment = &mut self.segments[segment];
            let unit = &mut cast_slice_mut(&mut segment.units)[slot * dim..][..dim];
            let name = "vector";
            normalise(vector, unit).map_err(|flaw| Error::Vector { name, row, flaw })?;
            written.push(quantise_row(unit, codes.as_flattened_mut()));
            let groups: &mut [Group] = cast_slice_mut(&mut segment.codes);
            for (group, &four) in groups[slot / TILE * codes.len()..].iter_mut().zip(&codes) {
                group[slot % TILE] = four;
            }
        }
        Ok(written)
    }

    fn add_segment(&mut self) -> Result<()> {
        let huge_pages = self.segments.len() >= SEGMENTS_ON_SMALL_PAGES;
        let rows = self.tiles_per_segment * TILE;
        self.segments.push(Segment {
            units: map(rows * self.dim * size_of::<f32>(), huge_pages)?,
            codes: map(self.tiles_per_segment * tile_bytes(self.dim), huge_pages)?,
        });
        Ok(())
    }

    fn commit(&mut self, code: &RowCode, merit: Merit) {
        let row = self.len();
        if row.is_multiple_of(TILE) {
            self.tiles.push(Tile {
                scales: [0.0; TILE],
                radii: [0; TILE],
                most_certain: merit,
                greatest_complexity: merit.complexity,
            });
        }
        let tile = &mut self.tiles[row / TILE];
        tile.scales[row % TILE] = code.scale;
        tile.radii[row % TILE] = code.radius;
        tile.greatest_complexity = tile.greatest_complexity.max(merit.complexity);
        if merit.is_more_certain_than(tile.most_certain) {
            tile.most_certain = merit;
        }
        self.merits.push(merit);
    }
}

fn tile_bytes(dim: usize) -> usize {
    dim.div_ceil(GROUP) * size_of::<Group>()
}

fn map(bytes: usize, huge_pages: bool) -> Result<MmapMut> {
    let memory = MmapMut::map_anon(bytes).map_err(|_| Error::Memory)?;
    if huge_pages {
        #[cfg(target_os = "linux")]
        memory.advise(memmap2::Advice::HugePage).ok(); // only advice
    }
    Ok(memory)
}
