//! The gate that every writer passes, so that all of them can be stopped at one instant.
//!
//! It is a row of locks, and each thread uses its own. Writers then share no cache line here. What they
//! would otherwise count together is kept with each lock for the same reason.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::sync::atomic::Ordering::Relaxed;

use crate::kinds::growing::hash_space::MOST_LAYERS;
use crate::sync::locks::{AtomicU64, Mutex, MutexGuard, lock};

const DOORS: usize = if cfg!(loom) { 2 } else { 32 };

/// The most new keys that a writer takes from a pool at a time.
const LARGEST_DRAW: u64 = 4096;

const LAYERS: usize = MOST_LAYERS as usize;

/// How many new keys a door's holder may still put into each layer.
#[derive(Default)]
struct Allowances {
    keys: [u32; LAYERS],
    /// A removal from one of this many layers adds to its allowance. In a later one, the limit on keys may not allow that.
    refilled_layers: usize,
}

#[repr(align(128))]
struct Door {
    allowances: Mutex<Allowances>,
    /// Copies added through this door less those removed. It wraps below zero, and the sum does not.
    len: AtomicU64,
}

pub(super) struct Gate {
    doors: Box<[Door]>,
    /// The room in each layer that is in nobody's allowance.
    pools: Box<[AtomicU64]>,
}

fn this_threads_door() -> usize {
    static THREADS: core::sync::atomic::AtomicUsize = core::sync::atomic::AtomicUsize::new(0);
    #[cfg(not(loom))]
    std::thread_local!(static DOOR: usize = THREADS.fetch_add(1, Relaxed) % DOORS);
    #[cfg(loom)]
    loom::thread_local!(static DOOR: usize = THREADS.fetch_add(1, Relaxed) % DOORS);
    DOOR.with(|door| *door)
}

impl Gate {
    pub(super) fn new(len: u64) -> Self {
        let door = |index| Door { allowances: Mutex::default(), len: AtomicU64::new(if index == 0 { len } else { 0 }) };
        Self { doors: (0..DOORS).map(door).collect(), pools: (0..LAYERS).map(|_| AtomicU64::new(0)).collect() }
    }

    /// Exact while writers are stopped. Otherwise it may see a removal before its insert, so it is kept from going negative.
    pub(super) fn len(&self) -> u64 {
        self.doors
            .iter()
            .fold(0u64, |sum, door| sum.wrapping_add(door.len.load(Relaxed)))
            .cast_signed()
            .max(0)
            .cast_unsigned()
    }

    #[inline]
    pub(super) fn enter(&self) -> Pass<'_> {
        let door = &self.doors[this_threads_door()];
        Pass { allowances: lock(&door.allowances), len: &door.len, pools: &self.pools }
    }

    /// Waits for the writers that are inside, and keeps all others out. The caller must not hold a [`Pass`].
    pub(super) fn close(&self) -> Closed<'_> {
        Closed { allowances: self.doors.iter().map(|door| lock(&door.allowances)).collect(), gate: self }
    }
}

/// One writer's right to change the filter.
pub(super) struct Pass<'a> {
    allowances: MutexGuard<'a, Allowances>,
    len: &'a AtomicU64,
    pools: &'a [AtomicU64],
}

impl Pass<'_> {
    /// Whether a layer's allowance has room for a new key, once it has drawn from the pool.
    #[inline]
    pub(super) fn has_allowance(&mut self, layer: usize) -> bool {
        let allowance = &mut self.allowances.keys[layer];
        if *allowance == 0 {
            // Draws get smaller as the pool empties, so that little is left stranded with idle writers.
            let draw = |pool: u64| (pool / 64).clamp(1, LARGEST_DRAW);
            let before = self.pools[layer].fetch_update(Relaxed, Relaxed, |pool| pool.checked_sub(draw(pool)));
            *allowance = before.map_or(0, draw) as u32;
        }
        *allowance != 0
    }

    #[inline]
    pub(super) fn spend(&mut self, layer: usize) {
        self.allowances.keys[layer] -= 1;
    }

    /// Follows the removal of a tag. A thread that only removes passes the room on to the others.
    #[inline]
    pub(super) fn refill(&mut self, layer: usize) {
        let is_refilled = layer < self.allowances.refilled_layers;
        let allowance = &mut self.allowances.keys[layer];
        *allowance += u32::from(is_refilled);
        if u64::from(*allowance) > LARGEST_DRAW {
            self.pools[layer].fetch_add(core::mem::take(allowance).into(), Relaxed);
        }
    }

    #[inline]
    pub(super) fn add_to_len(&mut self, copies: i64) {
        self.len.store(self.len.load(Relaxed).wrapping_add_signed(copies), Relaxed);
    }
}

/// The proof that no writer is at work.
pub(super) struct Closed<'a> {
    allowances: Vec<MutexGuard<'a, Allowances>>,
    gate: &'a Gate,
}

impl Closed<'_> {
    /// Takes back every allowance, and fills the pools with each layer's room. With no room given, all are emptied.
    pub(super) fn set_room(&mut self, room: &[u64], refilled_layers: usize) {
        self.allowances.iter_mut().for_each(|door| **door = Allowances { refilled_layers, ..Allowances::default() });
        let room = room.iter().chain(core::iter::repeat(&0));
        self.gate.pools.iter().zip(room).for_each(|(pool, &room)| pool.store(room, Relaxed));
    }

    pub(super) fn set_len(&mut self, len: u64) {
        (0..).zip(&self.gate.doors).for_each(|(index, door)| door.len.store(if index == 0 { len } else { 0 }, Relaxed));
    }
}
