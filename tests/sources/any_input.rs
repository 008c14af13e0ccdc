//! Whatever a file holds, it is read or refused; and where it is valid, another parser agrees.

use proptest::prelude::*;
use serde_json::Value;
use sheetwave::table::{Cell, Kind, temporal};
use sheetwave::typing::convert;

use crate::common::{Sandbox, seeded};
use crate::table::{Table, request};

const PIECES_OF_VALUES: &str = "(2024|31|01|0|1|234|[-+./,:%$€eETZ ()']|Jan|PM|PT|H|S|年|é|−){0,9}";

const PIECES_OF_JSON: &str = r#"(\[|\]|\{"k":|\}|,|"é"|"\\"}"|"|\\|1|0\.5|-|e|null| |\n){1,7}"#;
const JSON_VALUES: &str = concat!(
    r#""(a|é|\\"|\\\\|\\n|\\u00e9|\\ud83d\\ude00|[}, ]){0,5}"|-?(0|[1-9][0-9]{0,20})(\.[0-9]{1,3})?|[1-9]\.[0-9]e-?[0-9]"#,
    r#"|true|false|null|\[ ?(1|"a ]"|\{ ?"k" ?: ?\[\]\})(, ?null)?\]"#
);

/// The records of a JSON text, as the source reads them.
fn json_records(content: &str) -> Vec<serde_json::Map<String, Value>> {
    let sandbox = Sandbox::with(&[("in.json", content)]);
    let mut source = sheetwave::source::open(&request(&sandbox, "source = 'in.json'")).unwrap();
    let names: Vec<String> = source.columns().iter().map(|column| column.name.clone()).collect();
    let value = |cell: Cell| match cell.kind {
        Kind::Empty => Value::Null,
        Kind::Text => Value::from(cell.text),
        _ => serde_json::from_str(cell.text).unwrap(),
    };
    let mut records = Vec::new();
    while let Some(batch) = source.next().unwrap() {
        assert_eq!(batch.faults, []);
        records.extend(batch.rows.iter().map(|row| names.iter().cloned().zip(row.map(value)).collect()));
    }
    records
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn delimited_text_never_loses_a_value_that_it_types(values in prop::collection::vec(PIECES_OF_VALUES, 1..4)) {
        let content: String = values.iter().map(|value| format!("x\t{value}\n")).collect();
        let sandbox = Sandbox::with(&[("in.tsv", &format!("a\tb\n{content}"))]);
        let mut source = sheetwave::source::open(&request(&sandbox, "source = 'in.tsv'\nheader = 1\ndecimal = '.'\ndate_order = 'dmy'")).unwrap();
        let mut read = Vec::new();
        while let Some(batch) = source.next().unwrap() {
            prop_assert_eq!(&batch.faults, &[]);
            read.extend(batch.rows.iter().map(|row| row.cell(1).source_text().trim().to_owned()));
        }
        prop_assert_eq!(read, values.iter().map(|value| value.trim()).collect::<Vec<_>>());
    }

    #[test]
    fn a_declared_type_gives_its_canonical_spelling(text in PIECES_OF_VALUES) {
        use Kind::*;
        for kind in [Integer, Number, Decimal, Boolean, Date, DateTime, Time, Duration] {
            let mut scratch = String::new();
            let Ok(cell) = convert(Cell::new(Text, &text), kind, &Default::default(), &mut scratch) else { continue };
            let is_canonical = match cell.kind {
                Integer | Number | Decimal | Boolean => serde_json::from_str::<Value>(cell.text).is_ok(),
                Date => cell.text.parse::<jiff::civil::Date>().is_ok(),
                DateTime => temporal::datetime(cell.text).is_some(),
                Time => cell.text.parse::<jiff::civil::Time>().is_ok(),
                Duration => temporal::duration(cell.text).is_some(),
                _ => text.trim().is_empty(),
            };
            prop_assert!(is_canonical, "{:?}", cell);
        }
    }

    #[test]
    fn any_text_is_read_or_refused(content in "(a|1|é|#|[,;|\t\"\" \n\n\r]|sep=){0,24}", keys in "|header = false|header = 2") {
        if let Err(error) = Table::of_file("in.csv", &content, &keys) {
            prop_assert!(error.place.row.is_some(), "{}", error);
        }
    }

    #[test]
    fn json_that_is_valid_has_the_values_that_serde_json_reads(value in prop_oneof![PIECES_OF_JSON, JSON_VALUES]) {
        let content = format!(r#"[{{"v":{value}}},{{"v":2}}]"#);
        if let Ok(records) = serde_json::from_str::<Vec<serde_json::Map<String, Value>>>(&content) {
            prop_assert_eq!(json_records(&content), records);
        }
    }
}
