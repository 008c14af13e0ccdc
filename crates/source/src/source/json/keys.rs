//! The first pass over a JSON text, which finds every key that a record has.

use std::sync::Arc;

use indexmap::IndexMap;

use super::framing::{Record, RecordEnds};
use super::layout::JsonLayout;
use super::scanner::{Flaw, Key, Value};
use crate::diagnostic::Result;
use crate::source::input::{Piece, Pieces, Pipeline, Text};
use crate::source::names::check_width;
use crate::table::Kind;

/// What is known of some records' keys.
#[derive(Default)]
pub struct Keys {
    /// In order of first appearance: the type of its values, and the index of its first record.
    pub found: IndexMap<String, (Kind, u64), foldhash::fast::RandomState>,
    /// The first record's keys, with their quotes. Most records have the same.
    pub likely: Vec<String>,
    pub records: u64,
}

/// A key's text.
pub fn name(key: &Value) -> Result<String, Flaw> {
    let mut name = String::new();
    key.spell(&mut name).map(|_| name)
}

impl Keys {
    /// Looks at the first `wanted` records.
    pub fn scan(text: Text, layout: &Arc<JsonLayout>, wanted: u64, eager: bool) -> Result<Keys> {
        let place = text.place(0);
        let file = place.file.clone().unwrap_or_default();
        let pieces = Pieces::new(text, RecordEnds::new(layout.framing, layout.shape), eager);
        let layout = Arc::clone(layout);
        let mut scans = Pipeline::new(pieces, eager, move |piece| Keys::of(&piece, &layout, &file));
        let mut all = Keys::default();
        while all.records < wanted
            && let Some((keys, last)) = scans.pop()?
        {
            if all.found.is_empty() {
                all.likely = keys.likely;
            }
            let before = all.records;
            for (name, (kind, _)) in keys.found.into_iter().filter(|(_, (_, first))| before + first < wanted)
            {
                widen(&mut all.found.entry(name).or_default().0, kind);
            }
            check_width(all.found.len()).map_err(|error| error.at(place.clone()))?;
            all.records += keys.records;
            if last {
                break;
            }
        }
        Ok(all)
    }

    fn of(piece: &Piece, layout: &JsonLayout, file: &str) -> Result<(Keys, bool)> {
        let mut keys = Keys::default();
        keys.found.extend(layout.names.iter().map(|name| (name.clone(), (Kind::Empty, 0))));
        let likely = std::cell::OnceCell::new();
        let last = layout.walk(piece, file, &likely, |record| {
            keys.add(&record);
            if likely.get().is_none() && !keys.found.is_empty() {
                keys.likely = keys
                    .found
                    .keys()
                    .map(|name| serde_json::Value::from(name.as_str()).to_string())
                    .collect();
                likely.get_or_init(|| keys.likely.clone());
            }
        })?;
        Ok((keys, last))
    }

    #[inline]
    fn add(&mut self, record: &Record) {
        for (place, (key, value)) in record.members.as_deref().unwrap_or_default().iter().enumerate() {
            let index = match key {
                Key::Likely if place < self.found.len() => place,
                Key::Likely => break,
                Key::Other(key)
                    if let Some(index) = key.plain().and_then(|name| self.found.get_index_of(name)) =>
                {
                    index
                }
                Key::Other(key) => {
                    let Ok(name) = name(key) else { continue };
                    let entry = self.found.entry(name);
                    let index = entry.index();
                    entry.or_insert((Kind::Empty, self.records));
                    index
                }
            };
            widen(&mut self.found[index].0, value.kind);
        }
        self.records += 1;
    }
}

/// A column keeps the type of its first values where later ones have another.
#[inline]
fn widen(known: &mut Kind, kind: Kind) {
    *known = known.widen(kind).unwrap_or(*known);
}
