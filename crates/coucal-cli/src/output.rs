//! Writing the lines that a command selects.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use same_file::Handle;

use crate::store;

/// The length of a file, unless it is a pipe or a device.
pub fn regular_length(file: &File) -> Option<u64> {
    file.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len())
}

/// Standard output, if it is a regular file.
fn regular_file() -> Option<Handle> {
    Handle::stdout().ok().filter(|output| regular_length(output.as_file()).is_some())
}

/// Refuses to print into a list that is being read, which would grow without end.
pub fn check_apart(lists: &[PathBuf]) -> Result<()> {
    let is_input = regular_file().is_some_and(|output| store::is_among(&output, lists));
    ensure!(!is_input, "a key list is also the output; print to another file");
    Ok(())
}

/// Puts what has been printed to a file on its disk.
pub fn sync() -> Result<()> {
    regular_file().map_or(Ok(()), |output| output.as_file().sync_data()).context("cannot sync the output")
}

/// Standard output, written one block of lines at a time.
#[derive(Default)]
pub struct LineWriter(Vec<u8>);

impl LineWriter {
    /// When this returns, the lines have left the process.
    pub fn write<'a>(&mut self, lines: impl Iterator<Item = &'a [u8]>) -> Result<()> {
        self.0.clear();
        for line in lines {
            self.0.extend_from_slice(line);
            self.0.push(b'\n');
        }
        let mut stdout = io::stdout().lock();
        stdout.write_all(&self.0).and_then(|()| stdout.flush()).context("cannot write the output")
    }
}
