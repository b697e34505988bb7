//! The CF.* cuckoo filter commands, as a module for Redis and Valkey. `docs/redis.md` is its manual.

mod commands;
mod config;
#[allow(unsafe_code)]
mod server;
mod settings;
