//! The saving methods, written once so that they are the same on every filter type.

/// Gives a filter its public saving methods and serde impls.
///
/// `$save` turns `&Self` into something that is [`Save`](super::Save), and `$load` is a
/// [`Load`](super::Load) type that converts into `Self`. The calling crate must have the features
/// `std` and `serde`.
#[macro_export]
macro_rules! saving_methods {
    ($type:ident, save: |$filter:ident| $save:expr, load: $load:ty) => {
        /// Saving and loading. The bytes are the same on every CPU, and every later release opens them.
        impl $type {
            /// The filter as the bytes of a file.
            ///
            /// ```
            #[doc = concat!("# use coucal::", stringify!($type), " as Filter;")]
            /// let filter = Filter::new(1000, 0.001)?;
            /// let copy = Filter::from_bytes(&filter.to_bytes())?;
            /// assert_eq!(copy.capacity(), filter.capacity());
            /// # Ok::<(), Box<dyn std::error::Error>>(())
            /// ```
            pub fn to_bytes(&self) -> $crate::format::exports::Vec<u8> {
                let $filter = self;
                $crate::format::Save::file_bytes($save)
            }

            /// Opens the bytes of a file.
            ///
            /// # Errors
            /// If the bytes are damaged, cut short, foreign, newer or another kind of filter.
            pub fn from_bytes(bytes: &[u8]) -> Result<Self, $crate::format::LoadError> {
                $crate::format::Reader::load_bytes::<$load>(bytes).map(Self::from)
            }

            /// Writes the filter to a stream, with no second copy of the table.
            ///
            /// # Errors
            /// Those of the writer.
            #[cfg(feature = "std")]
            pub fn write_to(
                &self,
                writer: impl $crate::format::exports::io::Write,
            ) -> $crate::format::exports::io::Result<()> {
                let $filter = self;
                $crate::format::file::write_to($save, writer)
            }

            /// Reads one filter from a stream and stops at its end. Memory is allocated as bytes arrive.
            ///
            /// # Errors
            /// Those of the reader, and those of [`from_bytes`](Self::from_bytes).
            #[cfg(feature = "std")]
            pub fn read_from(
                reader: impl $crate::format::exports::io::Read,
            ) -> Result<Self, $crate::format::LoadError> {
                $crate::format::file::read_from::<$load>(reader).map(Self::from)
            }

            /// Saves the filter to a file: it writes a temporary file, syncs it and renames it.
            /// A file that is replaced keeps its permissions.
            ///
            /// ```
            #[doc = concat!("# use coucal::", stringify!($type), " as Filter;")]
            /// # let folder = tempfile::tempdir()?;
            /// let path = folder.path().join("keys.coucal");
            /// Filter::new(1000, 0.001)?.save(&path)?;
            /// assert!(Filter::load(&path)?.is_empty());
            /// # Ok::<(), Box<dyn std::error::Error>>(())
            /// ```
            ///
            /// # Errors
            /// Those of the file system. The old file is then whole.
            #[cfg(feature = "std")]
            pub fn save(
                &self,
                path: impl AsRef<$crate::format::exports::Path>,
            ) -> $crate::format::exports::io::Result<()> {
                let $filter = self;
                $crate::format::file::save($save, path.as_ref())
            }

            /// Loads a saved file.
            ///
            /// # Errors
            /// Those of the file system, and those of [`from_bytes`](Self::from_bytes).
            #[cfg(feature = "std")]
            pub fn load(path: impl AsRef<$crate::format::exports::Path>) -> Result<Self, $crate::format::LoadError> {
                $crate::format::file::load::<$load>(path.as_ref()).map(Self::from)
            }
        }

        #[cfg(feature = "serde")]
        const _: () = {
            use $crate::format::exports::{serde, serde_bytes};

            /// Serializes as the bytes of a file.
            impl serde::Serialize for $type {
                fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    serializer.serialize_bytes(&self.to_bytes())
                }
            }

            impl<'de> serde::Deserialize<'de> for $type {
                fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    let bytes: serde_bytes::ByteBuf = serde::Deserialize::deserialize(deserializer)?;
                    Self::from_bytes(&bytes).map_err(serde::de::Error::custom)
                }
            }
        };
    };
}
