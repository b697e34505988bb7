//! On which CPUs an instruction that they have is also the faster choice.

use coucal_core::memory::PREFETCH_ABOVE_BYTES;

/// The family of an AMD CPU, or of a Hygon, which is a Zen too.
#[cfg(any(avx512, pdep))]
#[inline]
fn amd_family() -> Option<u32> {
    use core::arch::x86_64::__cpuid;
    use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

    // CPUID takes microseconds in a virtual machine, so its answer is kept. Zero means not asked yet, and 1 another maker.
    static FAMILY: AtomicU32 = AtomicU32::new(0);
    #[cold]
    fn ask() {
        let (is_amd, signature) = (matches!(&__cpuid(0).ebx.to_le_bytes(), b"Auth" | b"Hygo"), __cpuid(1).eax);
        FAMILY.store(if is_amd { (signature >> 8 & 0xf) + (signature >> 20 & 0xff) } else { 1 }, Relaxed);
    }
    if FAMILY.load(Relaxed) == 0 {
        ask();
    }
    Some(FAMILY.load(Relaxed)).filter(|&family| family != 1)
}

/// Before Zen 3 (family 0x19), AMD runs `pdep` in microcode, a bit at a time.
#[cfg(pdep)]
#[inline]
pub(crate) fn has_fast_pdep() -> bool {
    amd_family().is_none_or(|family| family >= 0x19)
}

/// Whether the CPU is AMD's Zen 5 (family 0x1A) or later. Ask only on a CPU that has AVX-512.
#[cfg(avx512)]
pub(crate) fn prefers_avx512() -> bool {
    amd_family().is_some_and(|family| family >= 0x1A)
}

#[cfg(not(avx512))]
pub(crate) fn prefers_avx512() -> bool {
    false
}

/// The size up to which 512-bit lookups with no prefetching beat 256-bit ones with it.
pub(crate) fn largest_avx512_table() -> usize {
    if prefers_avx512() { 4 << 20 } else { PREFETCH_ABOVE_BYTES }
}
