//! Several files under one link.

use crate::common::Sandbox;
use crate::table::Table;

fn joined(files: &[(&str, &str)], keys: &str) -> Table {
    Table::of(&Sandbox::with(files), &format!("source = '*.csv'\n{keys}")).unwrap()
}

#[test]
fn files_are_joined_by_name_in_natural_order() {
    let table =
        joined(&[("2.csv", "id,amt\n1,10\n"), ("10.csv", " AMT ;ID;note\n20;2;x\n"), ("3.csv", "")], "");
    assert_eq!(table.text(), "id|amt|note / 1|10| / 2|20|'x'");
    assert_eq!(table.codes(), ["empty", "drift"]);
    assert_eq!(table.warnings[1].to_string(), "10.csv: its columns differ from those of 2.csv: it adds note");
}

#[test]
fn a_column_has_one_type_and_each_file_its_own_spelling() {
    let table = joined(
        &[("a.csv", "zip,n,d\n90210,1.5,01/31/2024\n"), ("b.csv", "zip;n;d\n00501;2,5;31/01/2024\n")],
        "",
    );
    assert_eq!(table.text(), "zip|n|d / '90210'|1.5|2024-01-31 / '00501'|2.5|2024-01-31");
    assert_eq!(joined(&[("a.csv", "n\n$5\n"), ("b.csv", "n\n€6\n")], "").text(), "n / '$5' / '€6'");
}

#[test]
fn many_files_keep_their_order() {
    let files: Vec<_> = (0..40).map(|n| (format!("{n}.csv"), format!("n\n{n}\n"))).collect();
    let files: Vec<_> = files.iter().map(|(name, content)| (name.as_str(), content.as_str())).collect();
    assert!(joined(&files, "").lines[1..].iter().cloned().eq((0..40).map(|n| n.to_string())));
}

#[test]
fn small_workbooks_that_are_read_early_keep_their_order_and_their_warnings() {
    let sandbox = Sandbox::with(&[]);
    for n in 0..12 {
        let mut workbook = rust_xlsxwriter::Workbook::new();
        let sheet = workbook.add_worksheet();
        sheet.write_row(0, 0, ["item", "n"]).unwrap().write(1, 0, "a").unwrap().write(1, 1, n).unwrap();
        if n == 9 {
            sheet.write(2, 0, "Total").unwrap().write(2, 1, n).unwrap();
        }
        workbook.save(sandbox.path(&format!("{n}.xlsx"))).unwrap();
    }
    let table = Table::of(&sandbox, "source = '*.xlsx'").unwrap();
    assert!(table.lines[1..].iter().cloned().eq((0..12).map(|n| format!("'a'|{n}"))));
    assert_eq!(table.codes(), ["totals-row"]);
    assert!(table.warnings[0].to_string().starts_with("9.xlsx, sheet Sheet1, row 3"));
}

#[test]
fn an_unreadable_file_is_an_error_or_a_fault() {
    let files = [("a.csv", "n\n1\n"), ("b.csv", "n\n\"2\n"), ("c.csv", "n\n3\n")];
    assert_eq!(
        Table::of(&Sandbox::with(&files), "source = '*.csv'").unwrap_err().place.file.as_deref(),
        Some("b.csv")
    );
    let table = joined(&files, "on_error = 'reject'");
    assert_eq!(table.text(), "n / 1 / 3");
    assert_eq!(table.faults, ["b.csv: row 2: the quote that opens on line 2 is not closed"]);
}

#[test]
fn a_file_that_is_damaged_far_down_is_rejected_whole() {
    let rows = format!("1,{}\n", "x".repeat(98)).repeat(30_000);
    let (sound, damaged) = (format!("n,t\n{rows}2,y,z\n3,last\n"), format!("n,t\n{rows}4,\"open\n"));
    let table = joined(&[("a.csv", &damaged), ("b.csv", &sound)], "on_error = 'reject'");
    assert_eq!((table.lines.len(), table.lines[30_002].as_str()), (30_003, "3|'last'"));
    assert_eq!(
        table.faults,
        [
            "a.csv: row 30002: the quote that opens on line 30002 is not closed",
            "30002: the row has 3 fields but the table has 2 columns"
        ]
    );
}

#[test]
fn a_file_must_have_each_listed_column_that_is_not_optional() {
    let files = [("a.csv", "id,qty\n1,5\n"), ("b.csv", "ID,other\n2,x\n"), ("c.csv", "")];
    for columns in ["['id', 'QTY']", "['*', { name = 'n', column = 2 }]"] {
        let keys = format!("source = '*.csv'\ncolumns = {columns}");
        let error = Table::of(&Sandbox::with(&files), &keys).unwrap_err();
        assert_eq!(error.to_string(), "b.csv: it has no column \"qty\", which columns lists");
        assert!(error.hint.as_ref().unwrap().contains("optional = true"));
    }
    let rejected = joined(&files, "columns = ['qty', '*']\non_error = 'reject'");
    assert_eq!((rejected.text().as_str(), rejected.faults.len()), ("id|qty / 1|5", 1));
    let optional = joined(&files, "columns = ['id', { name = 'qty', optional = true }]");
    assert_eq!(optional.text(), "id|qty|other / 1|5| / 2||'x'");
}

#[test]
fn text_can_be_in_a_code_page_of_dos() {
    let read = |bytes: &[u8], name| Table::of_file("in.csv", bytes, &format!("encoding = '{name}'"));
    assert_eq!(read(b"town\nK\x94ln \x9B\n", "cp850").unwrap().text(), "town / 'Köln ø'");
    assert_eq!(read(b"town\nK\x94ln \x9B\n", "IBM437").unwrap().text(), "town / 'Köln ¢'");
    assert_eq!(read("\u{FEFF}town\nKöln\n".as_bytes(), "cp850").unwrap().text(), "town / 'Köln'");
    assert!(read(b"a\n", "cp9").unwrap_err().message.contains("not an encoding"));
}

#[test]
fn folders_under_a_wildcard_give_columns() {
    let sandbox = Sandbox::with(&[
        ("sales/region=North/year=2024/a.csv", "n\n1\n"),
        ("sales/region=A%2FB/year=__HIVE_DEFAULT_PARTITION__/a.csv", "n\n2\n"),
        ("sales/region=West/year=2025/a.csv", "Region,n\nown,3\n"),
    ]);
    let read = |source| Table::of(&sandbox, &format!("source = '{source}'")).unwrap().text();
    assert_eq!(read("sales/*/*/*.csv"), "n|region|year / 2|'A/B'| / 1|'North'|2024 / 3|'own'|2025");
    assert_eq!(read("sales/region=North/*/*.csv"), "n|region|year / 1|'North'|2024");
    assert_eq!(read("sales/region=North/year=2024/a.csv"), "n / 1");
}

#[test]
fn a_hadoop_layout_reads_back_whole() {
    let table = "n,region,code\n1,,007\n2,N=1 %,12\n";
    let sandbox = Sandbox::with(&[("a.csv", table)]);
    let job =
        "[output]\npath = 'out'\nformat = 'parquet'\nlayout = 'hadoop'\npartition_by = ['region', 'code']";
    sandbox.write("job.toml", format!("{job}\n[[link]]\nsource = 'a.csv'"));
    sandbox.run(&["run", "job.toml"]).ok();
    let back = sandbox.run(&["convert", "out/*/*/*.parquet", "-"]).ok().stdout;
    let mut lines: Vec<&str> = back.lines().collect();
    lines[1..].sort();
    assert_eq!(lines, table.lines().collect::<Vec<_>>());
}
