//! From the text of a key in a list to its hash. The library does the parsing and the folding.

use anyhow::{Result, anyhow, ensure};
use coucal::front_end::{KeyForms, KeyParser, ListFlags};
use coucal::{FileHeader, Filter, Key, KeyType, Prehashed};

use super::lines::{before_comment, trim};
use super::options::{KeyTypeName, ReadOptions};

pub trait Hasher {
    type Hash: Default;

    fn key_type(&self) -> KeyType;

    /// Hashes a key, or says what its type needs.
    fn hash(&self, text: &[u8]) -> Result<Self::Hash, String>;

    /// The hash of a key of several fields, from theirs.
    fn tuple(&self, fields: &[Self::Hash]) -> Self::Hash;

    fn is_text(&self) -> bool {
        matches!(self.key_type(), KeyType::Text | KeyType::TextIgnoreCase)
    }
}

/// How a filter's keys are hashed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct KeyReader {
    pub key_type: KeyType,
    pub seed: u64,
}

impl KeyReader {
    /// The reader for a filter, given any `--key-type`.
    pub fn of(filter: &impl Filter, asked: Option<KeyTypeName>, options: &ReadOptions) -> Result<Self> {
        let reader = Self { key_type: filter.key_type(), seed: filter.seed() };
        reader.for_filter((filter.given(), filter.list_flags()), asked, options)
    }

    pub fn of_header(header: &FileHeader, asked: Option<KeyTypeName>, options: &ReadOptions) -> Result<Self> {
        let reader = Self { key_type: header.key_type(), seed: header.seed() };
        reader.for_filter((header.given(), header.list_flags()), asked, options)
    }

    /// A declared key type holds. A filter with none is read by what it was given, unless the user says otherwise.
    fn for_filter(
        self,
        (given, flags): (KeyForms, ListFlags),
        asked: Option<KeyTypeName>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let declared = self.key_type;
        let asked = asked.map(|name| name.key_type(declared == KeyType::TextIgnoreCase));
        let has_tuples = given == KeyForms::OTHER && flags.has(ListFlags::TIDIED);
        ensure!(!has_tuples || options.makes_tuples(), "the filter's keys have several fields; give --field for each");
        let key_type = asked.or(given.key_type(declared)).or(has_tuples.then_some(declared)).ok_or_else(|| {
            anyhow!("the filter holds {given}, so say how to read your keys: --key-type text, u64, ip, hex or uuid")
        })?;
        let fits = key_type == declared || declared == KeyType::Text;
        ensure!(fits, "the filter holds keys of type {declared}, not {key_type}; leave --key-type out");
        Ok(Self { key_type, ..self })
    }

    /// What a filter must remember of the keys that this has read.
    pub fn forms(self, options: &ReadOptions) -> KeyForms {
        if options.makes_tuples() { KeyForms::OTHER } else { KeyForms::of(self.key_type) }
    }
}

impl Hasher for KeyReader {
    type Hash = Prehashed;

    fn key_type(&self) -> KeyType {
        self.key_type
    }

    #[inline(always)]
    fn hash(&self, text: &[u8]) -> Result<Prehashed, String> {
        let (Self { key_type, seed }, text) = (*self, if self.is_text() { text } else { trim(before_comment(text)) });
        KeyParser { key_type, seed }.hash(text).map(Prehashed).map_err(|problem| problem.to_string())
    }

    /// As the library hashes a tuple.
    fn tuple(&self, fields: &[Prehashed]) -> Prehashed {
        Prehashed(Vec::from_iter(fields.iter().flat_map(|field| field.0.to_le_bytes())).stable_hash(self.seed))
    }
}
