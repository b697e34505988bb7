//! The backends, and which of them this CPU runs.

use core::fmt;

use crate::lanes::{self, Job};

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

#[cfg(target_feature = "sse2")]
cpufeatures::new!(has_avx2, "avx2");
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
cpufeatures::new!(has_avx512, "avx2", "avx512f", "avx512dq", "avx512bw", "avx512vl");

impl Backend {
    const ALL: [Self; 5] = [Self::Scalar, Self::Sse2, Self::Avx2, Self::Avx512, Self::Neon];

    /// The backends that this CPU runs, narrowest first.
    pub fn available() -> impl Iterator<Item = Self> + Clone {
        Self::ALL.into_iter().filter(|&backend| SupportedBackend::new(backend).is_ok())
    }

    /// The fastest backend that this CPU runs. Filters use it unless they are told otherwise.
    ///
    /// It is [`Avx512`](Self::Avx512) only on AMD's Zen 5 and later, where that was measured to beat AVX2 clearly.
    pub fn detect() -> Self {
        SupportedBackend::detect().backend()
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

/// The vectors that this target compiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Vector {
    Scalar,
    #[cfg(target_feature = "sse2")]
    Sse2,
    #[cfg(target_feature = "sse2")]
    Avx2,
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    Avx512,
    #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
    Neon,
}

/// A backend that this CPU runs. Holding one is the proof of that, which makes [`run`](Self::run) safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SupportedBackend {
    backend: Backend,
    vector: Vector,
}

impl SupportedBackend {
    /// Checks that this CPU runs a backend. The error is the backend's name.
    pub fn new(backend: Backend) -> Result<Self, &'static str> {
        // Each backend has an arm for the targets that compile it and one for the rest, so that none can be left out.
        let vector = match backend {
            Backend::Scalar => Some(Vector::Scalar),
            #[cfg(target_feature = "sse2")]
            Backend::Sse2 => Some(Vector::Sse2),
            #[cfg(target_feature = "sse2")]
            Backend::Avx2 => has_avx2::get().then_some(Vector::Avx2),
            #[cfg(not(target_feature = "sse2"))]
            Backend::Sse2 | Backend::Avx2 => None,
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Backend::Avx512 => has_avx512::get().then_some(Vector::Avx512),
            #[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
            Backend::Avx512 => None,
            #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
            Backend::Neon => Some(Vector::Neon),
            #[cfg(not(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little")))]
            Backend::Neon => None,
        };
        vector.map(|vector| Self { backend, vector }).ok_or(backend.name())
    }

    /// See [`Backend::detect`].
    pub fn detect() -> Self {
        let supported = Backend::ALL.into_iter().filter_map(|backend| Self::new(backend).ok());
        let mut worthwhile = supported.filter(|each| each.backend != Backend::Avx512 || crate::cpu::prefers_avx512());
        worthwhile.next_back().unwrap_or(Self { backend: Backend::Scalar, vector: Vector::Scalar })
    }

    /// Which backend this is.
    pub fn backend(self) -> Backend {
        self.backend
    }

    /// AVX2 in place of AVX-512, for work that wider vectors do not speed up. Other backends stay as they are.
    #[inline(always)]
    pub(crate) fn at_most_256_bits(self) -> Self {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        if self.vector == Vector::Avx512 {
            return Self { vector: Vector::Avx2, ..self };
        }
        self
    }

    /// Runs a job, compiled for this backend's instructions.
    #[inline(always)]
    pub(crate) fn run<J: Job>(self, job: J) -> J::Output {
        match self.vector {
            Vector::Scalar => lanes::run::<u64, J>(job),
            #[cfg(target_feature = "sse2")]
            Vector::Sse2 => lanes::run::<lanes::Baseline, J>(job),
            #[cfg(target_feature = "sse2")]
            // SAFETY: `new` saw that the CPU has AVX2, which its check for AVX-512 includes.
            Vector::Avx2 => unsafe { lanes::avx2::run(job) },
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            // SAFETY: `new` saw that the CPU has these parts of AVX-512.
            Vector::Avx512 => unsafe { lanes::avx512::run(job) },
            #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
            Vector::Neon => lanes::run::<lanes::Baseline, J>(job),
        }
    }
}
