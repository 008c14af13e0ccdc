//! Keeps the job reference and the schema in step with the model. `UPDATE_DOCS=1` rewrites them.

use std::fmt::Write;

use sheetwave::diagnostic::Code;
use sheetwave::job::{self, Key, Shape, Take};

const MARKER: &str = "reference -->\n";

fn assert_current(path: &str, expected: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, expected).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == expected,
        "run UPDATE_DOCS=1 cargo test --test job reference"
    );
}

fn row(key: &Key) -> String {
    let (takes, choices) = match &key.shape {
        Shape::Choice(choices) => (
            "a choice".to_owned(),
            choices.iter().map(|choice| format!("<br>`\"{}\"`: {}", choice.value, choice.help)).collect(),
        ),
        Shape::Table(_) | Shape::Links(_) | Shape::Columns(_) => {
            (format!("[{}](#{})", key.shape.wanted(), home(key).replace('.', "")), String::new())
        }
        Shape::PerColumn(entry) => (format!("for each column, {}", entry.wanted()), String::new()),
        Shape::Named => ("a table of names and values".to_owned(), String::new()),
        Shape::Scalar => ("text or a number".to_owned(), String::new()),
        shape => (shape.wanted(), String::new()),
    };
    let default = key.default.as_ref().map_or(String::new(), |value| format!("`{value}`"));
    format!("| `{}` | {takes} | {default} | {}{choices} |\n", key.name, key.help)
}

/// The first table that has the same keys as this one.
fn home(table: &Key) -> &str {
    let names = |key: &Key| key.shape.keys().iter().map(|key| key.name.clone()).collect::<Vec<_>>();
    &job::all_keys().into_iter().find(|key| names(key) == names(table)).unwrap().path
}

fn section(title: &str, keys: &[Key]) -> String {
    format!(
        "\n## {title}\n\n| Key | Takes | Default | Meaning |\n|---|---|---|---|\n{}",
        keys.iter().map(row).collect::<String>()
    )
}

#[test]
fn the_reference_lists_every_key() {
    let page = std::fs::read_to_string("docs/job-file.md").unwrap();
    let mut expected =
        format!("{}{MARKER}{}", page.split_once(MARKER).unwrap().0, section("Top level", job::keys()));
    for table in
        job::all_keys().into_iter().filter(|key| !key.shape.keys().is_empty() && home(key) == key.path)
    {
        expected += &section(&format!("`{}`", table.path), table.shape.keys());
    }
    expected += "\n## Values of `take`\n\n| Take | Gives |\n|---|---|\n";
    Take::ALL.iter().for_each(|(name, _, help)| writeln!(expected, "| `{name}` | {help} |").unwrap());
    expected += "| `document.custom.NAME` | The workbook's custom property of that name |\n";
    assert_current("docs/job-file.md", &expected);

    let example = page.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    let sets = page.split('`').filter_map(|code| code.strip_prefix("--set ")).skip(1);
    let sets: Vec<_> = sets.map(|set| set.replace('\'', "").replace("link.2", "link.1")).collect();
    assert_eq!(sets.len(), 9);
    crate::parse(example, &sets.iter().map(String::as_str).collect::<Vec<_>>()).unwrap();
}

#[test]
fn the_schema_is_current_and_has_no_nulls() {
    let schema = format!("{:#}\n", job::json_schema());
    assert!(!schema.contains("null"));
    assert_current("docs/job.schema.json", &schema);
}

#[test]
fn the_reference_of_warnings_lists_every_code() {
    let page = std::fs::read_to_string("docs/warnings.md").unwrap();
    let mut expected =
        format!("{}{MARKER}\n| Code | Means |\n|---|---|\n", page.split_once(MARKER).unwrap().0);
    let mut codes = Code::ALL.to_vec();
    codes.sort_unstable();
    for (code, help) in codes {
        writeln!(expected, "| `{code}` | {help} |").unwrap();
    }
    assert_current("docs/warnings.md", &expected);
}
