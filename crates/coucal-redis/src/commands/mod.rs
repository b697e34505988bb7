//! The commands. Each checks everything before it replies or changes a key.

mod adding;
mod dumping;
mod reading;
mod removing;

use std::ffi::CStr;

use crate::server::{Call, Refusal};

pub struct Command {
    pub name: &'static CStr,
    /// The number of words, or minus the least number. The server checks it.
    pub arity: i32,
    pub flags: &'static CStr,
    pub acl_categories: &'static str,
    pub run: fn(&Call<'_>) -> Result<(), Refusal>,
}

const fn command(
    name: &'static CStr,
    arity: i32,
    flags: &'static CStr,
    acl_categories: &'static str,
    run: fn(&Call<'_>) -> Result<(), Refusal>,
) -> Command {
    Command { name, arity, flags, acl_categories, run }
}

pub static COMMANDS: [Command; 13] = [
    command(c"cf.reserve", -3, c"write deny-oom", "write fast", adding::reserve),
    command(c"cf.add", 3, c"write deny-oom", "write", |call| adding::add(call, false)),
    command(c"cf.addnx", 3, c"write deny-oom", "write", |call| adding::add(call, true)),
    command(c"cf.insert", -4, c"write deny-oom", "write", |call| adding::insert(call, false)),
    command(c"cf.insertnx", -4, c"write deny-oom", "write", |call| adding::insert(call, true)),
    command(c"cf.del", 3, c"write fast", "write", removing::delete),
    command(c"cf.compact", 2, c"write", "write", removing::compact),
    command(c"cf.exists", 3, c"readonly fast", "read", reading::exists),
    command(c"cf.mexists", -3, c"readonly fast", "read", reading::many_exist),
    command(c"cf.count", 3, c"readonly fast", "read", reading::count),
    command(c"cf.info", 2, c"readonly fast", "read fast", reading::info),
    command(c"cf.scandump", 3, c"readonly fast", "read", dumping::scan_dump),
    command(c"cf.loadchunk", 4, c"write deny-oom", "write", dumping::load_chunk),
];

const NOT_FOUND: &str = "ERR not found";
const EXISTS: &str = "ERR item exists";
