//! Every command's name, rights and documentation.

use std::ffi::CStr;

use super::{adding, dumping, reading, removing};
use crate::server::{Call, Refusal};

/// What a command does to its key, which decides its flags and the ACL rights that it needs.
#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Insert,
    /// It inserts, and its reply tells what was there.
    InsertIfAbsent,
    Delete,
    Compact,
}

/// An argument after the key, for COMMAND DOCS.
#[derive(Clone, Copy)]
pub enum Syntax {
    Text(&'static CStr),
    Integer(&'static CStr),
    /// One or more items, after a keyword if there is one.
    Items(Option<&'static CStr>),
    /// An optional keyword, and the name of the whole number that follows it.
    IntegerOption(&'static CStr, &'static CStr),
    /// An optional keyword, and the name of the fraction that follows it.
    FractionOption(&'static CStr, &'static CStr),
    /// An optional keyword, and the name of the word that follows it.
    TextOption(&'static CStr, &'static CStr),
    /// An optional keyword alone, and its name.
    Switch(&'static CStr, &'static CStr),
}

pub struct Command {
    /// What follows `coucal.` or `cf.`.
    pub name: &'static str,
    pub summary: &'static CStr,
    /// The number of words, or minus the least number. The server checks it.
    pub arity: i32,
    pub syntax: &'static [Syntax],
    pub access: Access,
    /// Whether it is in the ACL category `@fast`.
    pub is_fast: bool,
    pub run: fn(&Call<'_>) -> Result<(), Refusal>,
}

const ITEM: &[Syntax] = &[Syntax::Text(c"item")];
const INSERT: &[Syntax] = &[
    Syntax::IntegerOption(c"CAPACITY", c"capacity"),
    Syntax::FractionOption(c"WINDOW", c"seconds"),
    Syntax::Switch(c"NOCREATE", c"nocreate"),
    Syntax::Items(Some(c"ITEMS")),
];
const RESERVE: &[Syntax] = &[
    Syntax::Integer(c"capacity"),
    Syntax::FractionOption(c"ERROR", c"rate"),
    Syntax::IntegerOption(c"EXPANSION", c"expansion"),
    Syntax::IntegerOption(c"BUCKETSIZE", c"bucketsize"),
    Syntax::IntegerOption(c"MAXITERATIONS", c"maxiterations"),
    Syntax::IntegerOption(c"MAXMEMORY", c"bytes"),
    Syntax::IntegerOption(c"MAXFILTERS", c"maxfilters"),
    Syntax::TextOption(c"KEYTYPE", c"type"),
    Syntax::IntegerOption(c"SEED", c"seed"),
    Syntax::IntegerOption(c"GROWTO", c"items"),
    Syntax::FractionOption(c"WINDOW", c"seconds"),
];

pub static COMMANDS: [Command; 13] = [
    Command {
        name: "reserve",
        summary: c"Creates an empty cuckoo filter with room for some items.",
        arity: -3,
        syntax: RESERVE,
        access: Access::Insert,
        is_fast: true,
        run: adding::reserve,
    },
    Command {
        name: "add",
        summary: c"Adds a copy of an item, and creates the filter if need be.",
        arity: 3,
        syntax: ITEM,
        access: Access::Insert,
        is_fast: false,
        run: |call| adding::add(call, false),
    },
    Command {
        name: "addnx",
        summary: c"Adds an item unless it seems present.",
        arity: 3,
        syntax: ITEM,
        access: Access::InsertIfAbsent,
        is_fast: false,
        run: |call| adding::add(call, true),
    },
    Command {
        name: "insert",
        summary: c"Adds a copy of each item.",
        arity: -4,
        syntax: INSERT,
        access: Access::Insert,
        is_fast: false,
        run: |call| adding::insert(call, false),
    },
    Command {
        name: "insertnx",
        summary: c"Adds each item that does not seem present.",
        arity: -4,
        syntax: INSERT,
        access: Access::InsertIfAbsent,
        is_fast: false,
        run: |call| adding::insert(call, true),
    },
    Command {
        name: "del",
        summary: c"Removes one copy of an item. Removing one that was never added can lose another.",
        arity: 3,
        syntax: ITEM,
        access: Access::Delete,
        is_fast: false,
        run: removing::delete,
    },
    Command {
        name: "compact",
        summary: c"Frees the memory that deletions have left unused.",
        arity: 2,
        syntax: &[],
        access: Access::Compact,
        is_fast: false,
        run: removing::compact,
    },
    Command {
        name: "exists",
        summary: c"Tells whether an item may be present.",
        arity: 3,
        syntax: ITEM,
        access: Access::Read,
        is_fast: false,
        run: reading::exists,
    },
    Command {
        name: "mexists",
        summary: c"Tells for each item whether it may be present.",
        arity: -3,
        syntax: &[Syntax::Items(None)],
        access: Access::Read,
        is_fast: false,
        run: reading::many_exist,
    },
    Command {
        name: "count",
        summary: c"Tells how many copies of an item there seem to be.",
        arity: 3,
        syntax: ITEM,
        access: Access::Read,
        is_fast: false,
        run: reading::count,
    },
    Command {
        name: "info",
        summary: c"Describes a filter.",
        arity: 2,
        syntax: &[],
        access: Access::Read,
        is_fast: true,
        run: reading::info,
    },
    Command {
        name: "scandump",
        summary: c"Gives the next chunk of a filter, starting from cursor 0.",
        arity: 3,
        syntax: &[Syntax::Integer(c"cursor")],
        access: Access::Read,
        is_fast: false,
        run: dumping::scan_dump,
    },
    Command {
        name: "loadchunk",
        summary: c"Takes the next chunk of a dumped filter.",
        arity: 4,
        syntax: &[Syntax::Integer(c"cursor"), Syntax::Text(c"chunk")],
        access: Access::Insert,
        is_fast: false,
        run: dumping::load_chunk,
    },
];
