//! Telling the server a command's arity, key spec and documentation.

use std::ffi::{CStr, c_int};
use std::{mem, ptr};

use redis_module::raw::{self, RedisModuleCommandArg, RedisModuleCommandKeySpec};

use crate::commands::{Access, Command, Syntax};

/// Lets the server step through our lists, whichever header it was built with.
static VERSION: raw::RedisModuleCommandInfoVersion = raw::RedisModuleCommandInfoVersion {
    version: 1,
    sizeof_historyentry: size_of::<raw::RedisModuleCommandHistoryEntry>(),
    sizeof_keyspec: size_of::<RedisModuleCommandKeySpec>(),
    sizeof_arg: size_of::<RedisModuleCommandArg>(),
};

// SAFETY: these hold only numbers and pointers. All zeros is "not given", and ends a list.
const NO_ARGUMENT: RedisModuleCommandArg = unsafe { mem::zeroed() };
// SAFETY: as above.
const NO_KEY: RedisModuleCommandKeySpec = unsafe { mem::zeroed() };
// SAFETY: as above.
const NO_DESCRIPTION: raw::RedisModuleCommandInfo = unsafe { mem::zeroed() };

fn argument(syntax: Syntax) -> RedisModuleCommandArg {
    use raw::{
        REDISMODULE_CMD_ARG_MULTIPLE as MULTIPLE, REDISMODULE_CMD_ARG_OPTIONAL as OPTIONAL,
        RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_DOUBLE as DOUBLE,
        RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_INTEGER as INTEGER,
        RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_PURE_TOKEN as PURE_TOKEN,
        RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_STRING as STRING,
    };
    let (name, type_, keyword, flags) = match syntax {
        Syntax::Text(name) => (name, STRING, None, 0),
        Syntax::Integer(name) => (name, INTEGER, None, 0),
        Syntax::Items(keyword) => (c"item", STRING, keyword, MULTIPLE),
        Syntax::IntegerOption(keyword, name) => (name, INTEGER, Some(keyword), OPTIONAL),
        Syntax::FractionOption(keyword, name) => (name, DOUBLE, Some(keyword), OPTIONAL),
        Syntax::TextOption(keyword, name) => (name, STRING, Some(keyword), OPTIONAL),
        Syntax::Switch(keyword, name) => (name, PURE_TOKEN, Some(keyword), OPTIONAL),
    };
    let token = keyword.map_or(ptr::null(), CStr::as_ptr);
    RedisModuleCommandArg {
        name: name.as_ptr(),
        type_,
        key_spec_index: -1,
        token,
        flags: flags as c_int,
        ..NO_ARGUMENT
    }
}

/// The key is the word after the command's name.
fn key_spec(access: Access) -> RedisModuleCommandKeySpec {
    let flags = match access {
        Access::Read => raw::REDISMODULE_CMD_KEY_RO | raw::REDISMODULE_CMD_KEY_ACCESS,
        Access::Insert => raw::REDISMODULE_CMD_KEY_RW | raw::REDISMODULE_CMD_KEY_INSERT,
        Access::InsertIfAbsent => {
            raw::REDISMODULE_CMD_KEY_RW | raw::REDISMODULE_CMD_KEY_ACCESS | raw::REDISMODULE_CMD_KEY_INSERT
        }
        Access::Delete => raw::REDISMODULE_CMD_KEY_RW | raw::REDISMODULE_CMD_KEY_DELETE,
        Access::Compact => raw::REDISMODULE_CMD_KEY_RW | raw::REDISMODULE_CMD_KEY_UPDATE,
    };
    let begin_search_type = raw::RedisModuleKeySpecBeginSearchType_REDISMODULE_KSPEC_BS_INDEX;
    let mut spec = RedisModuleCommandKeySpec { flags: flags.into(), begin_search_type, ..NO_KEY };
    spec.bs.index.pos = 1;
    spec
}

/// # Safety
/// `handle` must be a command that this module has just created, while it is loading.
pub(super) unsafe fn describe(handle: *mut raw::RedisModuleCommand, command: &Command) -> c_int {
    let type_ = raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_KEY;
    let mut arguments = vec![RedisModuleCommandArg { name: c"key".as_ptr(), type_, key_spec_index: 0, ..NO_ARGUMENT }];
    arguments.extend(command.syntax.iter().copied().map(argument).chain([NO_ARGUMENT]));
    let mut key_specs = [key_spec(command.access), NO_KEY];
    let description = raw::RedisModuleCommandInfo {
        version: &VERSION,
        summary: command.summary.as_ptr(),
        since: c"0.1.0".as_ptr(),
        arity: command.arity,
        key_specs: key_specs.as_mut_ptr(),
        args: arguments.as_mut_ptr(),
        ..NO_DESCRIPTION
    };
    // SAFETY: the caller's. Both lists end in zeros, and the server copies them.
    unsafe { api!(RedisModule_SetCommandInfo(handle, &description)) }
}
