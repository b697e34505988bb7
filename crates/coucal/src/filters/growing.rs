//! The filter that grows as keys arrive.

use super::methods::*;
use crate::kinds::Growing;

/// What a growing table tells of itself, whether or not threads share it.
macro_rules! growth_methods {
    () => {
        /// The capacity that the filter was built with.
        pub fn initial_capacity(&self) -> usize {
            to_usize(self.table.settings().params.capacity)
        }

        /// The `grow_to` that the builder was given, or chose. A filter of version 1 or 2 may have none.
        pub fn grow_to(&self) -> Option<usize> {
            self.table.settings().grow_to.map(to_usize)
        }

        /// How many layers there are now.
        pub fn layers(&self) -> usize {
            self.table.layer_count()
        }

        /// How fingerprints are stored.
        pub fn layout(&self) -> Layout {
            self.table.settings().first.geometry.shape().layout()
        }

        /// The ceiling on `size_in_bytes`, if there is one.
        pub fn memory_limit(&self) -> Option<usize> {
            self.table.settings().memory_limit.map(to_usize)
        }

        /// The ceiling on distinct keys, if there is one.
        pub fn max_keys(&self) -> Option<usize> {
            self.table.settings().max_keys.map(to_usize)
        }
    };
}

/// The settings of its growth.
macro_rules! growth_settings {
    () => {
        setters! {
            /// Names the most keys that you expect, in place of the default of 16 million. Up to that many the filter has one
            /// layer, which makes lookups faster, and filters of any sizes merge. Memory still starts at the first capacity and
            /// follows the keys, though at a rate below 1e-5 a large bound needs a large table from the start.
            ///
            /// It is no limit: past it, the filter adds layers. Each doubling of the bound costs about 1.2 bits a key.
            /// With 0, the filter has the layers that one of version 1 or 2 has.
            ///
            /// ```
            /// let mut seen = coucal::GrowingFilter::builder().capacity(100).grow_to(1_000_000).build()?;
            /// assert!(seen.size_in_bytes() < 1000);
            /// (0..50_000).try_for_each(|id| seen.insert(id))?;
            /// assert_eq!(seen.layers(), 1);
            /// # Ok::<(), Box<dyn std::error::Error>>(())
            /// ```
            grow_to(keys: usize) => |options| options.settings.grow_to = Some(keys as u64);
        }

        /// The `grow_to` that the filter would have.
        #[doc(hidden)]
        pub fn chosen_grow_to(&self) -> Result<usize, BuildError> {
            Ok(to_usize(
                crate::kinds::growing::GrowthSettings::of_builder(&self.options.settings)?.grow_to.unwrap_or(0),
            ))
        }

        setters! {
            /// Sets a ceiling on the filter's size, which is saved with it. Near it, the filter packs its keys tighter. An insert
            /// that would still pass it returns [`MemoryLimit`](crate::InsertError::MemoryLimit).
            memory_limit(bytes: usize) => |options| options.settings.memory_limit = Some(bytes as u64);

            /// Sets a ceiling on the distinct keys, which is saved with the filter. An insert that would pass it returns
            /// [`Full`](crate::InsertError::Full). Keys that the filter cannot tell apart count as one.
            max_keys(keys: usize) => |options| options.settings.max_keys = Some(stored_limit(keys));
        }
    };
}

pub(super) use {growth_methods, growth_settings};

define_filter! {
    /// A cuckoo filter for when you do not know how many keys there will be. It keeps its false-positive rate at every size.
    ///
    /// It is made of many small tables, and resizes one at a time. So no insert takes long, and memory follows the number
    /// of keys, down as well as up. It never shrinks below the capacity that you give it. No mix of inserts and removals
    /// of inserted keys loses a key.
    ///
    /// A filter cannot rehash its keys, since it does not have them. Each entry therefore keeps a few extra bits of its
    /// hash, which let it move to a larger table. By default those are enough for 16 million keys. Past that, the filter
    /// adds a second set of tables, called a *layer*, and another each time that it grows 32-fold. A lookup searches
    /// every layer, so if you expect more keys, say so with the builder's `grow_to`.
    ///
    /// The rate can be as low as 4e-9. An entry has at most 32 bits, so below 0.01% layers come sooner, and at 1e-8 a key
    /// can take 80 bytes. `grow_to` avoids that too.
    ///
    /// ```
    /// let mut seen = coucal::GrowingFilter::new(100, 0.001)?;
    /// (0..50_000).try_for_each(|id| seen.insert(id))?;
    /// assert!(seen.layers() == 1 && seen.expected_false_positive_rate() < 0.001);
    ///
    /// let grown = seen.size_in_bytes();
    /// assert!((100..50_000).all(|id| seen.remove(id)));
    /// assert!(seen.size_in_bytes() < grown / 10);
    /// assert!((0..100).all(|id| seen.contains(id)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    GrowingFilter(Growing);

    /// The settings of a [`GrowingFilter`]. Only the capacity must be given.
    ///
    /// ```
    /// use coucal::{GrowingFilter, InsertError};
    ///
    /// let mut seen = GrowingFilter::builder().capacity(1000).memory_limit(64 << 10).build()?;
    /// let refusal = (0..).find_map(|id: u64| seen.insert(id).err());
    /// assert_eq!(refusal, Some(InsertError::MemoryLimit));
    /// assert!(seen.size_in_bytes() <= 64 << 10);
    /// # Ok::<(), coucal::BuildError>(())
    /// ```
    GrowingBuilder;
}

impl GrowingFilter {
    new_method!();
    builder_method!(GrowingBuilder);
}

impl<H> GrowingFilter<H> {
    inserting_methods!(&mut, pub);
    removing_methods!(&mut, pub);
    counting_method!();
    reading_methods!(H, pub);
    clearing_method!(&mut, pub);
    hasher_method!();
    backend_methods!();
    growth_methods!();

    /// Sets or lifts the ceiling on memory. A filter that is over it keeps its keys, and grows no more.
    pub fn set_memory_limit(&mut self, bytes: Option<usize>) {
        self.table.settings.memory_limit = bytes.map(stored_limit);
    }

    /// Sets or lifts the ceiling on distinct keys. A filter that is over it keeps its keys, and takes no new ones.
    pub fn set_max_keys(&mut self, keys: Option<usize>) {
        self.table.settings.max_keys = keys.map(stored_limit);
    }

    /// Drops layers whose keys fit in older ones, and shrinks what an earlier release left sparse. Removals
    /// give back other memory by themselves.
    ///
    /// The promised rate holds, and room for the first capacity always stays. It takes time in proportion
    /// to what it rebuilds, and next to none if there is nothing to free. A step that cannot get the memory
    /// that it needs is skipped.
    pub fn shrink_to_fit(&mut self) {
        self.table.shrink();
    }
}

impl GrowingFilter {
    saving_methods!();
    merging_method!(&mut);
    #[cfg(feature = "patch")]
    patching_methods!();
}

can_remove!(GrowingFilter<H>);

impl<H> GrowingBuilder<H> {
    layout_setting!();
    backend_setting!();
    growth_settings!();
}
