//! CF.DEL and CF.COMPACT.

use crate::server::{Call, Refusal};

pub fn delete(call: &Call<'_>) -> Result<(), Refusal> {
    let item = call.arguments[0].bytes();
    let removed = call.key_to_write().value_if_ours()?.ok_or("Not found")?.delete(item);
    if removed {
        call.propagate(c"COUCAL.DEL", [item]);
    }
    call.reply_flag(removed);
    Ok(())
}

pub fn compact(call: &Call<'_>) -> Result<(), Refusal> {
    call.key_to_write().value_if_ours()?.ok_or("Cuckoo filter was not found")?.compact();
    call.propagate(c"COUCAL.COMPACT", []);
    call.reply_status(c"OK");
    Ok(())
}
