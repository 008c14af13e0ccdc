//! The objects in an array field, and the columns that their `fieldNames` add up to.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::de::IgnoredAny;

use crate::source::{JsonValue, json_items, json_members};
use crate::table::{Column, EXCEL_COLUMNS, Kind, Rows, name_key};
use crate::text::{counted, quoted};

/// The most lists of names that are recognised without parsing.
const LISTS_KNOWN: usize = 16;

struct Object<'a> {
    /// Unparsed, since most objects repeat the list of the one before.
    field_names: &'a str,
    field_values: Vec<JsonValue<'a>>,
}

impl<'a> Object<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let members = json_members(text)?;
        let only = |wanted: &str| {
            let mut found = members.iter().filter(|(key, _)| *key == wanted);
            found.next().filter(|_| found.next().is_none()).map(|(_, value)| *value)
        };
        let field_values = json_items(only("\"fieldValues\"")?)?;
        // Splitting has checked all but escapes and what is nested.
        let has_escapes = memchr::memchr(b'\\', text.as_bytes()).is_some();
        for value in &field_values {
            if value.kind == Kind::Json || has_escapes && value.raw.contains('\\') {
                serde_json::from_str::<IgnoredAny>(value.raw).ok()?;
            }
        }
        Some(Object { field_names: only("\"fieldNames\"")?, field_values })
    }

    fn names(&self) -> Option<Vec<String>> {
        serde_json::from_str(self.field_names).ok()
    }
}

/// The texts in a cell that should each be an object.
pub fn items(cell: &str) -> Vec<&str> {
    match cell.trim() {
        "" | "null" => Vec::new(),
        text => match json_items(text) {
            Some(items) => items.iter().map(|item| item.raw).collect(),
            None => vec![text],
        },
    }
}

/// The fields met so far, in order of first appearance.
#[derive(Default)]
pub struct Fields {
    /// By the keys of their names.
    pub columns: IndexMap<String, Column>,
    /// Some lists of names, as they were spelt, whose fields are all among the columns.
    known: Vec<String>,
}

impl Fields {
    /// Adds the fields that a cell names. With `for_types`, those that were only ever null are looked at again.
    pub fn learn(&mut self, cell: &str, for_types: bool) {
        let lacks_types = for_types && self.columns.values().any(|column| column.kind == Kind::Empty);
        if lacks_types || !self.has_only_known_lists(cell) {
            items(cell).into_iter().filter_map(Object::parse).for_each(|object| self.add(&object));
        }
    }

    fn has_only_known_lists(&self, cell: &str) -> bool {
        const KEY: &str = "fieldNames\"";
        let mut lists = memchr::memmem::find_iter(cell.as_bytes(), KEY)
            .map(|at| cell[at + KEY.len()..].trim_start_matches([':', ' ', '\t', '\r', '\n']))
            .peekable();
        lists.peek().is_some() && lists.all(|rest| self.known.iter().any(|list| rest.starts_with(list)))
    }

    fn add(&mut self, object: &Object) {
        let Some(names) = object.names().filter(|names| names.len() == object.field_values.len()) else {
            return;
        };
        for (name, value) in names.iter().zip(&object.field_values) {
            if self.columns.len() == EXCEL_COLUMNS as usize {
                return;
            }
            let column =
                self.columns.entry(name_key(name)).or_insert_with(|| Column::new(name.trim(), Kind::Empty));
            if column.kind == Kind::Empty {
                let mut row = Rows::default();
                value.push_to(&mut row);
                row.end_row();
                column.kind = row.row(0).cell(0).kind;
            }
        }
        let list = object.field_names;
        if self.known.len() < LISTS_KNOWN && !self.known.iter().any(|known| known == list) {
            self.known.push(list.to_owned());
        }
    }

    /// The column of each name.
    fn places(&self, names: &[String]) -> Result<Vec<usize>, String> {
        let mut is_taken = vec![false; self.columns.len()];
        let place = |name: &String| {
            let late = || format!("the field {} comes after the columns were settled", quoted(name));
            let place = self.columns.get_index_of(&name_key(name)).ok_or_else(late)?;
            match std::mem::replace(&mut is_taken[place], true) {
                true => Err(format!("fieldNames has {} twice", quoted(name))),
                false => Ok(place),
            }
        };
        names.iter().map(place).collect()
    }
}

/// Puts the values of objects in the order of the columns.
pub struct Sorter<'a> {
    fields: &'a Fields,
    /// The columns of each list of names so far.
    places: HashMap<&'a str, Vec<usize>, foldhash::fast::FixedState>,
}

impl<'a> Sorter<'a> {
    pub fn new(fields: &'a Fields) -> Self {
        Sorter { fields, places: HashMap::default() }
    }

    /// Writes an item's values into their places in `row`, or says why it has none.
    pub fn sort(&mut self, item: &'a str, row: &mut [JsonValue<'a>]) -> Result<(), String> {
        let shapeless = || format!("{} is not an object with fieldNames and fieldValues", quoted(item));
        let object = Object::parse(item).ok_or_else(shapeless)?;
        let (list, values) = (object.field_names, &object.field_values);
        if self.places.get(list).is_none_or(|places| places.len() != values.len()) {
            let names = object.names().ok_or_else(shapeless)?;
            if names.len() != values.len() {
                let names = counted(names.len() as u64, "name");
                return Err(format!("fieldNames has {names} but fieldValues has {}", values.len()));
            }
            self.places.insert(list, self.fields.places(&names)?);
        }
        self.places[list].iter().zip(values).for_each(|(&place, &value)| row[place] = value);
        Ok(())
    }
}
