//! The choice of scalar codec for a geometry.

use coucal_core::codec::Codec;
use coucal_core::geometry::{Encoding, Geometry};
use coucal_core::packed::{Packed, PackedPairs, PackedWord};
use coucal_semisort::{SemiSorted, SemiSortedWord};
use coucal_simd::SupportedBackend;

/// The fastest codec for a packed geometry. All three read and write the same bits.
#[derive(Clone, Copy)]
pub(crate) enum PackedCodec {
    Word(PackedWord),
    Pairs(PackedPairs),
    General(Packed),
}

impl PackedCodec {
    #[inline]
    pub(crate) fn new(geometry: Geometry) -> Self {
        let fast = PackedWord::new(geometry).map(Self::Word).or_else(|| PackedPairs::new(geometry).map(Self::Pairs));
        fast.unwrap_or(Self::General(Packed(geometry)))
    }
}

/// The fastest codec for any geometry.
#[derive(Clone, Copy)]
pub(crate) enum AnyCodec {
    Packed(PackedCodec),
    /// The width for the default rate has code of its own.
    SemiSorted13(SemiSortedWord<13>),
    SemiSortedWord(SemiSortedWord<0>),
    SemiSorted(SemiSorted<false>),
}

impl AnyCodec {
    #[inline]
    pub(crate) fn new(geometry: Geometry) -> Self {
        match geometry.shape().encoding() {
            Encoding::Packed => Self::Packed(PackedCodec::new(geometry)),
            Encoding::SemiSorted => SemiSortedWord::new(geometry)
                .map(Self::SemiSorted13)
                .or_else(|| SemiSortedWord::new(geometry).map(Self::SemiSortedWord))
                .unwrap_or(Self::SemiSorted(SemiSorted(geometry))),
        }
    }
}

/// Evaluates `$body` with `$codec` bound to the codec inside a [`PackedCodec`], so that it is compiled for each.
macro_rules! with_packed_codec {
    ($packed:expr, |$codec:ident| $body:expr) => {
        match $packed {
            $crate::table::codecs::PackedCodec::Word($codec) => $body,
            $crate::table::codecs::PackedCodec::Pairs($codec) => $body,
            $crate::table::codecs::PackedCodec::General($codec) => $body,
        }
    };
}

/// The same for an [`AnyCodec`].
macro_rules! with_codec {
    ($any:expr, |$codec:ident| $body:expr) => {
        match $any {
            $crate::table::codecs::AnyCodec::Packed(packed) => {
                $crate::table::codecs::with_packed_codec!(packed, |$codec| $body)
            }
            $crate::table::codecs::AnyCodec::SemiSorted13($codec) => $body,
            $crate::table::codecs::AnyCodec::SemiSortedWord($codec) => $body,
            $crate::table::codecs::AnyCodec::SemiSorted($codec) => $body,
        }
    };
}

pub(crate) use {with_codec, with_packed_codec};

/// Runs a batch of updates. Only for the default codec is it compiled a second time, with BMI2 instructions.
///
/// Inlining is not forced, so that an unoptimised build does not put the locals of every codec in one frame.
#[inline]
pub(crate) fn run_updates<C: Codec, R>(_codec: C, backend: SupportedBackend, work: impl FnOnce() -> R) -> R {
    if C::IS_DEFAULT { backend.run_scalar(work) } else { work() }
}
