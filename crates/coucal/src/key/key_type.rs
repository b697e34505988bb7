//! What the text keys of a filter stand for.

use core::fmt;

/// What the text keys of a filter stand for. It is saved with the filter, and every language follows it.
///
/// Text is parsed or folded before it is hashed, so all spellings of a key are that key, and the same as the value
/// that they spell. Text that does not parse is absent, and inserting it is an error. Blanks around it are ignored.
/// Bytes are never parsed, but ignoring case folds them too. Tuples, and all other keys, stay as they are.
///
/// ```
/// use coucal::{CuckooFilter, KeyType};
///
/// let mut ids = CuckooFilter::builder().capacity(100).key_type(KeyType::U64).build()?;
/// ids.insert("042")?;
/// assert!(ids.contains(42) && ids.insert("forty-two").is_err());
///
/// let mut names = CuckooFilter::builder().capacity(100).key_type(KeyType::TextIgnoreCase).build()?;
/// names.insert("Ads.Example")?;
/// assert!(names.contains("ADS.example"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum KeyType {
    /// Text is its bytes.
    #[default]
    Text,
    /// A decimal integer. As in a program, a negative one is the same key as itself plus 2^64.
    U64,
    /// An IPv4 or IPv6 address, which may end in `/32` or `/128`.
    Ip,
    /// Hexadecimal digits, which may follow `0x`. The key is the bytes that they spell.
    Hex,
    /// A UUID. The key is its 16 bytes.
    Uuid,
    /// The key is the text after Unicode case folding. For ASCII, that is lower case.
    TextIgnoreCase,
}

impl KeyType {
    /// Every key type.
    pub const ALL: &[Self] = &[Self::Text, Self::U64, Self::Ip, Self::Hex, Self::Uuid, Self::TextIgnoreCase];

    /// Its name on the command line, which is also how it is displayed.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::U64 => "u64",
            Self::Ip => "ip",
            Self::Hex => "hex",
            Self::Uuid => "uuid",
            Self::TextIgnoreCase => "text-ignore-case",
        }
    }

    /// The key type of this [name](Self::name), in either case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|key_type| key_type.name().eq_ignore_ascii_case(name))
    }

    /// Its number in a file.
    #[doc(hidden)]
    pub fn code(self) -> u8 {
        match self {
            Self::Text => 1,
            Self::U64 => 2,
            Self::Ip => 3,
            Self::Hex => 4,
            Self::Uuid => 5,
            Self::TextIgnoreCase => 6,
        }
    }

    #[doc(hidden)]
    pub fn from_code(code: u8) -> Option<Self> {
        Self::ALL.iter().copied().find(|key_type| key_type.code() == code)
    }

    /// The same type, ignoring case if that is asked for. The types that are parsed accept either case already.
    #[doc(hidden)]
    pub fn ignoring_case(self, ignore_case: bool) -> Self {
        if ignore_case && self == Self::Text { Self::TextIgnoreCase } else { self }
    }
}

impl fmt::Display for KeyType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
