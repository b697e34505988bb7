//! Cuckoo filter commands, named COUCAL.* and CF.*, as a module for Redis and Valkey. `docs/redis.md` is its manual.

mod arguments;
mod commands;
mod config;
#[allow(unsafe_code)]
mod server;
mod settings;
