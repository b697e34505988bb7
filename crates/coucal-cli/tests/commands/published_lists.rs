use std::io::Write;

use crate::Desk;

const CLEAN: &str = "ads.example\ntrack.example\n";

/// `CLEAN`, as each program compresses it.
const COMPRESSED: [(&str, &[u8]); 4] = [
    ("gzip", b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\x4b\x4c\x29\xd6\x4b\xad\x48\xcc\x2d\xc8\x49\xe5\x2a\x29\x4a\x4c\xce\x86\xf3\x00\x85\xf5\x3d\xfd\x1a\x00\x00\x00"),
    ("bzip2", b"\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x8a\xb2\x69\x0b\x00\x00\x02\xd1\x80\x00\x10\x00\x01\x2e\x0e\x5c\x40\x20\x00\x21\x2a\x19\x1a\x69\x9a\x84\x00\x00\xd9\xca\xa7\x44\x1e\x3a\x4d\x8e\x58\x94\xa3\xe2\xee\x48\xa7\x0a\x12\x11\x56\x4d\x21\x60"),
    ("xz", b"\xfd\x37\x7a\x58\x5a\x00\x00\x04\xe6\xd6\xb4\x46\x02\x00\x21\x01\x16\x00\x00\x00\x74\x2f\xe5\xa3\xe0\x00\x19\x00\x17\x5d\x00\x30\x99\x0a\xc9\x13\x82\x28\x4e\xe6\xd3\x2c\x01\x10\x3f\x48\x33\x8e\x75\xce\x8b\xfc\x72\x00\x00\x00\xd3\x05\xbe\xa2\x76\x13\x8a\x55\x00\x01\x33\x1a\x61\x29\x8f\x29\x1f\xb6\xf3\x7d\x01\x00\x00\x00\x00\x04\x59\x5a"),
    ("zstd", b"\x28\xb5\x2f\xfd\x04\x58\xbd\x00\x00\x88\x61\x64\x73\x2e\x65\x78\x61\x6d\x70\x6c\x65\x0a\x74\x72\x61\x63\x6b\x01\x00\xa3\x98\x4b\xed\x8c\xfc\xbd"),
];

#[test]
fn compressed_lists_read_as_plain_ones_and_cut_ones_fail() {
    let desk = Desk::new();
    desk.ok("build -o clean", CLEAN);
    for (format, bytes) in COMPRESSED {
        desk.write("list", bytes);
        desk.ok("build list list -o filter", "");
        assert!(desk.read("filter") == desk.read("clean"), "{format}");
        assert_eq!(desk.ok("query clean", bytes.repeat(2)).output, CLEAN.repeat(2).as_bytes(), "{format}");
        assert_eq!(desk.count("clean", [bytes, &[0; 512]].concat()), 2, "{format}");
        for cut in [1, 5, bytes.len() / 2] {
            desk.fails("remove filter", &bytes[..bytes.len() - cut], &format!("its {format} data is cut short"));
        }
        let mut damaged = bytes.to_vec();
        damaged[bytes.len() / 2] ^= 4;
        desk.fails("remove filter", damaged, "damaged");
        assert!(desk.read("filter") == desk.read("clean"), "{format}");
    }
    desk.fails("build -o filter", b"PK\x03\x04\x14\0", "not a text list");
    desk.fails("build -o filter", b"\x5d\0\0\x80\0\xff\xff", "not a text list");
    let skippable = b"\x5e\x2a\x4d\x18\x02\0\0\0ab".as_slice();
    assert_eq!(desk.count("clean", [skippable, COMPRESSED[3].1, skippable].concat()), 2);
    assert_eq!(desk.ok("dedup", "BZh9\nB\n").output, b"BZh9\nB\n");
}

#[test]
fn the_line_limit_holds_after_decompression() {
    let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    member.write_all(&[b'x'; 1 << 20]).unwrap();
    Desk::new().fails("build -o filter", member.finish().unwrap().repeat(1000), "over 16 MiB");
}

#[test]
fn wide_encodings_are_not_text() {
    let desk = Desk::new();
    for text in [CLEAN, "word", "鳥類\n郭公\n"] {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            desk.fails("build -o filter", text.encode_utf16().flat_map(order).collect::<Vec<_>>(), "UTF-8");
        }
    }
    for text in [CLEAN.to_owned(), format!("\u{feff}{CLEAN}")] {
        for order in [u32::to_le_bytes, u32::to_be_bytes] {
            desk.fails("build -o filter", text.chars().map(u32::from).flat_map(order).collect::<Vec<_>>(), "UTF-8");
        }
    }
}

#[test]
fn a_compressed_list_may_pause_anywhere() {
    let desk = Desk::new();
    for (format, bytes) in COMPRESSED {
        let mut child = desk.start("dedup");
        for byte in bytes.chunks(1) {
            child.stdin.as_mut().unwrap().write_all(byte).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        assert_eq!(child.wait_with_output().unwrap().stdout, CLEAN.as_bytes(), "{format}");
    }
}

#[test]
fn a_list_with_one_meaning_is_read_alike_by_every_command() {
    let desk = Desk::new();
    desk.ok("build -o clean", CLEAN);
    for (list, options) in [
        ("# hosts\n0.0.0.0 ads.example\ttrack.example # why\n#0.0.0.0 off.example\n", ""),
        ("# a title\n#\n ads.example\u{a0}\n  \ntrack.example \t\n", ""),
        ("ads.example\ntrack.example  # why, and when\n", ""),
        ("ads.example\t#why\r\n track.example # why\r\n", ""),
        ("[\"ads.example\", \"track\\u002eexample\"]", ""),
        ("\u{feff}[\r\n  \"ads.example\",\r\n  \"track.example\"\r\n]\r\n", ""),
        ("[{\"h\": \"ads.example\"},\n{\"h\": \"track.example\"}]", " --json-field h"),
        ("# hosts\n0.0.0.0 ads.example # why\n\n0.0.0.0 \t track.example\n", " --field 2 --comments"),
        ("ads.example:17\ntrack.example:2\n", " --field 1 --delimiter :"),
        ("9\tads.example\n\ttrack.example\t\n", " --field 2 --delimiter tab"),
        ("{\"u\":{\"h\":\"ads\\u002eexample\"}}\n{\"u.h\":\"track.example\"}\n", " --json-field u.h"),
        ("#title\nads.example\ntrack.example  # why\n", " --comments"),
        ("host\n ads.example\u{a0}\n  \ntrack.example \n", " --trim --header"),
    ] {
        desk.ok(&format!("build -o filter{options}"), list);
        assert!(desk.read("filter") == desk.read("clean"), "{list}");
        assert_eq!(desk.run(&format!("query filter -vc{options}"), list).output, b"0\n", "{list}");
        assert!(desk.ok(&format!("remove filter{options}"), list).message.contains("holds 0 keys"), "{list}");
        desk.ok(&format!("add filter{options}"), list);
        assert_eq!(desk.count("filter", CLEAN), 2, "{list}");
    }
}

#[test]
fn a_comment_after_an_address_or_a_url_is_dropped_unless_lines_are_exact() {
    let desk = Desk::new();
    let keys = "192.0.2.1\n2001:db8::1\nhttps://a.example/#top\nada@a.example\n";
    let list = keys.replace('\n', " # seen today\n");
    desk.ok("build -o clean", keys);
    desk.ok("build -o filter", &list);
    assert!(desk.read("filter") == desk.read("clean"));
    desk.ok("build -o exact --lines", &list);
    assert_eq!((desk.count("exact", &list), desk.count("exact", keys)), (4, 0));
}

#[test]
fn ordinary_lists_need_no_option() {
    let desk = Desk::new();
    for list in [
        "#1fan\n####\n[abc\np,ss;w|rd\n\"quoted\"\n123456\nqwerty\n10.0.0.1 x\n",
        "Ada Lovelace\n221 Baker Street\nSmith, John\n",
        "Smith, John\n",
        "Room #12\nNo. #one\nnotes.txt #2\nv1.2 # final\nme.too#1\nhunter2\n",
        "https://a.example/?at=1,2\nhttps://b.example/a;id=7\nhttps://c.example/#top\n",
        "/usr/bin/env\n/home/a b/c.txt\nC:\\Users\\a\n",
        "2001:db8::1\n::1\n[2001:db8::2]:80\nuser:17\n",
        "[1] first\n[2] second\n",
    ] {
        desk.ok("build -o filter", list);
        let filter = coucal::CuckooFilter::from_bytes(&desk.read("filter")).unwrap();
        assert!(list.lines().all(|line| filter.contains(line)) && filter.len() == list.lines().count(), "{list}");
    }
    desk.ok("build -o filter", b"caf\xe9\ncaf\xe8\n");
    desk.ok("build -o filter", (0..300).map(|n| format!("!,{n}\n")).collect::<String>() + &crate::numbered(0..9000));
}

#[cfg(unix)]
#[test]
fn a_list_with_another_shape_is_refused_and_the_advice_works() {
    let (desk, hash) = (Desk::new(), "5BAA61E4C9B93F3F0682250B6CF8331B7EE68FD8");
    for (list, cause, key) in [
        ("1,ads.example\n2,track.example\n", "separators", "ads.example"),
        ("\"ads.example\";\"a b\"\n\"track.example\";c\n", "separators", "ads.example"),
        ("ads.example|1\ntrack.example|2\n", "separators", "ads.example"),
        ("1\tAda Lovelace\n", "tabs", "Ada Lovelace"),
        (&format!("{hash}:17\r\n"), "a hash and a count", hash),
        ("192.0.2.1 17\n192.0.2.2 US\n", "other fields", "192.0.2.1"),
        ("{\"id\":\"a\",\"n\":1}\n", "JSON", "a"),
        ("\"a\"\n\"b\"\n", "in quotes", "a"),
        ("a # why\nb # because\n", "comments", "a"),
        ("! title\n||ads.example^\n||track.example^$third-party\n", "adblock", "||ads.example^"),
        ("192.0.2.0/24\n2001:db8::/32\n", "ranges", "192.0.2.0/24"),
        ("<!DOCTYPE html>\n<html>\nNot here\n", "web page", "Not here"),
        ("404: Not Found", "error message", "404: Not Found"),
        ("[\"a\",\n\"b", "JSON array", "\"b"),
    ] {
        desk.write("a-list", list);
        desk.ok("build -o filter", "old\n");
        let before = desk.read("filter");
        for command in ["build -o filter", "add filter", "remove filter"] {
            desk.fails(command, list, cause);
        }
        assert!(desk.read("filter") == before);
        desk.follow_advice("build a-list -o filter", cause);
        assert!(coucal::CuckooFilter::from_bytes(&desk.read("filter")).unwrap().contains(key), "{list}");
    }
    assert!(!desk.run("build a-list -o filter --seed 987654", "").message.contains("987654"));
}

#[test]
fn whole_records_are_printed() {
    let desk = Desk::new();
    desk.ok("build -o filter", CLEAN);
    let record = format!("\"{}\",ads.example,\n", "a \"\"long\"\"\n\nnote".repeat(9000));
    let list = format!("note,host,\n{record}x,other.example,\n{record}");
    assert!(
        desk.ok("query filter --csv --field host", &list).output == format!("note,host,\n{record}{record}").as_bytes()
    );
    desk.fails("query filter --csv --field 1", "a\n\"b\nc\n", "opens on line 2");
    desk.fails("query filter --csv --field hots", list, "its first row is \"note,host,\"");
    desk.fails("query filter --csv", "a,b\n", "several fields");
    desk.fails("query filter --field 3", "a b c\na b\n", "line 2 of standard input is \"a b\", but it has no field 3");
    desk.fails("query filter --json-field id", "{\"id\":null}\n", "not a string or a number");
}

#[test]
fn every_spelling_of_a_key_is_the_same_key() {
    let desk = Desk::new();
    let uuid = "00112233-4455-6677-8899-aabbccddeeff";
    for (options, clean, messy) in [
        ("--key-type u64", "42", "# ids\n 42\t\n  \n42 # again".to_owned()),
        ("--key-type ip", "192.0.2.9", "192.0.2.9/32\n ::ffff:192.0.2.9/128 ".to_owned()),
        ("--key-type hex", "0aff", "0AFF\n0x0aFf ".to_owned()),
        ("--key-type uuid", uuid, format!("{{{}}}\n{}", uuid.to_uppercase(), uuid.replace('-', ""))),
        ("--ignore-case", "strasse é", "Straße É\nSTRASSE é".to_owned()),
    ] {
        desk.ok(&format!("build -o clean {options}"), clean);
        desk.ok(&format!("build -o messy {options}"), &messy);
        assert!(desk.read("clean") == desk.read("messy") && desk.count("clean", &messy) == 2, "{options}");
    }
    desk.ok("build -o hex --key-type hex", "0aff");
    assert!(coucal::CuckooFilter::from_bytes(&desk.read("hex")).unwrap().contains(&[0x0a_u8, 0xff][..]));
}

#[test]
fn a_line_with_no_valid_key_names_the_cause_or_is_skipped() {
    let desk = Desk::new();
    desk.ok("build -o hosts --key-type ip", "192.0.2.1\n");
    for (line, cause) in [("address", "--header"), ("192.0.2.0/24", "range"), ("192.000.002.040", "leading zeros")] {
        desk.fails("add hosts", line, cause);
    }
    let log = "192.0.2.1\n-\n192.0.2.1\n";
    desk.fails("query hosts", log, "--skip-invalid");
    let outcome = desk.ok("query hosts --skip-invalid", log);
    assert!(outcome.output == b"192.0.2.1\n192.0.2.1\n" && outcome.message.contains("skipped 1 line"));
}
