//! The list of kinds: their names, what each can do, and the Cargo feature that compiles it.

use core::fmt;

use coucal_core::geometry::Layout;

/// Hands the list of kinds to another macro. A row has the kind, its number in a file, its filter and its builder.
macro_rules! with_every_kind {
    ($define:ident) => {
        $define! {
            Cuckoo = 1: CuckooFilter, CuckooBuilder;
            #[cfg(feature = "growing")] Growing = 2: GrowingFilter, GrowingBuilder;
            #[cfg(feature = "bloom")] Bloom = 3: BloomFilter, BloomBuilder;
            #[cfg(feature = "bloom")] CountingBloom = 4: CountingBloomFilter, CountingBloomBuilder;
            #[cfg(feature = "blocked")] Blocked = 5: BlockedFilter, BlockedBuilder;
            #[cfg(feature = "expiring")] Expiring = 6: ExpiringFilter, ExpiringBuilder;
        }
    };
}
pub(crate) use with_every_kind;

macro_rules! define {
    ($($(#[$gate:meta])? $kind:ident = $code:literal: $filter:ident, $builder:ident;)*) => {
        /// A kind of filter, and what it can do. Only the kinds whose Cargo features are on are here.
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
            $(#[doc = concat!("That of [`", stringify!($filter), "`](crate::", stringify!($filter), ").")] $(#[$gate])? $kind = $code - 1,)*
        }

        impl FilterKind {
            /// Every kind.
            pub const ALL: &[Self] = &[$($(#[$gate])? Self::$kind),*];
        }
    };
}
with_every_kind!(define);

/// What a kind can do beside inserts and lookups.
#[derive(PartialEq)]
enum Ability {
    Removes,
    Grows,
    Expires,
    HasLayouts,
}

/// For each kind, compiled or not: its name, its Cargo feature, its abilities, and a line for someone who is choosing.
const KINDS: [(&str, &str, &[Ability], &str); 6] = {
    use Ability::{Expires, Grows, HasLayouts, Removes};
    [
        ("cuckoo", "", &[Removes, HasLayouts], "Deletes, and is smaller than a Bloom filter at low rates"),
        ("growing", "growing", &[Removes, Grows, HasLayouts], "A cuckoo filter that grows as keys are added"),
        ("bloom", "bloom", &[], "Cannot delete; smaller than a cuckoo filter at most rates above 1.1%"),
        ("counting-bloom", "bloom", &[Removes], "Deletes, at four times the size of a Bloom filter"),
        (
            "blocked",
            "blocked",
            &[Removes, HasLayouts],
            "Deletes, and reads one cache line a lookup: the fastest batches when too large for the CPU's cache",
        ),
        ("expiring", "expiring", &[Expires], "Forgets each key after a window of time, and sizes itself"),
    ]
};

impl FilterKind {
    /// Its number in a file's header.
    pub(crate) fn code(self) -> u8 {
        self as u8 + 1
    }

    /// The kind that has this number. The error is the Cargo feature that it needs, if this release knows the number.
    pub(crate) fn from_code(code: u8) -> Result<Self, Option<&'static str>> {
        let feature = KINDS.get(usize::from(code).wrapping_sub(1)).map(|&(_, feature, ..)| feature);
        Self::ALL.iter().copied().find(|kind| kind.code() == code).ok_or(feature)
    }

    fn has(self, ability: Ability) -> bool {
        KINDS[self as usize].2.contains(&ability)
    }

    /// Its name on the command line, which is also how it is displayed.
    pub fn name(self) -> &'static str {
        KINDS[self as usize].0
    }

    /// One line for someone who is choosing a kind.
    pub fn summary(self) -> &'static str {
        KINDS[self as usize].3
    }

    /// Whether it can remove keys.
    pub fn can_remove(self) -> bool {
        self.has(Ability::Removes)
    }

    /// Whether it grows past its capacity.
    pub fn can_grow(self) -> bool {
        self.has(Ability::Grows)
    }

    /// Whether its keys leave by themselves, after a window of time.
    pub fn expires(self) -> bool {
        self.has(Ability::Expires)
    }

    /// The layouts that it can be built with. There are none if it has no choice.
    pub fn layouts(self) -> &'static [Layout] {
        if self.has(Ability::HasLayouts) { &[Layout::Packed, Layout::SemiSorted] } else { &[] }
    }
}

impl fmt::Display for FilterKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
