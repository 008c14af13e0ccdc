//! One workbook in several formats. The files in data/ are the same workbook, saved by LibreOffice.

use crate::{extract, table};

pub const STOCK: [(&str, &[u8]); 3] = [
    ("xlsx", include_bytes!("data/stock.xlsx")),
    ("xls", include_bytes!("data/stock.xls")),
    ("ods", include_bytes!("data/stock.ods")),
];

#[test]
fn values_and_options_agree() {
    for (format, book) in STOCK {
        let keys = "range = 'A:D'\nmerged = 'fill'\nhidden_columns = 'skip'\ncolumns = ['sku', 'counted']";
        assert_eq!(
            table(book, keys),
            "sku,counted/A-1,2024-01-31/Ü-2,2024-02-29T08:30:00/Ü-2,PT36H0M0S",
            "{format}"
        );
        assert_eq!(table(book, "range = 'Codes'\nhidden_rows = 'skip'"), "sku/A-1", "{format}");
        assert_eq!(
            table(book, "range = 'C1:E4'\ncolumns = ['total']"),
            "total/16/\"a\"\"b\"/#DIV/0!",
            "{format}"
        );
        assert_eq!(
            table(book, "range = 'Other sheet'\nheader = false"),
            "Column_A,Column_IV/3,/,far",
            "{format}"
        );
    }
}

#[test]
fn metadata_agrees() {
    let takes = [
        ("document.title", "Stock"),
        ("document.subject", "Counts"),
        ("document.authors", "Stockroom"),
        ("document.keywords", "stock"),
        ("document.comments", "Counted twice"),
        ("document.custom.Région", "Kantō"),
        ("document.custom.Batch", "7"),
        ("document.custom.Checked", "true"),
        ("sheet.header.left", "R&D"),
        ("sheet.footer.right", "Page &P"),
        ("cell.comment', cell = 'C2", "\"Two/lines\""),
        ("cell.hyperlink.address', cell = 'A2", "https://example.com/a-1"),
        ("cell.hyperlink.label', cell = 'A2", "A-1"),
        ("cell.hyperlink.type', cell = 'A3", "email"),
    ];
    let columns: String = takes
        .iter()
        .enumerate()
        .map(|(index, (take, _))| format!("{{ name = 'c{index}', take = '{take}' }},"))
        .collect();
    for (format, book) in STOCK {
        let found = table(book, &format!("limit = 1\ncolumns = [{columns}]"));
        assert_eq!(found.split_once('/').unwrap().1, takes.map(|(_, value)| value).join(","), "{format}");
    }
}

#[test]
fn xls_formulas_read_as_xlsx_stores_them() {
    let keys = "columns = [{ name = 'total', take = 'cell.formula' }]";
    let expected = r#"total/"C2*Rate+SUM({1,2;3,4})"/"IF(C3>0,""a""""b"",'Other sheet'!$A$1)"/SUM(C:C)/0"#;
    assert_eq!([table(STOCK[0].1, keys), table(STOCK[1].1, keys)], [expected; 2]);
}

/// An `.xls` stream of before Excel 97, with a header of two bytes over 1.5.
fn bare_stream(code_page: Option<u16>, header: &[u8; 2]) -> Vec<u8> {
    let mut book = b"\x09\x08\x08\x00\x00\x00\x10\x00\x00\x00\x00\x00".to_vec();
    if let Some(number) = code_page {
        book.extend([&b"\x42\x00\x02\x00"[..], &number.to_le_bytes()].concat());
    }
    book.extend([&b"\x04\x02\x0A\x00\x00\x00\x00\x00\x00\x00\x02\x00"[..], header].concat());
    book.extend([&b"\x03\x02\x0E\x00\x01\x00\x00\x00\x00\x00"[..], &1.5_f64.to_le_bytes()].concat());
    book.extend(b"\x0A\x00\x00\x00");
    book
}

#[test]
fn a_bare_xls_stream_is_one_sheet() {
    assert_eq!(table(&bare_stream(Some(1252), b"\xE9a"), ""), "éa/1.5");
}

#[test]
fn a_formula_shows_a_total_in_an_xls() {
    let mut book = bare_stream(Some(1252), b"ab");
    let end = book.split_off(book.len() - 4);
    book.extend([&b"\x03\x02\x0E\x00\x02\x00\x00\x00\x00\x00"[..], &2_f64.to_le_bytes()].concat());
    // A4 is SUM(A2:A3).
    book.extend([&b"\x06\x00\x21\x00\x03\x00\x00\x00\x00\x00"[..], &3.5_f64.to_le_bytes(), &[0; 6]].concat());
    book.extend(b"\x0B\x00\x25\x01\xC0\x02\xC0\x00\x00\x19\x10\x00\x00");
    book.extend(end);
    assert_eq!(table(&book, ""), "ab/1.5/2");
    assert_eq!(table(&book, "totals = 'keep'"), "ab/1.5/2/3.5");
}

#[test]
fn an_old_xls_is_read_in_its_code_page_or_asks_for_one() {
    assert_eq!(table(&bare_stream(Some(437), b"\x94\x9B"), ""), "ö¢/1.5");
    assert_eq!(table(&bare_stream(Some(850), b"\x94\x9B"), ""), "öø/1.5");
    assert_eq!(table(&bare_stream(None, b"id"), ""), "id/1.5");
    for code_page in [None, Some(1200), Some(4711)] {
        let book = bare_stream(code_page, b"\xC8\xC4");
        extract(&book, "").exits(1, &["book.xlsx", "set encoding"]);
        assert_eq!(table(&book, "encoding = 'windows-1251'"), "ИД/1.5");
    }
    assert_eq!(table(&bare_stream(Some(1252), b"\xC8\xC4"), "encoding = 'cp1251'"), "ИД/1.5");
}

#[test]
fn every_sheet_must_have_the_listed_columns() {
    let book = crate::make::book(&[("Jan", "id,qty/1,5"), ("Feb", "id,note/2,x")]);
    extract(&book, "range = '*'\ncolumns = ['id', 'qty']").exits(1, &["sheet Feb", "no column \"qty\""]);
    assert_eq!(
        table(&book, "range = '*'\ncolumns = ['id', { name = 'qty', optional = true }]"),
        "id,qty/1,5/2,"
    );
}

#[test]
fn an_encrypted_workbook_needs_its_password() {
    let book = msoffice_crypto::encrypt_ooxml_standard(STOCK[0].1, "sésame").unwrap();
    assert_eq!(table(&book, "range = 'A1:A2'\npassword_env = 'PASSWORD'"), "sku/A-1");
    extract(&book, "").exits(1, &["book.xlsx", "needs a password", "password_env"]);
    let wrong = extract(&book, "password_env = 'SHEETWAVE_STATE'")
        .exits(1, &["password in SHEETWAVE_STATE is wrong"]);
    assert!(!wrong.stderr.contains("/state"));
}

#[test]
fn an_encrypted_ods_needs_its_password() {
    let book = odf_crypto::encrypt(STOCK[2].1, "sésame").unwrap();
    assert_eq!(table(&book, "range = 'A1:A2'\npassword_env = 'PASSWORD'"), "sku/A-1");
    extract(&book, "").exits(1, &["book.xlsx", "needs a password", "password_env"]);
    extract(&book, "password_env = 'SHEETWAVE_STATE'").exits(1, &["password in SHEETWAVE_STATE is wrong"]);
}

/// Rows under LibreOffice's prefixes are cut into runs for all cores, and those under others are not.
#[test]
fn a_long_ods_sheet_gives_the_same_rows_however_its_xml_is_spelt() {
    let cell = |attributes: &str, text: &str| {
        format!("<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>")
    };
    let text = |text: &str| cell(r#"office:value-type="string" table:style-name="a>b""#, text);
    let row = |cells: String| format!("<table:table-row>{cells}</table:table-row>");
    let (mut rows, mut expected) = (row(text("n") + &text("note")), "n,note".to_owned());
    for number in 0..12_000 {
        let (note, read) = match number % 100 {
            0 => (text("R&amp;D<text:s/>é"), "R&D é"),
            1 => ("<table:table-cell/>".to_owned(), ""),
            2 => (
                text("in").replace("</text:p>", &format!("</text:p><frame>{}</frame>", row(text("x")))),
                "in",
            ),
            _ => (text("plain"), "plain"),
        };
        let one =
            row(cell(&format!(r#"office:value-type="float" office:value="{number}""#), "shown") + &note);
        rows += &if number % 1000 == 5 {
            format!("<table:table-row-group>{one}</table:table-row-group>\n")
        } else {
            one
        };
        expected += &format!("/{number},{read}");
    }
    let chart = format!("<table:shapes>{}</table:shapes>", row(text("chart")));
    let commented = rows.replacen(
        "<table:table-row-group>",
        &format!("<!--{}--><table:table-row-group>", row(text("x"))),
        7,
    );
    for rows in [chart + &rows, rows.replace("table:", "t:"), commented] {
        assert!(crate::table(&crate::make::ods(&rows), "") == expected);
    }
}
