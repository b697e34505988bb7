//! CF.DEL and CF.COMPACT.

use super::adding;
use crate::server::{Call, Refusal};

pub fn delete(call: &Call<'_>) -> Result<(), Refusal> {
    let (item, mut key) = (call.arguments[0].bytes(), call.key_to_write());
    let value = key.value_if_ours()?.ok_or("Not found")?;
    if value.filter().kind().expires() {
        return Err("ERR a filter with a WINDOW cannot delete items; they leave by themselves".into());
    }
    let removed = value.delete(item);
    if removed {
        call.propagate(c"COUCAL.DEL", [item]);
    }
    call.reply_flag(removed);
    Ok(())
}

pub fn compact(call: &Call<'_>) -> Result<(), Refusal> {
    let mut key = call.key_to_write();
    let value = key.value_if_ours()?.ok_or("Cuckoo filter was not found")?;
    if value.filter().kind().expires() {
        // Any write frees the tables that have expired.
        drop(key);
        adding::add_items(call, (None, adding::Timing::default()), &[], false)?;
    } else {
        value.compact();
        call.propagate(c"COUCAL.COMPACT", []);
    }
    call.reply_status(c"OK");
    Ok(())
}
