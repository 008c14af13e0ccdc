//! Values in delimited text that look like something else.

use crate::table::Table;

fn read(content: &str, keys: &str) -> Table {
    Table::of_file("in.csv", content, keys).unwrap()
}

#[test]
fn a_code_that_is_guarded_for_excel_is_its_text() {
    let table = read("code,n\n=\"000123\",1\n\"=\"\"45\"\"\",2\n=\"\",3\n=A1,4\n", "");
    assert_eq!(
        (table.text().as_str(), table.codes()),
        ("code|n / '000123'|1 / '45'|2 / |3 / '=A1'|4", vec![])
    );
}

#[test]
fn numbers_with_two_likely_readings_stay_text_until_a_key_settles_them() {
    for (values, key, settled, numbers) in [
        (["7.1", "7.2", "7.10"], "type", "columns = [{ name = 'v', type = 'number' }]", "7.1 7.2 7.10"),
        (["2", "\"1,3\"", "4"], "decimal", "decimal = ','", "2 1.3 4"),
        (["980", "12.450", "745"], "decimal", "decimal = ','", "980 12450 745"),
        (["980", "12.450", "745"], "decimal", "decimal = '.'", "980 12.450 745"),
    ] {
        let content: String = values.iter().map(|value| format!("{value},x\n")).collect();
        let column = |table: &Table| table.lines[1..].join(" ").replace("|'x'", "");
        let table = read(&format!("v,w\n{content}"), "");
        assert_eq!(column(&table), values.map(|value| format!("'{}'", value.trim_matches('"'))).join(" "));
        assert_eq!((table.codes(), table.warnings[0].key.as_deref()), (vec!["ambiguous"], Some(key)));
        let table = read(&format!("v,w\n{content}"), settled);
        assert_eq!((column(&table).as_str(), table.codes()), (numbers, vec![]));
    }
}

#[test]
fn numbers_that_only_resemble_those_are_numbers() {
    for (content, first) in [
        ("v,w\n7.1,x\n7.10,x\n7.1,x\n", "7.1|'x'"),
        ("v,w\n7.10,x\n7.2,x\n", "7.10|'x'"),
        ("v;w\n1,3;x\n2;x\n", "1.3|'x'"),
        ("v,w\n\"1,3\",\"0,5\"\n2,\"1,25\"\n", "1.3|0.5"),
        ("v,w\n12.450,1.5\n980,2.5\n", "12.450|1.5"),
        ("v,w\n12.450,x\n0,x\n", "12.450|'x'"),
        ("v,w\n2.125,x\n3,x\n", "2.125|'x'"),
        ("v,w\n12.450,x\n9800,x\n", "12.450|'x'"),
    ] {
        let table = read(content, "");
        assert_eq!((table.lines[1].as_str(), table.codes()), (first, vec![]), "{content}");
    }
}

#[test]
fn full_width_digits_are_digits() {
    let table = read(
        "n,price,day,code,note\n１２,－３．５０,２０２４／０１／３１,００７,１号\n3,4.25,2024-02-01,8,x\n",
        "",
    );
    assert_eq!(table.lines[1], "12|-3.50|2024-01-31|'００７'|'１号'");
}
