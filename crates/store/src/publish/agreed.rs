//! Holding a run to the impact that its user saw.

use std::collections::BTreeSet;

use crate::diagnostic::{Error, Result};

/// The files that a plan said would be replaced and removed. A run that is given this does just that, or nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Agreed {
    /// The files to be replaced or appended to.
    pub replaced: Vec<String>,
    /// The leftovers to be removed.
    pub removed: Vec<String>,
}

impl Agreed {
    /// Fails unless these are the files that were agreed to.
    pub fn check(&self, replaced: &[String], removed: &[String]) -> Result<()> {
        let lists = [("remove", &self.removed, removed), ("replace", &self.replaced, replaced)];
        for (verb, agreed, actual) in lists {
            let agreed = BTreeSet::from_iter(agreed);
            let actual = BTreeSet::from_iter(actual);
            let change = match (actual.difference(&agreed).next(), agreed.difference(&actual).next()) {
                (Some(path), _) => format!("would now {verb} {path}"),
                (None, Some(path)) => format!("would no longer {verb} {path}"),
                (None, None) => continue,
            };
            return Err(Error::failed(format!(
                "since the plan was shown, things have changed: the run {change}"
            ))
            .hint("look at the new plan, then run again"));
        }
        Ok(())
    }
}
