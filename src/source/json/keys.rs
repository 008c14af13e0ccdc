//! The first pass over a JSON text, which finds every key that a record has.

use indexmap::IndexMap;

use super::framing::{Framing, Record, RecordEnds};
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
    /// The first record's keys that hold arrays of objects.
    pub tables: Vec<String>,
}

/// A key's text.
pub fn name(key: &Value) -> Result<String, Flaw> {
    let mut name = String::new();
    key.spell(&mut name).map(|_| name)
}

impl Keys {
    /// Looks at the first `wanted` records.
    pub fn scan(text: Text, framing: Framing, wanted: u64, eager: bool) -> Result<Keys> {
        let place = text.place(0);
        let file = place.file.clone().unwrap_or_default();
        let pieces = Pieces::new(text, RecordEnds::new(framing), eager);
        let mut scans = Pipeline::new(pieces, eager, move |piece| Keys::of(&piece, framing, &file));
        let mut all = Keys::default();
        while all.records < wanted
            && let Some((keys, last)) = scans.pop()?
        {
            if all.found.is_empty() {
                (all.likely, all.tables) = (keys.likely, keys.tables);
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

    fn of(piece: &Piece, framing: Framing, file: &str) -> Result<(Keys, bool)> {
        let mut keys = Keys::default();
        let likely = std::cell::OnceCell::new();
        let last = framing.walk(piece, file, &likely, |record| {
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
                Key::Likely => place,
                Key::Other(key)
                    if let Some(index) = key.plain().and_then(|name| self.found.get_index_of(name)) =>
                {
                    index
                }
                Key::Other(key) => {
                    let Ok(name) = name(key) else { continue };
                    if self.records == 0
                        && value
                            .raw
                            .strip_prefix('[')
                            .is_some_and(|items| items.trim_start().starts_with('{'))
                    {
                        self.tables.push(name.clone());
                    }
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
