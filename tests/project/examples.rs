//! Runs every example in the manual. `UPDATE_DOCS=1` rewrites the results that a page shows.
//!
//! Each page is followed from top to bottom, in its own copy of `sample-jobs`. A block's label says what
//! to do with it, and a block with any other label fails the test:
//!
//! | Label | The block |
//! |---|---|
//! | `toml` | is a job, or a part of one, and must run |
//! | `LANGUAGE file=NAME` | is saved for a later command to use. If a sample has that name, it must be that sample |
//! | `sh` | must succeed |
//! | `console` | has commands after `$ `, which must print what is under them |
//! | `<!-- cells FILE RANGE -->` | is a table of what a workbook shows in those cells |
//! | `sh designer` | opens the designer. The prose then works it: "press `down` `enter`", "type `North`" |
//! | `text screen` | has lines that must be on the designer's screen |
//! | `toml settings` | is the designer's settings file, and must load |
//! | `LANGUAGE no-run` | needs a server or another program. Its job or its commands must parse |
//! | `text diagram` | is no example |

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use clap::Parser;
use clap::error::ErrorKind;
use regex::Regex;
use sheetwave::job::{self, Shape};
use sheetwave::tui::Headless;

use crate::common::Sandbox;
use crate::markdown::{self, Part};
use crate::{pages, root};

/// The sandbox's folder of the programs that examples may call.
const PROGRAMS: &str = "../bin";

/// What is wrong with an example.
type Checked<T = ()> = Result<T, String>;

#[test]
fn every_example_does_what_the_manual_says() {
    let pages = pages();
    let faults: Vec<String> = std::thread::scope(|scope| {
        let readers: Vec<_> = pages.iter().map(|(path, page)| scope.spawn(|| follow(path, page))).collect();
        readers.into_iter().flat_map(|reader| reader.join().unwrap()).collect()
    });
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn an_example_that_is_wrong_or_would_be_skipped_is_a_fault() {
    for (page, says) in [
        ("```\nsheetwave plan reuse.toml\n```\n", "label"),
        ("- A list\n  ```sh\n  sheetwave plan reuse.toml\n  ```\n", "start of its line"),
        ("```sh\nsheetwave plan lost.toml\ntrue\n```\n", "lost.toml"),
        ("```sh\ncargo --version\n```\n", "not found"),
        ("```console\n$ echo 2\n3\n```\n", "should show"),
        ("```toml\nsheet_field = 'lost'\n```\n", "lost"),
        ("```toml\nsource = 's3://bucket/a.csv'\n```\n", "no-run"),
        ("```toml no-run\nsheet_feld = 'store'\n```\n", "sheet_feld"),
        ("```toml file=unused.toml\n[output]\n```\n", "no command"),
        ("```ini no-run\nExecStart=/bin/sheetwave run a.toml --lost\n```\n", "--lost"),
        ("```ini no-run\nOnCalendar=daily\n```\n", "nothing"),
        ("<!-- cells data/payroll.xlsx A1:B1 -->\n| a | b |\n", "should show"),
        ("Run `sheetwave plan --lost`.\n", "--lost"),
        ("Set `if_exists = \"lose\"`.\n", "lose"),
        ("Add `{ filtre = \"TRUE\" }`.\n", "filtre"),
    ] {
        let (faults, _) = Reader::new().read(page, false);
        assert!(faults.concat().contains(says), "{page}{faults:?}");
    }
}

/// Follows one page, and gives its faults.
fn follow(path: &Path, page: &str) -> Vec<String> {
    let (faults, current) = Reader::new().read(page, std::env::var_os("UPDATE_DOCS").is_some());
    if current != page {
        std::fs::write(path, current).unwrap();
    }
    let name = path.strip_prefix(root()).unwrap().display();
    faults.iter().map(|fault| format!("{name}:{fault}")).collect()
}

/// Does what a page says, as its reader would.
struct Reader {
    designer: Option<Headless>,
    sandbox: Sandbox,
    /// The files that the page has shown, and that no command has named yet.
    unused: Vec<String>,
}

impl Reader {
    fn new() -> Reader {
        let sandbox = Sandbox::default();
        sandbox.copy_samples("");
        // With only these on the path, a block that lacks its `no-run` cannot build or install anything.
        std::fs::create_dir(sandbox.path(PROGRAMS)).unwrap();
        symlink(env!("CARGO_BIN_EXE_sheetwave"), sandbox.path(PROGRAMS).join("sheetwave")).unwrap();
        let path = std::env::var_os("PATH").unwrap();
        for name in ["sh", "cat", "cp", "head", "ls", "mkdir", "rm"] {
            let found = std::env::split_paths(&path).map(|folder| folder.join(name)).find(|it| it.exists());
            symlink(found.unwrap(), sandbox.path(PROGRAMS).join(name)).unwrap();
        }
        Reader { designer: None, sandbox, unused: Vec::new() }
    }

    /// Gives the page's faults and its text, which with `update` shows the results as they are now.
    fn read(mut self, page: &str, update: bool) -> (Vec<String>, String) {
        let mut faults = Vec::new();
        let mut changes = Vec::new();
        for part in markdown::parts(page) {
            match self.result_of(&part) {
                Err(fault) => faults.push(format!("{}: {fault}", part.line)),
                Ok(Some(result)) if steady(&result) == steady(part.text) => {}
                Ok(Some(result)) if update => changes.push((part.bytes, result)),
                Ok(Some(result)) => faults.push(format!(
                    "{}: it should show this; UPDATE_DOCS=1 cargo test --test project examples\n{result}",
                    part.line
                )),
                Ok(None) => {}
            }
        }
        faults.extend(self.unused.iter().map(|name| format!(" no command uses {name}")));
        let mut current = page.to_owned();
        for (bytes, result) in changes.into_iter().rev() {
            current.replace_range(bytes, &result);
        }
        (faults, current)
    }

    /// Does what a part says. For one that shows a result, gives the real result.
    fn result_of(&mut self, part: &Part) -> Checked<Option<String>> {
        let Some(label) = part.label else {
            return self.prose(part.text).map(|()| None);
        };
        let text = part.text;
        match *label.split(' ').collect::<Vec<_>>() {
            ["console"] => return self.transcript(text).map(Some),
            ["cells", ref file @ .., range] => return self.cells(&file.join(" "), range).map(Some),
            [_, file] if file.starts_with("file=") => return Ok(Some(self.save(&file[5..], text))),
            ["toml"] => self.run_job(text, part.line)?,
            ["sh"] => _ = self.shell(&format!("set -e\n{text}"))?,
            ["sh", "designer"] => self.open_designer(text)?,
            ["text", "screen"] => self.screen_shows(text)?,
            ["toml", "settings"] => self.load_settings(text)?,
            ["toml", "no-run"] => job_is_valid(text)?,
            [_, "no-run"] => commands_are_valid(text)?,
            ["text", "diagram"] => {}
            _ => return Err(format!("{label:?} is not a label that {} lists", file!())),
        }
        Ok(None)
    }

    /// Checks the commands and the job keys in some prose, and presses the keys that it names.
    fn prose(&mut self, text: &str) -> Checked {
        static KEYS: LazyLock<Regex> = LazyLock::new(|| regex(r"\b([Pp]ress|[Tt]ype)((?:\s+`[^`]+`)+)"));
        static SETTING: LazyLock<Regex> = LazyLock::new(|| regex(r"^(\{ )?[a-z_.]+ = "));
        if text.contains("```") {
            return Err("a block's fence must be at the start of its line".into());
        }
        for span in markdown::code_spans(text) {
            if span.starts_with("sheetwave ") {
                command_is_valid(span)?;
            } else if SETTING.is_match(span) {
                let toml = if span.starts_with('{') { format!("steps = {span}") } else { span.to_owned() };
                // A bar in a table's cell has a backslash before it.
                keys_exist(&toml.replace(r"\|", "|").parse().map_err(|error| format!("{error}"))?)?;
            }
        }
        let Some(designer) = &mut self.designer else { return Ok(()) };
        for found in KEYS.captures_iter(text) {
            for span in markdown::code_spans(&found[2]) {
                if found[1].ends_with("ress") {
                    designer.press(span);
                } else {
                    designer.write(span);
                }
            }
        }
        Ok(())
    }

    /// Saves a file unless a sample has its name, and gives what the file then holds.
    fn save(&mut self, name: &str, text: &str) -> String {
        if !self.sandbox.path(name).exists() {
            self.sandbox.write(name, text);
        }
        if name.ends_with(".toml") {
            self.unused.push(name.to_owned());
        }
        self.sandbox.read(name)
    }

    fn run_job(&mut self, text: &str, line: usize) -> Checked {
        stays_local(text)?;
        self.sandbox.write("example.toml", whole_job(text, line)?);
        let outcome = self.sandbox.run(&["run", "example.toml"]);
        if outcome.code == 0 { Ok(()) } else { Err(outcome.stderr) }
    }

    /// Runs a script, and gives all that it printed.
    fn shell(&mut self, script: &str) -> Checked<String> {
        stays_local(script)?;
        self.unused.retain(|name| !script.contains(name.as_str()));
        let sheetwave = self.sandbox.command(&[]);
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(format!("exec 2>&1\n{script}")).current_dir(self.sandbox.path(""));
        shell.env("PATH", self.sandbox.path(PROGRAMS)).env("HOME", self.sandbox.path(""));
        shell.envs(sheetwave.get_envs().map(|(name, value)| (name, value.unwrap())));
        let output = shell.output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        if output.status.success() { Ok(printed) } else { Err(printed) }
    }

    /// Each command after its prompt, with what it prints. One that fails shows its error.
    fn transcript(&mut self, text: &str) -> Checked<String> {
        let mut script = String::new();
        for command in text.lines().filter_map(|line| line.strip_prefix("$ ")) {
            // The prompt must leave `$?` as it was.
            script += &format!("code=$?\ncat <<'END'\n$ {command}\nEND\n(exit $code)\n{command}\n");
        }
        // In a terminal, a progress bar takes the place of these lines.
        static PROGRESS: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^ *\d+\.\d s  .*\n"));
        // How long a debug build takes among other tests would only mislead.
        static ELAPSED: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m) in \d+\.\d+ s$"));
        let printed = self.shell(&(script + "true"))?;
        Ok(ELAPSED.replace_all(&PROGRESS.replace_all(&printed, ""), " in … s").into_owned())
    }

    /// What Excel shows in a range, as a table whose header is the first row.
    fn cells(&self, file: &str, range: &str) -> Checked<String> {
        let corners = regex(r"([A-Z])\d+:([A-Z])\d+$").captures(range).ok_or("give cells, as in A1:C8")?;
        let width = corners[2].as_bytes()[0] - corners[1].as_bytes()[0] + 1;
        let column = |at| format!("{{ name = 'c{at}', column = {at}, take = 'cell.text' }}");
        let columns = format!("link.columns=[{}]", Vec::from_iter((1..=width).map(column)).join(", "));
        let convert = ["convert", file, "-", "--range", range, "--to", "jsonl"];
        let read =
            self.sandbox.run(&[&convert[..], &["--set", "link.header=false", "--set", &columns]].concat());
        if read.code != 0 {
            return Err(read.stderr);
        }
        let mut table = String::new();
        for (index, line) in read.stdout.lines().enumerate() {
            let row: serde_json::Map<_, _> = serde_json::from_str(line).unwrap();
            let cells: Vec<_> = row.values().map(|cell| cell.as_str().unwrap_or_default().trim()).collect();
            table += &format!("| {} |\n", cells.join(" | "));
            if index == 0 {
                table += &format!("|{}\n", "---|".repeat(cells.len()));
            }
        }
        Ok(table)
    }

    fn open_designer(&mut self, command: &str) -> Checked {
        let paths: Vec<PathBuf> = command.split_whitespace().skip(1).map(PathBuf::from).collect();
        let designer = Headless::open(&self.sandbox.path(""), &self.sandbox.state(), &paths);
        self.designer = Some(designer.map_err(|error| error.to_string())?);
        Ok(())
    }

    fn screen_shows(&self, text: &str) -> Checked {
        let screen = self.designer.as_ref().ok_or("the designer is not open")?.screen();
        match text.lines().find(|line| !steady(&screen).contains(steady(line).trim())) {
            Some(line) => Err(format!("the screen lacks {line:?}:\n{screen}")),
            None => Ok(()),
        }
    }

    /// Settings that cannot be loaded bring a message to the start screen.
    fn load_settings(&self, text: &str) -> Checked {
        let start = || Headless::open(&self.sandbox.path(""), &self.sandbox.path(""), &[]).unwrap().screen();
        let plain = start();
        self.sandbox.write("designer.toml", text);
        if start() == plain { Ok(()) } else { Err(start()) }
    }
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).unwrap()
}

/// Text without the file sizes and clock times that may change, nor the padding that follows from them.
fn steady(text: &str) -> String {
    static FIGURES: LazyLock<Regex> =
        LazyLock::new(|| regex(r"\b\d[\d.,]* [kMG]?B\b|\b(started|on) \d{4}-\d\d-\d\d [\d:]+"));
    static PADDING: LazyLock<Regex> = LazyLock::new(|| regex("[ ─]{2,}"));
    PADDING.replace_all(&FIGURES.replace_all(text, "N"), " ").into_owned()
}

/// A test must reach no server, so what names one is never run.
fn stays_local(text: &str) -> Checked {
    if text.replace("sqlite://", "").contains("://") {
        return Err("an example that names a server needs the label no-run".into());
    }
    Ok(())
}

/// Completes a part of a job. Loose keys go to its link, which reads the sample sales unless it says otherwise.
fn whole_job(part: &str, line: usize) -> Checked<String> {
    let all: toml::Table = part.parse().map_err(|error| format!("{error}"))?;
    let is_top_level = |name: &str| job::keys().iter().any(|key| key.name == name);
    let (mut job, loose): (toml::Table, toml::Table) =
        all.into_iter().partition(|(name, _)| is_top_level(name));
    let output = job.entry("output").or_insert(toml::Table::new().into()).as_table_mut().unwrap();
    output.entry("path").or_insert(format!("out/line-{line}.xlsx").into());
    match job.entry("link").or_insert(toml::Table::new().into()) {
        toml::Value::Table(link) => {
            link.extend(loose);
            link.entry("source").or_insert("data/sales.csv".into());
        }
        _ if loose.is_empty() => {}
        _ => return Err(format!("these keys belong to no table: {loose}")),
    }
    Ok(job.to_string())
}

fn job_is_valid(text: &str) -> Checked {
    let parsed = job::parse(&whole_job(text, 0)?, &root().join("example.toml"), &[]);
    parsed.map(drop).map_err(|invalid| invalid.render(false))
}

/// Checks that a job can have each of these keys, and that one with fixed choices has one of them.
fn keys_exist(table: &toml::Table) -> Checked {
    for (name, value) in table {
        let keys: Vec<_> = job::all_keys().into_iter().filter(|key| key.name == *name).collect();
        let takes_it = |shape: &Shape| match (shape, value.as_str()) {
            (Shape::Choice(choices), Some(word)) => choices.iter().any(|choice| choice.value == word),
            _ => true,
        };
        if !keys.iter().any(|key| takes_it(&key.shape)) {
            return Err(format!("no job can have {name} = {value}"));
        }
        let has_own_names = keys.iter().any(|key| key.shape.of_entries().is_some());
        let entries = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        for inner in entries.iter().filter_map(toml::Value::as_table).filter(|_| !has_own_names) {
            keys_exist(inner)?;
        }
    }
    Ok(())
}

/// Checks a script of any language: its calls of sheetwave, the project's files that it names, and
/// whether CI runs the same cargo command.
fn commands_are_valid(script: &str) -> Checked {
    static CALL: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"(sheetwave(\.exe|",)?|cargo run --release --) +["\w-].*"#));
    let mut checks = 0;
    for call in CALL.find_iter(script) {
        command_is_valid(&call.as_str().replace("cargo run --release --", "sheetwave"))?;
        checks += 1;
    }
    for word in script.split_whitespace() {
        let folder = word.split_once('/').map_or("", |(folder, _)| folder);
        if ["sample-jobs", "scripts", "spark", "benches", ".ci"].contains(&folder) {
            if !root().join(word).exists() {
                return Err(format!("there is no {word}"));
            }
            checks += 1;
        }
    }
    let ci = std::fs::read_to_string(root().join(".ci/run")).unwrap_or_default();
    for command in script.lines().filter(|line| line.starts_with("cargo ")) {
        checks += usize::from(ci.contains(command.trim_end_matches(" .")));
    }
    if checks == 0 { Err("nothing in this block can be checked".into()) } else { Ok(()) }
}

/// Gives a command's words, up to a pipe, a redirection or a comment, to the command line's parser.
fn command_is_valid(command: &str) -> Checked {
    static WORD: LazyLock<Regex> = LazyLock::new(|| regex(r#"'[^']*'|"[^"]*"|[^\s,\]]+"#));
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| regex(r"\$\w+"));
    let command = VARIABLE.replace_all(command, "0");
    let words = WORD.find_iter(&command).map(|word| word.as_str());
    let words = words.take_while(|word| !word.starts_with(['|', '\\', '>', '&', '#']));
    match sheetwave::cli::Cli::try_parse_from(words.map(|word| word.trim_matches(['\'', '"']))) {
        Ok(_) => Ok(()),
        // Prose may name a command without its files.
        Err(error) => match error.kind() {
            ErrorKind::MissingRequiredArgument | ErrorKind::DisplayHelp | ErrorKind::DisplayVersion => Ok(()),
            _ => Err(format!("{command}\n{error}")),
        },
    }
}
