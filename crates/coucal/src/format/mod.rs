//! The header, checksums and files that every kind of saved filter shares. `docs/format.md` specifies the bytes.

mod error;
#[cfg(feature = "std")]
pub(crate) mod file;
mod header;
mod kind;
mod reader;
#[cfg(feature = "std")]
mod replace;
mod writer;

pub use error::LoadError;
pub(crate) use error::{IMPOSSIBLE_GEOMETRY, WRONG_LENGTH};
pub use header::FileHeader;
pub(crate) use header::HeaderFields;
pub use kind::FilterKind;
pub(crate) use reader::{Load, Reader, load_bytes, split, verify};
pub(crate) use writer::{Save, Sink};

/// Deserializes the bytes of a file, and opens them with `from_bytes`.
#[cfg(feature = "serde")]
pub(crate) fn deserialize<'de, D: serde::Deserializer<'de>, F>(
    deserializer: D,
    from_bytes: fn(&[u8]) -> Result<F, LoadError>,
) -> Result<F, D::Error> {
    let bytes: serde_bytes::ByteBuf = serde::Deserialize::deserialize(deserializer)?;
    from_bytes(&bytes).map_err(serde::de::Error::custom)
}
