//! Putting finished files under their names, and entering them in the ledger.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::sync::Arc;

use super::area::Area;
use super::journal::{Change, Journal};
use super::receipts::Receipts;
use super::transaction::Run;
use super::{Impact, Outputs, json, locked};
use crate::backend::{NOTES, Target};
use crate::diagnostic::{Error, Result};
use crate::job::FolderLayout;
use crate::location::Location;
use crate::{Written, digest};

impl Run {
    pub fn success_marker(&self) -> Location {
        self.destination.root.join("_SUCCESS")
    }

    /// Removes the mark of an earlier run's success, before files start to appear one by one.
    pub fn withdraw_success(&self) -> Result<()> {
        let is_marked = self.shard.is_some() || self.destination.job.output.layout == FolderLayout::Hadoop;
        if is_marked && !*locked(&self.unrecorded) { self.success_marker().remove() } else { Ok(()) }
    }

    /// The finished files of `outputs` that are yet to be published, and their impact unless it
    /// is an obstacle.
    pub fn survey<'a>(&self, outputs: &'a Outputs) -> Result<(Vec<&'a String>, Impact)> {
        let is_pending = |path: &&String| self.files().get(*path).is_some_and(|file| !file.published);
        let pending: Vec<&String> = outputs.all().filter(is_pending).collect();
        let ledger = self.ledger().clone();
        let mut impact = self.destination.survey(outputs, &pending, &ledger)?;
        impact.obstacle.take().map_or(Ok((pending, impact)), Err)
    }

    /// Makes `pending` appear and the leftovers go, with new `receipts` first and `marker` last: all of it, or none.
    pub fn publish(
        &self,
        pending: &[&String],
        impact: &Impact,
        receipts: Option<Receipts>,
        marker: Option<&str>,
    ) -> Result<()> {
        let batches = self.batches(pending, impact, receipts.as_ref(), marker)?;
        // One change is one step, which needs no journal.
        let undoable = batches.iter().flat_map(|(_, journal)| journal.changes()).nth(1).is_some();
        let applied = batches.iter().try_for_each(|(area, journal)| {
            if self.destination.appends() && !pending.is_empty() {
                // The notes tell a run that resumes after a power cut which files have their rows.
                let folder = &area.staging.folder;
                folder.attempt("write to", |store, path| {
                    store.sync(&[folder.join(NOTES).path, path.to_owned()])
                })?;
            }
            if undoable {
                area.set_needed(true);
                area.staging.record(journal)?;
            }
            area.staging.apply(journal, undoable, || self.cancel.check().and_then(|()| area.check_lock()))
        });
        for (area, journal) in batches.iter().rev() {
            let staging = &area.staging;
            let settled = match (&applied, undoable) {
                (Ok(()), false) => continue,
                (Ok(()), true) => staging.forget(),
                (Err(_), _) => area.check_lock().and_then(|()| staging.undo(journal)),
            };
            // What cannot be settled now is left for the next run.
            area.set_needed(undoable && settled.is_err());
        }
        applied?;
        if let Some(receipts) = receipts {
            *locked(&self.receipts) = receipts;
        }
        let mut files = self.files();
        for &path in pending {
            files.entry(path.clone()).and_modify(|file| file.published = true);
        }
        for path in &impact.replaced {
            files.entry(path.clone()).and_modify(|file| file.replaced = true);
        }
        *locked(&self.unrecorded) = true;
        Ok(())
    }

    /// The journal of each area that has something to change, that of the output folder last.
    fn batches(
        &self,
        pending: &[&String],
        impact: &Impact,
        receipts: Option<&Receipts>,
        marker: Option<&str>,
    ) -> Result<Vec<(Arc<Area>, Journal)>> {
        let mut batches = BTreeMap::new();
        let mut add = |group: usize, path: &str, content: Option<Written>, displaces: bool| {
            let (area, way) = self.place(path)?;
            let key = (Arc::ptr_eq(&area, &self.area), area.shared.label.clone());
            batches.entry(key).or_insert((area, vec![Vec::new(); 4])).1[group].push(Change {
                way,
                content,
                displaces,
            });
            Ok(())
        };
        let replaced: HashSet<&String> = impact.replaced.iter().collect();
        for &path in pending {
            let file = self.files()[path].clone();
            if self.base(path)? != file.base {
                return Err(Error::failed(format!("{path} changed while rows were being added to it"))
                    .hint("close it in other programs, then run again"));
            }
            add(1, path, Some(file.content), replaced.contains(path))?;
        }
        impact.removed.iter().try_for_each(|path| add(2, path, None, true))?;
        if let Some(receipts) = receipts {
            let file = &self.receipts_file;
            let content = self.stage_whole(&file.label, json(receipts).as_bytes())?;
            add(0, &file.label, Some(content), file.stat()?.is_some())?;
        }
        if let Some(marker) = marker {
            if self.destination.locate(marker)?.stat()?.is_some() {
                add(0, marker, None, true)?;
            }
            add(3, marker, Some(self.stage_whole(marker, b"")?), false)?;
        }
        batches
            .into_values()
            .map(|(area, groups)| Ok((Arc::clone(&area), area.staging.prepare(groups)?)))
            .collect()
    }

    /// Stages one of the small files that publishing itself writes.
    fn stage_whole(&self, path: &str, bytes: &[u8]) -> Result<Written> {
        let (area, way) = self.place(path)?;
        let author = &digest(&self.fingerprint);
        self.destination.locate(path)?.attempt("write", |store, path| {
            let content = Written::of(bytes)?;
            let mut upload = store.stage(&area.staging.staged(&way).path, Target { path, author })?;
            upload.write_all(bytes)?;
            upload.finish(&content, None)?;
            Ok(content)
        })
    }

    /// Writes what was published and removed into the ledger. A run that stops short has no `outputs`.
    pub fn record<'a>(
        &self,
        published: impl Iterator<Item = &'a String>,
        outputs: Option<&Outputs>,
        removed: &[String],
    ) -> Result<()> {
        let (files, mut ledger) = (self.files(), self.ledger());
        ledger.latest = published.cloned().collect();
        for path in ledger.latest.clone() {
            ledger.files.insert(self.destination.locate(&path)?.address(), files[&path].content.clone());
        }
        for path in removed {
            ledger.files.remove(&self.destination.locate(path)?.address());
        }
        ledger.grown = ledger.latest.iter().filter(|path| files[*path].base.is_some()).cloned().collect();
        ledger.stopped_short = outputs.is_none();
        if let Some(outputs) = outputs {
            ledger.rejects = outputs.rejects.clone().or(ledger.rejects.take());
            ledger.headers =
                outputs.files.first().filter(|_| outputs.empty).cloned().or(ledger.headers.take());
            ledger.started = None;
        }
        ledger.run.clone_from(&self.fingerprint);
        ledger.save(&self.destination);
        *locked(&self.unrecorded) = false;
        Ok(())
    }
}

impl Drop for Run {
    /// Files that were released one by one stay when a run fails, so the ledger must know of them.
    fn drop(&mut self) {
        if *locked(&self.unrecorded) && self.shard.is_none() {
            let files = self.files().clone();
            let _ =
                self.record(files.iter().filter(|(_, file)| file.published).map(|(path, _)| path), None, &[]);
        }
    }
}
