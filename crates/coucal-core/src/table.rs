//! A cuckoo table: a geometry, and memory of the length that it needs.

use crate::error::OutOfMemory;
use crate::geometry::Geometry;
use crate::memory::Words;

/// A cuckoo table in plain memory. The functions of [`engine`](crate::engine) read and change its bytes.
#[derive(Clone, PartialEq, Eq)]
pub struct Table {
    words: Words,
    geometry: Geometry,
}

impl Table {
    /// A table over `words`, if they have the geometry's length.
    pub fn new(geometry: Geometry, words: Words) -> Option<Self> {
        (words.bytes().len() as u64 == geometry.table_bytes()).then_some(Self { words, geometry })
    }

    /// An empty table.
    pub fn zeroed(geometry: Geometry) -> Result<Self, OutOfMemory> {
        Ok(Self { words: Words::zeroed(geometry.table_bytes())?, geometry })
    }

    /// A copy, if there is memory for one.
    pub fn try_clone(&self) -> Result<Self, OutOfMemory> {
        Ok(Self { words: self.words.try_clone()?, geometry: self.geometry })
    }

    /// The table's dimensions.
    #[inline(always)]
    pub fn geometry(&self) -> Geometry {
        self.geometry
    }

    /// The table's bytes.
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        self.words.bytes()
    }

    /// The table's bytes, to change.
    #[inline(always)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.words.bytes_mut()
    }

    /// Gives up the memory.
    pub fn into_words(self) -> Words {
        self.words
    }
}
