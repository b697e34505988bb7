//! Messages, progress bars, tables and the way that numbers are written in them.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use bytesize::ByteSize;
use comfy_table::{CellAlignment, Table, presets};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use thousands::Separable;

/// Writes a line to standard error. Work that is done does not fail because nobody listens.
pub fn note(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

/// Says what was done with some lines, if there were any.
pub fn lines(done: &str, count: usize, which: &str) {
    if count > 0 {
        note(format_args!("{done} {} {} {which}", number(count), if count == 1 { "line" } else { "lines" }));
    }
}

/// Writes a line to standard output.
pub fn print(text: impl Display) -> Result<()> {
    Ok(writeln!(io::stdout(), "{text}")?)
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value)?)
}

/// A bar on standard error if that is a terminal. With no `total`, the steps are bytes and are only counted.
pub fn progress(what: impl Display, total: Option<u64>) -> ProgressBar {
    let (bar, template) = match total {
        Some(total) => (ProgressBar::new(total), "{msg} [{bar:30}] {percent}% {eta}"),
        None => (ProgressBar::no_length(), "{msg} {decimal_bytes}"),
    };
    let style = ProgressStyle::with_template(template).expect("the templates are valid").progress_chars("=> ");
    bar.with_style(style).with_message(what.to_string()).with_finish(ProgressFinish::AndClear)
}

/// Prints an empty line and a table, unless that has no rows. Its columns after the first `labels` are aligned right.
pub fn table<const N: usize>(labels: usize, header: [&str; N], rows: Vec<[String; N]>) -> Result<()> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header).add_rows(rows);
    table.column_iter_mut().skip(labels).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    if table.is_empty() { Ok(()) } else { print(format_args!("\n{}", table.trim_fmt())) }
}

pub fn number(count: usize) -> String {
    count.separate_with_commas()
}

pub fn keys(count: usize) -> String {
    format!("{} {}", number(count), if count == 1 { "key" } else { "keys" })
}

pub fn bytes(bytes: u64) -> String {
    ByteSize(bytes).display().si().to_string()
}

pub fn duration(time: Duration) -> String {
    format!("{:#}", jiff::SignedDuration::try_from(time).unwrap_or(jiff::SignedDuration::MAX))
}

/// A rate as a percentage of three significant digits.
pub fn percent(rate: f64) -> String {
    let rounded: f64 = format!("{:.2e}", 100.0 * rate).parse().unwrap_or(f64::NAN);
    format!("{rounded}%")
}

pub fn bits_per_key(bytes: u64, keys: usize) -> f64 {
    8.0 * bytes as f64 / keys.max(1) as f64
}

/// The start of a user's line, in quotes and with control characters escaped.
pub fn quoted(line: &[u8]) -> String {
    format!("{:?}", String::from_utf8_lossy(&line[..line.len().min(60)]))
}

/// This run's command with more options, on a line of its own, to paste into a shell. A seed may be secret, so a
/// variable takes its place.
pub fn command_with(options: &str) -> String {
    let mut words = vec!["coucal".to_owned()];
    for word in std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()) {
        words.push(match words.last().map(String::as_str) {
            Some("--seed") => "\"$SEED\"".to_owned(),
            _ if word.starts_with("--seed=") => "--seed \"$SEED\"".to_owned(),
            _ => shlex::try_quote(&word).expect("an argument holds no NUL").into_owned(),
        });
    }
    words.insert(words.iter().position(|word| word == "--").unwrap_or(words.len()), options.to_owned());
    format!("\n  {}", words.join(" "))
}

pub fn check_chart_path(path: &Path) -> Result<()> {
    let is_svg = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"));
    ensure!(is_svg, "the chart is an SVG picture, so name it FILE.svg, not {}", path.display());
    Ok(())
}
