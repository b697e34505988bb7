//! Our data type: how the server saves, loads, copies, measures and frees a value.
//!
//! In every callback, `value` is a boxed `Stored` that this module gave the server.

use std::ffi::{c_int, c_longlong, c_void};
use std::ptr;

use coucal::Filter;
use coucal_redis_value::{BEGIN, Loading};
use redis_module::ContextFlags;
use redis_module::native_types::RedisType;
use redis_module::raw::{self, RedisModuleIO, RedisModuleString};

use super::Stored;
use crate::config;

/// RDB files name the type and this version, so neither may change.
const ENCODING: c_int = 1;

pub(super) static TYPE: RedisType = RedisType::new(
    "coucal-CF",
    ENCODING,
    raw::RedisModuleTypeMethods {
        version: raw::REDISMODULE_TYPE_METHOD_VERSION as u64,
        rdb_load: Some(rdb_load),
        rdb_save: Some(rdb_save),
        aof_rewrite: Some(aof_rewrite),
        mem_usage: Some(memory_usage),
        digest: Some(digest),
        free: Some(free),
        free_effort: Some(free_effort),
        copy: Some(copy),
        // SAFETY: the other fields are optional functions and a set of flags, for which zero is none.
        ..unsafe { std::mem::zeroed() }
    },
);

/// Hands over the pairs that CF.LOADCHUNK would need after the first, to make the value again.
///
/// # Safety
/// See the module's comment.
unsafe fn each_chunk(value: *mut c_void, mut take: impl FnMut(i64, &[u8])) {
    // SAFETY: the caller's.
    match unsafe { &*value.cast::<Stored>() } {
        Stored::Whole(value) => value.chunks().for_each(|(cursor, chunk)| take(cursor, &chunk)),
        Stored::Partial(loading) => loading.chunks().for_each(|(cursor, chunk)| take(cursor, &chunk)),
    }
}

unsafe extern "C" fn rdb_save(io: *mut RedisModuleIO, value: *mut c_void) {
    let save = |cursor: i64, chunk: &[u8]| {
        raw::save_signed(io, cursor);
        raw::save_slice(io, chunk);
    };
    // SAFETY: see the module's comment.
    unsafe { each_chunk(value, save) };
    raw::save_signed(io, 0);
}

/// The memory limit for a value that is being read. Only a client's RESTORE has one.
///
/// What a restart or a primary brings was accepted before. In a cluster, RESTORE is how keys are resharded.
fn restore_limit() -> Option<u64> {
    // SAFETY: with no context, this gives the flags that describe the whole server.
    let flags = ContextFlags::from_bits_truncate(unsafe { api!(RedisModule_GetContextFlags(ptr::null_mut())) });
    let unlimited = ContextFlags::LOADING | ContextFlags::ASYNC_LOADING | ContextFlags::SLAVE | ContextFlags::CLUSTER;
    config::memory_limit(flags.intersects(unlimited)).map(i64::cast_unsigned)
}

/// RESTORE brings any bytes here, so they get all the checks of CF.LOADCHUNK.
fn load(io: *mut RedisModuleIO, encoding: c_int) -> Result<Stored, String> {
    if encoding != ENCODING {
        return Err(format!("its encoding, {encoding}, is from another release"));
    }
    let (mut stored, limit) = (Stored::Partial(Loading::default()), restore_limit());
    loop {
        let cursor = raw::load_signed(io).map_err(|error| error.to_string())?;
        if cursor == 0 {
            return Ok(stored);
        }
        let Stored::Partial(loading) = &mut stored else { return Err("a chunk follows its end".to_owned()) };
        let chunk = raw::load_string_buffer(io).map_err(|error| error.to_string())?;
        if let Some(value) = loading.accept(cursor, chunk.as_ref(), limit).map_err(|error| error.to_string())? {
            stored = Stored::Whole(value);
        }
    }
}

unsafe extern "C" fn rdb_load(io: *mut RedisModuleIO, encoding: c_int) -> *mut c_void {
    load(io, encoding).map(|stored| Box::into_raw(Box::new(stored)).cast()).unwrap_or_else(|cause| {
        redis_module::logging::log_warning(format!("cannot load a filter: {}", cause.replace('%', "")));
        ptr::null_mut()
    })
}

unsafe extern "C" fn aof_rewrite(io: *mut RedisModuleIO, key: *mut RedisModuleString, value: *mut c_void) {
    let emit = |cursor: c_longlong, chunk: &[u8]| {
        // SAFETY: the format takes a string, a number, and a buffer with its length.
        unsafe {
            api!(RedisModule_EmitAOF(
                io,
                c"COUCAL.LOADCHUNK".as_ptr(),
                c"slb".as_ptr(),
                key,
                cursor,
                chunk.as_ptr(),
                chunk.len()
            ))
        }
    };
    emit(1, BEGIN);
    // SAFETY: see the module's comment.
    unsafe { each_chunk(value, emit) };
}

unsafe extern "C" fn digest(digest: *mut raw::RedisModuleDigest, value: *mut c_void) {
    // SAFETY: see the module's comment. The digest is the server's, and only reads the chunk.
    unsafe {
        each_chunk(value, |_, chunk| {
            api!(RedisModule_DigestAddStringBuffer(digest, chunk.as_ptr().cast(), chunk.len()))
        });
        api!(RedisModule_DigestEndSequence(digest));
    }
}

unsafe extern "C" fn memory_usage(value: *const c_void) -> usize {
    /// What a layer takes beside its table and its counts.
    const LAYER_BYTES: usize = 192;
    // SAFETY: see the module's comment.
    let held = match unsafe { &*value.cast::<Stored>() } {
        Stored::Whole(value) => {
            value.filter().size_in_bytes() + LAYER_BYTES * value.filter().details().layers.unwrap_or(0)
        }
        Stored::Partial(loading) => loading.size_in_bytes(),
    };
    size_of::<Stored>() + held
}

/// The work of freeing a value, in pages. Above 64, UNLINK and lazy deletes leave it to another thread.
unsafe extern "C" fn free_effort(_key: *mut RedisModuleString, value: *const c_void) -> usize {
    // SAFETY: see the module's comment.
    unsafe { memory_usage(value) }.div_ceil(4096)
}

unsafe extern "C" fn copy(
    _from: *mut RedisModuleString,
    _to: *mut RedisModuleString,
    value: *const c_void,
) -> *mut c_void {
    // SAFETY: see the module's comment.
    Box::into_raw(Box::new(unsafe { &*value.cast::<Stored>() }.clone())).cast()
}

unsafe extern "C" fn free(value: *mut c_void) {
    // SAFETY: see the module's comment. The server is done with the value.
    drop(unsafe { Box::from_raw(value.cast::<Stored>()) });
}
