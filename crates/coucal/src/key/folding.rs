//! The hash of text after Unicode case folding. It allocates nothing.

use core::hash::{Hash, Hasher};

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

/// Folded text on its way to the hash. Only text that overflows the buffer needs the streaming hasher, which is slow to start.
struct Folded {
    buffer: [u8; BUFFER],
    length: usize,
    earlier: Option<Xxh3>,
    seed: u64,
}

impl Folded {
    fn push(&mut self, byte: u8) {
        if self.length == BUFFER {
            self.earlier.get_or_insert_with(|| Xxh3::with_seed(self.seed)).update(&self.buffer);
            self.length = 0;
        }
        self.buffer[self.length] = byte;
        self.length += 1;
    }

    fn push_ascii(&mut self, ascii: &[u8]) {
        for piece in ascii.chunks(BUFFER) {
            match self.buffer.get_mut(self.length..self.length + piece.len()) {
                Some(room) => {
                    room.iter_mut().zip(piece).for_each(|(lower, byte)| *lower = byte.to_ascii_lowercase());
                    self.length += piece.len();
                }
                None => piece.iter().for_each(|byte| self.push(byte.to_ascii_lowercase())),
            }
        }
    }
}

/// `UniCase` hands out its folded bytes without allocating only to a `Hasher`. It ends them with 0xFF, which UTF-8 never has.
impl Hasher for Folded {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().filter(|&&byte| byte != 0xFF).for_each(|&byte| self.push(byte));
    }

    fn finish(&self) -> u64 {
        let last = &self.buffer[..self.length];
        let Some(mut hasher) = self.earlier.clone() else { return xxh3_64_with_seed(last, self.seed) };
        hasher.update(last);
        hasher.digest()
    }
}

#[inline(never)]
fn hash_any(text: &[u8], seed: u64) -> u64 {
    let mut folded = Folded { buffer: [0; BUFFER], length: 0, earlier: None, seed };
    if text.is_ascii() {
        folded.push_ascii(text);
        return folded.finish();
    }
    for chunk in text.utf8_chunks() {
        UniCase::unicode(chunk.valid()).hash(&mut folded);
        chunk.invalid().iter().for_each(|&byte| folded.push(byte));
    }
    folded.finish()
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
    fn every_character_is_folded_as_unicase_folds_it() {
        let characters = Vec::from_iter('\0'..=char::MAX);
        for text in characters.chunks(50).chain(characters.chunks(999)).map(alloc::string::String::from_iter) {
            let folded = UniCase::unicode(&text).to_folded_case();
            assert_eq!(hash(text.as_bytes(), 9), xxh3_64_with_seed(folded.as_bytes(), 9));
        }
    }

    #[test]
    fn unicode_is_folded_and_other_bytes_are_kept() {
        let cases: [(&[u8], &[u8]); 3] = [
            ("Straße".as_bytes(), b"strasse"),
            ("ΣΊΣΥΦΟΣ AND A LONGER NAME".as_bytes(), "σίσυφοσ and a longer name".as_bytes()),
            (b"CAF\xC9 NOIR\xFF", b"caf\xC9 noir\xFF"),
        ];
        for (text, folded) in cases {
            assert_eq!(hash(text, 9), xxh3_64_with_seed(folded, 9));
        }
    }
}
