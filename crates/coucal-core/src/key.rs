//! Keys, and the bytes that each kind of key hashes as.

use alloc::{borrow::Cow, borrow::ToOwned, boxed::Box, rc::Rc, string::String, vec::Vec};
use core::fmt;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::batch::Batch;
use crate::memory::prefetch;

/// A value whose hash is the same on every CPU and in every release.
///
/// `std::hash::Hash` makes no such promise, so filters that can be saved use this trait. A key
/// may be passed by value or by reference. Its hash is seeded XXH3-64 of these bytes:
///
/// | Key | Bytes |
/// |---|---|
/// | text, byte slices, byte arrays | the bytes themselves: `"ab"` and `b"ab"` are one key |
/// | unsigned integers up to 64 bits | 8 little-endian bytes: `42u32` and `42u64` are one key |
/// | signed integers up to 64 bits | sign-extended first: `-1i8`, `-1i64` and `u64::MAX` are one key |
/// | `u128`, `i128` | 16 little-endian bytes: `42u128` is not `42u64` |
/// | IP addresses | 16 bytes in network order; `1.2.3.4` and `::ffff:1.2.3.4` are one key |
/// | [`Prehashed`] | not hashed again |
///
/// Implement it for your own type by handing over to one of these:
///
/// ```
/// use coucal::{CuckooFilter, Key};
///
/// struct UserId(u32);
///
/// impl Key for UserId {
///     fn stable_hash(&self, seed: u64) -> u64 {
///         self.0.stable_hash(seed)
///     }
/// }
///
/// let mut users = CuckooFilter::new(100, 0.001)?;
/// users.insert(UserId(7))?;
/// assert!(users.contains(7u64));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Key {
    /// The key's 64-bit hash under `seed`.
    fn stable_hash(&self, seed: u64) -> u64;

    /// Lets vector code read a slice of 64-bit keys in place.
    #[doc(hidden)]
    #[inline]
    fn in_place(_keys: &[Self], _seed: u64) -> Option<Batch<'_>>
    where
        Self: Sized,
    {
        None
    }

    /// Starts loading the bytes of a key that keeps them elsewhere, as a string does.
    #[doc(hidden)]
    #[inline(always)]
    fn prefetch_key_bytes(&self) {}
}

/// A key that is already a good 64-bit hash.
///
/// It is used as it is, and the filter's seed does not affect it. All 64 bits must look random:
/// counters and 32-bit hashes belong in plain integer keys.
///
/// ```
/// use coucal::{CuckooFilter, Key, Prehashed};
///
/// let mut filter = CuckooFilter::new(100, 0.001)?;
/// filter.insert(Prehashed("coucal".stable_hash(filter.seed())))?;
/// assert!(filter.contains("coucal"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Prehashed(pub u64);

impl Key for Prehashed {
    #[inline(always)]
    fn stable_hash(&self, _seed: u64) -> u64 {
        self.0
    }

    #[inline]
    fn in_place(keys: &[Self], _seed: u64) -> Option<Batch<'_>> {
        Some(Batch::Hashes(crate::memory::prehashed_words(keys)))
    }
}

impl Key for u64 {
    #[inline(always)]
    fn stable_hash(&self, seed: u64) -> u64 {
        xxh3_64_with_seed(&self.to_le_bytes(), seed)
    }

    #[inline]
    fn in_place(words: &[Self], seed: u64) -> Option<Batch<'_>> {
        Some(Batch::Words { words, seed })
    }
}

impl Key for i64 {
    #[inline(always)]
    fn stable_hash(&self, seed: u64) -> u64 {
        self.cast_unsigned().stable_hash(seed)
    }

    #[inline]
    fn in_place(keys: &[Self], seed: u64) -> Option<Batch<'_>> {
        u64::in_place(bytemuck::cast_slice(keys), seed)
    }
}

impl Key for [u8] {
    #[inline]
    fn stable_hash(&self, seed: u64) -> u64 {
        xxh3_64_with_seed(self, seed)
    }

    #[inline(always)]
    fn prefetch_key_bytes(&self) {
        prefetch(self.as_ptr());
        prefetch(self.as_ptr_range().end);
    }
}

impl<const N: usize> Key for [u8; N] {
    #[inline(always)]
    fn stable_hash(&self, seed: u64) -> u64 {
        self.as_slice().stable_hash(seed)
    }
}

impl Key for IpAddr {
    #[inline]
    fn stable_hash(&self, seed: u64) -> u64 {
        match self {
            Self::V4(address) => address.stable_hash(seed),
            Self::V6(address) => address.stable_hash(seed),
        }
    }
}

/// Implements `Key` for types that hash as some other key.
macro_rules! hash_as {
    ($([$($generics:tt)*] $type:ty: |$key:ident| $other:expr;)*) => {$(
        impl<$($generics)*> Key for $type {
            #[inline(always)]
            fn stable_hash(&self, seed: u64) -> u64 {
                let $key = self;
                $other.stable_hash(seed)
            }

            #[inline(always)]
            fn prefetch_key_bytes(&self) {
                let $key = self;
                $other.prefetch_key_bytes();
            }
        }
    )*};
}

hash_as! {
    [] u8: |key| u64::from(*key);
    [] u16: |key| u64::from(*key);
    [] u32: |key| u64::from(*key);
    [] usize: |key| *key as u64;
    [] i8: |key| i64::from(*key);
    [] i16: |key| i64::from(*key);
    [] i32: |key| i64::from(*key);
    [] isize: |key| *key as i64;
    [] u128: |key| key.to_le_bytes();
    [] i128: |key| key.to_le_bytes();
    [] str: |key| *key.as_bytes();
    [] String: |key| *key.as_bytes();
    [] Vec<u8>: |key| *key.as_slice();
    [] Ipv4Addr: |key| key.to_ipv6_mapped();
    [] Ipv6Addr: |key| key.octets();
    [K: Key + ?Sized] &K: |key| **key;
    [K: Key + ?Sized] &mut K: |key| **key;
    [K: Key + ?Sized] Box<K>: |key| **key;
    [K: Key + ?Sized] Rc<K>: |key| **key;
    [K: Key + ToOwned + ?Sized] Cow<'_, K>: |key| **key;
}

#[cfg(target_has_atomic = "ptr")]
hash_as! {
    [K: Key + ?Sized] alloc::sync::Arc<K>: |key| **key;
}

/// How the command line turns lines of text into keys for a filter.
///
/// It is a note saved with the filter. The library takes any [`Key`] whatever the note says.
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
}

impl fmt::Display for KeyType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Text => "text",
            Self::U64 => "u64",
            Self::Ip => "ip",
        })
    }
}
