//! What a filter remembers of the keys that it was given.

use core::fmt;
use core::ops::BitOr;

use super::KeyType;

/// A set of the forms that keys take. The command line and Redis get only text, and read it by what a filter was given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KeyForms(pub(crate) u8);

impl KeyForms {
    /// No keys, or only hashes that the caller made.
    pub const NONE: Self = Self(0);
    /// Text or bytes.
    pub const TEXT: Self = Self(1);
    /// Integers of up to 64 bits.
    pub const INTEGERS: Self = Self(2);
    /// IP addresses.
    pub const ADDRESSES: Self = Self(4);
    /// UUIDs.
    pub const UUIDS: Self = Self(8);
    /// Anything else, such as tuples.
    pub const OTHER: Self = Self(16);
    /// Text that a filter with a key type stored as it stood, because it did not parse.
    pub(crate) const UNPARSED: Self = Self(32);
    /// Whatever a file of version 1 or 2 held.
    pub(crate) const UNKNOWN: Self = Self(128);

    const NAMES: [(Self, &str); 6] = [
        (Self::TEXT, "text"),
        (Self::INTEGERS, "integers"),
        (Self::ADDRESSES, "addresses"),
        (Self::UUIDS, "UUIDs"),
        (Self::OTHER, "keys with no usual spelling"),
        (Self::UNKNOWN, "keys from an older file"),
    ];

    /// The form of the keys that a key type makes of text.
    pub fn of(key_type: KeyType) -> Self {
        match key_type {
            KeyType::Text | KeyType::TextIgnoreCase => Self::TEXT,
            KeyType::U64 => Self::INTEGERS,
            KeyType::Ip => Self::ADDRESSES,
            KeyType::Uuid => Self::UUIDS,
            KeyType::Hex => Self::OTHER,
        }
    }

    /// How to read text for a filter that was given these and has the `declared` type. There is no one way for a mixture.
    pub fn key_type(self, declared: KeyType) -> Option<KeyType> {
        match self {
            _ if declared != KeyType::Text => Some(declared),
            Self::INTEGERS => Some(KeyType::U64),
            Self::ADDRESSES => Some(KeyType::Ip),
            Self::UUIDS => Some(KeyType::Uuid),
            _ => (self | Self::TEXT | Self::UNKNOWN == Self::TEXT | Self::UNKNOWN).then_some(KeyType::Text),
        }
    }

    /// Whether the two sets have a form in common.
    pub fn has_any_of(self, forms: Self) -> bool {
        self.0 & forms.0 != 0
    }

    /// The byte in a file, which is zero in versions 1 and 2.
    pub fn to_byte(self) -> u8 {
        self.0 ^ Self::UNKNOWN.0
    }

    /// There are none if the byte is from a later release.
    pub fn from_byte(byte: u8) -> Option<Self> {
        const UNUSED: u8 = 64;
        (byte & UNUSED == 0).then_some(Self(byte ^ Self::UNKNOWN.0))
    }
}

impl BitOr for KeyForms {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl fmt::Display for KeyForms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names = Self::NAMES.iter().filter(|(form, _)| self.has_any_of(*form)).map(|(_, name)| name);
        f.write_str(names.next().unwrap_or(&"nothing"))?;
        names.try_for_each(|name| write!(f, " and {name}"))
    }
}
