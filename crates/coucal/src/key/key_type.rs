//! The note in a file that says how its keys are written as text.

use core::fmt;

/// How the command line turns lines of text into keys for a filter.
///
/// It is a note saved with the filter. The library takes any [`Key`](crate::Key) whatever the note says.
///
/// ```
/// use coucal::{CuckooFilter, KeyType};
///
/// let ids = CuckooFilter::builder().capacity(100).key_type(KeyType::U64).build()?;
/// assert_eq!(CuckooFilter::from_bytes(&ids.to_bytes())?.key_type(), KeyType::U64);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum KeyType {
    /// A line is its bytes.
    #[default]
    Text,
    /// A line is a decimal `u64`.
    U64,
    /// A line is an IPv4 or IPv6 address.
    Ip,
    /// A line is hexadecimal digits, and the key is the bytes that they spell.
    Hex,
    /// A line is a UUID, and the key is its 16 bytes.
    Uuid,
    /// A line is text, and the key is that text after Unicode case folding. For ASCII, that is lower case.
    TextIgnoreCase,
}

impl KeyType {
    pub(crate) const ALL: &[Self] = &[Self::Text, Self::U64, Self::Ip, Self::Hex, Self::Uuid, Self::TextIgnoreCase];
}

impl fmt::Display for KeyType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Text => "text",
            Self::U64 => "u64",
            Self::Ip => "ip",
            Self::Hex => "hex",
            Self::Uuid => "uuid",
            Self::TextIgnoreCase => "text-ignore-case",
        })
    }
}
