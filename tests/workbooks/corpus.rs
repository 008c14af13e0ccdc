//! Real workbooks from ../shared/corpus, against calamine and against their twins in other formats.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use calamine::{Data, Reader};
use sheetwave::job::{ColumnEntry, ColumnRef, ColumnSpec, EmptyRows, Header, Job, Link, Many, ReadOptions};
use sheetwave::range::quote_sheet;
use sheetwave::source::{self, Request};
use sheetwave::table::{Kind, temporal};

use crate::common::Sandbox;

const TAKES: [&str; 5] =
    ["cell.formula", "cell.comment", "cell.comment.author", "cell.hyperlink.type", "cell.hyperlink.address"];
const ENCRYPTED: [(&str, &str, &str); 7] = [
    ("edr_Test_git_issue_242_std_rc4_pwd_password.xls", "password", "Password: password"),
    ("poi_35897_type4.xls", "freedom", "hello there!"),
    ("poi_50833.xls", "", "test cell"),
    ("poi_protect.xlsx", "", "При запуске"),
    ("poi_protected_passtika.xlsb", "tika", "You can't see me"),
    ("poi_protected_passtika.xlsx", "tika", "This is an Encrypted Excel spreadsheet."),
    ("poi_xor_encryption_abc.xls", "abc", "1"),
];

/// Filled cells by sheet, row and column, from 0.
type Found = BTreeMap<(String, u32, u32), (Kind, String)>;

fn corpus(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus").join(name)
}

fn plain_workbooks() -> Vec<PathBuf> {
    let files = std::fs::read_dir(corpus("")).unwrap().map(|entry| entry.unwrap().path());
    let is_encrypted = |name: &str| {
        name.ends_with("pass_protected.ods") || ENCRYPTED.iter().any(|(known, ..)| name.ends_with(known))
    };
    let mut files: Vec<_> = files
        .filter(|path| {
            path.to_str().is_some_and(|name| source::format_of(name).is_workbook() && !is_encrypted(name))
        })
        .collect();
    files.sort();
    files
}

/// Reads a range without a header; the takes of its first `width` columns follow its values.
fn read(path: &std::path::Path, range: &str, width: usize) -> sheetwave::diagnostic::Result<Found> {
    let spec = |column, take: &str| ColumnSpec {
        take: Some(take.to_owned()),
        column: Some(ColumnRef::Position(column)),
        ..ColumnSpec::default()
    };
    let link = Link {
        source: Many::One(path.display().to_string()),
        read: ReadOptions {
            range: Many::One(range.to_owned()),
            header: Some(Header::Present(false)),
            empty_rows: if width > 0 { EmptyRows::Keep } else { EmptyRows::Skip },
            ..ReadOptions::default()
        },
        columns: (1..=width)
            .flat_map(|column| TAKES.map(|take| ColumnEntry::Spec(Box::new(spec(column, take)))))
            .collect(),
        ..Link::default()
    };
    let job = Arc::new(Job { links: vec![link], ..Job::default() });
    let mut source = source::open(&Request::new(job.resolve(), 0, &Default::default()))?;
    let mut found = Found::new();
    while let Some(batch) = source.next()? {
        for (row, number) in batch.rows.iter().zip(&batch.numbers) {
            let place = |column| (batch.origin.sheet.clone().unwrap(), *number as u32 - 1, column);
            found.extend(
                (0..)
                    .zip(row)
                    .filter(|(_, cell)| cell.kind != Kind::Empty)
                    .map(|(column, cell)| (place(column), (cell.kind, cell.text.to_owned()))),
            );
        }
    }
    Ok(found)
}

fn agrees(theirs: &Data, (kind, text): &(Kind, String)) -> bool {
    let days = |nanos: i128| nanos as f64 / temporal::DAY as f64;
    let length = || temporal::duration(text).or_else(|| Some(temporal::clock(text)?.0.into())).map(days);
    match (theirs, kind) {
        // calamine gives some errors of .ods as text, and trims text that is not marked `xml:space`.
        (Data::String(string), Kind::Text | Kind::Error) => string == text || string == text.trim_ascii(),
        (Data::Float(number), Kind::Integer | Kind::Number) => text.parse() == Ok(*number),
        // A number that its format pads with zeros is a code.
        (Data::Float(number), Kind::Text) => {
            text.replace(|c: char| !c.is_ascii_digit(), "").parse() == Ok(*number)
        }
        (Data::Int(_), Kind::Integer) | (Data::Bool(_), Kind::Boolean) | (Data::Error(_), Kind::Error) => {
            theirs.to_string() == *text
        }
        (Data::DateTime(moment), Kind::Integer | Kind::Number) => {
            text.parse() == Ok(moment.as_f64())
                && (!(0.0..2_958_466.0).contains(&moment.as_f64()) || moment.as_f64().floor() == 60.0)
        }
        (Data::DateTime(moment), Kind::Time | Kind::Duration) => {
            length().is_some_and(|days| (days - moment.as_f64()).abs() < 1e-7)
        }
        (Data::DateTime(moment), Kind::Date | Kind::DateTime) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            format!("{text}T00:00:00")
                .starts_with(&format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}"))
        }
        (Data::DateTimeIso(iso), Kind::Date | Kind::DateTime | Kind::Time) => {
            iso.contains(&text[..text.len().min(19)]) || text.starts_with(iso)
        }
        (Data::DurationIso(iso), Kind::Time | Kind::Duration) => length()
            .zip(temporal::duration(iso))
            .is_some_and(|(ours, theirs)| (ours - days(theirs)).abs() < 1e-7),
        _ => false,
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn every_cell_agrees_with_calamine() {
    let (mut compared, mut faults) = (0, Vec::new());
    for path in plain_workbooks() {
        let mut book =
            calamine::open_workbook_auto(&path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        for sheet in book
            .sheets_metadata()
            .to_vec()
            .into_iter()
            .filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet)
        {
            let mut ours = read(&path, &format!("{}!1:1048576", quote_sheet(&sheet.name)), 0).unwrap();
            let theirs = book.worksheet_range(&sheet.name).unwrap();
            let (top, left) = theirs.start().unwrap_or_default();
            for (row, column, value) in
                theirs.used_cells().filter(|(.., value)| !value.to_string().is_empty())
            {
                let place = (sheet.name.clone(), top + row as u32, left + column as u32);
                let found = ours.remove(&place);
                compared += 1;
                faults.extend(
                    (!found.as_ref().is_some_and(|found| agrees(value, found)))
                        .then(|| format!("{path:?} {place:?}: {value:?} / {found:?}")),
                );
            }
            faults.extend(
                ours.iter()
                    .filter(|(_, (kind, text))| {
                        !text.trim_ascii().is_empty()
                            && (*kind != Kind::Error || !path.to_string_lossy().ends_with("ods"))
                    })
                    .map(|extra| format!("{path:?} has only here: {extra:?}")),
            );
        }
    }
    assert!(
        compared > 20_000 && faults.is_empty(),
        "{compared} cells, {} faults:\n{}",
        faults.len(),
        faults[..faults.len().min(40)].join("\n")
    );
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn twins_agree_in_values_formulas_comments_and_links() {
    for (stem, extensions) in [
        ("calamine_any_sheets", &["xls", "xlsb"][..]),
        ("calamine_date_1904", &["xls", "xlsb"]),
        ("readxl_deaths", &["xls"]),
        ("readxl_types", &["xls"]),
        ("sheetjs_comments_stress_test", &["xls", "xlsb"]),
        ("sheetjs_defined_names_simple", &["xls"]),
        ("sheetjs_formula_stress_test", &["xls"]),
        ("sheetjs_hyperlink_stress_test_2011", &["xls", "xlsb"]),
    ] {
        // The twins were recalculated between saves, mark newer functions differently, and have other slashes.
        let plain = |extension: &str| -> BTreeMap<_, _> {
            let found = read(&corpus(&format!("{stem}.{extension}")), "*!A1:N150", 14).unwrap().into_iter();
            let stable = found.filter(|((.., column), _)| *column >= 14 || !stem.contains("formula"));
            stable
                .map(|(place, (_, text))| {
                    (place, text.replace("_xlfn.", "").replace('\r', "\n").replace('\\', "/"))
                })
                .collect()
        };
        let expected = plain("xlsx");
        for extension in extensions {
            let found = plain(extension);
            let differs = expected.iter().find(|(place, text)| found.get(place) != Some(text));
            assert!(
                !found.is_empty() && found.len() == expected.len() && differs.is_none(),
                "{stem}.{extension}: {differs:?}"
            );
        }
    }
}

/// One of the encrypted files has only numbers, whose first would otherwise come under a made-up header.
const FIRST_ROW_FIRST: [&str; 2] = ["--set", "link.header=true"];

#[test]
#[ignore = "needs ../shared/corpus"]
fn every_kind_of_encryption_is_read() {
    for (name, password, first_cell) in ENCRYPTED {
        let (sandbox, path) = (Sandbox::default(), corpus(name));
        let mut command = sandbox.command(&[
            "convert",
            path.to_str().unwrap(),
            "-",
            "--to",
            "csv",
            "--set",
            "link.password_env=PASSWORD",
        ]);
        command.args(FIRST_ROW_FIRST);
        let outcome = crate::Outcome::from(command.env("PASSWORD", password).output().unwrap()).ok();
        assert!(outcome.stdout.starts_with(first_cell), "{name}: {}", outcome.stdout);
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn damaged_files_never_panic() {
    let (sandbox, mut seed) = (Sandbox::default(), 1_u64);
    let mut spoil = |bytes: &mut Vec<u8>| {
        for _ in 0..bytes.len().div_ceil(2000) {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            let at = (seed >> 33) as usize % bytes.len();
            bytes[at] = [0, 0xFF, b'9', (seed >> 20) as u8][(seed >> 30) as usize % 4];
        }
    };
    let (rounds, mut refused) = (std::env::var("ROUNDS").map_or(3, |rounds| rounds.parse().unwrap()), 0);
    for path in plain_workbooks().iter().flat_map(|path| std::iter::repeat_n(path, rounds)) {
        let mut bytes = std::fs::read(path).unwrap();
        if bytes.starts_with(b"PK") {
            let mut parts = crate::common::parts(&bytes);
            parts
                .iter_mut()
                .filter(|(name, _)| name.contains("sheet") || name.contains("content"))
                .for_each(|(_, content)| spoil(content));
            bytes = crate::make::zip(
                &parts
                    .iter()
                    .filter(|(name, _)| !name.ends_with('/'))
                    .map(|(name, content)| (name.as_str(), content.as_slice()))
                    .collect::<Vec<_>>(),
            );
        } else {
            spoil(&mut bytes);
        }
        sandbox.write("spoilt.xlsx", bytes);
        refused += usize::from(read(&sandbox.path("spoilt.xlsx"), "*!A1:C30", 3).is_err());
    }
    assert!(refused > 0);
}

/// The reasons for keeping readers of our own. When calamine closes a gap, this fails, and the reader can go.
#[test]
#[ignore = "needs ../shared/corpus"]
fn calamine_lacks_what_our_own_readers_give() {
    let open = |name: &str| calamine::open_workbook_auto(corpus(name)).unwrap();
    for (name, sheet, (row, column), ours, theirs) in [
        ("sheetjs_formula_stress_test.xls", "Date", (16, 1), "WEEKNUM(B2)", "User([PtgNameX],B2)"),
        ("sheetjs_ErrorTypes.xls", "RawErrors", (13, 6), "TYPE({1,2,3})", "TYPE({PtgArray})"),
        ("sheetjs_comments_stress_test.xlsb", "Sheet3", (0, 1), "Comment(A1)", "User(Comment,A1)"),
    ] {
        let found = read(&corpus(name), &format!("{sheet}!A1:J20"), 10).unwrap();
        assert_eq!(found[&(sheet.to_owned(), row, 10 + 5 * column)].1, ours);
        assert_eq!(open(name).worksheet_formula(sheet).unwrap().get_value((row, column)).unwrap(), theirs);
    }
    let names = open("sheetjs_named_ranges_2011.xls").defined_names().to_vec();
    assert!(names.contains(&("col2_".to_owned(), "empty rgce".to_owned())), "{names:?}");
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn an_encrypted_xls_may_be_padded_or_protected_from_writing() {
    use std::io::{Cursor, Read, Write};
    let pad = |stream: &mut Vec<u8>| stream.resize(stream.len() + 4099, 0);
    // The record takes the last four bytes of the first, so that no other moves.
    let protect = |stream: &mut Vec<u8>| {
        stream[2] = 12;
        stream[16..20].copy_from_slice(&[0x86, 0, 0, 0]);
    };
    for (name, password, first_cell) in ENCRYPTED.into_iter().filter(|(name, ..)| name.ends_with(".xls")) {
        for change in [pad, protect] {
            let mut file =
                cfb::CompoundFile::open(Cursor::new(std::fs::read(corpus(name)).unwrap())).unwrap();
            let mut stream = Vec::new();
            file.open_stream("Workbook").unwrap().read_to_end(&mut stream).unwrap();
            change(&mut stream);
            file.create_stream("Workbook").unwrap().write_all(&stream).unwrap();
            let sandbox = Sandbox::default();
            sandbox.write("in.xls", file.into_inner().into_inner());
            let mut command =
                sandbox.command(&["convert", "in.xls", "-", "--set", "link.password_env=PASSWORD"]);
            command.args(FIRST_ROW_FIRST);
            let outcome = crate::Outcome::from(command.env("PASSWORD", password).output().unwrap()).ok();
            assert!(outcome.stdout.starts_with(first_cell), "{name}: {}", outcome.stdout);
        }
    }
}
