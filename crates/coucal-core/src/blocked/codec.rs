//! What the rules of a blocked table need of a line, in either layout.

/// One cache line of the table.
pub type Line = [u8; 64];

/// The flag of a line that is home to [spills](super). Only a layout with fewer than 16 classes has it.
pub const SPILL_FLAG: u32 = 15;

/// What a slot stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    /// All that is known of the key, but for its home.
    pub fingerprint: u32,
    /// Whether its home is another line.
    pub is_guest: bool,
}

impl Entry {
    /// A key in its home line.
    #[inline(always)]
    pub fn resident(fingerprint: u32) -> Self {
        Self { fingerprint, is_guest: false }
    }

    /// A key in its other line.
    #[inline(always)]
    pub fn guest(fingerprint: u32) -> Self {
        Self { fingerprint, is_guest: true }
    }
}

/// A layout of lines, on one backend's instructions. A slot's index holds only until its line changes.
pub trait LineCodec: Copy {
    /// Keys of the classes below this can leave their homes.
    const CLASSES: u32;
    /// Whether a key that finds no slot is kept in the counts.
    const SPILLS: bool = Self::CLASSES <= SPILL_FLAG;
    /// The most slots of one tag. Further copies are counted.
    const MOST_COPIES: u32;

    /// The same layout with no special instructions, so that rare steps are compiled once.
    type Portable: LineCodec;

    /// See [`Portable`](Self::Portable).
    fn portable(self) -> Self::Portable;

    /// The fingerprint of a hash.
    fn fingerprint(self, hash: u64) -> u32;
    /// The class of a fingerprint.
    fn class(self, fingerprint: u32) -> u32;
    /// The flags that, in its home, say that a key may be elsewhere.
    fn flags_of(self, fingerprint: u32) -> u16;

    /// Bit `c` is set if the line has guests of class `c` away.
    fn flags(self, line: &Line) -> u16;
    /// Replaces the flags.
    fn set_flags(self, line: &mut Line, flags: u16);

    /// Whether every slot is in use.
    fn is_full(self, line: &Line) -> bool;
    /// Whether a slot holds the entry.
    fn holds(self, line: &Line, entry: Entry) -> bool;
    /// The first slot that holds the entry.
    fn find(self, line: &Line, entry: Entry) -> Option<u32>;
    /// How many slots hold the entry.
    fn copies(self, line: &Line, entry: Entry) -> u32;
    /// The first of the residents or the guests of a class, and its slot.
    fn first_of_class(self, line: &Line, class: u32, is_guest: bool) -> Option<(u32, Entry)>;
    /// One bit for each class that may have residents in the line.
    fn resident_classes(self, line: &Line) -> u32;
    /// Each class that has residents in the line, and each that has guests, with whether they are guests.
    fn routes(self, line: &Line) -> impl Iterator<Item = (u32, bool)>;
    /// The slots in use, in order.
    fn entries(self, line: &Line) -> impl Iterator<Item = (u32, Entry)>;

    /// Whether a key is in its home, and if not, whether a flag says that it may be away.
    #[cfg_attr(optimised, inline(always))]
    fn look_at_home(self, line: &Line, fingerprint: u32) -> (bool, bool) {
        let at_home = self.holds(line, Entry::resident(fingerprint));
        // The caller then has one branch, which is rarely taken. A branch on `at_home` would be a coin toss.
        (at_home, core::hint::select_unpredictable(at_home, 0, self.flags(line)) & self.flags_of(fingerprint) != 0)
    }

    /// Stores an entry in a line that is not full.
    fn add(self, line: &mut Line, entry: Entry);
    /// Stores a resident if the line is not full and plainly has few like it, and says whether it did.
    fn add_if_uncrowded(self, line: &mut Line, fingerprint: u32) -> bool;
    /// Empties the slot that holds an entry, and says whether more residents or guests of its class remain.
    fn take(self, line: &mut Line, index: u32, entry: Entry) -> bool;
}
