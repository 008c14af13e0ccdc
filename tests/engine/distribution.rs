//! How rows fill sheets and workbooks.

use crate::*;

fn numbers(count: usize) -> String {
    (1..=count).fold("n\n".to_owned(), |text, number| text + &format!("{number}\n"))
}

/// Runs a sample job at full size, and gives its plan and the rows on each sheet of its files.
fn sample(name: &str) -> (Vec<String>, Vec<Vec<usize>>) {
    let sandbox = Sandbox::default();
    sandbox.copy_samples("");
    std::fs::rename(sandbox.path(name), sandbox.path("job.toml")).unwrap();
    let done = plan_and_run(&sandbox, 0);
    let paths = done["files"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap());
    let rows = |path| {
        (1..=2)
            .map(|sheet| {
                sandbox.part(path, &format!("xl/worksheets/sheet{sheet}.xml")).matches("<row ").count()
            })
            .collect()
    };
    (table(&done), paths.map(rows).collect())
}

#[test]
fn one_wave_fills_each_sheet_in_turn() {
    let (plan, rows) = sample("single-wave.toml");
    assert_eq!(
        plan,
        [
            "out/single-wave/Workbook001.xlsx Sheet1=w1:65536 Sheet2=w1:65536",
            "out/single-wave/Workbook002.xlsx Sheet1=w1:34464 Sheet2=w1:65536",
            "out/single-wave/Workbook003.xlsx Sheet1= Sheet2=w1:18928",
        ]
    );
    assert_eq!(rows, [[65_536, 65_536], [34_464, 65_536], [0, 18_928]]);
}

#[test]
fn a_later_wave_never_goes_back() {
    let (plan, rows) = sample("month-end.toml");
    assert_eq!(
        plan,
        [
            "out/month-end/Workbook001.xlsx Sheet1=w1:65536 Sheet2=w1:50000",
            "out/month-end/Workbook002.xlsx Sheet1=w1:24464+w2:5000 Sheet2=w2:65536",
            "out/month-end/Workbook003.xlsx Sheet1=w3:5000 Sheet2=w2:24464+w3:10000",
        ]
    );
    assert_eq!(
        rows,
        [[65_536, 50_000], [29_464, 65_536], [5_000, 34_464]].map(|book| book.map(|records| records + 1))
    );
}

fn planned(output: &str, link: &str, rows: usize) -> Vec<String> {
    let job = job("w{n}.xlsx", &format!("{output}\n[[link]]\nsource = 'a.csv'\nsheet = 'S'\n{link}"));
    table(&plan_and_run(&sandbox(&job, &[("a.csv", &numbers(rows))]), 0))
}

#[test]
fn no_workbook_is_made_without_a_record_for_it() {
    assert_eq!(
        planned("max_records = 2", "", 5),
        ["w001.xlsx S=w1:2", "w002.xlsx S=w1:2", "w003.xlsx S=w1:1"]
    );
    assert_eq!(planned("max_records = 2", "", 4), ["w001.xlsx S=w1:2", "w002.xlsx S=w1:2"]);
    assert_eq!(
        planned("split = 'every-wave'", "waves = { count = 2 }", 4),
        ["w001.xlsx S=w1:2", "w002.xlsx S=w2:2"]
    );
}

#[test]
fn no_records_give_one_workbook_of_headers_and_a_warning() {
    let sandbox = sandbox(&job("out", "max_records = 2\n[[link]]\nsource = 'a.csv'"), &[("a.csv", "n,m\n")]);
    assert_eq!(warnings(&plan_and_run(&sandbox, 0)), ["no-records - 1"]);
    assert_eq!(sandbox.files("out"), ["Workbook001.xlsx"]);
    assert_eq!(sheets(&sandbox, "out/Workbook001.xlsx"), ["Sheet1: n,m"]);
}

#[test]
fn between_waves_cuts_only_a_wave_that_fits_nowhere() {
    let whole = "max_records = 5\nsplit = 'between-waves'";
    assert_eq!(
        planned(whole, "waves = { count = 2 }", 7),
        ["w001.xlsx S=w1:2+w2:2", "w002.xlsx S=w3:2+w4:1"]
    );
    assert_eq!(
        planned(whole, "waves = { count = 6 }", 12),
        ["w001.xlsx S=w1:5", "w002.xlsx S=w1:1", "w003.xlsx S=w2:5", "w004.xlsx S=w2:1"]
    );
}

#[test]
fn rows_can_overflow_to_further_sheets() {
    assert_eq!(
        planned("max_records = 2\noverflow = 'sheet'", "", 5),
        ["w001.xlsx S=w1:2 S (2)=w1:2 S (3)=w1:1"]
    );
}

#[test]
fn the_plan_says_why_each_file_starts_and_ends() {
    let job = job("r.xlsx", "max_records = 4\n[[link]]\nsource = 'a.csv'\nwaves = { count = 3 }");
    let plan = sandbox(&job, &[("a.csv", &numbers(6))]).run(&["plan", "job.toml", "--json"]).ok().json();
    let why = "Sheet1 of r.xlsx is full; wave 2 has 2 more rows of a";
    assert_eq!([&plan["files"][0]["closed"], &plan["files"][1]["opened"]], [why, why]);
    assert_eq!(plan["files"][1]["path"], "r-002.xlsx");
    assert_eq!(plan["files"][1]["sheets"][0]["span"], serde_json::json!([5, 6]));
}

#[test]
fn every_workbook_has_the_same_header_formats_and_widths() {
    let job = job("w{n}.xlsx", "max_records = 1\n[[link]]\nsource = 'a.csv'\n[[link]]\nsource = 'b.csv'");
    let sandbox =
        sandbox(&job, &[("a.csv", "d\n2024-01-31\n2024-02-29\n"), ("b.csv", "note\nquite a long note\n")]);
    plan_and_run(&sandbox, 0);
    let part = |book: &str, sheet: &str| sandbox.part(book, &format!("xl/worksheets/{sheet}.xml"));
    assert_eq!(part("w001.xlsx", "sheet1").replace("45322", "45351"), part("w002.xlsx", "sheet1"));
    let head = |book| {
        part(book, "sheet2").split_once("<cols>").unwrap().1.split_once("</row>").unwrap().0.to_owned()
    };
    assert_eq!(head("w001.xlsx"), head("w002.xlsx"));
    assert_eq!(sheets(&sandbox, "w002.xlsx")[1], "Sheet2: note");
}

#[test]
fn threads_and_bursts_do_not_change_the_bytes() {
    let rows: String = (0..20_000)
        .map(|n| format!("{n},part {},{}.25,some text to fill a piece {n}\n", n * 7 % 3, n % 977))
        .collect();
    let job = job(
        "out",
        "partition_by = 'p'\nif_exists = 'replace'\nmax_records = 6000\n[[link]]\nsource = 'a.csv'",
    );
    let sandbox = sandbox(&job, &[("a.csv", &format!("n,p,x,t\n{rows}"))]);
    let bytes = |args: &[&str]| {
        sandbox.run(&[&["run", "job.toml"], args].concat()).ok();
        sandbox.files("out").iter().map(|file| sandbox.bytes(&format!("out/{file}"))).collect::<Vec<_>>()
    };
    let one = bytes(&["--threads", "1"]);
    assert_eq!(one.len(), 6);
    assert!(one == bytes(&["--threads", "8"]));
    assert!(one == bytes(&["--set", "link.a.fetch.as=burst", "--set", "link.a.fetch.unit=777"]));
}
