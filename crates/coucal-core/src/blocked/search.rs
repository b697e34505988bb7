//! Finding room for a key whose home is full, when no single move frees a slot there.

use super::codec::{Entry, Line, LineCodec, SPILL_FLAG};
use super::updates::TableMut;
use crate::error::NoRoom;
use crate::mapping::Home;
use crate::memory::prefetch;

/// Lines expanded before the search gives up. Each leads to up to 32 others.
const SEARCH: usize = 128;

/// A full line that the search has reached, and the class of its parent that would move into it.
#[derive(Clone, Copy, Default)]
struct Node {
    line: u32,
    /// A root has none.
    parent: Option<u8>,
    class: u8,
    is_guest: bool,
}

/// A slot that repeats an earlier one, if another does too. One pair of equal slots may be chance.
fn first_of_two_repeats(codec: impl LineCodec, line: &Line) -> Option<(u32, Entry)> {
    let mut repeats = codec.entries(line).filter(|&(index, entry)| codec.find(line, entry) != Some(index));
    repeats.next().filter(|_| repeats.next().is_some())
}

impl<C: LineCodec> TableMut<'_, C> {
    /// A breadth-first search for a chain of moves, as in [`eviction`](crate::eviction). It only reads until it has
    /// one. If it reaches no free slot, it takes one from a tag that has two, or else the key spills.
    #[cold]
    #[inline(never)]
    pub(super) fn insert_by_search(&mut self, home: Home) -> Result<(), NoRoom> {
        let (codec, table) = (self.codec, self.read());
        let (mut queue, mut node) = ([Node::default(); SEARCH], 0);
        (queue[0].line, queue[1].line) = (home.group, table.other_line(home));
        let mut queued = 1 + usize::from(codec.class(home.fingerprint) < C::CLASSES);

        // Where keys spill, repeats crowd less.
        if !C::SPILLS
            && let Some(slot) = first_of_two_repeats(codec, table.line(home.group))
        {
            return self.count_instead(&queue, 0, slot, home);
        }

        while node < queued {
            // All of a line's children are prefetched before any is read, so that their waits overlap.
            let (line, mut children, mut count) = (queue[node].line, [Node::default(); 32], 0);
            for (class, is_guest) in codec.routes(table.line(line)) {
                let child = self.mapping.destination(line, class, is_guest);
                prefetch(table.line(child));
                children[count % 32] = Node { line: child, parent: Some(node as u8), class: class as u8, is_guest };
                count += 1;
            }
            if let Some(&child) = children[..count].iter().find(|child| !codec.is_full(table.line(child.line))) {
                self.follow_path(&queue, child, home);
                return Ok(());
            }
            for &child in &children[..count] {
                if queued < SEARCH && queue[..queued].iter().all(|seen| seen.line != child.line) {
                    (queue[queued], queued) = (child, queued + 1);
                }
            }
            node += 1;
        }

        if table.slots_held(home) != 0 {
            return self.counts.add(home.number(), 1);
        }
        let repeat = queue[..queued].iter().enumerate().find_map(|(node, &Node { line, .. })| {
            let is_repeat = |&(_, entry): &(u32, Entry)| table.slots_held(table.home_of(line, entry)) > 1;
            Some((node, codec.entries(table.line(line)).find(is_repeat)?))
        });
        match repeat {
            Some((node, slot)) => self.count_instead(&queue, node, slot, home),
            None if C::SPILLS => {
                self.counts.add(home.number(), 1).map(|()| self.set_flag(home.group, SPILL_FLAG, true))
            }
            None => Err(NoRoom::Full),
        }
    }

    /// Counts the copy in a slot whose tag has another slot, and lets a key have the room.
    fn count_instead(&mut self, queue: &[Node], node: usize, slot: (u32, Entry), home: Home) -> Result<(), NoRoom> {
        self.counts.add(self.read().home_of(queue[node].line, slot.1).number(), 1)?;
        self.take(queue[node].line, slot);
        self.follow_path(queue, queue[node], home);
        Ok(())
    }

    /// Passes the free slot of a node up to its root, and stores the key there.
    fn follow_path(&mut self, queue: &[Node], mut node: Node, home: Home) {
        while let Some(parent) = node.parent.map(|parent| queue[usize::from(parent)]) {
            let slot = self.codec.first_of_class(self.read().line(parent.line), node.class.into(), node.is_guest);
            let moved = self.take(parent.line, slot.expect("the search saw this class"));
            self.store(moved, node.line);
            node = parent;
        }
        self.store(home, node.line);
    }
}
