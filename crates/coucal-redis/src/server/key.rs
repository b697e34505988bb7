//! The key that a command names, and the value under it.

use std::cell::Cell;
use std::ffi::c_int;

use coucal_redis_value::{Loading, Value};
use redis_module::raw;

use super::persistence::TYPE;
use super::{Call, Refusal};

const HALF_LOADED: &str = "ERR the filter is only partly loaded; send its other chunks with LOADCHUNK, or DEL it";

/// What a key of our type holds.
#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "it is boxed already, and nearly always whole")]
pub enum Stored {
    Whole(Value),
    Partial(Loading),
}

/// A call has at most one of these at a time, so the value that this lends has no other borrower.
pub struct OpenKey<'a> {
    /// Null for a missing key that was opened to read.
    key: *mut raw::RedisModuleKey,
    is_open: &'a Cell<bool>,
    is_writable: bool,
}

impl Call<'_> {
    fn open(&self, mode: u32) -> OpenKey<'_> {
        assert!(!self.key_is_open.replace(true), "the key is open already");
        // SAFETY: the context and the key's name are this call's.
        let key = unsafe { api!(RedisModule_OpenKey(self.context, self.key.0, mode as c_int)) };
        OpenKey { key, is_open: &self.key_is_open, is_writable: mode & raw::REDISMODULE_WRITE != 0 }
    }

    pub fn key_to_read(&self) -> OpenKey<'_> {
        self.open(raw::REDISMODULE_READ)
    }

    pub fn key_to_write(&self) -> OpenKey<'_> {
        self.open(raw::REDISMODULE_READ | raw::REDISMODULE_WRITE)
    }
}

impl OpenKey<'_> {
    /// What the key holds, if it exists.
    pub fn stored(&mut self) -> Result<Option<&mut Stored>, Refusal> {
        // SAFETY: these functions take a null key as a missing one. A value of our type is a boxed `Stored`.
        unsafe {
            if api!(RedisModule_KeyType(self.key)) == raw::REDISMODULE_KEYTYPE_EMPTY as c_int {
                Ok(None)
            } else if api!(RedisModule_ModuleTypeGetType(self.key)) == *TYPE.raw_type.borrow() {
                Ok(api!(RedisModule_ModuleTypeGetValue(self.key)).cast::<Stored>().as_mut())
            } else {
                Err(Refusal::WrongType)
            }
        }
    }

    /// The filter, if the key exists. One that is partly loaded must never answer.
    pub fn value(&mut self) -> Result<Option<&mut Value>, Refusal> {
        match self.stored()? {
            Some(Stored::Whole(value)) => Ok(Some(value)),
            Some(Stored::Partial(_)) => Err(HALF_LOADED.into()),
            None => Ok(None),
        }
    }

    /// [`value`](Self::value), for the commands that take a key of another type as missing.
    pub fn value_if_ours(&mut self) -> Result<Option<&mut Value>, Refusal> {
        match self.value() {
            Err(Refusal::WrongType) => Ok(None),
            outcome => outcome,
        }
    }

    /// Stores a value under a key that was opened to write. A value of ours is replaced in place, which keeps its expiry.
    pub fn set(&mut self, stored: Stored) {
        assert!(self.is_writable, "the key was opened to read");
        if let Ok(Some(old)) = self.stored() {
            *old = stored;
            return;
        }
        let value = Box::into_raw(Box::new(stored)).cast();
        // SAFETY: the server takes the box, and hands it back to our type's `free`.
        unsafe { api!(RedisModule_ModuleTypeSetValue(self.key, *TYPE.raw_type.borrow(), value)) };
    }
}

impl Drop for OpenKey<'_> {
    fn drop(&mut self) {
        self.is_open.set(false);
        // SAFETY: the key is open or null, and is not used again.
        unsafe { api!(RedisModule_CloseKey(self.key)) }
    }
}
