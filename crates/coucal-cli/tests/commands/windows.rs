//! `dedup --window --time-field`, exactly and with a filter.

use std::collections::HashMap;

use crate::Desk;

const DEDUP: &str = "dedup --field id --time-field t --window 10m";
const WINDOW: u64 = 600;

/// Each mode, and how much longer than a window it may take a line for a repeat.
const MODES: [(&str, u64); 2] = [("", 0), (" --fpr 1e-6", WINDOW / 6)];

fn table(rows: &[String]) -> String {
    format!("id,t,number\n{}", rows.concat())
}

fn rows_of(output: &[u8]) -> impl Iterator<Item = String> {
    str::from_utf8(output).unwrap().split_inclusive('\n').skip(1).map(str::to_owned)
}

/// Rows up to 500 s late, runs of wrong times, and rows with no key or no time. Each has its own number.
fn stream(random: &mut fastrand::Rng) -> Vec<String> {
    let (rows_a_second, lateness) = (random.choice([1, 5, 40]).unwrap(), random.choice([1, 60, 500]).unwrap());
    let mut wrong = (0, 0);
    let rows = (0..40_000).map(|number: u64| {
        if wrong.0 == 0 && random.u32(..8000) == 0 {
            wrong = (random.choice([1, 2, 100, 300]).unwrap(), random.choice([3600, 86_400, 900_000_000]).unwrap());
        }
        let ahead = if wrong.0 > 0 { wrong.1 } else { 0 };
        wrong.0 -= u32::from(wrong.0 > 0);
        let time = 1_700_000_000 + number / rows_a_second - random.u64(..lateness) + ahead;
        let key = random.u64(..800 * rows_a_second);
        match random.u32(..500) {
            0 => format!(",{time},{number}\n"),
            1 => format!("{key},soon,{number}\n"),
            _ => format!("{key},{time},{number}\n"),
        }
    });
    rows.collect()
}

/// Judges each row by what was printed before it. Repeats among rows with wrong times may pass.
fn check(input: &[String], output: &[String], slack: u64) {
    let (mut printed, mut output) = (HashMap::<&str, Vec<u64>>::new(), output.iter().peekable());
    for row in input {
        let was_printed = output.next_if_eq(&row).is_some();
        let mut cells = row.split(',');
        let (key, Ok(time)) = (cells.next().unwrap(), cells.next().unwrap().parse::<u64>()) else {
            assert!(was_printed, "{row}");
            continue;
        };
        let times = printed.entry(key).or_default();
        let gap = times.iter().map(|then| then.abs_diff(time)).min().filter(|_| !key.is_empty()).unwrap_or(u64::MAX);
        assert!(if was_printed { gap >= WINDOW } else { gap < WINDOW + slack }, "{row} is {gap} s from its last print");
        times.extend(was_printed.then_some(time));
    }
    assert_eq!(output.next(), None, "a row was printed twice, or out of order");
}

#[test]
fn both_modes_print_just_the_rows_that_are_no_repeats_through_stops_and_reruns() {
    for (seed, (mode, slack)) in (2..11).flat_map(|seed| MODES.map(|mode| (seed, mode))) {
        let (desk, mut random) = (Desk::new(), fastrand::Rng::with_seed(seed));
        let (rows, command) = (stream(&mut random), format!("{DEDUP} --state seen{mode}"));
        let (mut output, mut done) = (Vec::new(), 0);
        while done < rows.len() {
            let end = rows.len().min(done + random.usize(1..30_000));
            // A run is given the whole input so far again, or only its new rows.
            let start = if seed % 3 == 0 { done } else { 0 };
            if seed % 3 == 1 {
                output
                    .extend(rows_of(&desk.run(&format!("{command} --memory-limit 30kB"), table(&rows[..end])).output));
            }
            output.extend(rows_of(&desk.ok(&command, table(&rows[start..end])).output));
            done = end;
        }
        println!("seed {seed}{mode}");
        check(&rows, &output, slack);
    }
}

fn steady(numbers: std::ops::Range<u64>, start: u64) -> Vec<String> {
    numbers.map(|number| format!("{number},{},\n", start + number)).collect()
}

#[test]
fn an_input_that_only_starts_like_the_last_one_is_an_error_and_loses_no_row() {
    for (mode, _) in MODES {
        let (desk, command) = (Desk::new(), format!("{DEDUP} --state seen{mode}"));
        let mut rows = steady(0..5000, 1_000_000);
        desk.ok(&command, table(&rows));
        rows[7] = "new,1000007,\n".to_owned();
        desk.fails(&command, table(&rows), "Run this again");
        assert!(rows_of(&desk.ok(&command, table(&rows)).output).any(|row| row == rows[7]));
    }
}

#[test]
fn late_rows_are_counted_and_a_long_run_of_wrong_times_passes() {
    for (mode, _) in MODES {
        let (desk, command) = (Desk::new(), format!("{DEDUP} --state seen{mode}"));
        let message = desk.ok(&command, table(&steady(0..30_000, 4_000_000_000)) + "x,3999999000,\n").message;
        assert!(message.contains("printed 1 line that came over a window late"), "{message}");
        let right = Vec::from_iter((0..30_000).map(|number| format!("{number},{},\n", 1_000_000 + number / 100)));
        assert_eq!(rows_of(&desk.ok(&command, table(&right)).output).count(), 30_000);
        assert_eq!(rows_of(&desk.ok(&command, table(&right[256..])).output).count(), 0, "{mode}");
    }
}

#[test]
fn a_state_answers_for_one_window_and_keeps_its_fields() {
    for (mode, _) in MODES {
        let (desk, command) = (Desk::new(), format!("{DEDUP} --state seen{mode}"));
        desk.ok(&command, "id,t\na,1000\nb,2000\nc,2001\n");
        assert_eq!(desk.ok("query seen", "a\nb\nc\n").output, b"b\nc\n");
        assert_eq!(desk.ok("query seen --key a c", "").output, b"c\n");
        assert_eq!(desk.json("info seen --json")["window_seconds"], 600.0);
        desk.fails(&command.replace("--field id", "--field t"), "", "was made with the fields [\"id\"]");
    }
    for mode in ["exact", "filter --fpr 1e-6"] {
        let desk = Desk::new();
        desk.ok(&format!("dedup --field 1 --state {mode}"), "a b\n");
        desk.fails(&format!("dedup --field 2 --state {mode}"), "a b\n", "cannot change");
    }
}

#[test]
fn a_filter_with_no_note_goes_on_with_its_own_window() {
    let desk = Desk::new();
    let mut filter = coucal::ExpiringFilter::builder()
        .window(std::time::Duration::from_secs(WINDOW))
        .manual_clock()
        .build()
        .unwrap();
    filter.advance_to(std::time::Duration::from_secs(1000)).unwrap();
    filter.insert("a").unwrap();
    desk.write("seen", filter.to_bytes());
    assert_eq!(desk.ok(&format!("{DEDUP} --state seen"), "id,t\na,1500\nb,1500\n").output, b"id,t\nb,1500\n");
    assert_eq!(desk.ok(&format!("{DEDUP} --state seen"), "id,t\na,1700\nb,1700\n").output, b"id,t\na,1700\n");
}

#[test]
fn times_are_read_as_people_write_them() {
    let desk = Desk::new();
    // A time, one under ten minutes later, and one that is later still.
    for times in [
        ["1700000000.5", "1700000599999", "1700000600500000"],
        ["1700000000500000000", "2023-11-14 23:23:20+01:00", "2023-11-14T22:23:21Z"],
        ["20260301", "20260301", "20260302"],
        ["2096030110", "2096030110", "2096030111"],
        ["202601311200", "202601311209", "202601311800"],
        ["20260131115959", "20260131120500", "20260131121000000"],
        ["2026-03-01 10:00:00", "2026-03-01 10:09:59 UTC", "2026-03-01 10:00:00 -0700"],
        ["[01/Mar/2026:10:00:00 -0700]", "[01/Mar/2026:17:09:00 +0000]", "[01/Mar/2026:10:00:00 -0800]"],
    ] {
        for (separator, options) in [(",", " --csv"), (" ", " --delimiter blanks")] {
            let rows = times.map(|time| format!("a{separator}{time}{separator}x\n"));
            let outcome = desk.ok(&format!("dedup --field 1 --time-field 2 --window 10m{options}"), rows.concat());
            assert!(
                outcome.output == [&*rows[0], &rows[2]].concat().as_bytes() && outcome.message.is_empty(),
                "{rows:?}"
            );
        }
    }
    desk.fails(DEDUP, "id,t\na,46082.4166\na,46082.5\n", "spreadsheet");
    desk.fails("dedup --window 86,400s", "", "comma");
}

#[test]
fn rows_with_no_key_are_printed_and_counted() {
    let desk = Desk::new();
    let rows = "{\"id\":null}\n{\"id\":null}\n{}\n{\"id\":\"\"}\n{\"id\":\"\"}\n{\"id\":\"x\"}\n{\"id\":\"  x\"}\n";
    for options in ["", " --skip-invalid", " --fpr 1e-6", " --fpr 1e-6 --window 1h"] {
        let outcome = desk.ok(&format!("dedup --json-field id{options}"), format!("{rows}{{\"id\":\"x\"}}\n"));
        assert!(outcome.output == rows.as_bytes() && outcome.message.contains("printed 5 lines with no valid key"));
    }
    assert_eq!(desk.ok("dedup --lines", "a\n\nb\n\n").output, b"a\n\nb\n");
}

/// The same library fakes the clock for the tests of the Redis module.
#[cfg(target_os = "linux")]
#[test]
fn a_key_outlives_a_correction_of_the_clock_and_a_restart() {
    use std::io::{BufRead, BufReader, Write};
    use std::os::unix::fs::FileExt;

    let desk = Desk::new();
    desk.write("clock.c", include_str!("../../../coucal-redis/tests/faked_clock.c"));
    assert!(desk.shell("cc -shared -fPIC clock.c -o clock.so").status.success());
    for (state, mode) in [("exact", ""), ("filter", " --fpr 1e-6")] {
        let (command, shift) = (format!("dedup --window 10m --state {state}{mode}"), desk.0.path().join("shift"));
        desk.write("shift", (-3600i64).to_ne_bytes());
        let mut child =
            desk.command(&command).env("LD_PRELOAD", "./clock.so").env("FAKED_CLOCK", &shift).spawn().unwrap();
        let (mut input, mut output) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        for key in ["a", "b"] {
            writeln!(input, "{key}").unwrap();
            assert_eq!(output.next().unwrap().unwrap(), key);
            std::fs::File::options().write(true).open(&shift).unwrap().write_at(&[0; 8], 0).unwrap();
        }
        drop(input);
        assert!(child.wait().unwrap().success());
        assert_eq!(desk.ok(&command, "a\nb\nc\n").output, b"c\n", "{state}");
    }
}
