//! Saving, loading and comparing. The macros need two private methods of their type: `saved`, which lends out the
//! filter as it is at one instant, and `read`, which reads everything after a header.

/// For a filter that has the default hasher.
macro_rules! saving_methods {
    () => {
        /// The filter as the bytes of a file. They are the same on every CPU, and every later release opens them.
        ///
        /// ```
        /// use coucal::CuckooFilter;
        ///
        /// let filter = CuckooFilter::new(1000, 0.001)?;
        /// assert_eq!(CuckooFilter::from_bytes(&filter.to_bytes())?.capacity(), filter.capacity());
        /// # Ok::<(), Box<dyn std::error::Error>>(())
        /// ```
        #[inline]
        pub fn to_bytes(&self) -> Vec<u8> {
            self.saved(|filter| filter.file_bytes())
        }

        /// Opens the bytes of a file.
        ///
        /// # Errors
        /// If the bytes are damaged, cut short, foreign, newer or of a kind that this type cannot hold, or the
        /// memory cannot be had.
        #[inline]
        pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
            format::load_bytes(bytes, Self::read)
        }

        /// Writes the filter to a stream, with no second copy of the table.
        ///
        /// # Errors
        /// Those of the writer.
        #[cfg(feature = "std")]
        pub fn write_to(&self, mut writer: impl io::Write) -> io::Result<()> {
            self.saved(|filter| format::file::write_to(filter, &mut writer))
        }

        /// Reads one filter from a stream and stops at its end. Memory is allocated as bytes arrive.
        ///
        /// # Errors
        /// Those of the reader, and those of `from_bytes`.
        #[cfg(feature = "std")]
        pub fn read_from(mut reader: impl io::Read) -> Result<Self, LoadError> {
            format::file::read_from(&mut reader, Self::read)
        }

        /// Saves the filter to a file: it writes a temporary file, syncs it and renames it. A file that is
        /// replaced keeps its permissions. A filter that was loaded with a note is saved with it again.
        ///
        /// # Errors
        /// Those of the file system. The old file is then whole.
        #[cfg(feature = "std")]
        pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
            format::file::replace(path.as_ref(), &|file| self.write_to(file))
        }

        /// Saves the filter with up to 65,535 bytes of your own in the same file, such as a log position. They
        /// take the place of any note that it was loaded with.
        ///
        /// # Errors
        /// If the note is too long, and those of `save`.
        #[cfg(feature = "std")]
        pub fn save_with_note(&self, path: impl AsRef<Path>, note: &[u8]) -> io::Result<()> {
            format::file::replace(path.as_ref(), &|mut file| {
                self.saved(|filter| format::file::write_to(SavedFilter { note, ..filter }, &mut file))
            })
        }

        /// Loads a saved file.
        ///
        /// # Errors
        /// Those of the file system, and those of `from_bytes`.
        #[cfg(feature = "std")]
        pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
            format::file::load(path.as_ref(), Self::read)
        }

        /// Loads a saved file together with its note, which is empty if it was saved without one.
        ///
        /// # Errors
        /// Those of `load`.
        #[cfg(feature = "std")]
        pub fn load_with_note(path: impl AsRef<Path>) -> Result<(Self, Vec<u8>), LoadError> {
            let filter = Self::load(path)?;
            let note = filter.parts(TOKEN).1.note.clone();
            Ok((filter, note))
        }
    };
}

/// The traits that work on the bytes of a file.
macro_rules! comparing_and_serde {
    ($type:ty) => {
        /// Filters are equal if they have the same settings and the same table, bit for bit. Notes do not count, nor
        /// do the types of the keys that were inserted.
        impl PartialEq for $type {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                // One at a time, since a shared filter is locked while it is saved.
                core::ptr::eq(self, other) || {
                    let theirs = other.saved(|theirs| theirs.without_history().file_bytes());
                    self.saved(|ours| ours.without_history().has_bytes(&theirs))
                }
            }
        }

        impl Eq for $type {}

        /// Serializes as the bytes of a file.
        #[cfg(feature = "serde")]
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_bytes(&self.to_bytes())
            }
        }

        #[cfg(feature = "serde")]
        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let bytes: serde_bytes::ByteBuf = serde::Deserialize::deserialize(deserializer)?;
                Self::from_bytes(&bytes).map_err(serde::de::Error::custom)
            }
        }
    };
}

pub(crate) use {comparing_and_serde, saving_methods};
