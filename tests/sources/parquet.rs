//! Parquet files made with the library's own writer, and the types that a written one has.

use std::sync::Arc;

use parquet::column::writer::ColumnWriter;
use parquet::data_type::Int96;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use parquet::schema::printer::print_schema;
use sheetwave::output::parquet::{Profile, write};
use sheetwave::spill::Spool;
use sheetwave::table::{Cell, Column, Kind, Rows};

use crate::table::Table;

/// A stored column: its values, definition levels and repetition levels.
type Stored<'a> = (&'a [i128], &'a [i16], &'a [i16]);

fn file(fields: &str, columns: &[Stored]) -> Vec<u8> {
    let schema = Arc::new(parse_message_type(&format!("message m {{ {fields} }}")).unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Default::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    for &(values, definitions, repetitions) in columns {
        fn all<T>(values: &[i128], cast: impl Fn(i128) -> T) -> Vec<T> {
            values.iter().copied().map(cast).collect()
        }
        let mut column = group.next_column().unwrap().unwrap();
        let [d, r] =
            [definitions, repetitions].map(|levels| Some(levels).filter(|levels| !levels.is_empty()));
        match column.untyped() {
            ColumnWriter::Int32ColumnWriter(w) => w.write_batch(&all(values, |n| n as i32), d, r),
            ColumnWriter::Int64ColumnWriter(w) => w.write_batch(&all(values, |n| n as i64), d, r),
            ColumnWriter::FloatColumnWriter(w) => w.write_batch(&all(values, |n| n as f32 / 10.0), d, r),
            ColumnWriter::Int96ColumnWriter(w) => {
                w.write_batch(&all(values, |n| Int96::from(vec![1, 0, n as u32])), d, r)
            }
            ColumnWriter::ByteArrayColumnWriter(w) => {
                w.write_batch(&all(values, |n| vec![n as u8].into()), d, r)
            }
            ColumnWriter::FixedLenByteArrayColumnWriter(w) => {
                w.write_batch(&all(values, |n| n.to_be_bytes().to_vec().into()), d, r)
            }
            _ => unreachable!(),
        }
        .unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    writer.into_inner().unwrap()
}

fn read(bytes: Vec<u8>) -> Table {
    Table::of_file("in.parquet", bytes, "").unwrap()
}

#[test]
fn stored_values_are_spelt_exactly() {
    for (field, value, expected) in [
        ("int32 v (DECIMAL(9,4))", -5, "-0.0005"),
        (
            "fixed_len_byte_array(16) v (DECIMAL(38,2))",
            -12345678901234567890123456789012345678,
            "-123456789012345678901234567890123456.78",
        ),
        ("int64 v (INTEGER(64,false))", -1, "18446744073709551615"),
        ("int32 v (DATE)", -1, "1969-12-31"),
        ("int32 v (DATE)", 3_000_000, "'3000000 days after 1970-01-01'"),
        ("int32 v (TIME(MILLIS,false))", 30_600_250, "08:30:00.25"),
        ("int64 v (TIMESTAMP(NANOS,false))", -1, "1969-12-31T23:59:59.999999999"),
        ("int64 v (TIMESTAMP(MILLIS,true))", 1_000, "1970-01-01T00:00:01Z"),
        ("int96 v", 2_460_341, "2024-01-31T00:00:00.000000001"),
        ("float v", 1, "0.1"),
        ("binary v", 0xFF, "'0xff'"),
        ("fixed_len_byte_array(16) v (UUID)", 255, "'00000000-0000-0000-0000-0000000000ff'"),
    ] {
        assert_eq!(
            read(file(&format!("required {field};"), &[(&[value], &[], &[])])).lines[1],
            expected,
            "{field}"
        );
    }
}

#[test]
fn nested_fields_are_json() {
    let fields = "optional group l (LIST) { repeated group list { optional int32 element; } }
        optional group m (MAP) { repeated group key_value { required binary key (STRING); optional int32 value (DATE); } }
        optional group s { repeated int32 r; }";
    let table = read(file(
        fields,
        &[
            (&[1, 2], &[3, 2, 3, 1, 0], &[0, 1, 1, 0, 0]),
            (&[0x61, 0x22], &[0, 2, 2, 1], &[0, 0, 1, 0]),
            (&[0], &[0, 3, 2, 1], &[0, 0, 1, 0]),
            (&[7, 8], &[1, 0, 2, 2], &[0, 0, 0, 1]),
        ],
    ));
    assert_eq!(
        table.text(),
        r#"l|m|s / [1,null,2]||{"r":[]} / []|{"a":"1970-01-01","\"":null}| / |{}|{"r":[7,8]}"#
    );
}

#[test]
fn a_damaged_file_is_an_error_and_never_a_panic() {
    let whole = file(
        "optional binary a (STRING); required int64 b;",
        &[(&[0x61, 0x62], &[1, 0, 1], &[]), (&[1, 2, 3], &[], &[])],
    );
    let message = Table::of_file("in.parquet", &whole[..whole.len() - 1], "").unwrap_err().to_string();
    assert!(message.starts_with("in.parquet: cannot be read as Parquet"), "{message}");
    let refused = (0..whole.len()).filter(|&at| {
        let mut damaged = whole.clone();
        damaged[at] ^= 0x15;
        Table::of_file("in.parquet", damaged, "").is_err()
    });
    assert!(refused.count() > 50);
}

#[test]
fn a_written_column_has_the_type_that_holds_all_its_values() {
    use Kind::*;
    type Case<'a> = (&'a [(Kind, &'a str)], &'a str, &'a str, &'a str);
    let cases: [Case; 10] = [
        (&[(Integer, "1"), (Empty, "")], "INT64 v", "1 / ", ""),
        (&[(Integer, "1"), (Number, "2.5")], "DOUBLE v", "1 / 2.5", ""),
        (&[(Integer, "9007199254740993"), (Number, "2.5")], "DECIMAL(18,1)", "9007199254740993.0 / 2.5", ""),
        (&[(Integer, "-18446744073709551616")], "DECIMAL(38,0)", "-18446744073709551616", ""),
        (&[(Decimal, "1.50"), (Decimal, "-0.125")], "DECIMAL(18,3)", "1.500 / -0.125", ""),
        (&[(Integer, "1"), (Text, "A17")], "STRING", "'1' / 'A17'", "parquet-text"),
        (
            &[(Date, "0001-01-01"), (DateTime, "2024-01-31T08:30:00.5")],
            "MICROS,false",
            "0001-01-01T00:00:00 / 2024-01-31T08:30:00.5",
            "",
        ),
        (
            &[(DateTime, "2024-10-27T02:30:00.000000001+02:00")],
            "NANOS,true",
            "2024-10-27T00:30:00.000000001Z",
            "parquet-zone",
        ),
        (&[(Time, "08:30:00")], "TIME(MICROS,false)", "08:30:00", ""),
        (&[(Json, "[1]")], "JSON", "[1]", ""),
    ];
    for (cells, declared, values, code) in cases {
        let (mut rows, mut profile, mut bytes, columns) =
            (Rows::default(), Profile::default(), Vec::new(), [Column::new("v", Empty)]);
        cells.iter().for_each(|&(kind, text)| rows.push_row([Cell::new(kind, text)]));
        profile.observe(rows.iter());
        write(&columns, &profile, vec![Spool::new(0).put_rows(&rows).unwrap()], &mut bytes).unwrap();

        let about = parquet::file::metadata::ParquetMetaDataReader::new()
            .parse_and_finish(&bytes::Bytes::from(bytes.clone()));
        let mut schema = Vec::new();
        print_schema(&mut schema, about.unwrap().file_metadata().schema());
        let schema = String::from_utf8(schema).unwrap();
        assert!(schema.contains(declared), "{schema}");
        assert_eq!(read(bytes).lines[1..].join(" / "), values);
        assert_eq!(profile.warnings(&columns).first().map_or("", |warning| warning.code.as_str()), code);
    }
}

#[test]
fn a_written_column_of_several_pages_keeps_each_value_in_its_row() {
    let (mut rows, mut profile, mut bytes, mut expected) =
        (Rows::default(), Profile::default(), vec![], vec![]);
    for n in 0..45_001 {
        let texts = [n.to_string(), (n * 7 % 300).to_string(), (n % 3 == 0).to_string()];
        let is_empty = |column: usize| n % (5 + column) == 0 || column == 1 && n < 20_000;
        let texts = [0, 1, 2].map(|column| if is_empty(column) { "" } else { &texts[column] });
        let cell = |(kind, text)| if str::is_empty(text) { Cell::EMPTY } else { Cell::new(kind, text) };
        rows.push_row([Kind::Integer, Kind::Integer, Kind::Boolean].into_iter().zip(texts).map(cell));
        expected.push(texts.join("|"));
    }
    profile.observe(rows.iter());
    let columns = ["unique", "few", "truth"].map(|name| Column::new(name, Kind::Empty));
    write(&columns, &profile, vec![Spool::new(0).put_rows(&rows).unwrap()], &mut bytes).unwrap();
    assert!(read(bytes).lines[1..] == expected);
}

/// The file is PyArrow's, with `write_page_checksum`: this crate's writer stores none.
#[test]
fn a_flipped_bit_in_a_page_with_a_checksum_is_an_error() {
    let mut bytes = include_bytes!("data/checksummed.parquet").to_vec();
    assert_eq!(read(bytes.clone()).text(), "n / 73588229205");
    let value = bytes.windows(5).position(|bytes| bytes == b"\x55\x44\x33\x22\x11").unwrap();
    bytes[value] ^= 1;
    let message = Table::of_file("in.parquet", bytes, "").unwrap_err().to_string();
    assert!(message.contains("checksum"), "{message}");
}
