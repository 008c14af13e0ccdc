//! The columns that a link lists, which each of its files and sheets must have.

use indexmap::IndexMap;

use crate::diagnostic::{Error, Result};
use crate::job::{ColumnPick, ColumnRef, Reading};
use crate::table::{Column, name_key};
use crate::text::quoted;

/// The names of the columns that are listed and not `optional`.
pub struct Listed(Vec<String>);

impl Listed {
    /// Those that at least one of `tables` has. A name that none has is a mistake in the job.
    pub fn among<'a>(link: &Reading, tables: impl Iterator<Item = &'a [Column]>) -> Listed {
        let mut known: IndexMap<String, &str> = IndexMap::new();
        for column in tables.flatten().filter(|column| column.take.is_none()) {
            known.entry(name_key(&column.name)).or_insert(&column.name);
        }
        let mut names = Vec::new();
        for pick in &link.columns {
            let ColumnPick::One(spec) = pick else { continue };
            let name = match &spec.column {
                _ if spec.optional || spec.lookup.is_some() => None,
                Some(ColumnRef::Name(name)) => known.get(&name_key(name)),
                Some(ColumnRef::Position(position)) => known.values().nth(position.wrapping_sub(1)),
                None => None,
            };
            names.extend(name.map(|name| name.to_string()));
        }
        Listed(names)
    }

    /// Adds those that no table has. The files that an inbox has today say nothing of the job.
    pub fn add_absent(&mut self, link: &Reading) {
        for pick in &link.columns {
            if let ColumnPick::One(spec) = pick
                && let Some(ColumnRef::Name(name)) = &spec.column
                && !spec.optional
                && spec.lookup.is_none()
                && spec.take.is_none()
            {
                self.0.push(name.clone());
            }
        }
    }

    /// Refuses a table that lacks one. An empty file or sheet has no rows to leave blank.
    pub fn check(&self, columns: &[Column]) -> Result<()> {
        let data = columns.iter().filter(|column| column.take.is_none());
        let present: std::collections::HashSet<String> = data.map(|column| name_key(&column.name)).collect();
        match self.0.iter().find(|name| !present.contains(&name_key(name))) {
            Some(name) if !present.is_empty() => {
                Err(Error::failed(format!("it has no column {}, which columns lists", quoted(name)))
                    .hint("if that may be so, give the column optional = true")
                    .key("columns"))
            }
            _ => Ok(()),
        }
    }
}
