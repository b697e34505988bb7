//! Lookups in a saved filter of any kind, where it lies.

use alloc::boxed::Box;

use coucal_core::memory::stays_in_cache;
use coucal_simd::batch::Batch;

use crate::filters::methods::*;
use crate::format::PayloadIndex;
use crate::table::FilterParams;

/// A read-only filter of any kind over the bytes of a file, at any alignment. It copies no table.
///
/// It holds whatever it is given: a `&[u8]`, a `Vec<u8>`, an `Arc<[u8]>` or a memory map. So a map and
/// its view can live in one struct.
///
/// ```
/// use coucal::{AnyView, GrowingFilter};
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
#[derive(Clone)]
pub struct AnyView<B> {
    table: SavedTable<B>,
    labels: Labels,
}

#[derive(Clone)]
struct SavedTable<B> {
    bytes: B,
    header: FileHeader,
    /// The length of the payload without the note.
    payload_bytes: usize,
    index: Box<dyn PayloadIndex>,
    is_faster_key_by_key: bool,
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
        let (index, labels) = (super::filter::index(&header, payload)?, header.labels(Vec::new()));
        let is_faster_key_by_key = stays_in_cache(payload.len()) && !header.kind().expires();
        Ok(Self {
            table: SavedTable { payload_bytes: payload.len(), bytes, header, index, is_faster_key_by_key },
            labels,
        })
    }

    reading_methods!(Stable, pub);

    /// The digest that the filter has once it is loaded, which tells whether a patch is for it. It loads a copy to
    /// find that out.
    ///
    /// # Errors
    /// If this kind of filter has no patches, or its bytes are damaged, or there is no memory for the copy.
    #[cfg(feature = "patch")]
    pub fn digest(&self) -> Result<u128, PatchError> {
        match super::AnyFilter::from_bytes(self.table.bytes.as_ref()) {
            Ok(filter) => filter.digest(),
            Err(LoadError::OutOfMemory { .. }) => Err(InsertError::OutOfMemory.into()),
            Err(_) => Err(PatchError::DamagedFilter),
        }
    }

    /// The file's header.
    pub fn header(&self) -> &FileHeader {
        &self.table.header
    }

    /// How long a key lives, if the filter is an expiring one. The view sees keys expire, unless its clock is manual.
    pub fn window(&self) -> Option<core::time::Duration> {
        self.table.index.window()
    }

    /// Changes the backend. No answer changes.
    ///
    /// # Errors
    /// If this CPU cannot run it.
    pub fn set_backend(&mut self, backend: Backend) -> Result<(), BuildError> {
        supported(backend).map(|backend| self.table.index.set_backend(backend))
    }

    /// The bytes that the view was given.
    pub fn get_ref(&self) -> &B {
        &self.table.bytes
    }
}

impl<B: AsRef<[u8]>> SavedTable<B> {
    /// Asks for the bytes once for each operation, which then checks and reads that one slice.
    #[inline(always)]
    fn payload(&self) -> &[u8] {
        let payload = self.bytes.as_ref().get(FileHeader::BYTES..FileHeader::BYTES + self.payload_bytes);
        payload.expect("the bytes of a view became shorter")
    }
}

impl<B: AsRef<[u8]>> Lookups for SavedTable<B> {
    #[inline(always)]
    fn params(&self) -> &FilterParams {
        &self.header.fields.params
    }

    fn len(&self) -> u64 {
        self.index.live_keys(self.payload()).unwrap_or(self.header.keys())
    }

    fn capacity(&self) -> u64 {
        self.index.grown_capacity().unwrap_or(self.header.capacity())
    }

    fn size_in_bytes(&self) -> u64 {
        self.payload_bytes as u64
    }

    fn load_and_rate(&self) -> (f64, f64) {
        self.index.load_and_rate(self.payload())
    }

    #[inline]
    fn contains(&self, hash: u64) -> bool {
        self.index.contains_in(self.payload(), hash)
    }

    fn contains_many(&self, batch: &Batch<'_>, found: &mut [bool]) {
        self.index.contains_many_in(self.payload(), batch, found);
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        self.index.prefetch_in(self.payload(), hash);
    }

    #[inline(always)]
    fn is_faster_key_by_key(&self) -> bool {
        self.is_faster_key_by_key
    }
}

impl<B: AsRef<[u8]>> Filter for AnyView<B> {
    #[inline(always)]
    fn parts(&self, _: Token) -> (&(impl Lookups + ?Sized), &Labels, &Stable) {
        (&self.table, &self.labels, &Stable)
    }
}

impl<B: AsRef<[u8]>> fmt::Debug for AnyView<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        lookups::describe(&self.table, "AnyView", f)
    }
}
