//! What MySQL's types hold.

use crate::database::column::{Characters, TextLimits, Zones};
use crate::database::{SqlType, type_sizes};

/// Reads a `column_type` of the information schema, with `character set NAME` after it if it has one.
pub fn parse_type(spelling: &str) -> SqlType {
    let sizes = type_sizes(spelling);
    let size = sizes.first().copied();
    let step = SqlType::step(size.unwrap_or(0));
    let integer = |bits| SqlType::integer(bits, !spelling.contains("unsigned"));
    let characters = match spelling.rsplit_once(" character set ").map(|(_, name)| name) {
        Some("utf8" | "utf8mb3" | "ucs2") => Characters::BasicPlane,
        Some("latin1") => Characters::Windows1252,
        Some("ascii") => Characters::Ascii,
        _ => Characters::All,
    };
    let name = spelling.split(['(', ' ']).next().unwrap_or_default();
    let most_bytes = match name.trim_end_matches("text").trim_end_matches("blob") {
        "tiny" => (1 << 8) - 1,
        "" => (1 << 16) - 1,
        "medium" => (1 << 24) - 1,
        _ => u32::MAX as usize,
    };
    let length = size.unwrap_or(1) as usize;
    match (name, sizes.as_slice()) {
        ("boolean", _) => SqlType::Boolean,
        ("tinyint", _) => integer(8),
        ("smallint", _) => integer(16),
        ("mediumint", _) => integer(24),
        ("int", _) => integer(32),
        ("bigint", _) => integer(64),
        ("bit", _) => SqlType::integer(length as u32, false),
        ("year", _) => SqlType::Integer { min: 1901, max: 2155 },
        ("decimal", &[precision, scale]) => SqlType::Decimal { precision, scale },
        ("float" | "double", _) => {
            SqlType::Float { is_single: name == "float", rounded_to: size.zip(sizes.get(1).copied()) }
        }
        ("char" | "varchar", _) => SqlType::Text(TextLimits {
            most_characters: Some(length),
            drops_spaces: name == "char",
            most_bytes: None,
            characters,
        }),
        ("tinytext" | "text" | "mediumtext" | "longtext", _) => {
            SqlType::Text(TextLimits { most_bytes: Some(most_bytes), characters, ..TextLimits::default() })
        }
        ("binary", _) => SqlType::Binary { least: length, most: length },
        ("varbinary", _) => SqlType::Binary { least: 0, most: length },
        ("tinyblob" | "blob" | "mediumblob" | "longblob", _) => {
            SqlType::Binary { least: 0, most: most_bytes }
        }
        ("enum", _) => SqlType::Choice(words(spelling)),
        ("date", _) => SqlType::Date,
        ("datetime" | "timestamp", _) => SqlType::DateTime { step, zones: Zones::Dropped },
        ("time", _) => SqlType::Duration { step, most_hours: 838 },
        ("json", _) => SqlType::Json,
        ("uuid", _) => SqlType::Uuid,
        _ => SqlType::Other,
    }
}

/// The words of `enum('a','it''s')`.
fn words(spelling: &str) -> Vec<String> {
    let list = spelling.split_once("('").and_then(|(_, rest)| rest.rsplit_once("')")).map_or("", |it| it.0);
    list.split("','").map(|word| word.replace("''", "'").replace(r"\\", r"\")).collect()
}
