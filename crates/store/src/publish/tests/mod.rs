//! A small stand-in for the engine, to test publishing with.

mod cut_short;
mod rules;
mod shards;

use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use super::*;
use crate::crash::FAULTS;
use crate::diagnostic::Result;
use crate::job::{IfExists, Job, Publish};

/// Every file with its content, and every folder with a slash after its name.
type Tree = BTreeMap<String, String>;

struct Site {
    folder: tempfile::TempDir,
    job: Job,
}

/// A run that writes its `text` into each of its files.
#[derive(Clone)]
struct Attempt {
    text: &'static str,
    outputs: Outputs,
    begin: Begin,
}

fn attempt(text: &'static str, count: u32) -> Attempt {
    let name = |number| format!("out/w{number}");
    let outputs =
        Outputs { files: (1..=count).map(name).collect(), next: vec![name(count + 1)], ..Outputs::default() };
    Attempt {
        text,
        outputs,
        begin: Begin { series: "out/w{n}".into(), fingerprint: text.into(), ..Begin::default() },
    }
}

impl Attempt {
    fn resuming(&self) -> Attempt {
        Attempt { begin: Begin { resume: true, ..self.begin.clone() }, ..self.clone() }
    }

    fn marked(mut self) -> Attempt {
        self.outputs.success_marker = Some("out/_SUCCESS".into());
        self
    }
}

impl Site {
    fn new(if_exists: IfExists) -> Site {
        // These tests sync thousands of times, which costs nothing in memory.
        let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        fs::create_dir(folder.path().join("work")).unwrap();
        let mut job = Job { file: folder.path().join("work/job.toml"), ..Job::default() };
        (job.output.path, job.output.if_exists) = ("out/w{n}".into(), if_exists);
        Site { folder, job }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.job.folder().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn destination(&self) -> Destination {
        let mut destination = Destination::new(&self.job.resolve(), "out").unwrap();
        destination.ledger = self.folder.path().join("state").join(destination.ledger.file_name().unwrap());
        destination
    }

    /// Stages the attempt's files, or its share of them, and says how many had to be written.
    fn stage(&self, attempt: &Attempt) -> Result<(Transaction, usize)> {
        let destination = self.destination();
        let receipt = Receipt { rows: attempt.text.into(), ..Receipt::default() };
        let receipt = destination.appends().then_some(receipt);
        let transaction = destination.begin(Begin { receipt, ..attempt.begin.clone() })?;
        let (index, count) = attempt.begin.shard.as_ref().map_or((0, 1), |shard| (shard.index, shard.count));
        let share = attempt.outputs.all().skip(index as usize).step_by(count as usize);
        let wanted: Vec<_> = share.filter(|path| transaction.resumed(path).is_none()).collect();
        for path in &wanted {
            let mut staged = transaction.create(path)?;
            let mut text = String::new();
            if let Some(old) = destination.existing(path)?.filter(|_| destination.appends()) {
                old.open()?.read_to_string(&mut text).unwrap();
            }
            staged.write_all((text + attempt.text).as_bytes()).unwrap();
            if attempt.outputs.empty {
                staged.hold();
            }
            staged.finish()?;
        }
        Ok((transaction, wanted.len()))
    }

    fn run(&self, attempt: &Attempt) -> Result<Impact> {
        self.stage(attempt)?.0.commit(&attempt.outputs)
    }

    /// Stages everything and dies.
    fn crash_before_commit(&self, attempt: &Attempt) {
        let staged = self.stage(attempt).unwrap();
        with_faults(1..u64::MAX, || drop(staged));
    }

    fn tree(&self) -> Tree {
        fn walk(folder: &Path, prefix: &str, tree: &mut Tree) {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                let name = format!("{prefix}{}", entry.file_name().display());
                if entry.path().is_dir() {
                    tree.insert(format!("{name}/"), String::new());
                    walk(&entry.path(), &format!("{name}/"), tree);
                } else {
                    tree.insert(name, fs::read_to_string(entry.path()).unwrap());
                }
            }
        }
        let mut tree = Tree::new();
        walk(self.job.folder(), "", &mut tree);
        tree
    }

    /// The tree without staging folders.
    fn visible(&self) -> Tree {
        self.tree().into_iter().filter(|(name, _)| !name.contains(".sheetwave-")).collect()
    }

    /// The tree in one line, without receipts: `out/ out/w1=a`.
    fn listing(&self) -> String {
        let items = self
            .tree()
            .into_iter()
            .filter(|(name, _)| !name.ends_with("-receipts"))
            .map(|(name, text)| if text.is_empty() { name } else { format!("{name}={text}") });
        items.collect::<Vec<_>>().join(" ")
    }
}

/// Does `work` with the changes to files numbered `failing` made to fail, and says whether it got
/// that far. From one point on to the end, that is a crash.
fn with_faults<T>(failing: std::ops::Range<u64>, work: impl FnOnce() -> T) -> (T, bool) {
    let first = failing.start;
    FAULTS.set((0, failing));
    let outcome = work();
    (outcome, FAULTS.take().0 >= first)
}

/// Calls `trial` with 1, 2, 3 and so on, until it says that its run never came to that point.
fn at_every_point(mut trial: impl FnMut(u64) -> bool) {
    let points = (1..).take_while(|&point| trial(point)).count();
    assert!(points > 3, "only {points} points");
}

#[track_caller]
fn refused<T>(result: Result<T>, words: &str) {
    let message = result.err().expect("it was not refused").message.clone();
    assert!(message.contains(words), "{message}");
}
