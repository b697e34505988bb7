//! What happens when the server loads the module.

use std::ffi::{CString, c_int};

use redis_module::configuration::{ConfigurationFlags, get_i64_default_config_value, register_i64_configuration};
use redis_module::raw::{self, ModuleOptions};
use redis_module::{Context, RedisString, Status, redis_module};

use super::allocator::Fallible;
use super::call::dispatch;
use super::persistence::TYPE;
use crate::commands::{COMMANDS, Command};
use crate::config;

redis_module! {
    name: "coucal",
    version: 1,
    allocator: (Fallible, Fallible),
    data_types: [TYPE],
    init: initialise,
}

unsafe extern "C" fn callback<const INDEX: usize>(
    context: *mut raw::RedisModuleCtx,
    words: *mut *mut raw::RedisModuleString,
    count: c_int,
) -> c_int {
    // SAFETY: only the server calls this.
    unsafe { dispatch(&COMMANDS[INDEX], context, words, count) }
}

/// A callback carries no data, so each command needs its own.
macro_rules! callbacks {
    ($($index:literal)*) => { [$(Some(callback::<$index>)),*] };
}
const CALLBACKS: [raw::RedisModuleCmdFunc; COMMANDS.len()] = callbacks!(0 1 2 3 4 5 6 7 8 9 10 11 12);

fn check(status: c_int, what: &str) -> Result<(), String> {
    if status == Status::Ok as c_int { Ok(()) } else { Err(format!("the server refused {what}")) }
}

/// `category` is our own ACL category and a space, where the server has it.
fn register(
    context: &Context,
    command: &Command,
    callback: raw::RedisModuleCmdFunc,
    category: &str,
) -> Result<(), String> {
    let version = raw::RedisModuleCommandInfoVersion {
        version: 1,
        sizeof_historyentry: size_of::<raw::RedisModuleCommandHistoryEntry>(),
        sizeof_keyspec: size_of::<raw::RedisModuleCommandKeySpec>(),
        sizeof_arg: size_of::<raw::RedisModuleCommandArg>(),
    };
    let categories =
        CString::new(format!("{category}{}", command.acl_categories)).map_err(|error| error.to_string())?;
    // SAFETY: the module is loading, and the server copies what it is shown. Null is "not given" in a command's description.
    unsafe {
        let (name, flags) = (command.name.as_ptr(), command.flags.as_ptr());
        check(
            api!(RedisModule_CreateCommand(context.ctx, name, callback, flags, 1, 1, 1)),
            "a CF command; is RedisBloom loaded?",
        )?;
        let handle = api!(RedisModule_GetCommand(context.ctx, name));
        let description = raw::RedisModuleCommandInfo { version: &version, arity: command.arity, ..std::mem::zeroed() };
        check(api!(RedisModule_SetCommandInfo(handle, &description)), "a command's arity")?;
        // Redis 7.0 has no categories for a module's commands.
        raw::RedisModule_SetCommandACLCategories
            .map_or(Ok(()), |set| check(set(handle, categories.as_ptr()), "ACL categories"))
    }
}

fn register_all(context: &Context, arguments: &[RedisString]) -> Result<(), String> {
    // Without the first, a short RESTORE payload would end the server.
    context.set_module_options(ModuleOptions::HANDLE_IO_ERRORS | ModuleOptions::NO_IMPLICIT_SIGNAL_MODIFIED);

    // SAFETY: the module is loading. Servers before Redis 7.4 cannot add a category.
    let added = unsafe { raw::RedisModule_AddACLCategory.map(|add| add(context.ctx, c"cuckoo".as_ptr())) };
    let category = if added == Some(Status::Ok as c_int) { "cuckoo " } else { "" };
    COMMANDS
        .iter()
        .zip(CALLBACKS)
        .try_for_each(|(command, callback)| register(context, command, callback, category))?;

    let parameters = [
        &config::CAPACITY,
        &config::BUCKET_SIZE,
        &config::MAX_ITERATIONS,
        &config::EXPANSION,
        &config::MAX_FILTERS,
        &config::MEMORY_LIMIT,
    ];
    let (pairs, odd) = arguments.as_chunks::<2>();
    if !odd.is_empty()
        || !pairs.iter().all(|[name, _]| parameters.iter().any(|known| name.as_slice() == known.name.as_bytes()))
    {
        return Err(format!(
            "its arguments must be pairs of a name and a number, with names from {:?}",
            parameters.map(|known| known.name)
        ));
    }
    for config::Parameter { name, default, range, value } in parameters {
        let default =
            get_i64_default_config_value(arguments, name, *default).ok().filter(|given| range.contains(given));
        let default = default.ok_or_else(|| format!("{name} must be a whole number in the range {range:?}"))?;
        let flags =
            if *name == config::MEMORY_LIMIT.name { ConfigurationFlags::MEMORY } else { ConfigurationFlags::DEFAULT };
        register_i64_configuration(context, name, value, default, *range.start(), *range.end(), flags, None);
    }
    // SAFETY: the module is loading.
    check(unsafe { api!(RedisModule_LoadConfigs(context.ctx)) }, "the configuration")
}

fn initialise(context: &Context, arguments: &[RedisString]) -> Status {
    register_all(context, arguments).map_or_else(
        |cause| {
            context.log_warning(&format!("cannot load: {cause}"));
            Status::Err
        },
        |()| Status::Ok,
    )
}
