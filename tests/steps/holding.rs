//! The steps that hold rows or keys: sort, distinct, top, unique, group and pivot.

use serde_json::json;

use crate::{failed, lines, plan_and_run, sandbox, shaped};

const SALES: &str =
    "store,month,amount / Mill,Jan,0.10 / dock,Jan,5 / Mill,Feb,0.20 / Écluse,Feb, / Mill,Jan,2";

#[test]
fn a_sort_is_stable_goes_by_value_and_puts_empty_cells_last() {
    assert_eq!(
        shaped("{ sort = 'store' }", SALES),
        "store,month,amount / dock,Jan,5 / Écluse,Feb, / Mill,Jan,0.10 / Mill,Feb,0.20 / Mill,Jan,2"
    );
    assert_eq!(
        shaped("{ sort = ['month', 'amount'], descending = 'amount' }", SALES),
        "store,month,amount / Mill,Feb,0.20 / Écluse,Feb, / dock,Jan,5 / Mill,Jan,2 / Mill,Jan,0.10"
    );
}

#[test]
fn distinct_keeps_the_first_or_the_last_row_of_each_key() {
    let rows = "id,n / a,1 / b,2 / a,3 / A,4 / b,2";
    assert_eq!(shaped("{ distinct = 'id' }", rows), "id,n / a,1 / b,2 / A,4");
    assert_eq!(shaped("{ distinct = 'id', keep = 'last', ignore_case = true }", rows), "id,n / A,4 / b,2");
    assert_eq!(shaped("{ distinct = [] }", rows), "id,n / a,1 / b,2 / a,3 / A,4");
}

#[test]
fn top_takes_the_first_rows_of_all_or_of_each_key() {
    assert_eq!(shaped("{ top = 1 }", SALES), "store,month,amount / Mill,Jan,0.10");
    assert_eq!(
        shaped("{ top = 1, per = 'month' }", SALES),
        "store,month,amount / Mill,Jan,0.10 / Mill,Feb,0.20"
    );
}

#[test]
fn a_repeated_key_names_both_rows_even_after_a_sort() {
    let files = [("a.csv", "id,n / b,1 / a,2 / b,0")];
    failed("{ sort = 'n' }, { unique = 'id' }", "", &files)
        .exits(1, &["a.csv, row 2, column id", "a.csv, row 4"]);
    let sandbox = sandbox("{ unique = 'id' }", "on_error = 'reject'", &files);
    let done = plan_and_run(&sandbox, 3);
    assert_eq!(lines(&sandbox, "out.csv"), "id,n / b,1 / a,2");
    assert_eq!(done["links"][0]["steps"], json!([{ "step": "unique", "in": 3, "out": 2, "rejected": 1 }]));
}

#[test]
fn groups_come_in_order_of_first_appearance_and_add_up_exactly() {
    assert_eq!(
        shaped("{ group = 'store', values = { Sales = 'SUM([amount])', Orders = 'COUNT()' } }", SALES),
        "store,Sales,Orders / Mill,2.30,3 / dock,5,1 / Écluse,0,1"
    );
    assert_eq!(shaped("{ group = [], values = { Orders = 'COUNT()' } }", "store,amount"), "Orders / 0");
}

#[test]
fn text_among_the_numbers_of_a_sum_leads_to_its_cell() {
    let steps = "{ sort = 'store' }, { group = 'store', values = { Sales = 'SUM([amount])' } }";
    failed(steps, "", &[("a.csv", "store,amount / b,1 / a,2 / a,lots")])
        .exits(1, &["a.csv, row 4, column amount"]);
}

#[test]
fn a_group_without_a_result_is_named() {
    let steps = "{ group = 'store', values = { Share = '1 / SUM([amount])' } }";
    failed(steps, "", &[("a.csv", SALES)]).exits(1, &["a.csv, row 5", "Share", "\"Écluse\"", "#DIV/0!"]);
}

#[test]
fn a_pivot_has_a_column_for_each_value() {
    assert_eq!(
        shaped("{ pivot = 'month', by = 'store', value = 'SUM([amount])' }", SALES),
        "store,Jan,Feb / Mill,2.10,0.20 / dock,5, / Écluse,,0"
    );
    assert_eq!(
        shaped("{ pivot = 'k', value = 'COUNT()' }", "k,n / a,1 / ,2 / A,3 / a,4"),
        "a,(empty),A_2 / 2,1,1"
    );
}

#[test]
fn a_pivot_past_the_column_limit_is_refused_at_its_step() {
    let rows: Vec<String> = (0..16_400).map(|id| format!("{id},1")).collect();
    let rows = format!("id,n / {}", rows.join(" / "));
    failed("{ pivot = 'id', value = 'SUM([n])' }", "", &[("a.csv", &rows)])
        .exits(2, &["16,384 columns", "job.toml:5"]);
}

#[test]
fn mistakes_are_shown_in_their_step() {
    for (steps, words) in [
        ("{ sort = 'stor' }", ["no column \"stor\"", "did you mean store"]),
        ("{ sort = 'store', descending = 'amount' }", ["not sorted by \"amount\"", "store"]),
        ("{ sort = 'store', top = 3 }", ["cannot both sort and top", "two steps"]),
        ("{ sort = 'store', many = true }", ["sort takes no many", "for example"]),
        ("{ pivot = 'month' }", ["pivot needs value", "for example"]),
        ("{ per = 'store' }", ["does not say what it does", "filter"]),
        ("{ group = 'store', values = { N = 'SUM([amont])' } }", ["amont", "amount"]),
        ("{ group = 'store', values = { store = 'COUNT()' } }", ["cannot be called \"store\"", "name"]),
    ] {
        failed(steps, "", &[("a.csv", SALES)]).exits(2, &words).exits(2, &["job.toml:5"]);
    }
}

#[test]
fn a_step_that_is_off_keeps_its_place_and_does_nothing() {
    let sandbox = sandbox("{ sort = 'gone', off = true }, { top = 2 }", "", &[("a.csv", SALES)]);
    let link = &plan_and_run(&sandbox, 0)["links"][0];
    assert_eq!(
        link["steps"],
        json!([{ "step": "sort", "in": 5, "out": 5 }, { "step": "top", "in": 5, "out": 2 }])
    );
    assert_eq!([&link["read"], &link["left_out"], &link["written"]], [5, 3, 2]);
    let said = sandbox.run(&["run", "job.toml", "--set", "output.if_exists=replace"]).ok().stdout;
    assert!(said.contains("5 read = 2 written + 3 left out + 0 rejected"), "{said}");
}

#[test]
fn bursts_are_sorted_each_by_itself_and_distinct_spans_them() {
    let (fetch, files) = ("fetch = { as = 'burst', unit = 3 }", [("a.csv", "n / 3 / 1 / 2 / 9 / 1 / 0 / 5")]);
    failed("{ sort = 'n' }", fetch, &files).exits(2, &["per_burst = true"]);
    failed("{ pivot = 'n', value = 'COUNT()' }", fetch, &files).exits(2, &["remove fetch"]);
    let sandbox = sandbox("{ distinct = 'n' }, { sort = 'n', per_burst = true }", fetch, &files);
    let done = plan_and_run(&sandbox, 0);
    assert_eq!(lines(&sandbox, "out.csv"), "n / 1 / 2 / 3 / 0 / 9 / 5");
    let waves = done["files"][0]["sheets"][0]["waves"].as_array().unwrap();
    assert_eq!(waves.iter().map(|wave| &wave["records"]).collect::<Vec<_>>(), [3, 2, 1]);
}

#[test]
fn groups_whose_values_outgrow_memory_keep_their_results_and_their_order() {
    let rows: Vec<String> = (0..30_300).map(|n| format!("k{},{}", n % 300, n / 300 + n % 300)).collect();
    let file = format!("key,n\n{}", rows.join("\n"));
    let step = "{ group = 'key', values = { middle = 'MEDIAN([n])', kinds = 'COUNTUNIQUE([n])' } }";
    let groups: Vec<String> = (0..300).map(|key| format!("k{key},{},101", key + 50)).collect();
    for memory in ["64M", "800K", "1K"] {
        let sandbox = sandbox(step, &format!("[workspace]\nstep_memory = '{memory}'"), &[("a.csv", &file)]);
        sandbox.run(&["run", "job.toml"]).ok();
        assert_eq!(
            lines(&sandbox, "out.csv"),
            format!("key,middle,kinds / {}", groups.join(" / ")),
            "{memory}"
        );
    }
}

#[test]
fn groups_that_outgrow_memory_again_within_a_partition_keep_their_order() {
    let key = |row: usize| row * 7919 % 3000;
    let rows: Vec<String> = (0..9000).map(|row| format!("k{},{row}", key(row))).collect();
    let step = "{ group = 'key', values = { sum = 'SUM([n])', last = 'LAST([n])' } }";
    let file = format!("key,n / {}", rows.join(" / "));
    let sandbox = sandbox(step, "[workspace]\nstep_memory = '1K'", &[("a.csv", &file)]);
    sandbox.run(&["run", "job.toml"]).ok();
    let groups: Vec<String> =
        (0..3000).map(|row| format!("k{},{},{}", key(row), 3 * row + 9000, row + 6000)).collect();
    assert_eq!(lines(&sandbox, "out.csv"), format!("key,sum,last / {}", groups.join(" / ")));
}

#[test]
fn a_comparison_of_texts_goes_by_the_order_of_a_sort() {
    let rows = "name,n / Zoe,1 / Øre,2 / a1,3 / a_1,4 / Łódź,5 / Paul,6";
    let sorted = "name,n / a_1,4 / a1,3 / Łódź,5 / Øre,2 / Paul,6 / Zoe,1";
    assert_eq!(shaped("{ sort = 'name' }, { check = '[name] > PREVIOUS([name])' }", rows), sorted);
}

#[test]
fn a_group_has_every_column_that_the_steps_before_it_name() {
    let rows = "shop,Kind,n,limit,share,unread / A,x,1,5,p,1 / A,y,2,5,q,2 / B,x,4,5,p,3 / B,x,9,5,q,4";
    let steps = "{ check = 'COUNT() = 2', per = 'share' }, { filter = '[n] < [LIMIT]' }, \
                 { add = 'all', formula = 'SUM([n])', per = 'kind' }";
    let group = format!("{steps}, {{ group = 'shop', values = {{ all = 'SUM([all])' }} }}");
    assert_eq!(shaped(&group, rows), "shop,all / A,7 / B,5");
    let pivot = "{ pivot = 'kind', by = 'shop', value = 'SUM([n])' }";
    assert_eq!(shaped(pivot, rows), "shop,x,y / A,1,2 / B,13,");

    // What one job has saved serves another that reads other columns.
    let sandbox = sandbox(&group, "work_area = 'reuse'", &[("a.csv", rows)]);
    sandbox.run(&["plan", "job.toml"]).ok();
    sandbox.run(&["run", "job.toml", "--set", "link.steps=[{ select = 'unread' }]"]).ok();
    assert_eq!(lines(&sandbox, "out.csv"), "unread / 1 / 2 / 3 / 4");
}

#[test]
fn a_list_of_columns_has_every_value_that_it_and_the_steps_before_it_name() {
    let rows = "shop,Kind,n,limit / A,x,1,5 / B,y,9,5";
    let filter = "{ filter = '[n] < [LIMIT]' }";
    for (list, expected) in [
        ("['kind']", "kind / x"),
        ("[{ name = 'store', column = 'SHOP' }]", "store / A"),
        ("[{ name = 'second', column = 2 }]", "second / x"),
        ("['n', '*']", "n,shop,Kind,limit / 1,A,x,5"),
    ] {
        assert_eq!(shaped(&format!("{filter}, {{ select = {list} }}"), rows), expected, "{list}");
    }

    let files = [("a.csv", rows), ("kinds.csv", "kind,label / x,Ex / y,Why")];
    let columns = "columns = ['n', { name = 'label', lookup = 'kinds', on = 'kind' }]";
    let sandbox = sandbox("", &format!("{columns}\n[[link]]\nsource = 'kinds.csv'\nkey = 'kind'"), &files);
    plan_and_run(&sandbox, 0);
    assert_eq!(lines(&sandbox, "out.csv"), "n,label / 1,Ex / 9,Why");
}

#[test]
fn aggregates_take_quotients_unrounded() {
    let values = "sum = 'SUM([a] / 3)', most = 'MAX([a] / 3) * 3', middle = 'MEDIAN([a] / 3)'";
    let group = format!("{{ group = 'k', values = {{ {values} }} }}");
    assert_eq!(shaped(&group, "k,a / x,1 / x,1 / x,1"), "k,sum,most,middle / x,1,1,0.333333333333333");
    let running = "{ add = 'so_far', formula = 'RUNNING([a] / 3)' }";
    assert_eq!(
        shaped(running, "a / 1 / 1 / 1"),
        "a,so_far / 1,0.333333333333333 / 1,0.666666666666667 / 1,1"
    );
}
