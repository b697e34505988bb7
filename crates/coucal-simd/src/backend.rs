//! The backends, and which of them this CPU runs.

use core::fmt;
use core::str::FromStr;

use crate::lanes::{self, Job};

/// An instruction set for batches. All backends give the same answers and the same bytes.
///
/// ```
/// use coucal::{Backend, CuckooFilter};
///
/// for backend in Backend::available() {
///     let filter = CuckooFilter::builder().capacity(1000).backend(backend).build()?;
///     println!("{}", filter.backend()); // scalar, sse2, avx2, avx512, neon or simd128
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
    /// 128-bit vectors, in WebAssembly that is built with `-C target-feature=+simd128`.
    Simd128,
}

#[cfg(sse2)]
cpufeatures::new!(has_avx2, "avx2");
#[cfg(sse2)]
cpufeatures::new!(has_bit_instructions, "bmi1", "bmi2", "popcnt");
#[cfg(avx512)]
cpufeatures::new!(has_avx512, "avx2", "avx512f", "avx512dq", "avx512bw", "avx512vl");

impl Backend {
    const ALL: [Self; 6] = [Self::Scalar, Self::Sse2, Self::Avx2, Self::Avx512, Self::Neon, Self::Simd128];

    /// The backends that this CPU runs, narrowest first.
    pub fn available() -> impl Iterator<Item = Self> + Clone {
        Self::ALL.into_iter().filter(|&backend| SupportedBackend::new(backend).is_ok())
    }

    /// The fastest backend that this CPU runs. Filters use it unless they are told otherwise.
    ///
    /// It is [`Avx512`](Self::Avx512) only on AMD's Zen 5 and later, where that was measured to beat AVX2 clearly.
    ///
    /// With the `std` feature, the environment variable `COUCAL_BACKEND` overrides the choice. It is read
    /// once. A value that names no backend, or one that this CPU cannot run, is ignored: every backend gives
    /// the same answers, so it is no reason to stop a program.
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
            Self::Simd128 => "simd128",
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Reads a backend's name in either case, whether or not this CPU runs it.
impl FromStr for Backend {
    type Err = ParseBackendError;

    fn from_str(name: &str) -> Result<Self, ParseBackendError> {
        Self::ALL
            .into_iter()
            .find(|backend| backend.name().eq_ignore_ascii_case(name.trim()))
            .ok_or(ParseBackendError(()))
    }
}

/// The text is not the name of a [`Backend`].
///
/// ```
/// assert_eq!("sse2".parse(), Ok(coucal::Backend::Sse2));
/// assert!("sse".parse::<coucal::Backend>().unwrap_err().to_string().contains("sse2"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParseBackendError(());

impl fmt::Display for ParseBackendError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("not the name of a backend; the names are")?;
        Backend::ALL.iter().try_for_each(|backend| write!(f, " {backend}"))
    }
}

impl core::error::Error for ParseBackendError {}

/// A backend that this CPU runs. Holding one is the proof of that, which makes running its code safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SupportedBackend {
    backend: Backend,
    /// Whether the backend is AVX2 or wider, and the CPU also has BMI1, BMI2 and POPCNT. Some virtual machines hide those.
    #[cfg(sse2)]
    has_bit_instructions: bool,
}

impl SupportedBackend {
    /// Checks that this CPU runs a backend. The error is the backend's name.
    pub fn new(backend: Backend) -> Result<Self, &'static str> {
        let is_supported = match backend {
            Backend::Scalar => true,
            Backend::Sse2 => cfg!(sse2),
            Backend::Neon => cfg!(neon),
            Backend::Simd128 => cfg!(simd128),
            #[cfg(sse2)]
            // Under Miri, detection finds nothing, not even what the build has enabled.
            Backend::Avx2 => cfg!(target_feature = "avx2") || has_avx2::get(),
            #[cfg(avx512)]
            Backend::Avx512 => has_avx512::get(),
            #[cfg(not(avx512))]
            _ => false,
        };
        if !is_supported {
            return Err(backend.name());
        }
        Ok(Self {
            backend,
            #[cfg(sse2)]
            has_bit_instructions: matches!(backend, Backend::Avx2 | Backend::Avx512) && has_bit_instructions::get(),
        })
    }

    /// See [`Backend::detect`].
    pub fn detect() -> Self {
        #[cfg(feature = "std")]
        {
            static DETECTED: std::sync::OnceLock<SupportedBackend> = std::sync::OnceLock::new();
            let named = || Self::new(std::env::var("COUCAL_BACKEND").ok()?.parse().ok()?).ok();
            *DETECTED.get_or_init(|| named().unwrap_or_else(Self::fastest))
        }
        #[cfg(not(feature = "std"))]
        Self::fastest()
    }

    fn fastest() -> Self {
        let supported = Backend::ALL.into_iter().filter_map(|backend| Self::new(backend).ok());
        let mut worthwhile = supported.filter(|each| each.backend != Backend::Avx512 || crate::cpu::prefers_avx512());
        worthwhile.next_back().expect("every CPU runs the scalar backend")
    }

    /// Which backend this is.
    pub fn backend(self) -> Backend {
        self.backend
    }

    /// AVX2 in place of AVX-512, for work that wider vectors do not speed up. Other backends stay as they are.
    #[inline(always)]
    pub(crate) fn at_most_256_bits(mut self) -> Self {
        // The check for AVX-512 includes AVX2.
        if self.backend == Backend::Avx512 {
            self.backend = Backend::Avx2;
        }
        self
    }

    /// Runs scalar code, with the CPU's bit instructions if this backend has them. Mark `work` as `#[inline(always)]`.
    #[inline(always)]
    pub fn run_scalar<R>(self, work: impl FnOnce() -> R) -> R {
        #[cfg(sse2)]
        if self.has_bit_instructions {
            // SAFETY: `new` saw that the CPU has AVX2 and the bit instructions.
            return unsafe { lanes::avx2::run_scalar(work) };
        }
        work()
    }

    /// Runs a job that is mostly scalar work, which gains more from BMI2 than from the widest vectors.
    #[inline(always)]
    pub(crate) fn run_with_bit_instructions<J: Job>(self, job: J) -> J::Output {
        #[cfg(sse2)]
        if self.has_bit_instructions {
            // SAFETY: `new` saw that the CPU has AVX2 and the bit instructions.
            return unsafe { lanes::avx2::run_with_bit_instructions(job) };
        }
        self.run_on_baseline(job)
    }

    /// Whether the CPU has AVX2, BMI1, BMI2 and POPCNT, and this backend may use them.
    #[cfg(pdep)]
    #[inline(always)]
    pub(crate) fn has_bit_instructions(self) -> bool {
        self.has_bit_instructions
    }

    /// [`run`](Self::run) with AVX2 in place of AVX-512, for which the job is then not compiled at all.
    #[inline(always)]
    pub(crate) fn run_on_at_most_256_bits<J: Job>(self, job: J) -> J::Output {
        #[cfg(sse2)]
        if matches!(self.backend, Backend::Avx2 | Backend::Avx512) {
            // SAFETY: `new` saw that the CPU has AVX2, which its check for AVX-512 includes.
            return unsafe { lanes::avx2::run(job) };
        }
        self.run_on_baseline(job)
    }

    #[inline(always)]
    fn run_on_baseline<J: Job>(self, job: J) -> J::Output {
        if self.backend == Backend::Scalar { lanes::run::<u64, J>(job) } else { lanes::run::<lanes::Baseline, J>(job) }
    }

    /// Runs a job, compiled for this backend's instructions.
    #[inline(always)]
    pub(crate) fn run<J: Job>(self, job: J) -> J::Output {
        #[cfg(avx512)]
        if self.backend == Backend::Avx512 {
            // SAFETY: `new` saw that the CPU has these parts of AVX-512.
            return unsafe { lanes::avx512::run(job) };
        }
        self.run_on_at_most_256_bits(job)
    }
}
