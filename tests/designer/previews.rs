//! The Data and Plan screens on real rows, and what a preview must never touch.

use super::*;

#[test]
fn enter_on_the_plan_shows_the_rows_of_that_sheet() {
    let sandbox = month_end();
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.press("3 down right enter").shows(&[
        "out/Workbook002.xlsx › Sheet2",
        "wave 2",
        "id = 51 ",
        "65 rows",
    ]);
    designer.press("end").shows(&["id = 115 "]).press("esc").shows(&["Why Workbook002.xlsx?"]);
}

#[test]
fn every_row_of_a_long_table_can_be_reached() {
    let sandbox = Sandbox::with(&[("long.csv", &table(&[14_000, 1]))]);
    let mut designer = open(&sandbox, &["long.csv"]);
    designer.press("/").enter("13999").shows(&["id = 13999 "]).press("g").enter("2").shows(&["id = 2 "]);
    designer
        .press("N")
        .shows(&["id = 13999 "])
        .press("home")
        .shows(&["id = 1 "])
        .press("end")
        .shows(&["id = 14001 "]);
    designer.press("/").enter("absent").shows(&["no cell holds \"absent\""]);
}

#[test]
fn a_reject_leads_to_its_row_and_cell() {
    let job = "[output]\npath = \"out.xlsx\"\n[[link]]\nsource = \"a.csv\"\non_error = \"reject\"\ncolumns = [\"*\", { name = \"amount\", type = \"number\" }]\n";
    let sandbox = Sandbox::with(&[
        ("job.toml", job),
        ("a.csv", &table(&[80]).replace("\n61,North,2027-01-05,120.50", "\n61,North,2027-01-05,n/a")),
    ]);
    let mut designer = open(&sandbox, &["job.toml"]);
    designer
        .shows(&["1 rejected row"])
        .press("p")
        .enter("row 62")
        .shows(&["[2 Data]", "rejected:"])
        .press("y");
    assert_eq!(designer.clipboard, "n/a");
}

#[test]
fn a_row_that_stops_the_job_is_shown_among_the_others() {
    let sandbox = Sandbox::with(&[("a.csv", "id,name\n1,one\n2,two,extra\n3,three\n")]);
    let mut designer = open(&sandbox, &["a.csv"]);
    designer.shows(&["three", "1 problem"]).press("n enter").shows(&["a.csv, row 3"]).press("right y");
    assert_eq!(designer.clipboard, "two");
    designer.press("esc n down enter").holds(&[r#"on_error = "reject""#]).shows(&["1 rejected row"]);
}

#[test]
fn an_ambiguity_is_settled_with_one_choice() {
    let sandbox = Sandbox::with(&[("days.csv", "day,n\n03/04/2025,1\n05/06/2025,2\n")]);
    let mut designer = open(&sandbox, &["days.csv"]);
    designer
        .press("p enter")
        .shows(&["Day first"])
        .press("enter")
        .holds(&[r#"date_order = "dmy""#])
        .shows(&["2025-04-03"]);
}

#[test]
fn standard_input_is_never_previewed() {
    let sandbox = Sandbox::with(&[("job.toml", "[output]\npath = \"out.xlsx\"\n[[link]]\nsource = \"-\"\n")]);
    open(&sandbox, &["job.toml"])
        .shows(&["reads a pipe"])
        .press("2")
        .shows(&["reads a pipe"])
        .press("3")
        .shows(&["reads a pipe"]);
}

#[test]
fn nothing_is_read_while_a_url_or_a_query_is_typed() {
    let sandbox = month_end();
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.only = Some(&["tables"]);
    let mut reads_while = |act: fn(&mut Headless) -> &mut Headless| {
        designer.asked.clear();
        act(&mut designer).asked.iter().filter(|&&slot| slot != "files").count()
    };
    assert_eq!(reads_while(|designer| designer.press("a").write("sqlite://shop.db")), 0);
    reads_while(|designer| designer.press("enter"));
    assert_eq!(reads_while(|designer| designer.write("select 1")), 0);
    assert_ne!(reads_while(|designer| designer.press("enter")), 0);
    reads_while(|designer| designer.press("esc esc esc"));
    assert_eq!(
        reads_while(|designer| designer.find("output.path").press("enter").write("s3://bucket/a.xlsx")),
        0
    );
}

#[test]
fn ten_thousand_files_and_as_many_waves_can_be_browsed() {
    let job =
        "[output]\npath = \"out\"\nmax_records = 1\n[[link]]\nsource = \"a.csv\"\nwaves = { count = 1 }\n";
    let sandbox = Sandbox::with(&[("job.toml", job), ("a.csv", &table(&[10_000]))]);
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.press("3 end").shows(&["10,000 workbooks", "Why Workbook10000.xlsx?"]);
    designer.press("/").paste("Workbook4321").press("enter").shows(&["a rows 4,321 to 4,321"]);
    designer.press("w /").enter("777").shows(&["Wave 777", "1 row to Sheet1 of out/Workbook777.xlsx"]);
}

/// The record of each output file.
fn written(sandbox: &Sandbox) -> Vec<String> {
    let files = sandbox.files("out").into_iter().filter(|name| name.starts_with('p'));
    let mut records: Vec<String> =
        files.map(|name| sandbox.read(&format!("out/{name}")).lines().last().unwrap().to_owned()).collect();
    records.sort();
    records
}

/// A job that has written five files, open in the designer.
fn after_five_files() -> (Sandbox, Headless) {
    let job = "[output]\npath = 'out/p{n}.csv'\nmax_records = 1\nif_exists = 'replace'\n[[link]]\nsource = 'a.csv'\n";
    let sandbox = Sandbox::with(&[("job.toml", job), ("a.csv", "id\n1\n2\n3\n4\n5\n")]);
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.press("r enter").shows(&["done"]).press("1");
    (sandbox, designer)
}

#[test]
fn the_question_before_a_run_is_about_the_source_as_it_is_now() {
    let (sandbox, mut designer) = after_five_files();
    sandbox.write("a.csv", "id\n9\n");
    designer.press("r").shows(&["Writes 1 row", "replaces 1 file", "removes 4 files"]);
}

#[test]
fn nothing_is_published_if_the_source_shrinks_after_the_question() {
    let (sandbox, mut designer) = after_five_files();
    designer.press("r").shows(&["replaces 5 files"]);
    sandbox.write("a.csv", "id\n9\n");
    designer.press("enter").shows(&["failed"]);
    assert_eq!(written(&sandbox), ["1", "2", "3", "4", "5"]);
    designer.press("r").shows(&["removes 4 files"]).press("enter").shows(&["done"]);
    assert_eq!(written(&sandbox), ["9"]);
}

#[test]
fn a_run_that_could_replace_files_waits_for_its_plan() {
    let (_sandbox, mut designer) = after_five_files();
    designer.only = Some(&["run"]);
    designer.asked.clear();
    designer.press("r").shows(&["Counting the rows"]).press("enter").shows(&["Counting the rows"]);
    assert!(!designer.asked.contains(&"run"));
}
