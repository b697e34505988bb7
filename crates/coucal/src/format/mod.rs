//! The header, checksums and files that every kind of saved filter shares. `docs/format.md` specifies the bytes.

pub(crate) mod counts;
#[cfg(feature = "std")]
pub(crate) mod file;
mod header;
mod index;
mod reader;
#[cfg(feature = "std")]
mod replace;
mod writer;

pub use header::FileHeader;
pub(crate) use header::HeaderFields;
pub(crate) use index::PayloadIndex;
pub(crate) use reader::{Load, Reader, load_bytes, split, verify};
pub(crate) use writer::{Save, SavedFilter, Sink};
