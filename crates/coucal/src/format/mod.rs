//! The header, checksums and files that every kind of saved filter shares. `docs/format.md` specifies the bytes.

pub(crate) mod counts;
mod error;
#[cfg(feature = "std")]
pub(crate) mod file;
mod header;
mod reader;
#[cfg(feature = "std")]
mod replace;
mod writer;

pub use error::LoadError;
pub(crate) use error::{IMPOSSIBLE_GEOMETRY, WRONG_LENGTH};
pub use header::FileHeader;
pub(crate) use header::HeaderFields;
pub(crate) use reader::{Load, Reader, load_bytes, split, verify};
pub(crate) use writer::{Save, SavedFilter, Sink};
