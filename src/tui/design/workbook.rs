//! The fields that are chosen on a workbook's grid.

use super::edit::{self, change};
use super::fields::{Field, Role};
use crate::formula::column_reference;
use crate::job::{IfExists, Link, Many};
use crate::range::{Block, CellRef};
use crate::route::naming::Series;
use crate::table::name_key;
use crate::tui::app::App;
use crate::tui::dialogs::Pick;
use crate::tui::range_picker::{Picked, Purpose, RangePicker};
use crate::tui::source_kind::SourceKind;
use crate::tui::widgets::Item;

/// The header that a column of one cell starts with. The label beside the chosen cell takes its place.
pub const UNNAMED_CELL: &str = "Cell";

/// A field's link, if that reads workbooks.
fn workbook_link(app: &App, field: &Field) -> Option<usize> {
    field.link.filter(|&index| SourceKind::of(app.job(), index) == SourceKind::Workbook)
}

/// Picks one expression of a link's `range`, and with it the keys that say which rows are what.
pub fn range(app: &mut App, field: &Field) {
    let Some(index) = workbook_link(app, field) else {
        return edit::type_over(app, field);
    };
    let link = Link { range: Many::One(field.value(app)), ..app.job().links[index].clone() };
    let (path, item) = (field.path.clone(), if let Role::Item(item) = field.role { item } else { 0 });
    RangePicker::open(app, Purpose::Range, link, move |app, picked| {
        let Some(picked) = picked else { return };
        let items = edit::with_item(app.draft.items(&path), item, &picked.range);
        change(app, |document| {
            document.set_list(&path, &items)?;
            for (key, value) in &picked.settings {
                document.set(&format!("link.{index}.{key}"), value)?;
            }
            Ok(())
        });
    });
}

/// Picks the one cell that a column repeats.
pub fn cell(app: &mut App, field: &Field) {
    let Some(link) = workbook_link(app, field).map(|index| app.job().links[index].clone()) else {
        return edit::type_over(app, field);
    };
    let spec = super::columns::entry_of(app, app.design.section).unwrap_or_default();
    let field = field.clone();
    RangePicker::open(app, Purpose::Cell, link, move |app, picked| {
        let Some(Picked { sheet, cell, label, is_own_sheet, .. }) = picked else {
            return edit::type_over(app, &field);
        };
        let text = if is_own_sheet {
            cell.to_string()
        } else {
            Block { sheet: Some(sheet), area: cell.into() }.to_string()
        };
        let header = field.sibling("name");
        let label = label.filter(|_| app.draft.get(&header).is_some_and(|name| name == UNNAMED_CELL));
        change(app, |document| {
            document.set(&field.path, &text)?;
            label.map_or(Ok(()), |label| document.set_text(&header, &label))
        });
    });
    if let Ok(Some((sheet, cell))) = spec.fixed_cell() {
        RangePicker::start_on(app, sheet, cell);
    }
}

/// The workbook that the job fills: its template, or else the first one that it appends to.
pub fn filled(app: &App) -> Option<String> {
    let job = app.job();
    let planned = || app.preview.plan()?.replaced.first().cloned();
    let first = || Series::new(&job.resolve()).ok().map(|series| series.path("", 1));
    let appended = || (job.output.if_exists == IfExists::Append).then(|| planned().or_else(first))?;
    job.output.template.clone().or_else(appended)
}

/// Picks a link's `table`, or its `sheet` and `start`, on the workbook that it fills.
pub fn place(app: &mut App, field: &Field) {
    let job = app.job();
    let (Some(index), Some(workbook)) = (field.link, filled(app)) else {
        return edit::type_over(app, field);
    };
    let own = &job.links[index];
    let at_start = own
        .start
        .as_ref()
        .zip(job.link_sheet(index))
        .map(|(start, sheet)| format!("{}!{start}", crate::range::quote_sheet(&sheet)));
    let range = Many::One(own.table.clone().or(at_start).unwrap_or_default());
    let link =
        Link { source: Many::One(workbook), range, security: job.output.security.clone(), ..Link::default() };
    let field = field.clone();
    RangePicker::open(app, Purpose::Place, link, move |app, picked| {
        let Some(Picked { sheet, cell, table, .. }) = picked else { return edit::type_over(app, &field) };
        let keys = match table {
            Some(table) => [("sheet", String::new()), ("start", String::new()), ("table", table)],
            None => [("table", String::new()), ("sheet", sheet), ("start", cell.to_string())],
        };
        change(app, |document| {
            keys.iter().try_for_each(|(key, text)| document.set(&format!("link.{index}.{key}"), text))
        });
    });
}

/// Adds one of a link's `cells`: picks it on the workbook that the link fills, and then its formula.
pub fn single_cell(app: &mut App, field: &Field) {
    let (Some(index), Some(workbook)) = (field.link, filled(app)) else {
        return super::named::add(app, field);
    };
    let job = app.job();
    let own_sheet = job.links[index].sheet.as_ref().map(|sheet| job.expand(sheet));
    let link = Link { source: Many::One(workbook), security: job.output.security.clone(), ..Link::default() };
    let opens_on = own_sheet.clone();
    RangePicker::open(app, Purpose::Target, link, move |app, picked| {
        let Some(Picked { sheet, cell, label, .. }) = picked else { return };
        let is_own = own_sheet.is_some_and(|own| own.to_lowercase() == sheet.to_lowercase());
        let name = if is_own {
            cell.to_string()
        } else {
            Block { sheet: Some(sheet), area: cell.into() }.to_string()
        };
        choose_formula(app, index, name, label);
    });
    if opens_on.is_some() {
        RangePicker::start_on(app, opens_on, CellRef::default());
    }
}

/// Offers the usual formulas for a single cell, first that of the column which its `label` names.
fn choose_formula(app: &mut App, link: usize, cell: String, label: Option<String>) {
    let (job, mut items, mut likeliest) = (app.job(), Vec::new(), String::new());
    let is_routing = |name: &String| {
        job.output.partition_by.contains(name) || job.links[link].sheet_field.as_ref() == Some(name)
    };
    let label = name_key(label.unwrap_or_default().trim_end_matches(':'));
    for column in app.preview.rows(link).into_iter().flat_map(|rows| rows.columns()) {
        let reference = column_reference(&column.name);
        let item = if is_routing(&column.name) {
            Item::new(reference, "its one value on the sheet")
        } else if column.kind.is_numeric() && job.output.if_exists != IfExists::Append {
            Item::new(format!("SUM({reference})"), "its total over the sheet's rows")
        } else {
            Item::new(format!("FIRST({reference})"), "its value in the sheet's first row")
        };
        if name_key(&column.name) == label {
            likeliest.clone_from(&item.label);
        }
        items.push(item);
    }
    items.push(Item::new("TODAY()", "the day of the run"));
    let path = format!("link.{link}.cells.{cell}");
    let pick = Pick::or_typed(format!("What goes in {cell}"), items, move |app, formula| {
        change(app, |document| document.set_text(&path, &formula));
        super::reveal(app, &path);
    });
    app.open(pick.at(&likeliest));
}

/// Has a link placed in the workbook that the job fills, after asking which if there are several.
pub fn place_a_link(app: &mut App, _: &Field) {
    fn show(app: &mut App, link: usize) {
        let key = if app.job().links[link].start.is_some() { "start" } else { "table" };
        edit::ask_for(app, &format!("link.{link}.{key}"));
    }
    let job = app.job();
    let written: Vec<usize> = (0..job.links.len()).filter(|&link| job.links[link].is_written()).collect();
    if let [only] = written[..] {
        return show(app, only);
    }
    let item =
        |&link: &usize| Item::new(job.link_name(link), format!("→ {}", super::flow::target(job, link)));
    let items = written.iter().map(item).collect();
    app.open(Pick::new("Which link?", items, move |app, index| show(app, written[index])));
}
