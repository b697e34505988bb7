//! What surrounds the key on a line: marks, blanks, comments and the address in a hosts file.

use std::net::IpAddr;

/// A line without its carriage return or byte-order mark. Files joined with `cat` have marks in the middle.
#[inline]
pub fn bare(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)
}

pub fn each(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    text.split(|&byte| byte == b'\n').map(bare)
}

pub fn first(text: &[u8]) -> &[u8] {
    bare(memchr::memchr(b'\n', text).map_or(text, |end| &text[..end]))
}

/// A carriage return at the very end stays, since a line feed may follow.
pub fn turn_lone_returns_to_line_feeds(text: &mut [u8]) {
    let is_lone = |byte: u8, next: u8| (byte == b'\r') & (next != b'\n');
    // Most lists have none, which a loop with no branch finds out quickly.
    let has_any = text.windows(2).fold(false, |any, pair| any | is_lone(pair[0], pair[1]));
    for at in (1..text.len()).take_while(|_| has_any) {
        text[at - 1] = if is_lone(text[at - 1], text[at]) { b'\n' } else { text[at - 1] };
    }
}

pub fn has_paired_quotes(text: &[u8]) -> bool {
    memchr::memchr_iter(b'"', text).count().is_multiple_of(2)
}

/// Drops blanks at both ends, the no-break spaces that come with pasted text among them.
#[inline]
pub fn trim(text: &[u8]) -> &[u8] {
    let text = text.trim_ascii();
    let has_wide_end = matches!(text, [0x80..=0xff, ..] | [.., 0x80..=0xff]);
    if has_wide_end { str::from_utf8(text).map_or(text, |text| text.trim().as_bytes()) } else { text }
}

pub fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    let mut start = 0;
    let ends = memchr::memchr2_iter(b' ', b'\t', line).chain([line.len()]);
    ends.map(move |end| &line[std::mem::replace(&mut start, end + 1)..end]).filter(|word| !word.is_empty())
}

pub fn starts_blank(text: &[u8]) -> bool {
    text.first().is_none_or(u8::is_ascii_whitespace)
}

/// A line up to its comment, without the blanks before that.
pub fn before_comment(line: &[u8]) -> &[u8] {
    memchr::memchr(b'#', line).map_or(line, |at| line[..at].trim_ascii_end())
}

/// A quick test that a line is a key as it stands, which most lines pass. Only a line with blanks is a hosts line, or
/// has a comment.
#[inline(always)]
pub fn is_bare_key(line: &[u8], may_have_blanks: bool) -> bool {
    let is_of_address = |byte: &&u8| byte.is_ascii_hexdigit() || b".:".contains(byte);
    let may_be_hosts_line = || matches!(line.iter().find(|byte| !is_of_address(byte)), Some(b' ' | b'\t' | b'%'));
    matches!(line, [b'$'..=b'~', .., b'!'..=b'~'])
        && !(may_have_blanks && (may_be_hosts_line() || line.contains(&b'#')))
}

pub fn address(word: &[u8]) -> Option<IpAddr> {
    str::from_utf8(word).ok()?.split('%').next()?.parse().ok()
}

fn is_name(word: &[u8]) -> bool {
    word.iter().all(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b".-_*".contains(byte))
}

/// Whether a name has the form of a domain, and not of a plain word or a number.
fn is_domain(name: &[u8]) -> bool {
    name.contains(&b'.') && name.last().is_some_and(|last| !last.is_ascii_digit())
}

/// The key on a line that has a domain, an email or IP address or a URL, and then a comment. A `#` that could be a part
/// of the key starts none: not in a password, in `notes.txt #2` or in `https://a.example/Invoice #a.pdf`.
pub fn key_before_comment(line: &[u8]) -> Option<&[u8]> {
    let mut words = words(trim(line));
    let (key, comment) = (words.next()?, words.next()?.strip_prefix(b"#")?);
    let is_numbering = comment.first().is_some_and(u8::is_ascii_digit);
    let may_be_path = !comment.is_empty() && (is_numbering || words.last().unwrap_or(comment).contains(&b'.'));
    let is_url = (key.starts_with(b"http://") || key.starts_with(b"https://")) && !may_be_path;
    let is_domain_or_email = key.split(|&byte| byte == b'@').all(is_name) && is_domain(key) && !key.ends_with(b".");
    (is_url || is_domain_or_email && !is_numbering || address(key).is_some()).then_some(key)
}

/// The names by which hosts files call the machine itself and its network. Blocking them is never meant.
pub fn is_own_name(name: &[u8]) -> bool {
    const NAMES: &[u8] =
        b"localhost localhost.localdomain localhost4 localhost4.localdomain4 localhost6 localhost6.localdomain6 \
        local broadcasthost 0.0.0.0";
    matches!(name, [b'l' | b'b' | b'0', ..]) && words(NAMES).any(|own| own == name)
        || name.starts_with(b"ip6-") && !name.contains(&b'.')
}

#[derive(Default)]
pub struct Hosts {
    pub were_seen: bool,
}

impl Hosts {
    /// The names on a line of a hosts file. An address and a plain word, such as a country, is one only among others.
    pub fn names<'a>(&mut self, line: &'a [u8]) -> Option<impl Iterator<Item = &'a [u8]> + use<'a>> {
        let mut names = words(trim(before_comment(line)));
        let address = address(names.next()?)?;
        let (first, is_nowhere) = (names.clone().next()?, address.is_unspecified() || address.is_loopback());
        let is_certain = self.were_seen || is_nowhere || is_domain(first) || is_own_name(first);
        let is_hosts_line = is_certain && names.clone().all(is_name);
        self.were_seen |= is_hosts_line;
        is_hosts_line.then_some(names)
    }
}
