//! One call of a command: its arguments, its reply, and what it sends to replicas and the log.

use std::borrow::Cow;
use std::cell::Cell;
use std::ffi::{CStr, c_int, c_long};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::str::FromStr;

use redis_module::{Context, ContextFlags, RedisString, raw};

use crate::commands::Command;

/// An error reply.
pub enum Refusal {
    Arity,
    WrongType,
    Text(Cow<'static, str>),
}

impl<T: Into<Cow<'static, str>>> From<T> for Refusal {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

/// The two sets of names that commands answer to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Names {
    Own,
    RedisBloom,
}

impl Names {
    pub fn of(self, command: &Command) -> String {
        format!("{}.{}", if self == Self::Own { "coucal" } else { "cf" }, command.name)
    }
}

/// A word of a command. It is only ever borrowed from the server's own array, for one call.
#[repr(transparent)]
pub struct Argument(pub(super) *mut raw::RedisModuleString);

impl Argument {
    pub fn bytes(&self) -> &[u8] {
        RedisString::string_as_slice(self.0)
    }

    pub fn is(&self, keyword: &str) -> bool {
        self.bytes().eq_ignore_ascii_case(keyword.as_bytes())
    }

    pub fn parse<T: FromStr>(&self) -> Option<T> {
        str::from_utf8(self.bytes()).ok()?.parse().ok()
    }
}

pub struct Call<'a> {
    /// Valid until the command returns, which `'a` does not outlast.
    pub(super) context: *mut raw::RedisModuleCtx,
    pub(super) key: &'a Argument,
    /// Whether an `OpenKey` exists. A second would lend the same value.
    pub(super) key_is_open: Cell<bool>,
    pub names: Names,
    /// The words after the key.
    pub arguments: &'a [Argument],
}

/// Runs a command and sends its error, if any.
///
/// # Safety
/// The pointers must be those that the server passed to a command's callback.
pub(super) unsafe fn dispatch(
    command: &Command,
    names: Names,
    context: *mut raw::RedisModuleCtx,
    words: *mut *mut raw::RedisModuleString,
    count: c_int,
) -> c_int {
    // SAFETY: the server passes `count` strings, and `Argument` is a transparent pointer to one.
    let words: &[Argument] = unsafe { std::slice::from_raw_parts(words.cast(), count as usize) };
    let outcome = match words {
        [_, key, arguments @ ..] => catch_unwind(AssertUnwindSafe(|| {
            (command.run)(&Call { context, key, key_is_open: Cell::new(false), names, arguments })
        }))
        .unwrap_or_else(|_| Err("ERR internal error in coucal; please report it".into())),
        _ => Err(Refusal::Arity),
    };
    let text: Cow<'_, str> = match outcome {
        Ok(()) => return raw::Status::Ok as c_int,
        Err(Refusal::Arity) => format!("ERR wrong number of arguments for '{}' command", names.of(command)).into(),
        Err(Refusal::WrongType) => "WRONGTYPE Operation against a key holding the wrong kind of value".into(),
        Err(Refusal::Text(text)) => text,
    };
    Context::new(context).reply_error_string(&text) as c_int
}

impl Call<'_> {
    /// Whether the command comes from a primary or from the log, and so was accepted before.
    pub fn is_replay(&self) -> bool {
        Context::new(self.context).get_flags().intersects(ContextFlags::REPLICATED | ContextFlags::LOADING)
    }

    /// The server's `used_memory` and `maxmemory`, if it has a limit.
    pub fn used_and_most_memory(&self) -> Option<(u64, u64)> {
        let info = Context::new(self.context).server_info("memory");
        let field = |name: &str| info.field(name)?.try_as_str().ok()?.parse::<u64>().ok();
        field("used_memory").zip(field("maxmemory").filter(|&most| most != 0))
    }

    pub fn speaks_resp3(&self) -> bool {
        Context::new(self.context).get_flags().contains(ContextFlags::FLAGS_RESP3)
    }

    /// Sends a command on this call's key to replicas and the log, and tells the key's watchers.
    pub fn propagate<'w>(&self, command: &CStr, words: impl IntoIterator<Item = &'w [u8]>) {
        // SAFETY: the context and key are this call's. The format takes a string, then an array
        // and its length. The server keeps its own references to the strings made here.
        unsafe {
            let copy = |word: &[u8]| api!(RedisModule_CreateString(self.context, word.as_ptr().cast(), word.len()));
            let words: Vec<*mut raw::RedisModuleString> = words.into_iter().map(copy).collect();
            api!(RedisModule_Replicate(
                self.context,
                command.as_ptr(),
                c"sv".as_ptr(),
                self.key.0,
                words.as_ptr(),
                words.len()
            ));
            words.into_iter().for_each(|word| api!(RedisModule_FreeString(self.context, word)));
            api!(RedisModule_SignalModifiedKey(self.context, self.key.0));
        }
    }

    pub fn reply_status(&self, text: &CStr) {
        raw::reply_with_simple_string(self.context, text.as_ptr());
    }

    /// 1 or 0 in RESP2, and true or false in RESP3.
    pub fn reply_flag(&self, flag: bool) {
        raw::reply_with_bool(self.context, flag.into());
    }

    pub fn reply_integer(&self, number: i64) {
        raw::reply_with_long_long(self.context, number);
    }

    pub fn reply_double(&self, number: f64) {
        raw::reply_with_double(self.context, number);
    }

    pub fn reply_bytes(&self, bytes: Option<&[u8]>) {
        match bytes {
            Some(bytes) => raw::reply_with_string_buffer(self.context, bytes.as_ptr().cast(), bytes.len()),
            None => raw::reply_with_null(self.context),
        };
    }

    pub fn reply_array(&self, length: usize) {
        raw::reply_with_array(self.context, length as c_long);
    }

    /// A flat array in RESP2.
    pub fn reply_map(&self, pairs: usize) {
        raw::reply_with_map(self.context, pairs as c_long);
    }
}
