//! The semi-sorted layout of a line, which [`LineShape`](coucal_core::blocked::LineShape) describes.

use core::marker::PhantomData;

use coucal_core::blocked::{Entry, HEADER_START, Line, LineCodec, SORTED_CLASSES};

use super::fields;
use super::runs::{HEADER_BYTE, Run, RunReader, word_at};
use super::select::{Broadword, Select};
use crate::lanes::Lanes;

/// Semi-sorted lines, whose slots move in the lanes `V` and whose headers are read with `S`.
pub(super) struct SortedLines<'a, V, S> {
    pub(super) reader: &'a RunReader,
    pub(super) select: S,
    lanes: PhantomData<V>,
}

impl<V, S: Copy> Clone for SortedLines<'_, V, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<V, S: Copy> Copy for SortedLines<'_, V, S> {}

/// The first 128 bits of a line, which have the flags and the header.
#[inline(always)]
fn front(line: &Line) -> u128 {
    u128::from_le_bytes(line.as_chunks().0[0])
}

impl<'a, V: Lanes, S: Select> SortedLines<'a, V, S> {
    #[inline(always)]
    pub(super) fn new(reader: &'a RunReader, select: S) -> Self {
        Self { reader, select, lanes: PhantomData }
    }

    /// The quotient under which the residents or the guests of a class lie.
    #[inline(always)]
    fn quotient(self, class: u32, is_guest: bool) -> u32 {
        class + if is_guest { self.reader.shape.quotients() } else { 0 }
    }

    #[inline(always)]
    fn quotient_of(self, entry: Entry) -> u32 {
        self.quotient(self.class(entry.fingerprint), entry.is_guest)
    }

    /// An entry's run, and its remainder.
    #[inline(always)]
    fn locate(self, line: &Line, entry: Entry) -> (Run, u32) {
        (Run::of(self.select, line, self.quotient_of(entry)), self.reader.remainder_of(entry.fingerprint))
    }

    #[inline(always)]
    fn entry_at(self, line: &Line, index: u32, class: u32, is_guest: bool) -> Entry {
        Entry { fingerprint: class << self.reader.shape.bits() | self.reader.remainder_at(line, index), is_guest }
    }

    /// The bits of the front from a slot's own bit of the header on. Its negation is that one bit.
    #[inline(always)]
    fn header_from(self, index: u32, entry: Entry) -> u128 {
        static BITS_FROM: [u128; 128] = {
            let (mut masks, mut bit) = ([0; _], 0);
            while bit < 128 {
                (masks[bit], bit) = (u128::MAX << bit, bit + 1);
            }
            masks
        };
        BITS_FROM[(HEADER_START + self.quotient_of(entry) + 1 + index) as usize % 128]
    }

    /// Makes an entry the first of its run.
    #[cfg_attr(optimised, inline(always))]
    fn add_at(self, line: &mut Line, index: u32, entry: Entry) {
        let (reader, old, upper) = (self.reader, front(line), self.header_from(index, entry));
        // Adding the upper part of the header to itself moves it up by one bit.
        let new = old.wrapping_add(old & reader.header_mask & upper).wrapping_sub(upper);
        let gap = [reader.boundaries[index as usize], reader.boundaries[index as usize + 1]];
        let remainder = reader.remainder_of(entry.fingerprint);
        fields::insert::<V>(line, gap, reader.shape.bits(), remainder, ((old ^ new) >> 64) as u64);
        line.as_chunks_mut().0[0] = (new as u64).to_le_bytes();
    }

    /// [`look_at_home`](LineCodec::look_at_home), except that it is also unsure of a key whose run is long.
    #[inline(always)]
    pub(super) fn look_in_short_run(self, line: &Line, fingerprint: u32) -> (bool, bool) {
        let (run, remainder) = self.locate(line, Entry::resident(fingerprint));
        let Some(equal) = self.reader.compare(line, run, remainder) else { return (false, true) };
        (
            equal != 0,
            core::hint::select_unpredictable(equal != 0, 0, self.flags(line) & self.flags_of(fingerprint)) != 0,
        )
    }
}

impl<'a, V: Lanes, S: Select> LineCodec for SortedLines<'a, V, S> {
    const CLASSES: u32 = SORTED_CLASSES;
    /// It applies where a run is long. More would make that common.
    const MOST_COPIES: u32 = 2;
    type Portable = SortedLines<'a, u64, Broadword>;

    #[inline(always)]
    fn portable(self) -> Self::Portable {
        SortedLines::new(self.reader, Broadword)
    }

    #[inline(always)]
    fn fingerprint(self, hash: u64) -> u32 {
        ((u64::from(hash as u32) * self.reader.fingerprints) >> 32) as u32
    }

    #[inline(always)]
    fn class(self, fingerprint: u32) -> u32 {
        fingerprint >> self.reader.shape.bits()
    }

    #[inline(always)]
    fn flags_of(self, fingerprint: u32) -> u16 {
        self.reader.flags[self.class(fingerprint) as usize % 64]
    }

    #[inline(always)]
    fn flags(self, line: &Line) -> u16 {
        u16::from_le_bytes([line[0], line[1]])
    }

    #[inline(always)]
    fn set_flags(self, line: &mut Line, flags: u16) {
        line.as_chunks_mut().0[0] = flags.to_le_bytes();
    }

    #[inline(always)]
    fn is_full(self, line: &Line) -> bool {
        (front(line) & self.reader.header_mask).count_ones() >= self.reader.shape.slots()
    }

    #[cfg_attr(optimised, inline(always))]
    fn holds(self, line: &Line, entry: Entry) -> bool {
        self.find(line, entry).is_some()
    }

    #[cfg_attr(optimised, inline(always))]
    fn find(self, line: &Line, entry: Entry) -> Option<u32> {
        let (run, remainder) = self.locate(line, entry);
        self.reader.find(line, run, remainder)
    }

    #[cfg_attr(optimised, inline(always))]
    fn copies(self, line: &Line, entry: Entry) -> u32 {
        let (run, remainder) = self.locate(line, entry);
        // Nearly always there is none, and this has no loop to mispredict.
        if self.reader.compare(line, run, remainder) == Some(0) {
            return 0;
        }
        self.reader.matches(line, run, remainder).count() as u32
    }

    #[cfg_attr(optimised, inline(always))]
    fn first_of_class(self, line: &Line, class: u32, is_guest: bool) -> Option<(u32, Entry)> {
        let run = Run::of(self.select, line, self.quotient(class, is_guest));
        (run.len() != 0).then(|| (run.first, self.entry_at(line, run.first, class, is_guest)))
    }

    #[inline(always)]
    fn resident_classes(self, line: &Line) -> u32 {
        self.select.zeros_before_ones(word_at(line, HEADER_BYTE))
    }

    fn routes(self, line: &Line) -> impl Iterator<Item = (u32, bool)> {
        // A key's place in the header, less the keys before it, is one more than its quotient.
        let (header, mut occupied, mut offset) =
            (front(line) & self.reader.header_mask, 0u64, 0u32.wrapping_sub(HEADER_START + 1));
        for mut keys in [header as u64, (header >> 64) as u64] {
            while keys != 0 {
                occupied |= 1u64.wrapping_shl(keys.trailing_zeros().wrapping_add(offset));
                (keys, offset) = (keys & (keys - 1), offset.wrapping_sub(1));
            }
        }
        let classes = |is_guest| (occupied >> self.quotient(0, is_guest)) as u32 % (1 << SORTED_CLASSES);
        let mut routes = classes(false) | classes(true) << 16;
        core::iter::from_fn(move || {
            let route = (routes != 0).then(|| routes.trailing_zeros())?;
            routes &= routes - 1;
            Some((route % 16, route >= 16))
        })
    }

    fn entries(self, line: &Line) -> impl Iterator<Item = (u32, Entry)> {
        let (mut keys, quotients) = (front(line) & self.reader.header_mask, self.reader.shape.quotients());
        (0..keys.count_ones()).map(move |index| {
            let quotient = keys.trailing_zeros() - HEADER_START - 1 - index;
            keys &= keys - 1;
            let is_guest = quotient >= quotients;
            (index, self.entry_at(line, index, if is_guest { quotient - quotients } else { quotient }, is_guest))
        })
    }

    #[cfg_attr(optimised, inline(always))]
    fn add(self, line: &mut Line, entry: Entry) {
        self.add_at(line, self.locate(line, entry).0.first, entry);
    }

    #[cfg_attr(optimised, inline(always))]
    fn add_if_uncrowded(self, line: &mut Line, fingerprint: u32) -> bool {
        let run = Run::of(self.select, line, self.class(fingerprint));
        let is_added = !self.is_full(line) && run.len() < self.reader.compared_at_once;
        if is_added {
            self.add_at(line, run.first, Entry::resident(fingerprint));
        }
        is_added
    }

    #[cfg_attr(optimised, inline(always))]
    fn take(self, line: &mut Line, index: u32, entry: Entry) -> bool {
        let (reader, old, upper) = (self.reader, front(line), self.header_from(index, entry));
        let (own_bit, header) = (upper.wrapping_neg(), old & reader.header_mask);
        let new = old - own_bit - ((header & upper ^ own_bit) >> 1);
        fields::remove::<V>(line, reader.boundaries[index as usize], reader.shape.bits(), ((old ^ new) >> 64) as u64);
        line.as_chunks_mut().0[0] = (new as u64).to_le_bytes();
        header & (own_bit << 1 | own_bit >> 1) != 0
    }
}
