//! The fields that are chosen on a workbook's grid.

use super::edit::{self, change};
use super::fields::{Field, Role};
use crate::formula::column_reference;
use crate::job::{ColumnPick, ColumnSpec, IfExists, LabelSide, Link, Many};
use crate::range::{Block, CellRef};
use crate::route::naming::Series;
use crate::source::workbook::Labelled;
use crate::table::name_key;
use crate::text::counted;
use crate::tui::app::{App, Tone};
use crate::tui::data::Table;
use crate::tui::dialogs::Pick;
use crate::tui::range_picker::{Picked, Purpose, RangePicker, Taken};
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
    let mut link = app.job().links[index].clone();
    link.range = Many::One(field.value(app));
    let (path, item) = (field.path.clone(), if let Role::Item(item) = field.role { item } else { 0 });
    RangePicker::open(app, Purpose::Range, link, move |app, picked| {
        let Some(picked) = picked else { return };
        if let Taken::Form(fields) = &picked.taken {
            return take_form(app, index, (item, &picked.range), fields);
        }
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

/// Picks the one value that a column repeats, by its `label` or its `cell`.
pub fn cell(app: &mut App, field: &Field) {
    let Some(index) = workbook_link(app, field) else {
        return edit::type_over(app, field);
    };
    let link = app.job().links[index].clone();
    let spec = super::columns::entry_of(app, app.design.section).unwrap_or_default();
    let (field, old_name) = (field.clone(), spec.name.clone());
    RangePicker::open(app, Purpose::Cell, link, move |app, picked| {
        let Some(Picked { taken, range, sheet, cell, label, is_own_sheet, .. }) = picked else {
            return edit::type_over(app, &field);
        };
        let by_label = match taken {
            Taken::Form(fields) => return take_form(app, index, (0, &range), &fields),
            Taken::Label(found) => Some(found),
            Taken::Cells => None,
        };
        let address = if is_own_sheet {
            cell.to_string()
        } else {
            Block { sheet: Some(sheet), area: cell.into() }.to_string()
        };
        let name = match old_name {
            Some(name) if name != UNNAMED_CELL => Some(name),
            _ => by_label.as_ref().map(|found| found.label.clone()).or(label),
        };
        let [name_path, cell_path, label_path, side_path] =
            ["name", "cell", "label", "side"].map(|key| field.sibling(key));
        change(app, |document| {
            if let Some(name) = &name {
                document.set_text(&name_path, name)?;
            }
            match &by_label {
                Some(found) => {
                    document.set_text(&label_path, &found.label)?;
                    document.remove(&cell_path);
                    document.set(&side_path, side_of(found))
                }
                None => {
                    document.set(&cell_path, &address)?;
                    document.remove(&label_path);
                    document.set(&side_path, "")
                }
            }
        });
    });
    if let Ok(Some((sheet, cell))) = spec.fixed_cell() {
        RangePicker::start_on(app, sheet, cell);
    }
    if let Some(label) = spec.label {
        RangePicker::start_beside(app, label, spec.side);
    }
}

/// The value of `side`, where it is not the default.
fn side_of(found: &Labelled) -> &'static str {
    if found.side == LabelSide::Below { "below" } else { "" }
}

/// Whether a form has a use for a column. It has none for a table's, or for one that awaits its cell.
fn suits_a_form(spec: &ColumnSpec) -> bool {
    (spec.column.is_none() || spec.lookup.is_some()) && spec.name.as_deref() != Some(UNNAMED_CELL)
}

/// Lists a form's fields in place of the columns of a link's table, and sets one item of its `range`.
fn take_form(app: &mut App, link: usize, (item, range): (usize, &str), fields: &[Labelled]) {
    let picks: Vec<ColumnPick> = app.job().links[link].picks().collect();
    let range_path = format!("link.{link}.range");
    let ranges = edit::with_item(app.draft.items(&range_path), item, range);
    let path = |entry: usize| format!("link.{link}.columns.{entry}");
    let is_taken = change(app, |document| {
        document.set_list(&range_path, &ranges)?;
        let mut kept = Vec::new();
        for (entry, pick) in picks.iter().enumerate().rev() {
            match pick {
                ColumnPick::One(spec) if suits_a_form(spec) => kept.push(spec),
                _ => document.remove(&path(entry)),
            }
        }
        let known = kept.iter().flat_map(|spec| [&spec.name, &spec.label]).flatten();
        let known: Vec<_> = known.map(|text| name_key(text)).collect();
        let new_fields = fields.iter().filter(|field| !known.contains(&name_key(&field.label)));
        for (entry, field) in (kept.len()..).zip(new_fields) {
            document.set_text(&format!("{}.name", path(entry)), &field.label)?;
            document.set_text(&format!("{}.label", path(entry)), &field.label)?;
            document.set(&format!("{}.side", path(entry)), side_of(field))?;
        }
        Ok(())
    });
    if is_taken {
        super::reveal(app, &format!("link.{link}.columns"));
        app.say(Tone::Good, format!("took {} by label", counted(fields.len() as u64, "value")));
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
    let mut link =
        Link { source: Many::One(workbook), security: job.output.security.clone(), ..Link::default() };
    link.range = Many::One(own.table.clone().or(at_start).unwrap_or_default());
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
        super::steps::with_result(app, index, move |app, rows| {
            choose_formula(app, index, &rows, name, label)
        });
    });
    if opens_on.is_some() {
        RangePicker::start_on(app, opens_on, CellRef::default());
    }
}

/// Offers the usual formulas for a single cell, first that of the column which its `label` names.
fn choose_formula(app: &mut App, link: usize, rows: &Table, cell: String, label: Option<String>) {
    let (job, mut items, mut likeliest) = (app.job(), Vec::new(), String::new());
    let is_routing = |name: &String| {
        job.output.partition_by.contains(name) || job.links[link].sheet_field.as_ref() == Some(name)
    };
    let label = name_key(label.unwrap_or_default().trim_end_matches(':'));
    for column in rows.columns() {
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
    let written: Vec<usize> = (0..job.links.len()).filter(|&link| job.is_written(link)).collect();
    if let [only] = written[..] {
        return show(app, only);
    }
    let item =
        |&link: &usize| Item::new(job.link_name(link), format!("→ {}", super::flow::target(job, link)));
    let items = written.iter().map(item).collect();
    app.open(Pick::new("Which link?", items, move |app, index| show(app, written[index])));
}
