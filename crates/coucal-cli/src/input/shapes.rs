//! Refusing a list whose lines are more than keys. There are three rules:
//!
//! 1. Its first line must not be that of a web page or an error message.
//! 2. In a list of domains or addresses, under a twentieth of the lines may have other text around those.
//! 3. Most lines must not have fields, quotes, patterns or comments.

use std::collections::HashMap;

use regex_lite::Regex;

use super::lines;
use crate::report;

const MOST_LINES: usize = 512;

/// A first line that shows a whole file to be something else.
const FIRST_LINE: &str = r"(?i)^(?:<(?:!doctype|html|head|body|\?xml|h1|title)|\[adblock|[45]\d\d:? (?:not found|forbidden|too many|bad gateway))";

/// A line that may hold a domain and is a key all the same: a path, a URL, an email address, or a host and its port.
const WHOLE_KEY: &str = r#"^(?:[^\s,;|=:"*]*(?::\d*)?[/\\]|[^\s,;|"<@]+@[^\s,;|"]+$|[^\s,;|"*]+:\d+$)"#;

/// What could pass for a path: a range of addresses, or a wildcard or markup before any scheme.
const NO_PATH: &str = r"^[\da-fA-F]*[.:][\da-fA-F.:]*/[\d.]+(?:$|[\s,;|])|^[^:?]*[*^<]|^/+\*";

/// The last parts of most domains. Others may as well be those of file names.
const DOMAIN_END: &str = r"(?i)\.(?:com|net|org|biz|edu|gov|xyz|top|example|test|invalid|ru|cn|de|uk|io|co|nl|br|fr|eu|it|jp|us|tk|au|ca)$|^[\d.]+$|:";

const FILE_NAME: &str = r#"^[^-:"*|=<>?][^:"*|=<>?]*\.\d?[a-zA-Z]\w*~?$"#;

const WRAPPED: &str = "hold more than a domain or address, as ranges, adblock rules, separators and other fields do";

/// A pattern, and what lines that match it are. The first match counts, and one with no description is a key.
const FIELDS: [(&str, &str); 8] = [
    (r#"^\{.*":.*\},?$|^"[^"]*"\s*:\s|^\[".*\],?$|^[\[\]{}],?$"#, "are JSON"),
    (r"\w\[\.\]\w|\\\.\w+\$|^[\d.]+\.\*", "are patterns, or domains with their dots escaped"),
    (r"^[^#]+\s#\s", "are keys with comments"),
    (r"\t", "have fields with tabs between them"),
    (r"^(?:\w+://|/)[^,;|]*(?:\?\S*|;\w+=\S*)$", ""),
    (r"[,;|]", "have fields with separators between them"),
    (r#"^".*"$"#, "are in quotes"),
    (r"^[\da-fA-F]{16,}:\d+$|^[\da-fA-F]{32,} ", "are a hash and a count or other fields"),
];

pub fn starts_a_page(first_line: &str) -> bool {
    pattern(FIRST_LINE).is_match(first_line)
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns are valid")
}

/// The domains in a line, or if there are none, its addresses.
pub fn names_in(line: &str) -> Vec<&str> {
    let is_ending = |end: &str| end.len() > 1 && (end.chars().all(char::is_alphabetic) || end.starts_with("xn--"));
    let words = line.split(|mark: char| mark.is_ascii() && !mark.is_alphanumeric() && !"._-".contains(mark));
    let words = words.map(|word| word.trim_matches('.'));
    let domains = Vec::from_iter(words.filter(|word| word.rsplit_once('.').is_some_and(|(_, end)| is_ending(end))));
    let words = line.split(|mark: char| !mark.is_alphanumeric() && !".:".contains(mark));
    // A colon is a part of an IPv6 address, and ends any other.
    let words = words.flat_map(|word| word.split(|mark| mark == ':' && word.contains('.') && !word.contains("::")));
    let addresses = words.filter(|word| word.len() > 3 && lines::address(word.as_bytes()).is_some());
    if domains.is_empty() { addresses.collect() } else { domains }
}

/// Lines from all over a list, the first among them. Each comes with whether its keys are known to have been found.
#[derive(Default)]
pub struct Sample {
    pub count: u64,
    /// One line in two to this power is kept.
    thinning: u32,
    pub lines: Vec<(u64, String, bool)>,
}

impl Sample {
    #[inline(always)]
    pub fn look_at(&mut self, line: &[u8], is_understood: bool) {
        // Multiples of the golden ratio spread evenly, and fall in with no pattern that the lines may have.
        let rank = self.count.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.count += 1;
        if rank <= u64::MAX >> self.thinning {
            self.keep(rank, line, is_understood);
        }
    }

    #[cold]
    fn keep(&mut self, rank: u64, line: &[u8], is_understood: bool) {
        // The ends of a long line tell as much as all of it.
        let ends = if line.len() > 2000 { &[&line[..1900], &line[line.len() - 100..]].concat() } else { line };
        self.lines.push((rank, String::from_utf8_lossy(ends).into_owned(), is_understood));
        if self.lines.len() > MOST_LINES {
            self.thinning += 1;
            self.lines.retain(|(rank, ..)| *rank <= u64::MAX >> self.thinning);
        }
    }
}

/// What is wrong with a list that has these lines, and some more that were `understood`.
pub fn fault(lines: &[&str], understood: usize) -> Option<String> {
    let (&first, quoted) = (lines.first()?, |line: &str| report::quoted(line.as_bytes()));
    let [whole_key, no_path, domain_end, file_name] = [WHOLE_KEY, NO_PATH, DOMAIN_END, FILE_NAME].map(pattern);
    let fields = FIELDS.map(|(text, _)| pattern(text));
    if starts_a_page(first) {
        return Some(format!("is a web page, an error message or adblock rules: it starts with {}", quoted(first)));
    }

    let (mut named, mut certain, mut wrapped, mut frames) = (understood, understood, Vec::new(), HashMap::new());
    let (total, mut with_fields) = (lines.len() + understood, Vec::new());
    for &line in lines {
        let name = names_in(line).into_iter().max_by_key(|name| (domain_end.is_match(name), name.len()));
        let is_bare = name == Some(line.strip_suffix('.').unwrap_or(line));
        if let Some(name) = name.filter(|_| is_bare || !whole_key.is_match(line) || no_path.is_match(line)) {
            let may_be_file = !is_bare && file_name.is_match(line);
            let is_certain = domain_end.is_match(if may_be_file { line } else { name });
            (named, certain) = (named + 1, certain + usize::from(is_certain));
            wrapped.extend((!is_bare).then_some(line));
            *frames.entry(line.split_once(name)).or_insert(0) += usize::from(!is_bare && !may_be_file);
        }
        let shape = (!is_bare).then(|| fields.iter().position(|shape| shape.is_match(line))).flatten();
        with_fields.extend(shape.map(|shape| (FIELDS[shape].1, line)).filter(|(what, _)| !what.is_empty()));
    }
    // Names with unusual ends are taken for domains if most lines have the same text around them.
    let has_domains = 2 * named > total && 10 * certain >= named || frames.values().any(|&lines| 2 * lines > total);
    let (what, example) = match with_fields.get(with_fields.len() / 2).filter(|_| 2 * with_fields.len() > total) {
        _ if has_domains && 20 * wrapped.len() >= total => (WRAPPED, wrapped[wrapped.len() / 2]),
        // One line with a comma may be a name or a password.
        found => *found.filter(|(what, _)| total > 1 || !what.contains("separators"))?,
    };
    Some(format!("has many lines that {what}, such as {}", quoted(example)))
}
