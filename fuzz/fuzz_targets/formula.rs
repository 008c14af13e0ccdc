//! Formulas: none panics, a mistake lies within its formula, and a result is canonical.
#![no_main]

use sheetwave::formula::{Formula, Scope, Scratch, Summary, at_cursor};
use sheetwave::table::{Cell, Column, Kind, Rows, Value};

const ROW: [(&str, Kind, &str); 6] = [
    ("a", Kind::Number, "-2.675"),
    ("b", Kind::Integer, "99999999999999999999999999999999999999"),
    ("c", Kind::Text, "Émile 1,234"),
    ("d", Kind::Date, "9999-12-31"),
    ("e", Kind::DateTime, "2024-03-31T02:30:00.5+02:00"),
    ("f", Kind::Empty, ""),
];

libfuzzer_sys::fuzz_target!(|text: &str| {
    at_cursor(text, text.len() / 2);
    let formula = match Formula::parse(text) {
        Ok(formula) => formula,
        Err(mistake) => return assert!(text.get(mistake.span).is_some()),
    };
    let columns = ROW.map(|(name, kind, _)| Column::new(name, kind));
    let cells = ROW.map(|(_, kind, text)| Cell::new(kind, text));
    let scope = Scope { columns: &columns, params: Default::default(), now: Default::default() };
    let scratch = &mut Scratch::default();
    if let Ok(bound) = formula.bind(&scope) {
        let _ = bound.for_excel(&columns);
        if let Ok(cell) = bound.cell(&cells, scratch) {
            assert_eq!(Value::of(cell).cell(&mut String::new()).text, cell.text);
        }
    }
    let Ok(summary) = Summary::bind(&[formula], &scope, &[]) else { return };
    let mut inputs = Rows::default();
    if summary.inputs(&cells, scratch, &mut inputs).is_err() {
        return;
    }
    inputs.end_row();
    let mut accumulators = Vec::from_iter(summary.start());
    let added = (0..2).try_for_each(|_| summary.add(&mut accumulators, inputs.row(0)).map(drop));
    if let Ok(totals) = added.and_then(|()| summary.finish(&mut accumulators)) {
        let _ = summary.cell(0, &[], &Vec::from_iter(totals.row(0)), scratch);
    }
});
