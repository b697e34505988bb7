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

/// Drops blanks at both ends, the no-break spaces that come with pasted text among them.
#[inline]
pub fn trim(text: &[u8]) -> &[u8] {
    match text.trim_ascii() {
        text @ ([0x80..=0xff, ..] | [.., 0x80..=0xff]) => {
            str::from_utf8(text).map_or(text, |text| text.trim().as_bytes())
        }
        text => text,
    }
}

pub fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    line.split(|&byte| byte == b' ' || byte == b'\t').filter(|word| !word.is_empty())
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

/// The key on a line that has a domain, an email or IP address or a URL, and then a comment. Such a key holds no blank,
/// so the comment cannot be a part of it, as it can of a password or of `notes.txt #2`.
pub fn key_before_comment(line: &[u8]) -> Option<&[u8]> {
    let mut words = words(trim(line));
    let (key, comment) = (words.next()?, words.next()?.strip_prefix(b"#")?);
    let is_numbering = comment.first().is_some_and(u8::is_ascii_digit);
    let is_url = key.starts_with(b"http://") || key.starts_with(b"https://");
    let is_domain_or_email = key.split(|&byte| byte == b'@').all(is_name) && is_domain(key) && !key.ends_with(b".");
    (is_url || is_domain_or_email && !is_numbering || address(key).is_some()).then_some(key)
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
        let is_certain =
            self.were_seen || address.is_unspecified() || address.is_loopback() || is_domain(names.clone().next()?);
        let is_hosts_line = is_certain && names.clone().next().is_some() && names.clone().all(is_name);
        self.were_seen |= is_hosts_line;
        is_hosts_line.then_some(names)
    }
}
