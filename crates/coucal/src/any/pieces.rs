//! Moving a filter's file in pieces, for a server that must not stop for long.

use alloc::vec::Vec;
use core::fmt;
use core::ops::ControlFlow;

use coucal_core::memory::try_extend;
use xxhash_rust::xxh3::Xxh3Default;

use super::AnyFilter;
use crate::error::LoadError;
use crate::filter_kind::FilterKind;
use crate::filters::GrowingFilter;
use crate::format::{FileHeader, Sink};
use crate::key::Stable;
use crate::kinds::growing::PayloadLoader;

/// Appends up to `length` bytes to `out`, from `offset` on in what `pieces` hands over.
fn copy_range(mut offset: u64, mut length: usize, out: &mut Vec<u8>, pieces: impl FnOnce(Sink<'_>) -> ControlFlow<()>) {
    let _stopped_at_the_length = pieces(&mut |piece| {
        let skipped = offset.min(piece.len() as u64);
        let rest = &piece[skipped as usize..];
        let taken = rest.len().min(length);
        out.extend_from_slice(&rest[..taken]);
        (offset, length) = (offset - skipped, length - taken);
        if length == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
}

#[doc(hidden)]
impl AnyFilter {
    /// The header that the filter would be saved with. Its checksum takes one pass over the filter.
    pub fn file_header(&self) -> FileHeader {
        self.saved(|filter| filter.header())
    }

    /// Appends up to `length` bytes of the filter's file to `out`, from `offset` bytes after the header on.
    ///
    /// With [`file_header`](Self::file_header), this gives the bytes of [`to_bytes`](Self::to_bytes) a piece at a time.
    pub fn copy_payload(&self, offset: u64, length: usize, out: &mut Vec<u8>) {
        copy_range(offset, length, out, |sink| self.saved(|filter| filter.payload(sink)));
    }
}

/// Loads a filter from pieces of its file as they arrive. For a growing filter, each piece goes straight into place.
///
/// Use it where bytes are handed to you. Where you can read them, [`AnyFilter::read_from`] is simpler.
///
/// ```
/// use coucal::front_end::PieceLoader;
/// use coucal::{FileHeader, GrowingFilter};
///
/// let file = GrowingFilter::new(10_000, 0.001)?.to_bytes();
/// let mut loader = PieceLoader::new(FileHeader::from_bytes(&file)?)?;
/// file[FileHeader::BYTES..].chunks(1000).try_for_each(|piece| loader.push(piece))?;
/// assert!(loader.finish()?.to_bytes() == file);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct PieceLoader {
    header: FileHeader,
    /// `None` for a file that is only opened once it is whole: one of version 1, or of another kind.
    payload: Option<PayloadLoader>,
    /// Bytes that are only kept: all of such a file, or the note of any other.
    kept: Vec<u8>,
    received: u64,
    checksum: Xxh3Default,
    failed: bool,
}

impl PieceLoader {
    /// Starts loading the file that has this header.
    ///
    /// # Errors
    /// If it is not a sound header.
    pub fn new(header: FileHeader) -> Result<Self, LoadError> {
        let payload = (header.version != 1 && header.kind() == FilterKind::Growing)
            .then(|| PayloadLoader::new(&header))
            .transpose()?;
        let kept = if payload.is_none() { header.to_bytes().into() } else { Vec::new() };
        Ok(Self { header, payload, kept, received: 0, checksum: Xxh3Default::new(), failed: false })
    }

    /// How many bytes are still to come.
    pub fn remaining(&self) -> u64 {
        self.header.file_bytes() - FileHeader::BYTES as u64 - self.received
    }

    /// Takes the next bytes after the header.
    ///
    /// # Errors
    /// If they pass the end of the file, or end it with the wrong checksum. Nothing changes then. Also if
    /// the file is malformed or the memory cannot be had, and then every later call fails too.
    pub fn push(&mut self, bytes: &[u8]) -> Result<(), LoadError> {
        if self.failed {
            return Err(LoadError::Damaged("an earlier piece of it was refused"));
        }
        let mut checksum = self.checksum.clone();
        checksum.update(bytes);
        if bytes.len() as u64 >= self.remaining() {
            self.header.check_length(FileHeader::BYTES as u64 + self.received + bytes.len() as u64)?;
            self.header.check_checksum(checksum.digest())?;
        }
        self.store(bytes).inspect_err(|_| self.failed = true)?;
        (self.checksum, self.received) = (checksum, self.received + bytes.len() as u64);
        Ok(())
    }

    fn store(&mut self, mut bytes: &[u8]) -> Result<(), LoadError> {
        while let Some(payload) = self.payload.as_mut().filter(|payload| !bytes.is_empty() && payload.wanted() != 0) {
            let piece;
            (piece, bytes) = bytes.split_at(payload.wanted().min(bytes.len() as u64) as usize);
            payload.push(piece)?;
        }
        Ok(try_extend(&mut self.kept, bytes)?)
    }

    /// Appends up to `length` of the bytes that were pushed to `out`, from `offset` on. A load that is
    /// under way can thus be stored, and taken up again.
    pub fn copy_payload(&self, offset: u64, length: usize, out: &mut Vec<u8>) {
        let length = self.received.saturating_sub(offset).min(length as u64) as usize;
        copy_range(offset, length, out, |sink| match &self.payload {
            Some(payload) => payload.received(sink).map_continue(|()| _ = sink(&self.kept)),
            None => sink(&self.kept[FileHeader::BYTES..]),
        });
    }

    /// The filter.
    ///
    /// # Errors
    /// If the file is not whole, or is malformed.
    pub fn finish(self) -> Result<AnyFilter, LoadError> {
        match self.payload {
            None => AnyFilter::from_bytes(&self.kept),
            Some(payload)
                if self.received + FileHeader::BYTES as u64 == self.header.file_bytes()
                    && payload.wanted() == 0
                    && !self.failed =>
            {
                Ok(GrowingFilter { table: payload.finish(), labels: self.header.labels(self.kept), hasher: Stable }
                    .into())
            }
            Some(_) => Err(LoadError::Truncated),
        }
    }
}

impl fmt::Debug for PieceLoader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PieceLoader").field("remaining", &self.remaining()).finish_non_exhaustive()
    }
}
