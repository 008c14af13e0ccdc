//! The fields that are picked from a list rather than typed, and the buttons beside fields.

use indexmap::IndexMap;

use super::edit::{ask_for, change, put};
use super::fields::Field;
use super::{report, takes, waves, words, work_area, workbook};
use crate::job::{ColumnPick, Shape};
use crate::table::Kind;
use crate::text::{counted, grouped, listed};
use crate::tui::app::{App, Tone};
use crate::tui::data::Table;
use crate::tui::dialogs::{Ask, Browse, Pick, Ticked, Ticks, Wanted};
use crate::tui::plan::has_sheets;
use crate::tui::secrets::{refuse_secret, shown};
use crate::tui::widgets::Item;

/// A column with more values than this in its first rows is asked about before it makes sheets or folders.
const MANY_VALUES: usize = 100;
/// How many rows are searched for a lookup table's keys.
const ROWS_MATCHED: usize = 50;

/// Something done to a field.
pub type Act = fn(&mut App, &Field);

/// What enter opens on a field that is not simply typed in. It ends with [`put`].
pub fn picker(field: &Field) -> Option<Act> {
    Some(match field.key.path.as_str() {
        "link.source" => source,
        "link.from" => other_link,
        "output.template" => template,
        "link.waves.column" | "link.key" | "link.array_field" | "link.columns.column" | "link.columns.on" => {
            column
        }
        "link.sheet_field" | "link.merge_on" | "output.partition_by" => column,
        "link.query" => super::query::edit,
        "link.range" => workbook::range,
        "link.columns.cell" | "link.columns.label" => workbook::cell,
        "link.start" => workbook::place,
        "link.table" => |app, field| match app.job().loads_database() {
            true => super::query::choose_target(app, field),
            false => workbook::place(app, field),
        },
        "link.waves.value" => marker,
        "link.columns.take" => take,
        "link.columns.lookup" => lookup,
        "link.columns.format" => |app, field| suggest(app, field, FORMATS),
        "link.delimiter" | "output.delimiter" => |app, field| {
            suggest(app, field, &[(",", "comma"), (";", "semicolon"), ("\t", "tab"), ("|", "bar")])
        },
        "link.encoding" => |app, field| suggest(app, field, ENCODINGS),
        "link.header" => header,
        "output.accent" => report::colour,
        "output.encoding" => |app, field| {
            suggest(
                app,
                field,
                &[("utf-8-bom", "UTF-8 with a byte-order mark"), ("utf-16", "with one too"), ENCODINGS[0]],
            )
        },
        _ if matches!(field.key.shape, Shape::Choice(_)) => choice,
        _ => return report::picker(field),
    })
}

/// The buttons that follow a field, with their words.
pub fn buttons(app: &App, field: &Field) -> Vec<(String, Act)> {
    let mut buttons = Vec::from_iter(super::splitting::button(app, field));
    buttons.extend(super::named::button(app, field));
    buttons.extend(super::remote::buttons(app, field));
    let job = app.job();
    let fills = if job.output.template.is_some() { "output.template" } else { "output.if_exists" };
    if field.key.path == fills && has_sheets(job) && !job.links.is_empty() && workbook::filled(app).is_some()
    {
        buttons.push(("› choose where in it the rows go".into(), workbook::place_a_link));
    }
    if field.key.path == "output.path" && job.loads_database() && !job.links.is_empty() {
        buttons.push(("› choose the table to load".into(), workbook::place_a_link));
    }
    let unwaved = waves::out_of_step(app, field);
    if !unwaved.is_empty() {
        let names = listed(unwaved.into_iter().map(|link| job.link_name(link)));
        buttons.push((format!("› cut {names} in the same way, in step"), waves::put_in_step));
    }
    if field.key.path == "link.work_area"
        && field.link.is_some_and(|link| work_area::saved(app, link).is_some())
    {
        buttons.push(("› drop what is saved, and read the sources again".into(), |app, _| {
            work_area::reread(app)
        }));
    }
    if field.key.path == "link.query" && !field.value(app).is_empty() {
        buttons.push(("› choose another table".into(), super::query::list_tables));
    }
    buttons
}

pub const FORMATS: &[(&str, &str)] = &[
    ("#,##0", "1,235"),
    ("#,##0.00", "1,234.50"),
    ("0.00", "1234.50"),
    ("0%", "12%"),
    ("0.0%", "12.3%"),
    ("#,##0.00;[Red]-#,##0.00", "negatives in red"),
    ("\"$\"#,##0.00", "$1,234.50"),
    ("#,##0.00 \"€\"", "1,234.50 €"),
    ("yyyy-mm-dd", "2027-01-31"),
    ("dd/mm/yyyy", "31/01/2027"),
    ("mm/dd/yyyy", "01/31/2027"),
    ("d mmm yyyy", "31 Jan 2027"),
    ("yyyy-mm-dd hh:mm", "2027-01-31 08:30"),
    ("[h]:mm", "36:00"),
];

const ENCODINGS: &[(&str, &str)] = &[
    ("windows-1252", "Western European; Excel's plain \"CSV\" there"),
    ("windows-1250", "Central European"),
    ("windows-1251", "Cyrillic"),
    ("utf-16le", "UTF-16 without a byte-order mark"),
    ("shift_jis", "Japanese"),
    ("gbk", "Simplified Chinese"),
    ("euc-kr", "Korean"),
];

const HEADERS: &[(&str, &str)] = &[
    ("true", "The first row holds the column names"),
    ("false", "Every row is a record"),
    ("2", "Two rows are joined into each name"),
];

/// Offers some values for a field, and takes any other that is typed.
pub fn offer(app: &mut App, field: &Field, items: Vec<Item>) {
    let (now, target) = (field.effective(app), field.clone());
    app.open(Pick::or_typed(&field.label, items, move |app, text| _ = put(app, &target, &text)).at(&now));
}

fn suggest(app: &mut App, field: &Field, values: &[(&str, &str)]) {
    offer(app, field, values.iter().map(|&(value, meaning)| Item::new(value, meaning)).collect());
}

/// Offers the usual headers in words, and takes any other number of rows.
fn header(app: &mut App, field: &Field) {
    let items = HEADERS.iter().map(|&(value, meaning)| Item::new(words::choice(field.key, value), meaning));
    let (now, target) = (words::choice(field.key, &field.effective(app)), field.clone());
    let pick = Pick::or_typed(&field.label, items.collect(), move |app, text| {
        let usual = HEADERS.iter().find(|(value, _)| words::choice(target.key, value) == text);
        put(app, &target, usual.map_or(&text, |(value, _)| value));
    });
    app.open(pick.at(&now));
}

fn choice(app: &mut App, field: &Field) {
    let choices = words::choices(field.key);
    let mut items = vec![Item::new(words::choice(field.key, ""), "")];
    items.extend(
        choices.iter().map(|choice| Item::new(words::choice(field.key, &choice.value), &choice.help)),
    );
    let (now, target) = (words::choice(field.key, &field.value(app)), field.clone());
    let pick = Pick::new(&field.label, items, move |app, index| {
        put(app, &target, index.checked_sub(1).map_or("", |index| &choices[index].value));
    });
    app.open(pick.at(&now));
}

fn source(app: &mut App, field: &Field) {
    let (folder, now, target) = (app.job().folder().to_owned(), shown(&field.value(app)), field.clone());
    let title = if field.label.is_empty() { "Also read from" } else { &field.label };
    Browse::open(app, title, folder, Wanted::Data, &now, move |app, path| _ = put(app, &target, &path));
}

/// A job's only written link is placed at once. A template with macros needs an output that can hold them.
fn template(app: &mut App, field: &Field) {
    let (folder, now, field) = (app.job().folder().to_owned(), shown(&field.value(app)), field.clone());
    Browse::open(app, "Template: the workbook to fill", folder, Wanted::Templates, &now, move |app, path| {
        let has_macros = [".xlsm", ".xltm"].iter().any(|end| path.to_lowercase().ends_with(end));
        let (wrong, right) = if has_macros { (".xlsx", ".xlsm") } else { (".xlsm", ".xlsx") };
        let output = app.job().output.path.strip_suffix(wrong).map(|stem| format!("{stem}{right}"));
        let is_set = change(app, |document| {
            refuse_secret(&path)?;
            document.set(&field.path, &path)?;
            output.map_or(Ok(()), |output| document.set("output.path", &output))
        });
        let job = app.job();
        let written: Vec<_> = (0..job.links.len()).filter(|&link| job.is_written(link)).collect();
        let unplaced = matches!(written[..], [link] if job.links[link].table.is_none() && job.links[link].start.is_none());
        if is_set && unplaced {
            workbook::place_a_link(app, &field);
        }
    });
}

/// The values of a column in a table's rows, each with how often it is there.
pub fn values(table: &Table, column: usize) -> IndexMap<String, u64> {
    let mut values = IndexMap::new();
    for row in table.rows() {
        *values.entry(row.cell(column).key(&mut String::new()).to_owned()).or_default() += 1;
    }
    values
}

/// The link whose columns a field chooses among.
fn link_of(app: &App, field: &Field) -> Option<usize> {
    let job = app.job();
    let table = app.draft.get(&field.sibling("lookup"));
    match table.filter(|_| field.key.path == "link.columns.column") {
        Some(name) => app.link_called(&name),
        None => field
            .link
            .or_else(|| (0..job.links.len()).find(|&link| job.is_written(link) && !job.links[link].repeat)),
    }
}

/// A link's source columns, each with its type and first values.
pub fn columns(app: &App, link: usize) -> Vec<Item> {
    let Some(table) = app.preview.rows(link) else { return Vec::new() };
    let items = columns_of(table).into_iter().zip(table.columns());
    items.filter(|(_, column)| column.take.is_none()).map(|(item, _)| item).collect()
}

/// A table's columns, each with its type and first values.
pub fn columns_of(table: &Table) -> Vec<Item> {
    let columns = table.columns().iter().enumerate();
    columns
        .map(|(index, column)| {
            Item::new(&column.name, format!("{:8} {}", column.kind.name(), table.examples(index)))
        })
        .collect()
}

fn column(app: &mut App, field: &Field) {
    let link = link_of(app, field);
    let comes_after_steps =
        !field.key.path.starts_with("link.columns.") && field.key.path != "link.array_field";
    if let Some(link) = link.filter(|&link| comes_after_steps && !app.job().links[link].steps.is_empty()) {
        let field = field.clone();
        return super::steps::with_result(app, link, move |app, table| {
            pick_column(app, field, columns_of(&table), Some(table))
        });
    }
    let mut items = link.map(|link| columns(app, link)).unwrap_or_default();
    // Rows are routed after `columns`, so the names given there serve too.
    if let Some(link) = link.filter(|_| !field.key.path.starts_with("link.columns.")) {
        for pick in app.job().links[link].picks() {
            if let ColumnPick::One(spec) = pick
                && let Some(name) = spec.name.filter(|name| !items.iter().any(|item| item.label == *name))
            {
                items.push(Item::new(name, "named in Columns"));
            }
        }
    }
    let table = link.and_then(|link| app.preview.rows(link)).cloned();
    pick_column(app, field.clone(), items, table);
}

/// Offers the columns of `table`, whose rows tell what choosing one would come to.
fn pick_column(app: &mut App, field: Field, items: Vec<Item>, table: Option<Table>) {
    let title = if field.label.is_empty() { words::label(field.key) } else { field.label.clone() };
    if field.key.path == "link.merge_on" && !items.is_empty() {
        return tick_columns(app, title, field.path, items);
    }
    let now = Some(field.value(app)).filter(|name| !name.is_empty());
    let now = now.or_else(|| likeliest(app, &field)).unwrap_or_default();
    app.open(
        Pick::or_typed(title, items, move |app, name| use_column(app, field, table.as_ref(), name)).at(&now),
    );
}

/// Has all the columns of a key ticked at once.
fn tick_columns(app: &mut App, title: String, path: String, items: Vec<Item>) {
    let names: Vec<String> = items.iter().map(|item| item.label.clone()).collect();
    let position = |name: &String| names.iter().position(|known| known.eq_ignore_ascii_case(name));
    let ticked = app.draft.items(&path).iter().filter_map(position).collect();
    let ticks = Ticks::new(title, items, ticked, move |app, ticked| {
        if let Ticked::Accepted(ticked) = ticked {
            let chosen: Vec<String> = ticked.iter().map(|&index| names[index].clone()).collect();
            change(app, |document| document.set_list(&path, &chosen));
        }
    });
    app.open(ticks.note("Tick the columns that together tell one row from another."));
}

/// The column that an empty field most likely wants: for a lookup, the one that holds most of its keys.
fn likeliest(app: &App, field: &Field) -> Option<String> {
    let own = app.preview.rows(field.link?)?;
    let best = match field.key.path.as_str() {
        "link.array_field" => own.columns().iter().find(|column| column.kind == Kind::Json)?,
        "link.columns.on" => {
            let link = app.link_called(&app.draft.get(&field.sibling("lookup"))?)?;
            let other = app.preview.rows(link)?;
            let keys = values(other, other.position(app.job().links[link].key.as_ref()?)?);
            let found = |column: usize| {
                own.rows()
                    .take(ROWS_MATCHED)
                    .filter(|row| keys.contains_key(row.cell(column).key(&mut String::new())))
                    .count()
            };
            own.columns().iter().enumerate().rev().max_by_key(|&(column, _)| found(column))?.1
        }
        _ => return None,
    };
    Some(best.name.clone())
}

fn use_column(app: &mut App, field: Field, table: Option<&Table>, name: String) {
    let count = table.and_then(|table| Some((values(table, table.position(&name)?).len(), table)));
    let made = match field.key.name.as_str() {
        "sheet_field" => "sheet",
        "partition_by" => "folder",
        _ => "",
    };
    if let Some((count, table)) = count.filter(|(count, _)| *count > MANY_VALUES && !made.is_empty()) {
        let (part, more) = if table.complete { ("its", "") } else { ("the first", " or more") };
        let seen = format!(
            "{name} has {} in {part} {}.",
            counted(count as u64, "different value"),
            counted(table.end() as u64, "row")
        );
        let warning = format!("That makes {}{more} {made}s.", grouped(count as u64));
        let again = field.clone();
        let ask = Ask::new(format!("A {made} for each?"), seen).note(Tone::Warning, warning);
        let ask = ask.choice("Choose another column", move |app| column(app, &again));
        return app.open(ask.choice("Use it anyway", move |app| _ = put(app, &field, &name)));
    }
    // A column called 2024 is not the 2,024th.
    if field.key.shape == Shape::ColumnRef && count.is_some() {
        change(app, |document| document.set_text(&field.path, &name));
        return;
    }
    let value = field.sibling("value");
    let needs_marker = field.key.path == "link.waves.column"
        && (count.is_some() || table.is_none())
        && app.draft.get(&field.sibling("mode")).is_some_and(|mode| mode == "column-value");
    if put(app, &field, &name) && needs_marker {
        ask_for(app, &value);
    }
}

fn marker(app: &mut App, field: &Field) {
    let column = app.draft.get(&field.sibling("column")).unwrap_or_default();
    let table = field.link.and_then(|link| app.preview.rows(link));
    let seen = table.and_then(|table| {
        let of = counted(table.end() as u64, "row");
        let values =
            values(table, table.position(&column)?).into_iter().filter(|(value, _)| !value.is_empty());
        Some(
            values
                .map(|(value, count)| Item::new(value, format!("in {} of the first {of}", grouped(count))))
                .collect(),
        )
    });
    offer(app, field, seen.unwrap_or_default());
}

fn take(app: &mut App, field: &Field) {
    let items = field.link.map(|link| takes::list(app, link)).unwrap_or_default();
    offer(app, field, items);
}

fn other_link(app: &mut App, field: &Field) {
    let others = (0..app.job().links.len()).filter(|&link| Some(link) != field.link);
    let items = others.map(|link| Item::new(app.job().link_name(link), "its rows after its steps")).collect();
    offer(app, field, items);
}

fn lookup(app: &mut App, field: &Field) {
    let job = app.job();
    let tables = job.links.iter().enumerate().filter_map(|(index, link)| Some((index, link.key.as_ref()?)));
    let items =
        tables.map(|(index, key)| Item::new(job.link_name(index), format!("found by {key}"))).collect();
    offer(app, field, items);
}
