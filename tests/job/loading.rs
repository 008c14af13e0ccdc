//! Job files as people type them, and `--set`.

use std::path::Path;

use sheetwave::job::{self, ColumnEntry, Scalar, Split};

use crate::{parse, refused, text};

#[test]
fn a_misspelt_key_is_shown_at_its_line_with_the_right_spelling() {
    let shown = refused(&text("max_record = 5", ""), &[], Some(3), &[]);
    let lines: Vec<_> = shown.lines().collect();
    assert_eq!(
        lines[..5],
        [
            "error: unknown key \"max_record\"",
            " --> job.toml:3:1",
            "  |",
            "3 | max_record = 5",
            "  | ^^^^^^^^^^^^^^"
        ]
    );
    assert!(shown.contains("did you mean max_records?"));
}

#[test]
fn every_wrong_value_says_what_its_key_takes() {
    for (link, words) in [
        ("header = \"maybe\"", "true, false or a number of rows, not \"maybe\""),
        ("range = { a = 1 }", "text or a list of texts, not a table"),
        ("columns = [\"a\", { name = \"b\", typ = \"date\" }]", "did you mean type?"),
        ("columns = [{ name = \"b\", type = \"integr\" }]", "did you mean \"integer\"?"),
        ("columns = [{ name = \"b\", column = true }]", "a column's name or position"),
        ("columns = [true]", "this entry is true"),
        ("columns = 5", "a list of names and tables"),
        ("waves = 5", "waves = { count = 1000 }"),
        ("waves = { cont = 5 }", "did you mean count?"),
        ("waves = { count = -5 }", "a whole number, not -5"),
        ("limit = \"1,5\"", "a whole number"),
        ("max_records = 5", "belongs in another table: output.max_records"),
    ] {
        refused(&text("", link), &[], Some(6), &[words]);
    }
    refused(
        "[output]\npath = \"o.xlsx\"\n[[links]]\nsource = \"a.csv\"",
        &[],
        Some(3),
        &["did you mean link?"],
    );
    refused(
        "[[output]]\npath = \"o.xlsx\"\n[[link]]\nsource = \"a.csv\"",
        &[],
        Some(1),
        &["single brackets"],
    );
}

#[test]
fn loose_spellings_give_the_same_job() {
    let clean = text("max_records = 65536\nsplit = \"every-wave\"\nheader = false", "sheet = \"2024\"");
    let loose = text("max_records = \"65,536\"\nsplit = \"Every_Wave\"\nheader = \"No\"", "sheet = 2024");
    let loose = format!("\u{FEFF}{}", loose.replace("[[link]]", "[link]").replace('\n', "\r\n"));
    let job = parse(&loose, &[]).unwrap();
    assert_eq!(job, parse(&clean, &[]).unwrap());
    assert_eq!((job.output.max_records, job.output.split), (Some(65536), Split::EveryWave));
    let inline = "link = [{ source = \"orders.csv\" }]\noutput.path = \"out.xlsx\"\n";
    assert_eq!(parse(inline, &[]).unwrap(), parse(&text("", ""), &[]).unwrap());
}

#[test]
fn a_file_in_utf_16_is_read_and_a_data_file_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let load = |name: &str, bytes: &[u8]| {
        std::fs::write(folder.path().join(name), bytes).unwrap();
        job::load(&folder.path().join(name), &[])
    };
    let wide: Vec<_> =
        format!("\u{FEFF}{}", text("", "sheet = \"é\"")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(load("a.toml", &wide).unwrap().links[0].sheet.as_deref(), Some("é"));
    assert!(load("a.toml", b"# caf\xE9").unwrap_err().to_string().contains("save it as UTF-8"));
    assert!(load("a.xlsx", b"PK\x03\x04\xFF").unwrap_err().to_string().contains("sheetwave convert"));
}

#[test]
fn slips_of_syntax_name_their_cause() {
    for (line, words) in [
        (r#"template = "C:\Users\me\t.xlsx""#, "Windows path"),
        (r#"template = "books\new.xlsx""#, "Windows path"),
        ("template = “t.xlsx”", "straight quotes"),
        ("template = t.xlsx", "text goes in quotes"),
        ("header = True", "lower case"),
    ] {
        refused(&text(line, ""), &[], Some(3), &[words]);
    }
    refused(&text("", "").replace('\n', "\r"), &[], Some(1), &["LF or CRLF"]);
    refused(&format!("{}[link]\n", text("", "")), &[], Some(7), &["double brackets"]);
}

#[test]
fn secrets_are_refused_and_never_shown() {
    let database = text("", "query = \"select 1\"").replace("orders.csv", "postgres://app:hunter2@db/shop");
    for shown in [
        refused(&database, &[], Some(5), &["cannot hold a password"]),
        refused(&text("", "password = \"hunter2\""), &[], Some(6), &["password_env"]),
        refused(&text("", "password_env = \"hunter2!\""), &[], Some(6), &["environment variable"]),
        refused(&text("", ""), &["link.9.source=postgres://app:hunter2@db/shop"], None, &["no link"]),
    ] {
        assert!(!shown.contains("hunter2"), "{shown}");
    }
}

#[test]
fn set_values_take_the_type_of_their_key() {
    let base = format!(
        "[params]\nmonth = \"01\"\n{}",
        text("", "sheet = \"{code}{rate}\"\ncolumns = [\"id\", \"amount\"]")
    );
    let sets = [
        "output.max_records=500",
        "output.partition_by=region, year",
        "link.orders.source=may.csv",
        "link.orders.waves={ mode = \"key-change\", column = \"day\" }",
        "link.1.header_has=007",
        "link.range=Pay!A1:B2,Pay!A5:B6",
        "link.orders.columns.amount.type=decimal",
        "params.month=12",
        "params.code=007",
        "params.rate=1.5",
    ];
    let job = parse(&base, &sets).unwrap();
    let link = &job.links[0];
    assert_eq!(job.output.max_records, Some(500));
    assert_eq!(*job.output.partition_by, ["region", "year"]);
    assert_eq!((job.link_name(0).as_str(), link.source[0].as_str()), ("orders", "may.csv"));
    assert_eq!(link.waves.as_ref().unwrap().column.as_deref(), Some("day"));
    assert_eq!((link.header_has.as_deref(), link.range.len()), (Some("007"), 1));
    assert!(
        matches!(&link.columns[1], ColumnEntry::Spec(spec) if spec.kind.is_some() && spec.name.is_some())
    );
    let params: Vec<_> = job.param_values().into_values().collect();
    assert_eq!(params, [Scalar::Text("12".into()), Scalar::Text("007".into()), Scalar::Number(1.5)]);
}

#[test]
fn a_wrong_set_says_what_would_be_right() {
    let base =
        format!("[params]\nmonth = 1\n{}", text("max_records = 5", "[[link]]\nsource = \"lines.csv\""));
    for (set, words) in [
        ("output.max_record=5", "did you mean max_records?"),
        ("output.max_records=many", "a whole number"),
        ("output.max_records=0", "cannot be 0"),
        ("output.max_records", "KEY=VALUE"),
        ("link.order.sheet=A", "did you mean orders?"),
        ("link.sheet=A", "several links"),
        ("params.mnth=2", "did you mean month?"),
    ] {
        refused(&base, &[set], None, &[words]);
    }
}

#[test]
fn paths_after_set_start_from_the_current_folder() {
    let sets = ["link.orders.source=may.csv".to_owned(), "output.path=s3://bucket/a.xlsx".to_owned()];
    let job = job::parse(&text("", ""), Path::new("tests/job.toml"), &sets).unwrap();
    assert_eq!(Path::new(&job.links[0].source[0]), Path::new("../may.csv"));
    assert_eq!(job.output.path, "s3://bucket/a.xlsx");
    assert_eq!(job.file, job::absolute(Path::new("src/../tests/job.toml")));
}
