//! Columns that folders hold: a file under `region=North/` has a `region` in every row.

use percent_encoding::percent_decode_str;

use crate::route::naming::HIVE_BLANK;
use crate::source::Request;
use crate::store::Entry;
use crate::table::{Cell, Column, Rows, name_key};
use crate::typing::{Role, Spelling, Survey};

/// What one file's folders say.
#[derive(Clone, Default)]
pub struct FolderColumns {
    columns: Vec<Column>,
    /// One row, with a value for each column.
    values: Rows,
}

/// The names and values in a path as the job spells it, outermost first.
fn pairs(entry: &Entry) -> Vec<(String, String)> {
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut pairs: Vec<(String, String)> = Vec::new();
    for folder in entry.label.rsplit(['/', std::path::MAIN_SEPARATOR]).skip(1) {
        let Some((name, value)) = folder.split_once('=') else { continue };
        let name = decoded(name).trim().to_owned();
        if !name.is_empty() && pairs.iter().all(|(inner, _)| name_key(inner) != name_key(&name)) {
            pairs.insert(0, (name, if value == HIVE_BLANK { String::new() } else { decoded(value) }));
        }
    }
    pairs
}

/// Whether a link's folders give it columns, which they do only under a wildcard.
pub fn has_folder_columns(entries: &[Entry], request: &Request) -> bool {
    let has_wildcard = request.link().source.iter().any(|source| source.contains(['*', '?']));
    has_wildcard && entries.iter().any(|entry| !pairs(entry).is_empty())
}

impl FolderColumns {
    /// Those of each file. A column has the type that fits its values in all of them.
    pub fn of_each(entries: &[Entry], request: &Request) -> Vec<FolderColumns> {
        if !has_folder_columns(entries, request) {
            return vec![FolderColumns::default(); entries.len()];
        }
        let files: Vec<_> = entries.iter().map(pairs).collect();
        let names: indexmap::IndexSet<String> =
            files.iter().flatten().map(|(name, _)| name_key(name)).collect();
        let index_of = |name: &str| names.get_index_of(&name_key(name)).unwrap_or_default();
        let mut survey = Survey::new(&vec![Role::Inferred; names.len()], Spelling::default(), true);
        for (name, value) in files.iter().flatten() {
            survey.observe(index_of(name), 0, value);
        }
        let verdict = survey.verdict();
        let typed = |pairs: &Vec<(String, String)>| {
            let mut found = FolderColumns::default();
            for (name, value) in pairs {
                let reader = verdict.columns[index_of(name)].reader;
                found.columns.push(Column::new(name, reader.kind()));
                if value.is_empty() {
                    found.values.push_empty();
                } else {
                    reader.push(value, &mut found.values, &mut String::new());
                }
            }
            found.values.end_row();
            found
        };
        files.iter().map(typed).collect()
    }

    /// Those that a file does not have itself, with their values. An empty file gets none.
    fn added_to<'a>(&'a self, own: &'a [Column]) -> impl Iterator<Item = (&'a Column, Cell<'a>)> {
        let is_new = |column: &Column| own.iter().all(|own| name_key(&own.name) != name_key(&column.name));
        let all = self.columns.iter().zip(self.values.iter().flatten());
        all.filter(move |(column, _)| !own.is_empty() && is_new(column))
    }

    /// A file's own columns, and then these.
    pub fn after(&self, own: &[Column]) -> Vec<Column> {
        own.iter().chain(self.added_to(own).map(|(column, _)| column)).cloned().collect()
    }

    /// The values of the columns that [`FolderColumns::after`] adds, as one row if there are any.
    pub fn values_after(&self, own: &[Column]) -> Rows {
        let mut values = Rows::default();
        if self.added_to(own).next().is_some() {
            values.push_row(self.added_to(own).map(|(_, value)| value));
        }
        values
    }
}
