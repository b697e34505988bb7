//! Cutting a list into records, in constant memory. A record is a line, or in CSV, lines that quotes join.

use anyhow::{Result, bail, ensure};

use super::csv::CsvReader;
use super::source::Source;

const LONGEST_RECORD: usize = 16 << 20;
const READ_BYTES: usize = 64 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A record that is not empty, without its line end.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    /// The number of its first line, counted from 1 as in an editor.
    pub number: u64,
    pub bytes: &'a [u8],
}

/// Files joined with `cat` have their marks in the middle.
fn without_mark(line: &[u8]) -> &[u8] {
    line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line)
}

/// Hands over the whole records of each read, so that none waits for input that follows it.
///
/// `take` says whether to go on.
pub fn for_each_block(
    source: &mut Source,
    mut csv: Option<CsvReader>,
    mut take: impl FnMut(&mut Vec<Record<'_>>) -> Result<bool>,
) -> Result<()> {
    let name = source.name.clone();
    let too_long = |number: u64| bail!("line {number} of {name} is over 16 MiB; a key list has one key a line");
    // The buffer starts with `held` bytes of an unfinished record, whose last line starts at `line_start`.
    let (mut buffer, mut held, mut line_start) = (vec![0; READ_BYTES], 0, 0);
    let (mut lines_read, mut number) = (0, 1);
    loop {
        buffer.resize(buffer.len().max(held + READ_BYTES), 0);
        let read = source.read(&mut buffer[held..held + READ_BYTES])?;
        if read == 0 {
            let only_returns = lines_read == 0 && buffer[..held.saturating_sub(1)].contains(&b'\r');
            ensure!(!only_returns, "the lines of {name} end in CR alone; save it with LF or CRLF line ends");
            buffer[held] = b'\n';
        }
        let (filled, mut start, mut records) = (held + read.max(1), 0, Vec::with_capacity(read / 16));
        for end in memchr::memchr_iter(b'\n', &buffer[held..filled]).map(|at| held + at) {
            let (line, is_first) = (line_start..end + 1, line_start == start);
            (line_start, lines_read) = (end + 1, lines_read + 1);
            if csv.as_mut().is_some_and(|csv| !csv.ends_record(without_mark(&buffer[line]), is_first)) {
                continue;
            }
            let record = &buffer[start..end];
            let bytes = without_mark(record.strip_suffix(b"\r").unwrap_or(record));
            if bytes.len() > LONGEST_RECORD {
                return too_long(number);
            } else if !bytes.is_empty() {
                records.push(Record { number, bytes });
            }
            (start, number) = (end + 1, lines_read + 1);
        }
        let go_on = take(&mut records)?;
        if read == 0 || !go_on {
            ensure!(start == filled || !go_on, "a quote that opens on line {number} of {name} is never closed");
            source.progress.finish_and_clear();
            return Ok(());
        }
        buffer.copy_within(start..if start == 0 { 0 } else { filled }, 0);
        (held, line_start) = (filled - start, line_start - start);
        if held > LONGEST_RECORD + BYTE_ORDER_MARK.len() + 1 {
            return too_long(number);
        }
    }
}
