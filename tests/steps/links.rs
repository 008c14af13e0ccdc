//! Links that take their rows from other links.

use sheetwave::engine::Sampler;

use crate::common::Sandbox;
use crate::{lines, plan_and_run};

const SALES: &str = "region,store,amount\nNorth,Mill,1\nSouth,Dock,2\nNorth,Yard,3\nNorth,Mill,4\n";

fn sandbox(job: &str) -> Sandbox {
    Sandbox::with(&[("job.toml", job), ("sales.csv", SALES), ("more.csv", "amount,note\n9,late\n")])
}

fn sheets(sandbox: &Sandbox, path: &str) -> Vec<String> {
    let row = |row: &Vec<calamine::Data>| row.iter().map(ToString::to_string).collect::<Vec<_>>().join(",");
    let sheet = |(name, rows): (String, Vec<_>)| {
        format!("{name}: {}", Vec::from_iter(rows.iter().map(row)).join(" / "))
    };
    sandbox.workbook(path).into_iter().map(sheet).collect()
}

#[test]
fn a_summary_sees_the_sheet_and_partition_columns_and_the_source_is_read_once() {
    let sandbox = sandbox(
        "[output]\npath = 'out/w.xlsx'\npartition_by = 'region'\n\
         [[link]]\nfrom = 'sales'\nsheet = 'Summary'\n\
         steps = [{ group = ['region', 'store'], values = { Sales = 'SUM([amount])' } }]\n\
         [[link]]\nname = 'sales'\nsource = '-'\nsheet_field = 'store'\ncolumns = ['amount']",
    );
    sandbox.pipe(&["run", "job.toml"], SALES).ok();
    assert_eq!(
        sheets(&sandbox, "out/North/w.xlsx"),
        ["Summary: store,Sales / Mill,5 / Yard,3", "Mill: amount / 1 / 4", "Yard: amount / 3"]
    );
}

#[test]
fn a_list_stacks_links_by_column_name_and_rows_keep_their_files() {
    let sandbox = sandbox(
        "[output]\npath = 'out.csv'\n\
         [[link]]\nsource = 'sales.csv'\nwrite = false\nsteps = [{ top = 1 }]\n\
         [[link]]\nsource = 'more.csv'\nwrite = false\n\
         [[link]]\nfrom = ['sales', 'more']\ncolumns = ['*', { name = 'file', take = 'file.name' }]",
    );
    plan_and_run(&sandbox, 0);
    assert_eq!(
        lines(&sandbox, "out.csv"),
        "region,store,amount,note,file / North,Mill,1,,sales.csv / ,,9,late,more.csv"
    );
}

#[test]
fn a_circle_of_links_is_an_error_in_the_job() {
    let sandbox = sandbox(
        "[output]\npath = 'w.xlsx'\n[[link]]\nname = 'a'\nfrom = 'b'\n\
         [[link]]\nname = 'b'\nsource = 'sales.csv'\nsteps = [{ join = 'a', on = 'store' }]",
    );
    sandbox.run(&["plan", "job.toml"]).exits(2, &["circle", "job.toml:5"]);
}

#[test]
fn a_sample_reads_its_source_once_and_says_whether_it_is_whole() {
    let sandbox = sandbox(
        "[[link]]\nsource = 'sales.csv'\nsteps = [{ top = 3 }, { distinct = 'region' }, { sort = 'x' }]",
    );
    let file = sandbox.path("job.toml");
    let (job, _) = sheetwave::job::Document::parse(&sandbox.read("job.toml"), &file).unwrap().job(&file);
    let mut sampler = Sampler::default();
    let mut rows = |steps| {
        sampler.sample(&job, 0, steps, &Default::default()).map(|it| (it.page.rows.len(), it.is_whole))
    };
    assert_eq!(rows(1), Ok((3, true)));
    std::fs::remove_file(sandbox.path("sales.csv")).unwrap();
    assert_eq!(rows(2), Ok((2, true)));
    assert_eq!(rows(3).unwrap_err().key.as_deref(), Some("steps.2.sort"));

    sandbox.write("sales.csv", SALES.to_owned() + &"East,Pier,1\n".repeat(12_000));
    let sample = Sampler::default().sample(&job, 0, 0, &Default::default()).unwrap();
    assert_eq!((sample.page.rows.len(), sample.is_whole), (10_000, false));
}

#[test]
fn a_resumed_run_gives_the_same_bytes() {
    let job = "[output]\npath = 'out/{n}.xlsx'\nmax_records = 1\n[workspace]\nstep_memory = '1K'\n[[link]]\n\
               source = 'sales.csv'\nsteps = [{ group = 'store', values = { n = 'SUM([amount])' } }, { sort = 'n' }]";
    let files =
        |sandbox: &Sandbox| ["001", "002", "003"].map(|name| sandbox.bytes(&format!("out/{name}.xlsx")));
    let whole = sandbox(job);
    whole.run(&["run", "job.toml"]).ok();
    let mut kept = 0;
    for point in (2..).step_by(3) {
        let cut = sandbox(job);
        let first =
            cut.command(&["run", "job.toml"]).env("SHEETWAVE_CRASH_AT", point.to_string()).output().unwrap();
        if first.status.success() || cut.path("out/003.xlsx").exists() {
            break;
        }
        kept += cut.run(&["run", "job.toml", "--resume"]).ok().stderr.matches("kept ").count();
        assert!(files(&cut) == files(&whole), "cut short at change {point}");
    }
    assert!(kept > 0 || !cfg!(debug_assertions));
}

#[test]
fn a_live_formula_never_reaches_rows_that_it_was_not_calculated_for() {
    let live = "{ add = 'twice', formula = '[amount] * 2', live = true }";
    let job = |steps: &str, rest: &str| {
        format!(
            "[output]\npath = 'w.xlsx'\n{rest}[[link]]\nsource = 'sales.csv'\nsteps = [{live}, {steps}]\n\
             [[link]]\nsource = 'more.csv'\nwrite = false"
        )
    };
    for step in [
        "{ group = 'twice', values = { amount = 'COUNT()' } }",
        "{ join = 'more', on = 'amount', kind = 'full' }",
        "{ compare = 'more', on = 'amount' }",
    ] {
        sandbox(&job(step, "")).run(&["run", "job.toml"]).exits(2, &["the live column twice"]);
    }
    let stacked = sandbox(&job("{ top = 1 }", "[[link]]\nfrom = ['sales', 'more']\n"));
    stacked.run(&["run", "job.toml"]).ok();
    let has_formulas =
        |sheet: u32| stacked.part("w.xlsx", &format!("xl/worksheets/sheet{sheet}.xml")).contains("<f>");
    assert_eq!([has_formulas(1), has_formulas(2)], [false, true]);
}

#[test]
fn a_group_that_loses_the_column_of_its_sheets_says_so() {
    let files = [("in.csv", "region,sku\nNorth,A\n")];
    let sandbox = Sandbox::with(&files);
    let flags = ["--sheet-field", "region", "--step", "{ group = 'sku' }"];
    sandbox
        .run(&[&["convert", "in.csv", "out.xlsx"], &flags[..]].concat())
        .exits(2, &["sheet_field needs it after the last step"]);
}
