//! A filter of any kind.

use alloc::boxed::Box;
use alloc::vec::Vec;

use crate::filter_kind::{FilterKind, with_every_kind};
use crate::filters::methods::*;
use crate::format::PayloadIndex;
use crate::key::ListFlags;
use crate::table::{Details, Threads};
use crate::{filters, kinds};

macro_rules! define {
    ($($(#[$gate:meta])? $kind:ident = $code:literal: $filter:ident, $builder:ident;)*) => {
        /// A filter of whichever kind a file holds, or an [`AnyBuilder`](crate::AnyBuilder) makes. Use it through [`Filter`] and
        /// [`FilterMut`], or match on it.
        ///
        /// ```
        /// use coucal::{AnyFilter, BloomFilter, Filter, FilterKind, FilterMut};
        ///
        /// let mut any = AnyFilter::from_bytes(&BloomFilter::new(1000, 0.01)?.to_bytes())?;
        /// any.insert("coucal")?;
        /// assert!(any.contains("coucal") && any.kind() == FilterKind::Bloom);
        /// # Ok::<(), Box<dyn std::error::Error>>(())
        /// ```
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        #[allow(clippy::large_enum_variant, reason = "a box would cost every lookup a load")]
        pub enum AnyFilter {
            $(#[doc = concat!("A [`", stringify!($filter), "`](crate::", stringify!($filter), ").")] $(#[$gate])? $kind(filters::$filter),)*
        }

        impl AnyFilter {
            /// The kind of filter.
            pub fn kind(&self) -> FilterKind {
                match self {
                    $($(#[$gate])? Self::$kind(_) => FilterKind::$kind,)*
                }
            }

            /// Adds a copy of every key in `other`, as [`CuckooFilter::merge`](crate::CuckooFilter::merge) does.
            ///
            /// # Errors
            /// If the filters differ in kind or settings, or the keys do not fit. Nothing changes then.
            #[inline]
            pub fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
                match (self, other) {
                    $($(#[$gate])? (Self::$kind(ours), Self::$kind(theirs)) => ours.merge(theirs),)*
                    #[allow(unreachable_patterns, reason = "there may be only one kind")]
                    (ours, theirs) => check_same("kind", ours.kind(), theirs.kind()),
                }
            }

            /// A filter with this one's settings that holds these hashes, which are distinct and in rising order.
            #[doc(hidden)]
            #[inline]
            pub fn refilled(mut self, sorted: &[u64], threads: usize) -> Result<Self, InsertError> {
                self.clear();
                self.note_mut().clear();
                let threads = Threads(threads).for_keys(sorted.len());
                match &mut self {
                    $($(#[$gate])? Self::$kind(filter) => filter.table.fill(sorted, threads)?,)*
                }
                Ok(self)
            }

            #[inline]
            fn table(&self) -> (&dyn Table, &Labels) {
                match self {
                    $($(#[$gate])? Self::$kind(filter) => (&filter.table, &filter.labels),)*
                }
            }

            #[inline]
            fn table_mut(&mut self) -> (&mut dyn Table, &mut Labels) {
                match self {
                    $($(#[$gate])? Self::$kind(filter) => (&mut filter.table, &mut filter.labels),)*
                }
            }
        }

        $($(#[$gate])? impl From<filters::$filter> for AnyFilter {
            fn from(filter: filters::$filter) -> Self {
                Self::$kind(filter)
            }
        })*

        impl AnyFilter {
            pub(super) fn saved<R>(&self, work: impl FnOnce(SavedFilter<'_>) -> R) -> R {
                match self {
                    $($(#[$gate])? Self::$kind(filter) => filter.saved(work),)*
                }
            }

            #[inline]
            fn read(header: &FileHeader, payload: &mut Reader<'_>) -> Result<Self, LoadError> {
                match header.kind() {
                    $($(#[$gate])? FilterKind::$kind => filters::$filter::read(header, payload).map(Self::$kind),)*
                }
            }
        }

        /// What a view needs to search a saved filter.
        #[inline]
        pub(super) fn index(header: &FileHeader, payload: &[u8]) -> Result<Box<dyn PayloadIndex>, LoadError> {
            match header.kind() {
                $($(#[$gate])? FilterKind::$kind => kinds::$kind::view(header, payload),)*
            }
        }
    };
}
with_every_kind!(define);

impl AnyFilter {
    saving_methods!();

    /// Whether this kind of filter can remove keys.
    pub fn can_remove(&self) -> bool {
        self.kind().can_remove()
    }

    fn removing(&mut self) -> Result<&mut Self, RemoveError> {
        if self.can_remove() { Ok(self) } else { Err(RemoveError { kind: self.kind() }) }
    }

    /// Removes one copy of a key that you inserted, as [`Remove::remove`] does, whose warning applies.
    ///
    /// # Errors
    /// If this kind of filter cannot remove keys.
    #[inline]
    pub fn remove(&mut self, key: impl Key) -> Result<bool, RemoveError> {
        Ok(updates::remove(self.removing()?, key))
    }

    /// Removes one copy of each key, and says how many were removed.
    ///
    /// # Errors
    /// If this kind of filter cannot remove keys.
    pub fn remove_many(&mut self, keys: &[impl Key]) -> Result<usize, RemoveError> {
        Ok(updates::remove_many(self.removing()?, keys))
    }

    /// [`remove_many`](Self::remove_many), for the keys of an iterator.
    ///
    /// # Errors
    /// If this kind of filter cannot remove keys.
    pub fn remove_iter(&mut self, keys: impl IntoIterator<Item: Key>) -> Result<usize, RemoveError> {
        Ok(updates::remove_iter(self.removing()?, keys))
    }

    /// Changes the backend, if this kind of filter has vector code. No answer or byte changes.
    ///
    /// # Errors
    /// If this CPU cannot run it.
    pub fn set_backend(&mut self, backend: Backend) -> Result<(), BuildError> {
        supported(backend).map(|backend| self.table_mut().0.set_backend(backend))
    }

    /// Gives back the memory that removals have left unused, if this kind of filter can.
    pub fn shrink_to_fit(&mut self) {
        self.table_mut().0.shrink_to_fit();
    }

    /// The filter, if it is an expiring one.
    #[cfg(feature = "expiring")]
    pub fn as_expiring_mut(&mut self) -> Option<&mut filters::ExpiringFilter> {
        if let Self::Expiring(filter) = self { Some(filter) } else { None }
    }

    /// The bytes of the caller's own that are saved with the filter.
    #[doc(hidden)]
    pub fn note_mut(&mut self) -> &mut Vec<u8> {
        &mut self.table_mut().1.note
    }

    #[doc(hidden)]
    pub fn set_list_flags(&mut self, flags: ListFlags) {
        self.table_mut().1.set_flags(flags);
    }

    #[doc(hidden)]
    pub fn details(&self) -> Details {
        self.table().0.details()
    }

    /// Runs `look` on the filter as it will be at a time, and puts its clock back. Only an expiring filter asks for the time.
    #[doc(hidden)]
    #[cfg(feature = "expiring")]
    pub fn looking_ahead<R>(&mut self, since_epoch: fn() -> core::time::Duration, look: impl FnOnce(&Self) -> R) -> R {
        let before = self.as_expiring_mut().map(|filter| {
            let clock = &mut filter.table.clock;
            let time = clock.told(since_epoch());
            core::mem::replace(&mut clock.time, time)
        });
        let seen = look(self);
        if let Some((filter, time)) = self.as_expiring_mut().zip(before) {
            filter.table.clock.time = time;
        }
        seen
    }
}

comparing_and_serde!(AnyFilter);

impl Filter for AnyFilter {
    #[inline]
    fn parts(&self, _: Token) -> (&(impl Lookups + ?Sized), &Labels, &Stable) {
        let (table, labels) = self.table();
        (table, labels, &Stable)
    }
}

impl FilterMut for AnyFilter {
    #[inline]
    fn update<R>(&mut self, _: Token, work: impl FnOnce(&mut dyn Updates, &Labels, &Stable) -> R) -> R {
        let (table, labels) = self.table_mut();
        work(table, labels, &Stable)
    }
}
