//! The workspace runs this program on today's code. Passing on the release too shows that it uses only released items.

extern crate released as coucal;

#[path = "../../crates/coucal/tests/released_api.rs"]
mod program;
