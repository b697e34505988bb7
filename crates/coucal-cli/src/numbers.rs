//! Counts, rates, spans of time and seeds as people type them.

use std::time::Duration;

use jiff::{SignedDuration, Span, SpanRelativeTo};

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
    if pieces
        .windows(2)
        .any(|pair| pair[0].len() <= 3 && pair[1].len() == 3 && is_digits(pair[0]) && is_digits(pair[1]))
    {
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
    let parsed = match text.trim().strip_suffix('%').map(str::trim_end) {
        // Moving the decimal point gives exactly the number that the fraction would; dividing may not.
        Some(percent) => {
            format!("{percent}e-2").parse().or_else(|_| percent.parse().map(|percent: f64| percent / 100.0))
        }
        None => text.trim().parse(),
    };
    match parsed {
        Ok(rate) if rate > 0.0 && rate < 1.0 => Ok(rate),
        Ok(_) => Err("a rate must be above 0 and below 1 (100%); write 0.01 or 1% for one in a hundred".to_owned()),
        Err(_) => Err("write a rate such as 0.001, 1e-3 or 0.1%, with a point for decimals".to_owned()),
    }
}

/// A number of seconds, or a time with units, such as `10m` or `1d 12h`.
pub fn window(text: &str) -> Result<Duration, String> {
    let with_units = || text.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours()).ok();
    let window = text.parse().map_or_else(|_| with_units(), |seconds| SignedDuration::try_from_secs_f64(seconds).ok());
    let window = window.and_then(|window| Duration::try_from(window).ok()).filter(|window| !window.is_zero());
    window.ok_or_else(|| "write a time above zero, such as 90s, 10m, 12h or 7d".to_owned())
}

/// A size such as `500MB` or `2GiB`.
pub fn bytes(text: &str) -> Result<u64, String> {
    text.parse().map(|size: bytesize::ByteSize| size.0).map_err(|_| "write a size such as 500MB or 2GiB".to_owned())
}

/// Nanoseconds since 1970, from RFC 3339 or from Unix time. The size of that tells seconds from milli-, micro- and
/// nanoseconds, for the years 1973 to 2262.
pub fn moment(text: &[u8]) -> Result<i64, String> {
    let text = str::from_utf8(text).unwrap_or_default();
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let unix = whole.parse::<u64>().ok().filter(|_| fraction.bytes().all(|byte| byte.is_ascii_digit())).map(|whole| {
        let digits = [(11, 9), (14, 6), (17, 3)]
            .into_iter()
            .find(|&(most, _)| whole < 10u64.pow(most))
            .map_or(0, |(_, digits)| digits);
        let fraction = fraction.bytes().chain(std::iter::repeat(b'0')).take(digits);
        fraction.fold(i128::from(whole), |number, digit| number * 10 + i128::from(digit - b'0'))
    });
    let nanoseconds = unix.or_else(|| text.parse().ok().map(jiff::Timestamp::as_nanosecond));
    nanoseconds.and_then(|number| i64::try_from(number).ok()).filter(|&number| number >= 0).ok_or_else(|| {
        "its time is not one from 1970 to 2262, written as 2026-01-31T12:00:00Z or as Unix time".to_owned()
    })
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
    fn every_spelling_of_a_time_is_the_same_time() {
        let spellings =
            ["1700000000.5", "1700000000500", "1700000000500000", "1700000000500000000", "2023-11-14 23:13:20.5+01:00"];
        for text in spellings {
            assert_eq!(moment(text.as_bytes()), Ok(1_700_000_000_500_000_000), "{text}");
        }
        assert!(
            ["", "-1", "1.x", "2023-11-14T23:13:20", "99999999999"].iter().all(|text| moment(text.as_bytes()).is_err())
        );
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
