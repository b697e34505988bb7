//! Keys, and the bytes that each kind of key hashes as.

mod hasher;
pub(crate) mod hashing;
mod key_type;
#[allow(unsafe_code)]
mod prehashed;
mod standard_types;

use coucal_simd::batch::Batch;

pub use hasher::{KeyHasher, Stable, TypedHasher};
pub use key_type::KeyType;
pub use prehashed::Prehashed;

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
