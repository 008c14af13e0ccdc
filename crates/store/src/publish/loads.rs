//! Which files of its inboxes a job has loaded into its output, and the lock that keeps that true for a run.

use std::collections::BTreeSet;

use super::area::{Area, hidden_name};
use super::receipts::{Receipts, SUFFIX};
use super::{Destination, Load};
use crate::STAGING_PREFIX;
use crate::diagnostic::Result;
use crate::job::Resolved;
use crate::location::Location;
use crate::parallel::Cancel;

/// Keeps every other run of a job from its inboxes, whatever their params, until it is dropped.
pub struct InboxLock {
    _area: Area,
}

impl Destination {
    /// Takes the job's lock on its inboxes.
    pub fn lock_inboxes(&self, cancel: &Cancel) -> Result<InboxLock> {
        let name = hidden_name(&format!("inboxes of {}", self.job.name()));
        let area = Area::enter(&self.root, &name, &self.job.output.path, "run", cancel)?;
        area.set_needed(false);
        Ok(InboxLock { _area: area })
    }

    /// The files that the job has loaded into any series in the output folder. With `recover`, the
    /// publishing of a run that died is first completed or undone, so that the answer will hold.
    pub fn loads(&self, recover: Option<&Cancel>) -> Result<Vec<Load>> {
        let job = self.job.name();
        let hidden = self.root.list(|name| name.starts_with(STAGING_PREFIX))?;
        let read = |name: &str| -> Result<Vec<Load>> {
            let loads = Receipts::read(&self.root.join(name))?.loads;
            Ok(loads.into_iter().filter(|load| load.job == job).collect())
        };
        // Without hard links, a run can die while a series' receipts are only in its area.
        let series: BTreeSet<&str> = hidden.iter().map(|(name, _)| name.trim_end_matches(SUFFIX)).collect();
        let mut loads = Vec::new();
        for name in series {
            let receipts = format!("{name}{SUFFIX}");
            let has_area = hidden.iter().any(|(other, _)| other == name);
            let Some(cancel) = recover.filter(|_| has_area) else {
                loads.extend(read(&receipts)?);
                continue;
            };
            let enter = || Area::enter(&self.root, name, &self.job.output.path, "run", cancel);
            if Area::is_publishing(&self.root.join(name), &receipts)? {
                enter()?;
            }
            let own = read(&receipts)?;
            // A run that finds nothing new would not otherwise clear up after one that died.
            if !own.is_empty()
                && let Ok(area) = enter()
            {
                area.set_needed(false);
            }
            loads.extend(own);
        }
        Ok(loads)
    }
}

/// The folder that holds a job's output under any params. `root` is the one for these params.
///
/// Where a param leads out of the folder before it, as in `{folder}/log.csv`, it counts as a part of the folder.
pub fn steady_root(job: &Resolved, root: Location) -> Location {
    let typed = &job.typed.output.path;
    let first_param = typed.bytes().zip(job.output.path.bytes()).position(|(typed, filled)| typed != filled);
    let Some(first_param) = first_param else { return root };
    let ends = typed.match_indices(std::path::is_separator).map(|(at, _)| at + 1);
    let ends: Vec<usize> = [0].into_iter().chain(ends).collect();
    for &end in &ends[ends.partition_point(|&end| end <= first_param) - 1..] {
        let folder = crate::job::expand(&typed[..end], &job.params);
        let folder = folder.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(&folder);
        if let Ok(folder) = Location::new(folder, job.folder(), &job.output.security)
            && (folder.label == root.label || folder.way_to(&root.label).is_some())
        {
            return folder;
        }
    }
    root
}
