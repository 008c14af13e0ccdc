//! `sheetwave inspect`.

use serde_json::json;

use crate::common::Sandbox;
use crate::formats::STOCK;
use crate::make::book;

#[test]
fn a_workbook_shows_its_sheets_ranges_and_properties() {
    let sandbox = Sandbox::default();
    sandbox.write("stock.xls", STOCK[1].1);
    let found = sandbox.run(&["inspect", "stock.xls", "--json"]).ok().json();
    let sheet = &found["sheets"][0];
    assert_eq!((&sheet["range"], &sheet["records"]), (&json!("'Q1 ''24'!A1:E4"), &json!(3)));
    assert_eq!(sheet["columns"][2], json!({"name": "qty", "type": "number", "letter": "C", "example": "2"}));
    assert_eq!(sheet["suggested"][0], json!({"range": "Codes", "kind": "name", "cells": "'Q1 ''24'!A1:A3"}));
    assert_eq!(
        (&found["sheets"][1]["hidden"], &found["properties"]["document.custom.Batch"]),
        (&json!(true), &json!("7"))
    );
}

#[test]
fn the_text_counts_rows_from_one_and_is_safe_on_a_terminal() {
    let sandbox = Sandbox::default();
    sandbox.write("a.xlsx", book(&[("S", "Title//id,qty/\u{1b}[2J,2")]));
    let text = sandbox.run(&["inspect", "a.xlsx"]).ok().stdout;
    assert!(
        text.contains("1 record × 2 columns · range = \"S!A3:B4\"") && text.contains("left out row 1"),
        "{text}"
    );
    assert!(text.contains("␛[2J") && !text.contains('\u{1b}'), "{text}");
}

#[test]
fn any_other_source_shows_its_one_table() {
    let sandbox = Sandbox::with(&[("a.csv", "zip;price\n00501;1,5\n"), ("b.jsonl", "{\"n\":1}\n")]);
    let found = sandbox.run(&["inspect", "a.csv", "--json"]).ok().json();
    assert_eq!(
        (&found["delimiter"], &found["columns"][0]["type"], &found["columns"][1]["example"]),
        (&json!(";"), &json!("text"), &json!("1.5"))
    );
    assert_eq!(sandbox.run(&["inspect", "b.jsonl", "--json"]).ok().json()["columns"][0]["type"], "integer");
    assert_eq!(sandbox.pipe(&["inspect", "-", "--json"], "a\n1\n2\n").ok().json()["records"], 2);
    sandbox.run(&["inspect", "missing.xlsx"]).exits(1, &["missing.xlsx"]);
}

#[test]
fn each_of_many_sheets_shows_its_own_table_and_names() {
    let names: Vec<String> = (0..300).map(|number| format!("Day {number}")).collect();
    let sheets: Vec<_> = names.iter().map(|name| (name.as_str(), "a,b/1,2")).collect();
    let sandbox = Sandbox::default();
    let named = |workbook: &mut rust_xlsxwriter::Workbook| {
        workbook.define_name("Last", "='DAY 299'!$B$1:$B$2").unwrap();
    };
    sandbox.write("a.xlsx", crate::make::book_with(&sheets, named));
    let found = sandbox.run(&["inspect", "a.xlsx", "--json"]).ok().json();
    assert_eq!(found["sheets"][298]["suggested"], json!([]));
    assert_eq!(found["sheets"][299]["range"], "'Day 299'!A1:B2");
    assert_eq!(found["sheets"][299]["suggested"][0]["range"], "Last");
}
