//! A key that has been hashed once, for use in several calls or filters.

use core::fmt;

use super::reading::{self, Reading};
use super::{Key, KeyForms, KeyParser, KeyType, Labels, Spelling, Stable};

/// A key together with its hash. A filter's `hash_key` makes one.
///
/// It is the same key as the one that it holds, in every filter. A filter that has the same seed and key type as the one
/// that made it uses the hash, and any other hashes the key again.
///
/// ```
/// use coucal::{CuckooFilter, KeyType};
///
/// let names = CuckooFilter::builder().key_type(KeyType::TextIgnoreCase).build_from(&["coucal"])?;
/// let others = CuckooFilter::builder().seed(7).build_from(&["Coucal"])?;
///
/// let key = names.hash_key("Coucal");
/// names.prefetch(&key);
/// assert!(names.contains(&key) && others.contains(&key));
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[derive(Clone, Copy)]
pub struct Hashed<K> {
    key: K,
    hash: u64,
    /// What made the hash. There is none for a key that has no single hash, such as text that does not parse.
    parser: Option<KeyParser>,
}

impl<K: Key> Hashed<K> {
    #[inline(always)]
    pub(crate) fn new(key: K, labels: &Labels) -> Self {
        match reading::read(labels, &Stable, &key) {
            Reading::Hash(hash) => Self { key, hash, parser: Some(labels.parser) },
            Reading::Irregular(_) => Self { key, hash: 0, parser: None },
        }
    }

    /// The key.
    pub fn key(&self) -> &K {
        &self.key
    }

    /// Gives the key back.
    pub fn into_key(self) -> K {
        self.key
    }

    /// Kept out of line, so that a lookup of a `Hashed` is short.
    #[cold]
    fn hash_again(&self, seed: u64) -> u64 {
        self.key.stable_hash(seed)
    }
}

impl<K: Key> Key for Hashed<K> {
    #[inline(always)]
    fn stable_hash(&self, seed: u64) -> u64 {
        self.kept_hash(KeyParser { key_type: KeyType::Text, seed }).unwrap_or_else(|| self.hash_again(seed))
    }

    #[inline(always)]
    fn kept_hash(&self, parser: KeyParser) -> Option<u64> {
        (self.parser == Some(parser)).then_some(self.hash)
    }

    #[inline(always)]
    fn as_u64(&self) -> Option<u64> {
        self.key.as_u64()
    }

    #[inline(always)]
    fn as_text(&self) -> Option<&str> {
        self.key.as_text()
    }

    #[inline(always)]
    fn spelling(&self) -> Option<Spelling<'_>> {
        self.key.spelling()
    }

    #[inline(always)]
    fn form(&self) -> KeyForms {
        self.key.form()
    }
}

/// Leaves out the hash and the seed, which may be secret.
impl<K: fmt::Debug> fmt::Debug for Hashed<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Hashed").field(&self.key).finish()
    }
}
