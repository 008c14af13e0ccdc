//! Keeps the reference of functions in step with their table. `UPDATE_DOCS=1` rewrites it.

use std::fmt::Write;

use sheetwave::formula::{Family, Formula};

use crate::{SALES, sandbox};

const PAGE: &str = "docs/formulas.md";
const MARKER: &str = "reference -->\n";

#[test]
fn the_reference_has_every_function_with_the_result_of_its_example() {
    let page = std::fs::read_to_string(PAGE).unwrap();
    let mut expected = format!("{}{MARKER}", page.split_once(MARKER).unwrap().0);
    for family in Family::ALL {
        let steps = family.functions.iter().map(|function| {
            assert!(Formula::parse(function.example).unwrap().calls(function.name));
            format!("{{ add = '{}()', formula = '{}' }},", function.name, function.example)
        });
        let sandbox = sandbox(SALES, &format!("steps = [{}]", steps.collect::<String>()));
        sandbox.run(&["run", "job.toml", "--today", "2027-01-31T08:30"]).ok();
        let rows: Vec<_> = csv::Reader::from_path(sandbox.path("out.csv"))
            .unwrap()
            .into_records()
            .map(Result::unwrap)
            .collect();
        write!(
            expected,
            "\n### {}\n\n| Function | Gives | Example | Result |\n|---|---|---|---|\n",
            family.name
        )
        .unwrap();
        for (index, function) in family.functions.iter().enumerate() {
            let mut results: Vec<&str> = rows.iter().map(|row| &row[4 + index]).collect();
            results.dedup();
            let results: Vec<_> = results
                .iter()
                .map(|it| if it.is_empty() { "empty".to_owned() } else { format!("`{it}`") })
                .collect();
            let mark = if function.is_in_excel() { "" } else { " \\*" };
            let (signature, help) = (function.signature(), function.help.replace('*', "\\*"));
            writeln!(
                expected,
                "| `{signature}`{mark} | {help} | `{}` | {} |",
                function.example,
                results.join(", ")
            )
            .unwrap();
        }
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(PAGE, &expected).unwrap();
    }
    assert!(
        std::fs::read_to_string(PAGE).unwrap() == expected,
        "run UPDATE_DOCS=1 cargo test --test formulas reference"
    );
}
