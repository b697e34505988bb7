//! Saving and loading a [`BlockedFilter`].

use alloc::vec::Vec;
#[cfg(feature = "std")]
use std::{io, path::Path};

use super::BlockedFilter;
use crate::LoadError;
#[cfg(feature = "std")]
use crate::format::file;
use crate::format::{self, Save};

/// Saving and loading. The bytes are the same on every CPU, and every later release opens them.
impl BlockedFilter {
    /// The filter as the bytes of a file.
    ///
    /// ```
    /// use coucal::BlockedFilter;
    ///
    /// let filter = BlockedFilter::new(1000, 0.001)?;
    /// assert_eq!(BlockedFilter::from_bytes(&filter.to_bytes())?.capacity(), filter.capacity());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn to_bytes(&self) -> Vec<u8> {
        self.state.file_bytes()
    }

    /// Opens the bytes of a file.
    ///
    /// # Errors
    /// If the bytes are damaged, cut short, foreign, newer or another kind of filter, or the memory cannot be had.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        format::load_bytes(bytes).map(|(state, _)| Self::opened(state))
    }

    /// Writes the filter to a stream, with no second copy of the table.
    ///
    /// # Errors
    /// Those of the writer.
    #[cfg(feature = "std")]
    pub fn write_to(&self, writer: impl io::Write) -> io::Result<()> {
        file::write_to(&self.state, &[], writer)
    }

    /// Reads one filter from a stream and stops at its end. Memory is allocated as bytes arrive.
    ///
    /// # Errors
    /// Those of the reader, and those of [`from_bytes`](Self::from_bytes).
    #[cfg(feature = "std")]
    pub fn read_from(reader: impl io::Read) -> Result<Self, LoadError> {
        file::read_from(reader).map(|(state, _)| Self::opened(state))
    }

    /// Saves the filter to a file: it writes a temporary file, syncs it and renames it. A file that is
    /// replaced keeps its permissions.
    ///
    /// The command line reads keys as text unless the file says otherwise. If it will query a filter of
    /// other keys, give the builder a [`KeyType`](crate::KeyType).
    ///
    /// # Errors
    /// Those of the file system. The old file is then whole.
    #[cfg(feature = "std")]
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        self.save_with_note(path, &[])
    }

    /// [`save`](Self::save), with up to 65,535 bytes of your own in the same file, such as a log position.
    ///
    /// # Errors
    /// If the note is too long, and those of `save`.
    #[cfg(feature = "std")]
    pub fn save_with_note(&self, path: impl AsRef<Path>, note: &[u8]) -> io::Result<()> {
        file::replace(path.as_ref(), |file| file::write_to(&self.state, note, file))
    }

    /// Loads a saved file.
    ///
    /// # Errors
    /// Those of the file system, and those of [`from_bytes`](Self::from_bytes).
    #[cfg(feature = "std")]
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        Self::load_with_note(path).map(|(filter, _)| filter)
    }

    /// Loads a saved file together with its note, which is empty if it was saved without one.
    ///
    /// # Errors
    /// Those of [`load`](Self::load).
    #[cfg(feature = "std")]
    pub fn load_with_note(path: impl AsRef<Path>) -> Result<(Self, Vec<u8>), LoadError> {
        let (state, note) = file::load(path.as_ref())?;
        Ok((Self::opened(state), note))
    }
}

/// Serializes as the bytes of a file.
#[cfg(feature = "serde")]
impl serde::Serialize for BlockedFilter {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.to_bytes())
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for BlockedFilter {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        format::deserialize(deserializer, Self::from_bytes)
    }
}
