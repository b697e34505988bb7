//! Table memory: allocation that can fail, huge pages and prefetching.

use alloc::vec::Vec;
use core::sync::atomic::{AtomicBool, Ordering};

use crate::error::OutOfMemory;

/// Tables up to this size stay in the CPU's cache, where a prefetch costs more than it saves.
pub const PREFETCH_ABOVE_BYTES: usize = 512 << 10;

/// Whether a table of this size needs no prefetching.
#[inline(always)]
pub fn stays_in_cache(bytes: usize) -> bool {
    bytes <= PREFETCH_ABOVE_BYTES
}

/// A list of zeros, or an error if there is no memory for it.
pub fn zeros<T: bytemuck::Zeroable>(count: usize) -> Result<Vec<T>, OutOfMemory> {
    bytemuck::allocation::try_zeroed_vec(count).map_err(|()| OutOfMemory(count as u64 * size_of::<T>() as u64))
}

/// Appends to a list, or fails if there is no memory for that.
#[inline(always)]
pub fn try_extend<T: Copy>(list: &mut Vec<T>, items: &[T]) -> Result<(), OutOfMemory> {
    list.try_reserve(items.len()).map_err(|_| OutOfMemory(((list.len() + items.len()) * size_of::<T>()) as u64))?;
    list.extend_from_slice(items);
    Ok(())
}

/// The bytes of a table. They are held as words so that they can become atomics in place.
#[derive(PartialEq, Eq)]
pub struct Words(pub Vec<u64>);

impl Words {
    /// Allocates `bytes` zero bytes, a multiple of 8.
    pub fn zeroed(bytes: u64) -> Result<Self, OutOfMemory> {
        let words = zeros(usize::try_from(bytes / 8).map_err(|_| OutOfMemory(bytes))?)?;
        advise_huge_pages(&words);
        Ok(Self(words))
    }

    /// A copy, if there is memory for one.
    pub fn try_clone(&self) -> Result<Self, OutOfMemory> {
        let mut copy = Self::zeroed(self.bytes().len() as u64)?;
        copy.0.copy_from_slice(&self.0);
        Ok(copy)
    }

    /// The bytes.
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }

    /// The bytes, to change.
    #[inline(always)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

impl Clone for Words {
    fn clone(&self) -> Self {
        let mut copy = Vec::with_capacity(self.0.len());
        advise_huge_pages(&copy);
        copy.extend_from_slice(&self.0);
        Self(copy)
    }
}

static ASKS_FOR_HUGE_PAGES: AtomicBool = AtomicBool::new(true);

/// Stops this copy of the library from asking for huge pages. In a server that forks to save, they make
/// each write after the fork copy 2 MB.
pub fn avoid_huge_pages() {
    ASKS_FOR_HUGE_PAGES.store(false, Ordering::Relaxed);
}

/// Asks Linux to back a large allocation with huge pages, which spares most TLB misses.
///
/// It works best before the memory is first written. Elsewhere it does nothing.
#[cfg_attr(not(all(feature = "std", target_os = "linux")), allow(unused_variables, clippy::ptr_arg))]
pub fn advise_huge_pages<T>(allocation: &Vec<T>) {
    #[cfg(all(feature = "std", target_os = "linux"))]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let start = allocation.as_ptr().cast::<u8>();
        let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
        let bytes = (allocation.capacity() * size_of::<T>()).saturating_sub(skipped);
        if bytes >= HUGE_PAGE && ASKS_FOR_HUGE_PAGES.load(Ordering::Relaxed) {
            let first = start.wrapping_add(skipped).cast_mut().cast();
            // SAFETY: the range lies inside the allocation, and this advice changes no contents.
            // A refusal only leaves the pages small.
            unsafe { libc::madvise(first, bytes - bytes % HUGE_PAGE, libc::MADV_HUGEPAGE) };
        }
    }
}

/// Starts loading the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(all(target_arch = "x86", target_feature = "sse"))]
    use core::arch::x86::{_MM_HINT_T0, _mm_prefetch};
    #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
    use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

    #[cfg(target_feature = "sse")]
    // SAFETY: SSE is enabled for this target, and a prefetch never faults.
    unsafe {
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: PRFM is in the base instruction set, never faults and changes no state.
    unsafe {
        core::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

/// [`prefetch`], for a line that is about to be written and that another core may hold.
#[cfg(feature = "std")]
#[inline(always)]
pub fn prefetch_to_write<T>(address: *const T) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    {
        static HAS_PREFETCHW: std::sync::LazyLock<bool> =
            std::sync::LazyLock::new(|| core::arch::x86_64::__cpuid(0x8000_0001).ecx & 1 << 8 != 0);
        if *HAS_PREFETCHW {
            // SAFETY: the CPU has the instruction, and a prefetch never faults and changes no state.
            unsafe { core::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags)) };
            return;
        }
    }
    prefetch(address);
}
