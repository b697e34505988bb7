//! The choice between the stable hash and a caller's `BuildHasher`.

use core::borrow::Borrow;
use core::fmt;
use core::hash::{BuildHasher, Hash};
use core::marker::PhantomData;

use coucal_simd::batch::Batch;

use super::widening::hash_one;
use super::{Key, KeyForms, KeyParser, Spelling};

/// Seals the public traits. Their hidden methods take this type, which no other crate can name or make, so none can
/// implement or call them.
#[derive(Clone, Copy)]
pub struct Token(());

pub(crate) const TOKEN: Token = Token(());

/// The default hasher: seeded XXH3-64 over a [`Key`], the same on every CPU and in every release.
///
/// Only filters that use it can be saved or merged.
///
/// ```
/// let filter: coucal::CuckooFilter<coucal::Stable> = coucal::CuckooFilter::new(100, 0.01)?;
/// assert!(filter.to_bytes().len() > filter.size_in_bytes());
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stable;

/// Says that a filter with this hasher takes keys of type `K`.
///
/// [`Stable`] takes every [`Key`], and a `BuildHasher` takes everything that implements `Hash`.
/// The trait is sealed; name it only to write code that is generic over hashers.
///
/// ```
/// use coucal::{CuckooFilter, KeyHasher};
///
/// fn blocked<H: KeyHasher<u32>>(list: &CuckooFilter<H>, id: u32) -> bool {
///     list.contains(id)
/// }
/// assert!(!blocked(&CuckooFilter::new(100, 0.01)?, 7));
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "a filter with the hasher `{Self}` cannot take `{K}` as a key",
    note = "the default hasher needs `coucal::Key`; for a type that only implements `Hash`, build the filter with `.hasher(..)`"
)]
pub trait KeyHasher<K> {
    #[doc(hidden)]
    fn hash_key(&self, key: &K, seed: u64, _: Token) -> u64;

    /// The keys as a batch that needs no callback, if they lie in memory as integers, hashes or 16 bytes each.
    #[doc(hidden)]
    #[inline]
    fn in_place(_keys: &[K], _seed: u64, _: Token) -> Option<Batch<'_>> {
        None
    }

    /// A number whose stable hash is the key's hash, if there is one.
    #[doc(hidden)]
    fn word(&self, key: &K, _: Token) -> Option<u64>;

    #[doc(hidden)]
    #[inline(always)]
    fn spelling<'a>(&self, _key: &'a K, _: Token) -> Option<Spelling<'a>> {
        None
    }

    #[doc(hidden)]
    #[inline(always)]
    fn form(&self, _key: &K, _: Token) -> KeyForms {
        KeyForms::NONE
    }

    #[doc(hidden)]
    #[inline(always)]
    fn kept_hash(&self, _key: &K, _parser: KeyParser, _: Token) -> Option<u64> {
        None
    }

    /// Starts loading whatever hashing the key will read.
    #[doc(hidden)]
    #[inline(always)]
    fn prefetch(_key: &K, _: Token) {}
}

/// A `BuildHasher` that takes keys of one type, `T`, or anything that borrows as a `T`.
///
/// A filter that is built with `hasher_for` has this hasher, and a key of any other type does not compile.
///
/// ```
/// let builder = coucal::CuckooFilter::builder().capacity(100);
/// let mut ids = builder.hasher_for::<u64, _>(std::hash::RandomState::new()).build()?;
/// ids.insert(7u64)?;
/// assert!(ids.contains(7));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// ```compile_fail,E0277
/// let builder = coucal::CuckooFilter::builder().capacity(100);
/// builder.hasher_for::<u64, _>(std::hash::RandomState::new()).build().unwrap().contains(7i32);
/// ```
pub struct TypedHasher<T: ?Sized, S>(S, PhantomData<fn(&T)>);

impl<T: ?Sized, S> TypedHasher<T, S> {
    pub(crate) fn new(hasher: S) -> Self {
        Self(hasher, PhantomData)
    }
}

impl<T: ?Sized, S: Clone> Clone for TypedHasher<T, S> {
    fn clone(&self) -> Self {
        Self::new(self.0.clone())
    }
}

impl<T: ?Sized, S> fmt::Debug for TypedHasher<T, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TypedHasher<{}>", core::any::type_name::<T>())
    }
}

impl<K: Key> KeyHasher<K> for Stable {
    #[inline(always)]
    fn hash_key(&self, key: &K, seed: u64, _: Token) -> u64 {
        key.stable_hash(seed)
    }

    #[inline(always)]
    fn word(&self, key: &K, _: Token) -> Option<u64> {
        key.as_u64()
    }

    #[inline]
    fn in_place(keys: &[K], seed: u64, _: Token) -> Option<Batch<'_>> {
        K::in_place(keys, seed)
    }

    #[inline(always)]
    fn spelling<'a>(&self, key: &'a K, _: Token) -> Option<Spelling<'a>> {
        key.spelling()
    }

    #[inline(always)]
    fn form(&self, key: &K, _: Token) -> KeyForms {
        key.form()
    }

    #[inline(always)]
    fn kept_hash(&self, key: &K, parser: KeyParser, _: Token) -> Option<u64> {
        key.kept_hash(parser)
    }

    #[inline(always)]
    fn prefetch(key: &K, _: Token) {
        key.prefetch_key_bytes();
    }
}

impl<K: Hash, S: BuildHasher> KeyHasher<K> for S {
    /// Mixes the hasher's output again: many fast hashers leave some of their 64 bits weak.
    #[inline]
    fn hash_key(&self, key: &K, seed: u64, _: Token) -> u64 {
        hash_one(self, key).stable_hash(seed)
    }

    #[inline]
    fn word(&self, key: &K, _: Token) -> Option<u64> {
        Some(hash_one(self, key))
    }
}

impl<K: Borrow<T>, T: Hash + ?Sized, S: BuildHasher> KeyHasher<K> for TypedHasher<T, S> {
    #[inline]
    fn hash_key(&self, key: &K, seed: u64, _: Token) -> u64 {
        hash_one(&self.0, key.borrow()).stable_hash(seed)
    }

    #[inline]
    fn word(&self, key: &K, _: Token) -> Option<u64> {
        Some(hash_one(&self.0, key.borrow()))
    }
}
