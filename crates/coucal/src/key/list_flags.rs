//! What the command line remembers of the lists that a filter was made from.

/// The flags in a file's header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ListFlags(pub(crate) u8);

impl ListFlags {
    /// Blanks around keys were dropped, and so were comments. Without it, lines were taken exactly.
    pub const TIDIED: Self = Self(1);
    /// Keys that seemed present were skipped, so removing one could lose another.
    pub const SKIPPED_KEYS: Self = Self(2);

    /// Whether a flag is set.
    pub fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }

    /// The same flags, with one more if `is_set`.
    #[must_use]
    pub fn with(self, flag: Self, is_set: bool) -> Self {
        Self(self.0 | if is_set { flag.0 } else { 0 })
    }

    /// The flags of a filter that holds the keys of two.
    pub(crate) fn merged(self, other: Self) -> Self {
        Self(self.0 & other.0 & Self::TIDIED.0 | (self.0 | other.0) & Self::SKIPPED_KEYS.0)
    }

    /// There are none if a flag is unknown.
    pub(crate) fn from_bits(bits: u16) -> Option<Self> {
        (bits < 4).then_some(Self(bits as u8))
    }
}
