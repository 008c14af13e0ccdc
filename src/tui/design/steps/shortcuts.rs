//! The steps that one key makes of the column under the Data screen's cursor.

use std::sync::Arc;

use serde_json::{Value, json};

use super::ask::{self, Change};
use super::step::{Position, Step};
use super::{filter, kinds, rows};
use crate::diagnostic::Error;
use crate::engine::Scope;
use crate::formula::{column_reference, literal};
use crate::table::{Column, Kind};
use crate::text::{counted, quoted};
use crate::tui::app::{App, Tone};
use crate::tui::data::Profile;
use crate::tui::dialogs::{Pick, Prompt};
use crate::tui::keys::Action;
use crate::tui::widgets::Item;

/// The cell that a key was pressed on.
pub struct Subject {
    pub link: usize,
    /// The columns in view, and the index of the cell's.
    pub columns: Vec<Column>,
    pub column: usize,
    pub value: String,
    /// The profile of its column, as far as it is known.
    pub profile: Option<Arc<Profile>>,
}

/// A recipe's words, the name of the column that it writes, its formula and its format. `{c}` is the column,
/// and `{v}` a value to ask for.
type Recipe = (&'static str, &'static str, &'static str, Option<&'static str>);

const FROM_NUMBERS: &[Recipe] = &[
    ("Share of the total", "{c} share", "{c} / SUM({c})", Some("0.0%")),
    ("Running total", "{c} so far", "RUNNING({c})", None),
    ("Rank, the largest first", "{c} rank", "RANK({c})", None),
    ("Change from the row above", "{c} change", "{c} - PREVIOUS({c})", None),
];
const FROM_DATES: &[Recipe] = &[
    ("Its month, as 2027-01", "month", "IF({c} = \"\", \"\", TEXT({c}, \"yyyy-mm\"))", None),
    ("Its year", "year", "IF({c} = \"\", \"\", YEAR({c}))", None),
    ("Its week's number", "week", "IF({c} = \"\", \"\", ISOWEEKNUM({c}))", None),
    ("Its weekday", "weekday", "IF({c} = \"\", \"\", TEXT({c}, \"dddd\"))", None),
];
const FROM_TEXT: &[Recipe] = &[
    ("Its first word", "{c} first word", "TEXTBEFORE({c} & \" \", \" \")", None),
    ("Its length", "{c} length", "LEN({c})", None),
];
const TIDY_TEXT: &[Recipe] = &[
    ("Trim spaces", "{c}", "TRIM({c})", None),
    ("UPPER CASE", "{c}", "UPPER({c})", None),
    ("lower case", "{c}", "LOWER({c})", None),
    ("Capitalise Each Word", "{c}", "PROPER({c})", None),
    ("Remove some text…", "{c}", "SUBSTITUTE({c}, {v}, \"\")", None),
    ("Make it a number", "{c}", "IF({c} = \"\", \"\", VALUE({c}))", None),
    ("Make it a date", "{c}", "IF({c} = \"\", \"\", DATEVALUE({c}))", None),
];
const TIDY_NUMBERS: &[Recipe] = &[
    ("Round to 2 decimals", "{c}", "IF({c} = \"\", {c}, ROUND({c}, 2))", None),
    ("Round to whole numbers", "{c}", "IF({c} = \"\", {c}, ROUND({c}, 0))", None),
];
const TIDY_ANY: &[Recipe] = &[("Fill empty cells with…", "{c}", "IF({c} = \"\", {v}, {c})", None)];

/// The most look-alikes that one step merges, which keeps its formula within a formula's limits.
const MOST_MERGED: usize = 40;

/// Makes the step that an action stands for, after the link's last one.
pub fn shape(app: &mut App, action: Action, subject: Subject) {
    let position = Position::last(app, subject.link);
    let column = subject.columns[subject.column].clone();
    let blank = |key| Change::blank(position, kinds::named(key));
    let value = subject.value.clone();
    match action {
        Action::Filter => with_profile(app, &subject, move |app, profile| {
            let change = Change::blank(position, kinds::named("filter")).answered("TRUE");
            filter::on_column(app, change, "filter", profile, value)
        }),
        Action::MergeAlike => {
            with_profile(app, &subject, move |app, profile| merge_look_alikes(app, position, &profile))
        }
        Action::Sort => sort(app, position, column.name),
        Action::Calculate => calculate(app, position, column, &subject.columns),
        Action::Group => blank("group").with("group", vec![column.name]).go_on(app),
        Action::Join => blank("join").go_on(app),
        Action::CleanUp => clean_up(app, position, column),
        Action::Rename => rename(app, position, &subject),
        Action::Delete => drop_last(app, subject.link, column.name),
        _ => ask::add_step(app, position),
    }
}

/// Gives `then` the profile of the column over all its rows.
fn with_profile(app: &mut App, subject: &Subject, then: impl FnOnce(&mut App, Arc<Profile>) + 'static) {
    match &subject.profile {
        Some(profile) if profile.is_whole => then(app, Arc::clone(profile)),
        _ => rows::profile(app, Scope::Link(subject.link), subject.column, then),
    }
}

/// The change that goes on with the link's last step, if that is of this kind, and else adds a blank one.
fn extending(app: &App, position: Position, key: &str) -> Change {
    let last = position.index.checked_sub(1).map(|index| Position { index, ..position });
    match last.and_then(|last| Some((last, Step::at(app, last)?))) {
        Some((last, step)) if step.0.contains_key(key) && !step.is_set("off") => {
            Change::replacing(last, step)
        }
        _ => Change::adding(position, Step::default()),
    }
}

/// Sorts by a column first, with ties in the order they had. Asked again, it turns the order round.
fn sort(app: &mut App, position: Position, name: String) {
    let change = extending(app, position, "sort");
    let (mut order, mut descending) = (change.step.names("sort"), change.step.names("descending"));
    let turns_descending = order.first() == Some(&name) && !descending.contains(&name);
    order.retain(|other| *other != name);
    descending.retain(|other| *other != name);
    if turns_descending {
        descending.push(name.clone());
    }
    order.insert(0, name);
    change.with("sort", order).with("descending", (!descending.is_empty()).then_some(descending)).go_on(app);
}

/// Leaves a column out, after a link's other steps.
pub fn drop_last(app: &mut App, link: usize, name: String) {
    let change = extending(app, Position::last(app, link), "drop");
    change.with("drop", [change.step.names("drop"), vec![name]].concat()).go_on(app);
}

/// The step that gives some of these columns new names, and keeps their order.
pub fn renaming(columns: &[Column], names: &[(&str, &str)]) -> Step {
    let new_name = |column: &Column| names.iter().find(|(old, _)| *old == column.name).map(|(_, new)| new);
    let count = columns.iter().rposition(|column| new_name(column).is_some()).map_or(0, |last| last + 1);
    let entry = |column: &Column| match new_name(column) {
        Some(name) => json!({ "name": name, "column": column.name }),
        None => column.name.as_str().into(),
    };
    let entries = columns[..count].iter().map(entry).chain(["*".into()]);
    Step::default().with("select", Value::from_iter(entries))
}

/// Renames a column, after a link's other steps.
pub fn rename_last(app: &mut App, link: usize, old: &str, new: &str) {
    let (position, old, new) = (Position::last(app, link), old.to_owned(), new.to_owned());
    rows::reaching(app, position, move |app, table| {
        Change::adding(position, renaming(table.columns(), &[(&old, &new)])).go_on(app)
    });
}

fn rename(app: &mut App, position: Position, subject: &Subject) {
    let (old, columns) = (subject.columns[subject.column].name.clone(), subject.columns.clone());
    app.open(Prompt::new("Rename the column", "", &old.clone(), move |app, name| {
        if name.is_empty() {
            return Err(Error::invalid("a column needs a name"));
        }
        Change::adding(position, renaming(&columns, &[(&old, name)])).go_on(app);
        Ok(())
    }));
}

fn recipe_item(&(words, _, formula, _): &Recipe, column: &Column) -> Item {
    Item::new(words, filter::filled(formula, column, "…"))
}

fn follow_recipe(app: &mut App, position: Position, column: Column, name: String, recipe: Recipe) {
    let (words, _, pattern, format) = recipe;
    let add = move |app: &mut App, value: &str| {
        let step = Step::new(json!({ "add": name, "formula": filter::filled(pattern, &column, value) }));
        Change::adding(position, step.with("format", format)).go_on(app);
        Ok(())
    };
    if pattern.contains("{v}") {
        app.open(Prompt::new(words, "", "", add));
    } else {
        let _ = add(app, "");
    }
}

/// Offers a formula of one's own, and the usual ones on this column.
fn calculate(app: &mut App, position: Position, column: Column, columns: &[Column]) {
    let recipes = match column.kind {
        kind if kind.is_numeric() => FROM_NUMBERS,
        Kind::Date | Kind::DateTime => FROM_DATES,
        _ => FROM_TEXT,
    };
    let mut items = vec![Item::new("A formula of your own", "as in Excel, with the columns to pick from")];
    items.extend(recipes.iter().map(|recipe| recipe_item(recipe, &column)));
    let taken: Vec<String> = columns.iter().map(|column| column.name.to_lowercase()).collect();
    let pick = Pick::new("Add a column", items, move |app, index| {
        let unused =
            |name: &str| crate::tui::disk::numbered(name).find(|name| !taken.contains(&name.to_lowercase()));
        match index.checked_sub(1).map(|index| recipes[index]) {
            Some(recipe) => {
                let name = unused(&recipe.1.replace("{c}", &column.name)).unwrap_or_default();
                follow_recipe(app, position, column, name, recipe)
            }
            None => Change::blank(position, kinds::named("add")).with("add", unused("Column")).go_on(app),
        }
    });
    app.open(pick.strict());
}

fn clean_up(app: &mut App, position: Position, column: Column) {
    let own = match column.kind {
        kind if kind.is_numeric() => TIDY_NUMBERS,
        Kind::Text => TIDY_TEXT,
        _ => &[],
    };
    let recipes = if column.kind == Kind::Json { Vec::new() } else { [own, TIDY_ANY].concat() };
    let name = column.name.as_str();
    let blank = |key| Change::blank(position, kinds::named(key));
    let mut steps = vec![
        ("Fill empty cells from above", blank("fill_down").answered(vec![name])),
        (
            "Remove rows where it is empty",
            blank("filter").answered(format!("{} <> \"\"", column_reference(name))),
        ),
        ("Remove rows that repeat it", blank("distinct").answered(vec![name])),
        ("Split it…", blank("split").answered(name)),
    ];
    if column.kind == Kind::Json {
        steps.insert(0, ("Flatten its JSON", blank("flatten").answered(name)));
    }
    let mut items: Vec<Item> = recipes.iter().map(|recipe| recipe_item(recipe, &column)).collect();
    items.extend(steps.iter().map(|(words, _)| Item::new(*words, "")));
    let pick = Pick::new(format!("Clean up {name}"), items, move |app, index| match recipes.get(index) {
        Some(&recipe) => follow_recipe(app, position, column.clone(), column.name, recipe),
        None => steps.swap_remove(index - recipes.len()).1.go_on(app),
    });
    app.open(pick.strict());
}

/// Offers to spell each rarer look-alike as the most frequent one is spelt.
fn merge_look_alikes(app: &mut App, position: Position, profile: &Profile) {
    let name = profile.column.name.clone();
    let column = column_reference(&name);
    let (mut items, mut arms) = (Vec::new(), Vec::new());
    for group in &profile.look_alikes {
        let (usual, _) = profile.value(group[0]);
        for (odd, rows) in group[1..].iter().map(|&index| profile.value(index)) {
            items.push(Item::new(
                format!("{} → {}", quoted(odd.text), quoted(usual.text)),
                counted(rows, "row"),
            ));
            arms.push(format!("EXACT({column}, {}), {}", literal(odd), literal(usual)));
        }
    }
    if items.is_empty() {
        return app.say(
            Tone::Good,
            format!("no values of {name} differ only in case, accents, spaces or punctuation"),
        );
    }
    let note = if items.len() > MOST_MERGED { "There are more: merge again for the rest." } else { "" };
    items.truncate(MOST_MERGED);
    let all = (0..items.len()).collect();
    let change = Change::adding(position, Step::default().with("add", name));
    let ticks = change.ticks("Merge look-alikes", items, all, move |step, ticked| {
        let arms: Vec<&str> = ticked.iter().map(|&index| arms[index].as_str()).collect();
        (!arms.is_empty()).then(|| step.with("formula", format!("IFS({}, TRUE, {column})", arms.join(", "))))
    });
    app.open(ticks.allowing_none().note(note));
}
