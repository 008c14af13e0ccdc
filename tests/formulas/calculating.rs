//! `filter`, `add` and `check`.

use std::fmt::Write;

use crate::{SALES, last_column, refused, sandbox, shaped};

#[test]
fn a_filter_keeps_rows_and_may_look_at_all_of_them() {
    let north = shaped(SALES, r#"{ filter = 'AND([Store] = "north", [day] > "2027-01-04")' }"#);
    assert_eq!(north, "store,day,quantity,price\nNorth,2027-01-06,4,12.25\n");
    assert_eq!(last_column(&shaped(SALES, "{ filter = '[price] < AVERAGE([price])' }")), ["9.50", "12.25"]);
}

#[test]
fn a_column_is_added_or_replaced_in_place() {
    let steps =
        "{ add = 'total', formula = '[quantity] * [price]' }, { add = 'day', formula = 'EOMONTH([day], 1)' }";
    assert_eq!(shaped(SALES, steps).lines().nth(1), Some("North,2027-02-28,2,9.50,19.00"));
}

#[test]
fn a_double_stays_one_from_step_to_step() {
    let steps = "{ add = 'third', formula = '[x] / 3' }, { sort = 'third' }, { add = 'whole', formula = '[third] * 3' }";
    assert_eq!(shaped("x\n1\n", steps), "x,third,whole\n1,0.333333333333333,1\n");
}

#[test]
fn functions_over_rows_span_the_table_or_each_per() {
    for (formula, per, expected) in [
        ("[quantity] / SUM([quantity])", "['store']", ["0.333333333333333", "1", "0.666666666666667"]),
        ("RUNNING([price])", "[]", ["9.50", "29.50", "41.75"]),
        ("[day] - COALESCE(PREVIOUS([day]), [day])", "'store'", ["0", "0", "2"]),
        ("RANK([price]) * 10 + ROW()", "'store'", ["21", "11", "12"]),
    ] {
        let step = format!("{{ add = 'x', formula = '{formula}', per = {per} }}");
        assert_eq!(last_column(&shaped(SALES, &step)), expected, "{formula}");
    }
}

#[test]
fn running_totals_span_bursts_unless_they_are_per_burst() {
    let link =
        |step: &str| format!("fetch = {{ as = 'burst', unit = 2 }}\nsteps = [{{ add = 'x', {step} }}]");
    for (step, expected) in [
        ("formula = 'RUNNING([quantity])'", ["2", "3", "7"]),
        ("formula = 'RUNNING([quantity])', per_burst = true", ["2", "3", "4"]),
        ("formula = 'SUM([quantity])', per_burst = true", ["3", "3", "4"]),
    ] {
        let sandbox = sandbox(SALES, &link(step));
        sandbox.run(&["run", "job.toml"]).ok();
        assert_eq!(last_column(&sandbox.read("out.csv")), expected, "{step}");
    }
    sandbox(SALES, &link("formula = 'SUM([quantity])'"))
        .run(&["plan", "job.toml"])
        .exits(2, &["per_burst = true"]);
}

#[test]
fn results_do_not_depend_on_threads_or_on_memory() {
    let mut csv = "key,cents\n".to_owned();
    (0..40_000).for_each(|row| writeln!(csv, "{},{}.{:02}", row * 7 % 9001, row % 977, row % 100).unwrap());
    let steps = "steps = [{ add = 'a', formula = 'SUM([cents] / 7) + RANK([cents])', per = 'key' },
        { add = 'b', formula = 'RUNNING([cents])', per = 'key' }, { add = 'c', formula = 'SUM([cents])' }]";
    let run = |threads: &str, memory: &str| {
        let sandbox = sandbox(&csv, &format!("{steps}\n[workspace]\nstep_memory = '{memory}'"));
        assert!(
            sandbox
                .command(&["run", "job.toml"])
                .env("RAYON_NUM_THREADS", threads)
                .output()
                .unwrap()
                .status
                .success()
        );
        sandbox.read("out.csv")
    };
    let one = run("1", "64M");
    assert!(one == run("8", "64K"));
    let cents: u64 = (0..40_000).map(|row| row % 977 * 100 + row % 100).sum();
    assert!(one.ends_with(&format!(",{}.{:02}\n", cents / 100, cents % 100)));
}

#[test]
fn a_failure_names_its_cell_or_rejects_its_row() {
    let csv = "a,b\n1,2\n3,0\n5,4\n";
    let steps = "{ sort = 'b' }, { add = 'c', formula = '[a] / [b]' }";
    refused(csv, steps).exits(1, &["in.csv, row 3, column b", "#DIV/0!", "IFERROR"]);
    let sandbox = sandbox(csv, &format!("on_error = 'reject'\nsteps = [{steps}]"));
    sandbox.run(&["run", "job.toml"]).exits(3, &[]);
    assert_eq!(sandbox.read("out.csv"), "a,b,c\n1,2,0.5\n5,4,1.25\n");
    assert!(sandbox.read("out-rejects.csv").contains("#DIV/0!"));
}

#[test]
fn text_is_read_as_its_own_file_spells_numbers() {
    let csv = "price;note\n1,50;1.234 kg\n";
    let step = r#"{ add = 'kg', formula = 'VALUE(TEXTBEFORE([note], " "))' }"#;
    assert_eq!(last_column(&shaped(csv, step)), ["1234"]);
    refused("id,note\n1,1.234 kg\n", &step.replace("[note]", r#"SUBSTITUTE([note], ".", ",")"#))
        .exits(1, &["set decimal"]);
}

#[test]
fn placeholders_are_empty_and_counted() {
    let sandbox =
        sandbox("id,x\n1,1.5\n2,N/A\n3,2.5\n4,-\n", "steps = [{ add = 'y', formula = 'AVERAGE([x])' }]");
    let done = sandbox.run(&["run", "job.toml", "--json"]).ok().json();
    assert_eq!(last_column(&sandbox.read("out.csv")), ["2"; 4]);
    let warning = done["warnings"].as_array().unwrap().iter().find(|it| it["code"] == "placeholder").unwrap();
    assert_eq!((&warning["column"], &warning["row"], &warning["count"]), (&"x".into(), &3.into(), &2.into()));
}

#[test]
fn a_declared_type_never_rounds() {
    assert_eq!(
        last_column(&shaped("x\n2\n", "{ add = 'y', formula = '[x] * 1.5', type = 'integer' }")),
        ["3"]
    );
    refused("x\n1\n", "{ add = 'y', formula = '[x] * 1.5', type = 'integer' }")
        .exits(1, &["row 2", "not an integer"]);
}

#[test]
fn a_mistake_is_marked_at_its_character_in_the_job() {
    let outcome = refused(SALES, "{ filter = '[quantity] > [prise]' }")
        .exits(2, &["did you mean price?", "job.toml:5:35"]);
    assert!(outcome.stderr.contains(" ^^^^^^^\n"), "{}", outcome.stderr);
    // These are found before any source is opened.
    for (step, words) in [
        (r#"{ filter = "AND([a] = \"x\", ROUNDD(1))" }"#, ["nearest name is ROUND", "job.toml:5:39"]),
        ("{ add = 'x', formula = '[a] * rate' }", ["there is no param rate", "job.toml:5:40"]),
        ("{ group = [], values = { x = 'SUM([a]' } }", ["ends where a comma or )", "job.toml:5:47"]),
    ] {
        let sandbox = sandbox("", &format!("steps = [{step}]"));
        std::fs::remove_file(sandbox.path("in.csv")).unwrap();
        sandbox.run(&["plan", "job.toml"]).exits(2, &words);
    }
}

#[test]
fn a_check_of_rows_fails_or_rejects() {
    let step = "{ check = '[price] < 15', message = 'too dear' }";
    refused(SALES, step).exits(1, &["row 3, column price", r#"too dear: price is "20.00""#]);
    let sandbox = sandbox(SALES, &format!("on_error = 'reject'\nsteps = [{step}]"));
    sandbox.run(&["run", "job.toml"]).exits(3, &[]);
    assert_eq!(last_column(&sandbox.read("out.csv")), ["9.50", "12.25"]);
}

#[test]
fn a_check_of_groups_stops_the_run_and_shows_the_figures() {
    let ledger = "doc,debit,credit\nA,10.10,\nA,,10.10\nB,5,\nB,,4.99\n";
    let step = "{ check = 'SUM([debit]) = SUM([credit])', per = 'doc' }";
    let sandbox = sandbox(ledger, &format!("on_error = 'reject'\nsteps = [{step}]"));
    sandbox
        .run(&["run", "job.toml"])
        .exits(1, &[r#"doc is "B", SUM([debit]) is "5", SUM([credit]) is "4.99""#]);
    assert_eq!(sandbox.files(""), ["in.csv", "job.toml"]);
    assert_eq!(shaped(SALES, "{ check = 'COUNT() = 3' }"), SALES);
    let emptied = "{ filter = 'FALSE' }, { check = 'COUNT() > 0', message = 'no sales' }";
    refused(SALES, emptied).exits(1, &[r#"no sales: COUNT() is "0""#]);
    refused("", "{ check = 'COUNT() > 0', message = 'no sales' }").exits(1, &["no sales"]);
}

#[test]
fn a_live_formula_needs_its_columns_unchanged_and_functions_that_excel_has() {
    let live = "{ add = 'total', formula = '[quantity] * [price]', live = true }";
    for later in [
        "{ drop = 'price' }",
        "{ add = 'price', formula = '0' }",
        "{ select = ['total', 'quantity', { name = 'price', type = 'text' }] }",
        "{ fill_down = 'price' }",
        "{ split = 'price', at = '.' }",
    ] {
        refused(SALES, &format!("{live}, {later}")).exits(2, &["the live column total reads price"]);
    }
    refused(SALES, "{ add = 'price', formula = '[price] * 2', live = true }").exits(2, &["reads price"]);
    refused(SALES, "{ add = 'x', formula = 'IN([price], 1)', live = true }")
        .exits(2, &["IN, which Excel lacks"]);
    refused(SALES, "{ add = 'x', formula = 'SUM([price])', live = true }").exits(2, &["cannot be live"]);
}
