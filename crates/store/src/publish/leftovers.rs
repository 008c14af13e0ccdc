//! Leftovers: the job's own unchanged files in the folders that a run writes, which are not among its outputs.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::is_separator;

use super::ledger::Ledger;
use super::{Destination, Outputs, json};
use crate::backend::Sort;
use crate::diagnostic::Result;
use crate::digest;
use crate::find::natural;
use crate::job::IfExists;
use crate::location::{Location, split_name};

impl Destination {
    /// What an object store keeps with `file` to say that this job wrote it. Unlike the ledger, it
    /// is the same on every machine that runs the job, and a copy under another name fails it.
    pub(super) fn author(&self, file: &Location) -> String {
        let typed = &self.job.typed;
        let author = json(&(self.job.name(), &typed.output.path, &typed.sources, &file.path));
        // Params in the folders are in the file's path. Those in its name are not enough there:
        // `sales-06-002.csv` may be the second file of month 06, or the first of month 06-002.
        digest(&(author + self.name_from_params().unwrap_or_default()))
    }

    /// The name of the output's files, if params go into it.
    fn name_from_params(&self) -> Option<&str> {
        let path = &self.job.output.path;
        let name = split_name(path).1;
        let is_folder = *path == self.root.label;
        (!is_folder && name != split_name(&self.job.typed.output.path).1).then_some(name)
    }

    pub(super) fn leftovers(&self, outputs: &Outputs, ledger: &Ledger) -> Result<Vec<String>> {
        // No later run writes an inbox's rows again.
        if self.job.output.if_exists != IfExists::Replace || self.job.has_inbox() {
            return Ok(Vec::new());
        }
        let mut candidates = self.listed_in(ledger, outputs)?;
        candidates.extend(self.beside_own_next(outputs)?.into_iter().map(|file| (file.address(), file)));
        if let Some(removable) = &outputs.removable {
            let paths = removable.iter().chain(&ledger.rejects).chain(&ledger.headers);
            let addresses: HashSet<String> = paths.filter_map(|path| self.address(path).ok()).collect();
            candidates.retain(|address, _| addresses.contains(address));
        }
        if !candidates.is_empty() {
            for path in outputs.all() {
                candidates.remove(&self.locate(path)?.address());
            }
        }
        // A file that is about to be replaced may have had another spelling, through a link or in another case.
        let mut needed = self.sources.clone();
        if !candidates.is_empty() {
            let replaced =
                self.root.each(&outputs.all().collect::<Vec<_>>(), |path| self.locate(path)?.stat())?;
            needed.extend(replaced.into_iter().flatten().map(|stat| stat.identity));
        }
        let checked = self.root.each(&candidates.into_iter().collect::<Vec<_>>(), |(address, file)| {
            let Some(stat) = file.stat()?.filter(|stat| !needed.contains(&stat.identity)) else {
                return Ok(None);
            };
            let is_own = stat.author == Some(self.author(file))
                || ledger.files.get(address).map_or(Ok(false), |content| file.holds(content))?;
            Ok(is_own.then(|| file.label.clone()))
        })?;
        let mut leftovers: Vec<String> = checked.into_iter().flatten().collect();
        leftovers.sort_by(|a, b| natural(a, b));
        Ok(leftovers)
    }

    /// The files of other values that earlier runs wrote, and that are still there.
    pub(super) fn kept(&self, outputs: &Outputs, removed: &[String], ledger: &Ledger) -> Result<Vec<String>> {
        if outputs.removable.is_none() || self.appends() {
            return Ok(Vec::new());
        }
        let paths = outputs.all().chain(removed).chain(&ledger.rejects).chain(&ledger.headers);
        let others: HashSet<String> = paths.filter_map(|path| self.address(path).ok()).collect();
        let root = self.root.address();
        let mut earlier = Vec::new();
        for address in ledger.files.keys().filter(|address| !others.contains(*address)) {
            let way = address.strip_prefix(&root).map(|way| way.trim_start_matches(is_separator));
            earlier.extend(way.map(|way| self.root.join(way)));
        }
        let present = self.root.each(&earlier, |file| Ok(file.stat()?.map(|_| file.label.clone())))?;
        let mut kept: Vec<String> = present.into_iter().flatten().collect();
        kept.sort_by(|a, b| natural(a, b));
        Ok(kept)
    }

    /// The ledger's files in the folders of `outputs`, and its files of rejects and of headers, by their addresses.
    fn listed_in(&self, ledger: &Ledger, outputs: &Outputs) -> Result<BTreeMap<String, Location>> {
        let mut folders = HashMap::new();
        for path in outputs.files.iter().filter(|_| !ledger.files.is_empty()) {
            let file = self.locate(path)?;
            folders.entry(split_name(&file.address()).0.to_owned()).or_insert_with(|| file.parent());
        }
        let in_folders = ledger.files.keys().filter_map(|address| {
            let (folder, name) = split_name(address);
            Some((address.clone(), folders.get(folder)?.join(name)))
        });
        let apart = ledger.rejects.iter().chain(&ledger.headers).filter_map(|path| self.locate(path).ok());
        Ok(in_folders.chain(apart.map(|file| (file.address(), file))).collect())
    }

    /// The files of the same type as each next of a series that bears this job's mark, and in its folder.
    fn beside_own_next(&self, outputs: &Outputs) -> Result<Vec<Location>> {
        if !self.root.store.keeps_authors() {
            return Ok(Vec::new());
        }
        let found = self.root.each(&outputs.next, |path| {
            let next = self.locate(path)?;
            if next.stat()?.is_none_or(|stat| stat.author != Some(self.author(&next))) {
                return Ok(Vec::new());
            }
            let (folder, extension) = (next.parent(), next.name().rsplit('.').next().unwrap_or_default());
            let files = folder.list(|name| name.ends_with(extension))?.into_iter();
            Ok(files
                .filter(|(_, stat)| stat.sort == Sort::File)
                .map(|(name, _)| folder.join(&name))
                .collect())
        })?;
        Ok(found.into_iter().flatten().collect())
    }
}
