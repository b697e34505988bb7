//! The choice of scalar codec for a geometry.

/// What [`with_codec!`](crate::with_codec) needs from other crates.
#[doc(hidden)]
pub mod exports {
    pub use coucal_core::geometry::Layout;
    pub use coucal_core::packed::{Packed, PackedWord};
    pub use coucal_semisort::SemiSorted;
}

/// Evaluates `$body` with `$codec` bound to the fastest codec for a geometry.
#[macro_export]
macro_rules! with_codec {
    ($geometry:expr, |$codec:ident| $body:expr) => {{
        use $crate::exports::{Layout, Packed, PackedWord, SemiSorted};
        let geometry = $geometry;
        if let Some($codec) = PackedWord::new(geometry) {
            $body
        } else if geometry.shape().layout() == Layout::Packed {
            let $codec = Packed(geometry);
            $body
        } else if geometry.shape().is_standard() {
            let $codec = SemiSorted::<true>(geometry);
            $body
        } else {
            let $codec = SemiSorted::<false>(geometry);
            $body
        }
    }};
}
