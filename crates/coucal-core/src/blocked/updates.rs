//! Insert and remove in a blocked table. Every choice is the first that fits, so all backends leave the same bytes.

use super::Table;
use super::codec::{Entry, Line, LineCodec, SPILL_FLAG};
use super::mapping::LineMapping;
use crate::counts::Counts;
use crate::error::NoRoom;
use crate::mapping::Home;

/// A blocked table to change.
pub struct TableMut<'a, C> {
    /// The layout of the lines.
    pub codec: C,
    /// Where keys go.
    pub mapping: &'a LineMapping,
    /// As many as the mapping says.
    pub lines: &'a mut [Line],
    /// Repeats and spills.
    pub counts: &'a mut Counts,
}

impl<C: LineCodec> TableMut<'_, C> {
    /// The table, to read.
    #[inline(always)]
    pub fn read(&self) -> Table<'_, C> {
        Table { codec: self.codec, mapping: self.mapping, lines: self.lines }
    }

    #[inline(always)]
    fn portable(&mut self) -> TableMut<'_, C::Portable> {
        TableMut { codec: self.codec.portable(), mapping: self.mapping, lines: self.lines, counts: self.counts }
    }

    #[inline(always)]
    pub(super) fn set_flag(&mut self, line: u32, flag: u32, is_set: bool) {
        let line = &mut self.lines[line as usize];
        self.codec.set_flags(line, self.codec.flags(line) & !(1 << flag) | u16::from(is_set) << flag);
    }

    /// Writes a key into its home or its other line, which has room.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn store(&mut self, home: Home, line: u32) {
        let is_guest = line != home.group;
        self.codec.add(&mut self.lines[line as usize], Entry { fingerprint: home.fingerprint, is_guest });
        if is_guest {
            self.set_flag(home.group, self.codec.class(home.fingerprint), true);
        }
    }

    /// Empties a slot. If it held the last guest of its class, the flag at its home is cleared.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn take(&mut self, line: u32, (index, entry): (u32, Entry)) -> Home {
        let others_remain = self.codec.take(&mut self.lines[line as usize], index, entry);
        let home = self.read().home_of(line, entry);
        if entry.is_guest {
            self.set_flag(home.group, self.codec.class(entry.fingerprint), others_remain);
        }
        home
    }

    /// Stores one more copy of a key, and counts [repeats](crate::repeats) where they crowd a line. A refusal
    /// changes nothing.
    #[cfg_attr(optimised, inline(always))]
    pub fn insert(&mut self, home: Home) -> Result<(), NoRoom> {
        if self.codec.add_if_uncrowded(&mut self.lines[home.group as usize], home.fingerprint) {
            return Ok(());
        }
        let (codec, table) = (self.codec, self.read());
        let (line, is_full) = (table.line(home.group), codec.is_full(table.line(home.group)));
        // Where keys can spill, copies cannot crowd out another key, so those that are away are not worth a look.
        let copies =
            if C::SPILLS { codec.copies(line, Entry::resident(home.fingerprint)) } else { table.slots_held(home) };
        if copies >= if is_full { 2 } else { C::MOST_COPIES }
            || table.has_spills(home.group) && self.counts.get(home.number()) != 0
        {
            return self.counts.add(home.number(), 1);
        }
        let mut target = home.group;
        if is_full {
            let Some((other, resident)) = table.single_move(home) else {
                return self.portable().insert_by_search(home);
            };
            match resident {
                Some(slot) => {
                    let resident = self.take(home.group, slot);
                    self.store(resident, other);
                }
                None => target = other,
            }
        }
        self.store(home, target);
        Ok(())
    }

    /// Removes one copy of a key, a counted one first, and says whether there was any.
    #[cfg_attr(optimised, inline(always))]
    pub fn remove(&mut self, home: Home) -> bool {
        let counted = if self.counts.is_empty() { 0 } else { self.counts.take(home.number(), 1) };
        if counted != 0 {
            if counted == 1 && self.read().has_spills(home.group) {
                self.portable().update_spill_flag(home.group);
            }
            return true;
        }
        let (codec, table) = (self.codec, self.read());
        let (mut line, mut entry) = (home.group, Entry::resident(home.fingerprint));
        let mut index = codec.find(table.line(line), entry);
        if index.is_none()
            && let Some(other) = table.flagged_line(home)
        {
            (line, entry.is_guest) = (other, true);
            index = codec.find(table.line(line), entry);
        }
        let Some(index) = index else { return false };
        // The line had flags only if it was full. Reading them first spares a wait for the writes.
        let mut flags = codec.flags(table.line(line));
        self.take(line, (index, entry));

        // Bring a guest home into the hole. That leaves a hole in the guest's line, which may have guests of its own.
        while let Some(flag) = flags.checked_ilog2() {
            if C::SPILLS && flag == SPILL_FLAG {
                if self.portable().bring_spill_home(line) {
                    break;
                }
            } else {
                let away = self.mapping.destination(line, flag, false);
                if let Some(slot) = codec.first_of_class(&self.lines[away as usize], flag, true) {
                    flags = codec.flags(&self.lines[away as usize]);
                    let guest = self.take(away, slot);
                    self.store(guest, line);
                    line = away;
                    continue;
                }
            }
            // Only a forged file has a flag that stands for no key.
            self.set_flag(line, flag, false);
            flags ^= 1 << flag;
        }
        true
    }

    /// The first of a line's spills.
    fn first_spill(&self, line: u32) -> Option<Home> {
        let counted = self.counts.numbers_from(u64::from(line) << 32).take_while(|number| number >> 32 == line.into());
        let mut homes = counted.map(|number| Home { group: line, fingerprint: number as u32 });
        homes.find(|&home| self.read().slots_held(home) == 0)
    }

    #[cold]
    fn update_spill_flag(&mut self, line: u32) {
        self.set_flag(line, SPILL_FLAG, self.first_spill(line).is_some());
    }

    /// Gives a line's free slot to one of its spills, and says whether it had any.
    #[cold]
    fn bring_spill_home(&mut self, line: u32) -> bool {
        let Some(spill) = self.first_spill(line) else { return false };
        self.counts.take(spill.number(), 1);
        self.store(spill, line);
        self.update_spill_flag(line);
        true
    }
}

impl<C: LineCodec> Table<'_, C> {
    /// A line with room, and the resident of a full home that can move to it, or none if the new key itself can.
    ///
    /// Classes are always tried in the same order. Guests then gather in a few, and fewer flags are set.
    #[cfg_attr(optimised, inline(always))]
    fn single_move(self, home: Home) -> Option<(u32, Option<(u32, Entry)>)> {
        let mut classes = self.classes_to_try(home);
        while classes != 0 {
            let class = classes.trailing_zeros();
            let other = self.mapping.destination(home.group, class, false);
            let resident = self.codec.first_of_class(self.line(home.group), class, false);
            if (resident.is_some() || class == self.codec.class(home.fingerprint))
                && !self.codec.is_full(self.line(other))
            {
                return Some((other, resident));
            }
            classes &= classes - 1;
        }
        None
    }

    /// One bit for each class of which a key might leave a full home, to make room for this one.
    #[cfg_attr(optimised, inline(always))]
    pub fn classes_to_try(self, home: Home) -> u32 {
        let own = 1 << self.codec.class(home.fingerprint).min(C::CLASSES);
        (self.codec.resident_classes(self.line(home.group)) | own) & ((1 << C::CLASSES) - 1)
    }

    /// The line from which a guest would come home if this one lost a key.
    #[inline(always)]
    pub fn returning_from(self, line: u32) -> Option<u32> {
        Some(self.mapping.destination(line, self.codec.flags(self.line(line)).checked_ilog2()?, false))
    }
}
