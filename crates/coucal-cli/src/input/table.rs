//! A list with fields: what separates them, where its header is, and which fields are wanted.

use super::cells::{BadQuote, Cells, SEPARATORS};
use super::json;
use super::lines::{self, bare, trim};
use super::options::{Delimiter, ReadOptions};
use crate::numbers;
use crate::report::{command_with, quoted};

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
    /// How many fields the header has, or else the first row if a character separates them.
    pub width: Option<usize>,
    /// Whether blanks separate fields though the rows have tabs, which may be what was meant.
    doubts_tabs: bool,
}

/// A table, its header, and the bytes before its first row.
type Found<'a, 't> = Result<Option<(Table<'a>, Option<&'t [u8]>, usize)>, String>;

/// A line, and where it ends in its text.
type Line<'t> = (&'t [u8], usize);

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

/// The names in a header that starts with a label, as do `#fields` in Zeek's logs and `#Fields:` in those of the W3C.
fn after_label(line: &[u8]) -> Option<&[u8]> {
    let rest = line.strip_prefix(b"#")?.trim_ascii_start();
    let (word, rest) = rest.split_at(rest.iter().position(u8::is_ascii_whitespace)?);
    (word.ends_with(b":") || word.eq_ignore_ascii_case(b"fields")).then(|| rest.trim_ascii_start())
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
    format!("{problem}. Run one of these:{}", options.map(command_with).concat())
}

impl<'a> Table<'a> {
    pub fn new(options: &'a ReadOptions, time_field: Option<&'a str>) -> Self {
        let lone_field = (options.csv && options.field.is_empty()).then_some("1");
        let keys = options.field.iter().chain(&options.json_field).map(String::as_str).chain(lone_field);
        let (wanted, cells) = (Vec::from_iter(keys.chain(time_field)), Cells::new(Delimiter::Blanks, false));
        let (indexes, has_time) = ((0..wanted.len()).collect(), time_field.is_some());
        Self { options, cells, wanted, indexes, has_time, header: Vec::new(), width: None, doubts_tabs: false }
    }

    /// Learns a table from its first lines. There is none while more lines are needed.
    pub fn find<'t>(options: &'a ReadOptions, time: Option<&'a str>, text: &'t [u8], is_end: bool) -> Found<'a, 't> {
        let (mut table, mut end) = (Self::new(options, time), 0);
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
        let is_json = !options.json_field.is_empty();
        let has_name = !is_json && table.wanted.iter().any(|field| field.parse::<usize>().is_err());
        let first = rows.first().copied();
        let header = if has_name { table.find_header(delimiter, &lines)? } else { first.filter(|_| options.header) };
        if has_name && header.is_none() {
            let problem = |(row, _)| format!("has no header with {:?}; its first row is {}", table.wanted, quoted(row));
            return first.filter(|_| !can_wait).map(problem).map_or(Ok(None), Err);
        } else if !has_name && rows.is_empty() && can_wait {
            return Ok(None);
        } else if !has_name && !is_json {
            let rows = Vec::from_iter(rows.iter().map(|(row, _)| table.without_comment(row)));
            table.find_separator(delimiter, &rows)?;
        }
        let shown = header.map(|(line, _)| line).filter(|_| !is_json);
        table.header = shown.filter(|_| has_name || table.cells.has_quotes()).unwrap_or_default().to_vec();
        Ok(Some((table, shown, header.map_or(used, |(_, end)| end))))
    }

    /// The header is the first row in which a separator sets the names apart, or else a row that is just the name.
    fn find_header<'t>(&mut self, given: Option<Delimiter>, lines: &[Line<'t>]) -> Result<Option<Line<'t>>, String> {
        let has_quotes = self.options.csv || self.options.delimiter.is_none();
        let delimiters = given.map_or(b",;\t|".map(Delimiter::Byte).to_vec(), |delimiter| vec![delimiter]);
        let mut readers = Vec::from_iter(delimiters.iter().map(|&delimiter| Cells::new(delimiter, has_quotes)));
        let tries = [2, 1].into_iter().flat_map(|least| lines.iter().map(move |line| (least, line)));
        for (least_fields, &(line, end)) in tries {
            for cells in &mut readers {
                if self.read_header(cells, line, least_fields)? {
                    std::mem::swap(&mut self.cells, cells);
                    return Ok(Some((line, end)));
                }
            }
        }
        // Blanks set apart the words of any sentence, so only the first row and the comments before it are tried.
        let starts = lines.iter().position(|(line, _)| !line.starts_with(b"#")).map_or(lines, |first| &lines[..=first]);
        for &(line, end) in starts.iter().rev().filter(|_| given.is_none() && !self.options.csv) {
            if self.read_header(&mut Cells::new(Delimiter::Blanks, false), line, 1)? {
                return Ok(Some((line, end)));
            }
        }
        Ok(None)
    }

    /// Takes a line for the header if it has all the names, and says whether it did.
    fn read_header(&mut self, cells: &mut Cells, line: &[u8], least_fields: usize) -> Result<bool, String> {
        let is_marked = matches!(cells.delimiter, Delimiter::Blanks) && line.starts_with(b"#");
        let names = if is_remark(line) || is_marked { &line[is_marked.into()..] } else { self.without_comment(line) };
        let width = cells.count(after_label(line).unwrap_or(names));
        let is_header = width >= least_fields && self.find_names(cells)?;
        self.width = is_header.then_some(width);
        Ok(is_header)
    }

    /// Sets where the wanted fields are, if a row has all their names. Case matters only if it has a name exactly.
    fn find_names(&mut self, row: &Cells) -> Result<bool, String> {
        let names = Vec::from_iter(row.fields.iter().map(|name| String::from_utf8_lossy(trim(name))));
        for (wanted, index) in self.wanted.iter().zip(&mut self.indexes) {
            let is_exact = names.iter().any(|name| name == wanted);
            let is_like = |name: &str| name.trim_start_matches(['#', ' ']).to_lowercase() == wanted.to_lowercase();
            let is_it = |&at: &usize| if is_exact { names[at] == *wanted } else { is_like(&names[at]) };
            *index = match (wanted.parse::<usize>(), &Vec::from_iter((0..names.len()).filter(is_it))[..]) {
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
        let (&ReadOptions { csv, header, .. }, last) = (self.options, rows.last().copied().unwrap_or_default());
        let [most, all] =
            [0.5, 0.999].map(|share| regular_separators(if delimiter.is_none() { rows } else { &[] }, share));
        let regular = if most.len() > 1 && all.len() == 1 { all } else { most };
        // A sentence has a blank after its comma, and a log has one before the milliseconds of a time.
        let sets_fields_apart = |at: usize| {
            let is_tight = !last[..at].contains(&b' ') || rows.len() > 1 && !lines::starts_blank(&last[at + 1..]);
            last[at] != b'\t' && is_tight && at.checked_sub(3).is_none_or(|colon| last[colon] != b':')
        };
        let chosen = match (delimiter, csv, &regular[..]) {
            (Some(delimiter), ..) => delimiter,
            (None, true, []) => Delimiter::Byte(b','),
            (None, true, &[separator] | &[separator @ b'\t', ..]) => Delimiter::Byte(separator),
            (None, true, &[one, other, ..]) => {
                let [one, other] = [one, other].map(|separator| format!("--delimiter '{}'", char::from(separator)));
                return Err(choices("has two possible separators", [&one, &other]));
            }
            (None, false, &[separator, ..]) if memchr::memchr(separator, last).is_some_and(sets_fields_apart) => {
                let problem = format!("has a {:?} in most rows, which may separate its fields", char::from(separator));
                return Err(choices(&problem, ["--csv", "--delimiter blanks"]));
            }
            (None, false, _) => Delimiter::Blanks,
        };
        self.cells = Cells::new(chosen, has_quotes);
        self.doubts_tabs = !csv && regular.contains(&b'\t');
        let width = rows.first().filter(|_| !matches!(chosen, Delimiter::Blanks)).map(|row| self.cells.count(row));
        self.width = width.filter(|&width| width > 1 || header && width > 0);
        let mut filled = |row| self.cells.count(row).min(self.cells.fields.iter().filter(|it| !it.is_empty()).count());
        let has_title = rows.len() > 1 && !SEPARATORS.contains(&rows[0][0]) && filled(rows[0]) == 1 && filled(last) > 1;
        let problem = "starts with a title, and a header may or may not follow; give --field a name from the header";
        if csv && header && has_title { Err(problem.to_owned()) } else { Ok(()) }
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

    /// Spreadsheets save an empty row as its separators alone.
    #[inline]
    pub fn is_blank(&self, row: &[u8]) -> bool {
        let is_separator = |&byte: &u8| self.cells.has_quotes() && self.cells.delimiter == Delimiter::Byte(byte);
        let is_empty = |field: &[u8]| trim(field).is_empty() || field == b"\"\"" && self.cells.has_quotes();
        !row.first().is_some_and(u8::is_ascii_alphanumeric) && row.split(is_separator).all(is_empty)
    }

    /// Finds the wanted fields of a row, and says whether it is meant to have them.
    pub fn split(&mut self, line: &[u8]) -> Result<bool, String> {
        let (row, last) = (self.without_comment(line), self.indexes.iter().copied().max().unwrap_or(0));
        let (has_header, is_marked) = (!self.header.is_empty(), row.starts_with(b"#"));
        if !self.options.json_field.is_empty() {
            self.cells.fields.clear();
            self.cells.are_quoted.resize(self.wanted.len(), true);
            let read = |path: &&str| json::field(row, path).map(|text| self.cells.fields.push_field(text.as_bytes()));
            return self.wanted.iter().try_for_each(read).map(|()| true);
        } else if row == self.header && has_header && self.width > Some(1) {
            // Joined files have their headers in the middle.
            return Ok(false);
        } else if is_marked && after_label(&self.header).is_some() {
            let is_header = after_label(row).is_some() && lines::words(row).next() == lines::words(&self.header).next();
            let changed = "that is a new header.\nRead the parts of the log one by one";
            return Err(if is_header { changed } else { "it is a comment" }.to_owned());
        }
        let cut =
            self.cells.split(row, if has_header { usize::MAX } else { last + 1 + 2 * usize::from(self.has_time) });
        cut.map_err(|_| "it has a quote in the middle of a field, or one that is not closed")?;
        let (fields, count) = (&self.cells.fields, self.cells.fields.len());
        let is_same_by_tabs = |&at: &usize| row.split(|&byte| byte == b'\t').nth(at).map(trim) == fields.get(at);
        let is_in_doubt = self.doubts_tabs && row.contains(&b'\t') && !self.indexes.iter().all(is_same_by_tabs);
        let has_no_choice = self.options.csv && self.options.field.is_empty();
        Err(match self.width.filter(|&width| (has_header || is_marked) && width != count) {
            Some(width) if count < width => "it has fewer fields than the header".to_owned(),
            Some(_) => "it has more fields than the header; a field that holds a separator needs quotes".to_owned(),
            None if is_in_doubt => {
                choices("tabs and blanks cut it differently", ["--delimiter tab", "--delimiter blanks"])
            }
            None if count <= last => format!("it has no field {}; see --delimiter and --comments", last + 1),
            None if has_no_choice && count > 1 => "it has several fields; choose the key with --field".to_owned(),
            None => return Ok(true),
        })
    }

    /// The fields of the key, each with whether it was in quotes.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = (&[u8], bool)> {
        let indexes = self.indexes[..self.indexes.len() - usize::from(self.has_time)].iter();
        indexes.map(|&at| (&self.cells.fields[at], self.cells.are_quoted.get(at) == Some(&true)))
    }

    /// Where blanks separate fields, a date may have its time of day and its zone in the next ones.
    #[inline]
    pub fn time(&self) -> Option<Result<u64, String>> {
        let (&at, fields) = (self.indexes.last().filter(|_| self.has_time)?, &self.cells.fields);
        let goes_on = |word: &&[u8]| matches!(word, [_, _, b':', ..] | [b'+' | b'-', b'0' | b'1', _, _, _, ..]);
        let later = (at + 1..at + 3).map_while(|next| fields.get(next));
        let more = if self.cells.delimiter == Delimiter::Blanks { later.take_while(goes_on).count() } else { 0 };
        let join = || numbers::moment(&Vec::from_iter(fields.iter().skip(at).take(1 + more)).join(&b' '));
        let joined = (more > 0).then(join);
        Some(joined.filter(Result::is_ok).unwrap_or_else(|| numbers::moment(trim(&fields[at]))))
    }
}
