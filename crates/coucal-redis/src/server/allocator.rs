//! All of the module's memory comes from the server, which so accounts for it.

use std::alloc::{GlobalAlloc, Layout};

use redis_module::raw;

/// Unlike the allocator that `redis-module` offers, this returns null when memory runs out, so
/// that a filter which is too large gets an error reply and does not end the server.
pub struct Fallible;

// SAFETY: the server's allocators align a block to its size, up to 16 bytes, and no type on this
// module's heap asks for more. The functions are filled in before the module first allocates.
unsafe impl GlobalAlloc for Fallible {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: see above.
        unsafe {
            raw::RedisModule_TryAlloc.map_or(std::ptr::null_mut(), |alloc| alloc(layout.pad_to_align().size()).cast())
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the block came from `alloc`.
        unsafe { api!(RedisModule_Free(block.cast())) }
    }
}
