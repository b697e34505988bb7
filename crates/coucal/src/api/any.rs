//! A kind that is chosen while the program runs: its name, its filter and its builder. All come from one list.

use alloc::boxed::Box;
use core::fmt;
use core::time::Duration;

use super::access::{Access, State};
use super::parts::{Parts, PartsMut, Token};
use super::saving::Stored;
use crate::format::{Reader, SavedFilter};
use crate::key::{Labels, ListFlags};
use crate::kinds::kind::{Details, Kind, KindInfo, Table};
use crate::kinds::params::{check_same, supported};
use crate::kinds::state::{Lookups, PayloadIndex, Updates};
use crate::kinds::threads::Threads;
use crate::kinds::{self, with_every_kind};
use crate::{Backend, BuildError, BuilderOf, Estimate, FileHeader, Filter, FilterMut, FilterOf, Key, Layout};
use crate::{InsertError, LoadError, MergeError, Stable};

/// The settings of a filter whose kind is chosen while the program runs. A setting that the kind lacks is an error
/// when the filter is built.
///
/// ```
/// use coucal::{AnyBuilder, FilterKind, FilterMut};
///
/// for &kind in FilterKind::ALL {
///     let window = kind.expires().then_some(std::time::Duration::from_secs(600));
///     let mut filter = AnyBuilder::new(kind).capacity(100).window(window).build()?;
///     filter.insert("coucal")?;
///     assert_eq!(filter.remove("coucal"), kind.can_remove());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub type AnyBuilder = BuilderOf<AnyFilter>;

/// Names the builder of a filter's alias.
trait HasBuilder {
    type Builder;
}

impl<K, A: Access<K>, R> HasBuilder for FilterOf<State<K, A, R>> {
    type Builder = BuilderOf<State<K, A, R>>;
}

macro_rules! define {
    ($($kind:ident: $alias:ident,)*) => {
        /// A kind of filter, and what it can do.
        ///
        /// ```
        /// use coucal::{BloomFilter, CuckooFilter, FilterKind, LoadError};
        ///
        /// let error = CuckooFilter::from_bytes(&BloomFilter::new(100, 0.01)?.to_bytes()).unwrap_err();
        /// assert!(matches!(error, LoadError::WrongKind { found: FilterKind::Bloom, .. }));
        /// # Ok::<(), coucal::BuildError>(())
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum FilterKind {
            $(#[doc = concat!("That of a [`", stringify!($alias), "`](crate::", stringify!($alias), ").")] $kind,)*
        }

        impl FilterKind {
            /// Every kind.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            pub(crate) const fn info(self) -> &'static KindInfo {
                match self {
                    $(Self::$kind => &kinds::$kind::INFO,)*
                }
            }

            pub(super) fn alias(self) -> &'static str {
                match self {
                    $(Self::$kind => stringify!($alias),)*
                }
            }

            pub(super) fn view(self, header: &FileHeader, payload: &[u8]) -> Result<Box<dyn PayloadIndex>, LoadError> {
                match self {
                    $(Self::$kind => kinds::$kind::view(header, payload),)*
                }
            }
        }

        /// A filter of whichever kind a file holds, or an [`AnyBuilder`] makes. Use it through [`Filter`] and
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
            $(#[doc = concat!("A [`", stringify!($alias), "`](crate::", stringify!($alias), ").")] $kind(crate::$alias),)*
        }

        impl AnyFilter {
            /// The kind of filter.
            pub fn kind(&self) -> FilterKind {
                match self {
                    $(Self::$kind(_) => FilterKind::$kind,)*
                }
            }

            /// Adds a copy of every key in `other`, as [`FilterOf::merge`] does.
            ///
            /// # Errors
            /// If the filters differ in kind or settings, or the keys do not fit. Nothing changes then.
            pub fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
                match (self, other) {
                    $((Self::$kind(ours), Self::$kind(theirs)) => ours.merge(theirs),)*
                    (ours, theirs) => check_same("kind", ours.kind(), theirs.kind()),
                }
            }

            #[inline]
            fn table(&self) -> (&dyn Table, &Labels) {
                match self {
                    $(Self::$kind(filter) => (&filter.state.table, &filter.labels),)*
                }
            }

            #[inline]
            fn table_mut(&mut self) -> (&mut dyn Table, &mut Labels) {
                match self {
                    $(Self::$kind(filter) => (&mut filter.state.table, &mut filter.labels),)*
                }
            }
        }

        $(impl From<crate::$alias> for AnyFilter {
            fn from(filter: crate::$alias) -> Self {
                Self::$kind(filter)
            }
        })*

        impl Stored for AnyFilter {
            fn saved<R>(&self, work: impl FnOnce(SavedFilter<'_>) -> R) -> R {
                let (table, labels) = self.table();
                work(SavedFilter::new(table, labels))
            }

            fn read(header: &FileHeader, payload: &mut Reader<'_>) -> Result<Self, LoadError> {
                match header.kind() {
                    $(FilterKind::$kind => Stored::read(header, payload).map(Self::$kind),)*
                }
            }
        }

        impl BuilderOf<AnyFilter> {
            /// The size and rate of the filter at its capacity, without building it.
            ///
            /// # Errors
            /// If a setting is missing, out of range, or one that the kind lacks.
            pub fn estimate(&self) -> Result<Estimate, BuildError> {
                match self.checked_kind()? {
                    $(FilterKind::$kind => kinds::$kind::estimate(&self.settings),)*
                }
            }

            /// Makes the empty filter.
            ///
            /// # Errors
            /// Those of `estimate`, and if the memory cannot be had.
            pub fn build(self) -> Result<AnyFilter, BuildError> {
                match self.checked_kind()? {
                    $(FilterKind::$kind => {
                        <crate::$alias as HasBuilder>::Builder::build(self.convert(Stable)).map(AnyFilter::$kind)
                    })*
                }
            }

            /// Makes a filter that holds each distinct key once, as the kind's own builder does.
            ///
            /// # Errors
            /// Those of `build`, and if the keys do not fit or are not of the key type.
            pub fn build_from<K: Key + Sync>(self, keys: &[K]) -> Result<AnyFilter, BuildError> {
                match self.checked_kind()? {
                    $(FilterKind::$kind => {
                        <crate::$alias as HasBuilder>::Builder::build_from(self.convert(Stable), keys).map(AnyFilter::$kind)
                    })*
                }
            }
        }
    };
}
with_every_kind!(define);

impl FilterKind {
    pub(crate) const fn of<K: Kind>() -> Self {
        let mut at = 0;
        while Self::ALL[at].info().code != K::INFO.code {
            at += 1;
        }
        Self::ALL[at]
    }

    /// Its name on the command line, which is also how it is displayed.
    pub fn name(self) -> &'static str {
        self.info().name
    }

    /// One line for someone who is choosing a kind.
    pub fn summary(self) -> &'static str {
        self.info().summary
    }

    /// Whether it can remove keys.
    pub fn can_remove(self) -> bool {
        self.info().removes
    }

    /// Whether it grows past its capacity.
    pub fn can_grow(self) -> bool {
        self.info().grows
    }

    /// Whether its keys leave by themselves, after a window of time.
    pub fn expires(self) -> bool {
        self.info().expires
    }

    /// The layouts that it can be built with. There are none if it has no choice.
    pub fn layouts(self) -> &'static [Layout] {
        self.info().layouts
    }
}

impl fmt::Display for FilterKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl BuilderOf<AnyFilter> {
    /// Starts a filter of this kind.
    pub fn new(kind: FilterKind) -> Self {
        Self::of_kind(kind)
    }

    /// Sets how fingerprints are stored, if it is given one. The kind must [have](FilterKind::layouts) that layout.
    #[must_use]
    pub fn layout(mut self, layout: impl Into<Option<Layout>>) -> Self {
        self.settings.layout = layout.into();
        self
    }

    /// Names the most keys that you expect, if it is given a number. The kind must [grow](FilterKind::can_grow).
    #[must_use]
    pub fn grow_to(mut self, keys: impl Into<Option<usize>>) -> Self {
        self.settings.grow_to = keys.into().map(|keys| keys as u64);
        self
    }

    /// Sets how long a key lives, if it is given a time. The kind's keys must [expire](FilterKind::expires).
    #[must_use]
    pub fn window(mut self, window: impl Into<Option<Duration>>) -> Self {
        self.settings.window = window.into();
        self
    }

    /// Says whether time moves only by `advance_to`. If so, the kind's keys must [expire](FilterKind::expires).
    #[must_use]
    pub fn manual_clock(mut self, is_manual: bool) -> Self {
        self.settings.has_manual_clock = is_manual;
        self
    }

    /// Sets a ceiling on the size, if it is given one. The kind must grow, or its keys expire.
    #[must_use]
    pub fn memory_limit(mut self, bytes: impl Into<Option<usize>>) -> Self {
        self.settings.memory_limit = bytes.into().map(|bytes| bytes as u64);
        self
    }

    fn checked_kind(&self) -> Result<FilterKind, BuildError> {
        let (kind, settings) = (self.kind, &self.settings);
        if settings.layout.is_some_and(|layout| !kind.layouts().contains(&layout)) {
            Err(BuildError::Unsupported { kind, setting: "layout" })
        } else if settings.grow_to.is_some() && !kind.can_grow() {
            Err(BuildError::Unsupported { kind, setting: "grow_to" })
        } else if (settings.window.is_some() || settings.has_manual_clock) && !kind.expires() {
            Err(BuildError::Unsupported { kind, setting: "window" })
        } else if settings.memory_limit.is_some() && !kind.can_grow() && !kind.expires() {
            Err(BuildError::Unsupported { kind, setting: "memory_limit" })
        } else {
            Ok(kind)
        }
    }
}

impl AnyFilter {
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
    pub fn as_expiring_mut(&mut self) -> Option<&mut crate::ExpiringFilter> {
        if let Self::Expiring(filter) = self { Some(filter) } else { None }
    }

    /// A filter with this one's settings that holds these hashes, which are distinct and in rising order.
    #[doc(hidden)]
    pub fn refilled(mut self, sorted: &[u64], threads: usize) -> Result<Self, InsertError> {
        self.clear();
        self.table_mut().1.note.clear();
        self.table_mut().0.fill(sorted, Threads(threads).for_keys(sorted.len())).map(|()| self)
    }

    #[doc(hidden)]
    pub fn set_list_flags(&mut self, flags: ListFlags) {
        self.table_mut().1.set_flags(flags);
    }

    #[doc(hidden)]
    pub fn details(&self) -> Details {
        self.table().0.details()
    }
}

impl Filter for AnyFilter {}

impl Parts<Stable> for AnyFilter {
    #[inline]
    fn parts(&self, _: Token) -> (&(impl Lookups + ?Sized), &Labels, &Stable) {
        let (table, labels) = self.table();
        (table, labels, &Stable)
    }
}

impl FilterMut for AnyFilter {
    fn can_remove(&self) -> bool {
        self.kind().can_remove()
    }
}

impl PartsMut<Stable> for AnyFilter {
    #[inline]
    fn update<R>(&mut self, _: Token, work: impl FnOnce(&mut dyn Updates, &Labels, &Stable) -> R) -> R {
        let (table, labels) = self.table_mut();
        work(table, labels, &Stable)
    }
}
