//! The commands. Each checks everything before it replies or changes a key.

mod adding;
mod dumping;
mod reading;
mod removing;
mod table;

pub use table::{Access, COMMANDS, Command, Syntax};

const NOT_FOUND: &str = "ERR not found";
const EXISTS: &str = "ERR item exists";
