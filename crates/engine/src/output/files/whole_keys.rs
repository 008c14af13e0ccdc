//! Finds the keys of `key-change` waves whose rows do not stay together.

use std::collections::HashMap;

use crate::diagnostic::{Code, Place, Result, Warning};
use crate::job::{Resolved, WaveEnd};
use crate::route::placement::Placer;
use crate::spill::Index;
use crate::table::name_key;
use crate::text::quoted;

/// Follows where the rows of each key land.
pub struct WholeKeys {
    /// For each link, its place in `columns`, if its waves change with a key.
    column_of: Vec<Option<usize>>,
    columns: Vec<KeyColumn>,
}

/// A column that waves change with. Links that go in step share one.
#[derive(Default)]
struct KeyColumn {
    name: String,
    /// Every key so far, with its partition.
    seen: Index,
    key: String,
    /// The first sheet that `key` reached in each partition, and in each lane.
    first_in_partition: HashMap<usize, usize>,
    first_in_lane: HashMap<usize, usize>,
    /// The last sheet that it reached, which need not be looked at again.
    last_sheet: Option<usize>,
    is_cut: bool,
}

impl WholeKeys {
    pub fn new(job: &Resolved) -> Self {
        let mut columns: Vec<KeyColumn> = Vec::new();
        let mut column_of = Vec::new();
        for link in &job.links {
            let Some((name, WaveEnd::Change)) = &link.shaping.waves else {
                column_of.push(None);
                continue;
            };
            let known = columns.iter().position(|column| name_key(&column.name) == name_key(name));
            column_of.push(Some(known.unwrap_or(columns.len())));
            if known.is_none() {
                columns.push(KeyColumn { name: name.clone(), ..KeyColumn::default() });
            }
        }
        WholeKeys { column_of, columns }
    }

    /// Notes the key of a link's next wave. After a burst, that may be the same key again.
    pub fn begin_wave(&mut self, link: usize, key: &str) {
        let Some(index) = self.column_of[link] else { return };
        let column = &mut self.columns[index];
        if column.key != key {
            key.clone_into(&mut column.key);
            column.first_in_partition.clear();
            column.first_in_lane.clear();
            column.last_sheet = None;
            column.is_cut = false;
        }
    }

    /// Notes that rows of a lane were placed on a sheet, and says if that parts them from their key's others.
    #[inline]
    pub fn placed(&mut self, placer: &Placer, lane: usize, sheet: usize) -> Result<Option<Warning>> {
        match self.column_of[placer.sheets()[sheet].link] {
            Some(index) => self.columns[index].placed(placer, lane, sheet),
            None => Ok(None),
        }
    }
}

impl KeyColumn {
    fn placed(&mut self, placer: &Placer, lane: usize, sheet: usize) -> Result<Option<Warning>> {
        if self.last_sheet.replace(sheet) == Some(sheet) {
            return Ok(None);
        }
        let book_of = |sheet: usize| placer.sheets()[sheet].book;
        let book = &placer.books()[book_of(sheet)];
        let first_in_lane = *self.first_in_lane.entry(lane).or_insert(sheet);
        let place = || Place { sheet: Some(placer.sheets()[sheet].name.clone()), ..Place::file(&book.path) };
        let Some(&first) = self.first_in_partition.get(&book.partition) else {
            self.first_in_partition.insert(book.partition, sheet);
            if self.seen.insert(format!("{} {}", book.partition, self.key), 0)?.is_none() {
                return Ok(None);
            }
            let message = format!(
                "{} {} comes back after other keys, so its rows are in several waves; sort by {0}",
                self.name,
                quoted(&self.key)
            );
            return Ok(Some(Warning::new(Code::KeyReturns, message).at(place())));
        };
        let started = if book_of(first) == book_of(sheet) { first_in_lane } else { first };
        if started == sheet || self.is_cut {
            return Ok(None);
        }
        self.is_cut = true;
        let message = format!(
            "{} {} is cut: it starts on sheet {} of {}, and the rest does not fit there",
            self.name,
            quoted(&self.key),
            placer.sheets()[started].name,
            placer.books()[book_of(started)].path
        );
        Ok(Some(Warning::new(Code::KeyCut, message).at(place())))
    }
}
