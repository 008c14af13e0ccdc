//! The two ways from a column to a file for each of its values: `{region}` in a name, or a folder for each.

use super::edit::change;
use super::fields::Field;
use super::named;
use super::pickers::Act;
use crate::job::Job;
use crate::tui::app::{App, Tone};

/// The button under a field that has a column's name in braces, or under the columns that make folders.
pub fn button(app: &App, field: &Field) -> Option<(String, Act)> {
    if let Some(column) = named::lacking(app, field).filter(|name| is_a_column(app, name)) {
        return Some((format!("› write a file for each {column}"), split_by_the_name));
    }
    let column = in_no_name(app.job()).filter(|_| field.key.path == "output.partition_by")?;
    Some((format!("› name each file after its {column}, in place of a folder"), |app, _| {
        if let Some(column) = in_no_name(app.job()) {
            let path = named_after(&app.job().output.path, &column);
            change(app, |document| document.set("output.path", &path));
            app.say(Tone::Good, format!("the files are {path}"));
        }
    }))
}

/// Whether some link reads or adds a column of this name.
fn is_a_column(app: &App, name: &str) -> bool {
    let is_read = |link: usize| app.preview.rows(link).is_some_and(|rows| rows.position(name).is_some());
    let is_added = |link: usize| {
        let added = |step: usize| app.draft.get(&format!("link.{link}.steps.{step}.add"));
        (0..app.job().links[link].steps.len()).filter_map(added).any(|added| added == name)
    };
    (0..app.job().links.len()).any(|link| is_read(link) || is_added(link))
}

fn split_by_the_name(app: &mut App, button: &Field) {
    let Some(column) = named::lacking_above(app, button) else { return };
    let (mut columns, mut path) = (app.draft.items("output.partition_by"), app.job().output.path.clone());
    if !path.contains(&format!("{{{column}}}")) {
        path = named_after(&path, &column);
    }
    columns.push(column);
    change(app, |document| {
        document.set_list("output.partition_by", &columns)?;
        document.set("output.path", &path)
    });
    app.say(Tone::Good, format!("the files are {path}"));
}

/// The last column that makes folders, unless the output's path has its value already.
fn in_no_name(job: &Job) -> Option<String> {
    let column = job.output.partition_by.last()?;
    let is_named = job.output.path.to_lowercase().contains(&format!("{{{}}}", column.to_lowercase()));
    (!is_named && !job.loads_database()).then(|| column.clone())
}

/// `out/sales {region}.xlsx` for `out/sales.xlsx`.
fn named_after(path: &str, column: &str) -> String {
    let file = path.rfind('/').map_or(0, |slash| slash + 1);
    let (stem, extension) = path.split_at(path[file..].find('.').map_or(path.len(), |dot| file + dot));
    format!("{stem} {{{column}}}{extension}")
}
