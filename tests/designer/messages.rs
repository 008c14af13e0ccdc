//! Lists, names and messages say what is so, in words that tell things apart.

use super::*;

fn job(output: &str, link: &str) -> String {
    format!("[output]\npath = \"out/o.xlsx\"\n{output}\n[[link]]\n{link}\n")
}

fn on_payroll(keys: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[("job.toml", &job("", &format!("source = \"payroll.xlsx\"\n{keys}")))]);
    sandbox.write("payroll.xlsx", range_picker::PAYROLL);
    sandbox
}

#[test]
fn the_picker_for_one_cell_opens_on_that_cell() {
    for (cell, by_address) in [("B2", "enter down enter"), ("Teams!B3", "enter")] {
        let sandbox = on_payroll(&format!("columns = [{{ name = \"x\", cell = \"{cell}\" }}]"));
        let mut designer = open(&sandbox, &["job.toml"]);
        designer.find("Columns").press("enter");
        while !designer.screen().contains(" link.columns.cell ") {
            designer.press("down");
        }
        designer
            .press("enter")
            .shows(&["on every row", cell])
            .press(by_address)
            .holds(&[&format!("cell = \"{cell}\"")]);
    }
}

#[test]
fn the_palette_offers_nothing_for_a_word_that_it_lacks() {
    let mut designer = open(&month_end(), &["job.toml"]);
    designer.press(":").write("jinx").shows(&["Nothing matches."]);
    designer.press("esc :").write("rest").shows(&["Nothing matches."]);
}

#[test]
fn a_header_has_one_wording_and_none_comes_before_two_rows() {
    let sandbox = on_payroll("");
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.find("Cells").press("enter").shows(&["1 header row"]);
    designer.press("H").shows(&["no header"]).press("H").shows(&["2 header rows"]).press("enter");
    designer.find("link.header").shows(&["2 header rows"]);
    designer.press("enter").shows(&["1 header row", "no header", "▸ 2 header rows"]);
    designer.press("up enter").holds(&["header = false"]).shows(&["no header"]);
}

#[test]
fn files_of_one_name_in_several_folders_are_listed_by_their_paths() {
    let job = job("partition_by = \"region\"\nif_exists = \"replace\"", "source = \"orders.csv\"");
    let sandbox = Sandbox::with(&[("job.toml", &job), ("orders.csv", &table(&[2]))]);
    open(&sandbox, &["job.toml"]).press("r enter r").shows(&["replaces 2 files: out/North/", "out/South/"]);
}

#[test]
fn jobs_have_names_that_tell_them_apart() {
    let (rows, job) = (table(&[2]), job("", "source = \"../a.csv\""));
    let sandbox = Sandbox::with(&[
        ("a.csv", &rows),
        ("in/a.csv", &rows),
        ("north/job.toml", &job),
        ("south/job.toml", &job),
    ]);
    open(&sandbox, &["in/*.csv"]).shows(&["work-in.toml"]);
    open(&sandbox, &["*.csv"]).shows(&["work.toml"]);
    sandbox.run(&["run", "north/job.toml", "south/job.toml"]).ok();
    open(&sandbox, &[]).press("M").shows(&["north/job", "south/job"]);
}

#[test]
fn a_mistake_is_told_by_its_cause_and_its_likely_cure() {
    let sandbox = Sandbox::with(&[("a.csv", "id\n1\n"), ("b.csv", "id\n2\n")]);
    sandbox
        .run(&["validate", "job.toml"])
        .exits(2, &["no command or file called validate", "sheetwave plan JOB"]);
    sandbox.run(&["frobnicate", "job.toml"]).exits(2, &["the commands are: plan, run"]);
    let refused = |output: &str, link: &str, words: &[&str]| {
        sandbox.write("job.toml", job(output, &format!("source = \"*.csv\"\n{link}")));
        let outcome = sandbox.run(&["plan", "job.toml"]).exits(2, words);
        assert!(
            !outcome.stderr.contains(" more") && !outcome.stderr.contains("there are: n\n"),
            "{outcome:?}"
        );
    };
    refused("date_order = \"dmy\"", "", &["[output] has no such setting"]);
    refused("", "sheet_name = \"x\"", &["did you mean sheet"]);
    refused("", "zzz = 1", &["the keys here are: name, source", "security"]);
    sandbox.write("job.toml", "[output]\npath = \"{month}.xlsx\"\n[[link]]\nsource = \"a.csv\"\n");
    let outcome = sandbox.run(&["plan", "job.toml"]).exits(2, &["{month}", "[params]"]);
    assert!(!outcome.stderr.contains("there are: n"), "{outcome:?}");
}
