//! The envelope that every kind of saved filter shares. `docs/format.md` specifies the bytes.

mod error;
#[cfg(feature = "std")]
pub mod file;
mod header;
mod methods;
mod reader;

use alloc::vec::Vec;
use core::convert::Infallible;

use xxhash_rust::xxh3::Xxh3Default;

pub use error::LoadError;
pub use header::{Envelope, FilterKind, HEADER_BYTES, Header, MAGIC, VERSION};
pub use reader::{Reader, Source, WRONG_LENGTH, split};

/// What the macros of this module need from other crates.
#[doc(hidden)]
pub mod exports {
    pub use alloc::vec::Vec;
    #[cfg(feature = "std")]
    pub use std::{io, path::Path};
    #[cfg(feature = "serde")]
    pub use {serde, serde_bytes};
}

/// A filter's state as a header and a payload.
pub trait Save {
    /// Everything but the payload.
    fn header(&self) -> Header;

    /// Hands the payload to `sink` piece by piece. Every call gives the same bytes.
    fn payload<E>(&self, sink: &mut impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E>;

    /// The header with the payload's length and checksum, which takes a pass over the payload.
    fn envelope(&self) -> Envelope {
        let (mut checksum, mut payload_bytes) = (Xxh3Default::new(), 0);
        let Ok(()) = self.payload(&mut |piece| {
            checksum.update(piece);
            payload_bytes += piece.len() as u64;
            Ok::<(), Infallible>(())
        });
        Envelope { header: self.header(), payload_bytes, payload_checksum: checksum.digest() }
    }

    /// The whole file.
    fn file_bytes(&self) -> Vec<u8> {
        let envelope = self.envelope();
        let mut bytes = Vec::with_capacity(HEADER_BYTES + envelope.payload_bytes as usize);
        bytes.extend_from_slice(&envelope.encode());
        let Ok(()) = self.payload(&mut |piece| {
            bytes.extend_from_slice(piece);
            Ok::<(), Infallible>(())
        });
        bytes
    }
}

/// A filter that can be rebuilt from what [`Save`] gave.
pub trait Load: Sized {
    /// The kind of file that holds this type.
    const KIND: FilterKind;

    /// Rebuilds the filter. The payload's checksum is only checked afterwards, and anyone can
    /// forge one, so nothing read here may be trusted.
    fn read(header: &Header, payload: &mut Reader<'_>) -> Result<Self, LoadError>;
}
