//! The Report page: the fields that its lists take, and the picture that follows every change.

mod view;

use std::sync::Arc;

pub use view::draw;

use super::edit::{self, change, put};
use super::fields::{Field, Role};
use super::layout::Page;
use super::pickers::{self, Act};
use super::{reveal, words};
use crate::engine;
use crate::job::{Colour, Job, Shape};
use crate::output::Picture;
use crate::tui::app::App;
use crate::tui::dialogs::{Pick, Prompt};
use crate::tui::plan::has_sheets;
use crate::tui::preview;
use crate::tui::widgets::Item;

/// The picture of the selected link's first sheet.
#[derive(Default)]
pub struct State {
    /// The job and the link that a picture was last asked for.
    asked: Option<(Arc<Job>, usize)>,
    /// The newest one. It stays while a change is unfinished or wrong.
    picture: Option<Picture>,
}

/// Has the picture made again if the job has changed under it.
pub fn follow(app: &mut App) {
    let (job, link) = (Arc::clone(app.draft.job()), app.design.section.link);
    if app.design.section.page != Page::Report {
        if std::mem::take(&mut app.design.report).asked.is_some() {
            app.stop("picture");
        }
        return;
    }
    let now = Some((Arc::clone(&job), link));
    if app.design.report.asked == now || app.design.is_typing() && preview::reaches_out(&job) {
        return;
    }
    if std::mem::replace(&mut app.design.report.asked, now).is_some_and(|(_, before)| before != link) {
        app.design.report.picture = None;
    }
    if has_sheets(&job) && (0..job.links.len()).all(|link| preview::rereadable(&job, link).is_ok()) {
        // The plan meets the same errors, and says them at their fields.
        app.spawn("picture", move |work| {
            let mut show = |picture| work.send(|app| app.design.report.picture = Some(picture));
            let _ = engine::picture(&job, link, &work.cancel, &mut show);
        });
    }
}

/// What enter opens on one of a report's fields, if it is picked from a list.
pub fn picker(field: &Field) -> Option<Act> {
    Some(match field.key.path.strip_prefix("link.report.")? {
        "subtotals" | "editable" | "chart.x" | "highlight.columns" => {
            |app, field| pickers::offer(app, field, columns(app, field))
        }
        "chart.y" => chart_values,
        "highlight.bars" | "highlight.scale" => {
            |app, field| pickers::offer(app, field, figures_first(app, field))
        }
        "totals" => total,
        "highlight.color" => colour,
        _ => return None,
    })
}

/// Offers the colours that have names, and takes any other.
pub fn colour(app: &mut App, field: &Field) {
    let items = Colour::NAMED.map(|(name, _)| Item::new(name, ""));
    pickers::offer(app, field, items.into());
}

/// The columns of the sheet; until that is known, those of the source.
fn columns(app: &App, field: &Field) -> Vec<Item> {
    let Some(picture) = &app.design.report.picture else {
        return field.link.map(|link| pickers::columns(app, link)).unwrap_or_default();
    };
    let example = |column: usize| picture.rows.first().map_or("", |row| row[column].text.as_str());
    picture.columns.iter().enumerate().map(|(index, (name, _))| Item::new(name, example(index))).collect()
}

/// The same, with those that hold figures before the others.
fn figures_first(app: &App, field: &Field) -> Vec<Item> {
    let is_figure = |item: &Item| {
        let mut columns = app.design.report.picture.iter().flat_map(|picture| &picture.columns);
        columns.any(|(name, is_aligned_right)| *name == item.label && *is_aligned_right)
    };
    let mut items = columns(app, field);
    items.sort_by_key(|item| !is_figure(item));
    items
}

/// A chart's first column of values brings the first column of words as its labels.
fn chart_values(app: &mut App, field: &Field) {
    let (now, target) = (field.value(app), field.clone());
    let pick = Pick::or_typed(&field.label, figures_first(app, field), move |app, name| {
        let mut columns = app.design.report.picture.iter().flat_map(|picture| &picture.columns);
        let words = columns.find(|(_, is_aligned_right)| !is_aligned_right).map(|(name, _)| name.clone());
        let labels = target.sibling("x");
        if put(app, &target, &name)
            && let Some(words) = words.filter(|_| app.draft.get(&labels).is_none())
        {
            change(app, |document| document.set_text(&labels, &words));
        }
    });
    app.open(pick.at(&now));
}

fn total(app: &mut App, field: &Field) {
    let Some(Shape::Choice(totals)) = field.key.shape.of_entries() else { return };
    let items = totals.iter().map(|total| Item::new(&total.value, &total.help)).collect();
    let (now, target) = (field.value(app), field.clone());
    let pick = Pick::new(format!("The total of {}", field.label), items, move |app, index| {
        put(app, &target, &totals[index].value);
        reveal(app, &target.path);
    });
    app.open(pick.at(&now));
}

/// Adds a column to `totals` or `choices`.
pub fn add_column(app: &mut App, button: &Field) {
    let table = button.clone();
    let mut items =
        if button.key.name == "totals" { figures_first(app, button) } else { columns(app, button) };
    let listed = app.draft.items(&button.path);
    items.retain(|item| !listed.contains(&item.label));
    app.open(Pick::or_typed("Which column?", items, move |app, name| {
        let field = Field { path: format!("{}.{name}", table.path), label: name, role: Role::Value, ..table };
        if field.key.name == "totals" {
            return total(app, &field);
        }
        let title = format!("The choices for {}", field.label);
        app.open(Prompt::new(
            &title,
            "With commas between them, such as: open, done",
            "",
            move |app, values| {
                app.draft.change(|document| document.set(&field.path, values))?;
                reveal(app, &field.path);
                Ok(())
            },
        ));
    }));
}

/// The keys of each highlight, and a button that adds another.
pub fn highlights(app: &App, list: &Field, fields: &mut Vec<Field>) {
    let report = list.link.and_then(|link| app.job().links.get(link)?.report.as_ref());
    for (index, highlight) in report.iter().flat_map(|report| &report.highlight).enumerate() {
        let entry = format!("{}.{index}", list.path);
        let is_measured = !highlight.bars.is_empty() || !highlight.scale.is_empty();
        for key in list.key.shape.keys() {
            let path = format!("{entry}.{}", key.name);
            let (label, applies) = match key.name.as_str() {
                "when" => ("Colour rows where".to_owned(), !is_measured),
                "columns" => ("  only in".to_owned(), !is_measured),
                "color" => ("  colour".to_owned(), true),
                _ => (format!("{} in", words::label(key)), false),
            };
            if applies || app.draft.get(&path).is_some() {
                super::fields::rows(app, Field { key, path, label, ..list.clone() }, fields);
            }
        }
        let whole = Field { path: entry, ..list.clone() };
        fields.push(whole.button("› remove this highlight", |app, field| edit::remove(app, &field.path)));
    }
    fields.push(list.button("+ add a highlight", add_highlight));
}

fn add_highlight(app: &mut App, list: &Field) {
    let kinds = vec![
        Item::new("colour rows", "where a formula is true, such as [margin] < 0"),
        Item::new("bars", "as long as the values of a column"),
        Item::new("scale", "shades a column by its values"),
    ];
    let list = list.clone();
    app.open(Pick::new("A new highlight", kinds, move |app, kind| match ["when", "bars", "scale"][kind] {
        "when" => {
            let note = "A formula in Excel's language, such as [margin] < 0.";
            app.open(Prompt::new("Colour rows where", note, "", move |app, formula| {
                append(app, &list, "when", formula);
                Ok(())
            }))
        }
        key => app.open(Pick::or_typed("Which column?", figures_first(app, &list), move |app, name| {
            append(app, &list, key, &name)
        })),
    }));
}

/// Adds a highlight that has one key.
fn append(app: &mut App, list: &Field, key: &str, value: &str) {
    let mut entries: toml_edit::Array = match app.draft.get(&list.path).and_then(|text| text.parse().ok()) {
        Some(toml_edit::Value::Array(entries)) => entries,
        only => only.into_iter().collect(),
    };
    let index = entries.len();
    entries.push(toml_edit::InlineTable::from_iter([(key, value)]));
    if change(app, |document| document.set(&list.path, &entries.to_string())) {
        reveal(app, &format!("{}.{index}.{key}", list.path));
    }
}
