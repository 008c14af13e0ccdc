//! Calls that would give another result than the one that was meant are refused with their cause.

use crate::common::Sandbox;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with(&[("in.csv", "id,name\n1,Zoë\n")]);
    ["in.xlsx", "in.parquet"].iter().for_each(|name| drop(sandbox.run(&["convert", "in.csv", name]).ok()));
    sandbox
}

#[test]
fn a_range_needs_a_file_that_has_ranges() {
    let sandbox = sandbox();
    for name in ["in.csv", "in.parquet"] {
        sandbox.run(&["convert", name, "-", "--range", "A:A"]).exits(2, &["range is for workbooks and JSON"]);
    }
    let mixed = sandbox.run(&["convert", "in.xlsx", "in.csv", "-", "--range", "A:A"]).ok();
    assert_eq!(mixed.stdout, "id,name\n1,\n1,Zoë\n");
    sandbox.run(&["convert", "in.xlsx", "-", "--sheet", "Sheet1"]).exits(2, &["use --range"]);
}

#[test]
fn a_file_under_the_wrong_name_says_what_it_is() {
    let sandbox = sandbox();
    for format in ["xlsx", "parquet"] {
        sandbox.write("download", sandbox.bytes(&format!("in.{format}")));
        sandbox.run(&["convert", "download", "-"]).exits(1, &["not text", &format!("format = \"{format}\"")]);
    }
}

#[test]
fn appending_refuses_a_file_that_would_not_read_back() {
    let sandbox = sandbox();
    for (old, header, cause) in [
        (&b"id,name\n2,Ren\xE9\n"[..], "output.header=true", "another encoding"),
        (b"id;name\n2;x\n", "output.header=true", "this file has \";\""),
        (b"id,name\n2,\"open\n", "output.header=true", "ends inside a quote"),
        (b"\"open", "output.header=false", "ends inside a quote"),
        (b"2;x\n", "output.header=false", "this file has \";\""),
    ] {
        sandbox.write("log.csv", old);
        sandbox
            .run(&["convert", "in.csv", "log.csv", "--append", "--set", header])
            .exits(1, &["log.csv", cause]);
        assert_eq!(sandbox.bytes("log.csv"), old);
    }
}

#[test]
fn a_guessed_century_is_named_for_a_declared_date_too() {
    let sandbox = Sandbox::with(&[("in.csv", "born\n31/01/45\n")]);
    let declared = "link.1.columns=[{ name = 'born', type = 'date' }]";
    sandbox.run(&["convert", "in.csv", "-", "--set", declared]).exits(0, &["is read as 2045-01-31"]);
}

#[test]
fn the_totals_of_many_files_are_one_warning() {
    let sandbox = Sandbox::with(&[("1.csv", "k,n\na,1\nTotal,1\n"), ("2.csv", "k,n\na,1\nb,1\nTotal,2\n")]);
    assert_eq!(
        sandbox.run(&["convert", "*.csv", "-"]).ok().stderr,
        "warning: 1.csv, row 3: the row is a total, and is left out; set totals = \"keep\" to read it (and 1 more) [totals-row]\n"
    );
}

#[test]
fn a_saved_job_overwrites_no_data_and_can_be_moved() {
    let sandbox = sandbox();
    let before = sandbox.bytes("in.xlsx");
    for name in ["in.csv", "in.xlsx", "out.csv"] {
        let call = ["convert", "in.csv", "out.csv", "--replace", "--save-job", name];
        sandbox.run(&call).exits(2, &["would overwrite data"]);
    }
    assert_eq!((sandbox.read("in.csv").as_str(), sandbox.bytes("in.xlsx")), ("id,name\n1,Zoë\n", before));
    let said = sandbox.run(&["convert", "in.csv", "out.csv", "--save-job", "jobs/k.toml"]).ok().stdout;
    let job = sandbox.read("jobs/k.toml");
    assert!(job.contains("\"../in.csv\"") && job.contains("\"../out.csv\""), "{job}");
    assert!(said.contains("\n  out.csv "), "{said}");
}

#[test]
fn braces_in_a_files_name_are_no_param() {
    assert_eq!(
        Sandbox::with(&[("d{x}.csv", "n\n1\n")]).run(&["convert", "d{x}.csv", "-"]).ok().stdout,
        "n\n1\n"
    );
}

#[test]
fn a_slip_is_named_where_it_was_made() {
    let sandbox = Sandbox::with(&[("job.toml", "output.path = 'o.csv'\n[[link]]\nsource = 'in.csv'\n")]);
    for set in ["output.max_records=0", "link.waves={count=0}", "output.rejects=r.xlsx", "output.rejects=-"] {
        let said =
            sandbox.run(&["plan", "job.toml", "--set", set]).exits(2, &[&format!("--set {set}: ")]).stderr;
        assert!(!said.contains(" |"), "{said}");
    }
    sandbox
        .run(&["convert", "in.csv", "/dev/stdout", "--to", "csv"])
        .exits(2, &["write - for standard output"]);
    sandbox.run(&["rnu", "job.toml"]).exits(2, &["did you mean run?"]);
}

#[test]
fn a_reader_that_stops_early_is_no_fault() {
    use std::process::Stdio;
    let sandbox = Sandbox::with(&[("in.csv", &format!("n\n{}", "1234567\n".repeat(100_000)))]);
    let mut command = sandbox.command(&["convert", "in.csv", "-"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(crate::common::Outcome::from(child.wait_with_output().unwrap()).ok().stderr, "");
}
