//! Insert and remove in a blocked table. Every choice is the lowest slot that fits, so all scans leave the same bytes.

use super::line::{GUEST, Line, LineScan, ScalarLineScan, flags, set_flag, set_slot, slot};
use super::mapping::{LineMapping, class};
use super::{count, home_of_slot, may_be_away};
use crate::counts::Counts;
use crate::error::NoRoom;
use crate::mapping::Home;

/// The most slots of one tag, as in a cuckoo table of the standard shape. Further copies are counted.
const MOST_COPIES: u32 = 8;

/// The bits of a slot that decide where it can move: its class, and whether it is a guest.
const ROUTE: u16 = GUEST | 15;

/// Lines expanded before a key is refused. Each leads to up to 32 others.
const SEARCH: usize = 128;

/// A search starts from a key's home and its other line.
const ROOTS: usize = 2;

#[cfg_attr(optimised, inline(always))]
fn free_slots<S: LineScan>(line: &Line) -> u32 {
    S::matching(line, 0, u16::MAX)
}

/// Writes a key into a free slot of its home or of its other line.
#[cfg_attr(optimised, inline(always))]
fn store(lines: &mut [Line], home: Home, line: u32, index: u32) {
    let is_guest = line != home.group;
    set_slot(&mut lines[line as usize], index, home.fingerprint as u16 | if is_guest { GUEST } else { 0 });
    if is_guest {
        set_flag(&mut lines[home.group as usize], class(home.fingerprint), true);
    }
}

/// Empties a slot. If it held the last guest of its class, the flag at its home is cleared.
#[cfg_attr(optimised, inline(always))]
fn take<S: LineScan>(mapping: &LineMapping, lines: &mut [Line], line: u32, index: u32) -> Home {
    let value = slot(&lines[line as usize], index);
    let others_remain = value & GUEST != 0 && S::matching(&lines[line as usize], value & ROUTE, ROUTE) != 1 << index;
    set_slot(&mut lines[line as usize], index, 0);
    let home = home_of_slot(mapping, line, value);
    if value & GUEST != 0 {
        set_flag(&mut lines[home.group as usize], class(value.into()), others_remain);
    }
    home
}

/// Stores one more copy of a key, and counts [repeats](crate::repeats) where they crowd a line. A refusal changes nothing.
#[cfg_attr(optimised, inline(always))]
pub fn insert<S: LineScan>(
    mapping: &LineMapping,
    lines: &mut [Line],
    counts: &mut Counts,
    home: Home,
) -> Result<(), NoRoom> {
    let line = &mut lines[home.group as usize];
    let free = free_slots::<S>(line);
    // A line that has room has no guests away, so it holds all copies of the key.
    if free != 0 && !S::holds(line, home.fingerprint as u16) {
        set_slot(line, free.trailing_zeros(), home.fingerprint as u16);
        return Ok(());
    }
    if count::<S>(mapping, lines, home) >= if free != 0 { MOST_COPIES } else { 2 } {
        return counts.add(home.number(), 1);
    }
    if free != 0 {
        store(lines, home, home.group, free.trailing_zeros());
        return Ok(());
    }
    // Classes are always tried in the same order. Guests then gather in a few, and fewer flags are set.
    for leaving in 0..16 {
        let residents = S::matching(&lines[home.group as usize], leaving, ROUTE);
        if residents == 0 && u32::from(leaving) != class(home.fingerprint) {
            continue;
        }
        let other = mapping.destination(home.group, leaving);
        let free = free_slots::<S>(&lines[other as usize]);
        if free != 0 && residents == 0 {
            store(lines, home, other, free.trailing_zeros());
            return Ok(());
        } else if free != 0 {
            let resident = take::<S>(mapping, lines, home.group, residents.trailing_zeros());
            store(lines, resident, other, free.trailing_zeros());
            store(lines, home, home.group, residents.trailing_zeros());
            return Ok(());
        }
    }
    // One pair of equal slots may be chance. Two show that keys repeat.
    let (line, mut repeated) = (&lines[home.group as usize], 0u32);
    for index in 0..super::LINE_SLOTS {
        repeated |= S::matching(line, slot(line, index), u16::MAX) >> index >> 1 << 1 << index;
    }
    if repeated.count_ones() > 1 {
        let index = count_instead(mapping, lines, counts, home.group, repeated.trailing_zeros())?;
        store(lines, home, home.group, index);
        return Ok(());
    }
    insert_by_search(mapping, lines, counts, home)
}

/// Counts the copy in a slot whose tag has another slot, and empties that slot.
fn count_instead(
    mapping: &LineMapping,
    lines: &mut [Line],
    counts: &mut Counts,
    line: u32,
    index: u32,
) -> Result<u32, NoRoom> {
    counts.add(home_of_slot(mapping, line, slot(&lines[line as usize], index)).number(), 1)?;
    take::<ScalarLineScan>(mapping, lines, line, index);
    Ok(index)
}

/// A full line that the search has reached, and the slot of its parent that would move into it.
#[derive(Clone, Copy, Default)]
struct Node {
    line: u32,
    parent: u8,
    parent_slot: u8,
}

/// A breadth-first search for a chain of moves, as in [`eviction`](crate::eviction). It only reads until it has one.
/// If it reaches no free slot, it takes one from a tag that has two.
#[cold]
#[inline(never)]
fn insert_by_search(mapping: &LineMapping, lines: &mut [Line], counts: &mut Counts, home: Home) -> Result<(), NoRoom> {
    let (mut queue, mut queued, mut node) = ([Node::default(); SEARCH], ROOTS, 0);
    (queue[0].line, queue[1].line) = (home.group, mapping.other_line(home));
    while node < queued {
        let (line, mut routes_seen) = (queue[node].line, 0u32);
        for index in 0..super::LINE_SLOTS {
            let value = slot(&lines[line as usize], index);
            let (route, child) =
                (1 << (class(value.into()) + 16 * u32::from(value & GUEST != 0)), mapping.destination(line, value));
            let is_new_route = routes_seen & route == 0;
            routes_seen |= route;
            if is_new_route && ScalarLineScan::holds(&lines[child as usize], 0) {
                let moved = take::<ScalarLineScan>(mapping, lines, line, index);
                store(lines, moved, child, free_slots::<ScalarLineScan>(&lines[child as usize]).trailing_zeros());
                follow_path(mapping, lines, &queue, (node, index), home);
                return Ok(());
            }
            if is_new_route && queued < SEARCH && queue[..queued].iter().all(|seen| seen.line != child) {
                (queue[queued], queued) =
                    (Node { line: child, parent: node as u8, parent_slot: index as u8 }, queued + 1);
            }
        }
        node += 1;
    }
    let copies = |home| count::<ScalarLineScan>(mapping, lines, home);
    if copies(home) != 0 {
        return counts.add(home.number(), 1);
    }
    let mut slots = (0..queued).flat_map(|node| (0..super::LINE_SLOTS).map(move |index| (node, index)));
    let is_repeat = |&(node, index): &(usize, u32)| {
        copies(home_of_slot(mapping, queue[node].line, slot(&lines[queue[node].line as usize], index))) > 1
    };
    let (node, index) = slots.find(is_repeat).ok_or(NoRoom::Full)?;
    count_instead(mapping, lines, counts, queue[node].line, index)?;
    follow_path(mapping, lines, &queue, (node, index), home);
    Ok(())
}

/// Passes the free slot of a node up to its root, and stores the key there.
fn follow_path(
    mapping: &LineMapping,
    lines: &mut [Line],
    queue: &[Node],
    (mut node, mut hole): (usize, u32),
    home: Home,
) {
    while node >= ROOTS {
        let Node { line, parent, parent_slot } = queue[node];
        let moved = take::<ScalarLineScan>(mapping, lines, queue[usize::from(parent)].line, parent_slot.into());
        store(lines, moved, line, hole);
        (node, hole) = (parent.into(), parent_slot.into());
    }
    store(lines, home, queue[node].line, hole);
}

/// The class whose guest a line brings home first. It is the last one that inserts send away.
#[cfg_attr(optimised, inline(always))]
pub fn returning_class(line: &Line) -> Option<u16> {
    flags(line).checked_ilog2().map(|class| class as u16)
}

/// Empties one slot of a key, and says whether it did.
#[cfg_attr(optimised, inline(always))]
pub fn remove<S: LineScan>(mapping: &LineMapping, lines: &mut [Line], home: Home) -> bool {
    let (mut line, fingerprint) = (home.group, home.fingerprint as u16);
    let mut copies = S::matching(&lines[line as usize], fingerprint, u16::MAX);
    if copies == 0 && may_be_away(&lines[line as usize], home.fingerprint) {
        line = mapping.other_line(home);
        copies = S::matching(&lines[line as usize], fingerprint | GUEST, u16::MAX);
    }
    if copies == 0 {
        return false;
    }
    let mut hole = copies.trailing_zeros();
    take::<S>(mapping, lines, line, hole);

    // Bring a guest home into the hole. That leaves a hole in the guest's line, which may have guests of its own.
    while let Some(returning) = returning_class(&lines[line as usize]) {
        let away = mapping.destination(line, returning);
        let guests = S::matching(&lines[away as usize], returning | GUEST, ROUTE);
        if guests == 0 {
            // Only a forged file has a flag with no guest.
            set_flag(&mut lines[line as usize], returning.into(), false);
            continue;
        }
        let guest = take::<S>(mapping, lines, away, guests.trailing_zeros());
        store(lines, guest, line, hole);
        (line, hole) = (away, guests.trailing_zeros());
    }
    true
}
