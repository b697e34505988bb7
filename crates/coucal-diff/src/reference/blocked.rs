//! A blocked filter's payload.

use super::{Geometry, Tag, blank_file, number, reseal};

/// The geometry whose tags are those of a blocked file.
pub fn identity(file: &[u8]) -> Geometry {
    Geometry { semi_sorted: false, bits: 15, slots: 31, sides: 1, groups: number(file, 24) }
}

/// The file of an empty filter of this many lines.
pub fn empty_file(lines: u64, seed: u64) -> Vec<u8> {
    let mut file = blank_file(5, lines, seed, 32 + 64 * lines as usize);
    reseal(&mut file);
    file
}

/// Number `index` of a line's 32: a slot, or at 31 the flags.
pub fn field(file: &[u8], line: u64, index: usize) -> u32 {
    let at = 128 + 64 * line as usize + 2 * index;
    u32::from(file[at]) + 256 * u32::from(file[at + 1])
}

fn distance(file: &[u8], fingerprint: u32) -> u64 {
    let spread = u64::from(fingerprint % 16) * 0x9E37_79B1 % (1 << 32);
    1 + spread * (spread ^ 0x85EB_CA6B) % (1 << 32) * (number(file, 24) - 1) / (1 << 32)
}

/// The line in which a tag is a guest.
pub fn other_line(file: &[u8], (home, fingerprint): Tag) -> u64 {
    (home + distance(file, fingerprint)) % number(file, 24)
}

/// The tag of each entry in a line, and whether it is a guest.
pub fn entries(file: &[u8], line: u64) -> impl Iterator<Item = (Tag, bool)> {
    (0..31).map(move |index| field(file, line, index)).filter(|&slot| slot != 0).map(move |slot| {
        let (lines, fingerprint, is_guest) = (number(file, 24), slot % 32_768, slot >= 32_768);
        ((if is_guest { (line + lines - distance(file, fingerprint)) % lines } else { line }, fingerprint), is_guest)
    })
}

/// How many slots hold a key with this hash.
pub fn count(file: &[u8], hash: u64) -> u64 {
    let (home, fingerprint) = identity(file).tag(hash);
    let copies = |line: u64, slot: u32| (0..31).filter(|&index| field(file, line, index) == slot).count() as u64;
    let is_flagged = field(file, home, 31) >> (fingerprint % 16) & 1 == 1;
    copies(home, fingerprint)
        + if is_flagged { copies(other_line(file, (home, fingerprint)), fingerprint + 32_768) } else { 0 }
}
