//! All of the module's memory comes from the server, which so accounts for it.

use std::alloc::{GlobalAlloc, Layout};
use std::ptr;

use redis_module::raw;

/// The alignment that every allocator of the server gives. Redis builds jemalloc with no more than this.
const SERVER_ALIGNMENT: usize = size_of::<usize>();

/// Unlike the allocator that `redis-module` offers, this returns null when memory runs out, so
/// that a filter which is too large gets an error reply and does not end the server.
pub struct Fallible;

fn try_alloc(bytes: usize) -> *mut u8 {
    // SAFETY: the function is filled in before the module first allocates, and takes any size.
    unsafe { raw::RedisModule_TryAlloc.map_or(ptr::null_mut(), |alloc| alloc(bytes).cast()) }
}

/// Zeroed memory whose pages are not touched, so that reserving a large filter takes no time.
fn try_calloc(bytes: usize) -> *mut u8 {
    // SAFETY: as in `try_alloc`. The trial block is freed once, and never used.
    unsafe {
        if let Some(calloc) = raw::RedisModule_TryCalloc {
            return calloc(1, bytes).cast();
        }
        // Redis 7.0 has only a calloc that aborts, so a trial first shows that there is room.
        let trial = try_alloc(bytes);
        if trial.is_null() {
            return trial;
        }
        api!(RedisModule_Free(trial.cast()));
        api!(RedisModule_Calloc(1, bytes)).cast()
    }
}

/// For a larger alignment it takes a longer block, and keeps that block's address just before the aligned part.
fn aligned(layout: Layout, allocate: fn(usize) -> *mut u8) -> *mut u8 {
    if layout.align() <= SERVER_ALIGNMENT {
        return allocate(layout.size());
    }
    let block = allocate(layout.size() + layout.align());
    if block.is_null() {
        return block;
    }
    // SAFETY: the block is aligned to a pointer, so the step is from one pointer's size up to `align` bytes.
    unsafe {
        let start = block.add(layout.align() - block.addr() % layout.align());
        start.cast::<*mut u8>().sub(1).write(block);
        start
    }
}

// SAFETY: `aligned` gives blocks of the size and alignment asked for, which `dealloc` gives back whole.
unsafe impl GlobalAlloc for Fallible {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        aligned(layout, try_alloc)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        aligned(layout, try_calloc)
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: `start` came from `aligned` with this layout.
        unsafe {
            let block = if layout.align() <= SERVER_ALIGNMENT { start } else { start.cast::<*mut u8>().sub(1).read() };
            api!(RedisModule_Free(block.cast()));
        }
    }
}
