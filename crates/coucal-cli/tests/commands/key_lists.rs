use coucal::CuckooFilter;

use crate::Desk;

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(order).collect()
}

#[test]
fn lists_as_people_save_them_give_the_same_filter_and_answers() {
    let (desk, clean) = (Desk::new(), "coucal\nköel\ntwo words\n鳥\n");
    desk.ok("build -o clean", clean);
    let variants: [(Vec<u8>, usize); 10] = [
        (clean.replace('\n', "\r\n").into(), 1),
        (clean.replace('\n', "\r").into(), 1),
        (clean.trim_end_matches('\n').into(), 1),
        (format!("\u{feff}{clean}").into(), 1),
        (format!("\n\r\n{}\n", clean.replace('\n', "\n\n")).into(), 1),
        (format!("\u{feff}{clean}\u{feff}{clean}").into(), 2),
        (clean.repeat(20).into(), 20),
        (utf16(&clean.replace('\n', "\r\n"), u16::to_le_bytes), 1),
        (utf16(clean, u16::to_be_bytes), 1),
        (utf16(&clean.repeat(20_000), u16::to_le_bytes), 20_000),
    ];
    for (variant, copies) in variants {
        desk.write("list", &variant);
        desk.ok("build list -o from-file", "");
        desk.ok("build - -o from-pipe", &variant);
        assert!(desk.read("from-file") == desk.read("clean") && desk.read("from-pipe") == desk.read("clean"));
        let answers = desk.ok("query clean list", "").output;
        assert!(answers == clean.repeat(copies).as_bytes());
    }
}

#[test]
fn whole_lines_are_exact_bytes() {
    let (desk, keys) = (Desk::new(), b"\xffodd\x00bytes\nCase\nspace \nmid\rdle\n");
    desk.ok("build -o filter --fpr 1e-8 --lines", keys);
    assert_eq!(desk.ok("query filter", keys).output, keys);
    assert_eq!(desk.count("filter", "case\nspace\nmid\n"), 0);
    desk.ok("add filter", "# no comment\n padded \n");
    assert_eq!([desk.count("filter", "# no comment\n padded \n"), desk.count("filter", "padded\n")], [2, 0]);
    desk.ok("remove filter", "space \n");
}

#[test]
fn the_key_type_is_saved_and_followed() {
    let desk = Desk::new();
    desk.ok("build -o text", "42\n");
    desk.ok("build -o ids --key-type u64 --seed 0x2a", "42\n042\n");
    desk.ok("build -o hosts --key-type ip", "10.0.0.1\n2001:db8::1\n");
    let [text, ids] = ["text", "ids"].map(|name| CuckooFilter::from_bytes(&desk.read(name)).unwrap());
    assert!(text.contains("42") && !text.contains(42u64) && ids.contains(42u64) && ids.contains("042"));
    let info = desk.json("info ids --json");
    assert!(info["key_type"] == "u64" && info["seed"] == 42 && info["keys"] == 1);
    assert_eq!(desk.count("hosts", "::ffff:10.0.0.1\n2001:DB8:0:0::1\n"), 2);
    assert_eq!(desk.run("query ids --key -5", "").status, 1);
    desk.fails("add ids", "-1\n\n2.5\n", "line 3 of standard input is \"2.5\"");
    desk.fails("query hosts", "example.com\n", "an IPv4 or IPv6 address");
}

#[test]
fn a_line_over_16_mib_is_refused_with_its_number() {
    let (desk, longest) = (Desk::new(), "x".repeat(16 << 20));
    desk.ok("build -o filter", format!("a\n{longest}\r\n"));
    assert_eq!(desk.count("filter", &longest), 1);
    desk.fails("build -o filter", format!("a\n\n{longest}x\nb\n"), "line 3 of standard input is over 16 MiB");
    desk.fails("query filter", longest.repeat(2), "line 1 of standard input is over 16 MiB");
}

#[test]
fn a_programs_filter_finds_its_lines_as_they_stand_and_trimmed() {
    let (desk, lines) =
        (Desk::new(), ["[\"a\"]", " padded ", "# note", "0.0.0.0 ads.example", "a\0b", "a,b", " ", "plain"]);
    desk.write("filter", CuckooFilter::builder().false_positive_rate(1e-6).build_from(&lines).unwrap().to_bytes());
    assert_eq!(desk.count("filter", lines.join("\n") + "\n plain\t\npadded\n"), lines.len() + 1);
    assert_eq!(desk.ok("query filter", "[\"plain\", \"other\"]").output, b"plain\n");
}

#[cfg(unix)]
#[test]
fn printing_into_a_list_that_is_read_is_refused() {
    let desk = Desk::new();
    desk.write("list", "a\n");
    desk.ok("build list -o filter", "");
    for line in ["coucal query filter list >> list", "coucal dedup < list >> list"] {
        assert!(desk.shell(line).status.code() == Some(2) && desk.read("list") == b"a\n", "{line}");
    }
}

#[test]
fn mistaken_paths_are_named_and_nothing_is_overwritten() {
    let desk = Desk::new();
    desk.write("list", "a\nb\n");
    desk.ok("build list -o filter", "");
    let filter = desk.read("filter");
    desk.fails("build list -o ./list", "", "is the key list");
    desk.fails("build -o list", "c\n", "is not a filter");
    desk.fails("merge filter filter -o list", "", "is not a filter");
    for swapped in
        ["build filter -o list", "build filter -o new", "query list filter", "add list filter", "remove list filter"]
    {
        desk.fails(swapped, "", "swapped");
    }
    desk.fails("build missing -o filter", "", "cannot read the key list missing");
    desk.fails("info list", "", "not a coucal filter");
    desk.write("cut", &filter[..filter.len() - 1]);
    desk.fails("query cut list", "", "cut short");
    assert!(desk.read("list") == b"a\nb\n" && desk.read("filter") == filter);
}

#[test]
fn impossible_settings_are_refused() {
    let desk = Desk::new();
    desk.fails("build -o filter --fpr 1e-11", "a\n", "lowest supported");
    desk.fails("build -o filter --fpr 5", "a\n", "below 1");
    desk.fails("build -o filter --capacity 1", "a\nb\n", "2 distinct keys, more than --capacity 1");
    desk.fails("build -o filter --kind bloom --growing", "a\n", "cannot grow");
    assert_eq!(desk.0.path().read_dir().unwrap().count(), 0);
}
