use coucal::Backend;

use crate::{Desk, numbered};

#[test]
fn plan_recommends_by_size_and_by_need() {
    let desk = Desk::new();
    for (need, name) in [
        ("200M --fpr 0.1% --deletes", "semi-sorted cuckoo"),
        ("200M --fpr 0.1%", "semi-sorted cuckoo"),
        ("100k --fpr 0.01%", "packed cuckoo"),
        ("200M --fpr 5%", "Bloom"),
        ("200M --fpr 5% --deletes", "semi-sorted cuckoo"),
        ("1M --fpr 1e-11 --deletes", "counting Bloom"),
        ("1e12 --fpr 1%", "Bloom"),
    ] {
        assert_eq!(desk.json(&format!("plan --json --items {need}"))["recommendation"]["name"], name, "{need}");
    }
    desk.fails("plan --items 1M --fpr 1e-20", "", "too low");
    desk.fails("plan --items 1,5M --fpr 1%", "", "write a whole number");
}

#[test]
fn what_plan_predicts_is_what_it_measures() {
    let plan = Desk::new().json("plan --items 50,000 --fpr 1% --measure --json");
    assert_eq!(plan["filters"].as_array().unwrap().len(), 4);
    for filter in plan["filters"].as_array().unwrap() {
        let ratio = filter["measured"]["rate"].as_f64().unwrap() / filter["expected_rate"].as_f64().unwrap();
        assert!(
            filter["measured"]["size_in_bytes"] == filter["size_in_bytes"] && (0.9..1.1).contains(&ratio),
            "{filter}"
        );
    }
}

#[test]
fn plan_prints_a_rust_line_and_draws_a_chart() {
    let desk = Desk::new();
    let text = String::from_utf8(desk.ok("plan --items 1M --fpr 10% --chart sizes.svg", "").output).unwrap();
    assert!(text.contains("let filter = coucal::BloomFilter::new(1_000_000, 0.1)?;"));
    let chart = String::from_utf8(desk.read("sizes.svg")).unwrap();
    assert!(chart.starts_with("<svg") && chart.contains("semi-sorted cuckoo"));
}

#[test]
fn bench_runs_every_backend_on_made_and_real_keys() {
    let desk = Desk::new();
    desk.write("list", numbered(0..300).repeat(2));
    for arguments in ["bench --json --items 300", "bench --json --keys list"] {
        let results = desk.json(arguments);
        let rows = results["trials"][0]["rows"].as_array().unwrap();
        assert!(results["detected_backend"] == Backend::detect().to_string() && results["trials"][0]["items"] == 300);
        let backends = Backend::available().chain(Backend::available()).map(|backend| backend.to_string());
        assert!(rows.iter().map(|row| row["backend"].as_str().unwrap()).eq(backends));
        assert!(rows.iter().all(|row| (1e-4..1.2e-3).contains(&row["measured_rate"].as_f64().unwrap())), "{results}");
    }
    desk.fails("bench --keys -", "\n", "has no keys");
}
