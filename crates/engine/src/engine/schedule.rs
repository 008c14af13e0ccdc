//! Which links have records in the job's next wave.

use indexmap::IndexMap;

use super::reading::Stream;
use crate::diagnostic::{Error, Result};
use crate::job::{Resolved, WaveEnd};
use crate::route::wave::InStep;
use crate::table::name_key;
use crate::text::quoted;

/// The links that bring waves.
pub struct Schedule {
    /// Those whose wave k is simply the job's.
    alone: Vec<usize>,
    /// Those that change waves with the same key, by group.
    in_step: Vec<(Vec<usize>, InStep)>,
}

impl Schedule {
    /// Links that go in step are read ahead to their ends here, since only all of a link's keys can
    /// tell whether it lacks one.
    pub fn new(job: &Resolved, streams: &mut [Stream]) -> Result<Schedule> {
        // An idle link brings no waves, but may have files to reject.
        for (link, stream) in job.links.iter().zip(&mut *streams) {
            if link.is_idle {
                stream.has_wave()?;
            }
        }
        let mut groups: IndexMap<String, Vec<usize>> = IndexMap::new();
        let mut schedule = Schedule { alone: Vec::new(), in_step: Vec::new() };
        for (index, link) in
            job.links.iter().enumerate().filter(|(_, link)| link.is_written() && !link.shaping.repeat)
        {
            match &link.shaping.waves {
                Some((column, WaveEnd::Change)) => groups.entry(name_key(column)).or_default().push(index),
                _ => schedule.alone.push(index),
            }
        }
        for links in groups.into_values() {
            if let [link] = links[..] {
                schedule.alone.push(link);
                continue;
            }
            let mut step = InStep::new(links.len());
            for (member, &link) in links.iter().enumerate() {
                streams[link].read_keys(|key| step.learn(member, key))?;
            }
            schedule.in_step.push((links, step));
        }
        Ok(schedule)
    }

    /// Makes `links` those of the next wave, in the job's order; none at the end.
    pub fn next_wave(&mut self, streams: &mut [Stream], links: &mut Vec<usize>) -> Result<()> {
        links.clear();
        for &link in &self.alone {
            links.extend(streams[link].has_wave()?.then_some(link));
        }
        for (group, step) in &mut self.in_step {
            group.iter().try_for_each(|&link| streams[link].has_wave().map(drop))?;
            let keys: Vec<Option<&str>> = group.iter().map(|&link| streams[link].wave_key()).collect();
            match step.choose(&keys)? {
                Some(key) => links.extend(
                    group.iter().zip(&keys).filter(|(_, next)| **next == Some(key)).map(|(&link, _)| link),
                ),
                None => conflict(step, group, &keys, streams)?,
            }
        }
        links.sort_unstable();
        Ok(())
    }
}

/// Fails unless every link of a group is at its end.
fn conflict(step: &InStep, group: &[usize], keys: &[Option<&str>], streams: &[Stream]) -> Result<()> {
    let Some((member, key)) = keys.iter().enumerate().find_map(|(member, key)| Some((member, (*key)?)))
    else {
        return Ok(());
    };
    let other = step.link_with_later(key, keys)?.unwrap_or(member);
    let name = |member: usize| &streams[group[member]].stats.totals.name;
    let (key, first) = (quoted(key), quoted(keys[other].unwrap_or_default()));
    Err(Error::failed(format!(
        "the links' keys are in conflicting orders: {} is at {key}, but {} has {first} before {key}",
        name(member),
        name(other)
    ))
    .hint("sort the sources by that column in the same way")
    .in_link(group[other]))
}
