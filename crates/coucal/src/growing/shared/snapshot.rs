//! A shared growing filter as it was at one instant.

use alloc::sync::Arc;
use core::fmt;
use core::ops::ControlFlow;
use std::io;
use std::path::Path;

use super::tree::Tree;
use crate::format::{HeaderFields, Save, Sink, file};
use crate::growing::saved;
use crate::growing::settings::GrowthSettings;

/// A [`ConcurrentGrowingFilter`](crate::ConcurrentGrowingFilter) as it was at one instant, ready to be saved.
///
/// Taking one copies nothing. While it is alive, a writer copies each segment before it first changes it,
/// so the filter may take up to twice its memory until the snapshot is dropped.
pub struct GrowingSnapshot {
    pub(super) tree: Arc<Tree>,
    pub(super) settings: GrowthSettings,
    pub(super) len: u64,
    pub(super) _alive: Arc<()>,
}

impl GrowingSnapshot {
    /// Saves the snapshot as [`GrowingFilter::save_with_note`](crate::GrowingFilter::save_with_note) does. It holds no lock meanwhile.
    ///
    /// # Errors
    /// If the note is over 65,535 bytes, and those of the file system. The old file is then whole.
    pub fn save_with_note(&self, path: impl AsRef<Path>, note: &[u8]) -> io::Result<()> {
        file::replace(path.as_ref(), |file| file::write_to(self, note, file))
    }
}

impl Save for GrowingSnapshot {
    fn header_fields(&self) -> HeaderFields {
        saved::header_fields(&self.settings, self.len, self.tree.layers.len())
    }

    fn payload(&self, sink: Sink<'_>) -> ControlFlow<()> {
        saved::write_payload(
            &self.settings,
            self.tree.layers.iter().map(|layer| (&layer.identity, layer.segments.iter())),
            sink,
        )
    }
}

impl fmt::Debug for GrowingSnapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GrowingSnapshot").field("len", &self.len).finish_non_exhaustive()
    }
}
