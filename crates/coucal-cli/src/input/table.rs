//! A list with fields: what separates them, where its header is, and which fields are wanted.

use super::cells::{BadQuote, Cells, SEPARATORS};
use super::json;
use super::lines::{self, bare, trim};
use super::options::{Delimiter, ReadOptions};
use crate::report;

/// The rows at the start that settle the separator, and among which the header must be.
const SAMPLE_ROWS: usize = 100;

pub struct Table<'a> {
    options: &'a ReadOptions,
    cells: Cells,
    /// The fields of the key and then any time field, as the user named them.
    wanted: Vec<&'a str>,
    /// Where those are in a row.
    indexes: Vec<usize>,
    has_time: bool,
    header: Vec<u8>,
    /// The fields of a header that named one.
    width: usize,
    /// Whether blanks separate fields though the rows have tabs, which may be what was meant.
    doubts_tabs: bool,
}

fn before_unquoted_comment(row: &[u8]) -> &[u8] {
    let mut is_quoted = false;
    let comment = row.iter().position(|&byte| {
        is_quoted ^= byte == b'"';
        byte == b'#' && !is_quoted
    });
    comment.map_or(row, |at| row[..at].trim_ascii_end())
}

fn is_remark(line: &[u8]) -> bool {
    matches!(trim(line), [] | [b'#'] | [b'#', b' ' | b'\t', ..])
}

/// The separators that give more than `share` of the rows one number of fields.
fn regular_separators(rows: &[&[u8]], share: f64) -> Vec<u8> {
    let is_regular = |&separator: &u8| {
        let mut cells = Cells::new(Delimiter::Byte(separator), true);
        let mut counts = Vec::from_iter(rows.iter().map(|row| cells.count(row)).filter(|&count| count != 0));
        counts.sort_unstable();
        counts.chunk_by(PartialEq::eq).any(|same| same[0] > 1 && same.len() as f64 > share * counts.len() as f64)
    };
    SEPARATORS.into_iter().filter(is_regular).collect()
}

fn choices(problem: &str, options: [&str; 2]) -> String {
    format!("{problem}. Run one of these:{}", options.map(report::command_with).concat())
}

impl<'a> Table<'a> {
    fn new(options: &'a ReadOptions, time_field: Option<&'a str>) -> Self {
        let lone_field = (options.csv && options.field.is_empty()).then_some("1");
        let keys = options.field.iter().chain(&options.json_field).map(String::as_str).chain(lone_field);
        let (wanted, cells) = (Vec::from_iter(keys.chain(time_field)), Cells::new(Delimiter::Blanks, false));
        let (indexes, has_time) = ((0..wanted.len()).collect(), time_field.is_some());
        Self { options, cells, wanted, indexes, has_time, header: Vec::new(), width: usize::MAX, doubts_tabs: false }
    }

    pub fn of_json(options: &'a ReadOptions, time_field: Option<&'a str>) -> Option<Self> {
        (!options.json_field.is_empty()).then(|| Self::new(options, time_field))
    }

    /// Learns a table from its first lines, and gives its header and the bytes before its first row. There is none
    /// while more lines are needed.
    #[allow(clippy::type_complexity, reason = "it has one caller")]
    pub fn find<'t>(
        options: &'a ReadOptions,
        time_field: Option<&'a str>,
        text: &'t [u8],
        is_end: bool,
    ) -> Result<Option<(Self, Option<&'t [u8]>, usize)>, String> {
        let (mut table, mut end) = (Self::new(options, time_field), 0);
        let lines = text.split_inclusive(|&byte| byte == b'\n').map(|line| {
            end += line.len();
            (bare(&line[..line.len() - 1]), end)
        });
        let mut lines = Vec::from_iter(lines.filter(|(line, _)| !trim(line).is_empty()).take(SAMPLE_ROWS));
        let (mut delimiter, mut used) = (options.delimiter, 0);
        // A spreadsheet may name its separator on a line of its own.
        if let Some(&(&[b's', b'e', b'p', b'=', separator], end)) = lines.first() {
            (delimiter, used) = (delimiter.or(Some(Delimiter::Byte(separator))), end);
            lines.remove(0);
        }
        let is_row = |line: &[u8]| !is_remark(line) && !table.without_comment(line).is_empty();
        let rows = Vec::from_iter(lines.iter().copied().filter(|(line, _)| is_row(line)));
        let can_wait = !is_end && lines.len() < SAMPLE_ROWS;
        let has_name =
            options.json_field.is_empty() && table.wanted.iter().any(|field| field.parse::<usize>().is_err());
        let header = if has_name {
            match table.find_header(delimiter, &lines, rows.first())? {
                None if can_wait || rows.is_empty() && is_end => return Ok(None),
                None => {
                    let first = report::quoted(rows.first().map_or(&[], |row| row.0));
                    return Err(format!("has no header with {:?}; its first row is {first}", table.wanted));
                }
                header => header,
            }
        } else if rows.is_empty() && can_wait {
            return Ok(None);
        } else {
            if options.json_field.is_empty() {
                let rows = Vec::from_iter(rows.iter().map(|(row, _)| table.without_comment(row)));
                table.find_separator(delimiter, &rows)?;
            }
            rows.first().copied().filter(|_| options.header)
        };
        table.header = header.filter(|_| has_name && table.width > 1).map_or(Vec::new(), |(line, _)| line.to_vec());
        let shown = header.map(|(line, _)| line).filter(|_| options.json_field.is_empty());
        Ok(Some((table, shown, header.map_or(used, |(_, end)| end))))
    }

    /// The header is the first row in which a separator sets the names apart, or else a row that is just the name.
    fn find_header<'t>(
        &mut self,
        delimiter: Option<Delimiter>,
        lines: &[(&'t [u8], usize)],
        first_row: Option<&(&'t [u8], usize)>,
    ) -> Result<Option<(&'t [u8], usize)>, String> {
        let has_quotes = self.options.csv || self.options.delimiter.is_none();
        let delimiters = delimiter.map_or(b",;\t|".map(Delimiter::Byte).to_vec(), |delimiter| vec![delimiter]);
        let mut readers = Vec::from_iter(delimiters.iter().map(|&delimiter| Cells::new(delimiter, has_quotes)));
        let tries = [2, 1].into_iter().flat_map(|least| lines.iter().map(move |line| (least, line)));
        for (least_fields, &(line, end)) in tries {
            for at in 0..readers.len() {
                let row = if is_remark(line) { line } else { self.without_comment(line) };
                if readers[at].count(row) >= least_fields && self.find_names(&readers[at])? {
                    self.cells = readers.swap_remove(at);
                    self.width = self.cells.fields.len();
                    return Ok(Some((line, end)));
                }
            }
        }
        let Some(&(line, end)) = first_row.filter(|_| delimiter.is_none() && !self.options.csv) else {
            return Ok(None);
        };
        let mut words = Cells::new(Delimiter::Blanks, false);
        words.count(self.without_comment(line));
        Ok(self.find_names(&words)?.then_some((line, end)))
    }

    /// Sets where the wanted fields are, if a row has all their names. Case matters only if it has a name exactly.
    fn find_names(&mut self, row: &Cells) -> Result<bool, String> {
        let names = Vec::from_iter(row.fields.iter().map(|name| String::from_utf8_lossy(trim(name))));
        for (wanted, index) in self.wanted.iter().zip(&mut self.indexes) {
            let is_exact = names.iter().any(|name| name == wanted);
            let is_it = |name: &str| {
                if is_exact {
                    name == *wanted
                } else {
                    name.trim_start_matches(['#', ' ']).to_lowercase() == wanted.to_lowercase()
                }
            };
            *index = match (
                wanted.parse::<usize>(),
                &Vec::from_iter((0..names.len()).filter(|&at| is_it(&names[at])))[..],
            ) {
                (Ok(number), _) => number.saturating_sub(1),
                (_, &[at]) => at,
                (_, []) => return Ok(false),
                _ => return Err(format!("has two fields named {wanted:?}; give --field a number, with --header")),
            };
        }
        Ok(true)
    }

    /// For fields that are given by number, the rows themselves must leave no doubt.
    fn find_separator(&mut self, delimiter: Option<Delimiter>, rows: &[&[u8]]) -> Result<(), String> {
        self.indexes = self.wanted.iter().map(|field| field.parse().unwrap_or(1usize).saturating_sub(1)).collect();
        let has_quotes = self.options.csv || self.options.delimiter.is_none();
        let mut regular = if delimiter.is_none() { regular_separators(rows, 0.5) } else { Vec::new() };
        if regular.len() > 1
            && let only @ [_] = &regular_separators(rows, 0.999)[..]
        {
            regular = only.to_vec();
        }
        let option = |separator: u8| format!("--delimiter '{}'", char::from(separator));
        // A sentence has a blank after its comma, and a log has one before the milliseconds of a time.
        let sets_fields_apart = |separator: u8, row: &[u8]| {
            let at = row.iter().position(|&byte| byte == separator).unwrap_or(0);
            let is_in_first_word = !row[..at].contains(&b' ');
            at.checked_sub(3).is_none_or(|colon| row[colon] != b':')
                && (is_in_first_word || rows.len() > 1 && !lines::starts_blank(&row[at + 1..]))
        };
        let delimiter = match (delimiter, self.options.csv, &regular[..]) {
            (Some(delimiter), ..) => delimiter,
            (None, true, []) => Delimiter::Byte(b','),
            (None, true, &[separator] | &[separator @ b'\t', ..]) => Delimiter::Byte(separator),
            (None, true, &[one, other, ..]) => {
                return Err(choices("has two possible separators", [&option(one), &option(other)]));
            }
            (None, false, &[separator, ..])
                if separator != b'\t'
                    && rows.last().is_some_and(|row| row.contains(&separator) && sets_fields_apart(separator, row)) =>
            {
                let problem = format!(
                    "has a {:?} in most rows, so blanks may not be what separates its fields",
                    char::from(separator)
                );
                return Err(choices(&problem, ["--csv", "--delimiter blanks"]));
            }
            (None, false, _) => Delimiter::Blanks,
        };
        (self.cells, self.doubts_tabs) =
            (Cells::new(delimiter, has_quotes), regular.contains(&b'\t') && !self.options.csv);
        let mut filled = |row| {
            self.cells.split(row, 2).map_or(0, |()| self.cells.fields.iter().filter(|field| !field.is_empty()).count())
        };
        match rows {
            [first, .., last]
                if self.options.csv
                    && self.options.header
                    && !SEPARATORS.contains(&first[0])
                    && filled(first) == 1
                    && filled(last) > 1 =>
            {
                Err("starts with a title, and a header may or may not follow; give --field a name from the header"
                    .to_owned())
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn without_comment<'r>(&self, row: &'r [u8]) -> &'r [u8] {
        match self.options {
            ReadOptions { comments: false, .. } => row,
            _ if !self.options.json_field.is_empty() && !trim(row).starts_with(b"#") => row,
            _ if self.options.csv || self.cells.has_quotes() => before_unquoted_comment(row),
            _ => lines::before_comment(row),
        }
    }

    #[inline]
    pub fn has_open_quote(&mut self, row: &[u8]) -> bool {
        let row = self.without_comment(row);
        self.cells.has_quotes() && row.contains(&b'"') && self.cells.split(row, 0) == Err(BadQuote::Open)
    }

    /// Finds the wanted fields of a row, and says whether it is meant to have them.
    pub fn split(&mut self, row: &[u8]) -> Result<bool, String> {
        let (row, last) = (self.without_comment(row), self.indexes.iter().copied().max().unwrap_or(0));
        if !self.options.json_field.is_empty() {
            self.cells.fields.clear();
            self.wanted.iter().try_for_each(|path| {
                json::field(row, path).map(|text| self.cells.fields.push_field(text.as_bytes()))
            })?;
            return Ok(true);
        }
        self.cells
            .split(row, last + 1)
            .map_err(|_| "it has a quote in the middle of a field, or one that is not closed")?;
        let fields = &self.cells.fields;
        let is_same_by_tabs = |&at: &usize| row.split(|&byte| byte == b'\t').nth(at).map(trim) == fields.get(at);
        // Spreadsheets save an empty row as its separators alone, and joined files have their headers in the middle.
        if row == self.header || self.cells.has_quotes() && fields.iter().all(|field| trim(field).is_empty()) {
            Ok(false)
        } else if self.doubts_tabs && row.contains(&b'\t') && !self.indexes.iter().all(is_same_by_tabs) {
            Err(choices("tabs and blanks give it different fields", ["--delimiter tab", "--delimiter blanks"]))
        } else if fields.len() <= last {
            Err(format!("it has no field {}; see --delimiter and --comments", last + 1))
        } else if self.options.csv && self.options.field.is_empty() && fields.len() > 1 {
            Err(format!(
                "it has several fields. Run this, with the one that is the key:{}",
                report::command_with("--field 1")
            ))
        } else if self.cells.has_quotes() && fields.iter().skip(self.width).any(|field| !trim(field).is_empty()) {
            Err("it has more fields than the header; a field that holds a separator needs quotes".to_owned())
        } else {
            Ok(true)
        }
    }

    pub fn keys(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.indexes[..self.indexes.len() - usize::from(self.has_time)].iter().map(|&at| &self.cells.fields[at])
    }

    pub fn time(&self) -> Option<&[u8]> {
        self.indexes.last().filter(|_| self.has_time).map(|&at| &self.cells.fields[at])
    }
}
