//! Lists that could be misread: each gives the right keys, or a refusal whose commands do.

use coucal::CuckooFilter;

use crate::Desk;

fn keys_of(desk: &Desk) -> CuckooFilter {
    CuckooFilter::from_bytes(&desk.read("filter")).unwrap()
}

/// Lines of a form in which `N` stands for a number.
fn lines(form: &str, count: usize) -> String {
    (0..count).map(|number| form.replace('N', &number.to_string()) + "\n").collect()
}

#[track_caller]
fn holds_just(filter: &CuckooFilter, keys: &str) {
    assert!(filter.len() == keys.lines().count() && keys.lines().all(|key| filter.contains(key)), "{keys}");
}

#[cfg(unix)]
#[test]
fn wrapped_keys_are_refused_and_every_advised_command_gives_the_right_keys() {
    // A header, the form of a line, and that of its key if some command can find it.
    for (header, form, key) in [
        ("", "aN.example cname .", Some("aN.example")),
        ("", "aN.shop cname .", Some("aN.shop")),
        ("", "aN.example. 300 in a 0.0.0.0", None),
        ("", "local-zone: \"aN.example.\" static", None),
        ("", "zone \"aN.com\" { type master; file \"/etc/null\"; };", None),
        ("", "address=/aN.com/0.0.0.0", None),
        ("", "domain:aN.com", Some("aN.com")),
        ("", "- aN.example", Some("aN.example")),
        ("", "*.aN.example", None),
        ("", ".aN.example", None),
        ("", "||aN.example^", None),
        ("", "*://*.aN.com/*", None),
        ("", "<name>aN.com</name>", None),
        ("", "aN[.]com", None),
        ("", "aN.com a 0.0.0.0", Some("aN.com")),
        ("", "ALL: 192.0.2.N", Some("192.0.2.N")),
        ("", "deny 2001:db8::N;", None),
        ("", "aN.com bN.com cN.com", None),
        ("", "192.0.2.N/32", Some("192.0.2.N")),
        ("", "10.N.0.0/16", None),
        ("", "10.N.0.0-10.N.0.9", None),
        ("", "192.0.2.N ; a note", Some("192.0.2.N")),
        ("", "auth0|N", None),
        ("", "\"N\", \"xN\"", None),
        ("", "0.0.0.0,aN.example", Some("aN.example")),
        ("id,email\n", "N,aN@b.example", Some("aN@b.example")),
        ("", "{\"kind\":\"user\",\"name\":\"uN\"}", Some("uN")),
        ("{\n  \"domains\": [\n", "    \"aN.com\",", None),
    ] {
        let (desk, list) = (Desk::new(), header.to_owned() + &lines(form, 200));
        desk.write("list", &list);
        desk.ok("build -o filter", "old\n");
        for command in ["remove filter list", "query filter list", "query filter -v"] {
            let outcome = desk.run(command, &list);
            assert!(outcome.status == 2 && outcome.output.is_empty(), "{command}: {form}");
        }
        let message = desk.run("build list -o filter", "").message;
        let commands = Vec::from_iter(message.lines().filter(|line| line.starts_with("  coucal ")));
        let expected = Vec::from_iter(key.map(|key| lines(key, 200)).into_iter().chain([list]));
        assert_eq!(commands.len(), expected.len(), "{message}");
        for (command, keys) in commands.into_iter().zip(expected) {
            assert!(desk.shell(command).status.success(), "{message}");
            holds_just(&keys_of(&desk), &keys);
        }
    }
}

#[test]
fn a_twentieth_of_ranges_or_rules_is_refused_wherever_they_are() {
    let desk = Desk::new();
    desk.fails("build -o filter", lines("2001:db8::N", 9000) + &lines("2001:N::/32", 900), "ranges");
    desk.fails("build -o filter", lines("aN.com\nbN.com\ncN.com\n*.dN.com", 9000), "rules");
    desk.fails("build -o filter", "a.com,b.com,c.com", "separators");
    desk.ok("build -o filter", lines("aN.com", 9000) + &lines("*.bN.com", 90));
}

#[test]
fn keys_that_hold_dots_are_taken_as_they_stand() {
    for form in [
        "aN.example.",
        "aN.example:443",
        "[2001:db8::N]:80",
        "aN.example/page.html?x=1",
        "https://a.example/Invoice #N.pdf",
        "https://a.example/N #top.pdf",
        "ada.N@a.example",
        "mailto:adaN@a.example",
        "/var/www/aN.com/index.html",
        "www/aN.com",
        "C:\\My Sites\\aN.com",
        "Copy of reportN.pdf",
        "my notes (N).md",
        "shop.com invoice N.pdf",
        ".hiddenN.txt",
        "J.R.R. Tolkien N",
        "pass.wordN!",
        "std::vecN",
        "v1.2.N",
    ] {
        let (desk, list) = (Desk::new(), lines(form, 200));
        desk.write("list", &list);
        desk.ok("build list -o filter", "");
        holds_just(&keys_of(&desk), &list);
        assert_eq!(desk.ok("query filter list -c", "").output, b"200\n");
    }
}

#[test]
fn a_query_takes_odd_lines_that_are_keys_or_that_come_one_by_one() {
    let (desk, names) = (Desk::new(), lines("Smith, John N", 200));
    desk.write("names", &names);
    desk.ok("build names -o filter --delimiter tab --field 1", "");
    assert_eq!(desk.ok("query filter names -c", "").output, b"200\n");
    assert_eq!(desk.ok("query filter -v", "a,1\nb,2\n").output, b"a,1\nb,2\n");
}

#[test]
fn blanks_around_a_query_do_not_raise_the_rate() {
    let desk = Desk::new();
    desk.ok("build -o filter --fpr 5%", lines("aN", 10_000));
    assert_eq!(desk.count("filter", lines(" bN", 10_000)), desk.count("filter", lines("bN", 10_000)));
}

#[test]
fn line_ends_encodings_comments_and_a_machines_own_names() {
    let desk = Desk::new();
    let hosts =
        "255.255.255.255 broadcasthost\n127.0.0.1 localhost\n::1 ip6-loopback\n# a\n# b\n0.0.0.0 a.com b.com c.com\n";
    assert!(desk.ok("build -o filter", hosts).message.contains("left out 2 lines of comments"));
    holds_just(&keys_of(&desk), "a.com\nb.com\nc.com");
    for (list, options) in
        [("a.com\rb.com\rc.com\n", ""), ("a.com\r\nb.com\rc.com\r", ""), ("n\ra.com\rb.com\rc.com\n", " --field n")]
    {
        desk.ok(&format!("build -o filter{options}"), list);
        holds_just(&keys_of(&desk), "a.com\nb.com\nc.com");
    }
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let wide = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(order));
        for appended in ["b.com\n", "bb.com\n", "evil.com", "b.com\r\nc.com\r\n", "köel.example\n"] {
            desk.fails("build -o filter", [wide("\u{feff}a.com\n"), appended.into()].concat(), "UTF-8");
        }
        let words = "世界上\n上海\nਪੰਜਾਬ\n郭公";
        desk.ok("build -o filter", wide(&format!("\u{feff}{words}")));
        holds_just(&keys_of(&desk), words);
    }
}

#[cfg(unix)]
#[test]
fn a_rebuild_that_collapses_is_refused() {
    let desk = Desk::new();
    desk.ok("build -o live", lines("aN.com", 6000));
    let before = desk.read("live");
    desk.fails("build -o live --like live", "Bad Gateway\n", "far fewer");
    desk.fails("build -o next --like live", lines("aN.com", 2999), "far fewer");
    desk.write("list", lines("aN.com", 59));
    desk.fails("build list -o live", "", "far fewer");
    assert!(desk.read("live") == before);
    desk.ok("build -o next --like live", lines("aN.com", 3000));
    desk.follow_advice("build list -o live", "far fewer");
    assert_eq!(desk.count("live", lines("aN.com", 59)), 59);
}

#[test]
fn a_label_before_a_header_is_no_field_and_rows_of_other_lengths_are_errors() {
    let desk = Desk::new();
    for (log, field) in [
        ("#separator \\x09\n#fields\tts\tquery\n#types\ttime\tstring\n1\ta.com\n2\tb.com\n#close\t2026\n", "query"),
        (
            "#Software: x\n#Fields: date time c-ip\n#Date: 1 2\n1 2 a.com\n#Fields: date time c-ip\n1\t2\tb.com\n",
            "c-ip",
        ),
        ("# day host\n1 a.com\n2 b.com\n", "host"),
        ("#\thost\n1\ta.com\n2\tb.com\n", "host"),
        ("title,id\n# 1 hit,a.com\n# a comment\nx,b.com\n", "id"),
    ] {
        desk.ok(&format!("build -o filter --field {field}"), log);
        holds_just(&keys_of(&desk), "a.com\nb.com");
    }
    desk.fails("build -o filter --field b", "a b c\n1 2\n", "fewer fields");
    desk.fails("build -o filter --field b", "a,b,c\nx,y,z,\n", "more fields");
    desk.fails("build -o filter --field b --skip-invalid", "#Fields: a b\n1 2\n#Fields: b a\n3 4\n", "new header");
}

#[test]
fn tables_with_awkward_cells_give_back_every_key() {
    const PIECES: [&str; 16] =
        [" ", "# ", "#", ",", ";", "\t", "|", "\"", "\n", "\r\n", "\\", "é", "\u{a0}", "x", "0.0.0.0 a.com", "{"];
    for seed in 0..60 {
        let (desk, mut random) = (Desk::new(), fastrand::Rng::with_seed(seed));
        let (column, quotes_all, separator) = (random.usize(..3), random.bool(), random.choice(*b",;\t|").unwrap());
        let mut cell = || String::from_iter((0..random.usize(1..4)).map(|_| random.choice(PIECES).unwrap()));
        let rows = Vec::from_iter((0..40).map(|_| [cell(), cell(), cell()]));
        // Blanks around a cell that has no quotes are not a part of it.
        let rows = Vec::from_iter(rows.iter().filter(|row| quotes_all || row[column].trim() == row[column]));
        let style = if quotes_all { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary };
        let mut writer = csv::WriterBuilder::new().delimiter(separator).quote_style(style).from_writer(Vec::new());
        writer.write_record(["a", "b", "c"]).unwrap();
        rows.iter().for_each(|row| writer.write_record(*row).unwrap());
        let objects = Vec::from_iter(rows.iter().map(|[a, b, c]| serde_json::json!({"a": a, "b": b, "c": c})));
        let (name, keys) =
            (["a", "b", "c"][column], std::collections::BTreeSet::from_iter(rows.iter().map(|row| &row[column])));
        for (table, option) in [
            (writer.into_inner().unwrap(), "--field"),
            (String::from_iter(objects.iter().map(|object| format!("{object}\n"))).into(), "--json-field"),
            (serde_json::to_vec_pretty(&objects).unwrap(), "--json-field"),
        ] {
            desk.ok(&format!("build -o filter --fpr 1e-8 {option} {name}"), &table);
            let filter = keys_of(&desk);
            assert!(filter.len() == keys.len() && keys.iter().all(|key| filter.contains(key)), "seed {seed}");
            assert_eq!(desk.count(&format!("filter {option} {name}"), &table), rows.len(), "seed {seed}");
            if !table.starts_with(b"[") {
                let distinct = desk.ok(&format!("dedup {option} {name}"), &table).output;
                assert_eq!(desk.count(&format!("filter {option} {name}"), distinct), keys.len(), "seed {seed}");
            }
        }
    }
}
