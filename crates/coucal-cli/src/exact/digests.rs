//! 128-bit digests of keys. Without the secret, nobody can choose two keys that share one.

use coucal::{KeyType, Prehashed};
use siphasher::sip128::SipHasher13;

use crate::input::{Hasher, KeyReader};

/// The lowest bit of its first half is set, so that zero there can mark an empty slot, or a line that is not looked up.
pub type Digest = [u64; 2];

pub const NO_KEY: Digest = [0, 0];
pub const PRINTED_BEFORE: Digest = [0, 1];

#[derive(Clone, Copy)]
pub struct Digester {
    pub key_type: KeyType,
    pub secret: [u64; 2],
    /// Beside a filter, a digest is 1 and the filter's own hash.
    pub filter: Option<KeyReader>,
}

impl Digester {
    #[inline]
    fn of_bytes(&self, bytes: &[u8]) -> Digest {
        let digest = SipHasher13::new_with_keys(self.secret[0], self.secret[1]).hash(bytes);
        [digest.h1 | 1, digest.h2]
    }

    /// The library parses and folds other key types only into 64-bit hashes, so two of those stand for such a key.
    fn of_parsed(&self, text: &[u8]) -> Result<Digest, String> {
        let [first, second] = self.secret.map(|seed| KeyReader { key_type: self.key_type, seed }.hash(text));
        Ok(self.of_bytes([first?, second?].map(|hash| hash.0.to_le_bytes()).as_flattened()))
    }
}

impl Hasher for Digester {
    type Hash = Digest;

    fn key_type(&self) -> KeyType {
        self.key_type
    }

    #[inline(always)]
    fn hash(&self, text: &[u8]) -> Result<Digest, String> {
        if let Some(reader) = &self.filter {
            return Ok([1, reader.hash(text)?.0]);
        } else if self.key_type == KeyType::Text {
            return Ok(self.of_bytes(text));
        }
        self.of_parsed(text)
    }

    fn tuple(&self, fields: &[Digest]) -> Digest {
        match &self.filter {
            Some(reader) => [1, reader.tuple(&Vec::from_iter(fields.iter().map(|field| Prehashed(field[1])))).0],
            None => self.of_bytes(&Vec::from_iter(fields.as_flattened().iter().flat_map(|half| half.to_le_bytes()))),
        }
    }
}
