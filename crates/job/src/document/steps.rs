//! Editing a link's steps, whether they are inline tables in a list or `[[link.steps]]` tables.

use serde_json::{Map, Value as Json};
use toml_edit::{Array, InlineTable, Item, Table, Value};

use super::{Document, lay_out, reposition, steps_of};
use crate::diagnostic::{Error, Result};
use crate::{read, typed};

impl Document {
    /// What is at a path, as it is written, right or wrong.
    pub fn json(&self, path: &str) -> Option<Json> {
        self.item(path).map(json)
    }

    /// Adds a step with these keys at a position among a link's steps, written as the others are.
    pub fn insert_step(&mut self, link: usize, at: usize, keys: &Map<String, Json>) -> Result<()> {
        let Some(table) = self.item_mut(&steps_of(&format!("link.{link}"))).and_then(Item::as_table_like_mut)
        else {
            return Err(Error::invalid(format!("the job has no link {}", link + 1)));
        };
        let steps = table.entry("steps").or_insert(Array::new().into());
        let at = match steps {
            Item::ArrayOfTables(tables) => {
                let at = at.min(tables.len());
                tables.insert(at, Table::new());
                at
            }
            Item::Value(Value::Array(entries)) => {
                let at = at.min(entries.len());
                entries.insert(at, InlineTable::new());
                at
            }
            _ => return Err(Error::invalid("steps is not a list").hint("mend it in your editor first")),
        };
        tidy(steps);
        self.update_step(link, at, keys)
    }

    /// Gives a step these keys and no others. Those that stay as they are keep their spelling and comments.
    pub fn update_step(&mut self, link: usize, at: usize, keys: &Map<String, Json>) -> Result<()> {
        let missing = || Error::invalid(format!("the link has no step {}", at + 1));
        let step = self.item_mut(&steps_of(&format!("link.{link}.steps.{at}"))).ok_or_else(missing)?;
        let table = step.as_table_like_mut().ok_or_else(missing)?;
        let gone: Vec<String> =
            table.iter().map(|(key, _)| key.to_owned()).filter(|key| !keys.contains_key(key)).collect();
        for key in gone {
            table.remove(&key);
        }
        for (key, new) in keys {
            let Some(mut value) = typed::toml(new) else { continue };
            // Compared as text, since the order of a table's keys counts.
            let (old, new) = (table.get(key).map(|old| json(old).to_string()), new.to_string());
            match table.get_mut(key) {
                _ if old == Some(new) => {}
                Some(Item::Value(old)) => {
                    *value.decor_mut() = old.decor().clone();
                    *old = value;
                }
                _ => {
                    table.remove(key);
                    table.insert(key, value.into());
                }
            }
        }
        if let Some(inline) =
            step.as_inline_table_mut().filter(|inline| !inline.to_string().trim().contains('\n'))
        {
            inline.fmt();
        }
        Ok(())
    }
}

/// Has a list's entries written in its order, each on a line or in a table of its own.
pub(super) fn tidy(list: &mut Item) {
    match list {
        Item::ArrayOfTables(tables) => {
            // Tables of equal position are written in the order of the list.
            let first = tables.iter().filter_map(Table::position).min();
            for table in tables.iter_mut() {
                reposition(table, first);
            }
        }
        Item::Value(Value::Array(entries)) => lay_out(entries),
        _ => {}
    }
}

fn json(item: &Item) -> Json {
    if let Some(table) = item.as_table_like() {
        return table.iter().map(|(key, item)| (key, json(item))).collect();
    }
    match item {
        Item::ArrayOfTables(_) | Item::Value(Value::Array(_)) => {
            (0..).map_while(|index| item.get(index)).map(json).collect()
        }
        Item::Value(Value::Integer(number)) => (*number.value()).into(),
        Item::Value(Value::Float(number)) => (*number.value()).into(),
        Item::Value(Value::Boolean(flag)) => (*flag.value()).into(),
        _ => item.as_value().and_then(read::spelling).into(),
    }
}
