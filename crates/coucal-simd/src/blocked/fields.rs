//! Opening and closing a gap among the slots of a semi-sorted line, in vectors and with no branch.
//!
//! Slots never lie in a line's first word.

use coucal_core::blocked::Line;

use crate::lanes::Lanes;

/// Eight rows of 128 bytes, and room to read past the last. Row `b` is 64 zero bytes, a byte whose bits from `b` on
/// are set, and then bytes of ones.
static MASKS: [u8; 1024 + 64] = {
    let (mut masks, mut at) = ([0; _], 0);
    while at < 8 * 64 {
        masks[at / 64 * 128 + 64 + at % 64] = if at % 64 == 0 { 0xff << (at / 64) } else { 0xff };
        at += 1;
    }
    masks
};

/// A bit of a line, or the end of the line.
#[derive(Clone, Copy, Debug)]
pub(super) struct Boundary {
    bit: u16,
    mask: u16,
}

impl Boundary {
    pub(super) fn new(bit: u32) -> Self {
        Self { bit: bit as u16, mask: (bit % 8 * 128 + 64 - bit / 8) as u16 }
    }

    /// The line whose bits from here on are set.
    #[inline(always)]
    fn mask(self) -> &'static Line {
        MASKS[usize::from(self.mask) % 1024..].first_chunk().expect("there is room past the last row")
    }
}

/// Some words of a line, from word `first` on.
#[inline(always)]
fn load<V: Lanes>(line: &Line, first: usize) -> V {
    V::load_bytes(&line[8 * first..])
}

#[inline(always)]
fn choose<V: Lanes>(mask: V, where_set: V, where_clear: V) -> V {
    where_set.and(mask).or(where_clear.and_not(mask))
}

/// Flips bits of word 1, if that is among the words from `first` on.
#[inline(always)]
fn flip<V: Lanes>(words: V, first: usize, flipped: u64) -> V {
    if first == 1 { words.xor(V::from_fn(|lane| if lane == 0 { flipped } else { 0 })) } else { words }
}

/// Replaces the words from 1 up to `end`. Vectors may overlap, so all are worked out before any is written.
#[cfg_attr(optimised, inline(always))]
fn rewrite<V: Lanes>(line: &mut Line, end: usize, words_at: impl Fn(&Line, usize) -> V) {
    let (steps, first_word) = ((end - 1).div_ceil(V::COUNT), |step: usize| (1 + step * V::COUNT).min(end - V::COUNT));
    let mut vectors = [V::splat(0); 7];
    for (step, vector) in vectors.iter_mut().enumerate().take(steps) {
        *vector = words_at(line, first_word(step));
    }
    for (step, vector) in vectors.into_iter().enumerate().take(steps) {
        vector.store_bytes(&mut line[8 * first_word(step)..]);
    }
}

/// Moves the bits from `start` on up to `end`, which is `bits` higher, and writes `value` into the gap. It also
/// flips some bits of word 1, since a second write to that word would have to wait for this one.
#[cfg_attr(optimised, inline(always))]
pub(super) fn insert<V: Lanes>(line: &mut Line, [start, end]: [Boundary; 2], bits: u32, value: u32, flipped: u64) {
    let (changed, moved) = (start.mask(), end.mask());
    // This has the value in the right place for whichever one or two words the gap is in.
    let value = V::splat(u64::from(value).rotate_left(start.bit.into()));
    rewrite::<V>(
        line,
        8,
        #[inline(always)]
        |line, first| {
            let old: V = load(line, first);
            let shifted = old.shl(bits).or(load::<V>(line, first - 1).shr(64 - bits));
            flip(choose(load(changed, first), choose(load(moved, first), shifted, value), old), first, flipped)
        },
    );
}

/// Drops `bits` bits at `start`, and moves those above them down. It flips bits of word 1 as [`insert`] does.
#[cfg_attr(optimised, inline(always))]
pub(super) fn remove<V: Lanes>(line: &mut Line, start: Boundary, bits: u32, flipped: u64) {
    let (changed, last) = (start.mask(), load::<u64>(line, 7));
    rewrite::<V>(
        line,
        7,
        #[inline(always)]
        |line, first| {
            let old: V = load(line, first);
            let shifted = old.shr(bits).or(load::<V>(line, first + 1).shl(64 - bits));
            flip(choose(load(changed, first), shifted, old), first, flipped)
        },
    );
    line.as_chunks_mut().0[7] = choose(load(changed, 7), last >> bits, last).to_le_bytes();
}
