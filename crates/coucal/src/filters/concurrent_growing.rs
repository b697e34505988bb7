//! The growing filter that threads share, and its snapshots.

use super::growing::{GrowingFilter, growth_methods, growth_settings};
use super::methods::*;
use crate::kinds::growing::shared::{Frozen, SharedLayers};

define_filter! {
    /// A [`GrowingFilter`] whose every operation works through `&self`.
    ///
    /// `contains` and its batches never wait; `count` and the statistics may wait for a writer. A key whose insert has returned, and which nobody removes, is never missed, even
    /// while its part of the filter is being rebuilt. Writers lock only the small segment that they change,
    /// so they run side by side. Saving stops writers only for an instant, and so does shrinking a segment.
    ///
    /// The layout is always packed. It converts to and from a `GrowingFilter` with `into`, and their files are
    /// interchangeable.
    ///
    /// ```
    /// let seen = coucal::ConcurrentGrowingFilter::new(100, 0.001)?;
    /// std::thread::scope(|threads| {
    ///     threads.spawn(|| (0..5000).for_each(|id| seen.insert(id).unwrap()));
    ///     threads.spawn(|| (5000..10_000).for_each(|id| seen.insert(id).unwrap()));
    /// });
    /// assert!(seen.len() == 10_000 && seen.contains(7));
    /// # Ok::<(), coucal::BuildError>(())
    /// ```
    ConcurrentGrowingFilter(SharedLayers);

    /// The settings of a [`ConcurrentGrowingFilter`]. Only the capacity must be given.
    ConcurrentGrowingBuilder;
}

impl ConcurrentGrowingFilter {
    new_method!();
    builder_method!(ConcurrentGrowingBuilder);
}

impl<H> ConcurrentGrowingFilter<H> {
    inserting_methods!(&, pub);
    removing_methods!(&, pub);
    counting_method!();
    reading_methods!(H, pub);
    clearing_method!(&, pub);
    hasher_method!();
    growth_methods!();

    /// Gives back memory as a `GrowingFilter` does, but in a copy of the filter. Writers wait meanwhile, and
    /// readers go on. If there is no memory for the copy, nothing changes.
    pub fn shrink_to_fit(&self) {
        self.table.shrink();
    }
}

impl ConcurrentGrowingFilter {
    saving_methods!();
    merging_method!(&);

    /// The filter as it is at this instant. It stops writers only for as long as it takes them to finish what they are doing.
    ///
    /// [`TableGuard`](crate::TableGuard) does the following for you. To recover from a crash, save a snapshot together
    /// with the position in your log that it matches.
    /// Hold off your own writers while you take both, and let them go on before you save:
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("seen.coucal");
    /// use coucal::ConcurrentGrowingFilter;
    ///
    /// let (seen, log) = (ConcurrentGrowingFilter::new(100, 0.001)?, std::sync::Mutex::new(vec!["koel"]));
    /// seen.insert("koel")?;
    /// let (snapshot, position) = {
    ///     let log = log.lock().unwrap();
    ///     (seen.snapshot(), log.len() as u64)
    /// };
    /// snapshot.save_with_note(&path, &position.to_le_bytes())?;
    ///
    /// let (recovered, note) = ConcurrentGrowingFilter::load_with_note(&path)?;
    /// assert!(recovered.contains("koel") && note == 1u64.to_le_bytes());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn snapshot(&self) -> GrowingSnapshot {
        GrowingSnapshot { table: self.table.freeze(), labels: self.labels.clone() }
    }
}

share_filter!(ConcurrentGrowingFilter, GrowingFilter);

impl<H> ConcurrentGrowingBuilder<H> {
    growth_settings!();
}

/// A [`ConcurrentGrowingFilter`] as it was at one instant, ready to be saved.
///
/// Taking one copies nothing. While it is alive, a writer copies each segment before it first changes it,
/// so the filter may take up to twice its memory until the snapshot is dropped. If there is no memory for such a copy,
/// an insert fails, and a removal leaves its key in the filter and returns `false`.
pub struct GrowingSnapshot {
    pub(crate) table: Frozen,
    pub(crate) labels: Labels,
}

impl GrowingSnapshot {
    /// Saves the snapshot as [`ConcurrentGrowingFilter::save_with_note`] does. It holds no lock meanwhile.
    ///
    /// # Errors
    /// If the note is over 65,535 bytes, and those of the file system. The old file is then whole.
    pub fn save_with_note(&self, path: impl AsRef<Path>, note: &[u8]) -> io::Result<()> {
        let filter = SavedFilter { note, ..SavedFilter::new(&self.table, &self.labels) };
        format::file::replace(path.as_ref(), &|mut file| format::file::write_to(filter, &mut file))
    }
}

impl fmt::Debug for GrowingSnapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GrowingSnapshot").field("len", &self.table.len).finish_non_exhaustive()
    }
}
