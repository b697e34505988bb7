//! From the text of a key in a list to its hash. The library does the parsing and the folding.

use anyhow::{Result, anyhow, ensure};
use coucal::front_end::{KeyForms, KeyParser};
use coucal::{FileHeader, Filter, KeyType, Prehashed};

use super::fields::{before_comment, trim};
use super::options::KeyTypeName;

/// How the keys of a list are read and hashed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct KeyReader {
    pub key_type: KeyType,
    pub seed: u64,
}

impl KeyReader {
    /// The reader for a filter, given any `--key-type`.
    pub fn of(filter: &impl Filter, asked: Option<KeyTypeName>) -> Result<Self> {
        Self { key_type: filter.key_type(), seed: filter.seed() }.for_filter(filter.given(), asked)
    }

    pub fn of_header(header: &FileHeader, asked: Option<KeyTypeName>) -> Result<Self> {
        Self { key_type: header.key_type(), seed: header.seed() }.for_filter(header.given(), asked)
    }

    /// A declared key type holds. A filter with none is read by what it was given, unless the user says otherwise.
    fn for_filter(self, given: KeyForms, asked: Option<KeyTypeName>) -> Result<Self> {
        let declared = self.key_type;
        let asked = asked.map(|name| name.key_type(declared == KeyType::TextIgnoreCase));
        let key_type = asked.or(given.key_type(declared)).ok_or_else(|| {
            anyhow!("the filter holds {given}, so say how to read your keys: --key-type text, u64, ip, hex or uuid")
        })?;
        let fits = key_type == declared || declared == KeyType::Text;
        ensure!(fits, "the filter holds keys of type {declared}, not {key_type}; leave --key-type out");
        Ok(Self { key_type, ..self })
    }

    pub fn is_text(self) -> bool {
        matches!(self.key_type, KeyType::Text | KeyType::TextIgnoreCase)
    }

    /// What a filter must remember of the keys that this has read.
    pub fn forms(self) -> KeyForms {
        KeyForms::of(self.key_type)
    }

    /// Hashes a key, or says what its type needs.
    #[inline]
    pub fn hash(self, text: &[u8]) -> Result<Prehashed, String> {
        let (Self { key_type, seed }, text) = (self, if self.is_text() { text } else { trim(before_comment(text)) });
        KeyParser { key_type, seed }.hash(text).map(Prehashed).map_err(|problem| problem.to_string())
    }
}
