//! The settings of a new filter, and the numbers that name them.

use std::time::Duration;

use coucal::{AnyBuilder, DEFAULT_SEED, FilterKind, KeyType, Layout};

use crate::status::{Failure, Status};

/// A kind of filter: it has a fixed capacity, and can remove.
pub const COUCAL_CUCKOO: u32 = 1;
/// A kind of filter: it grows past its first capacity, and can remove.
pub const COUCAL_GROWING: u32 = 2;
/// A kind of filter: like COUCAL_CUCKOO, but 30% larger, and a lookup reads one cache line.
pub const COUCAL_BLOCKED: u32 = 3;
/// A kind of filter: it cannot remove.
pub const COUCAL_BLOOM: u32 = 4;
/// A kind of filter: a Bloom filter that can remove, at four times the size.
pub const COUCAL_COUNTING_BLOOM: u32 = 5;
/// A kind of filter: its keys leave by themselves, and it sizes itself. It needs `window_nanoseconds`.
pub const COUCAL_EXPIRING: u32 = 6;

const KINDS: [(u32, FilterKind); 6] = [
    (COUCAL_CUCKOO, FilterKind::Cuckoo),
    (COUCAL_GROWING, FilterKind::Growing),
    (COUCAL_BLOCKED, FilterKind::Blocked),
    (COUCAL_BLOOM, FilterKind::Bloom),
    (COUCAL_COUNTING_BLOOM, FilterKind::CountingBloom),
    (COUCAL_EXPIRING, FilterKind::Expiring),
];

/// A layout of a cuckoo, growing or blocked filter: the faster, and the default if it can reach the rate.
pub const COUCAL_PACKED: u32 = 1;
/// A layout of those filters that is smaller: by one bit a key, or by four in a blocked filter.
pub const COUCAL_SEMI_SORTED: u32 = 2;

const LAYOUTS: [(u32, Option<Layout>); 3] =
    [(0, None), (COUCAL_PACKED, Some(Layout::Packed)), (COUCAL_SEMI_SORTED, Some(Layout::SemiSorted))];

/// A key type: text is its bytes. This is the default.
pub const COUCAL_KEY_TEXT: u32 = 1;
/// A key type: text is a decimal integer.
pub const COUCAL_KEY_U64: u32 = 2;
/// A key type: text is an IPv4 or IPv6 address.
pub const COUCAL_KEY_IP: u32 = 3;
/// A key type: text is hexadecimal digits, and the key is the bytes that they spell.
pub const COUCAL_KEY_HEX: u32 = 4;
/// A key type: text is a UUID, and the key is its 16 bytes.
pub const COUCAL_KEY_UUID: u32 = 5;
/// A key type: text and bytes that differ only in case are one key.
pub const COUCAL_KEY_TEXT_IGNORE_CASE: u32 = 6;

const KEY_TYPES: [(u32, KeyType); 7] = [
    (0, KeyType::Text),
    (COUCAL_KEY_TEXT, KeyType::Text),
    (COUCAL_KEY_U64, KeyType::U64),
    (COUCAL_KEY_IP, KeyType::Ip),
    (COUCAL_KEY_HEX, KeyType::Hex),
    (COUCAL_KEY_UUID, KeyType::Uuid),
    (COUCAL_KEY_TEXT_IGNORE_CASE, KeyType::TextIgnoreCase),
];

/// The settings of a new filter. Give the first three, and leave any other as zero for its default.
#[repr(C)]
#[derive(Default)]
pub struct Options {
    /// COUCAL_CUCKOO, or another kind.
    pub kind: u32,
    /// How many keys must fit. For an expiring filter, those of one window, or zero if you do not know.
    pub capacity: usize,
    /// Such as 0.001.
    pub false_positive_rate: f64,
    /// One of the COUCAL_KEY_ values.
    pub key_type: u32,
    /// COUCAL_PACKED or COUCAL_SEMI_SORTED.
    pub layout: u32,
    /// For a growing filter, the most keys that you expect. It is no limit.
    pub grow_to: usize,
    /// The seed of the hash.
    pub seed: u64,
    /// Whether a seed of zero means 0 itself, and not the default.
    pub exact_seed: bool,
    /// For an expiring filter, how long a key lives.
    pub window_nanoseconds: u64,
    /// For an expiring filter, whether time starts at zero and moves only by coucal_advance_to().
    pub manual_clock: bool,
    /// For a growing or expiring filter, the most bytes that it may take.
    pub memory_limit: usize,
}

fn named<T: Copy>(names: &[(u32, T)], number: u32, what: &str) -> Result<T, Failure> {
    let meaning = names.iter().find(|(name, _)| *name == number).map(|&(_, meaning)| meaning);
    meaning.ok_or_else(|| Failure::new(Status::CoucalInvalidArgument, format_args!("{number} is not {what}")))
}

impl Options {
    pub(crate) fn builder(&self) -> Result<AnyBuilder, Failure> {
        Ok(AnyBuilder::new(named(&KINDS, self.kind, "a kind of filter")?)
            .capacity(self.capacity)
            .false_positive_rate(self.false_positive_rate)
            .key_type(named(&KEY_TYPES, self.key_type, "a key type")?)
            .layout(named(&LAYOUTS, self.layout, "a layout")?)
            .grow_to(Some(self.grow_to).filter(|&keys| keys != 0))
            .window(Some(Duration::from_nanos(self.window_nanoseconds)).filter(|window| !window.is_zero()))
            .manual_clock(self.manual_clock)
            .memory_limit(Some(self.memory_limit).filter(|&bytes| bytes != 0))
            .seed(if self.seed == 0 && !self.exact_seed { DEFAULT_SEED } else { self.seed }))
    }
}
