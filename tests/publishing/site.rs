//! A job whose files are on disk or in a bucket, behind one set of methods.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, SystemTime};

use crate::bucket::Bucket;
use crate::common::{Outcome, Sandbox};

pub struct Site {
    pub sandbox: Sandbox,
    pub bucket: Option<Bucket>,
}

impl Site {
    pub fn on_disk() -> Site {
        Site { sandbox: Sandbox::default(), bucket: None }
    }

    pub fn in_bucket() -> Site {
        Site { sandbox: Sandbox::default(), bucket: Some(Bucket::start()) }
    }

    /// A site on each kind of store that this build has.
    pub fn each() -> Vec<Site> {
        [Site::on_disk()].into_iter().chain(cfg!(feature = "cloud").then(Site::in_bucket)).collect()
    }

    /// Writes `job.toml`. An `@` in it stands for the top folder of the store.
    pub fn job(&self, text: &str) {
        self.sandbox.write("job.toml", text.replace('@', if self.bucket.is_some() { "s3://b/" } else { "" }));
    }

    /// Puts a file in the store, as one that was finished a minute ago.
    pub fn put(&self, path: &str, content: &str) {
        if let Some(bucket) = &self.bucket {
            return bucket.put(path, content, None);
        }
        self.sandbox.write(path, content);
        let file = std::fs::File::options().write(true).open(self.sandbox.path(path)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    }

    /// The text of each file below a folder of the store that is not hidden.
    pub fn files(&self, folder: &str) -> BTreeMap<String, String> {
        let mut files = BTreeMap::new();
        if let Some(bucket) = &self.bucket {
            for (key, text) in bucket.files() {
                files.extend(key.strip_prefix(&format!("{folder}/")).map(|name| (name.to_owned(), text)));
            }
        } else {
            for name in self.sandbox.files(folder) {
                let content = self.sandbox.bytes(&format!("{folder}/{name}"));
                files.insert(name, String::from_utf8_lossy(&content).into_owned());
            }
        }
        files.retain(|name, _| !name.contains(".sheetwave-"));
        files
    }

    pub fn names(&self, folder: &str) -> Vec<String> {
        self.files(folder).into_keys().collect()
    }

    pub fn lose_state(&self) {
        let _ = std::fs::remove_dir_all(self.sandbox.state());
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.sandbox.command(&[&["run", "job.toml"], args].concat());
        if let Some(bucket) = &self.bucket {
            bucket.sign_in(&mut command);
        }
        command
    }

    /// Runs the job with these further arguments.
    pub fn run(&self, args: &[&str]) -> Outcome {
        self.command(args).output().unwrap().into()
    }

    /// Runs the job, and kills it just before its `point`th change to the store, if it makes so many.
    pub fn run_until(&self, point: u32, args: &[&str]) -> Option<Outcome> {
        let mut command = self.command(args);
        let Some(bucket) = &self.bucket else {
            let outcome =
                Outcome::from(command.env("SHEETWAVE_CRASH_AT", point.to_string()).output().unwrap());
            return (outcome.code != 137).then_some(outcome);
        };
        let (reached, has_reached) = mpsc::channel();
        let mut changes = 0;
        bucket.contents().hook = Some(Box::new(move |method, _, _| {
            changes += u32::from(matches!(method, "PUT" | "DELETE"));
            changes < point || reached.send(()).is_err()
        }));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut is_killed = false;
        while !is_killed && child.try_wait().unwrap().is_none() {
            is_killed = has_reached.recv_timeout(Duration::from_millis(2)).is_ok();
        }
        child.kill().unwrap();
        let outcome = child.wait_with_output().unwrap().into();
        let mut contents = bucket.contents();
        contents.hook = None;
        // As if the dead run's lease had expired.
        contents.objects.retain(|key, _| !key.ends_with(".lock"));
        (!is_killed).then_some(outcome)
    }
}
