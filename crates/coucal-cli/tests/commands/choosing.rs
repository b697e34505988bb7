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
        ("100M --fpr 0.1% --deletes --batches", "semi-sorted blocked"),
        ("100k --fpr 0.1% --deletes --batches", "packed cuckoo"),
        ("100k --fpr 0.1% --churn", "blocked cuckoo"),
        ("1M --fpr 0.1% --window 10m", "expiring"),
        ("100M --fpr 1e-7 --churn", "semi-sorted cuckoo"),
    ] {
        assert_eq!(desk.json(&format!("plan --json --items {need}"))["recommendation"]["name"], name, "{need}");
    }
    desk.fails("plan --items 1M --fpr 1e-20", "", "too low");
    desk.fails("plan --items 1,5M --fpr 1%", "", "write a whole number");
}

#[test]
fn what_plan_predicts_is_what_it_measures() {
    let plan = Desk::new().json("plan --items 50,000 --fpr 1% --measure --json");
    assert_eq!(plan["filters"].as_array().unwrap().len(), 6);
    for filter in plan["filters"].as_array().unwrap() {
        let ratio = filter["measured"]["rate"].as_f64().unwrap() / filter["expected_rate"].as_f64().unwrap();
        // A few spills may come on top.
        let size = filter["measured"]["size_in_bytes"].as_f64().unwrap() / filter["size_in_bytes"].as_f64().unwrap();
        assert!((1.0..1.005).contains(&size) && (0.9..1.1).contains(&ratio), "{filter}");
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
        let backends = (0..4).flat_map(|_| Backend::available()).map(|backend| backend.to_string());
        assert!(rows.iter().map(|row| row["backend"].as_str().unwrap()).eq(backends));
        assert!(rows.iter().all(|row| (1e-5..1.2e-3).contains(&row["measured_rate"].as_f64().unwrap())), "{results}");
    }
    desk.fails("bench --keys -", "\n", "has no keys");
    let results = desk.json("bench --json --items 300 --batch 1,8,1024");
    for row in results["trials"][0]["rows"].as_array().unwrap() {
        assert!(
            row["batches"].as_array().unwrap().iter().map(|calls| calls["keys"].as_u64().unwrap()).eq([1, 8, 1024])
        );
    }
    desk.fails("bench --batch 0", "", "at least 1");
}

#[test]
fn bench_takes_lists_draws_a_chart_and_compares_runs() {
    let desk = Desk::new();
    desk.write("list", numbered(0..40));
    let run = desk.ok("bench --json --items 10,2e1 --fpr 1%,0.01% --chart chart.svg", "").output;
    let results: serde_json::Value = serde_json::from_slice(&run).unwrap();
    let trials = results["trials"].as_array().unwrap().iter();
    let settings: Vec<_> =
        trials.map(|trial| (trial["items"].as_u64(), trial["false_positive_rate"].as_f64())).collect();
    assert_eq!(
        settings,
        [(10, 0.01), (10, 1e-4), (20, 0.01), (20, 1e-4)].map(|(items, rate)| (Some(items), Some(rate)))
    );
    assert!(results["trials"][0]["rows"][0]["batch_lookup_spread"].as_f64().unwrap() >= 0.0);
    assert!(String::from_utf8(desk.read("chart.svg")).unwrap().contains("semi-sorted, scalar"));

    // The second file has only the names of the first release, and a backend that the first file lacks.
    let released = |backend: &str, time: u32| {
        format!(
            r#"{{"cpu":"A CPU","detected_backend":"{backend}","hash":"XXH3-64","false_positive_rate":0.001,"backends_agree":true,
            "trials":[{{"keys":"u64","items":10,"rounds":9,"rows":[{{"layout":"packed","backend":"{backend}","batch_lookup_ns":{time},
            "speedup_over_scalar":2,"single_lookup_ns":1,"insert_ns":1,"remove_ns":1,"bits_per_key":14,"measured_rate":0.001}}]}}]}}"#
        )
    };
    desk.write("now", run);
    desk.write("x86", released("avx2", 2));
    desk.write("arm", released("neon", 5));
    let table = String::from_utf8(desk.ok("bench --compare x86 arm", "").output).unwrap();
    assert!(table.lines().any(|line| line.contains("lookup, detected") && line.ends_with("2.50")), "{table}");
    desk.ok("bench --compare now now", "");
    desk.fails("bench --compare now x86", "", "no trial in common");
    desk.fails("bench --compare now list", "", "not the output of coucal bench");
}

#[test]
fn the_backend_variable_is_followed_or_refused() {
    let desk = Desk::new();
    let with = |name: &str| desk.command("bench --json --items 1").env("COUCAL_BACKEND", name).output().unwrap();
    let results: serde_json::Value = serde_json::from_slice(&with("scalar").stdout).unwrap();
    assert_eq!(results["detected_backend"], "scalar");
    for name in ["avx3", "simd128"] {
        let output = with(name);
        assert!(
            output.status.code() == Some(2) && String::from_utf8(output.stderr).unwrap().contains("COUCAL_BACKEND")
        );
    }
}
