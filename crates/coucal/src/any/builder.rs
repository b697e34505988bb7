//! The builder of a kind that is chosen while the program runs.

use core::time::Duration;

use super::AnyFilter;
use crate::filter_kind::{FilterKind, with_every_kind};
use crate::filters::methods::*;
use crate::{filters, kinds};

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
///     assert_eq!(filter.remove("coucal").is_ok(), kind.can_remove());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct AnyBuilder {
    kind: FilterKind,
    options: Options,
}

impl AnyBuilder {
    /// Starts a filter of this kind.
    pub fn new(kind: FilterKind) -> Self {
        Self { kind, options: Options::default() }
    }

    setting_methods!();

    setters! {
        /// Sets how fingerprints are stored, if it is given one. The kind must [have](FilterKind::layouts) that layout.
        layout(layout: impl Into<Option<Layout>>) => |options| options.settings.layout = layout.into();

        /// Names the most keys that you expect, if it is given a number. The kind must [grow](FilterKind::can_grow).
        grow_to(keys: impl Into<Option<usize>>) => |options| options.settings.grow_to = keys.into().map(|keys| keys as u64);

        /// Sets how long a key lives, if it is given a time. The kind's keys must [expire](FilterKind::expires).
        window(window: impl Into<Option<Duration>>) => |options| options.settings.window = window.into();

        /// Says whether time moves only by `advance_to`. If so, the kind's keys must [expire](FilterKind::expires).
        manual_clock(is_manual: bool) => |options| options.settings.has_manual_clock = is_manual;

        /// Sets a ceiling on the size, if it is given one. The kind must grow, or its keys expire.
        memory_limit(bytes: impl Into<Option<usize>>) => |options| options.settings.memory_limit = bytes.into().map(|bytes| bytes as u64);
    }

    fn checked_kind(&self) -> Result<FilterKind, BuildError> {
        let (kind, settings) = (self.kind, &self.options.settings);
        let is_unsupported = [
            ("layout", settings.layout.is_some_and(|layout| !kind.layouts().contains(&layout))),
            ("grow_to", settings.grow_to.is_some() && !kind.can_grow()),
            ("window", (settings.window.is_some() || settings.has_manual_clock) && !kind.expires()),
            ("memory_limit", settings.memory_limit.is_some() && !kind.can_grow() && !kind.expires()),
        ];
        let first = is_unsupported.into_iter().find(|&(_, is_unsupported)| is_unsupported);
        first.map_or(Ok(kind), |(setting, _)| Err(BuildError::Unsupported { kind, setting }))
    }
}

macro_rules! define {
    ($($(#[$gate:meta])? $kind:ident = $code:literal: $filter:ident, $builder:ident;)*) => {
        impl AnyBuilder {
            /// The size and rate of the filter at its capacity, without building it.
            ///
            /// # Errors
            /// If a setting is missing, out of range, or one that the kind lacks.
            #[inline]
            pub fn estimate(&self) -> Result<Estimate, BuildError> {
                match self.checked_kind()? {
                    $($(#[$gate])? FilterKind::$kind => kinds::$kind::estimate(&self.options.settings),)*
                }
            }

            /// Makes the empty filter.
            ///
            /// # Errors
            /// Those of `estimate`, and if the memory cannot be had.
            #[inline]
            pub fn build(self) -> Result<AnyFilter, BuildError> {
                match self.checked_kind()? {
                    $($(#[$gate])? FilterKind::$kind => {
                        filters::$builder { options: self.options, hasher: Stable }.build().map(AnyFilter::$kind)
                    })*
                }
            }

            /// Makes a filter that holds each distinct key once, as the kind's own builder does.
            ///
            /// # Errors
            /// Those of `build`, and if the keys do not fit or are not of the key type.
            pub fn build_from<K: Key + Sync>(self, keys: &[K]) -> Result<AnyFilter, BuildError> {
                match self.checked_kind()? {
                    $($(#[$gate])? FilterKind::$kind => {
                        filters::$builder { options: self.options, hasher: Stable }.build_from(keys).map(AnyFilter::$kind)
                    })*
                }
            }

            /// The same from an iterator, keeping only 8 bytes of each key while it runs.
            ///
            /// # Errors
            /// Those of `build_from`.
            pub fn build_from_iter(self, keys: impl IntoIterator<Item: Key>) -> Result<AnyFilter, BuildError> {
                match self.checked_kind()? {
                    $($(#[$gate])? FilterKind::$kind => {
                        filters::$builder { options: self.options, hasher: Stable }.build_from_iter(keys).map(AnyFilter::$kind)
                    })*
                }
            }
        }
    };
}
with_every_kind!(define);

impl fmt::Debug for AnyBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.options.describe(f.debug_struct("AnyBuilder").field("kind", &self.kind))
    }
}
