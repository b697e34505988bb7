//! The backends, and which of them this CPU runs.

use core::fmt;

use coucal_core::error::BuildError;

/// An instruction set for batch lookups. All backends give the same answers and the same bytes.
///
/// ```
/// use coucal::{Backend, CuckooFilter};
///
/// for backend in Backend::available() {
///     let filter = CuckooFilter::builder().capacity(1000).backend(backend).build()?;
///     println!("{}", filter.backend()); // scalar, sse2, avx2, avx512 or neon
/// }
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// Portable code for any CPU.
    Scalar,
    /// 128-bit vectors, on every x86-64 CPU.
    Sse2,
    /// 256-bit vectors, on x86 CPUs that have them.
    Avx2,
    /// 512-bit vectors, on x86-64 CPUs with AVX-512 F, DQ, BW and VL. Large tables and batches
    /// under 32 keys still use 256-bit vectors, which are no slower there.
    Avx512,
    /// 128-bit vectors, on 64-bit ARM.
    Neon,
}

#[cfg(all(target_feature = "sse2", feature = "std"))]
macro_rules! x86_has {
    ($($feature:tt),*) => { $(std::is_x86_feature_detected!($feature))&&* };
}

#[cfg(not(all(target_feature = "sse2", feature = "std")))]
macro_rules! x86_has {
    ($($feature:tt),*) => { cfg!(all($(target_feature = $feature),*)) };
}

/// Of the CPUs before Zen 5, only Tiger Lake has VP2INTERSECT.
#[inline]
fn is_like_zen5() -> bool {
    x86_has!("avx512vp2intersect")
}

/// The size up to which 512-bit lookups with no prefetching beat 256-bit ones with it.
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[inline]
pub(crate) fn largest_avx512_table() -> usize {
    if is_like_zen5() { 4 << 20 } else { coucal_core::batch::PREFETCH_ABOVE_BYTES }
}

impl Backend {
    /// The backends that this CPU runs, narrowest first.
    ///
    /// Without the `std` feature the CPU cannot be asked, and AVX2 and AVX-512 are listed only if the build enables them.
    pub fn available() -> impl Iterator<Item = Self> + Clone {
        [Self::Scalar, Self::Sse2, Self::Avx2, Self::Avx512, Self::Neon]
            .into_iter()
            .filter(|backend| backend.runs_here())
    }

    /// The fastest backend that this CPU runs. Filters use it unless they are told otherwise.
    ///
    /// It is [`Avx512`](Self::Avx512) only on CPUs like AMD's Zen 5, where that was measured to
    /// beat AVX2 clearly. On Skylake it did not, and other CPUs have not been measured.
    pub fn detect() -> Self {
        Self::available().filter(|&backend| backend != Self::Avx512 || is_like_zen5()).last().unwrap_or(Self::Scalar)
    }

    fn runs_here(self) -> bool {
        match self {
            Self::Scalar => true,
            Self::Sse2 => cfg!(target_feature = "sse2"),
            Self::Avx2 => x86_has!("avx2"),
            Self::Avx512 => {
                cfg!(target_arch = "x86_64") && x86_has!("avx2", "avx512f", "avx512dq", "avx512bw", "avx512vl")
            }
            Self::Neon => cfg!(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little")),
        }
    }

    pub(crate) fn checked(self) -> Result<Self, BuildError> {
        if self.runs_here() { Ok(self) } else { Err(BuildError::BackendUnavailable(self.name())) }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            Self::Sse2 => "sse2",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Neon => "neon",
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
