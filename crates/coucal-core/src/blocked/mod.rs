//! The blocked table, in which a bucket is one cache line.
//!
//! A key lives in its *home* line if it can. If not, it lives as a *guest* in one other line, whose
//! distance from home depends only on the key's *class*: the low four bits of its fingerprint. So all
//! guests of one class in a line come from one home. Each line has a flag for each class, which is set
//! exactly while that class has guests away. A lookup reads a second line only if its flag is set.
//!
//! A line has flags only while it is full: a removal that frees a slot brings a guest home.

mod line;
mod mapping;
mod memory;
pub mod updates;

pub use line::{GUEST, LINE_SLOTS, Line, LineScan, SLOT_BITS, ScalarLineScan, flags};
pub use mapping::{FINGERPRINT_MASK, LineMapping, class};
pub use memory::Lines;

use crate::mapping::Home;

/// Whether a key's home line says that it may be a guest in its other line.
#[inline(always)]
pub fn may_be_away(home_line: &Line, fingerprint: u32) -> bool {
    flags(home_line) >> class(fingerprint) & 1 != 0
}

/// Whether a key's fingerprint is in its home line, or in its other line as a guest.
#[inline(always)]
pub fn contains<S: LineScan>(mapping: &LineMapping, lines: &[Line], home: Home) -> bool {
    let (line, fingerprint) = (&lines[home.group as usize], home.fingerprint as u16);
    let at_home = S::holds(line, fingerprint);
    // One branch on both conditions, since it is rarely taken. A branch on `at_home` alone would be a coin toss.
    if core::hint::select_unpredictable(at_home, 0, flags(line)) >> class(home.fingerprint) & 1 != 0 {
        return S::holds(&lines[mapping.other_line(home) as usize], fingerprint | GUEST);
    }
    at_home
}

/// How many slots hold a key.
#[inline(always)]
pub fn count<S: LineScan>(mapping: &LineMapping, lines: &[Line], home: Home) -> u32 {
    let copies = |line: u32, slot: u16| S::matching(&lines[line as usize], slot, u16::MAX).count_ones();
    let away = may_be_away(&lines[home.group as usize], home.fingerprint);
    copies(home.group, home.fingerprint as u16)
        + if away { copies(mapping.other_line(home), home.fingerprint as u16 | GUEST) } else { 0 }
}

/// The homes of the entries in a line.
pub fn entries<'a>(mapping: &'a LineMapping, lines: &'a [Line], index: u32) -> impl Iterator<Item = Home> + 'a {
    let slots = (0..LINE_SLOTS).map(move |slot| line::slot(&lines[index as usize], slot));
    slots.filter(|&slot| slot & !GUEST != 0).map(move |slot| home_of_slot(mapping, index, slot))
}

/// The home of the entry that a slot of a line holds.
#[inline(always)]
fn home_of_slot(mapping: &LineMapping, line: u32, slot: u16) -> Home {
    Home {
        group: if slot & GUEST == 0 { line } else { mapping.destination(line, slot) },
        fingerprint: (slot & !GUEST).into(),
    }
}
