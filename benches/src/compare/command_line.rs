//! `coucal build` and `coucal query` beside `grep -Fxf`, on lines of 30 bytes.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use coucal_benches::{id, query_numbers};

use crate::report;
use crate::timing::median;

fn write_lines(path: &Path, mut numbers: impl Iterator<Item = u64>) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    numbers.try_for_each(|number| writeln!(file, "user-{:016x}@ex.test", id(number)))?;
    Ok(file.flush()?)
}

/// Runs a command in `folder`, with its output to a file, and gives its seconds and peak bytes.
fn timed(folder: &Path, program: &Path, arguments: &str) -> Result<(f64, f64)> {
    let mut command = Command::new("time");
    command.args(["-f", "%M", "-o", "peak"]).arg(program).args(arguments.split(' '));
    command.current_dir(folder).env("LC_ALL", "C").stdout(File::create(folder.join("output"))?);
    let start = std::time::Instant::now();
    let output = command.output().context("cannot run GNU time")?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    Ok((seconds, 1024.0 * fs::read_to_string(folder.join("peak"))?.trim().parse::<f64>()?))
}

pub fn run(coucal: &Path) -> Result<()> {
    let coucal = &coucal.canonicalize().context("build the command line first: cargo build --release")?;
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    write_lines(&folder.join("2M"), 0..2_000_000)?;
    write_lines(&folder.join("20M"), 0..20_000_000)?;
    write_lines(&folder.join("queries"), query_numbers(2_000_000, 2_000_000, 50))?;

    let jobs = [
        (coucal.as_path(), "build 2M -o 2M.coucal"),
        (coucal, "query 2M.coucal queries"),
        (Path::new("grep"), "-Fxf 2M queries"),
        (coucal, "build 20M -o 20M.coucal"),
    ];
    let mut samples = [const { (Vec::new(), Vec::new()) }; 4];
    for _ in 0..3 {
        for ((program, arguments), samples) in jobs.iter().zip(&mut samples) {
            samples.extend([timed(folder, program, arguments)?]);
        }
    }
    let results = samples.map(|(seconds, peaks)| (median(seconds), median(peaks)));
    let rows = jobs.iter().zip(results).map(|((program, arguments), (seconds, peak))| {
        let name = program.file_name().unwrap_or_default().display();
        [format!("{name} {arguments}"), format!("{seconds:.2}"), format!("{:.0}", peak / 1e6)]
    });
    report::table("Half of the 2M queries are present", ["command", "seconds", "peak MB"], rows);
    let [build, query, grep, large] = results;
    let allowed = fs::metadata(folder.join("20M.coucal"))?.len() as f64 + 10.0 * 20e6 + 50e6;
    report::ratio("build plus query, speed over grep", grep.0 / (build.0 + query.0));
    report::ratio("build, time per line at 20M over 2M", large.0 / 10.0 / build.0);
    report::ratio("build at 20M, peak memory over (table + 10 bytes a line + 50 MB)", large.1 / allowed);
    Ok(())
}
