//! Finding options that read a refused list, by trying each on a sample of its lines.

use std::collections::HashSet;

use clap::Parser;
use serde_json::{Map, Value};

use super::shapes::{self, names_in};
use super::table::Table;
use super::{ReadOptions, lines};
use crate::report::{command_with, quoted};

/// The key that some options find in each line after any header, if they find one in all.
fn keys_by(options: &ReadOptions, lines: &[&str]) -> Option<Vec<String>> {
    let text = if options.comments { String::new() } else { lines.join("\n") + "\n" };
    let (mut table, ..) = Table::find(options, None, text.as_bytes(), true).ok()??;
    let key = |line: &&str| {
        table.split(line.as_bytes()).ok().filter(|&is_row| is_row)?;
        let key = table.keys().next().map_or(lines::before_comment(line.as_bytes()), |(key, _)| key);
        Some(String::from_utf8_lossy(key).trim().to_owned()).filter(|key| !key.is_empty())
    };
    lines[usize::from(options.header)..].iter().map(key).collect()
}

/// Whether a key is the one domain or address in its line, and not the start of a range.
fn is_the_name(key: &str, line: &str) -> bool {
    let is_one_address = line.ends_with(if key.contains(':') { "/128" } else { "/32" });
    let is_whole = !key.ends_with('.') && (is_one_address || !line.contains(&format!("{key}/")));
    is_whole && matches!(names_in(line)[..], [name] if key.contains(name))
}

/// The first key that some options give, if they give each line a key that is plainly the right one.
fn first_key(options: &str, lines: &[&str]) -> Option<String> {
    let options = ReadOptions::try_parse_from(shlex::split(&format!("coucal {options}"))?).ok()?;
    let (keys, (header, lines)) = (keys_by(&options, lines)?, lines.split_at(options.header.into()));
    let keys = Vec::from_iter(keys.iter().map(String::as_str));
    let has_name = |line: &&str| !names_in(line).is_empty();
    let are_right = if 2 * lines.iter().copied().filter(has_name).count() > lines.len() {
        keys.iter().zip(lines).all(|(key, line)| !has_name(line) || is_the_name(key, line))
    } else {
        // A short number is more likely a rank or a count than a key.
        let distinct = |texts: &[&str]| HashSet::<&&str>::from_iter(texts).len();
        distinct(&keys) == distinct(lines) && keys.iter().all(|key| key.len() > 15 || key.parse::<f64>().is_err())
    };
    // A plain word, before keys that are not, is the title of a column.
    let is_word = |key: &&str| key.chars().all(|letter| letter.is_alphabetic() || "_ ".contains(letter));
    let has_title = is_word(keys.first()?) && keys.len() > 1 && !keys[1..].iter().any(is_word);
    let is_header =
        |line: &&str| keys.len() > 1 && !has_name(line) && !line.contains(|letter: char| letter.is_ascii_digit());
    let is_sound = are_right && !has_title && header.iter().all(is_header) && shapes::fault(&keys, 0).is_none();
    is_sound.then(|| quoted(keys[0].as_bytes()))
}

/// What to tell the user to do about a list with these lines.
pub fn for_lines(lines: &[&str]) -> String {
    let members = serde_json::from_str::<Map<String, Value>>(lines[0]).unwrap_or_default();
    let paths = members.keys().filter_map(|name| Some(format!("--json-field {}", shlex::try_quote(name).ok()?)));
    let cuts = ["--csv", "--delimiter blanks", "--delimiter :", "--delimiter /"];
    let fields = cuts.into_iter().flat_map(|cut| (1..=12).map(move |field| format!("{cut} --field {field}")));
    let fields = fields.flat_map(|options| [options.clone(), options + " --header"]).filter(|_| members.is_empty());
    let mut choices = ["--comments".to_owned()].into_iter().chain(paths).chain(fields);
    let found = choices.find_map(|options| Some((first_key(&options, lines)?, command_with(&options))));
    let found = found.filter(|_| !shapes::starts_a_page(lines[0]));
    let advice = found.map(|(key, command)| format!("To read keys such as {key}, run:{command}"));
    let advice = advice.as_deref().unwrap_or("Choose the key with --field or --json-field, or cut other text away.");
    format!("{advice}\nIf each whole line is a key, run:{}", command_with("--lines"))
}
