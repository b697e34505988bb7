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
        for cut in [1, 5, bytes.len() / 2] {
            desk.fails("remove filter", &bytes[..bytes.len() - cut], &format!("its {format} data is cut short"));
        }
        let mut damaged = bytes.to_vec();
        damaged[bytes.len() / 2] ^= 4;
        desk.fails("remove filter", damaged, "damaged");
        assert!(desk.read("filter") == desk.read("clean"), "{format}");
    }
    desk.fails("build -o filter", b"PK\x03\x04\x14\0", "zip archive");
    assert_eq!(desk.ok("dedup", "BZh9\nB\n").output, b"BZh9\nB\n");
}

#[test]
fn the_line_limit_holds_after_decompression() {
    let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    member.write_all(&[b'x'; 1 << 20]).unwrap();
    Desk::new().fails("build -o filter", member.finish().unwrap().repeat(1000), "over 16 MiB");
}

#[test]
fn wide_encodings_are_named() {
    let desk = Desk::new();
    for text in [CLEAN, "word", "鳥類\n郭公\n"] {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            desk.fails("build -o filter", text.encode_utf16().flat_map(order).collect::<Vec<_>>(), "UTF-16");
        }
    }
    for text in [CLEAN.to_owned(), format!("\u{feff}{CLEAN}")] {
        for order in [u32::to_le_bytes, u32::to_be_bytes] {
            desk.fails("build -o filter", text.chars().map(u32::from).flat_map(order).collect::<Vec<_>>(), "UTF-32");
        }
    }
}

#[test]
fn options_read_each_form_and_a_warning_names_them() {
    let desk = Desk::new();
    desk.ok("build -o clean", CLEAN);
    for (list, options, advice) in [
        ("# hosts\n0.0.0.0 ads.example # why\n\n0.0.0.0 \t track.example\n", "--field 2 --comments", "--field N"),
        ("ads.example:17\ntrack.example:2\n", "--field 1 --delimiter :", "--delimiter :"),
        ("9\tads.example\n\ttrack.example\t\n", "--field 2 --delimiter tab", "--trim"),
        (
            "\u{feff}\"a, b\",Host\r\n,\r\n\"1,\"\"\",ads.example\r\n2,\"track.example\"\r\n",
            "--csv --field host",
            "--csv",
        ),
        ("{\"u\":{\"h\":\"ads\\u002eexample\"}}\n{\"u.h\":\"track.example\"}\n", "--json-field u.h", "--json-field"),
        ("# a title\nads.example\ntrack.example  # why\n", "--comments", "--comments"),
        ("host\n ads.example\u{a0}\n  \ntrack.example \n", "--trim --header", "--trim"),
    ] {
        let message = desk.ok(&format!("build -o filter {options}"), list).message;
        assert!(desk.read("filter") == desk.read("clean") && !message.contains("warning"), "{options}: {message}");
        let message = desk.ok("build -o filter", list).message;
        assert!(message.matches(advice).count() == 1, "{options}: {message}");
    }
    assert!(desk.ok("build -o filter", "zoe\u{308}\n").message.contains("NFC"));
    assert!(desk.ok("build -o filter", "some\0bytes here\n").message.contains("NUL"));
    assert!(!desk.ok("build -o filter", "https://a.example\nhttps://b.example\n").message.contains("warning"));
}

#[test]
fn whole_records_are_printed() {
    let desk = Desk::new();
    desk.ok("build -o filter", CLEAN);
    let record = format!("\"{}\",ads.example,\n", "a \"\"long\"\"\n\nnote".repeat(9000));
    let list = format!("note,host,\n{record}x,other.example,\n{record}");
    assert!(desk.ok("query filter --csv --field host", &list).output == record.repeat(2).as_bytes());
    desk.fails("query filter --csv --field 1", "a\n\"b\nc\n", "opens on line 2");
    desk.fails("query filter --csv --field hots", list, "its header has [\"note\", \"host\", \"\"]");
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
