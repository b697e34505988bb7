//! The distinct hashes of many keys, in memory that follows their number and not that of the rows.

use coucal::Prehashed;
use coucal::front_end::{KeyParser, sort_distinct};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::batch::{self, cores};
use crate::errors;
use crate::filter::PyFilter;
use crate::rows::{Reader, Rows};

/// Repeats are first dropped when there are this many hashes.
const FIRST_SORT: usize = 1 << 22;

/// The rows of packed hashes, which `coucal.spark` sends between processes.
pub fn unpack(parser: KeyParser, packed: &[u8]) -> PyResult<Rows> {
    let mut rows = Rows::new(Reader::to_store(parser), packed.len() / 8)?;
    rows.hashes.extend(packed.as_chunks().0.iter().map(|&bytes| Prehashed(u64::from_le_bytes(bytes))));
    Ok(rows)
}

/// Gathers hashes for `from_keys` and `coucal.spark`. It is not part of the public interface.
#[pyclass(module = "coucal.coucal")]
pub struct Hashes {
    pub rows: Rows,
    next_sort: usize,
}

impl Hashes {
    pub fn new(parser: KeyParser) -> PyResult<Self> {
        Ok(Self { rows: Rows::new(Reader::to_store(parser), 0)?, next_sort: FIRST_SORT })
    }

    fn sort(&mut self) -> PyResult<()> {
        sort_distinct(&mut self.rows.hashes, cores()).map_err(errors::of_insert)
    }

    fn append(&mut self, piece: batch::Piece) -> PyResult<()> {
        piece.append_to(&mut self.rows)?;
        self.rows.check_to_store()?;
        self.rows.drop_missing()?;
        if self.rows.len() >= self.next_sort {
            self.sort()?;
            // While there are few repeats, sorting again soon would gain little.
            let factor = if self.rows.len() > self.next_sort / 2 { 3 } else { 2 };
            self.next_sort = FIRST_SORT.max(factor * self.rows.len());
        }
        Ok(())
    }
}

#[pymethods]
impl Hashes {
    /// For keys of this filter.
    #[new]
    fn like(filter: &PyFilter) -> PyResult<Self> {
        Self::new(filter.parser)
    }

    pub fn update(&mut self, keys: &Bound<'_, PyAny>) -> PyResult<()> {
        batch::each_piece(keys, self.rows.reader, &mut |piece| keys.py().detach(|| self.append(piece)))
    }

    fn add_packed(&mut self, packed: &[u8]) -> PyResult<()> {
        self.append(batch::Piece::Read(unpack(self.rows.reader.parser, packed)?))
    }

    fn __len__(&self) -> usize {
        self.rows.len()
    }

    #[getter]
    fn forms(&self) -> u8 {
        self.rows.forms.to_byte()
    }

    /// Gives up the distinct hashes, in parts that each is always in the same one of.
    ///
    /// They are ordered by their low halves, since inserts in rising order would fill a table unevenly.
    fn take<'py>(&mut self, py: Python<'py>, parts: u64) -> PyResult<Vec<Bound<'py, PyBytes>>> {
        self.rows.hashes.iter_mut().for_each(|hash| hash.0 = hash.0.rotate_left(32));
        self.sort()?;
        let hashes = std::mem::take(&mut self.rows.hashes);
        let start = |part: u64| hashes.partition_point(|hash| ((hash.0 >> 32) * parts) >> 32 < part);
        let packed = |hashes: &[Prehashed]| {
            PyBytes::new_with(py, 8 * hashes.len(), |bytes| {
                bytes
                    .as_chunks_mut()
                    .0
                    .iter_mut()
                    .zip(hashes)
                    .for_each(|(bytes, hash)| *bytes = hash.0.rotate_left(32).to_le_bytes());
                Ok(())
            })
        };
        (0..parts).map(|part| packed(&hashes[start(part)..start(part + 1)])).collect()
    }
}
