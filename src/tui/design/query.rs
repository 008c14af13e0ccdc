//! The fields that offer a database's tables: a query, which runs nothing until enter, and the table to load.

use std::sync::Arc;

use super::edit::{put, selected, type_over};
use super::fields::{Field, Role};
use crate::diagnostic::Result;
use crate::job::Resolved;
use crate::output;
use crate::parallel::Cancel;
use crate::source::{self, DatabaseTable, Request};
use crate::tui::app::{App, Tone};
use crate::tui::dialogs::Pick;
use crate::tui::widgets::Item;

const SLOT: &str = "tables";
const ASKING: &str = "asking the database for its tables";

/// Edits the query. With none yet it offers the tables first, unless they are slow to come.
pub fn edit(app: &mut App, field: &Field) {
    let is_database = field.link.is_some_and(|link| app.job().is_query(link));
    if is_database && field.value(app).is_empty() && !app.is_busy(SLOT) {
        return list_tables(app, field);
    }
    app.stop(SLOT);
    type_over(app, field);
}

/// Offers the tables of a link's source.
pub fn list_tables(app: &mut App, field: &Field) {
    ask(app, field, |job, link, cancel| source::tables(&Request::new(job, link, cancel)), offer);
}

/// Offers the output's tables. While they are slow to come, enter goes on to typing a name.
pub fn choose_target(app: &mut App, field: &Field) {
    if app.is_busy(SLOT) {
        app.stop(SLOT);
        return type_over(app, field);
    }
    ask(app, field, |job, _, _| output::database::tables(&job), offer_targets);
}

/// Asks a database for its tables, and offers them if the cursor is still here by then.
fn ask(
    app: &mut App,
    field: &Field,
    list: fn(Resolved, usize, &Cancel) -> Result<Vec<DatabaseTable>>,
    offer: fn(&mut App, Field, Vec<DatabaseTable>),
) {
    let Some(index) = field.link else { return };
    let (job, path) = (Arc::clone(app.draft.job()), field.path.clone());
    app.say(Tone::Plain, ASKING);
    app.spawn(SLOT, move |work| {
        let tables = list(job.resolve(), index, &work.cancel);
        work.send(move |app| {
            app.notice.take_if(|(_, text)| text == ASKING);
            let is_free = app.dialogs.is_empty() && !app.design.is_typing();
            let Some(field) = selected(app).filter(|field| is_free && field.path == path) else { return };
            let field = Field { role: Role::Value, ..field };
            match tables {
                Ok(tables) => offer(app, field, tables),
                Err(error) => {
                    type_over(app, &field);
                    app.complain(&error);
                }
            }
        });
    });
}

fn offer(app: &mut App, field: Field, tables: Vec<DatabaseTable>) {
    let mut items: Vec<Item> = tables.iter().map(|table| Item::new(&table.plain_name, &table.kind)).collect();
    items.push(Item::new("Type a query", "it runs when you press enter"));
    let note = if tables.is_empty() {
        "The database has no tables that you can read."
    } else {
        "Reads all of its rows; the query can be edited afterwards."
    };
    let pick = Pick::new("Which table?", items, move |app, index| {
        super::reveal(app, &field.path);
        match tables.get(index) {
            Some(table) => _ = put(app, &field, &format!("select * from {}", table.name)),
            None => type_over(app, &field),
        }
    });
    app.open(pick.note(note));
}

fn offer_targets(app: &mut App, field: Field, mut tables: Vec<DatabaseTable>) {
    tables.retain(|table| table.kind == "table" && !table.plain_name.starts_with("sheetwave_"));
    let mut items: Vec<Item> = tables.iter().map(|table| Item::new(&table.plain_name, "")).collect();
    items.push(Item::new("A new table", "type its name; the run makes it"));
    let current = field.value(app);
    let pick = Pick::new("Load into which table?", items, move |app, index| {
        super::reveal(app, &field.path);
        match tables.get(index) {
            Some(table) => _ = put(app, &field, &table.plain_name),
            None => type_over(app, &field),
        }
    });
    app.open(pick.at(&current).note("Columns are matched by name. The plan shows which feeds which."));
}
