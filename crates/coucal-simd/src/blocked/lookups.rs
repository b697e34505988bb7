//! Batch lookups in a blocked table.

use core::ops::Range;

use coucal_core::blocked::{Counted, Entry, FINGERPRINT_MASK, Line, LineCodec, LineScan, PackedLines, SORTED_CLASSES};
use coucal_core::blocked::{SPILL_FLAG, Table};
use coucal_core::mapping::Home;
use coucal_core::memory::prefetch;

use super::runs::{HEADER_BYTE, LAST_WORD, Run, word_at};
use super::select::Select;
use super::sorted::SortedLines;
use crate::batch::{BLOCK, Batch};
use crate::hashing::{Buffer, hash_block_out_of_line, vectors};
use crate::lanes::{Lanes, matching_bytes};

/// A factor in each lane. Once it is hoisted out of a loop, the compiler no longer knows that it has only 32 bits, and
/// takes three multiplies for one.
#[inline(always)]
fn fresh<V: Lanes>(factor: &u32) -> V {
    V::splat((*core::hint::black_box(factor)).into())
}

/// The homes of a block that are prefetched during a scan. The rest follow it.
///
/// A prefetch that misses the TLB holds the CPU up until its page is found. Prefetches hide best among the scalar
/// steps, with few instructions between them.
const DURING_SCAN: usize = BLOCK / 4 * 3;

/// Room for what one pass over a block leaves for the next.
pub(super) struct Scratch([Buffer<BLOCK>; 6]);

/// The homes and fingerprints of a block of keys.
#[repr(align(64))]
pub(super) struct Homes<'a> {
    lines: &'a [Line],
    /// Each is the first byte of one of `lines`.
    offsets: Buffer<BLOCK>,
    fingerprints: Buffer<BLOCK>,
}

impl<'a> Homes<'a> {
    #[inline(always)]
    fn new(lines: &'a [Line]) -> Self {
        assert!((1..=u32::MAX as usize).contains(&lines.len()));
        Self { lines, offsets: Buffer([0; BLOCK]), fingerprints: Buffer([0; BLOCK]) }
    }

    #[cfg_attr(optimised, inline(always))]
    fn locate<V: Lanes>(&mut self, fingerprints: impl Fn(V) -> V, hashes: &[u64]) {
        for at in vectors::<V, BLOCK>() {
            let hashes = V::load(&hashes[at..]);
            hashes.scale(fresh(&(self.lines.len() as u32))).shl(6).store(&mut self.offsets.0[at..]);
            fingerprints(hashes).store(&mut self.fingerprints.0[at..]);
        }
    }

    #[inline(always)]
    fn address(&self, at: usize) -> *const u8 {
        self.lines.as_ptr().cast::<u8>().wrapping_add(self.offsets.0[at] as usize)
    }

    #[inline(always)]
    fn prefetch(&self, keys: Range<usize>) {
        keys.for_each(|at| prefetch(self.address(at)));
    }

    /// Prefetches a home for three keys in four, which makes [`DURING_SCAN`].
    #[inline(always)]
    fn prefetch_during_scan(&self, at: usize) {
        if at % 4 != 3 {
            prefetch(self.address(at - at / 4));
        }
    }

    #[inline(always)]
    fn line(&self, at: usize) -> &'a Line {
        // SAFETY: an offset is zero, or a hash scaled to the number of lines, so it is that of one of them.
        unsafe { &*self.address(at).cast() }
    }
}

/// A layout's way to look up a block of keys in their homes.
pub(super) trait BlockScan: LineCodec {
    /// Sets the homes and fingerprints of a block of hashes.
    fn locate<V: Lanes>(self, keys: &mut Homes<'_>, hashes: &[u64]);

    /// Sets whether each key is at home, and prefetches [some](DURING_SCAN) homes of the `next` block meanwhile. It gives one bit for
    /// each key that needs [another look](Self::look_again).
    fn scan<V: Lanes>(
        self,
        keys: &Homes<'_>,
        next: &Homes<'_>,
        scratch: &mut Scratch,
        answers: &mut [bool; BLOCK],
    ) -> u32;

    fn look_again(table: Table<'_, Self>, home: Home, counts: &dyn Counted) -> bool;
}

impl<S: LineScan> BlockScan for PackedLines<S> {
    #[cfg_attr(optimised, inline(always))]
    fn locate<V: Lanes>(self, keys: &mut Homes<'_>, hashes: &[u64]) {
        keys.locate::<V>(
            #[inline(always)]
            |hashes| hashes.and(V::splat(FINGERPRINT_MASK.into())).at_least_one(),
            hashes,
        );
    }

    #[cfg_attr(optimised, inline(always))]
    fn scan<V: Lanes>(
        self,
        keys: &Homes<'_>,
        next: &Homes<'_>,
        scratch: &mut Scratch,
        answers: &mut [bool; BLOCK],
    ) -> u32 {
        let Scratch([flags, ..]) = scratch;
        for step in 0..BLOCK / 4 {
            for at in (0..4).map(|key| 4 * step + key) {
                next.prefetch_during_scan(at);
                flags.0[at] = word_at(keys.line(at), LAST_WORD as usize);
                answers[at] = self.holds(keys.line(at), Entry::resident(keys.fingerprints.0[at] as u32));
            }
        }
        // The flags are the top 16 bits of the last word, so the shift takes that of a key's class to the very top.
        let mut unsure = 0;
        for at in vectors::<V, BLOCK>() {
            let shifts = V::splat(15).and_not(V::load(&keys.fingerprints.0[at..]));
            unsure |= V::load(&flags.0[at..]).shl_each(shifts).top_bits() << at;
        }
        let found: &[[u8; 16]] = bytemuck::cast_slice::<bool, u8>(answers).as_chunks().0;
        let half = |half: usize| matching_bytes(bytemuck::cast(found[half]), 1);
        unsure & !(half(0) | half(1) << 16)
    }

    #[cfg_attr(optimised, inline(always))]
    fn look_again(table: Table<'_, Self>, home: Home, counts: &dyn Counted) -> bool {
        table.is_away(home, counts)
    }
}

impl<W: Lanes, S: Select> BlockScan for SortedLines<'_, W, S> {
    #[cfg_attr(optimised, inline(always))]
    fn locate<V: Lanes>(self, keys: &mut Homes<'_>, hashes: &[u64]) {
        let fingerprints = self.reader.shape.fingerprints();
        keys.locate::<V>(
            #[inline(always)]
            |hashes| hashes.mul32(fresh(&fingerprints)).shr(32),
            hashes,
        );
    }

    /// It goes in passes, and all but one are in vectors. One long chain of steps for each key would let the CPU
    /// overlap too few keys.
    #[cfg_attr(optimised, inline(always))]
    fn scan<V: Lanes>(
        self,
        keys: &Homes<'_>,
        next: &Homes<'_>,
        scratch: &mut Scratch,
        answers: &mut [bool; BLOCK],
    ) -> u32 {
        let (shape, table) = (self.reader.shape, keys.lines.as_ptr().cast::<u8>());
        let (bits, one) = (shape.bits(), V::splat(1));
        // SAFETY: each offset below is that of a line, plus at most `LAST_WORD`.
        let load = |offset: u64| u64::from_le(unsafe { table.add(offset as usize).cast::<u64>().read_unaligned() });
        let Scratch([quotients, offsets, shifts, firsts, past_ends, flags]) = scratch;
        for at in vectors::<V, BLOCK>() {
            let quotient = V::load(&keys.fingerprints.0[at..]).shr(bits).and(V::splat(63));
            quotient.store(&mut quotients.0[at..]);
            quotient.and(V::splat(7)).store(&mut shifts.0[at..]);
            V::load(&keys.offsets.0[at..]).add(quotient.shr(3)).store(&mut offsets.0[at..]);
        }

        for step in 0..BLOCK / 4 {
            for at in (0..4).map(|key| 4 * step + key) {
                next.prefetch_during_scan(at);
                let rest = (!load(offsets.0[at] + HEADER_BYTE as u64)).wrapping_shr(shifts.0[at] as u32);
                let run =
                    Run::from_header(self.select, word_at(keys.line(at), HEADER_BYTE), rest, quotients.0[at] as u32);
                (firsts.0[at], past_ends.0[at]) = (run.first.into(), run.past_end.into());
                flags.0[at] = word_at(keys.line(at), 0);
            }
        }

        let (width, first_bit) = (V::splat(bits.into()), V::splat(shape.slot_start(0).into()));
        for at in vectors::<V, BLOCK>() {
            let start = V::load(&firsts.0[at..]).mul32(width).add(first_bit);
            let byte = start.shr(3).at_most(V::splat(LAST_WORD.into()));
            V::load(&keys.offsets.0[at..]).add(byte).store(&mut offsets.0[at..]);
            start.sub(byte.shl(3)).store(&mut shifts.0[at..]);
        }
        offsets.0.iter_mut().for_each(|offset| *offset = load(*offset));

        let (lowest_bits, mut unsure) = (self.reader.lowest_bits, 0);
        let (lowest, tops) = (V::splat(lowest_bits), V::splat(lowest_bits << (bits - 1)));
        let (most_length, most_end) =
            (V::splat(self.reader.compared_at_once.into()), V::splat(u64::from(shape.slots()) + 1));
        for at in vectors::<V, BLOCK>() {
            let remainders = V::load(&keys.fingerprints.0[at..]).and(V::splat((1 << bits) - 1));
            let differences =
                V::load(&offsets.0[at..]).shr_each(V::load(&shifts.0[at..])).xor(remainders.mul32_by_64(lowest_bits));
            let past_end = V::load(&past_ends.0[at..]);
            let length = past_end.sub(V::load(&firsts.0[at..])).sub(one);
            let equal =
                differences.sub(lowest).and_not(differences).and(tops).and(one.shl_each(length.mul32(width)).sub(one));
            equal.store_nonzero(&mut answers[at..]);

            // Each of these has its answer in the top bit. Only a damaged line has a run that is not within it.
            let is_odd = most_length.sub(length).or(length).or(most_end.sub(past_end));
            let class = V::load(&quotients.0[at..]).at_most(V::splat(SORTED_CLASSES.into()));
            let flags = V::load(&flags.0[at..]);
            let is_flagged = flags.shl_each(class.xor(V::splat(63))).or(flags.shl(63 - SPILL_FLAG));
            unsure |= is_flagged.and(equal.sub(one)).or(is_odd).top_bits() << at;
        }
        unsure
    }

    #[cfg_attr(optimised, inline(always))]
    fn look_again(table: Table<'_, Self>, home: Home, counts: &dyn Counted) -> bool {
        table.is_away(home, counts) | table.codec.holds(table.line(home.group), Entry::resident(home.fingerprint))
    }
}

/// Second looks that are waiting for their lines. Taking a few blocks' worth at once spreads the cost of the loop.
const WAITING: usize = 2 * BLOCK;

/// Looks up whole blocks. It scans one while the lines of later ones are prefetched, and keys that may be away wait.
#[cfg_attr(optimised, inline(always))]
pub(super) fn contains_blocks<V: Lanes, C: BlockScan>(
    table: Table<'_, C>,
    counts: &dyn Counted,
    batch: Batch<'_>,
    blocks: &mut [[bool; BLOCK]],
) {
    let (mut buffer, mut scratch) = (Buffer([0; BLOCK]), Scratch([const { Buffer([0; BLOCK]) }; _]));
    let [mut current, mut next, mut later] =
        [&mut Homes::new(table.lines), &mut Homes::new(table.lines), &mut Homes::new(table.lines)];
    let (mut waiting, mut waiting_count) = ([(0, Home { group: 0, fingerprint: 0 }); WAITING], 0);
    for (block, keys) in [&mut *current, &mut *next].into_iter().enumerate().take(blocks.len()) {
        table.codec.locate::<V>(keys, hash_block_out_of_line::<V, BLOCK>(batch, block * BLOCK, &mut buffer));
        keys.prefetch(0..BLOCK);
    }
    for block in 0..blocks.len() {
        if block + 2 < blocks.len() {
            hash_block_out_of_line::<V, BLOCK>(batch, (block + 2) * BLOCK, &mut buffer);
            table.codec.locate::<V>(later, &buffer.0);
        }
        let mut unsure = table.codec.scan::<V>(current, later, &mut scratch, &mut blocks[block]);
        later.prefetch(DURING_SCAN..BLOCK);
        // Those that waited before this block have had time to arrive.
        let ready = if waiting_count >= WAITING - BLOCK { waiting_count } else { 0 };
        let found = blocks.as_flattened_mut();
        look_again(table, counts, &waiting[..ready], found);
        waiting_count -= ready;
        while unsure != 0 {
            let at = unsure.trailing_zeros() as usize % BLOCK;
            let home =
                Home { group: (current.offsets.0[at] / 64) as u32, fingerprint: current.fingerprints.0[at] as u32 };
            prefetch(table.lines.as_ptr().wrapping_add(table.other_line(home) as usize));
            waiting[waiting_count % WAITING] = (block * BLOCK + at, home);
            (waiting_count, unsure) = (waiting_count + 1, unsure & (unsure - 1));
        }
        (current, next, later) = (next, later, current);
    }
    look_again(table, counts, &waiting[..waiting_count], blocks.as_flattened_mut());
}

#[cfg_attr(optimised, inline(always))]
fn look_again<C: BlockScan>(table: Table<'_, C>, counts: &dyn Counted, waiting: &[(usize, Home)], found: &mut [bool]) {
    for &(position, home) in waiting {
        found[position] = C::look_again(table, home, counts);
    }
}
