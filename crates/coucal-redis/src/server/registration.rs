//! What happens when the server loads the module.

use std::ffi::{CString, c_int};
use std::io::{self, ErrorKind};

use redis_module::configuration::{ConfigurationFlags, register_i64_configuration};
use redis_module::raw::{self, ModuleOptions};
use redis_module::{Context, RedisString, Status, redis_module};

use super::allocator::Fallible;
use super::call::{Names, dispatch};
use super::description::describe;
use super::persistence::TYPE;
use crate::arguments::Arguments;
use crate::commands::{Access, COMMANDS, Command};
use crate::config;

redis_module! {
    name: "coucal",
    version: 1,
    allocator: (Fallible, Fallible),
    data_types: [TYPE],
    init: initialise,
}

unsafe extern "C" fn callback<const INDEX: usize, const OWN_NAME: bool>(
    context: *mut raw::RedisModuleCtx,
    words: *mut *mut raw::RedisModuleString,
    count: c_int,
) -> c_int {
    // SAFETY: only the server calls this.
    unsafe { dispatch(&COMMANDS[INDEX], if OWN_NAME { Names::Own } else { Names::RedisBloom }, context, words, count) }
}

/// A callback carries no data, so each name of each command needs its own.
macro_rules! callbacks {
    ($($index:literal)*) => { [$([Some(callback::<$index, true>), Some(callback::<$index, false>)]),*] };
}
const CALLBACKS: [[raw::RedisModuleCmdFunc; 2]; COMMANDS.len()] = callbacks!(0 1 2 3 4 5 6 7 8 9 10 11 12);

fn check(status: c_int, what: &str) -> Result<(), String> {
    if status == Status::Ok as c_int { Ok(()) } else { Err(format!("the server refused {what}")) }
}

/// Whether the server or another module has a command of this name.
fn is_taken(context: &Context, name: &str) -> bool {
    let (name, mut keys) = (context.create_string(name), 0);
    // SAFETY: the array has one string. The list of keys that may come back is ours to free.
    unsafe {
        let positions = api!(RedisModule_GetCommandKeys(context.ctx, [name.inner].as_mut_ptr(), 1, &mut keys));
        let is_unknown = positions.is_null() && io::Error::last_os_error().kind() == ErrorKind::NotFound;
        api!(RedisModule_Free(positions.cast()));
        !is_unknown
    }
}

/// `category` is our own ACL category and a space, where the server has it.
fn register(
    context: &Context,
    name: &str,
    command: &Command,
    callback: raw::RedisModuleCmdFunc,
    category: &str,
) -> Result<(), String> {
    let (flags, rights) = match command.access {
        Access::Read => (c"readonly fast", "read"),
        Access::Insert | Access::InsertIfAbsent => (c"write deny-oom", "write"),
        Access::Delete => (c"write fast", "write"),
        Access::Compact => (c"write", "write"),
    };
    let categories = format!("{category}{rights}{}", if command.is_fast { " fast" } else { "" });
    let [c_name, categories] = [name, &categories].map(|text| CString::new(text).expect("these texts are ours"));
    // SAFETY: the module is loading, and the server copies what it is shown.
    unsafe {
        check(api!(RedisModule_CreateCommand(context.ctx, c_name.as_ptr(), callback, flags.as_ptr(), 1, 1, 1)), name)?;
        let handle = api!(RedisModule_GetCommand(context.ctx, c_name.as_ptr()));
        check(describe(handle, command), "a command's description")?;
        // Redis 7.0 has no categories for a module's commands.
        raw::RedisModule_SetCommandACLCategories
            .map_or(Ok(()), |set| check(set(handle, categories.as_ptr()), "ACL categories"))
    }
}

fn register_commands(context: &Context, names: Names) -> Result<(), String> {
    // RedisBloom fails to load if `@cuckoo` exists, so that category goes with its names.
    let category = if names == Names::Own { c"coucal" } else { c"cuckoo" };
    // SAFETY: the module is loading. Servers before Redis 7.4 and Valkey 8 cannot add a category.
    let added = unsafe { raw::RedisModule_AddACLCategory.map(|add| add(context.ctx, category.as_ptr())) };
    let category =
        if added == Some(Status::Ok as c_int) { format!("{} ", category.to_string_lossy()) } else { String::new() };
    COMMANDS.iter().zip(CALLBACKS).try_for_each(|(command, [own, redisbloom])| {
        register(context, &names.of(command), command, if names == Names::Own { own } else { redisbloom }, &category)
    })
}

fn register_all(context: &Context, words: &[RedisString]) -> Result<(), String> {
    let arguments = Arguments::parse(&words.iter().map(RedisString::to_string_lossy).collect::<Vec<_>>())?;
    coucal_redis_value::avoid_huge_pages();
    // Without the first, a short RESTORE payload would end the server. Loading shares no state, so it can be async.
    context.set_module_options(
        ModuleOptions::HANDLE_IO_ERRORS
            | ModuleOptions::NO_IMPLICIT_SIGNAL_MODIFIED
            | ModuleOptions::HANDLE_REPL_ASYNC_LOAD,
    );

    register_commands(context, Names::Own)?;
    // With only some of the names, one client's commands would reach two modules.
    if COMMANDS.iter().any(|command| is_taken(context, &Names::RedisBloom.of(command))) {
        context.log_notice("another module has the CF.* commands, so these filters answer only to COUCAL.*");
    } else if arguments.cf_commands {
        register_commands(context, Names::RedisBloom)?;
    }

    for (config::Parameter { name, range, value, .. }, default) in arguments.defaults {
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
