//! The column editor: every column of a link with its real values, to keep, order, rename and type.

pub mod taken;
mod view;

pub use view::draw;

use super::layout::Page;
use super::{Section, edit, pickers, takes, workbook};
use crate::diagnostic::Code;
use crate::job::{ColumnPick, ColumnRef, ColumnSpec, Document};
use crate::table::{Column, Kind, name_key};
use crate::tui::app::{App, Tone};
use crate::tui::data::Table;
use crate::tui::dialogs::Pick;
use crate::tui::keys::Action;
use crate::tui::source_kind::SourceKind;
use crate::tui::update::Input;
use crate::tui::widgets::Item;

/// How a column comes to be written, or not.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// It is this entry of `columns`.
    Listed(usize),
    /// `*`, or there being no list, brings it.
    Implied,
    LeftOut,
}

struct Line {
    standing: Standing,
    name: String,
    /// Its index among the source's columns, if it is one of them.
    source: Option<usize>,
    spec: ColumnSpec,
}

/// The entry of `columns` that a section is about.
pub fn entry_of(app: &App, Section { link, entry: column, .. }: Section) -> Option<ColumnSpec> {
    match app.job().links.get(link)?.picks().nth(column)? {
        ColumnPick::One(spec) => Some(*spec),
        ColumnPick::Rest => None,
    }
}

/// The index of the source's column whose values an entry writes.
pub fn source_of(table: Option<&Table>, spec: &ColumnSpec) -> Option<usize> {
    match spec.column.as_ref().filter(|_| spec.lookup.is_none() && spec.take.is_none())? {
        ColumnRef::Name(name) => table?.position(name),
        ColumnRef::Position(position) => {
            position.checked_sub(1).filter(|&index| table.is_some_and(|table| index < table.columns().len()))
        }
    }
}

/// The type that a column of the source is written as when none is declared. Amounts in several
/// currencies stay text.
pub fn detected_kind(app: &App, link: usize, column: &Column) -> Kind {
    let name = app.job().link_name(link);
    let mut warnings = app.preview.plan().into_iter().flat_map(|plan| &plan.warnings);
    let stays_text = warnings.any(|warning| {
        warning.code == Code::Currencies
            && warning.link.as_ref() == Some(&name)
            && warning.place.column.as_ref() == Some(&column.name)
    });
    if stays_text { Kind::Text } else { column.kind }
}

/// Asks for the type of a link's written column, unless the `answer` is known.
pub fn ask_for_type(app: &mut App, link: usize, name: &str, answer: Option<&str>) {
    super::reveal(app, &format!("link.{link}.columns"));
    let is_it = |line: &Line| line.standing != Standing::LeftOut && name_key(&line.name) == name_key(name);
    if let Some(at) = lines(app).iter().position(is_it) {
        app.design.columns.at = at;
        update(app, &Input::Action(Action::Enter));
        let path = format!("link.{link}.columns.{}.type", app.design.section.entry);
        match answer {
            Some(kind) => super::set(app, &path, kind),
            None => edit::ask_for(app, &path),
        }
    }
}

/// The written columns in order, then those left out.
fn lines(app: &App) -> Vec<Line> {
    let index = app.design.section.link;
    let (link, table) = (&app.job().links[index], app.preview.rows(index));
    let columns = table.map_or(&[][..], |table| table.columns());
    let (mut lines, mut rest) = (Vec::new(), link.columns.is_empty().then_some(0));
    let mut named = vec![false; columns.len()];
    for (entry, pick) in link.picks().enumerate() {
        let ColumnPick::One(spec) = pick else {
            rest = Some(lines.len());
            continue;
        };
        let source = source_of(table, &spec);
        source.into_iter().for_each(|source| named[source] = true);
        let name =
            spec.name.clone().or(source.map(|source| columns[source].name.clone())).or(spec.take.clone());
        lines.push(Line {
            standing: Standing::Listed(entry),
            name: name.unwrap_or_default(),
            source,
            spec: *spec,
        });
    }
    let brought = rest.and(table).map_or(0, |table| columns.len().saturating_sub(table.outer_columns));
    let others = columns.iter().enumerate().filter(|(index, column)| !named[*index] && column.take.is_none());
    let others = others.map(|(index, column)| Line {
        standing: if index < brought { Standing::Implied } else { Standing::LeftOut },
        name: column.name.clone(),
        source: Some(index),
        spec: ColumnSpec::default(),
    });
    let (implied, left_out): (Vec<_>, Vec<_>) = others.partition(|line| line.standing == Standing::Implied);
    let at = rest.unwrap_or(lines.len());
    lines.splice(at..at, implied);
    lines.extend(left_out);
    lines
}

/// Lists by name the implied columns up to line `last`, so that each line up to there is an entry,
/// and gives the entry of a line. The `*` stays, for columns that the source gains later.
fn spell_out(
    app: &App,
    document: &mut Document,
    lines: &[Line],
    last: usize,
) -> impl Fn(usize) -> usize + use<> {
    let link = app.design.section.link;
    let mut star = app.job().links[link].picks().position(|pick| matches!(pick, ColumnPick::Rest));
    if app.job().links[link].columns.is_empty() {
        document.insert_column(link, 0, "*");
        star = Some(0);
    }
    for line in lines.iter().take(last + 1).filter(|line| line.standing == Standing::Implied) {
        document.insert_column(link, star.unwrap_or(0), &line.name);
        star = star.map(|star| star + 1);
    }
    move |line| line + usize::from(star.is_some_and(|star| star <= line))
}

/// Changes the link's `columns`, as one step.
fn rewrite(app: &mut App, change: impl FnOnce(&App, &mut Document)) {
    let Ok(mut document) = Document::parse(app.draft.text(), &app.draft.file) else { return };
    change(app, &mut document);
    app.draft.replace(document.to_string());
}

pub fn update(app: &mut App, input: &Input) -> bool {
    let (lines, link) = (lines(app), app.design.section.link);
    let (action, at) = match *input {
        Input::Action(action) => (action, app.design.columns.at),
        Input::Click(_, row, 1) => (Action::Toggle, row),
        Input::Click(_, row, _) if row == app.design.columns.at && app.design.in_form => (Action::Enter, row),
        Input::Click(_, row, _) => (Action::Right, row),
        _ => return false,
    };
    let at = at.min(lines.len().saturating_sub(1));
    (app.design.in_form, app.design.columns.at) = (true, at);
    let kept = lines.iter().filter(|line| line.standing != Standing::LeftOut).count();
    match (action, lines.get(at)) {
        (Action::Add, _) => add(app),
        (Action::Toggle | Action::Enter, Some(line)) if line.standing == Standing::LeftOut => {
            let all = app.job().links[link].columns.is_empty().then_some("*");
            edit::alter(app, |document| {
                all.into_iter()
                    .chain([&*line.name])
                    .for_each(|name| document.insert_column(link, usize::MAX, name))
            });
            app.design.columns.at = kept;
        }
        _ if at >= kept => return app.design.columns.step(action, lines.len()),
        (Action::Toggle | Action::Delete, _) if kept == 1 => {
            app.say(Tone::Warning, "a link needs at least one column")
        }
        (Action::Toggle | Action::Delete, Some(line)) => {
            rewrite(app, |app, document| leave_out(app, document, &lines, at, line))
        }
        (Action::MoveUp | Action::MoveDown, _) => {
            let Some(to) = edit::neighbour(at, action, kept) else { return true };
            rewrite(app, |app, document| {
                let entry = spell_out(app, document, &lines, at.max(to));
                document.move_entry(&format!("link.{link}.columns"), entry(at), entry(to));
            });
            app.design.columns.at = to;
        }
        (Action::Enter | Action::Rename, Some(line)) => {
            let mut column = if let Standing::Listed(entry) = line.standing { entry } else { at };
            if line.standing == Standing::Implied {
                rewrite(app, |app, document| column = spell_out(app, document, &lines, at)(at));
            }
            app.design.go(Section { page: Page::Column, link, entry: column });
            if action == Action::Rename {
                edit::ask_for(app, &format!("link.{link}.columns.{column}.name"));
            }
        }
        _ => return app.design.columns.step(action, lines.len()),
    }
    true
}

fn leave_out(app: &App, document: &mut Document, lines: &[Line], at: usize, line: &Line) {
    let path = |entry: usize| format!("link.{}.columns.{entry}", app.design.section.link);
    if let (Standing::Listed(entry), None) = (line.standing, line.source) {
        return document.remove(&path(entry));
    }
    // A `*` would bring the column back.
    let entry = spell_out(app, document, lines, lines.len())(at);
    document.remove(&path(entry));
    let star = (0..lines.len()).find(|&entry| document.get(&path(entry)).is_some_and(|name| name == "*"));
    star.into_iter().for_each(|star| document.remove(&path(star)));
}

/// A column that can be added: how it is listed, its keys, and the key to ask for next.
type Offer = (Item, Vec<(&'static str, String)>, &'static str);

/// Offers every column that is not simply the source's: lookups, facts about the file, one cell.
fn add(app: &mut App) {
    let (job, link) = (app.job(), app.design.section.link);
    let mut offers: Vec<Offer> = Vec::new();
    if SourceKind::of(job, link) == SourceKind::Workbook {
        let keys = vec![("name", workbook::UNNAMED_CELL.into()), ("cell", "A1".into())];
        offers.push((
            Item::new("one cell, such as B2", "By its label or address, on every row"),
            keys,
            "cell",
        ));
    }
    for table in (0..job.links.len()).filter(|&table| table != link && job.links[table].key.is_some()) {
        let (name, key) = (job.link_name(table), job.links[table].key.clone().unwrap_or_default());
        let shared = app.preview.rows(link).and_then(|rows| rows.position(&key)).is_some();
        for column in pickers::columns(app, table).into_iter().filter(|column| column.label != key) {
            let keys = vec![
                ("name", column.label.clone()),
                ("lookup", name.clone()),
                ("on", if shared { key.clone() } else { String::new() }),
            ];
            offers.push((
                Item::new(format!("{name}.{}", column.label), format!("Looked up by {key}")),
                keys,
                if shared { "name" } else { "on" },
            ));
        }
    }
    for take in takes::list(app, link).into_iter().filter(|take| take.label != "cell.value") {
        let column = app.design.examples.column(&take.label);
        let next = if take.label.starts_with("cell.") { "column" } else { "name" };
        let keys = [("name", take.label.replace('.', " ")), ("take", take.label.clone())];
        offers.push((take, keys.into_iter().chain(column.map(|column| ("column", column))).collect(), next));
    }
    offers.push((
        Item::new("a source column", "A second copy of one"),
        vec![("name", "Copy".into())],
        "column",
    ));
    let items = offers.iter().map(|offer| offer.0.clone()).collect();
    let listed = job.links[link].columns.len();
    let pick = Pick::new("Add a column", items, move |app, index| {
        let (entry, (_, keys, next)) = (format!("link.{link}.columns.{}", listed.max(1)), &offers[index]);
        let added = edit::change(app, |document| {
            if listed == 0 {
                document.insert_column(link, 0, "*");
            }
            keys.iter().try_for_each(|(key, value)| document.set(&format!("{entry}.{key}"), value))
        });
        if added {
            app.design.columns.at =
                lines(app).iter().rposition(|line| line.standing != Standing::LeftOut).unwrap_or(0);
            edit::ask_for(app, &format!("{entry}.{next}"));
        }
    });
    app.open(
        pick.note("To look values up in another link, give that link a Lookup key on its Advanced page."),
    );
}
