//! A source that changes while it is read fails the run, and nothing is published.

use crate::Site;
use crate::common::Sandbox;

/// Runs a job that reads `source` and then a named pipe, and makes a change while it waits for the pipe.
#[cfg(target_os = "linux")]
fn run_through(sandbox: &Sandbox, output: &str, source: &str, change: impl FnOnce()) {
    use std::io::Write;
    use std::process::Stdio;

    use rustix::fs::{CWD, Mode, mkfifoat};

    let links = format!("[[link]]\nsource = '{source}'\n[[link]]\nsource = 'pipe'");
    sandbox.write(
        "job.toml",
        format!("[output]\npath = 'out/a.xlsx'\nif_exists = 'replace'\n{output}\n{links}"),
    );
    sandbox.write("out/a.xlsx", "good");
    let _ = mkfifoat(CWD, sandbox.path("pipe"), Mode::RWXU);
    let mut command = sandbox.command(&["run", "job.toml"]);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut pipe = std::fs::File::options().write(true).open(sandbox.path("pipe")).unwrap();
    change();
    pipe.write_all(b"id\n1\n").unwrap();
    drop(pipe);
    crate::common::Outcome::from(child.wait_with_output().unwrap()).exits(1, &["changed while it was read"]);
    assert_eq!((sandbox.files("out"), sandbox.read("out/a.xlsx")), (vec!["a.xlsx".into()], "good".into()));
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_of_any_format_is_rewritten_truncated_or_removed() {
    let sandbox = Sandbox::with(&[("rows.csv", "id\n1\n2\n3\n")]);
    for name in ["in.csv", "in.jsonl", "in.parquet", "in.xlsx"] {
        sandbox.run(&["convert", "rows.csv", name]).ok();
        let (path, content) = (sandbox.path(name), sandbox.bytes(name));
        let modified = std::fs::metadata(&path).unwrap().modified().unwrap();
        let keeping_size_and_time = || {
            // File times move in ticks of a few milliseconds.
            std::thread::sleep(std::time::Duration::from_millis(20));
            sandbox.write(name, &content);
            std::fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
        };
        run_through(&sandbox, "", name, keeping_size_and_time);
        run_through(&sandbox, "publish = 'each'", name, || sandbox.write(name, &content[..5]));
        sandbox.write(name, &content);
        run_through(&sandbox, "", name, || std::fs::remove_file(&path).unwrap());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_template_or_one_file_of_a_wildcard_changes() {
    let sandbox = Sandbox::with(&[("in/a.csv", "id\n1\n"), ("in/b.csv", "id\n2\n")]);
    run_through(&sandbox, "", "in/*.csv", || sandbox.write("in/b.csv", "id\n2\n3\n"));
    sandbox.run(&["convert", "in/a.csv", "t.xlsx"]).ok();
    run_through(&sandbox, "template = 't.xlsx'", "in/a.csv", || {
        sandbox.run(&["convert", "in/b.csv", "t.xlsx", "--set=output.if_exists=replace"]).ok();
    });
}

#[cfg(feature = "cloud")]
#[test]
fn an_object_is_replaced_after_it_was_listed() {
    for (command, output) in [("run", "out.csv"), ("run", "-"), ("plan", "out.csv")] {
        let site = Site::in_bucket();
        site.job(&format!("[output]\npath = '{output}'\n[[link]]\nsource = '@in/*.csv'"));
        site.put("in/a.csv", "id\n1\n");
        let bucket = site.bucket.as_ref().unwrap();
        bucket.contents().hook = Some(Box::new(|method, key, objects| {
            if (method, key) == ("GET", "in/a.csv") {
                objects.get_mut(key).unwrap().content = b"id\n2\n".into();
            }
            true
        }));
        let mut command = site.sandbox.command(&[command, "job.toml"]);
        bucket.sign_in(&mut command);
        crate::common::Outcome::from(command.output().unwrap())
            .exits(1, &["in/a.csv changed while it was read"]);
        assert_eq!(site.sandbox.files(""), ["job.toml"]);
    }
}
