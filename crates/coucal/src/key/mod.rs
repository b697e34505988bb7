//! Keys, and the bytes that each kind of key hashes as.

pub(crate) mod distinct;
mod folding;
mod forms;
mod hashed;
mod hasher;
pub(crate) mod hashing;
mod key_type;
mod labels;
mod list_flags;
mod parser;
#[allow(unsafe_code)]
mod prehashed;
pub(crate) mod reading;
mod standard_types;
mod tuples;
#[cfg(feature = "uuid")]
#[allow(unsafe_code)]
mod uuids;
mod widening;

use coucal_simd::batch::Batch;

pub use forms::KeyForms;
pub use hashed::Hashed;
pub(crate) use hasher::TOKEN;
pub use hasher::{KeyHasher, Stable, Token, TypedHasher};
pub use key_type::KeyType;
pub use labels::Labels;
pub use list_flags::ListFlags;
pub use parser::KeyParser;
pub use prehashed::Prehashed;
pub use reading::Spelling;

/// The seed of a filter that is given none. It spells "coucal" in ASCII.
///
/// It is not 0, because programs shard by XXH3 with that seed. The keys of one such shard share some bits of their
/// hash, and would have fewer fingerprints to choose from.
pub const DEFAULT_SEED: u64 = 0x636F_7563_616C;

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
/// | `bool`, `NonZero` | as the integer: `true` and `1` are one key |
/// | `char` | as text: `'a'` and `"a"` are one key |
/// | floats | a whole number as the integer: `2.0` and `2` are one key; all NaNs are one key |
/// | `uuid::Uuid`, with the `uuid` feature | its 16 bytes |
/// | tuples of up to 12 keys | the hashes of the fields, 8 little-endian bytes each |
/// | [`Hashed`] | those of the key that it holds |
/// | [`Prehashed`] | not hashed again |
///
/// `Option` is not a key, so that `contains(map.get(k))` does not compile by accident.
///
/// Implement it for your own type by handing over to one of these. A struct hands over a tuple of its fields, and an
/// enum a tuple that starts with a number for the variant. Keep those numbers as they are for as long as saved filters
/// matter. A wrapper of an integer hands over [`as_u64`](Self::as_u64) too, and a wrapper of a string
/// [`as_text`](Self::as_text). For a type that only implements `Hash`, build the filter with
/// [`.hasher(..)`](crate::CuckooBuilder::hasher) instead.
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
///
///     fn as_u64(&self) -> Option<u64> {
///         self.0.as_u64()
///     }
/// }
///
/// struct Order {
///     user: UserId,
///     item: String,
/// }
///
/// impl Key for Order {
///     fn stable_hash(&self, seed: u64) -> u64 {
///         (&self.user, &self.item).stable_hash(seed)
///     }
/// }
///
/// enum Caller {
///     User(UserId),
///     Service(String),
/// }
///
/// impl Key for Caller {
///     fn stable_hash(&self, seed: u64) -> u64 {
///         match self {
///             Self::User(id) => (0, id).stable_hash(seed),
///             Self::Service(name) => (1, name).stable_hash(seed),
///         }
///     }
/// }
///
/// let mut seen = CuckooFilter::new(100, 0.001)?;
/// seen.insert(UserId(7))?;
/// assert!(seen.contains(7u64) && !seen.contains(Caller::User(UserId(7))));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a key for a filter with the default hasher",
    note = "implement `coucal::Key` for it; for a type that only implements `Hash`, build the filter with `.hasher(..)`"
)]
pub trait Key {
    /// The key's 64-bit hash under `seed`.
    fn stable_hash(&self, seed: u64) -> u64;

    /// Lets vector code read a slice of integers, or of keys of 16 bytes, in place.
    #[doc(hidden)]
    #[inline]
    fn in_place(_keys: &[Self], _seed: u64) -> Option<Batch<'_>>
    where
        Self: Sized,
    {
        None
    }

    /// The `u64` that is the same key as this one, if there is one. Batches hash such keys in vector lanes.
    ///
    /// If it returns `Some(n)`, then `stable_hash` must equal that of `n`, or batches will not find the key.
    #[inline(always)]
    fn as_u64(&self) -> Option<u64> {
        None
    }

    /// The text that is the same key as this one, if there is any. A filter with a [`KeyType`] parses or folds it.
    ///
    /// If it returns `Some(text)`, then `stable_hash` must equal that of `text`.
    #[inline(always)]
    fn as_text(&self) -> Option<&str> {
        None
    }

    /// What a filter with a key type reads in place of the key's hash.
    #[doc(hidden)]
    #[inline(always)]
    fn spelling(&self) -> Option<Spelling<'_>> {
        self.as_text().map(|text| Spelling::Text(text.as_bytes()))
    }

    /// The hash that a filter with this parser gives the key, if that is known already.
    #[doc(hidden)]
    #[inline(always)]
    fn kept_hash(&self, _parser: KeyParser) -> Option<u64> {
        None
    }

    /// What a filter with no key type remembers of this key.
    #[doc(hidden)]
    #[inline(always)]
    fn form(&self) -> KeyForms {
        match (self.spelling(), self.as_u64()) {
            (Some(_), _) => KeyForms::TEXT,
            (None, Some(_)) => KeyForms::INTEGERS,
            (None, None) => KeyForms::OTHER,
        }
    }

    /// Starts loading the bytes of a key that keeps them elsewhere, as a string does. Batches call it a
    /// few dozen keys before they hash this one.
    #[inline(always)]
    fn prefetch_key_bytes(&self) {}
}
