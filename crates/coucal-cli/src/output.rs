//! Writing the lines that a command selects.

use std::io::{self, Write};

use anyhow::{Context, Result};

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
