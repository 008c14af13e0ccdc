//! Filters that need no typing: a list of ticked values, or a ready-made condition on a column.

use std::sync::Arc;

use super::ask::Change;
use super::{rows, typing};
use crate::formula::{column_reference, literal};
use crate::table::{Cell, Column, Kind, Number};
use crate::text::{grouped, quoted, quoted_length};
use crate::tui::app::App;
use crate::tui::data::{Profile, Table};
use crate::tui::design::pickers;
use crate::tui::dialogs::{Pick, Prompt};
use crate::tui::widgets::Item;

/// A condition's words and its formula, in which `{c}` is the column and `{v}` a value to ask for.
type Condition = (&'static str, &'static str);

// An empty cell counts as 0, so it would be less than most things.
const ON_NUMBERS: &[Condition] = &[
    ("is greater than…", "{c} > {v}"),
    ("is at least…", "{c} >= {v}"),
    ("is less than…", "AND({c} < {v}, {c} <> \"\")"),
    ("is at most…", "AND({c} <= {v}, {c} <> \"\")"),
];
const ON_DATES: &[Condition] = &[
    ("is in last month", "TEXT({c}, \"yyyy-mm\") = TEXT(EDATE(TODAY(), -1), \"yyyy-mm\")"),
    ("is in this month", "TEXT({c}, \"yyyy-mm\") = TEXT(TODAY(), \"yyyy-mm\")"),
    ("is in the 7 days before today", "AND({c} >= TODAY() - 7, {c} < TODAY())"),
    ("is in this year", "YEAR({c}) = YEAR(TODAY())"),
    ("is in last year", "YEAR({c}) = YEAR(TODAY()) - 1"),
    ("is on or after…", "{c} >= {v}"),
    ("is before…", "AND({c} < {v}, {c} <> \"\")"),
];
const ON_TEXT: &[Condition] = &[
    ("contains…", "ISNUMBER(FIND(LOWER({v}), LOWER({c})))"),
    ("does not contain…", "NOT(ISNUMBER(FIND(LOWER({v}), LOWER({c}))))"),
    ("starts with…", "LEFT({c}, LEN({v})) = {v}"),
];
const ON_ANY: &[Condition] = &[("is not empty", "{c} <> \"\""), ("is empty", "{c} = \"\"")];

/// Up to this many different texts, a column is filtered by ticking them without being asked how.
const FEW_VALUES: usize = 200;

/// A condition that keeps, or leaves out, the rows that have some values of one column.
#[derive(Debug, PartialEq)]
pub struct ValueList {
    column: String,
    /// The values, as a formula spells them.
    literals: Vec<String>,
    leaves_out: bool,
}

/// What stands before and after a literal in the test for it.
fn test_around(column: &str, literal: &str) -> (String, String) {
    let column = column_reference(column);
    match literal {
        // `=` would take north for North, and an empty cell for 0 or FALSE.
        _ if literal.starts_with('"') => (format!("EXACT({column}, "), ")".into()),
        "0" | "FALSE" => (format!("AND({column} <> \"\", {column} = "), ")".into()),
        _ => (format!("{column} = "), String::new()),
    }
}

impl ValueList {
    fn formula(&self) -> String {
        let test = |literal: &String| {
            let (before, after) = test_around(&self.column, literal);
            format!("{before}{literal}{after}")
        };
        let tests: Vec<String> = self.literals.iter().map(test).collect();
        let any = if let [only] = &tests[..] { only.clone() } else { format!("OR({})", tests.join(", ")) };
        if self.leaves_out { format!("NOT({any})") } else { any }
    }

    /// The list that gives exactly this formula, if one does.
    pub fn parse(formula: &str) -> Option<ValueList> {
        let parsed = crate::formula::Formula::parse(formula).ok()?;
        let column = parsed.columns().into_iter().next()?.to_string();
        let leaves_out = formula.starts_with("NOT(");
        let mut rest = formula.trim_start_matches("NOT(").trim_start_matches("OR(");
        let mut literals = Vec::new();
        let forms = ["\"", "0", "1"].map(|literal| test_around(&column, literal));
        while let Some((tail, after)) =
            forms.iter().find_map(|(before, after)| Some((rest.strip_prefix(before)?, after)))
        {
            let (literal, tail) = tail.split_at(literal_length(tail)?);
            literals.push(literal.to_owned());
            rest = tail.strip_prefix(after)?.trim_start_matches(", ");
        }
        let list = ValueList { column, literals, leaves_out };
        (!list.literals.is_empty() && list.formula() == formula).then_some(list)
    }

    /// `region is North or South`.
    pub fn words(&self) -> String {
        let word = |literal: &String| match literal.strip_prefix('"').and_then(|text| text.strip_suffix('"'))
        {
            Some("") => "empty".to_owned(),
            Some(text) => shown(&text.replace("\"\"", "\"")),
            None => literal.clone(),
        };
        let values: Vec<String> = self.literals.iter().map(word).collect();
        format!("{} is {}{}", self.column, if self.leaves_out { "not " } else { "" }, values.join(" or "))
    }
}

/// The length of the text in quotes, the number or the boolean that `text` starts with.
fn literal_length(text: &str) -> Option<usize> {
    if !text.starts_with('"') {
        let word = text.split([',', ')']).next()?;
        return (word.parse::<f64>().is_ok() || ["TRUE", "FALSE"].contains(&word)).then_some(word.len());
    }
    quoted_length(text, false)
}

/// `day is in last month`, if a formula is one of the ready-made conditions that take no value.
pub fn ready_made(formula: &str) -> Option<String> {
    let column = crate::formula::Formula::parse(formula).ok()?.columns().into_iter().next()?.to_string();
    let is_it = |(_, pattern): &&Condition| pattern.replace("{c}", &column_reference(&column)) == formula;
    ON_DATES.iter().find(is_it).map(|(words, _)| format!("{column} {words}"))
}

/// A value, in quotes if that is the only way to see its spaces.
pub fn shown(text: &str) -> String {
    if text.trim() == text { text.to_owned() } else { quoted(text) }
}

/// Asks for the condition under `key`: by its ticks or its formula if it has one, and else by a column.
pub fn ask(app: &mut App, change: Change, key: &'static str) {
    let list = ValueList::parse(&change.step.text(key));
    if !change.is_new && list.is_none() {
        return typing::begin(app, change, typing::Target::Key(key));
    }
    rows::before(app, change, move |app, change, table| match list {
        Some(list) => match table.position(&list.column) {
            Some(column) => rows::profile(app, change.position.scope(), column, move |app, profile| {
                tick_values(app, change, key, &profile)
            }),
            None => typing::begin(app, change, typing::Target::Key(key)),
        },
        None => choose_column(app, change, key, table),
    });
}

fn choose_column(app: &mut App, change: Change, key: &'static str, table: Table) {
    let mut items = pickers::columns_of(&table);
    items.push(Item::new("Type a formula", "for any other condition"));
    app.open(Pick::new("By which column?", items, move |app, column| {
        if column == table.columns().len() {
            return typing::begin(app, change, typing::Target::Key(key));
        }
        let example = table.cell(0, column).map_or("", |cell| cell.text).to_owned();
        rows::profile(app, change.position.scope(), column, move |app, profile| {
            on_column(app, change, key, profile, example)
        });
    }));
}

/// Offers the conditions that suit a column. `example` is the value that one starts from.
pub fn on_column(app: &mut App, change: Change, key: &'static str, profile: Arc<Profile>, example: String) {
    let own = match profile.column.kind {
        kind if kind.is_numeric() => ON_NUMBERS,
        _ if profile.has_dates() => ON_DATES,
        _ if profile.values.len() <= FEW_VALUES => return tick_values(app, change, key, &profile),
        _ => ON_TEXT,
    };
    let conditions = [own, ON_ANY].concat();
    let words =
        conditions.iter().map(|condition| condition.0).chain(["is one of… (tick values)", "Type a formula"]);
    let items = words.map(|words| Item::new(words, "")).collect();
    let title = format!("Rows where {}…", profile.column.name);
    let pick = Pick::new(title, items, move |app, index| match conditions.get(index) {
        Some(&condition) => use_condition(app, change, key, &profile.column, condition, &example),
        None if index == conditions.len() => tick_values(app, change, key, &profile),
        None => typing::begin(app, change, typing::Target::Key(key)),
    });
    app.open(pick.strict());
}

fn use_condition(
    app: &mut App,
    change: Change,
    key: &'static str,
    column: &Column,
    condition: Condition,
    example: &str,
) {
    let (words, pattern) = condition;
    let title = format!("{} {words}", column.name);
    let column = column.clone();
    if !pattern.contains("{v}") {
        return change.with(key, filled(pattern, &column, "")).go_on(app);
    }
    let note =
        if matches!(column.kind, Kind::Date | Kind::DateTime) { "A date, such as 2027-01-31." } else { "" };
    app.open(Prompt::new(&title, note, example, move |app, text| {
        change.with(key, filled(pattern, &column, text)).go_on(app);
        Ok(())
    }));
}

/// A pattern with a column for `{c}` and a typed value for `{v}`: a number beside numbers, and else text.
pub fn filled(pattern: &str, column: &Column, value: &str) -> String {
    let digits = crate::tui::widgets::without_grouping(value);
    let is_number = column.kind.is_numeric() && digits.parse::<f64>().is_ok_and(f64::is_finite);
    let value = if is_number { digits } else { literal(Cell::new(Kind::Text, value)) };
    let pieces = pattern.split("{v}").map(|piece| piece.replace("{c}", &column_reference(&column.name)));
    pieces.collect::<Vec<_>>().join(&value)
}

fn tick_values(app: &mut App, change: Change, key: &'static str, profile: &Profile) {
    let mut values: Vec<(Cell, u64)> = (0..profile.values.len()).map(|index| profile.value(index)).collect();
    if profile.column.kind.is_numeric() {
        let size = |cell: Cell| Number::of(cell).map_or(f64::INFINITY, Number::to_f64);
        values.sort_by(|a, b| size(a.0).total_cmp(&size(b.0)));
    }
    if profile.empty > 0 {
        values.push((Cell::new(Kind::Text, ""), profile.empty));
    }
    let label = |cell: Cell| if cell.text.is_empty() { "(empty)".to_owned() } else { shown(cell.text) };
    let digits = grouped(profile.rows).len();
    let item = |label: String, count: u64| Item::new(label, format!("{:>digits$}", grouped(count)));
    let mut items: Vec<Item> = values.iter().map(|&(cell, count)| item(label(cell), count)).collect();
    let mut literals: Vec<String> = values.iter().map(|&(cell, _)| literal(cell)).collect();
    let before = ValueList::parse(&change.step.text(key));
    for literal in before.iter().flat_map(|list| &list.literals) {
        if !literals.contains(literal) {
            literals.push(literal.clone());
            items.push(item(literal.clone(), 0));
        }
    }
    if profile.unlisted > 0 {
        items.push(item("(all other values)".to_owned(), profile.unlisted));
    }
    let is_ticked = |index: &usize| match &before {
        Some(list) => {
            literals.get(*index).is_some_and(|literal| list.literals.contains(literal)) != list.leaves_out
        }
        None => true,
    };
    let ticked = (0..items.len()).filter(is_ticked).collect();
    let (column, has_others) = (profile.column.name.clone(), profile.unlisted > 0);
    let title = format!("Rows where {column} is");
    app.open(change.ticks(&title, items, ticked, move |step, ticked| {
        let mut is_ticked = vec![false; literals.len() + 1];
        for &index in ticked {
            is_ticked[index] = true;
        }
        // The shorter list is written, unless values that cannot be listed decide.
        let leaves_out =
            if has_others { is_ticked[literals.len()] } else { ticked.len() * 2 > literals.len() };
        let listed = literals.iter().zip(is_ticked).filter(|(_, is_ticked)| *is_ticked != leaves_out);
        let list = ValueList {
            column: column.clone(),
            literals: listed.map(|(literal, _)| literal.clone()).collect(),
            leaves_out,
        };
        match list.literals.is_empty() {
            true if before.is_some() && leaves_out => Some(step.with(key, "TRUE")),
            true => None,
            false => Some(step.with(key, list.formula())),
        }
    }));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_values_is_read_back_from_its_formula() {
        let literals = ["\"say \"\"hi\"\", (x)\"", "\"\"", "0", "-1.5", "TRUE", "FALSE"].map(String::from);
        for (count, leaves_out) in [(1, false), (1, true), (6, false), (6, true)] {
            let list =
                ValueList { column: "a] \"b\"".into(), literals: literals[..count].to_vec(), leaves_out };
            assert_eq!(ValueList::parse(&list.formula()), Some(list));
        }
        for typed in ["[a] = \"x\"", "[a] = [b]", "OR(EXACT([a], \"x\"), EXACT([b], \"y\"))", "[a] = 1 + 1"] {
            assert_eq!(ValueList::parse(typed), None, "{typed}");
        }
    }
}
