//! The command line beside GNU awk, huniq, runiq and the last release, on 20M lines of 30 bytes.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use coucal_benches::{id, query_numbers, report};
use coucal_timing::{Job, medians};

const LINES: usize = 20_000_000;

/// Each line is 30 bytes. `separator` makes it one field or two.
fn write_lines(path: &Path, separator: char, mut numbers: impl Iterator<Item = u64>) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    numbers.try_for_each(|number| writeln!(file, "user{separator}{:016x}@ex.test", id(number)))?;
    Ok(file.flush()?)
}

/// Runs a command in `folder`, with its output to a file, and gives its peak bytes. With no arguments, it reads the queries.
fn run_once(folder: &Path, program: &Path, arguments: &str) -> Result<f64> {
    let mut command = Command::new("time");
    command.args(["-f", "%M", "-o", "peak"]).arg(program).args(arguments.split_whitespace());
    command.current_dir(folder).env("LC_ALL", "C").stdout(File::create(folder.join("output"))?);
    if arguments.is_empty() {
        command.stdin(File::open(folder.join("queries"))?);
    }
    let output = command.output().context("cannot run GNU time")?;
    ensure!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(1024.0 * fs::read_to_string(folder.join("peak"))?.trim().parse::<f64>()?)
}

/// Times commands in turn, and prints each beside the first.
fn compare(title: &str, folder: &Path, rounds: usize, commands: &[(&str, &Path, &str)]) {
    let peaks = vec![Cell::new(0.0); commands.len()];
    let mut jobs: Vec<Job<'_>> = Vec::new();
    for (&(_, program, arguments), peak) in commands.iter().zip(&peaks) {
        jobs.push(Box::new(move |_, watch| {
            let _ = fs::remove_file(folder.join("output"));
            peak.set(watch.time(1, || run_once(folder, program, arguments).unwrap()));
        }));
    }
    let times = medians(rounds, &mut jobs);
    let rows = commands.iter().zip(&times).zip(&peaks).map(|(((name, _, arguments), time), peak)| {
        [
            format!("{name} {arguments}"),
            format!("{:.4}", time / 1e9),
            format!("{:.2}", time / times[0]),
            format!("{:.0}", peak.get() / 1e6),
        ]
    });
    report::table(title, ["command", "seconds", "time over the first", "peak MB"], rows);
}

/// Tables of a million keys a window: one of 2 windows, and one of 10.
fn write_windows(folder: &Path) -> Result<()> {
    for (name, windows) in [("short-table", 2), ("table", 10)] {
        let mut file = BufWriter::new(File::create(folder.join(name))?);
        writeln!(file, "id,t")?;
        (0..windows * 1_000_000)
            .try_for_each(|line| writeln!(file, "{:016x},{}", id(line), 1_700_000_000_000 + line))?;
    }
    Ok(())
}

fn compare_windows(folder: &Path, coucal: &Path) {
    let jobs = ["short-table", "table"].map(|table| format!("dedup {table} --field id --time-field t --window 1000s"));
    compare("With a window", folder, 1, &[("coucal", coucal, &jobs[0]), ("coucal", coucal, &jobs[1])]);
}

/// Of 5M keys, 1% are replaced.
fn compare_patching(folder: &Path, coucal: &Path) -> Result<()> {
    write_lines(&folder.join("old"), '-', 0..5_000_000)?;
    write_lines(&folder.join("new"), '-', 50_000..5_050_000)?;
    for setup in [
        "build old -o old.coucal --fpr 1e-6",
        "build new -o new.coucal --like old.coucal",
        "diff old.coucal new.coucal -o forward",
        "diff new.coucal old.coucal -o back",
    ] {
        run_once(folder, coucal, setup)?;
    }
    let jobs = ["build new -o new.coucal --fpr 1e-6", "apply old.coucal forward", "apply old.coucal back"];
    // The two patches must take turns, so each round is one pass over the jobs.
    let mut times = [const { Vec::new() }; 3];
    for at in (0..7).flat_map(|_| 0..3) {
        let start = std::time::Instant::now();
        run_once(folder, coucal, jobs[at])?;
        times[at].push(start.elapsed());
    }
    let [build, apply, _] = times.map(|mut times| times.select_nth_unstable(3).1.as_secs_f64());
    let bytes = fs::metadata(folder.join("forward"))?.len() as f64 / 100_000.0;
    let row = [bytes, build, apply, apply / build].map(|figure| format!("{figure:.3}"));
    report::table(
        "A patch",
        ["bytes a key added or removed", "build, seconds", "apply, seconds", "apply over build"],
        [row],
    );
    Ok(())
}

pub fn run(coucal: &Path, release: Option<&Path>) -> Result<()> {
    let coucal = &coucal.canonicalize().context("build the command line first: cargo build --release")?;
    let release = release.map(Path::canonicalize).transpose()?;
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    write_lines(&folder.join("keys"), '-', 0..LINES as u64)?;
    write_lines(&folder.join("queries"), '-', query_numbers(LINES, LINES, 50))?;
    write_lines(&folder.join("two-field-keys"), ' ', 0..LINES as u64)?;
    write_lines(&folder.join("two-field-queries"), ' ', query_numbers(LINES, LINES, 50))?;
    for setup in [
        "build two-field-keys --field 2 -o field.coucal",
        "build /dev/null --capacity 500 -o 1kB.coucal",
        "build /dev/null --capacity 296M -o 500MB.coucal",
    ] {
        run_once(folder, coucal, setup)?;
    }

    let beside_release = |arguments| {
        release.iter().map(move |release| ("the release:", release.as_path(), arguments)).chain([(
            "coucal",
            coucal.as_path(),
            arguments,
        )])
    };
    write_windows(folder)?;
    for arguments in [
        "build keys -o keys.coucal",
        "query keys.coucal queries",
        "query field.coucal two-field-queries --field 2",
        "build table --field id -o table.coucal",
        "dedup queries",
        "dedup queries --fpr 1e-6",
        "dedup queries --fpr 1e-6 --window 1h",
        "dedup table --field id --time-field t --window 1000s",
        "dedup table --field id --time-field t --window 1000s --fpr 1e-6",
    ] {
        compare("One command", folder, 5, &beside_release(arguments).collect::<Vec<_>>());
    }
    let one_key = ["query 1kB.coucal -v --key absent --no-verify", "query 500MB.coucal -v --key absent --no-verify"];
    compare("One key", folder, 51, &one_key.map(|arguments| ("coucal", coucal.as_path(), arguments)));
    compare_windows(folder, coucal);
    compare_patching(folder, coucal)?;
    compare(
        "Dropping repeats",
        folder,
        3,
        &[
            ("coucal", coucal, "dedup queries"),
            ("huniq", Path::new("huniq"), ""),
            ("runiq", Path::new("runiq"), "queries"),
        ],
    );
    let distinct = fs::read(folder.join("output"))?.iter().filter(|&&byte| byte == b'\n').count();
    println!("Distinct lines: {distinct}");
    compare(
        "The same, beside awk",
        folder,
        1,
        &[("coucal", coucal, "dedup queries"), ("gawk", Path::new("gawk"), "!s[$0]++ queries")],
    );
    Ok(())
}
