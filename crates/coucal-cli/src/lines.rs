//! A key list as lines, in constant memory, whichever way it was saved.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use coucal::FileHeader;
use encoding_rs_io::DecodeReaderBytes;
use indicatif::ProgressBar;

use crate::report;

const LONGEST_LINE: usize = 16 << 20;
const READ_BYTES: usize = 64 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A line that is a key.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// Counted from 1, as in an editor.
    pub number: u64,
    pub bytes: &'a [u8],
}

pub struct Lines {
    /// What to call the list in messages.
    pub name: String,
    pub progress: ProgressBar,
    source: Box<dyn Read>,
}

/// The file that a KEYS argument names, or `None` for standard input.
pub fn named_file(keys: Option<&Path>) -> Option<&Path> {
    keys.filter(|&path| path != Path::new("-"))
}

impl Lines {
    pub fn open(keys: Option<&Path>) -> Result<Self> {
        let Some(path) = named_file(keys) else {
            if !io::stdin().is_terminal() {
                return Self::new("standard input".to_owned(), io::stdin(), report::progress("reading keys", None));
            }
            report::note("Type one key a line, and end with Ctrl-D.");
            return Self::new("standard input".to_owned(), io::stdin(), ProgressBar::hidden());
        };
        let file = File::open(path).with_context(|| format!("cannot read the key list {}", path.display()))?;
        let length = file.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
        Self::new(path.display().to_string(), file, report::progress("reading keys", length))
    }

    fn new(name: String, source: impl Read + 'static, progress: ProgressBar) -> Result<Self> {
        let mut source = BufReader::new(progress.wrap_read(source));
        let start = source.fill_buf().with_context(|| format!("cannot read the key list {name}"))?;
        ensure!(
            !start.starts_with(&FileHeader::MAGIC),
            "{name} is a filter, not a list of keys; are the arguments swapped?"
        );
        // The decoder waits for three bytes, which would hold up the answer to a short first line.
        let source: Box<dyn Read> =
            if let [0xfe | 0xff, ..] = start { Box::new(DecodeReaderBytes::new(source)) } else { Box::new(source) };
        Ok(Self { name, progress, source })
    }

    /// Hands over the whole lines of each read, so that none waits for input that follows it.
    pub fn for_each_block(&mut self, mut take: impl FnMut(&[Line<'_>]) -> Result<()>) -> Result<()> {
        let (mut buffer, mut held, mut number) = (vec![0; READ_BYTES], 0, 0);
        loop {
            buffer.resize(buffer.len().max(held + READ_BYTES), 0);
            let read = match self.source.read(&mut buffer[held..held + READ_BYTES]) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                read => read.with_context(|| format!("cannot read the key list {}", self.name))?,
            };
            if read == 0 {
                let only_returns = number == 0 && buffer[..held.saturating_sub(1)].contains(&b'\r');
                ensure!(!only_returns, "the lines of {} end in CR alone; save it with LF or CRLF line ends", self.name);
                buffer[held] = b'\n';
            }
            let (filled, mut start, mut lines) = (held + read.max(1), 0, Vec::with_capacity(read / 16));
            for end in memchr::memchr_iter(b'\n', &buffer[held..filled]).map(|at| held + at) {
                let line = &buffer[start..end];
                let line = line.strip_suffix(b"\r").unwrap_or(line);
                // Files joined with `cat` have their marks in the middle.
                let bytes = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
                (start, number) = (end + 1, number + 1);
                if bytes.len() > LONGEST_LINE {
                    return self.too_long(number);
                } else if !bytes.is_empty() {
                    lines.push(Line { number, bytes });
                }
            }
            take(&lines)?;
            if read == 0 {
                self.progress.finish_and_clear();
                return Ok(());
            }
            buffer.copy_within(start..if start == 0 { 0 } else { filled }, 0);
            held = filled - start;
            if held > LONGEST_LINE + BYTE_ORDER_MARK.len() + 1 {
                return self.too_long(number + 1);
            }
        }
    }

    fn too_long(&self, number: u64) -> Result<()> {
        bail!("line {number} of {} is over 16 MiB; a key list has one key a line", self.name)
    }
}
