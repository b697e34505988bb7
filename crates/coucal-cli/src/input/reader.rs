//! Finding the keys in the text of one list, in constant memory. A record is a line, or lines that CSV quotes join.

use anyhow::{Result, anyhow, bail, ensure};
use coucal::FileHeader;

use super::lines::{self, Hosts, bare, trim};
use super::shapes::{self, Sample};
use super::source::{Source, is_misdecoded};
use super::table::Table;
use super::{Block, Hasher, Purpose, ReadOptions, Take, advice, json};
use crate::report::{self, command_with};

/// A query judges a pipe only if so many lines come at once.
const BULK_LINES: u64 = 100;

const LONGEST_RECORD: usize = 16 << 20;

/// The years 2017 to 2031 as a spreadsheet numbers days, taken for seconds. A list's first time must not be among them.
const SPREADSHEET_DAYS: std::ops::Range<u64> = 42_700_000_000_000..48_200_000_000_000;

const EMPTY: &str = "its key is empty";

pub struct ListReader<'a, H> {
    source: Source,
    hasher: &'a H,
    options: &'a ReadOptions,
    purpose: Purpose<'a>,
    /// Whether comments are skipped and hosts lines are read, unasked.
    tidies: bool,
    trims: bool,
    table: Option<Table<'a>>,
    awaits_header: bool,
    hosts: Hosts,
    /// If the list is to be judged.
    sample: Option<Sample>,
    /// The line that the next record starts on, counted from 1 as in an editor.
    number: u64,
    comment_lines: usize,
    invalid_lines: usize,
    has_times: bool,
}

impl<'a, H: Hasher> ListReader<'a, H> {
    pub fn new(source: Source, options: &'a ReadOptions, purpose: Purpose<'a>, hasher: &'a H) -> Self {
        let (tidies, trims) = match purpose {
            _ if options.lines => (false, false),
            Purpose::Change { tidies } => (tidies, tidies),
            Purpose::Query { tidies, .. } => (tidies, true),
            Purpose::Compare { .. } => (false, options.picks_a_field()),
        };
        Self {
            source,
            hasher,
            options,
            purpose,
            tidies,
            trims: trims || options.trim || !hasher.is_text(),
            table: None,
            awaits_header: options.header,
            hosts: Hosts::default(),
            sample: (tidies && hasher.is_text() && !options.picks_a_field()).then(Sample::default),
            number: 1,
            comment_lines: 0,
            invalid_lines: 0,
            has_times: false,
        }
    }

    /// Reads the whole list unless `take` says to stop, and says whether to go on.
    pub fn run(mut self, has_header: &mut bool, take: &mut Take<'_, H::Hash>) -> Result<bool> {
        let (mut text, mut is_end, name) = (Vec::new(), false, &self.source.name.clone());
        let mut splits_at_returns = self.tidies && !self.options.picks_a_field();
        while !is_end {
            // The last byte that was held may be a carriage return that waited for the next.
            let mut fresh = text.len().saturating_sub(1);
            is_end = !self.source.read_more(&mut text)?;
            if !splits_at_returns && self.number == 1 && self.ends_lines_in_returns(&text, is_end) {
                (splits_at_returns, fresh) = (true, 0);
            }
            splits_at_returns.then(|| lines::turn_lone_returns_to_line_feeds(&mut text[fresh..]));
            text.extend((is_end && text.last().is_some_and(|&last| last != b'\n')).then_some(b'\n'));
            let is_filter = self.number == 1 && text.starts_with(&FileHeader::MAGIC);
            ensure!(!is_filter, "{name} is a filter, not a list of keys; are the arguments swapped?");
            let is_array = if self.number == 1 { self.is_json_array(&text) } else { Some(false) };
            if is_array == Some(true) {
                while !is_end && self.source.read_more(&mut text)? {
                    ensure!(text.len() <= json::LONGEST_ARRAY, "{name} is a JSON array of over 1 GiB");
                }
                return self.read_array(&text, take).inspect(|_| self.report_skipped());
            }
            if let Some(last) = memchr::memrchr(b'\n', &text[fresh..]).filter(|_| is_array.is_some() || is_end) {
                let mut block = Block::for_text(&text);
                let outcome = self.read_records(&text[..=fresh + last], is_end, &mut block);
                if self.purpose.is_query() && !block.records.is_empty() {
                    self.sample.take_if(|sample| sample.count < BULK_LINES && !self.source.is_regular_file);
                    self.judge()?;
                }
                block.header.take_if(|_| std::mem::replace(has_header, true));
                if !take(&mut block)? {
                    return Ok(false);
                }
                text.drain(..outcome?);
            }
            // A mark and a line end may come with the longest record.
            self.check_length(text.len().saturating_sub(4))?;
        }
        self.judge().map(|()| self.report_skipped()).map(|()| true)
    }

    /// Where lines are not tidied, a carriage return alone ends them only if the first line shows that it must.
    fn ends_lines_in_returns(&self, text: &[u8], is_end: bool) -> bool {
        let first = lines::first(text);
        let Some(at) = memchr::memchr(b'\r', first).filter(|_| !self.options.lines) else { return false };
        let is_no_key = self.options.picks_a_field() || self.purpose.is_query() && !self.is_known(first);
        is_no_key && lines::has_paired_quotes(&first[..at]) || is_end && !text.contains(&b'\n')
    }

    /// Judges the list by its sample, once. A line that is in the filter is a key, whatever it looks like.
    fn judge(&mut self) -> Result<()> {
        let sample = self.sample.take().unwrap_or_default().lines;
        let is_held = |line: &str| matches!(self.purpose, Purpose::Query { holds, .. } if holds(line.as_bytes()));
        let doubtful = sample.iter().filter(|(_, line, is_understood)| !is_understood && !is_held(line));
        let doubtful = Vec::from_iter(doubtful.map(|(_, line, _)| line.as_str()));
        let Some(fault) = shapes::fault(&doubtful, sample.len() - doubtful.len()) else { return Ok(()) };
        let lines = Vec::from_iter(sample.iter().map(|(_, line, _)| line.as_str()));
        bail!("{} {fault}. {}", self.source.name, advice::for_lines(&lines))
    }

    fn report_skipped(&self) {
        if !self.purpose.keeps_all() {
            report::lines("left out", if self.purpose.is_query() { 0 } else { self.comment_lines }, "of comments");
            report::lines("skipped", self.invalid_lines, "with no valid key");
        }
    }

    fn check_length(&self, bytes: usize) -> Result<()> {
        let (number, name) = (self.number, &self.source.name);
        ensure!(bytes <= LONGEST_RECORD, "line {number} of {name} is over 16 MiB; a key list has one key a line");
        Ok(())
    }

    /// Whether this is a query of a filter that was made from exact lines, and holds this one.
    fn is_known(&self, line: &[u8]) -> bool {
        matches!(self.purpose, Purpose::Query { tidies: false, holds } if holds(line))
    }

    /// Such a filter may hold a line as it stands, or the keys in it.
    fn tries_both(&self) -> bool {
        self.purpose.is_query() && !self.tidies && !self.options.lines && self.hasher.is_text()
    }

    fn is_json_array(&self, text: &[u8]) -> Option<bool> {
        let ReadOptions { json_field: paths, lines, header, .. } = self.options;
        let is_wanted = match self.purpose {
            _ if self.options.picks_a_field() => paths.first().is_some_and(|path| !path.starts_with(char::is_numeric)),
            Purpose::Query { .. } => !self.is_known(lines::first(text)),
            _ => self.tidies,
        };
        if is_wanted && !lines && !header { json::starts_array(bare(text)) } else { Some(false) }
    }

    fn read_array(&mut self, text: &[u8], take: &mut Take<'_, H::Hash>) -> Result<bool> {
        let are_keys = self.options.json_field.is_empty();
        let items = json::items(bare(text), are_keys).map_err(|problem| {
            let (name, command) = (&self.source.name, command_with("--lines"));
            anyhow!("{name} starts as a JSON array, but {problem}. If each whole line is a key, run:{command}")
        })?;
        let block = &mut Block::for_text(text);
        self.table = (!are_keys).then(|| Table::new(self.options, self.purpose.time_field()));
        for item in items.iter().map(|item| item.as_bytes()) {
            let read = if are_keys { self.add((item, true), item, block) } else { self.read_row(item, block) };
            read.or_else(|problem| self.refuse("item", item, &problem, block))?;
            self.number += 1;
        }
        take(block)
    }

    /// Reads the records in some whole lines, and says how many bytes those took.
    fn read_records<'t>(&mut self, text: &'t [u8], is_end: bool, block: &mut Block<'t, H::Hash>) -> Result<usize> {
        self.check_text(text, is_end)?;
        let (mut start, time_field) = (0, self.purpose.time_field());
        if self.table.is_none() && (self.options.picks_a_field() || time_field.is_some()) {
            let found = Table::find(self.options, time_field, text, is_end);
            let found = found.map_err(|problem| anyhow!("{} {problem}", self.source.name))?;
            let Some((table, header, used)) = found else { return Ok(0) };
            self.number += memchr::memchr_iter(b'\n', &text[..used]).count() as u64;
            (self.table, self.awaits_header, block.header, start) = (Some(table), false, header, used);
        }
        let is_plain = self.table.is_none() && !self.options.comments;
        let has_blanks = memchr::memchr2(b' ', b'\t', text).is_some();
        let mut ends = memchr::memchr_iter(b'\n', text).skip_while(move |&end| end < start);
        while let Some(mut end) = ends.next() {
            let (mut record, mut lines) = (bare(&text[start..end]), 1);
            let may_go_on = !is_plain && !self.is_comment(record);
            while may_go_on && self.table.as_mut().is_some_and(|table| table.has_open_quote(record)) {
                // Quotes within quotes come in pairs, so only a line with an odd number can close it.
                let mut line_start = end;
                let closes = |&line_end: &usize| {
                    lines += 1;
                    !lines::has_paired_quotes(&text[std::mem::replace(&mut line_start, line_end)..line_end])
                };
                let (later, number, name) = (ends.find(closes), self.number, &self.source.name);
                ensure!(later.is_some() || !is_end, "a quote that opens on line {number} of {name} is never closed");
                let Some(later) = later else { return Ok(start) };
                (end, record) = (later, bare(&text[start..later]));
            }
            self.check_length(record.len())?;
            let is_bare_key = is_plain && !self.awaits_header && lines::is_bare_key(record, has_blanks);
            if let Some(sample) = self.sample.as_mut().filter(|_| is_bare_key) {
                sample.look_at(record, false);
            }
            let outcome = if is_bare_key { self.push(record, record, block) } else { self.read_record(record, block) };
            outcome.or_else(|problem| self.refuse("line", record, &problem, block))?;
            (start, self.number) = (end + 1, self.number + lines);
        }
        Ok(start)
    }

    fn check_text(&self, text: &[u8], is_end: bool) -> Result<()> {
        let name = &self.source.name;
        let is_mixed = |order| lines::each(text).any(|line| !line.is_ascii() && is_misdecoded(line, order, is_end));
        ensure!(!self.source.utf16.is_some_and(is_mixed), "{name} is UTF-16 that is cut short or goes on as UTF-8");
        let has_nul = !self.options.lines && !self.purpose.keeps_all() && memchr::memchr(0, text).is_some();
        let find = || lines::each(text).position(|line| line.contains(&0) && !self.is_known(line));
        let Some(number) = has_nul.then(find).flatten().map(|at| self.number + at as u64) else { return Ok(()) };
        let advice = "Unpack an archive first, and save text as UTF-8. Lines that really are keys need --lines";
        bail!("{name} is not a text list: line {number} holds a NUL byte. {advice}")
    }

    /// Deals with a record that has no valid key.
    #[cold]
    fn refuse<'t>(&mut self, unit: &str, record: &'t [u8], why: &str, block: &mut Block<'t, H::Hash>) -> Result<()> {
        let Self { number, source: Source { name, .. }, .. } = self;
        let line = format!("{unit} {number} of {name} is {}, but {why}", report::quoted(record));
        // A problem of several lines is one of the whole list, and says what to do.
        ensure!(!why.contains('\n'), line);
        if let Purpose::Compare { time_field } = self.purpose {
            block.records.push(record);
            block.hashes.push(H::Hash::default());
            block.times.extend(time_field.map(|_| 0));
        } else if self.table.is_some() && record.starts_with(b"#") && !record.contains(&b'\n') {
            self.comment_lines += 1;
            return Ok(());
        } else if !self.options.skip_invalid {
            ensure!(self.number > 1, "{line}. If it is a title, --header skips it, and --skip-invalid all such lines");
            bail!("{line}. To go on past such lines, run:{}", command_with("--skip-invalid"));
        }
        self.invalid_lines += 1;
        (self.invalid_lines == 1).then(|| report::note(line));
        Ok(())
    }

    /// Keys that are not text cannot start with `#`, and nor can the lines of a hosts file. Rows of a known length can.
    #[inline(always)]
    fn is_comment(&self, record: &[u8]) -> bool {
        let [b'#', rest @ ..] = trim(record) else { return false };
        let may_be_row = self.purpose.keeps_all() || self.table.as_ref().is_some_and(|table| table.width.is_some());
        let is_no_key = !self.hasher.is_text() || self.tidies && (self.hosts.were_seen || lines::starts_blank(rest));
        self.options.comments || is_no_key && !may_be_row
    }

    fn read_record<'t>(&mut self, record: &'t [u8], block: &mut Block<'t, H::Hash>) -> Result<(), String> {
        let is_blank = match &self.table {
            Some(table) => table.is_blank(record),
            None => record.is_empty() || self.trims && trim(record).is_empty() && !self.is_known(record),
        };
        let (is_comment, skips_blanks) = (self.is_comment(record), !self.purpose.keeps_all() || self.awaits_header);
        self.comment_lines += usize::from(is_comment);
        if is_comment || is_blank && skips_blanks || std::mem::take(&mut self.awaits_header) {
            return Ok(());
        } else if self.table.is_some() {
            return self.read_row(record, block);
        } else if is_blank {
            return self.push(b"", record, block);
        }
        let line = if self.options.comments { lines::before_comment(record) } else { record };
        let looks_within = self.hasher.is_text() && self.tidies || self.tries_both();
        let names = looks_within.then(|| self.hosts.names(line)).flatten();
        let commented = looks_within.then(|| lines::key_before_comment(line)).flatten();
        let is_understood = names.is_some() || commented.is_some();
        self.sample.iter_mut().for_each(|sample| sample.look_at(trim(line), is_understood));
        let names = names.into_iter().flatten().filter(|name| !lines::is_own_name(name));
        names.chain(commented).try_for_each(|key| self.push(key, record, block))?;
        if is_understood && !self.tries_both() { Ok(()) } else { self.add((line, false), record, block) }
    }

    fn read_row<'t>(&mut self, record: &'t [u8], block: &mut Block<'t, H::Hash>) -> Result<(), String> {
        let is_row = self.table.as_mut().map_or(Ok(false), |table| table.split(record))?;
        let Some(table) = self.table.as_ref().filter(|_| is_row) else { return Ok(()) };
        let (time, mut keys) = (table.time().transpose()?, table.keys());
        if time.is_some_and(|time| !std::mem::replace(&mut self.has_times, true) && SPREADSHEET_DAYS.contains(&time)) {
            return Err(
                "its time could be seconds, or days as a spreadsheet counts them.\nSave it as a date".to_owned()
            );
        } else if keys.len() <= 1 {
            self.add(keys.next().unwrap_or((record, false)), record, block)?;
        } else if self.purpose.keeps_all() && table.keys().all(|cell| self.key_in(cell).is_empty()) {
            return Err(EMPTY.to_owned());
        } else {
            let parts = keys.map(|cell| self.hasher.hash(self.key_in(cell))).collect::<Result<Vec<_>, _>>()?;
            block.hashes.push(self.hasher.tuple(&parts));
            block.records.push(record);
        }
        block.times.extend(time);
        Ok(())
    }

    /// The key in some text, which comes with whether it was in quotes.
    #[inline]
    fn key_in<'t>(&self, (text, was_quoted): (&'t [u8], bool)) -> &'t [u8] {
        if self.trims && (!was_quoted || self.options.trim) { trim(text) } else { text }
    }

    /// Takes a key that may have blanks around it.
    #[inline(always)]
    fn add<'t>(&self, cell: (&[u8], bool), record: &'t [u8], block: &mut Block<'t, H::Hash>) -> Result<(), String> {
        let key = self.key_in(cell);
        if key.len() < cell.0.len() && self.tries_both() {
            self.push(cell.0, record, block)?;
        } else if key.is_empty() {
            return Err(EMPTY.to_owned());
        }
        if key.is_empty() { Ok(()) } else { self.push(key, record, block) }
    }

    #[inline(always)]
    fn push<'t>(&self, key: &[u8], record: &'t [u8], block: &mut Block<'t, H::Hash>) -> Result<(), String> {
        block.hashes.push(self.hasher.hash(key)?);
        block.records.push(record);
        Ok(())
    }
}
