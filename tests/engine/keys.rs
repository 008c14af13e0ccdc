//! One rule says when two values are the same key.

use crate::{job, plan_and_run, sandbox, sheets, warnings};

fn looked_up(columns: &str, rows: &str, table: &str) -> (String, Vec<String>) {
    let links = format!(
        "[[link]]\nsource = 'a.csv'\ncolumns = [{columns}, {{ name = 'price', lookup = 'b', on = 'sku' }}]\n\
         [[link]]\nsource = 'b.csv'\nkey = 'sku'"
    );
    let sandbox = sandbox(&job("out.csv", &links), &[("a.csv", rows), ("b.csv", table)]);
    let warnings = warnings(&plan_and_run(&sandbox, 0));
    (sandbox.read("out.csv").replace('\r', ""), warnings)
}

#[test]
fn a_lookup_goes_by_the_listed_column() {
    let (found, _) = looked_up("{ name = 'sku', column = 'old' }", "sku,old\nA,B\n", "sku,price\nA,1\nB,2\n");
    assert_eq!(found, "sku,price\nB,2\n");
}

#[test]
fn empty_keys_match_nothing_and_may_repeat() {
    let (found, warnings) = looked_up("'id', 'sku'", "id,sku\n1,\n2,A\n", "sku,price\n,7\n,8\nA,1\n");
    assert_eq!(found, "id,sku,price\n1,,\n2,A,1\n");
    assert_eq!(warnings, ["not-found sku 1"]);
}

#[test]
fn dates_and_numbers_match_by_value() {
    let (found, _) = looked_up("'id', 'sku'", "id;sku\n1;31.01.2024\n", "sku,price\n2024-01-31,5\n");
    assert_eq!(found, "id,sku,price\n1,2024-01-31,5\n");
    let (found, _) = looked_up("'id', 'sku'", "id,sku\n1,42\n2,7\n", "sku,price\n42,5\n007,6\nx,0\n");
    assert_eq!(found, "id,sku,price\n1,42,5\n2,7,\n");
}

#[test]
fn equal_numbers_share_a_sheet() {
    let link = "[[link]]\nsource = 'a.csv'\nsheet_field = 'rate'\ncolumns = ['id', { name = 'rate', type = 'number' }]";
    let sandbox = sandbox(&job("w.xlsx", link), &[("a.csv", "id,rate\n1,1.50\n2,1.5\n3,2\n")]);
    plan_and_run(&sandbox, 0);
    assert_eq!(sheets(&sandbox, "w.xlsx"), ["1.5: id / 1 / 2", "2: id / 3"]);
}
