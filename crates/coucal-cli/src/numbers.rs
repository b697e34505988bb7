//! Counts, rates, spans of time and seeds as people type them.

use std::time::Duration;

use jiff::civil::DateTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

/// Drops digit separators, if they stand where they can only be that.
fn without_separators(digits: &str) -> Option<String> {
    let mut groups = digits.split(',');
    let first = groups.next()?;
    let grouped = (1..=3).contains(&first.len()) && !first.starts_with('0') && groups.all(|group| group.len() == 3);
    (grouped || !digits.contains(',')).then(|| digits.replace([',', '_'], ""))
}

/// The value of a count, or `u128::MAX` if it is beyond that.
fn exact_count(text: &str) -> Option<u128> {
    let (number, exponent): (&str, u32) = match text.split_at_checked(text.len().checked_sub(1)?)? {
        (number, "k" | "K") => (number, 3),
        (number, "m" | "M") => (number, 6),
        (number, "g" | "G" | "b" | "B") => (number, 9),
        _ => match text.split_once(['e', 'E']) {
            Some((number, exponent)) => (number, exponent.parse().ok()?),
            None => (text, 0),
        },
    };
    // With no suffix, `1.000` is one to some people and a thousand to others.
    let (whole, fraction) =
        number.trim_end().split_once('.').filter(|_| exponent > 0).unwrap_or((number.trim_end(), ""));
    let fraction = fraction.trim_end_matches('0');
    let digits = without_separators(whole)? + fraction;
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let scale = 10u128.saturating_pow(exponent.checked_sub(fraction.len() as u32)?);
    Some(digits.parse().unwrap_or(u128::MAX).saturating_mul(scale))
}

pub fn count(text: &str) -> Result<usize, String> {
    let count = exact_count(text.trim()).ok_or("write a whole number such as 200M, 200_000_000, 200,000,000 or 2e8")?;
    usize::try_from(count).map_err(|_| "this count is too large".to_owned())
}

/// Counts with commas between them. Text that is one count, such as `100,000`, stays one.
pub fn counts(text: &str) -> Result<List<usize>, String> {
    if exact_count(text.trim()).is_some() {
        return Ok(List(vec![count(text)?]));
    }
    let is_digits = |piece: &str| piece.bytes().all(|byte| byte.is_ascii_digit());
    let pieces: Vec<&str> = text.split(',').collect();
    let may_be_one = |pair: &[&str]| pair[0].len() <= 3 && pair[1].len() == 3 && is_digits(&pair.concat());
    if pieces.windows(2).any(may_be_one) {
        return Err("in a list, commas separate counts; write them as 100k,4M or 100_000,4_000_000".to_owned());
    }
    pieces.into_iter().map(count).collect::<Result<_, _>>().map(List)
}

/// Several values in one argument.
#[derive(Clone, Debug, PartialEq)]
pub struct List<T>(pub Vec<T>);

/// Extra room as a share of the keys: `20%` or `0.2`.
pub fn headroom(text: &str) -> Result<f64, String> {
    let share = match text.trim().strip_suffix('%') {
        Some(percent) => percent.trim_end().parse().ok().map(|percent: f64| percent / 100.0),
        None => text.trim().parse().ok().filter(|&share: &f64| share < 1.0),
    };
    share.filter(|share| (0.0..1e6).contains(share)).ok_or_else(|| "write a percentage such as 20%".to_owned())
}

pub fn rate(text: &str) -> Result<f64, String> {
    // Moving the decimal point gives exactly the number that the fraction would; dividing may not.
    let of_percent = |percent: &str| format!("{percent}e-2").parse().or(percent.parse().map(|it: f64| it / 100.0));
    let parsed = text.trim().strip_suffix('%').map(str::trim_end).map_or_else(|| text.trim().parse(), of_percent);
    match parsed {
        Ok(rate) if rate > 0.0 && rate < 1.0 => Ok(rate),
        Ok(_) => Err("a rate must be above 0 and below 1 (100%); write 0.01 or 1% for one in a hundred".to_owned()),
        Err(_) => Err("write a rate such as 0.001, 1e-3 or 0.1%, with a point for decimals".to_owned()),
    }
}

/// A number of seconds, or a time with units, such as `10m` or `1d 12h`.
pub fn window(text: &str) -> Result<Duration, String> {
    if text.as_bytes().windows(3).any(|three| matches!(three, [b'0'..=b'9', b',', b'0'..=b'9'])) {
        return Err("a comma could set off thousands or decimals; write 86400s or 1.5h".to_owned());
    }
    let with_units = || text.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours()).ok();
    let window = text.parse().map_or_else(|_| with_units(), |seconds| SignedDuration::try_from_secs_f64(seconds).ok());
    let window = window.and_then(|window| Duration::try_from(window).ok()).filter(|window| !window.is_zero());
    window.ok_or_else(|| "write a time above zero, such as 90s, 10m, 12h or 7d".to_owned())
}

/// A size such as `500MB` or `2GiB`.
pub fn bytes(text: &str) -> Result<u64, String> {
    text.parse().map(|size: bytesize::ByteSize| size.0).map_err(|_| "write a size such as 500MB or 2GiB".to_owned())
}

/// Unix time in nanoseconds. Its size tells seconds from milli-, micro- and nanoseconds, for the years 1973 to 2262.
fn unix_time(text: &str) -> Option<i128> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let whole = whole.parse::<u64>().ok().filter(|_| fraction.bytes().all(|byte| byte.is_ascii_digit()))?;
    let unit = [(11, 9), (14, 6), (17, 3)].into_iter().find(|&(most, _)| whole < 10u64.pow(most));
    let fraction = fraction.bytes().chain(std::iter::repeat(b'0')).take(unit.map_or(0, |(_, digits)| digits));
    Some(fraction.fold(i128::from(whole), |number, digit| number * 10 + i128::from(digit - b'0')))
}

/// A date in digits alone, from `20260301` to `20260301120000999`. Ten digits are Unix time unless that is still to come.
fn date_in_digits(text: &str) -> Option<Timestamp> {
    let text = matches!(text.as_bytes(), [b'1', b'9', b'7'..=b'9', ..] | [b'2', b'0', ..]).then_some(text)?;
    let (whole, fraction) = text.split_once('.').unwrap_or_else(|| text.split_at(text.len().min(14)));
    let is_to_come = || whole.parse().is_ok_and(|seconds: i64| seconds > Timestamp::now().as_second());
    let is_date = matches!(whole.len(), 8 | 12 | 14) || whole.len() == 10 && is_to_come();
    let date = DateTime::strptime("%Y%m%d%H%M%S.%f", is_date.then(|| format!("{whole:0<14}.{fraction:0<1}"))?);
    Offset::UTC.to_timestamp(date.ok()?).ok()
}

/// A date and time as in RFC 3339 or in a web server's log. With no zone it is UTC, since only differences matter.
fn date_and_time(text: &str) -> Option<Timestamp> {
    let text = text.strip_prefix('[').map_or(text, |text| text.trim_end_matches(']'));
    let text = text.trim_end_matches(" UTC").trim_end_matches(" GMT");
    let parse = |text: &str| {
        let pieces = Pieces::parse(text).ok()?;
        let time = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        pieces.to_numeric_offset().unwrap_or(Offset::UTC).to_timestamp(time).ok()
    };
    let joined = || text.replace(" +", "+").replace(" -", "-");
    parse(text).or_else(|| parse(&joined())).or_else(|| Timestamp::strptime("%d/%b/%Y:%H:%M:%S %z", text).ok())
}

/// The time of a line, in nanoseconds since 1970.
pub fn moment(text: &[u8]) -> Result<u64, String> {
    let text = str::from_utf8(text).unwrap_or_default();
    let number = unix_time(text).map(|unix| date_in_digits(text).map_or(unix, Timestamp::as_nanosecond));
    let nanoseconds = number.or_else(|| date_and_time(text).map(Timestamp::as_nanosecond));
    let problem = "its time is not one from 1970 to 2262, written as 2026-01-31T12:00:00Z or as Unix time";
    nanoseconds.and_then(|number| u64::try_from(i64::try_from(number).ok()?).ok()).ok_or_else(|| problem.to_owned())
}

pub fn seed(text: &str) -> Result<u64, String> {
    let parsed = text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16));
    parsed.map_err(|_| "write a whole number below 2^64, in decimal or as 0x followed by hex digits".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_count_is_the_same_count() {
        for text in
            ["200M", "200m", "200 M", "200_000_000", "200,000,000", "2e8", "2E+8", "0.2B", "200,000k", "200000000"]
        {
            assert_eq!(count(text), Ok(200_000_000), "{text}");
        }
        assert_eq!(count("1.10M"), Ok(1_100_000));
        assert_eq!(count("0"), Ok(0));
    }

    #[test]
    fn an_ambiguous_or_impossible_count_is_refused() {
        for text in
            ["", "M", "1,5M", "0,500M", "1.000", "1.5", "1.2345k", "-1", "1e-3", "2e", "ten", "1e30", "1e999", "2é"]
        {
            assert!(count(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_list_of_counts_is_told_from_one_count() {
        assert_eq!(counts("100k,4M"), Ok(List(vec![100_000, 4_000_000])));
        assert_eq!(counts("100,000"), Ok(List(vec![100_000])));
        assert!(counts("1,500,4M").is_err() && counts("1k,").is_err());
    }

    #[test]
    fn every_spelling_of_a_rate_is_the_same_rate() {
        for text in ["0.0007", "7e-4", "0.07%", "0.07 %", ".07%"] {
            assert_eq!(rate(text), Ok(0.0007), "{text}");
        }
        for text in ["0", "1", "100%", "-0.1", "NaN", "inf", "0,1%", "%", ""] {
            assert!(rate(text).is_err(), "{text}");
        }
    }
}
