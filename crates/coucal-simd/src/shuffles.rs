//! For each width of packed fingerprints, how a byte shuffle brings a key's eight slots into 32-bit lanes.

/// Narrower groups are so short that 16 bytes from the last one could reach the end of the table.
const LEAST_WIDTH: usize = 9;

/// A wider slot may span five bytes.
const MOST_WIDTH: usize = 26;

/// The first four lanes come from one of a key's [windows](crate::pairs::windows), and the others from the second.
#[derive(Clone, Copy)]
#[repr(C, align(128))]
pub(crate) struct SlotShuffle {
    /// For each lane, the bytes that it takes from its window.
    pub(crate) bytes: [[u8; 4]; 8],
    /// The shift that brings the slot to the top of its lane.
    pub(crate) up: [u32; 8],
    /// The shift that then brings it to the bottom.
    pub(crate) down: [u32; 8],
}

static SHUFFLES: [SlotShuffle; MOST_WIDTH + 1 - LEAST_WIDTH] = {
    let (mut all, mut at) = ([SlotShuffle { bytes: [[0; 4]; 8], up: [0; 8], down: [0; 8] }; _], 0);
    while at < 8 * (MOST_WIDTH + 1 - LEAST_WIDTH) {
        let (shuffle, width, slot) = (&mut all[at / 8], LEAST_WIDTH + at / 8, at % 8);
        let bit = slot * width - if slot < 4 { 0 } else { 8 * width.saturating_sub(16) };
        // A byte past the window wraps round to its start, and is shifted out.
        let first = (bit / 8) as u8;
        shuffle.bytes[slot] = [first, first + 1, first + 2, first + 3];
        (shuffle.up[slot], shuffle.down[slot]) = ((32 - width - bit % 8) as u32, (32 - width) as u32);
        at += 1;
    }
    all
};

impl SlotShuffle {
    #[inline(always)]
    pub(crate) fn for_width(width: u32) -> Option<&'static Self> {
        SHUFFLES.get((width as usize).wrapping_sub(LEAST_WIDTH))
    }
}
