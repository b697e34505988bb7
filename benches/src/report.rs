//! Printing results, as Markdown that can go into the docs.

use comfy_table::{Table, presets::ASCII_MARKDOWN};
use sysinfo::{CpuRefreshKind, RefreshKind, System};

/// The name of this CPU.
pub fn cpu() -> String {
    let system = System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
    system.cpus().first().map_or("", |cpu| cpu.brand().trim()).to_owned()
}

/// Prints a table under a title.
pub fn table<const N: usize>(title: &str, header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    let mut table = Table::new();
    table.load_style(ASCII_MARKDOWN).set_header(header).add_rows(rows);
    println!("\n{title}\n\n{table}");
}

/// A count with separators.
pub fn number(count: usize) -> String {
    thousands::Separable::separate_with_commas(&count)
}

/// A share as a percentage.
pub fn percent(share: f64) -> String {
    format!("{:.3}%", 100.0 * share)
}

/// Prints one ratio.
pub fn ratio(what: &str, value: f64) {
    println!("  {what}: {value:.2}x");
}
