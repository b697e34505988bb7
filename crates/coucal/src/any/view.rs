//! Lookups in a saved filter of any kind, where it lies.

use alloc::boxed::Box;
use core::fmt;

use coucal_simd::batch::Batch;

use crate::blocked::Blocked;
use crate::bloom::Cells;
use crate::cuckoo::Fixed;
use crate::format;
use crate::growing::index_saved;
use crate::params::{FilterParams, supported};
use crate::state::{Lookups, Parts, PayloadIndex, Token};
use crate::{Backend, BuildError, FileHeader, Filter, FilterKind, LoadError, Stable};

/// A read-only filter of any kind over the bytes of a file, at any alignment. It copies no table.
///
/// It holds whatever it is given: a `&[u8]`, a `Vec<u8>`, an `Arc<[u8]>` or a memory map. So a map and
/// its view can live in one struct. Use it through [`Filter`].
///
/// ```
/// use coucal::{AnyView, Filter, GrowingFilter};
///
/// let mut filter = GrowingFilter::new(1000, 0.001)?;
/// filter.insert("coucal")?;
/// let view: AnyView<Vec<u8>> = AnyView::new(filter.to_bytes())?;
/// assert!(view.contains("coucal"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// `B::as_ref` should return the same bytes each time. If it does not, answers may be wrong and a
/// lookup may panic, but nothing is read out of bounds.
pub struct AnyView<B> {
    state: ViewState<B>,
}

struct ViewState<B> {
    bytes: B,
    header: FileHeader,
    /// The length of the payload without the note.
    payload_bytes: usize,
    index: Box<dyn PayloadIndex>,
}

impl<B: AsRef<[u8]>> AnyView<B> {
    /// Opens the bytes of a file, and reads them all once to verify their checksum.
    ///
    /// # Errors
    /// If the bytes are damaged, cut short, foreign or newer.
    pub fn new(bytes: B) -> Result<Self, LoadError> {
        format::verify(bytes.as_ref())?;
        Self::new_unverified(bytes)
    }

    /// Opens the bytes of a file at once, checking the header and the lengths but not the tables.
    ///
    /// This is memory-safe on any bytes, but a damaged table gives wrong answers, lost keys included.
    ///
    /// # Errors
    /// If the header is damaged, foreign or newer, or a length is wrong.
    pub fn new_unverified(bytes: B) -> Result<Self, LoadError> {
        let (header, payload) = format::split(bytes.as_ref())?;
        let index: Box<dyn PayloadIndex> = match header.kind() {
            FilterKind::Cuckoo => Box::new(Fixed::borrowing(&header, payload)?.over(())),
            FilterKind::Blocked => Box::new(Blocked::described_by(&header)?),
            FilterKind::Growing => index_saved(&header, payload)?,
            FilterKind::Bloom => Box::new(Cells::<1, ()>::for_view(&header, payload.len())?),
            FilterKind::CountingBloom => Box::new(Cells::<4, ()>::for_view(&header, payload.len())?),
        };
        Ok(Self { state: ViewState { payload_bytes: payload.len(), bytes, header, index } })
    }

    /// The file's header.
    pub fn header(&self) -> &FileHeader {
        &self.state.header
    }

    /// Changes the backend. No answer changes.
    ///
    /// # Errors
    /// If this CPU cannot run it.
    pub fn set_backend(&mut self, backend: Backend) -> Result<(), BuildError> {
        supported(backend).map(|backend| self.state.index.set_backend(backend))
    }

    /// The bytes that the view was given.
    pub fn get_ref(&self) -> &B {
        &self.state.bytes
    }
}

impl<B: AsRef<[u8]>> ViewState<B> {
    /// Asks for the bytes once for each operation, which then checks and reads that one slice.
    #[inline(always)]
    fn payload(&self) -> &[u8] {
        let payload = self.bytes.as_ref().get(FileHeader::BYTES..FileHeader::BYTES + self.payload_bytes);
        payload.expect("the bytes of a view became shorter")
    }
}

impl<B: AsRef<[u8]>> Lookups for ViewState<B> {
    #[inline(always)]
    fn params(&self) -> &FilterParams {
        &self.header.params
    }

    fn len(&self) -> u64 {
        self.header.keys()
    }

    fn capacity(&self) -> u64 {
        self.index.grown_capacity().unwrap_or(self.header.capacity())
    }

    fn size_in_bytes(&self) -> u64 {
        self.payload_bytes as u64
    }

    fn load_factor(&self) -> f64 {
        self.index.load_and_rate(self.payload()).0
    }

    fn expected_rate(&self) -> f64 {
        self.index.load_and_rate(self.payload()).1
    }

    #[inline]
    fn contains(&self, hash: u64) -> bool {
        self.index.contains_in(self.payload(), hash)
    }

    fn contains_many(&self, batch: &Batch<'_>, found: &mut [bool]) {
        self.index.contains_many_in(self.payload(), batch, found);
    }
}

impl<B: AsRef<[u8]>> fmt::Debug for AnyView<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.state.describe("AnyView", f)
    }
}

impl<B: AsRef<[u8]>> Filter for AnyView<B> {}

impl<B: AsRef<[u8]>> Parts<Stable> for AnyView<B> {
    #[inline(always)]
    fn parts(&self, _: Token) -> (&(impl Lookups + ?Sized), &Stable) {
        (&self.state, &Stable)
    }
}
