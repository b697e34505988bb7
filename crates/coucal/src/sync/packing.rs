//! Converting a semi-sorted table, which threads cannot share, to the packed layout.

use coucal_core::codec::Codec;
use coucal_core::engine;
use coucal_core::error::OutOfMemory;
use coucal_core::packed::Packed;
use coucal_core::table::Table;

use crate::table::codecs::{AnyCodec, with_codec};

/// The same entries in the same buckets, in the packed layout.
pub(crate) fn into_packed(table: Table) -> Result<Table, OutOfMemory> {
    let geometry = table.geometry().packed();
    if geometry == table.geometry() {
        return Ok(table);
    }
    let mut packed = Table::zeroed(geometry)?;
    with_codec!(AnyCodec::new(table.geometry()), |codec| {
        for bucket in (0..geometry.buckets()).map(|bucket| bucket as u32) {
            for home in engine::entries(codec, table.bytes(), bucket) {
                Packed(geometry).replace(packed.bytes_mut(), bucket, 0, home.fingerprint);
            }
        }
    });
    Ok(packed)
}
