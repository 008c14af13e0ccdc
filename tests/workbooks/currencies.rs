//! A number is never shown in another currency than it had, and a mix of them is named.

use rust_xlsxwriter::Format;

use crate::common::Sandbox;
use crate::make::{ods, sheet_with};
use crate::{extract, table};

/// A column of so many fives in each currency.
fn amounts(runs: &[(usize, &str)]) -> Vec<u8> {
    sheet_with("price", |sheet| {
        let signs = runs.iter().flat_map(|&(count, sign)| std::iter::repeat_n(sign, count));
        for (row, sign) in (1..).zip(signs) {
            sheet
                .write_with_format(row, 0, 5, &Format::new().set_num_format(format!("0 \"{sign}\"")))
                .unwrap();
        }
    })
}

/// Whether the workbook that these come to has a format in euros, and what the run said.
fn converted(books: &[Vec<u8>]) -> (bool, String) {
    let sandbox = Sandbox::default();
    books.iter().enumerate().for_each(|(index, book)| sandbox.write(&format!("in{index}.xlsx"), book));
    let said = sandbox.run(&["convert", "in*.xlsx", "out.xlsx"]).ok().stderr;
    (sandbox.part("out.xlsx", "xl/styles.xml").contains('€'), said)
}

#[test]
fn a_currency_goes_on_only_if_the_whole_column_has_it() {
    let euros = amounts(&[(1, "€")]);
    assert!(converted(&[euros.clone(), euros.clone()]).0);
    let (has_euros, said) = converted(&[amounts(&[(500, "€"), (1, "£")])]);
    assert!(!has_euros && said.contains("column price: \"5 €\" is written as text"), "{said}");
    let (has_euros, said) = converted(&[euros.clone(), amounts(&[(1, "£")]), euros]);
    assert!(!has_euros && said.contains("in1.xlsx, column price: its format shows £"), "{said}");
}

#[test]
fn a_mixed_column_has_its_currencies_as_text() {
    let (book, as_text) = (amounts(&[(1, "€"), (1, "£")]), "columns = [{ name = 'price', type = 'text' }]");
    assert_eq!(table(&book, as_text), "price/5 €/5 £");
    extract(&book, "columns = [{ name = 'price', type = 'decimal' }]").exits(1, &["row 3", "is not in EUR"]);
    let row = |name| {
        format!(r#"<table-row><table-cell value-type="currency" currency="{name}" value="5"/></table-row>"#)
    };
    let book = ods(&format!(
        "<table-row><table-cell><p>price</p></table-cell></table-row>{}{}",
        row("EUR"),
        row("CHF")
    ));
    assert_eq!(table(&book, as_text), "price/5 EUR/5 CHF");
}

#[test]
fn amounts_in_several_currencies_keep_them_by_default() {
    assert_eq!(table(&amounts(&[(1, "€"), (1, "£")]), ""), "price/5 €/5 £");
    let stored = "columns = [{ name = 'price', take = 'cell.value' }]";
    assert_eq!(table(&amounts(&[(1, "€"), (1, "£")]), stored), "price/5/5");
    assert_eq!(table(&amounts(&[(1, "€"), (1, "EUR")]), ""), "price/5/5");
    let sandbox = Sandbox::default();
    sandbox.write("1.xlsx", amounts(&[(1, "€")]));
    sandbox.write("2.xlsx", amounts(&[(1, "NZD")]));
    sandbox.write("3.xlsx", amounts(&[(1, "€"), (1, "£")]));
    let outcome = crate::extract_as("csv", &sandbox, "*.xlsx", "");
    assert_eq!(crate::lines(outcome), "price/5 €/5 NZD/5 €/5 £");
}
