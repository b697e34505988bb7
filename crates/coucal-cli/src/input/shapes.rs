//! Refusing a list in which most lines are more than a key.

use anyhow::{Result, bail};
use regex_lite::Regex;

use super::cells::SEPARATORS;
use crate::report;

/// So many lines at the start are all looked at. After them, one stands for each `STEP`.
const FIRST_LINES: u64 = 200;
const STEP: u64 = 1021;

/// A pattern, what lines that match it are, and the options that read them. The first match counts. `{}` stands for the
/// pattern's group, or if it has none, for the number of the first field that is not a number.
const SHAPES: [(&str, &str, Option<&str>); 12] = [
    (r#"^\{\s*"([\w.-]+)"\s*:.*\},?$"#, "JSON", Some("--json-field {}")),
    (r#"^\{.*":.*\},?$|^"[^"]*"\s*:\s|^\[".*\],?$"#, "JSON", None),
    (r"^(?:\|\||@@)|^[\w.,~-]*#[@?]?#[.#\[]|^(?:address|local|server)=/", "adblock or DNS rules", None),
    (
        r"^(?:\d+(?:\.\d+){3}|[\da-fA-F]*:[\da-fA-F]*:[\da-fA-F:]*)(?:/\d+(?:$|[\s;,])|\s*-\s*[\d.:a-fA-F]{7,}$)",
        "ranges of addresses, which a filter cannot hold",
        None,
    ),
    (r"^[^#]+\s#\s", "keys with comments", Some("--comments")),
    (r"\t", "fields with tabs between them", Some("--delimiter tab --field {}")),
    (r"^(?:\w+://|/)[^,;|]*(?:\?\S*|;\w+=\S*)$", "", None),
    (r"[,;|]", "fields with separators between them", Some("--csv --field {}")),
    (r#"^".*"$"#, "in quotes", Some("--csv")),
    (r"^[\da-fA-F]{16,}:\d+$", "a hash and a count", Some("--delimiter : --field 1")),
    (
        r"^(?:\d+(?:\.\d+){3}|[\da-fA-F]{32,}) |^[a-z\d-]+(?:\.[a-z\d-]+)+ +\d+$",
        "a key and other fields",
        Some("--delimiter blanks --field 1"),
    ),
    (r"^\d+ +[a-z\d-]+(?:\.[a-z\d-]+)+$", "a number and a key", Some("--delimiter blanks --field 2")),
];

/// A first line that shows a whole file to be something else.
const FIRST_LINE: &str = r"(?i)^(?:<(?:!doctype|html|head|body|\?xml|h1|title)|\[adblock|[45]\d\d:? (?:not found|forbidden|too many|bad gateway))";

/// A sample of a list's lines, each with the number of lines that it stands for.
#[derive(Default)]
pub struct Shapes {
    lines: u64,
    sample: Vec<(String, u64)>,
}

impl Shapes {
    #[inline(always)]
    pub fn look_at(&mut self, line: &[u8]) {
        self.lines += 1;
        if self.lines <= FIRST_LINES || self.lines.is_multiple_of(STEP) {
            self.keep(line);
        }
    }

    #[cold]
    fn keep(&mut self, line: &[u8]) {
        // The ends of a long line tell as much as all of it.
        let ends = if line.len() > 400 { [&line[..300], &line[line.len() - 100..]].concat() } else { line.to_vec() };
        self.sample.push((String::from_utf8_lossy(&ends).into_owned(), self.lines));
    }

    pub fn judge(self, list: &str) -> Result<()> {
        let whole_lines = format!("If each whole line is a key, run:{}", report::command_with("--lines"));
        let pattern = |text: &str| Regex::new(text).expect("the patterns are valid");
        if let Some((first, _)) = self.sample.first().filter(|(first, _)| pattern(FIRST_LINE).is_match(first)) {
            let first = report::quoted(first.as_bytes());
            bail!("{list} is a web page, an error message or adblock rules: it starts with {first}. {whole_lines}");
        }
        let (patterns, mut tallies) = (SHAPES.map(|(text, ..)| pattern(text)), [(0, ""); SHAPES.len()]);
        let (mut previous, step) = (0, self.sample.len().div_ceil(600).max(1));
        for (line, number) in self.sample.iter().step_by(step) {
            let weight = number - std::mem::replace(&mut previous, *number);
            let shape = patterns.iter().position(|pattern| pattern.is_match(line));
            if let Some(shape) = shape.filter(|&shape| !SHAPES[shape].1.is_empty()) {
                tallies[shape] = (tallies[shape].0 + weight, line);
            }
        }
        let (shape, (lines, example)) =
            tallies.into_iter().enumerate().max_by_key(|(_, tally)| tally.0).unwrap_or_default();
        let (_, what, options) = SHAPES[shape];
        // One line with a comma may be a name or a password.
        if 2 * tallies.iter().map(|tally| tally.0).sum::<u64>() <= previous || lines == 1 && what.contains("separators")
        {
            return Ok(());
        }
        let advice = options.map_or(String::new(), |options| {
            let separator = SEPARATORS.into_iter().map(char::from).find(|&separator| example.contains(separator));
            let is_number = |field: &str| field.trim_matches(['"', ' ']).parse::<f64>().is_ok();
            let field = example.split(separator.unwrap_or('\n')).position(|field| !is_number(field)).unwrap_or(0) + 1;
            let name = patterns[shape].captures(example).and_then(|groups| groups.get(1));
            let options = options.replace("{}", &name.map_or(field.to_string(), |name| name.as_str().to_owned()));
            let choice = if options.contains("field") { ", with the field that is the key" } else { "" };
            format!("To read them, run this{choice}:{}\n", report::command_with(&options))
        });
        bail!("most lines of {list} are {what}, such as {}. {advice}{whole_lines}", report::quoted(example.as_bytes()))
    }
}
