//! On which CPUs, and for which tables, 512-bit vectors beat 256-bit ones.

use coucal_core::memory::PREFETCH_ABOVE_BYTES;

/// Whether the CPU is AMD's Zen 5 (family 0x1A) or later. Ask only on a CPU that has AVX-512.
#[cfg(avx512)]
pub(crate) fn prefers_avx512() -> bool {
    use core::arch::x86_64::__cpuid;
    use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

    // CPUID takes microseconds in a virtual machine, so its answer is kept. Zero means not asked yet.
    static AMD_FAMILY: AtomicU32 = AtomicU32::new(0);
    if AMD_FAMILY.load(Relaxed) == 0 {
        let (is_amd, signature) = (__cpuid(0).ebx.to_le_bytes() == *b"Auth", __cpuid(1).eax);
        AMD_FAMILY.store(if is_amd { (signature >> 8 & 0xf) + (signature >> 20 & 0xff) } else { 1 }, Relaxed);
    }
    AMD_FAMILY.load(Relaxed) >= 0x1A
}

#[cfg(not(avx512))]
pub(crate) fn prefers_avx512() -> bool {
    false
}

/// The size up to which 512-bit lookups with no prefetching beat 256-bit ones with it.
pub(crate) fn largest_avx512_table() -> usize {
    if prefers_avx512() { 4 << 20 } else { PREFETCH_ABOVE_BYTES }
}
