//! Finding the keys in the text of one list, in constant memory. A record is a line, or lines that CSV quotes join.

use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use coucal::FileHeader;

use super::lines::{self, Hosts, bare, trim};
use super::shapes::Shapes;
use super::source::Source;
use super::table::Table;
use super::{Block, Hasher, Lists, Purpose, ReadOptions, json};
use crate::{numbers, report};

const LONGEST_RECORD: usize = 16 << 20;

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
    shapes: Option<Shapes>,
    /// The line that the next record starts on, counted from 1 as in an editor.
    number: u64,
    /// How many lines held no valid key, and what was wrong with the first.
    skipped: (usize, String),
}

impl<'a, H: Hasher> ListReader<'a, H> {
    pub fn open(
        &Lists { options, purpose, shows_progress, .. }: &Lists<'a>,
        hasher: &'a H,
        path: &Path,
    ) -> Result<Self> {
        let (tidies, trims) = match purpose {
            _ if options.lines => (false, false),
            Purpose::Change { tidies } => (tidies, tidies),
            Purpose::Query { tidies, .. } => (tidies, true),
            Purpose::Compare { .. } => (false, options.picks_a_field()),
        };
        let judges =
            tidies && hasher.is_text() && !options.picks_a_field() && matches!(purpose, Purpose::Change { .. });
        Ok(Self {
            source: Source::open(path, shows_progress)?,
            hasher,
            options,
            purpose,
            tidies,
            trims: trims || options.trim || !hasher.is_text(),
            table: None,
            awaits_header: options.header,
            hosts: Hosts::default(),
            shapes: judges.then(Shapes::default),
            number: 1,
            skipped: (0, String::new()),
        })
    }

    /// Reads the whole list unless `take` says to stop, and says whether to go on.
    pub fn run(
        mut self,
        has_header: &mut bool,
        take: &mut impl FnMut(&Block<'_, H::Hash>) -> Result<bool>,
    ) -> Result<bool> {
        let (mut text, mut is_end) = (Vec::new(), false);
        while !is_end {
            let held = text.len();
            is_end = !self.source.read_more(&mut text)?;
            // Lines may end in CR alone.
            if is_end && self.number == 1 && !text.contains(&b'\n') && !self.options.lines {
                text.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
            }
            text.extend((is_end && !text.is_empty()).then_some(b'\n'));
            let is_filter = self.number == 1 && text.starts_with(&FileHeader::MAGIC);
            ensure!(!is_filter, "{} is a filter, not a list of keys; are the arguments swapped?", self.source.name);
            let is_array = if self.number == 1 { self.is_json_array(&text) } else { Some(false) };
            if is_array == Some(true) {
                while !is_end && self.source.read_more(&mut text)? {
                    ensure!(text.len() <= json::LONGEST_ARRAY, "{} is a JSON array of over 1 GiB", self.source.name);
                }
                return self.read_array(&text, take).inspect(|_| self.report_skipped());
            }
            if let Some(last) = memchr::memrchr(b'\n', &text[held..]).filter(|_| is_array.is_some() || is_end) {
                let mut block = Block::for_text(&text);
                let outcome = self.read_records(&text[..held + last + 1], is_end, &mut block);
                block.header.take_if(|_| std::mem::replace(has_header, true));
                if !take(&block)? {
                    return Ok(false);
                }
                text.drain(..outcome?);
            }
            // A mark and a line end may come with the longest record.
            self.check_length(text.len().saturating_sub(4))?;
        }
        self.report_skipped();
        self.shapes.map_or(Ok(()), |shapes| shapes.judge(&self.source.name)).map(|()| true)
    }

    fn report_skipped(&self) {
        if let (count @ 1.., first) = &self.skipped {
            let lines = if *count == 1 { "line" } else { "lines" };
            report::note(format_args!("skipped {} {lines} with no valid key; {first}", report::number(*count)));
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

    fn is_json_array(&self, text: &[u8]) -> Option<bool> {
        let ReadOptions { json_field, lines, header, .. } = self.options;
        let is_wanted = match self.purpose {
            _ if self.options.picks_a_field() => {
                json_field.first().is_some_and(|path| !path.starts_with(char::is_numeric))
            }
            Purpose::Query { .. } => !self.is_known(lines::each(text).next().unwrap_or_default()),
            _ => self.tidies,
        };
        if is_wanted && !lines && !header { json::starts_array(bare(text)) } else { Some(false) }
    }

    fn read_array(&mut self, text: &[u8], take: &mut impl FnMut(&Block<'_, H::Hash>) -> Result<bool>) -> Result<bool> {
        let items = json::items(bare(text), self.options.json_field.is_empty()).map_err(|problem| {
            let (name, command) = (&self.source.name, report::command_with("--lines"));
            anyhow!("{name} starts as a JSON array, but {problem}. If each whole line is a key, run:{command}")
        })?;
        self.table = Table::of_json(self.options, self.time_field());
        let mut block = Block::for_text(text);
        for item in items.iter().map(|item| item.as_bytes()) {
            let outcome =
                if self.table.is_some() { self.read_row(item, &mut block) } else { self.add(item, item, &mut block) };
            outcome.or_else(|problem| self.refuse("item", item, &problem))?;
            self.number += 1;
        }
        take(&block)
    }

    fn time_field(&self) -> Option<&'a str> {
        if let Purpose::Compare { time_field } = self.purpose { time_field } else { None }
    }

    /// Reads the records in some whole lines, and says how many bytes those took.
    fn read_records<'t>(&mut self, text: &'t [u8], is_end: bool, block: &mut Block<'t, H::Hash>) -> Result<usize> {
        let mut start = 0;
        let refuses_nul = !self.options.lines && !matches!(self.purpose, Purpose::Compare { .. });
        if refuses_nul && memchr::memchr(0, text).is_some() {
            self.check_text(text)?;
        }
        if self.table.is_none() && (self.options.picks_a_field() || self.time_field().is_some()) {
            let found = Table::find(self.options, self.time_field(), text, is_end);
            let Some((table, header, used)) = found.map_err(|problem| anyhow!("{} {problem}", self.source.name))?
            else {
                return Ok(0);
            };
            self.number += memchr::memchr_iter(b'\n', &text[..used]).count() as u64;
            (self.table, self.awaits_header, block.header, start) = (Some(table), false, header, used);
        }
        let is_plain = self.table.is_none() && !self.options.comments;
        let has_blanks = memchr::memchr2(b' ', b'\t', text).is_some();
        let mut ends = memchr::memchr_iter(b'\n', text).skip_while({
            let start = start;
            move |&end| end < start
        });
        while let Some(mut end) = ends.next() {
            let (mut record, mut lines) = (bare(&text[start..end]), 1);
            while !is_plain
                && !self.is_comment(record)
                && self.table.as_mut().is_some_and(|table| table.has_open_quote(record))
            {
                // Quotes within quotes come in pairs, so only a line with an odd number can close it.
                let mut line_start = end;
                let closes = |&line_end: &usize| {
                    lines += 1;
                    memchr::memchr_iter(b'"', &text[std::mem::replace(&mut line_start, line_end)..line_end]).count() % 2
                        == 1
                };
                match ends.find(closes) {
                    Some(later) => (end, record) = (later, bare(&text[start..later])),
                    None if is_end => {
                        bail!("a quote that opens on line {} of {} is never closed", self.number, self.source.name)
                    }
                    None => return Ok(start),
                }
            }
            self.check_length(record.len())?;
            let is_bare_key = is_plain && !self.awaits_header && lines::is_bare_key(record, has_blanks);
            if let Some(shapes) = self.shapes.as_mut().filter(|_| is_bare_key) {
                shapes.look_at(record);
            }
            let outcome = if is_bare_key { self.push(record, record, block) } else { self.read_record(record, block) };
            outcome.or_else(|problem| self.refuse("line", record, &problem))?;
            (start, self.number) = (end + 1, self.number + lines);
        }
        Ok(start)
    }

    #[cold]
    fn check_text(&self, text: &[u8]) -> Result<()> {
        let name = &self.source.name;
        let Some(at) = lines::each(text).position(|line| line.contains(&0) && !self.is_known(line)) else {
            return Ok(());
        };
        let command = if self.options.picks_a_field() {
            String::new()
        } else {
            format!(". If its lines really are keys, run:{}", report::command_with("--lines"))
        };
        bail!(
            "{name} is not a text list: line {} holds a NUL byte. Unpack an archive first, and save text as UTF-8{command}",
            self.number + at as u64
        )
    }

    #[cold]
    fn refuse(&mut self, unit: &str, record: &[u8], problem: &str) -> Result<()> {
        let line =
            format!("{unit} {} of {} is {}, but {problem}", self.number, self.source.name, report::quoted(record));
        if !self.options.skip_invalid {
            // A problem that ends in a command says what to do.
            ensure!(!problem.contains('\n'), line);
            let title =
                if self.number == 1 && !self.options.header { "If it is a title, --header skips it. " } else { "" };
            bail!("{line}. {title}To go on past such lines, run:{}", report::command_with("--skip-invalid"));
        } else if self.skipped.0 == 0 {
            self.skipped.1 = line;
        }
        self.skipped.0 += 1;
        Ok(())
    }

    /// Keys that are not text cannot start with `#`, and nor can the lines of a hosts file.
    #[inline]
    fn is_comment(&self, record: &[u8]) -> bool {
        let any_mark_does = self.options.comments || !self.hasher.is_text() || self.tidies && self.hosts.were_seen;
        (any_mark_does || self.tidies)
            && matches!(trim(record), [b'#', rest @ ..] if any_mark_does || lines::starts_blank(rest))
    }

    fn read_record<'t>(&mut self, record: &'t [u8], block: &mut Block<'t, H::Hash>) -> Result<(), String> {
        let is_blank = if self.trims || self.table.is_some() { trim(record) } else { record }.is_empty();
        let is_remark = self.is_comment(record) || is_blank && (record.is_empty() || !self.is_known(record));
        if is_remark || std::mem::take(&mut self.awaits_header) {
            return Ok(());
        } else if self.table.is_some() {
            return self.read_row(record, block);
        }
        let line = if self.options.comments { lines::before_comment(record) } else { record };
        let is_query = matches!(self.purpose, Purpose::Query { .. }) && !self.options.lines;
        let looks_within = self.hasher.is_text() && (self.tidies || is_query);
        let names = looks_within.then(|| self.hosts.names(line)).flatten();
        let commented = looks_within.then(|| lines::key_before_comment(line)).flatten();
        if names.is_some() || commented.is_some() {
            self.shapes.iter_mut().for_each(|shapes| shapes.look_at(b"name"));
            names.into_iter().flatten().chain(commented).try_for_each(|key| self.push(key, record, block))?;
            if !is_query {
                return Ok(());
            }
        } else if let Some(shapes) = &mut self.shapes {
            shapes.look_at(trim(line));
        }
        self.add(line, record, block)
    }

    fn read_row<'t>(&mut self, record: &'t [u8], block: &mut Block<'t, H::Hash>) -> Result<(), String> {
        let table = self.table.as_mut().expect("only a table has rows");
        if !table.split(record)? {
            return Ok(());
        }
        let table = self.table.as_ref().expect("it was just used");
        let time = table.time().map(|cell| numbers::moment(trim(cell))).transpose()?;
        let mut keys = table.keys();
        match keys.len() {
            0 | 1 => self.add(keys.next().unwrap_or(record), record, block)?,
            _ => {
                let parts = keys.map(|cell| self.hasher.hash(if self.trims { trim(cell) } else { cell }));
                block.hashes.push(self.hasher.tuple(&parts.collect::<Result<Vec<_>, _>>()?));
                block.records.push(record);
            }
        }
        block.times.extend(time);
        Ok(())
    }

    /// Takes a key that may have blanks around it. A query tries it both ways.
    #[inline]
    fn add<'t>(&self, text: &[u8], record: &'t [u8], block: &mut Block<'t, H::Hash>) -> Result<(), String> {
        let key = if self.trims { trim(text) } else { text };
        if key.len() < text.len() && self.hasher.is_text() && matches!(self.purpose, Purpose::Query { .. }) {
            self.push(text, record, block)?;
        } else if key.is_empty() {
            return Err("its key is empty".to_owned());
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
