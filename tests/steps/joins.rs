//! Joining and comparing two links.

use serde_json::json;

use crate::{failed, lines, plan_and_run, sandbox};

const OTHER: &str = "[[link]]\nsource = 'b.csv'";
const ORDERS: &str = "id,sku,note / 1,B,x / 2,Z,y / 3,,z / 4,A,w";
const PRODUCTS: &str = "sku,cost,note / A,1.50,old / B,2,new / C,3,spare / ,4,none";

#[track_caller]
fn joined(steps: &str, here: &str, there: &str) -> String {
    let sandbox = sandbox(steps, OTHER, &[("a.csv", here), ("b.csv", there)]);
    plan_and_run(&sandbox, 0);
    lines(&sandbox, "out.csv")
}

#[test]
fn each_kind_of_join_gives_its_rows_in_this_links_order() {
    let join =
        |kind: &str| joined(&format!("{{ join = 'b', on = 'sku', kind = '{kind}' }}"), ORDERS, PRODUCTS);
    let left = "id,sku,note,cost,b.note / 1,B,x,2,new / 2,Z,y,, / 3,,z,, / 4,A,w,1.50,old";
    assert_eq!(join("left"), left);
    assert_eq!(join("inner"), "id,sku,note,cost,b.note / 1,B,x,2,new / 4,A,w,1.50,old");
    assert_eq!(join("full"), format!("{left} / ,C,,3,spare / ,,,4,none"));
    assert_eq!(join("anti"), "id,sku,note / 2,Z,y / 3,,z");
}

#[test]
fn a_join_takes_other_names_listed_columns_and_any_letter_case() {
    let step = "{ join = 'b', on = { item = 'sku' }, columns = [{ name = 'price', column = 'cost' }], ignore_case = true }";
    assert_eq!(joined(step, "item,n / b,1 / a,2", PRODUCTS), "item,n,price / b,1,2 / a,2,1.50");
    assert_eq!(
        joined("{ join = 'b', on = 'sku', columns = 'cost' }", "sku,n / B,1", PRODUCTS),
        "sku,n,cost / B,1,2"
    );
}

#[test]
fn misses_are_counted_with_examples_and_a_joined_link_is_not_written() {
    let sandbox = sandbox("{ join = 'b', on = 'sku' }", OTHER, &[("a.csv", ORDERS), ("b.csv", PRODUCTS)]);
    let done = plan_and_run(&sandbox, 0);
    let step = json!({ "step": "join", "in": 4, "out": 4, "not_found": 2, "examples": ["Z", ""] });
    assert_eq!(done["links"][0]["steps"][0], step);
    assert_eq!(
        [&done["warnings"][0]["count"], &done["warnings"][0]["row"], &done["links"][1]["written"]],
        [2, 3, 0]
    );
}

#[test]
fn a_key_that_the_other_link_has_twice_needs_many() {
    let twice = "sku,cost / A,1 / B,2 / A,3";
    let files = [("a.csv", "sku,n / A,1 / B,2"), ("b.csv", twice)];
    failed("{ join = 'b', on = 'sku' }", OTHER, &files)
        .exits(1, &["b.csv, row 4", "b.csv, row 2", "many = true"]);
    let step = "{ join = 'b', on = 'sku', many = true }";
    assert_eq!(joined(step, files[0].1, twice), "sku,n,cost / A,1,1 / A,1,3 / B,2,2");
    let said = sandbox(step, OTHER, &files).run(&["run", "job.toml"]).ok().stdout;
    assert!(said.contains("2 read + 1 added = 3 written"), "{said}");
}

#[test]
fn a_missing_column_says_which_link_lacks_it() {
    let files = [("a.csv", ORDERS), ("b.csv", PRODUCTS)];
    failed("{ join = 'b', on = 'id' }", OTHER, &files).exits(2, &["no column \"id\" in b", "job.toml:5"]);
    failed("{ join = 'bb', on = 'id' }", OTHER, &files).exits(2, &["no link \"bb\"", "job.toml:5"]);
}

#[test]
fn compare_gives_what_was_added_changed_and_removed() {
    let (new, old) = (
        "sku,cost,name / A,1.5,Bolt / B,2.5,Nut / D,4,Rod",
        "name,sku,cost / Bolt,A,1.50 / Nut,B,2 / Pin,C,3",
    );
    assert_eq!(
        joined("{ compare = 'b', on = 'sku' }", new, old),
        "change,sku,cost,cost (before),name / changed,B,2.5,2,Nut / added,D,4,,Rod / removed,C,3,3,Pin"
    );
    assert_eq!(joined("{ compare = 'b', on = 'sku' }", old, old), "change,name,sku,cost");
}

#[test]
fn compare_names_columns_that_it_cannot_compare_and_refuses_repeated_keys() {
    let step = "{ compare = 'b', on = 'sku' }";
    let sandbox = sandbox(step, OTHER, &[("a.csv", "sku,new / A,1"), ("b.csv", "sku,gone / A,1")]);
    sandbox.run(&["run", "job.toml"]).exits(0, &["not compared", "new, gone"]);
    failed(step, OTHER, &[("a.csv", "sku,n / A,1 / A,2"), ("b.csv", "sku,n / A,1")])
        .exits(1, &["row 3", "row 2"]);
}

#[test]
fn a_join_of_many_to_many_gives_every_pair_in_order() {
    let table =
        |name: &str| format!("k,{name} / {}", Vec::from_iter((0..200).map(|n| format!("x,{n}"))).join(" / "));
    let pairs = (0..40_000).map(|pair| format!("x,{},{}", pair / 200, pair % 200));
    let found = joined("{ join = 'b', on = 'k', many = true }", &table("a"), &table("b"));
    assert!(found == format!("k,a,b / {}", Vec::from_iter(pairs).join(" / ")));
}

#[test]
fn a_join_in_several_rounds_gives_what_one_in_memory_gives() {
    let here = Vec::from_iter((0..60_000).map(|n| format!("{},row {n}", n * 7 % 250))).join(" / ");
    let there = Vec::from_iter((20..320).map(|n| format!("{},partner {n}", n % 280))).join(" / ");
    let files = [("a.csv", format!("k,a / {here}")), ("b.csv", format!("k,b / {there}"))];
    let [spilt, in_memory] = ["1K", "64M"].map(|memory| {
        let rest = format!("{OTHER}\n[workspace]\nstep_memory = '{memory}'");
        let step = "{ join = 'b', on = 'k', kind = 'full', many = true }";
        let sandbox = sandbox(step, &rest, &files.each_ref().map(|(name, rows)| (*name, rows.as_str())));
        plan_and_run(&sandbox, 0);
        lines(&sandbox, "out.csv")
    });
    assert!(spilt == in_memory && spilt.contains("7,row 1,partner 287 / 14,row 2,partner 294"));
}
