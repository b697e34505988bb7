//! A patch as bytes.

use alloc::vec::Vec;

use coucal_core::error::OutOfMemory;
use xxhash_rust::xxh3::xxh3_64;

use super::bits::{BitReader, BitWriter};
use super::tags::{Copies, TagSet};
use super::{TagSpace, push};
use crate::error::PatchError;
use crate::key::{KeyForms, ListFlags};

/// The bytes that every patch starts with.
pub const MAGIC: [u8; 8] = *b"\x89COUPAT\n";
const VERSION: u64 = 1;
const MOST_LAYERS: u64 = 32;

/// What comes before a patch's layers.
pub(super) struct PatchHeader {
    pub(super) before: u128,
    pub(super) after: u128,
    pub(super) given: KeyForms,
    pub(super) flags: ListFlags,
}

/// A patch that has been checked. Its tags stay in its bytes.
pub(super) struct Patch<'a> {
    pub(super) header: PatchHeader,
    /// The layers of the result, of which there is at least one.
    pub(super) layers: Vec<LayerEdits<'a>>,
}

pub(super) struct LayerEdits<'a> {
    pub(super) space: TagSpace,
    pub(super) removed: CodedTags<'a>,
    pub(super) added: CodedTags<'a>,
}

/// Decodes a list of tags, which are in rising order.
#[derive(Clone)]
pub(super) struct CodedTags<'a> {
    bits: BitReader<'a>,
    space: TagSpace,
    low_bits: u32,
    previous: u64,
    /// How many are still to come.
    pub(super) left: u64,
}

/// The low bits of a gap that are written as they are: as many as the mean gap has.
fn rice_bits(space: TagSpace, tags: u64) -> u32 {
    (space.homes.saturating_mul(space.fingerprints) / tags.max(1)).max(1).ilog2()
}

fn write_tags(
    out: &mut BitWriter,
    space: TagSpace,
    mut tags: impl Iterator<Item = Copies> + Clone,
) -> Result<(), OutOfMemory> {
    let count = tags.clone().count() as u64;
    let (low_bits, mut previous) = (rice_bits(space, count), 0);
    out.write(count, 64)?;
    tags.try_for_each(|(number, copies)| {
        let gap = number - core::mem::replace(&mut previous, number);
        out.write_unary(gap >> low_bits)?;
        out.write(gap, low_bits)?;
        out.write_unary(copies.ilog2().into())?;
        out.write(copies, copies.ilog2())
    })
}

impl Iterator for CodedTags<'_> {
    type Item = Copies;

    /// It ends early, with some `left`, at bits that are no tag.
    fn next(&mut self) -> Option<Copies> {
        let Self { bits, space, low_bits, previous, left } = self;
        let still_left = left.checked_sub(1)?;
        let number = previous.checked_add(bits.read_unary()?.checked_mul(1 << *low_bits)? | bits.read(*low_bits)?)?;
        let width = bits.read_unary().filter(|&width| width < 64 && number / space.fingerprints < space.homes)?;
        let copies = 1 << width | bits.read(width as u32)?;
        (*previous, *left) = (number, still_left);
        Some((number, copies))
    }
}

const IMPOSSIBLE: PatchError = PatchError::Damaged("its changes are impossible");

/// Checks a list of tags, and moves past it.
fn read_tags<'a>(bits: &mut BitReader<'a>, space: TagSpace) -> Result<CodedTags<'a>, PatchError> {
    let left = bits.read(64).ok_or(IMPOSSIBLE)?;
    let tags = CodedTags { bits: bits.clone(), space, low_bits: rice_bits(space, left), previous: 0, left };
    let mut checked = tags.clone();
    checked.by_ref().for_each(drop);
    *bits = checked.bits;
    if checked.left == 0 { Ok(tags) } else { Err(IMPOSSIBLE) }
}

impl PatchHeader {
    /// The bytes of a patch. `tags_of` gives a layer's tags before and after, so only one layer's are in memory at a time.
    pub(super) fn write_patch(
        &self,
        layers: &[TagSpace],
        tags_of: &dyn Fn(usize) -> Result<[TagSet; 2], OutOfMemory>,
    ) -> Result<Vec<u8>, OutOfMemory> {
        let mut out = BitWriter::after(MAGIC.to_vec());
        out.write(VERSION, 16)?;
        out.write(self.given.to_byte().into(), 8)?;
        out.write(self.flags.0.into(), 8)?;
        out.write(layers.len() as u64, 32)?;
        for digest in [self.before, self.after] {
            [digest as u64, (digest >> 64) as u64].into_iter().try_for_each(|half| out.write(half, 64))?;
        }
        for (layer, &space) in layers.iter().enumerate() {
            let [before, after] = tags_of(layer)?;
            [space.homes, space.fingerprints, space.ceiling].into_iter().try_for_each(|field| out.write(field, 64))?;
            write_tags(&mut out, space, before.without(&after))?;
            write_tags(&mut out, space, after.without(&before))?;
        }
        let checksum = xxh3_64(&out.bytes);
        checksum.to_le_bytes().into_iter().try_for_each(|byte| push(&mut out.bytes, byte)).map(|()| out.bytes)
    }
}

impl<'a> Patch<'a> {
    pub(super) fn from_bytes(bytes: &'a [u8]) -> Result<Self, PatchError> {
        let rest = bytes.strip_prefix(&MAGIC).ok_or(PatchError::NotAPatch)?;
        let (body, _) = rest
            .split_last_chunk()
            .filter(|&(_, &checksum)| xxh3_64(&bytes[..bytes.len() - 8]) == u64::from_le_bytes(checksum))
            .ok_or(PatchError::Damaged("it is cut short, or does not match its checksum"))?;
        let bits = &mut BitReader::new(body);
        let mut read = |width: u32| bits.read(width).ok_or(IMPOSSIBLE);
        let (version, given, flags) = (read(16)?, read(8)? as u8, read(8)? as u16);
        let known = KeyForms::from_byte(given).zip(ListFlags::from_bits(flags)).filter(|_| version == VERSION);
        let ((given, flags), layer_count) = (known.ok_or(PatchError::Newer)?, read(32)?);
        let mut digest = || Ok::<_, PatchError>(u128::from(read(64)?) | u128::from(read(64)?) << 64);
        let mut patch =
            Self { header: PatchHeader { before: digest()?, after: digest()?, given, flags }, layers: Vec::new() };
        for _ in 0..layer_count.min(MOST_LAYERS) {
            let mut read = || bits.read(64).ok_or(IMPOSSIBLE);
            let space = TagSpace { homes: read()?, fingerprints: read()?, ceiling: read()? };
            if ![space.homes, space.fingerprints].iter().all(|size| (1..=1 << 32).contains(size)) {
                return Err(IMPOSSIBLE);
            }
            patch.layers.push(LayerEdits { space, removed: read_tags(bits, space)?, added: read_tags(bits, space)? });
        }
        if (1..=MOST_LAYERS).contains(&layer_count) && bits.is_at_end() { Ok(patch) } else { Err(IMPOSSIBLE) }
    }
}
