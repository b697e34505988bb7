//! Cutting one row into its fields.

use std::io::{Cursor, SeekFrom};

use csv::{ByteRecord, Position, Reader, ReaderBuilder, Terminator};

use super::lines;
use super::options::Delimiter;

/// What may separate fields, unless an option says.
pub const SEPARATORS: [u8; 4] = *b"\t,;|";

#[derive(PartialEq)]
pub enum BadQuote {
    Open,
    /// The `csv` crate would read on past it, and so join rows or drop quotes.
    Stray,
}

pub struct Cells {
    pub delimiter: Delimiter,
    /// If fields may be quoted. It is given one row at a time, so that none waits for those after it.
    csv: Option<Box<Reader<Cursor<Vec<u8>>>>>,
    pub fields: ByteRecord,
    /// Whether each field was in quotes. It is empty if the row had none.
    pub are_quoted: Vec<bool>,
}

impl Cells {
    pub fn new(delimiter: Delimiter, has_quotes: bool) -> Self {
        let csv = match delimiter {
            Delimiter::Byte(byte) if has_quotes => {
                let mut builder = ReaderBuilder::new();
                builder.delimiter(byte).terminator(Terminator::Any(b'\n')).has_headers(false).flexible(true);
                Some(Box::new(builder.from_reader(Cursor::default())))
            }
            _ => None,
        };
        Self { delimiter, csv, fields: ByteRecord::new(), are_quoted: Vec::new() }
    }

    pub fn has_quotes(&self) -> bool {
        self.csv.is_some()
    }

    /// Sets `fields`. Where blanks separate them, it stops after `most`.
    pub fn split(&mut self, mut row: &[u8], most: usize) -> Result<(), BadQuote> {
        self.fields.clear();
        self.are_quoted.clear();
        let Some(csv) = self.csv.as_mut().filter(|_| row.contains(&b'"')) else {
            match self.delimiter {
                Delimiter::Blanks => self.fields.extend(lines::words(row).take(most)),
                Delimiter::Byte(delimiter) => self.fields.extend(row.split(|&byte| byte == delimiter)),
            }
            return Ok(());
        };
        row.clone_into(csv.get_mut().get_mut());
        let read =
            csv.seek_raw(SeekFrom::Start(0), Position::new()).and_then(|()| csv.read_byte_record(&mut self.fields));
        read.expect("any bytes in memory can be read");
        for field in &self.fields {
            let is_quoted = row.starts_with(b"\"");
            let length = field.len() + if is_quoted { 2 + memchr::memchr_iter(b'"', field).count() } else { 0 };
            let (written, rest) = row.split_at_checked(length).ok_or(BadQuote::Open)?;
            let is_stray = if is_quoted {
                !written.trim_ascii_end().ends_with(b"\"")
            } else {
                field.trim_ascii_start().starts_with(b"\"")
            };
            if is_stray || rest.starts_with(b"\n") {
                return Err(BadQuote::Stray);
            }
            self.are_quoted.push(is_quoted && written.ends_with(b"\""));
            row = rest.get(1..).unwrap_or_default();
        }
        Ok(())
    }

    /// How many fields a row has, or 0 if it cannot be read.
    pub fn count(&mut self, row: &[u8]) -> usize {
        self.split(row, usize::MAX).map_or(0, |()| self.fields.len())
    }
}
