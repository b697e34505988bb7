//! What a key means to one filter, given its key type and its history.

use alloc::vec::Vec;

use coucal_simd::batch::Batch;

use super::{Key, KeyForms, KeyHasher, KeyType, Labels, Prehashed};
use crate::error::{InsertError, InvalidKey};
use crate::key::TOKEN;
use crate::table::Updates;

/// The bytes of a key that a key type applies to.
#[derive(Clone, Copy)]
pub enum Spelling<'a> {
    /// It is parsed or folded. If it does not parse, it is absent and cannot be inserted.
    Text(&'a [u8]),
    /// The same for one character.
    Character(char),
    /// They are folded, but never parsed.
    Bytes(&'a [u8]),
    /// They are text if they parse, and otherwise bytes. Redis has no other kind of key.
    TextOrBytes(&'a [u8]),
}

/// What a key stands for in a table.
#[derive(Clone, Copy)]
pub(crate) enum Reading {
    Hash(u64),
    Irregular(Irregular),
}

/// Text that does not parse, or that the filter may hold as it stands.
///
/// A program could store raw text in a typed file of version 1 or 2, so in such a filter a key has two hashes.
#[derive(Clone, Copy)]
pub(crate) struct Irregular {
    pub(crate) parsed: Result<u64, InvalidKey>,
    raw: u64,
    may_be_held_raw: bool,
    may_be_stored_raw: bool,
}

/// The next keys of a sequence.
pub(crate) enum Run<'a> {
    Batch(Batch<'a>),
    Irregular(Irregular),
}

#[inline(always)]
pub(crate) fn read<K>(labels: &Labels, hasher: &impl KeyHasher<K>, key: &K) -> Reading {
    // In a filter that may hold raw text a key has a second hash, and a `Hashed` keeps only one.
    if let Some(hash) = hasher.kept_hash(key, labels.parser, TOKEN)
        && !(labels.has_key_type() && labels.given().has_any_of(KeyForms::UNKNOWN))
    {
        return Reading::Hash(hash);
    }
    match hasher.spelling(key, TOKEN) {
        Some(spelling) if labels.has_key_type() => read_spelling(labels, spelling),
        _ => Reading::Hash(hasher.hash_key(key, labels.parser.seed, TOKEN)),
    }
}

#[inline(always)]
fn read_spelling(labels: &Labels, spelling: Spelling<'_>) -> Reading {
    match spelling {
        Spelling::Text(text) | Spelling::Bytes(text) | Spelling::TextOrBytes(text) if only_folds(labels) => {
            Reading::Hash(super::folding::hash(text, labels.parser.seed))
        }
        _ => read_in_full(labels, spelling),
    }
}

/// Whether the filter ignores case, and holds no raw text. No key is then irregular.
#[inline(always)]
pub(crate) fn only_folds(labels: &Labels) -> bool {
    labels.parser.key_type == KeyType::TextIgnoreCase && labels.given() == KeyForms::NONE
}

#[inline(never)]
fn read_in_full(labels: &Labels, spelling: Spelling<'_>) -> Reading {
    let (parser, given, buffer) = (labels.parser, labels.given(), &mut [0; 4]);
    let text = match spelling {
        Spelling::Bytes(bytes) if parser.key_type != KeyType::TextIgnoreCase => {
            return Reading::Hash(bytes.stable_hash(parser.seed));
        }
        Spelling::Text(text) | Spelling::Bytes(text) | Spelling::TextOrBytes(text) => text,
        Spelling::Character(character) => character.encode_utf8(buffer).as_bytes(),
    };
    let (parsed, raw) = (parser.hash(text), || text.stable_hash(parser.seed));
    match parsed {
        Ok(hash) if !given.has_any_of(KeyForms::UNKNOWN) || hash == raw() => Reading::Hash(hash),
        _ => {
            let may_be_stored_raw = matches!(spelling, Spelling::TextOrBytes(_));
            let may_be_held_raw = may_be_stored_raw || given.has_any_of(KeyForms::UNKNOWN | KeyForms::UNPARSED);
            Reading::Irregular(Irregular { parsed, raw: raw(), may_be_held_raw, may_be_stored_raw })
        }
    }
}

/// Whether any of the keys must be [`read`], and not just hashed.
#[inline(always)]
pub(crate) fn needs_reading<K>(labels: &Labels, hasher: &impl KeyHasher<K>, keys: &[K]) -> bool {
    labels.has_key_type() && keys.iter().any(|key| hasher.spelling(key, TOKEN).is_some())
}

/// The forms of some keys. For most types of key, the compiler knows the answer.
#[inline(always)]
pub(crate) fn forms<'a, K: 'a>(hasher: &impl KeyHasher<K>, keys: impl IntoIterator<Item = &'a K>) -> KeyForms {
    keys.into_iter().fold(KeyForms::NONE, |forms, key| forms | hasher.form(key, TOKEN))
}

/// The hashes that the keys are stored under, unless those are just the keys' own.
pub(crate) fn hashes_to_store<K>(
    labels: &Labels,
    hasher: &impl KeyHasher<K>,
    keys: &[K],
) -> Result<Option<Vec<Prehashed>>, InsertError> {
    if !needs_reading(labels, hasher, keys) {
        return Ok(None);
    }
    let mut hashes = Vec::new();
    hashes.try_reserve_exact(keys.len()).map_err(|_| InsertError::OutOfMemory)?;
    for key in keys {
        hashes.push(Prehashed(match read(labels, hasher, key) {
            Reading::Hash(hash) => hash,
            Reading::Irregular(key) => key.parsed?,
        }));
    }
    Ok(Some(hashes))
}

impl Reading {
    /// Removes one copy, and says whether there seemed to be one.
    #[inline(always)]
    pub(crate) fn remove(self, table: &mut (impl Updates + ?Sized)) -> bool {
        match self {
            Self::Hash(hash) => table.remove(hash),
            Self::Irregular(key) => key.remove(table),
        }
    }
}

impl Irregular {
    /// The hashes that the filter may hold the key under.
    pub(crate) fn hashes(self) -> impl Iterator<Item = u64> {
        self.parsed.into_iter().chain(self.may_be_held_raw.then_some(self.raw))
    }

    #[cold]
    pub(crate) fn is_in(self, holds: &dyn Fn(u64) -> bool) -> bool {
        self.hashes().any(holds)
    }

    #[cold]
    pub(crate) fn prefetch(self, prefetch: &dyn Fn(u64)) {
        self.hashes().for_each(prefetch);
    }

    /// The hash to store, for an insert that cannot refuse the key.
    pub(crate) fn force(self, labels: &Labels) -> u64 {
        self.parsed.unwrap_or_else(|_| {
            labels.add_given(KeyForms::UNPARSED);
            self.raw
        })
    }

    #[cold]
    pub(crate) fn insert(self, table: &mut (impl Updates + ?Sized), labels: &Labels) -> Result<(), InsertError> {
        table.insert(self.hash_to_store()?).map(|()| _ = self.force(labels))
    }

    #[cold]
    pub(crate) fn insert_unique(
        self,
        table: &mut (impl Updates + ?Sized),
        labels: &Labels,
    ) -> Result<bool, InsertError> {
        let is_new = !(self.may_be_held_raw && table.holds(self.raw)) && table.insert_unique(self.hash_to_store()?)?;
        self.force(labels);
        Ok(is_new)
    }

    pub(crate) fn hash_to_store(self) -> Result<u64, InvalidKey> {
        self.parsed.or_else(|cause| if self.may_be_stored_raw { Ok(self.raw) } else { Err(cause) })
    }

    /// If both hashes match, one may be another key's. Nothing is removed then, since no key may be lost.
    #[cold]
    pub(crate) fn remove(self, table: &mut (impl Updates + ?Sized)) -> bool {
        let mut held = [self.parsed.ok(), self.may_be_held_raw.then_some(self.raw)]
            .map(|hash| hash.filter(|&hash| table.holds(hash)));
        held.sort_unstable();
        matches!(held, [None, Some(hash)] if table.remove(hash))
    }
}
