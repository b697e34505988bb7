use crate::Desk;

const CLEAN: &str = "ada@a.example\nbob b@b.example\n";

#[test]
fn a_named_field_settles_the_separator_and_the_header() {
    let desk = Desk::new();
    desk.ok("build -o clean", CLEAN);
    for list in [
        "id,email\n1,ada@a.example\n2,bob b@b.example\n",
        "id;Email;price\r\n1;ada@a.example;1,5\r\n;;\r\n2;\"bob b@b.example\";2,5\r\n",
        "sep=;\nid;email\n1;ada@a.example\n2;bob b@b.example\n",
        "Email list, 2026\n\nid\temail\n1\tada@a.example\n2\t bob b@b.example \n",
        "# a feed, with \"notes\n# email|id\nada@a.example|1\n# email|id\nbob b@b.example|2",
        "email\nada@a.example\nbob b@b.example\n",
    ] {
        for options in ["--field email", "--csv --field email"] {
            desk.ok(&format!("build -o filter {options}"), list);
            assert!(desk.read("filter") == desk.read("clean"), "{options}: {list}");
        }
    }
    assert_eq!(desk.ok("dedup --field b", "a  b\n1 x\n2 x\n").output, b"a  b\n1 x\n");
    desk.fails("build -o filter --field name", "name,age\nSmith, John,7\n", "more fields than the header");
}

#[cfg(unix)]
#[test]
fn a_numbered_field_gives_the_right_keys_or_advice_that_does() {
    let desk = Desk::new();
    desk.ok("build -o clean", CLEAN);
    for separator in [",", ";", "\t", "|"] {
        desk.write("list", format!("ada@a.example{separator}1\nbob b@b.example{separator}2\n"));
        desk.ok("build list -o filter --csv --field 1", "");
        desk.follow_advice("build list -o advised --field 1", "Run one of these");
        assert!(desk.read("filter") == desk.read("clean") && desk.read("advised") == desk.read("clean"), "{separator}");
    }
    desk.write("list", "a;1,5\nb;2,5\n");
    desk.follow_advice("build list -o filter --csv --field 1", "two possible separators");
    desk.fails("build -o filter --csv --header --field 2", "Report,\nid,name\n1,a\n", "title");
    let log = "2026-01-01 10:00:00,123 ada said hello, world\n2026-01-01 10:00:01,456 ada left, at last\n";
    assert_eq!(desk.ok("dedup --field 3", log).output, log.split_inclusive('\n').next().unwrap().as_bytes());
}

#[test]
fn a_stray_quote_swallows_no_row() {
    let desk = Desk::new();
    desk.fails("build -o filter --csv --field 1", "0,a\n1,\"open\n2,x\n3,\"other\n4,y\n", "line 2 ");
    desk.fails("build -o filter --csv --field 2", "1, \"a, b\"\n", "quote");
    desk.ok("build -o filter --csv --field 1", "1,5\" disk\n2,\"two\nlines\"\n");
    assert_eq!(desk.count("filter", "1\n2\n"), 2);
}

#[test]
fn the_header_is_printed_once() {
    let desk = Desk::new();
    desk.write("list", "A title\nid,n\n1,a\n1,b\n");
    desk.ok("build -o filter", "1\n");
    assert_eq!(desk.ok("dedup list list --csv --field id", "").output, b"id,n\n1,a\n");
    assert_eq!(desk.ok("query filter list --field id", "").output, b"id,n\n1,a\n1,b\n");
    assert_eq!(desk.ok("query filter list --field id -c", "").output, b"2\n");
}

#[test]
fn several_fields_are_a_tuple() {
    let (desk, list) = (Desk::new(), "a,b\nx,yz\nxy,z\nx,yz\n");
    desk.ok("build -o filter --field a --field b", list);
    let filter = coucal::CuckooFilter::from_bytes(&desk.read("filter")).unwrap();
    assert!(filter.len() == 2 && filter.contains(("x", "yz")) && !filter.contains(("yz", "x")));
    assert_eq!(desk.count("filter --field a --field b", list), 3);
    desk.fails("query filter", "x\n", "several fields");
    assert_eq!(desk.ok("dedup --field a --field b", list).output, b"a,b\nx,yz\nxy,z\n");
}
