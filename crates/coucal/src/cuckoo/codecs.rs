//! The choice of scalar codec for a geometry.

use coucal_core::geometry::{Encoding, Geometry};
use coucal_core::packed::{Packed, PackedPairs, PackedWord};
use coucal_semisort::SemiSorted;

/// The fastest codec for a geometry. All codecs for one layout read and write the same bits.
#[derive(Clone, Copy)]
pub(crate) enum AnyCodec {
    PackedWord(PackedWord),
    PackedPairs(PackedPairs),
    Packed(Packed),
    SemiSortedStandard(SemiSorted<true>),
    SemiSorted(SemiSorted<false>),
}

impl AnyCodec {
    #[inline(always)]
    pub(crate) fn new(geometry: Geometry) -> Self {
        match geometry.shape().encoding() {
            Encoding::Packed => PackedWord::new(geometry)
                .map(Self::PackedWord)
                .or_else(|| PackedPairs::new(geometry).map(Self::PackedPairs))
                .unwrap_or(Self::Packed(Packed(geometry))),
            Encoding::SemiSorted if geometry.shape().is_standard() => Self::SemiSortedStandard(SemiSorted(geometry)),
            Encoding::SemiSorted => Self::SemiSorted(SemiSorted(geometry)),
        }
    }
}

/// Evaluates `$body` with `$codec` bound to the codec inside an [`AnyCodec`], so that it is compiled for each.
macro_rules! with_codec {
    ($any:expr, |$codec:ident| $body:expr) => {
        match $any {
            $crate::cuckoo::codecs::AnyCodec::PackedWord($codec) => $body,
            $crate::cuckoo::codecs::AnyCodec::PackedPairs($codec) => $body,
            $crate::cuckoo::codecs::AnyCodec::Packed($codec) => $body,
            $crate::cuckoo::codecs::AnyCodec::SemiSortedStandard($codec) => $body,
            $crate::cuckoo::codecs::AnyCodec::SemiSorted($codec) => $body,
        }
    };
}
pub(crate) use with_codec;
