//! Any table, written to any format and read back, is unchanged or has a warning on its column.

use proptest::prelude::*;
use serde_json::{Value, json};
use sheetwave::table::{Cell, Kind};
use sheetwave::typing::convert;

use crate::common::{Sandbox, seeded};
use crate::table::request;

/// The values of each type, in their canonical spelling.
const TYPES: [(Kind, &str); 12] = [
    (Kind::Text, r#"(\PC|[\x00-\x1F]|[ ,;|"'=<&]|_x000D_|\r\n){1,8}"#),
    (Kind::Text, r"00[0-9]|\+44 20|12E3|1,234|0[1-9]/0[1-9]/2024|TRUE|#N/A| 5|=1\+1|[0-9]{17}"),
    (Kind::Integer, r"-?[1-9][0-9]{0,13}"),
    (Kind::Integer, r"-?[1-9][0-9]{0,44}"),
    (Kind::Number, r"-?[1-9][0-9]{0,5}\.[0-9]{1,6}(e-?[1-9][0-9]?)?|0\.30000000000000004"),
    (Kind::Decimal, r"-?[1-9][0-9]{0,22}\.[0-9]{1,20}"),
    (Kind::Boolean, "true|false"),
    (Kind::Date, r"(0001|1899|1900|2024|9999)-(0[1-9]|12)-(01|28)"),
    (Kind::DateTime, r"(1600|1900|2024)-02-28T(00|23):[0-5]9:[0-5]0(\.[0-9]{0,8}[1-9])?"),
    (Kind::DateTime, r"2024-10-27T02:30:00(Z|\+02:00|-09:30)?"),
    (Kind::Time, r"(00|23):[0-5]9:[0-5]0(\.[0-9]{0,8}[1-9])?"),
    (Kind::Duration, r"-?PT(0|36|9000)H[1-9]M[0-9](\.[0-9]{0,2}[1-9])?S"),
];

type Columns = Vec<(Kind, Vec<Option<String>>)>;

fn columns() -> impl Strategy<Value = Columns> {
    (1..6_usize).prop_flat_map(|rows| {
        let values = |pattern| prop::collection::vec(prop::option::weighted(0.85, pattern), rows);
        TYPES.map(|(kind, pattern)| (Just(kind), values(pattern))).to_vec()
    })
}

/// Writes a JSON source whose strings the job declares to be of their columns' types.
fn prepare(columns: &Columns) -> Sandbox {
    let record = |row: usize| {
        let values =
            columns.iter().enumerate().map(|(index, (_, values))| (format!("c{index}"), json!(values[row])));
        Value::Object([("id".to_owned(), json!(row))].into_iter().chain(values).collect())
    };
    let records: Value = (0..columns[0].1.len()).map(record).collect();
    let declared = columns
        .iter()
        .enumerate()
        .map(|(index, (kind, _))| format!(", {{ name = 'c{index}', type = '{}' }}", kind.name()));
    let job = format!(
        "output.path = 'out.csv'\n[[link]]\nsource = 'in.json'\ndecimal = '.'\ncolumns = ['id'{}]",
        declared.collect::<String>()
    );
    Sandbox::with(&[("in.json", &records.to_string()), ("job.toml", &job)])
}

/// Whether a cell is the value: spelt as it was, or the same number or time spelt another way.
fn is_same(read: Cell, kind: Kind, value: Option<&str>) -> bool {
    let Some(value) = value else { return read.kind == Kind::Empty };
    let exact = |cell: Cell| {
        let to = if kind.is_numeric() { Kind::Decimal } else { kind };
        let text = convert(cell, to, &Default::default(), &mut String::new()).ok()?.text.to_owned();
        Some(if kind.is_numeric() && text.contains('.') {
            text.trim_end_matches('0').trim_end_matches('.').to_owned()
        } else {
            text
        })
    };
    read.source_text() == value
        || kind != Kind::Text && read.kind != Kind::Text && exact(read) == exact(Cell::new(kind, value))
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { max_shrink_iters: 0, ..seeded(20) })]

    #[test]
    fn a_value_is_unchanged_or_its_column_has_a_warning(columns in columns()) {
        let sandbox = prepare(&columns);
        for file in ["out.csv", "out.tsv", "out.jsonl", "out.parquet", "out.xlsx"] {
            let done = sandbox.run(&["run", "job.toml", "--json", "--set", &format!("output.path={file}")]).ok().json();
            let is_counted = |name: &str| done["warnings"].as_array().unwrap().iter().any(|warning| warning["column"] == name);
            let mut source = sheetwave::source::open(&request(&sandbox, &format!("source = '{file}'"))).unwrap();
            let batches: Vec<_> = std::iter::from_fn(|| source.next().unwrap()).collect();
            let rows: Vec<_> = batches.iter().flat_map(|batch| batch.rows.iter()).collect();
            prop_assert_eq!(rows.len(), columns[0].1.len(), "{}", file);
            for (index, (kind, values)) in columns.iter().enumerate() {
                for (row, value) in rows.iter().zip(values) {
                    let read = row.cell(index + 1);
                    let holds = is_same(read, *kind, value.as_deref()) || is_counted(&format!("c{index}"));
                    prop_assert!(holds, "{file}: {value:?} came back as {read:?}");
                }
            }
        }
    }
}
