//! Finding the part of a record that spells its key.

use std::mem;

use anyhow::{Result, bail};

use super::csv::CsvReader;
use super::json;
use super::options::{Field, ReadOptions};
use super::records::Record;

/// Drops blanks at both ends, the no-break spaces that come with pasted text among them.
pub fn trim(text: &[u8]) -> &[u8] {
    match text.trim_ascii() {
        text @ ([0x80..=0xff, ..] | [.., 0x80..=0xff]) => {
            str::from_utf8(text).map_or(text, |text| text.trim().as_bytes())
        }
        text => text,
    }
}

/// A line up to its comment, without the blanks before that.
pub fn before_comment(line: &[u8]) -> &[u8] {
    memchr::memchr(b'#', line).map_or(line, |at| line[..at].trim_ascii_end())
}

fn before_unquoted_comment(record: &[u8]) -> &[u8] {
    let mut is_quoted = false;
    let comment = record.iter().position(|&byte| {
        is_quoted ^= byte == b'"';
        byte == b'#' && !is_quoted
    });
    comment.map_or(record, |at| record[..at].trim_ascii_end())
}

#[inline]
fn blank_separated(mut line: &[u8], mut index: usize) -> Option<&[u8]> {
    loop {
        line = &line[line.iter().position(|&byte| byte != b' ' && byte != b'\t')?..];
        let (field, rest) = line.split_at(memchr::memchr2(b' ', b'\t', line).unwrap_or(line.len()));
        if index == 0 {
            return Some(field);
        }
        (line, index) = (rest, index - 1);
    }
}

/// Picks the key out of each record of one list.
pub struct FieldPicker<'a> {
    options: &'a ReadOptions,
    /// Keys that are not text cannot start with `#` or be blank, so such lines are skipped unasked.
    is_text: bool,
    awaits_header: bool,
    /// The key's field, counted from 0.
    index: usize,
    csv: Option<CsvReader>,
    unquoted: Vec<u8>,
}

impl<'a> FieldPicker<'a> {
    pub fn new(options: &'a ReadOptions, is_text: bool) -> Self {
        let awaits_header = options.header || matches!(options.field, Some(Field::Name(_)));
        let index = if let Some(Field::Number(number)) = options.field { number.get() - 1 } else { 0 };
        let mut picker = Self { options, is_text, awaits_header, index, csv: None, unquoted: Vec::new() };
        picker.csv = picker.csv_reader();
        picker
    }

    pub fn csv_reader(&self) -> Option<CsvReader> {
        let skips_comments = self.options.comments || !self.is_text;
        self.options.csv.then(|| CsvReader::new(self.options.delimiter.unwrap_or(b','), skips_comments))
    }

    #[inline]
    fn field<'r>(&'r mut self, record: &'r [u8], index: usize) -> Option<&'r [u8]> {
        match (&mut self.csv, self.options.delimiter) {
            (Some(csv), _) => csv.field(record, index, &mut self.unquoted).then_some(&self.unquoted),
            (None, Some(delimiter)) => record.split(|&byte| byte == delimiter).nth(index),
            (None, None) => blank_separated(record, index),
        }
    }

    #[inline]
    fn without_comment<'r>(&self, record: &'r [u8]) -> &'r [u8] {
        match self.options {
            ReadOptions { comments: false, .. } => record,
            ReadOptions { json_field: Some(_), .. } if !trim(record).starts_with(b"#") => record,
            ReadOptions { csv: true, .. } => before_unquoted_comment(record),
            _ => before_comment(record),
        }
    }

    /// Takes the header out of the first records of a list, and learns the field's number from it.
    pub fn take_header(&mut self, list: &str, records: &mut Vec<Record<'_>>) -> Result<()> {
        let mut used = 0;
        while self.awaits_header && used < records.len() {
            let line = self.without_comment(records[used].bytes);
            used += 1;
            if trim(line).is_empty() {
                continue;
            }
            let Some(Field::Name(name)) = &self.options.field else {
                self.awaits_header = false;
                break;
            };
            let names: Vec<String> = (0..1 << 14)
                .map_while(|index| Some(String::from_utf8_lossy(trim(self.field(line, index)?)).into_owned()))
                .collect();
            // Case matters only if the header has the name exactly.
            let is_it =
                |found: &String| if names.contains(name) { found == name } else { found.eq_ignore_ascii_case(name) };
            let mut matches = (0..names.len()).filter(|&index| is_it(&names[index]));
            match (matches.next(), matches.next()) {
                (Some(index), None) => (self.index, self.awaits_header) = (index, false),
                (Some(_), Some(_)) => {
                    bail!("{list} has two fields named {name:?}; give --field a number, with --header")
                }
                (None, _) if !self.is_text && line.starts_with(b"#") => {}
                (None, _) => bail!(
                    "{list} has no field named {name:?}; its header has {:.200}. If those are not its fields, \
                     see --csv, --delimiter and --comments",
                    format!("{names:?}")
                ),
            }
        }
        records.drain(..used);
        Ok(())
    }

    /// The text of a record's key, or `None` for a record that is not meant to have one.
    #[inline]
    pub fn key<'r>(&'r mut self, record: &'r [u8]) -> Result<Option<&'r [u8]>, String> {
        let (options, index, is_text, line) = (self.options, self.index, self.is_text, self.without_comment(record));
        let is_remark = match trim(line) {
            [] => line.is_empty() || !is_text || options.trim || options.picks_a_field(),
            // Spreadsheets save an empty row as its delimiters alone.
            row if options.csv && row.iter().all(|&byte| byte == options.delimiter.unwrap_or(b',')) => true,
            [first, ..] => *first == b'#' && !is_text,
        };
        if is_remark {
            return Ok(None);
        }
        let key = if let Some(path) = &options.json_field {
            let mut text = mem::take(&mut self.unquoted);
            json::field(line, path, &mut text)?;
            self.unquoted = text;
            &self.unquoted
        } else if options.field.is_none() && options.csv && self.field(line, 1).is_some() {
            return Err("it has several fields; say which is the key with --field".to_owned());
        } else if options.picks_a_field() {
            self.field(line, index)
                .ok_or_else(|| format!("it has no field {}; see --delimiter and --comments", index + 1))?
        } else {
            line
        };
        match if options.trim { trim(key) } else { key } {
            [] => Err("its key is empty".to_owned()),
            key => Ok(Some(key)),
        }
    }
}
