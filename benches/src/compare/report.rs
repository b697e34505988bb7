//! Printing results, as Markdown that can go into the docs.

use comfy_table::{Table, presets::ASCII_MARKDOWN};
use sysinfo::{CpuRefreshKind, RefreshKind, System};

pub fn cpu() -> String {
    let system = System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
    system.cpus().first().map_or("", |cpu| cpu.brand().trim()).to_owned()
}

pub fn table<const N: usize>(title: &str, header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    let mut table = Table::new();
    table.load_style(ASCII_MARKDOWN).set_header(header).add_rows(rows);
    println!("\n{title}\n\n{table}");
}

pub fn percent(share: f64) -> String {
    format!("{:.3}%", 100.0 * share)
}

pub fn ratio(what: &str, value: f64) {
    println!("  {what}: {value:.2}x");
}
