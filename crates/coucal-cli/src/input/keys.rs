//! From the text of a key to its hash.

use std::net::IpAddr;

use anyhow::{Result, ensure};
use coucal::{Filter, Key, KeyType, Prehashed};
use unicase::UniCase;

use super::fields::{before_comment, trim};
use super::options::KeyTypeName;

/// How a filter reads and hashes keys.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct KeyParser {
    pub key_type: KeyType,
    pub seed: u64,
}

fn address(text: &str) -> Result<IpAddr, &'static str> {
    let (host, prefix) = text.split_once('/').map_or((text, None), |(host, prefix)| (host, Some(prefix)));
    let has_leading_zero = || {
        host.split('.').count() == 4
            && host.split('.').all(|part| part.parse::<u16>().is_ok())
            && host.split('.').any(|part| part.len() > 1 && part.starts_with('0'))
    };
    match (host.parse(), prefix) {
        (Ok(address), None)
        | (Ok(address @ IpAddr::V4(_)), Some("32"))
        | (Ok(address @ IpAddr::V6(_)), Some("128")) => Ok(address),
        (Ok(_), Some(_)) => Err("one address, and this is a range, which a filter cannot hold"),
        (Err(_), _) if has_leading_zero() => Err("an address with no leading zeros, which some programs read as octal"),
        (Err(_), _) => Err("an IPv4 or IPv6 address"),
    }
}

impl KeyParser {
    pub fn of(filter: &impl Filter) -> Self {
        Self { key_type: filter.key_type(), seed: filter.seed() }
    }

    /// Applies `--key-type`. A library filter that was given no key type says text, so only that can be overruled.
    pub fn read_as(self, name: Option<KeyTypeName>) -> Result<Self> {
        let key_type = name.map_or(self.key_type, |name| name.key_type(self.key_type == KeyType::TextIgnoreCase));
        let fits = key_type == self.key_type || self.key_type == KeyType::Text;
        ensure!(fits, "the filter holds keys of type {}, not {key_type}; leave --key-type out", self.key_type);
        Ok(Self { key_type, ..self })
    }

    pub fn is_text(self) -> bool {
        matches!(self.key_type, KeyType::Text | KeyType::TextIgnoreCase)
    }

    /// Hashes a key, or says what its type needs. `scratch` saves an allocation for each key.
    #[inline]
    pub fn hash(self, text: &[u8], scratch: &mut Vec<u8>) -> Result<Prehashed, String> {
        if self.key_type == KeyType::Text {
            return Ok(Prehashed(text.stable_hash(self.seed)));
        }
        self.hash_decoded(text, scratch)
            .map(Prehashed)
            .map_err(|need| format!("key type {} needs {need}", self.key_type))
    }

    fn hash_decoded(self, text: &[u8], scratch: &mut Vec<u8>) -> Result<u64, &'static str> {
        let word = || str::from_utf8(trim(before_comment(text))).unwrap_or_default();
        scratch.clear();
        match self.key_type {
            KeyType::U64 => {
                let number: u64 = word().parse().map_err(|_| "a whole number from 0 to 18446744073709551615")?;
                return Ok(number.stable_hash(self.seed));
            }
            KeyType::Ip => return Ok(address(word())?.stable_hash(self.seed)),
            KeyType::Hex => {
                let digits = word().strip_prefix("0x").or(word().strip_prefix("0X")).unwrap_or(word());
                scratch.resize((digits.len() / 2).max(1), 0);
                hex::decode_to_slice(digits, scratch).map_err(|_| "an even number of hexadecimal digits")?;
            }
            KeyType::Uuid => scratch.extend(uuid::Uuid::try_parse(word()).map_err(|_| "a UUID")?.as_bytes()),
            KeyType::TextIgnoreCase if text.is_ascii() => scratch.extend(text.iter().map(u8::to_ascii_lowercase)),
            KeyType::TextIgnoreCase => {
                *scratch = UniCase::unicode(str::from_utf8(text).map_err(|_| "UTF-8")?).to_folded_case().into_bytes();
            }
            _ => return Err("a newer version of this program"),
        }
        Ok(scratch.stable_hash(self.seed))
    }
}
