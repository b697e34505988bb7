//! The filter whose keys leave by themselves.

use core::time::Duration;

use super::methods::*;
use crate::key::reading::{self, Reading};
use crate::kinds::Expiring;
use crate::kinds::expiring::clock::Source;

define_filter! {
    /// A filter that answers "have I seen this in the last ten minutes?". Its keys leave by themselves.
    ///
    /// The *window* is how long a key lives. A key is found for all of that time, and is gone at most an eighth of the
    /// window later. You need not say how many keys will come: the filter resizes itself, and keeps its false-positive
    /// rate in a burst too. It gives the memory back within three windows.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let mut seen = coucal::ExpiringFilter::new(Duration::from_secs(600), 0.001)?;
    /// assert!(seen.insert_unique("token 7")?); // it is new
    /// assert!(!seen.insert_unique("token 7")?); // a replay, which does not renew it
    /// seen.insert("token 7")?; // present for ten minutes from now
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// By default it goes by the system's monotonic clock, which includes time asleep and ignores changes to the wall
    /// clock. While it lies in a file, its keys age by the wall clock. To go by the timestamps of your events instead, use
    /// the builder's `manual_clock` and [`advance_to`](Self::advance_to).
    ///
    /// Two keys with the same fingerprint share one entry, and removing either would lose the other. So there is no
    /// `remove`, and `len` counts the entries that have not expired. The rate can be as low as 1e-6.
    ExpiringFilter(Expiring);

    /// The settings of an [`ExpiringFilter`]. Only the window must be given.
    ///
    /// The capacity is the keys that a steady stream brings in one window. The filter starts at that size, which saves memory
    /// and time, and does not shrink below it.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let minute = Duration::from_secs(60);
    /// let mut events = coucal::ExpiringFilter::builder().window(minute).capacity(50_000).manual_clock().build()?;
    /// events.insert("order 7")?;
    /// events.advance_to(minute)?;
    /// assert!(events.contains("order 7"));
    /// events.advance_to(2 * minute)?;
    /// assert!(!events.contains("order 7"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ExpiringBuilder;
}

impl ExpiringFilter {
    /// An empty filter whose keys live for `window`, on the system's clock.
    ///
    /// # Errors
    /// If the window is not between a microsecond and 100 years, or the rate is not between 1e-6 and 1.
    pub fn new(window: Duration, false_positive_rate: f64) -> Result<Self, BuildError> {
        Self::builder().window(window).false_positive_rate(false_positive_rate).build()
    }

    builder_method!(ExpiringBuilder);
}

impl<H> ExpiringFilter<H> {
    inserting_methods!(&mut, pub);
    reading_methods!(H, pub);
    clearing_method!(&mut, pub);
    hasher_method!();
    backend_methods!();

    /// Stores a key for a lifetime of its own. It never shortens one that the key has.
    ///
    /// # Errors
    /// If the lifetime is longer than the window, and those of `insert`.
    pub fn insert_for<K>(&mut self, key: K, lifetime: Duration) -> Result<(), InsertError>
    where
        H: KeyHasher<K>,
    {
        let forms = reading::forms(self.hasher(), [&key]);
        let hash = match reading::read(&self.labels, self.hasher(), &key) {
            Reading::Hash(hash) => hash,
            Reading::Irregular(key) => key.hash_to_store()?,
        };
        self.table.insert_for(hash, lifetime).map(|()| self.labels.record(forms))
    }

    /// Moves the clock to a time since the epoch, which is 1970 unless you count from another. An earlier time than the
    /// clock's changes nothing.
    ///
    /// # Errors
    /// If the time is past the clock's range, as a Unix time in milliseconds is when it is taken for seconds.
    pub fn advance_to(&mut self, since_epoch: Duration) -> Result<(), TimeError> {
        u64::try_from(since_epoch.as_nanos()).map_err(|_| TimeError(since_epoch))?;
        let table = &mut self.table;
        table.advance(table.clock.told(since_epoch).max(table.clock.now()));
        Ok(())
    }

    /// The filter's time, since the epoch.
    pub fn now(&self) -> Duration {
        Duration::from_nanos(self.table.clock.now())
    }

    /// How long a key lives.
    pub fn window(&self) -> Duration {
        Duration::from_nanos(self.table.clock.window)
    }

    /// The ceiling on `size_in_bytes`, if there is one.
    pub fn memory_limit(&self) -> Option<usize> {
        self.table.memory_limit.map(to_usize)
    }

    /// Sets or lifts the ceiling on memory. A filter that is over it keeps its keys until they expire.
    pub fn set_memory_limit(&mut self, bytes: Option<usize>) {
        self.table.memory_limit = bytes.map(stored_limit);
    }

    /// Frees the tables whose keys have all expired. Inserts and `advance_to` do that too, but lookups change nothing.
    pub fn shrink_to_fit(&mut self) {
        self.table.shrink_to_fit();
    }
}

impl ExpiringFilter {
    saving_methods!();
    merging_method!(&mut);

    /// Makes the filter wait to be told the time, though its file goes on by the system's clock.
    #[doc(hidden)]
    pub fn drive_clock(&mut self, saved_as: Option<&FileHeader>) {
        self.set_clock_offset(saved_as.map_or(0, |header| header.fields.memory_limit_or_counts.cast_signed()));
    }

    /// Says how many nanoseconds the filter's time is ahead of the times that it is told.
    #[doc(hidden)]
    pub fn set_clock_offset(&mut self, ahead_of_wall: i64) {
        self.table.clock.source = Source::Driven { ahead_of_wall };
    }

    /// The offset that lets the filter's time go on, if the clock that drives it has been set back by over a window.
    #[doc(hidden)]
    pub fn offset_after_step_back(&self, since_epoch: Duration) -> Option<i64> {
        self.table.clock.offset_after_step_back(since_epoch)
    }

    /// Whether a hash will be found at a later time, in nanoseconds since the epoch.
    #[doc(hidden)]
    pub fn holds_at(&self, hash: u64, time: u64) -> bool {
        self.table.holds_at(hash, time)
    }

    /// Empties a filter with a manual clock, and sets that back to zero.
    #[doc(hidden)]
    pub fn restart(&mut self) {
        (self.table.clock.time, self.table.tick) = (0, 0);
        self.clear();
    }

    /// The tick that the filter was last changed in.
    #[doc(hidden)]
    pub fn tick(&self) -> u64 {
        self.table.tick
    }
}

impl<H> ExpiringBuilder<H> {
    backend_setting!();

    setters! {
        /// Sets how long a key lives: from a microsecond to 100 years.
        window(window: Duration) => |options| options.settings.window = Some(window);

        /// Makes time start at zero, and move only by `advance_to`. The bytes then depend on the operations alone.
        manual_clock() => |options| options.settings.has_manual_clock = true;

        /// Sets a ceiling on the filter's size, which is saved with it. An insert that would pass it returns
        /// [`MemoryLimit`](InsertError::MemoryLimit). No live key is dropped to make room. While there
        /// is none, renewals are refused too, since the filter cannot tell them from new keys that collide.
        memory_limit(bytes: usize) => |options| options.settings.memory_limit = Some(bytes as u64);
    }
}
