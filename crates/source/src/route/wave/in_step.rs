//! Keeping links that end waves on the same key in step: a wave is one key in all of them.

use crate::diagnostic::Result;
use crate::spill::Index;

/// Decides which key comes next for a group of links. A key that a link has in several waves is
/// matched first with first, second with second.
pub struct InStep {
    /// For each link, the number of its waves with each key.
    waves: Vec<Index>,
    /// The number of waves so far with each key.
    done: Index,
}

fn bump(index: &mut Index, key: &str) -> Result<()> {
    if let Some(count) = index.insert(key, 1)? {
        index.insert(key, count + 1)?;
    }
    Ok(())
}

impl InStep {
    /// For a group of so many links.
    pub fn new(links: usize) -> Self {
        InStep { waves: (0..links).map(|_| Index::default()).collect(), done: Index::default() }
    }

    /// Learns that a link has a wave with this key. All are learnt before the first choice.
    pub fn learn(&mut self, link: usize, key: &str) -> Result<()> {
        bump(&mut self.waves[link], key)
    }

    /// Given each link's next key, the key of the next wave: one that no link has further on.
    /// Where several would do, the lowest. `None` if there is none, so that the orders conflict.
    pub fn choose<'a>(&mut self, next: &[Option<&'a str>]) -> Result<Option<&'a str>> {
        let mut candidates: Vec<&str> = next.iter().flatten().copied().collect();
        candidates.sort_by(|a, b| natord::compare(a, b).then(a.cmp(b)));
        candidates.dedup();
        for key in candidates {
            if self.link_with_later(key, next)?.is_none() {
                bump(&mut self.done, key)?;
                return Ok(Some(key));
            }
        }
        Ok(None)
    }

    /// A link that has `key` still to come, but not next.
    pub fn link_with_later(&self, key: &str, next: &[Option<&str>]) -> Result<Option<usize>> {
        for (link, waves) in self.waves.iter().enumerate() {
            if next[link] != Some(key) && waves.get(key)? > self.done.get(key)? {
                return Ok(Some(link));
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The keys of the job's waves; `!` where the orders conflict.
    fn merged(links: &[&str]) -> String {
        let mut step = InStep::new(links.len());
        for (link, keys) in links.iter().enumerate() {
            (0..keys.len()).for_each(|at| step.learn(link, &keys[at..=at]).unwrap());
        }
        let (mut rest, mut waves) = (links.to_vec(), String::new());
        while rest.iter().any(|keys| !keys.is_empty()) {
            let next: Vec<_> = rest.iter().map(|keys| keys.get(..1)).collect();
            let Some(key) = step.choose(&next).unwrap() else { return waves + "!" };
            rest.iter_mut().for_each(|keys| *keys = keys.strip_prefix(key).unwrap_or(keys));
            waves += key;
        }
        waves
    }

    #[test]
    fn links_sit_out_the_keys_they_lack() {
        assert_eq!(merged(&["abd", "acd"]), "abcd");
        assert_eq!(merged(&["zma", "za", "m"]), "zma");
        assert_eq!(merged(&["aba", "ab"]), "aba");
        assert_eq!(merged(&["xab", "xba"]), "x!");
    }
}
