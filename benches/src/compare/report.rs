//! Printing results, as Markdown that can go into the docs.

use comfy_table::{Table, presets::ASCII_MARKDOWN};

pub fn cpu() -> String {
    #[cfg(target_arch = "x86_64")]
    if let Some(brand) = raw_cpuid::CpuId::new().get_processor_brand_string() {
        return brand.as_str().trim().to_owned();
    }
    std::env::consts::ARCH.to_owned()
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
