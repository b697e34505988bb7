//! From the text of a key to its hash, for each key type. Every front end uses this.

use core::net::IpAddr;

use xxhash_rust::xxh3::Xxh3;

use super::{Key, KeyType, folding};
use crate::error::{InvalidKey, Problem};

/// How a filter reads and hashes text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct KeyParser {
    /// What the text stands for.
    pub key_type: KeyType,
    /// The seed of the hash.
    pub seed: u64,
}

impl KeyParser {
    /// The hash of the key that `text` spells.
    ///
    /// # Errors
    /// If it spells no key of this type.
    #[inline]
    pub fn hash(self, text: &[u8]) -> Result<u64, InvalidKey> {
        match self.key_type {
            KeyType::Text => Ok(text.stable_hash(self.seed)),
            KeyType::TextIgnoreCase => Ok(folding::hash(text, self.seed)),
            _ => self.hash_parsed(str::from_utf8(text.trim_ascii()).unwrap_or_default()).map_err(InvalidKey),
        }
    }

    fn hash_parsed(self, word: &str) -> Result<u64, Problem> {
        match self.key_type {
            KeyType::U64 => integer(word).map(|number| number.stable_hash(self.seed)).ok_or(Problem::Integer),
            KeyType::Ip => address(word).map(|address| address.stable_hash(self.seed)),
            KeyType::Uuid => uuid(word).map(|bytes| bytes.stable_hash(self.seed)).ok_or(Problem::Uuid),
            KeyType::Hex => hash_hex(word, self.seed).ok_or(Problem::Hex),
            KeyType::Text | KeyType::TextIgnoreCase => unreachable!("text is not parsed"),
        }
    }
}

fn integer(word: &str) -> Option<u64> {
    word.parse().or_else(|_| word.parse().map(i64::cast_unsigned)).ok()
}

fn address(word: &str) -> Result<IpAddr, Problem> {
    let (host, prefix) = word.split_once('/').map_or((word, None), |(host, prefix)| (host, Some(prefix)));
    let has_leading_zero = || {
        host.split('.').count() == 4
            && host.split('.').all(|part| part.parse::<u16>().is_ok())
            && host.split('.').any(|part| part.len() > 1 && part.starts_with('0'))
    };
    match (host.parse(), prefix) {
        (Ok(address), None)
        | (Ok(address @ IpAddr::V4(_)), Some("32"))
        | (Ok(address @ IpAddr::V6(_)), Some("128")) => Ok(address),
        (Ok(_), Some(_)) => Err(Problem::AddressRange),
        (Err(_), _) if has_leading_zero() => Err(Problem::LeadingZero),
        (Err(_), _) => Err(Problem::Address),
    }
}

/// The 32 digits alone, or with hyphens, which may then be in braces or follow `urn:uuid:`.
fn uuid(word: &str) -> Option<[u8; 16]> {
    let mut bytes = [0; 16];
    if word.len() == 32 {
        return hex::decode_to_slice(word, &mut bytes).ok().map(|()| bytes);
    }
    let in_braces = word.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
    let mut groups = in_braces.or(word.strip_prefix("urn:uuid:")).unwrap_or(word).split('-');
    for range in [0..4, 4..6, 6..8, 8..10, 10..16] {
        hex::decode_to_slice(groups.next()?, &mut bytes[range]).ok()?;
    }
    groups.next().is_none().then_some(bytes)
}

fn hash_hex(word: &str, seed: u64) -> Option<u64> {
    const BYTES: usize = 128;
    fn decode<'a>(digits: &[u8], buffer: &'a mut [u8; BYTES]) -> Option<&'a [u8]> {
        let bytes = &mut buffer[..(digits.len() / 2).max(1)];
        hex::decode_to_slice(digits, bytes).ok().map(|()| &*bytes)
    }
    let digits = word.strip_prefix("0x").or(word.strip_prefix("0X")).unwrap_or(word).as_bytes();
    let buffer = &mut [0; BYTES];
    if digits.len() <= 2 * BYTES {
        return decode(digits, buffer).map(|bytes| bytes.stable_hash(seed));
    }
    let mut hasher = Xxh3::with_seed(seed);
    digits.chunks(2 * BYTES).try_for_each(|digits| decode(digits, buffer).map(|bytes| hasher.update(bytes)))?;
    Some(hasher.digest())
}
