//! Shards and URLs, as far as they need no server. `tests/servers` has the rest.

#[path = "../common/mod.rs"]
mod common;

mod loading;

use common::{Outcome, Sandbox};

fn sandbox(output: &str) -> Sandbox {
    let rows: String =
        (0..100).map(|row| format!("{row},{}\n", ["North", "N/A", "South"][row % 3])).collect();
    let job = format!("[output]\n{output}\n[[link]]\nsource = 'in.csv'\n");
    Sandbox::with(&[("in.csv", &format!("id,region\n{rows}")), ("job.toml", &job)])
}

fn contents(sandbox: &Sandbox) -> Vec<(String, Vec<u8>)> {
    let files = sandbox.files("out").into_iter();
    files.map(|name| (name.clone(), sandbox.bytes(&format!("out/{name}")))).collect()
}

#[test]
fn shards_that_run_together_give_the_bytes_of_one_run() {
    let output = "path = 'out'\nmax_records = 20\npartition_by = 'region'\nlayout = 'hadoop'";
    let (whole, sharded) = (sandbox(output), sandbox(output));
    whole.run(&["run", "job.toml"]).ok();
    std::thread::scope(|scope| {
        for shard in ["0/4", "1/4", "2/4", "3/4"] {
            let sharded = &sharded;
            scope.spawn(move || sharded.run(&["run", "job.toml", "--shard", shard, "--run-id", "a"]).ok());
        }
    });
    assert_eq!(whole.files("out").len(), 7);
    assert_eq!(contents(&sharded), contents(&whole));
}

#[test]
fn a_shard_writes_only_the_files_that_the_plan_gives_it() {
    let sandbox = sandbox("path = 'out/r{n}.csv'\nmax_records = 20");
    let plan = sandbox.run(&["plan", "job.toml", "--shards", "2", "--json"]).ok().json();
    let share = plan["files"].as_array().unwrap().iter().filter(|file| file["shard"] == 1);
    let planned: Vec<_> = share.map(|file| file["path"].as_str().unwrap().replace("out/", "")).collect();
    sandbox.run(&["run", "job.toml", "--shard", "1/2", "--run-id", "a"]).ok();
    let written: Vec<_> = sandbox.files("out").into_iter().filter(|name| !name.starts_with('.')).collect();
    assert_eq!((planned.len(), written), (2, planned));
}

#[test]
fn two_spellings_of_one_series_exclude_each_other() {
    use std::io::{BufRead, BufReader, Write};
    use std::process::Stdio;

    let sandbox = sandbox("path = 'out'");
    let piped = ["link.in.fetch.as=burst", "link.in.fetch.unit=1", "link.in.name=in", "link.in.source=-"];
    let mut command = sandbox.command(&["run", "job.toml", "--json"]);
    command
        .args(piped.map(|setting| format!("--set={setting}")))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut first = command.spawn().unwrap();
    first.stdin.as_mut().unwrap().write_all(b"id,region\n1,a\n2,b\n3,c\n").unwrap();
    let mut events = BufReader::new(first.stdout.take().unwrap()).lines();
    assert!(events.any(|line| line.unwrap().contains("opened")));
    sandbox
        .run(&["run", "job.toml", "--set", "output.path=./out/Workbook{n}.xlsx"])
        .exits(1, &["another run"]);
    assert!(first.wait().unwrap().success());
}

#[cfg(unix)]
#[test]
fn a_file_url_is_decoded_but_its_partitions_are_not() {
    let sandbox = sandbox("path = 'out'\npartition_by = 'region'\nlayout = 'hadoop'");
    let path = format!("output.path=file://{}", sandbox.path("my%20out").display());
    sandbox.run(&["run", "job.toml", "--set", &path]).ok();
    assert!(sandbox.files("my out").contains(&"region=N%2FA/part-00000.xlsx".to_owned()));
}

#[cfg(feature = "cloud")]
#[test]
fn with_no_credentials_it_says_so_without_connecting() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", server.local_addr().unwrap());
    for (url, said) in [("s3://b/r.xlsx", "no AWS credentials"), ("az://c/r.xlsx", "no Azure credentials")] {
        let sandbox =
            sandbox(&format!("path = '{url}'\nsecurity = {{ endpoint = '{endpoint}', account = 'a' }}"));
        let mut command = sandbox.command(&["run", "job.toml"]);
        command.env_clear().env("SHEETWAVE_STATE", sandbox.state()).env("AWS_EC2_METADATA_DISABLED", "true");
        command.env("AWS_EC2_METADATA_SERVICE_ENDPOINT", &endpoint);
        command.envs(
            ["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"].map(|name| (name, sandbox.path("none"))),
        );
        Outcome::from(command.output().unwrap()).exits(1, &[said]);
    }
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err());
}
