//! Saving and loading, for a filter whose kind is known and for one of any kind.

use alloc::vec::Vec;
#[cfg(feature = "std")]
use std::{io, path::Path};

use super::FilterOf;
use super::access::{Access, State};
#[cfg(feature = "std")]
use crate::format::file;
use crate::format::{self, Reader, SavedFilter};
use crate::key::Labels;
use crate::kinds::kind::Kind;
use crate::{AnyFilter, FileHeader, FilterKind, LoadError, Stable};

/// A whole filter that goes to and from a file.
pub(crate) trait Stored: Sized {
    /// Runs `work` on the filter as it is at one instant.
    fn saved<R>(&self, work: impl FnOnce(SavedFilter<'_>) -> R) -> R;

    /// Reads everything after the header.
    fn read(header: &FileHeader, payload: &mut Reader<'_>) -> Result<Self, LoadError>;
}

impl<K: Kind, A: Access<K>, R> Stored for FilterOf<State<K, A, R>> {
    fn saved<T>(&self, work: impl FnOnce(SavedFilter<'_>) -> T) -> T {
        A::saved(&self.state.table, |table| work(SavedFilter::new(table, &self.labels)))
    }

    fn read(header: &FileHeader, payload: &mut Reader<'_>) -> Result<Self, LoadError> {
        header.expect_kind(FilterKind::of::<K>())?;
        let table = K::read(header, payload)?;
        Ok(Self::from_table(table, Labels::of_file(header, payload.finish(header)?), Stable)?)
    }
}

/// Defines the methods for a type that is [`Stored`]. An enum and a struct can share methods in no other way, short
/// of a trait that users would have to import.
macro_rules! saving_methods {
    ([$($generics:tt)*] $type:ty) => {
        /// Saving and loading. The bytes are the same on every CPU, and every later release opens them.
        impl<$($generics)*> $type {
            /// The filter as the bytes of a file.
            ///
            /// ```
            /// use coucal::CuckooFilter;
            ///
            /// let filter = CuckooFilter::new(1000, 0.001)?;
            /// assert_eq!(CuckooFilter::from_bytes(&filter.to_bytes())?.capacity(), filter.capacity());
            /// # Ok::<(), Box<dyn std::error::Error>>(())
            /// ```
            pub fn to_bytes(&self) -> Vec<u8> {
                self.saved(|filter| filter.file_bytes())
            }

            /// Opens the bytes of a file.
            ///
            /// # Errors
            /// If the bytes are damaged, cut short, foreign, newer or of a kind that this type cannot hold, or the
            /// memory cannot be had.
            pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
                format::load_bytes(bytes, Self::read)
            }

            /// Writes the filter to a stream, with no second copy of the table.
            ///
            /// # Errors
            /// Those of the writer.
            #[cfg(feature = "std")]
            pub fn write_to(&self, mut writer: impl io::Write) -> io::Result<()> {
                self.saved(|filter| file::write_to(filter, &mut writer))
            }

            /// Reads one filter from a stream and stops at its end. Memory is allocated as bytes arrive.
            ///
            /// # Errors
            /// Those of the reader, and those of `from_bytes`.
            #[cfg(feature = "std")]
            pub fn read_from(mut reader: impl io::Read) -> Result<Self, LoadError> {
                file::read_from(&mut reader, Self::read)
            }

            /// Saves the filter to a file: it writes a temporary file, syncs it and renames it. A file that is
            /// replaced keeps its permissions. A filter that was loaded with a note is saved with it again.
            ///
            /// # Errors
            /// Those of the file system. The old file is then whole.
            #[cfg(feature = "std")]
            pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
                file::replace(path.as_ref(), &|file| self.write_to(file))
            }

            /// Saves the filter with up to 65,535 bytes of your own in the same file, such as a log position. They
            /// take the place of any note that it was loaded with.
            ///
            /// # Errors
            /// If the note is too long, and those of `save`.
            #[cfg(feature = "std")]
            pub fn save_with_note(&self, path: impl AsRef<Path>, note: &[u8]) -> io::Result<()> {
                file::replace(path.as_ref(), &|mut file| {
                    self.saved(|filter| file::write_to(SavedFilter { note, ..filter }, &mut file))
                })
            }

            /// Loads a saved file.
            ///
            /// # Errors
            /// Those of the file system, and those of `from_bytes`.
            #[cfg(feature = "std")]
            pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
                file::load(path.as_ref(), Self::read)
            }

            /// Loads a saved file together with its note, which is empty if it was saved without one.
            ///
            /// # Errors
            /// Those of `load`.
            #[cfg(feature = "std")]
            pub fn load_with_note(path: impl AsRef<Path>) -> Result<(Self, Vec<u8>), LoadError> {
                let filter = Self::load(path)?;
                let note = super::parts::Parts::parts(&filter, super::parts::TOKEN).1.note.clone();
                Ok((filter, note))
            }
        }

        /// Filters are equal if they have the same settings and the same table, bit for bit. Notes do not count, nor
        /// do the types of the keys that were inserted.
        impl<$($generics)*> PartialEq for $type {
            fn eq(&self, other: &Self) -> bool {
                // One at a time, since a shared filter is locked while it is saved.
                core::ptr::eq(self, other) || {
                    let theirs = other.saved(|theirs| theirs.without_history().file_bytes());
                    self.saved(|ours| ours.without_history().has_bytes(&theirs))
                }
            }
        }

        impl<$($generics)*> Eq for $type {}

        /// Serializes as the bytes of a file.
        #[cfg(feature = "serde")]
        impl<$($generics)*> serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_bytes(&self.to_bytes())
            }
        }

        #[cfg(feature = "serde")]
        impl<'de, $($generics)*> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let bytes: serde_bytes::ByteBuf = serde::Deserialize::deserialize(deserializer)?;
                Self::from_bytes(&bytes).map_err(serde::de::Error::custom)
            }
        }
    };
}

saving_methods!([K: Kind, A: Access<K>, R] FilterOf<State<K, A, R>>);
saving_methods!([] AnyFilter);
