//! Shards: each publishes its own files and leaves a marker, and the last one finishes the run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::transaction::{Finished, Run};
use super::{FORMAT, Impact, Outputs, json};
use crate::backend::Stat;
use crate::diagnostic::{Error, Result};
use crate::job::Resolved;
use crate::location::Location;
use crate::{Entry, Written, digest};

/// One of several processes that write a job's files between them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shard {
    /// Which one, from 0.
    pub index: u32,
    /// How many there are.
    pub count: u32,
    /// What they all call this run.
    pub run_id: String,
}

/// What shards have published.
#[derive(Default, Serialize, Deserialize)]
struct Marker {
    version: u32,
    /// A digest of the job's identity.
    job: String,
    /// The fingerprint that all shards of the run must have.
    run: String,
    /// Whether it speaks for every shard, as that of the last one does while it tidies up.
    whole: bool,
    files: BTreeMap<String, Written>,
}

impl Shard {
    fn named(&self, part: impl std::fmt::Display) -> String {
        format!("{}-{part}", digest(&self.run_id))
    }

    pub(super) fn member(&self) -> String {
        self.named(self.index)
    }

    /// A digest of the run that is the same on every machine, wherever each keeps the job and its sources.
    pub(super) fn fingerprint(&self, job: &Resolved, sources: &[Entry]) -> Result<String> {
        let mut job = job.clone();
        // Machines may reach one store at different addresses.
        job.output.security = Default::default();
        job.typed.output.security = Default::default();
        for link in &mut job.links {
            link.reading.security = Default::default();
        }
        let sources: Vec<String> = sources.iter().map(Entry::portable_fingerprint).collect::<Result<_>>()?;
        Ok(digest(&json(&(env!("CARGO_PKG_VERSION"), &self.run_id, self.count, job, sources))))
    }
}

impl Run {
    fn marker_file(&self, member: &str) -> Location {
        self.area.shared.join(&format!("{member}.done"))
    }

    /// The markers of this run if `own`, or else of all others, by member.
    fn markers(&self, own: bool) -> Result<BTreeMap<String, Marker>> {
        let start = self.shard.as_ref().map(|shard| shard.named(""));
        let is_own = |name: &str| start.as_ref().is_some_and(|start| name.starts_with(start));
        let names = self.area.shared.list(|name| name.ends_with(".done") && is_own(name) == own)?;
        let markers = self.area.shared.each(&names, |(name, _)| {
            let Some(content) = self.area.shared.join(name).content()? else { return Ok(None) };
            let marker = serde_json::from_slice(&content).unwrap_or_default();
            Ok(Some((name.trim_end_matches(".done").to_owned(), marker)))
        })?;
        Ok(markers.into_iter().flatten().collect())
    }

    /// The markers of this run, which must all be of the same job and sources.
    fn agreeing_markers(&self, shard: &Shard) -> Result<BTreeMap<String, Marker>> {
        let markers = self.markers(true)?;
        if markers.values().all(|marker| marker.version == FORMAT && marker.run == self.fingerprint) {
            return Ok(markers);
        }
        let id = &shard.run_id;
        Err(Error::failed(format!(
            "a shard of run {id} has finished with another job, sources or shard count"
        ))
        .hint(
            "give all shards the same ones, the same --today, the same password and the same version of sheetwave; a new run needs a new --run-id",
        ))
    }

    /// Enters in the ledger what this job's shards published in runs that never finished.
    pub fn claim_abandoned(&self) -> Result<()> {
        let (markers, job) = (self.markers(false)?, self.job_digest());
        let files = markers.values().filter(|marker| marker.job == job).flat_map(|marker| &marker.files);
        self.claim(files.map(|(path, content)| (path.as_str(), content)))
    }

    /// Removes the markers of sharded runs that never finished, whose files this run supersedes.
    pub fn drop_other_markers(&self) -> Result<()> {
        self.markers(false)?.keys().try_for_each(|member| self.marker_file(member).remove())
    }

    /// Takes over what an earlier attempt at this shard published.
    pub fn join(&self, shard: &Shard) -> Result<()> {
        let markers = self.agreeing_markers(shard)?;
        let own = markers.get(&shard.member()).or(markers.values().find(|marker| marker.whole));
        let files: Vec<_> = own.iter().flat_map(|marker| &marker.files).collect();
        self.destination.root.each(&files, |&(path, content)| {
            if self.destination.locate(path)?.holds(content)? {
                self.files().insert(path.clone(), Finished::published(content));
            }
            Ok(())
        })?;
        let is_ours = |stat: Stat| stat.author == Some(digest(&self.fingerprint));
        if markers.is_empty() && (self.success_marker().stat()?.is_some_and(is_ours) || self.recall()?) {
            self.is_over.get_or_init(|| ());
            // The earlier attempt may have died with this lock still in place.
            self.area.lock_as(&shard.named("last"))?;
        }
        Ok(())
    }

    /// Publishes this shard's files, and finishes the run if no other shard is left.
    pub fn commit_share(&self, shard: &Shard, outputs: &Outputs) -> Result<Impact> {
        if self.is_over.get().is_some() {
            return self.check_still_there(shard, outputs).map(|()| Impact::default());
        }
        let was_whole = self.agreeing_markers(shard)?.values().any(|marker| marker.whole);
        let (pending, impact) = self.survey(outputs)?;
        let mut impact = Impact { removed: Vec::new(), ..impact };
        self.withdraw_success()?;
        self.drop_other_markers()?;
        self.publish(&pending, &impact, None, None)?;
        // Until the marker says so, only the notes tell a retry what has been published.
        self.area.set_needed(true);
        self.mark(shard, was_whole)?;
        self.area.set_needed(false);
        if self.all_markers(shard)?.is_some()
            && let Some(_lock) = self.area.lock_as(&shard.named("last"))?
            && let Some(markers) = self.all_markers(shard)?
        {
            impact.removed = self.finish(shard, outputs, &markers)?;
        }
        Ok(impact)
    }

    fn check_still_there(&self, shard: &Shard, outputs: &Outputs) -> Result<()> {
        let gone = |path| {
            Error::failed(format!("run {} has finished, but {path} has gone since", shard.run_id))
                .hint("run all shards again with a new --run-id")
        };
        self.destination
            .root
            .each(&outputs.files, |path| {
                self.destination.existing(path)?.map(drop).ok_or_else(|| gone(path.clone()))
            })
            .map(drop)
    }

    fn mark(&self, shard: &Shard, whole: bool) -> Result<()> {
        let files = self.files().iter().map(|(path, file)| (path.clone(), file.content.clone())).collect();
        let marker = json(&Marker {
            version: FORMAT,
            job: self.job_digest(),
            run: self.fingerprint.clone(),
            whole,
            files,
        });
        // It is drafted among the staged files, so that a crash leaves nothing that is never cleared.
        let draft = self.area.staging.folder.join("marker").path;
        self.marker_file(&shard.member()).attempt("write", |store, path| {
            store.put(&draft, marker.as_bytes())?;
            store.sync(std::slice::from_ref(&draft))?;
            store.restore(&draft, path)
        })
    }

    /// The run's markers, if every shard has published.
    fn all_markers(&self, shard: &Shard) -> Result<Option<BTreeMap<String, Marker>>> {
        let markers = self.agreeing_markers(shard)?;
        let is_all = markers.len() == shard.count as usize || markers.values().any(|marker| marker.whole);
        Ok(is_all.then_some(markers))
    }

    /// Removes leftovers and markers and marks the success. Returns the leftovers.
    fn finish(
        &self,
        shard: &Shard,
        outputs: &Outputs,
        markers: &BTreeMap<String, Marker>,
    ) -> Result<Vec<String>> {
        let published = markers.values().flat_map(|marker| &marker.files);
        self.files().extend(published.map(|(path, content)| (path.clone(), Finished::published(content))));
        if let Some(path) = outputs.all().find(|path| !self.files().contains_key(*path)) {
            return Err(Error::failed(format!("every shard has finished, but none wrote {path}"))
                .hint("run all shards again with a new --run-id"));
        }
        let (_, impact) = self.survey(outputs)?;
        self.publish(&[], &impact, None, outputs.success_marker.as_deref())?;
        self.record(outputs.all(), Some(outputs), &impact.removed)?;
        self.mark(shard, true)?;
        let own = shard.member();
        let others = markers.keys().filter(|member| **member != own);
        others.chain([&own]).try_for_each(|member| self.marker_file(member).remove())?;
        Ok(impact.removed)
    }
}
