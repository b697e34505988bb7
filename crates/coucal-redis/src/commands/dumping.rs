//! CF.SCANDUMP and CF.LOADCHUNK.

use coucal_redis_value::{ChunkError, Loading};

use super::{EXISTS, NOT_FOUND};
use crate::config;
use crate::server::{Call, Refusal, Stored};

const INVALID_POSITION: &str = "Invalid position";

pub fn scan_dump(call: &Call<'_>) -> Result<(), Refusal> {
    let cursor: i64 = call.arguments[0].parse().filter(|&cursor| cursor >= 0).ok_or(INVALID_POSITION)?;
    let next = call.key_to_read().value()?.ok_or(NOT_FOUND)?.chunk(cursor).map_err(|error| error.to_string())?;
    call.reply_array(2);
    call.reply_integer(next.as_ref().map_or(0, |&(cursor, _)| cursor));
    call.reply_bytes(next.as_ref().map(|(_, chunk)| chunk.as_slice()));
    Ok(())
}

pub fn load_chunk(call: &Call<'_>) -> Result<(), Refusal> {
    let cursor: i64 = call.arguments[0].parse().filter(|&cursor| cursor != 0).ok_or(INVALID_POSITION)?;
    let (chunk, mut key) = (call.arguments[1].bytes(), call.key_to_write());
    let limit = config::memory_limit(call.is_replay()).map(i64::cast_unsigned);
    let replacement = match (cursor, key.stored()?) {
        (1, None) => Loading::begin(chunk).map(|loading| Some(Stored::Partial(loading))),
        (1, Some(_)) => return Err(EXISTS.into()),
        (_, None) => return Err(NOT_FOUND.into()),
        (_, Some(Stored::Whole(_))) => Err(ChunkError::Misplaced),
        (_, Some(Stored::Partial(loading))) => {
            loading.accept(cursor, chunk, limit).map(|whole| whole.map(Stored::Whole))
        }
    };
    if let Some(stored) = replacement.map_err(|error| error.to_string())? {
        key.set(stored);
    }
    call.propagate(c"COUCAL.LOADCHUNK", [call.arguments[0].bytes(), chunk]);
    call.reply_status(c"OK");
    Ok(())
}
