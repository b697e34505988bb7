//! A blocked filter's payload, in either layout.

use super::{Tag, blank_file, declare_key_type, number, reseal};

/// The dimensions of a semi-sorted line.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// Bits in a remainder.
    pub bits: u64,
    /// Slots in a line.
    pub slots: u64,
    /// The quotients that a key may have.
    pub quotients: u64,
}

/// The shape of a file's lines, if they are semi-sorted.
pub fn shape(file: &[u8]) -> Option<Shape> {
    (file[16] == 2).then(|| Shape { bits: file[17].into(), slots: file[18].into(), quotients: file[19].into() })
}

/// The number of lines.
pub fn lines(file: &[u8]) -> u64 {
    number(file, 24)
}

/// The slots of a line.
pub fn slots(file: &[u8]) -> u64 {
    shape(file).map_or(31, |shape| shape.slots)
}

/// The file of an empty filter of this many lines, which are packed if there is no shape.
pub fn empty_file(lines: u64, shape: Option<Shape>, seed: u64) -> Vec<u8> {
    let mut file = blank_file(5, lines, seed, 32 + 64 * lines as usize);
    if let Some(Shape { bits, slots, quotients }) = shape {
        file[16..20].copy_from_slice(&[2, bits, slots, quotients].map(|field| field as u8));
        declare_key_type(&mut file, 1);
    }
    reseal(&mut file);
    file
}

/// The tag of a key with this hash.
pub fn tag(file: &[u8], hash: u64) -> Tag {
    let fingerprint = match shape(file) {
        Some(shape) => hash % (1 << 32) * (shape.quotients << shape.bits) / (1 << 32),
        None => (hash % 32_768).max(1),
    };
    ((u128::from(hash) * u128::from(lines(file)) / (1 << 64)) as u64, fingerprint as u32)
}

/// Some hash that has this tag.
pub fn hash_of(file: &[u8], (home, fingerprint): Tag) -> u64 {
    let (middle, fingerprint) = ((u128::from(home * 2 + 1) << 63) / u128::from(lines(file)), u64::from(fingerprint));
    let low = shape(file).map_or(fingerprint, |shape| (fingerprint << 32).div_ceil(shape.quotients << shape.bits));
    (middle as u64) >> 32 << 32 | low
}

/// `width` bits of a line, from bit `start` on.
fn bits(file: &[u8], line: u64, start: u64, width: u64) -> u32 {
    let bytes = &file[128 + 64 * line as usize..][start as usize / 8..(start + width).div_ceil(8) as usize];
    (bytes.iter().rfold(0, |value, &byte| 256 * value + u64::from(byte)) >> (start % 8) & ((1 << width) - 1)) as u32
}

/// A line's 16 flags.
pub fn flags(file: &[u8], line: u64) -> u32 {
    bits(file, line, if shape(file).is_some() { 0 } else { 496 }, 16)
}

/// The class of a fingerprint, unless its key cannot leave home.
pub fn class(file: &[u8], fingerprint: u32) -> Option<u32> {
    shape(file)
        .map_or(Some(fingerprint % 16), |shape| Some(fingerprint >> shape.bits).filter(|&quotient| quotient < 15))
}

fn distance(file: &[u8], fingerprint: u32) -> Option<u64> {
    let spread = u64::from(class(file, fingerprint)?) * 0x9E37_79B1 % (1 << 32);
    Some(1 + spread * (spread ^ 0x85EB_CA6B) % (1 << 32) * (lines(file) - 1) / (1 << 32))
}

/// The line in which a tag is a guest, if it can be one.
pub fn other_line(file: &[u8], (home, fingerprint): Tag) -> Option<u64> {
    Some((home + distance(file, fingerprint)?) % lines(file))
}

/// The fingerprint of each entry in a line, and whether it is a guest.
fn fingerprints(file: &[u8], line: u64) -> Vec<(u32, bool)> {
    let Some(Shape { bits: width, slots, quotients }) = shape(file) else {
        let in_use = (0..31).map(|slot| bits(file, line, 16 * slot, 16)).filter(|&slot| slot != 0);
        return in_use.map(|slot| (slot % 32_768, slot >= 32_768)).collect();
    };
    let (mut found, mut zeros) = (Vec::new(), 0);
    for at in 16..16 + quotients + 16 + slots {
        if bits(file, line, at, 1) == 0 {
            zeros += 1;
        } else {
            let (quotient, is_guest) =
                if zeros > quotients { (zeros - 1 - quotients, true) } else { (zeros - 1, false) };
            let remainder = bits(file, line, 512 - (slots - found.len() as u64) * width, width);
            found.push(((quotient << width) as u32 + remainder, is_guest));
        }
    }
    found
}

/// The tag of each entry in a line, and whether it is a guest.
pub fn entries(file: &[u8], line: u64) -> impl Iterator<Item = (Tag, bool)> {
    fingerprints(file, line).into_iter().map(move |(fingerprint, is_guest)| {
        let distance = if is_guest { distance(file, fingerprint).expect("a guest has a class") } else { 0 };
        (((line + lines(file) - distance) % lines(file), fingerprint), is_guest)
    })
}

/// How many slots hold a key with this hash.
pub fn count(file: &[u8], hash: u64) -> u64 {
    let tag @ (home, fingerprint) = tag(file, hash);
    let copies =
        |line, is_guest| fingerprints(file, line).into_iter().filter(|&each| each == (fingerprint, is_guest)).count();
    let is_flagged = class(file, fingerprint).is_some_and(|class| flags(file, home) >> class & 1 == 1);
    (copies(home, false) + other_line(file, tag).filter(|_| is_flagged).map_or(0, |line| copies(line, true))) as u64
}
