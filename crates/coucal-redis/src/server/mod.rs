//! The server's C interface, made safe. Nothing outside this module holds a pointer.
//!
//! The server calls in on its main thread, one command at a time, and may free values on another.

/// Calls a function of the module interface that Redis 7.0 has.
macro_rules! api {
    ($function:ident($($argument:expr),*)) => {{
        let function = redis_module::raw::$function;
        function.expect(concat!("the server has ", stringify!($function)))($($argument),*)
    }};
}

mod allocator;
mod call;
mod description;
mod key;
mod persistence;
mod registration;

pub use call::{Argument, Call, Names, Refusal};
pub use key::{OpenKey, Stored};

/// The time since 1970 by which the server expires keys.
pub fn server_time() -> std::time::Duration {
    // SAFETY: it takes no arguments, and may be called at any time.
    std::time::Duration::from_millis(unsafe { api!(RedisModule_Milliseconds()) }.unsigned_abs())
}
