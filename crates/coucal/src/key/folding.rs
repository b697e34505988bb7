//! The hash of text after Unicode case folding. ASCII text is folded with no allocation.

use coucal_simd::ascii::{TOP_BITS, lower_case};
use coucal_simd::hash;
use unicase::UniCase;
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

/// The longest text that is folded in one piece.
const BUFFER: usize = 256;

/// Bytes that are not UTF-8 stay as they are.
#[inline(always)]
pub(super) fn hash(text: &[u8], seed: u64) -> u64 {
    match hash::short_words(text) {
        Some([first, last]) if (first | last) & TOP_BITS == 0 => {
            hash::of_short_words([first, last].map(lower_case), text.len(), seed)
        }
        _ => hash_longer(text, seed),
    }
}

#[inline(never)]
fn hash_longer(text: &[u8], seed: u64) -> u64 {
    hash::of_lower_case(text, seed).unwrap_or_else(|| hash_any(text, seed))
}

/// At most [`BUFFER`] bytes of ASCII in lower case.
fn lowered<'a>(ascii: &[u8], buffer: &'a mut [u8; BUFFER]) -> &'a [u8] {
    let lower = &mut buffer[..ascii.len()];
    lower.iter_mut().zip(ascii).for_each(|(lower, byte)| *lower = byte.to_ascii_lowercase());
    lower
}

#[inline(never)]
fn hash_any(text: &[u8], seed: u64) -> u64 {
    let buffer = &mut [0; BUFFER];
    if text.len() <= BUFFER && text.is_ascii() {
        return xxh3_64_with_seed(lowered(text, buffer), seed);
    }
    let mut hasher = Xxh3::with_seed(seed);
    for chunk in text.utf8_chunks() {
        match chunk.valid() {
            ascii if ascii.is_ascii() => {
                ascii.as_bytes().chunks(BUFFER).for_each(|piece| hasher.update(lowered(piece, buffer)));
            }
            unicode => hasher.update(UniCase::unicode(unicode).to_folded_case().as_bytes()),
        }
        hasher.update(chunk.invalid());
    }
    hasher.digest()
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;

    #[test]
    fn every_ascii_byte_is_folded_at_every_length_and_place() {
        for (length, byte) in (1..300).flat_map(|length| (0..128u8).map(move |byte| (length, byte))) {
            let mut text: Vec<u8> = (0..length).map(|at| b'a' + (at % 26) as u8).collect();
            text[usize::from(byte) * 7 % length] = byte;
            assert_eq!(hash(&text, 9), xxh3_64_with_seed(&text.to_ascii_lowercase(), 9), "{length} bytes, {byte}");
        }
    }

    #[test]
    fn unicode_is_folded_and_other_bytes_are_kept() {
        let cases: [(&[u8], &[u8]); 3] = [
            ("Straße".as_bytes(), b"strasse"),
            ("ΣΊΣΥΦΟΣ AND A LONGER NAME".as_bytes(), "σίσυφοσ and a longer name".as_bytes()),
            (b"CAF\xC9 NOIR", b"caf\xC9 noir"),
        ];
        for (text, folded) in cases {
            assert_eq!(hash(text, 9), xxh3_64_with_seed(folded, 9));
        }
    }
}
