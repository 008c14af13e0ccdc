//! Web pages, and other text that systems export under the name `.xls`.

use crate::common::Sandbox;
use crate::table::Table;

fn read(content: impl AsRef<[u8]>, keys: &str) -> Table {
    Table::of_file("in.xls", content, keys).unwrap()
}

#[test]
fn a_table_is_typed_as_delimited_text_is() {
    let page = r#"<!DOCTYPE html><html><head><style>td { x: "<td>" }</style><script>"<table><tr><td>no"</script></head>
        <body><h1>Stock</h1><TABLE border=1><thead><tr><th>sku<th> Unit
          price </th><th>day</th><th>note</th></tr></thead>
        <tr><td>007</td><td><b>1,234</b>.50</td><td>2024-01-31</td><td>R&amp;D &eacute; "x"<br>two</td>
        <tr><!-- <td>no</td> --><td>#8<td>&nbsp;<td><td>a	b</TABLE>"#;
    let table = read(page, "");
    assert_eq!(
        table.text(),
        "sku|Unit price|day|note / '007'|1234.50|2024-01-31|'R&D é \"x\"\ntwo' / '#8'|||'a b'"
    );
    assert_eq!(Table::of_file("in.html", page, "").unwrap().lines, table.lines);
    assert_eq!(Table::of_file("in.txt", page, "format = 'html'").unwrap().lines, table.lines);
}

#[test]
fn cells_that_span_keep_the_others_in_their_columns() {
    let page = "<table><tr><td>a<td>b<td>c<tr><td rowspan=2>x<td>p<td rowspan=2>z<tr><td>q<tr><td colspan=2>y<td>w</table>";
    assert_eq!(read(page, "").text(), "a|b|c / 'x'|'p'|'z' / |'q'| / 'y'||'w'");
    assert_eq!(read(page, "merged = 'fill'").text(), "a|b|c / 'x'|'p'|'z' / 'x'|'q'|'z' / 'y'|'y'|'w'");
}

#[test]
fn a_table_is_found_inside_one_that_lays_out_the_page() {
    let records = "<table><tr><td>a<td>b<tr><td>1<td><table><tr><td>in</td><td>side</td></tr></table><tr><td>2<td>x</table>";
    let page = format!("<table><tr><td>Report</td></tr><tr><td>{records}</td></tr></table>");
    assert_eq!(read(page, "").text(), "a|b / 1|'in side' / 2|'x'");
}

#[test]
fn a_page_is_in_the_encoding_that_it_declares() {
    let table = b"<table><tr><td>town<tr><td>K\xF6ln</table>";
    let declared =
        [b"<meta http-equiv=Content-Type content=\"text/html; charset=windows-1252\">", &table[..]].concat();
    assert_eq!(read(declared, "").text(), "town / 'Köln'");
    assert_eq!(Table::of_file("in.xls", table, "").unwrap_err().key.as_deref(), Some("encoding"));
    assert_eq!(read(table, "encoding = 'latin1'").text(), "town / 'Köln'");
}

#[test]
fn a_page_that_has_no_whole_table_is_refused() {
    for (page, cause) in [
        ("<html><body>Please sign in</body></html>".to_owned(), "no table"),
        ("<table><tr><td>a<tr><td>1".to_owned(), "cut short"),
        (format!("<table><tr>{}</table>", "<td colspan=1000>x".repeat(70)), "limit of 65,536"),
    ] {
        let message = Table::of_file("in.xls", page, "").unwrap_err().to_string();
        assert!(message.starts_with("in.xls") && message.contains(cause), "{message}");
    }
}

#[test]
fn text_and_pages_named_xls_join_workbooks() {
    let utf16 = "\u{FEFF}sku\tqty\r\nb\t2\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let rows = "<tr><td>c</td><td>3</td></tr>".repeat(30_000);
    let sandbox = Sandbox::with(&[
        ("1.xls", "sku;qty\na;1\n"),
        ("3.xls", &format!("<table><tr><td>sku<td>qty{rows}</table>")),
    ]);
    sandbox.write("2.xls", utf16);
    let lines = Table::of(&sandbox, "source = '*.xls'").unwrap().lines;
    assert_eq!((lines[..4].join(" / ").as_str(), lines.len()), ("sku|qty / 'a'|1 / 'b'|2 / 'c'|3", 30_003));
}
