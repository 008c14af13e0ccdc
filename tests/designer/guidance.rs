//! The next step is at hand: offers, likely choices, and messages that can be read whole.

use super::*;

#[test]
fn a_param_that_a_path_uses_is_given_its_value_there() {
    let sandbox = month_end();
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.find("output.path").press("enter").enter("out/{month}.xlsx").shows(&["give the param month"]);
    designer.press("down enter").enter("may").holds(&["month = \"may\""]).shows(&["▸ Write to", "may.xlsx"]);
}

#[test]
fn a_key_cuts_the_other_links_in_step() {
    let sandbox = Sandbox::with(&[
        ("heads.csv", "day,n\nmon,1\ntue,2\n"),
        ("lines.csv", "day,n\nmon,1\nmon,2\ntue,3\n"),
        ("notes.csv", "text,n\nhello,1\n"),
    ]);
    let mut designer = open(&sandbox, &["heads.csv", "lines.csv", "notes.csv"]);
    designer.press("1 down down down enter end enter").enter("day").shows(&["cut lines in the same way"]);
    let job = designer.press("down enter").job_text();
    assert_eq!(job.matches(r#"waves = { mode = "key-change", column = "day" }"#).count(), 2, "{job}");
}

#[test]
fn a_lookup_starts_on_the_column_that_holds_its_keys() {
    let sandbox = month_end();
    sandbox.write("offices.csv", "area,office\nNorth,Leeds\nSouth,Exeter\n");
    let mut designer = open(&sandbox, &["orders.csv", "offices.csv"]);
    designer.find("offices link.key").press("enter enter");
    designer.find("orders Columns").press("a").enter("offices.office").press("enter");
    designer.holds(&[r#"on = "region""#]).shows(&["more settings"]);
}

#[test]
fn a_wrong_encoding_leads_to_its_setting_first() {
    let sandbox = Sandbox::default();
    for name in ["lists/a.csv", "lists/b.csv"] {
        sandbox.write(name, b"item;size\nGr\xf6\xdfe;2\n");
    }
    let mut designer = open(&sandbox, &["lists/*.csv"]);
    designer.press("n enter enter").holds(&[r#"encoding = "windows-1252""#]).shows(&["Größe"]);
}

#[test]
fn a_folder_s_files_are_offered_as_one_table() {
    let sandbox = Sandbox::with(&[
        ("sales/a.csv", "n\n1\n"),
        ("sales/b.csv", "n\n2\n"),
        ("sales/c.json", "[]"),
        ("out/old.csv", ""),
    ]);
    let mut designer = open(&sandbox, &[]);
    designer.press("enter").shows(&["all 2 files as one table"]).press("enter");
    designer.holds(&[r#"source = "sales/*.csv""#]).shows(&["2 rows"]);
}

#[test]
fn a_long_warning_is_spelt_out_under_the_list() {
    let sandbox = Sandbox::with(&[("the-days-of-the-year-so-far.csv", "day,n\n03/04/2025,1\n")]);
    open(&sandbox, &["the-days-of-the-year-so-far.csv"]).press("p").shows(&["date_order"]);
}

#[test]
fn an_array_field_writes_the_record_s_own_columns_once_they_are_kept() {
    let record = r#"{"site":"S1","rows":[{"fieldNames":["sku","qty"],"fieldValues":["A",2]}]}"#;
    let sandbox = Sandbox::with(&[("counts.jsonl", record)]);
    let mut designer = open(&sandbox, &["counts.jsonl"]);
    designer.find("array_field").press("enter enter").holds(&[r#"array_field = "rows""#]);
    designer
        .find("Columns")
        .shows(&["[x] qty", "[ ] site", "2 of 4 columns"])
        .press("down down space r enter");
    let row: Vec<String> =
        sandbox.workbook("out/counts.xlsx")[0].1[1].iter().map(ToString::to_string).collect();
    assert_eq!(row, ["A", "2", "S1"]);
}

#[test]
fn a_run_names_its_real_files_and_counts_rows_as_the_plan_did() {
    let job = "[output]\npath = 'out/pack.xlsx'\npartition_by = 'region'\n\
        [[link]]\nsource = 'orders.csv'\n[[link]]\nsource = 'rates.csv'\nrepeat = true\n";
    let sandbox = month_end();
    sandbox.write("job.toml", job);
    sandbox.write("rates.csv", "rate\n19\n7\n");
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.press("r").shows(&["Writes 108 rows to 4 workbooks", "out/North/pack.xlsx, …"]);
    designer.press("enter").shows(&["Wrote 108 rows to 4 files", "✓ South/pack.xlsx", "· see out\n"]);
}

#[test]
fn a_very_wide_table_is_sampled_in_fewer_rows() {
    let line = |cell: fn(usize) -> String| (0..600).map(cell).collect::<Vec<_>>().join(",") + "\n";
    let table = line(|column| format!("c{column}")) + &line(|_| "7".into()).repeat(4_500);
    let sandbox = Sandbox::with(&[("wide.csv", &table)]);
    let mut designer = open(&sandbox, &["wide.csv"]);
    designer.only = Some(&["rows"]);
    designer.press("end").shows(&["row 4501"]);
    let screen = designer.press("1 down down down enter down down enter enter").screen();
    let sampled = screen.split("of the first ").nth(1).and_then(|rest| rest.split(' ').next());
    assert!(sampled.is_some_and(|rows| ("1,666".."4,000").contains(&rows)), "{screen}");
}

#[test]
fn a_password_field_says_what_it_takes_until_its_variable_is_set() {
    let sandbox = month_end();
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.find("output.password_env").shows(&["Encrypting the workbooks", "never the secret"]);
    designer.press("enter").enter("CARGO_PKG_NAME").shows(&["CARGO_PKG_NAME  ✓ set"]);
    assert!(!designer.screen().contains("never the secret"));
}

#[test]
fn a_run_s_summary_counts_rejected_files() {
    let job = "output.path = 'out.csv'\n[[link]]\nsource = '*.xlsx'\non_error = 'reject'\n";
    let sandbox = Sandbox::with(&[("job.toml", job), ("b.xlsx", "not a workbook")]);
    sandbox.write("a.xlsx", range_picker::PAYROLL);
    open(&sandbox, &["job.toml"]).press("r enter").shows(&["+ 0 rejected, and 1 file rejected whole"]);
}

#[test]
fn the_plan_s_title_drops_whole_figures_to_fit() {
    let sandbox = month_end();
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.size = (60, 16);
    designer.press("3").shows(&["3 workbooks · 3 waves · 250 rows · 65 per sheet ─"]);
}

#[test]
fn amounts_that_lose_their_currency_lead_to_their_type() {
    let job = "output.path = 'out.csv'\n[[link]]\nsource = 'a.csv'\n";
    let sandbox = Sandbox::with(&[("job.toml", job), ("a.csv", "Nr;Preis\n1;1.234,50 €\n2;7,00 €\n")]);
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.find("Columns").shows(&["Preis   number"]).press("p").enter("currency").press("enter");
    designer.enter("decimal").press("r enter");
    assert_eq!(Vec::from_iter(sandbox.read("out.csv").lines()), ["Nr,Preis", "1,1234.50", "2,7.00"]);
}
