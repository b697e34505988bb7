//! The hash of text after Unicode case folding. ASCII text is folded with no allocation.

use coucal_simd::hash;
use unicase::UniCase;
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

const EACH_BYTE: u64 = u64::MAX / 255;
const TOP_BITS: u64 = 0x80 * EACH_BYTE;

/// The longest text that is folded in one piece.
const BUFFER: usize = 256;

/// Eight ASCII bytes in lower case. Adding to a byte sets its top bit if it is at least some value, with no carry out.
#[inline(always)]
fn lower_case(ascii: u64) -> u64 {
    let at_least = |byte: u8| ascii.wrapping_add(u64::from(0x80 - byte) * EACH_BYTE);
    ascii | ((at_least(b'A') ^ at_least(b'Z' + 1)) & TOP_BITS) >> 2
}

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

/// Calls `visit` with the position of each 16 bytes of a text that has at least that many. The last may overlap.
#[inline(always)]
fn each_piece(text: &[u8], mut visit: impl FnMut(usize, &[u8; 16])) {
    text.as_chunks().0.iter().enumerate().for_each(|(index, piece)| visit(16 * index, piece));
    text.last_chunk().inspect(|piece| visit(text.len() - 16, piece));
}

#[inline(never)]
fn hash_longer(text: &[u8], seed: u64) -> u64 {
    if !(16..=BUFFER).contains(&text.len()) {
        return hash_any(text, seed);
    }
    // The compiler makes a few vector instructions of each of these loops over a piece.
    let mut seen = [0u8; 16];
    each_piece(text, |_, piece| {
        seen.iter_mut().zip(piece).for_each(|(seen, &byte)| *seen |= byte & 0x80 | u8::from(byte.is_ascii_uppercase()));
    });
    let seen = bytemuck::cast::<_, [u64; 2]>(seen).into_iter().fold(0, |all, half| all | half);
    if seen == 0 {
        return xxh3_64_with_seed(text, seed);
    } else if seen & TOP_BITS != 0 {
        return hash_any(text, seed);
    }
    let mut folded = [0; BUFFER];
    each_piece(text, |at, piece| folded[at..at + 16].copy_from_slice(&piece.map(|byte| byte.to_ascii_lowercase())));
    xxh3_64_with_seed(&folded[..text.len()], seed)
}

#[inline(never)]
fn hash_any(text: &[u8], seed: u64) -> u64 {
    let mut buffer = [0; 16];
    let mut lowered = |ascii: &[u8], take: &mut dyn FnMut(&[u8])| {
        let lower = &mut buffer[..ascii.len()];
        lower.iter_mut().zip(ascii).for_each(|(lower, byte)| *lower = byte.to_ascii_lowercase());
        take(lower);
    };
    if text.len() < 16 && text.is_ascii() {
        let mut hash = 0;
        lowered(text, &mut |lower| hash = xxh3_64_with_seed(lower, seed));
        return hash;
    }
    let mut hasher = Xxh3::with_seed(seed);
    for chunk in text.utf8_chunks() {
        match chunk.valid() {
            ascii if ascii.is_ascii() => {
                ascii.as_bytes().chunks(16).for_each(|piece| lowered(piece, &mut |lower| hasher.update(lower)));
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
