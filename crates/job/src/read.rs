//! Reads TOML against the description of the keys, keeping what is right and naming what is not.

use serde_json::{Map, Value as Json};
use toml_edit::{Item, TableLike, Value};

use super::keys::{Key, Shape, all_keys, keys};
use super::{Job, at, secret};
use crate::diagnostic::{Error, Result};
use crate::text::{did_you_mean, quoted};

/// The job that the right keys of `root` describe, and a problem for each wrong one.
pub(super) fn job(root: &dyn TableLike) -> (Job, Vec<Error>) {
    let mut reader = Reader::default();
    let json = reader.table(root, keys(), "");
    let job = serde_json::from_value(json).unwrap_or_else(|error| {
        reader.problems.push(Error::invalid(error));
        Job::default()
    });
    (job, reader.problems)
}

/// The first problem with `item` as the value of the key at `path`.
pub(super) fn validate(item: &Item, shape: &Shape, path: &str) -> Result<()> {
    let mut reader = Reader::default();
    reader.item(item, shape, path);
    reader.problems.into_iter().next().map_or(Ok(()), Err)
}

#[derive(Default)]
struct Reader {
    problems: Vec<Error>,
}

impl Reader {
    fn table(&mut self, table: &dyn TableLike, keys: &[Key], prefix: &str) -> Json {
        let mut json = Map::new();
        for (name, item) in table.iter() {
            let path = format!("{prefix}{name}");
            let name = if path == "output.properties.author" { "authors" } else { name };
            match keys.iter().find(|key| key.name == name) {
                Some(key) => {
                    json.extend(self.item(item, &key.shape, &path).map(|value| (name.into(), value)))
                }
                None => self.problems.push(at(unknown_key(name, keys), &path)),
            }
        }
        json.into()
    }

    fn item(&mut self, item: &Item, shape: &Shape, path: &str) -> Option<Json> {
        let json = match (shape, item.as_table_like()) {
            (Shape::Scalar, Some(table)) if path.starts_with("params.") => {
                let formula = table.get("formula").and_then(Item::as_str).filter(|_| table.len() == 1);
                formula.map(|formula| serde_json::json!({ "formula": formula }))
            }
            (Shape::Table(keys), Some(table)) => Some(self.table(table, keys, &format!("{path}."))),
            (Shape::Named | Shape::PerColumn(_), Some(table))
                if let Some(of_entries) = shape.of_entries() =>
            {
                let entry = |(name, item): (&str, &Item)| {
                    Some((name.to_owned(), self.item(item, of_entries, &format!("{path}.{name}"))?))
                };
                Some(Json::Object(table.iter().filter_map(entry).collect()))
            }
            (Shape::Pairs, Some(table)) => {
                let pair = |(name, item): (&str, &Item)| {
                    Some((name.to_owned(), leaf(item.as_value()?, &Shape::Text)?))
                };
                table.iter().map(pair).collect::<Option<Map<_, _>>>().map(Json::Object)
            }
            (Shape::Pairs, None) => item.as_value().and_then(|value| leaf(value, &Shape::Texts)),
            (Shape::Columns(_), _) if item.is_str() => item.as_str().map(|name| serde_json::json!([name])),
            (Shape::Links(_) | Shape::Columns(_), _) => self.entries(item, shape, path),
            _ => item.as_value().and_then(|value| leaf(value, shape)),
        };
        if json.is_none() {
            self.problems.push(at(bad_value(item, shape, path), path));
        }
        json
    }

    /// A wrong entry becomes an empty one, so that the positions of the others hold.
    fn entries(&mut self, list: &Item, shape: &Shape, path: &str) -> Option<Json> {
        let count =
            list.as_array().map(|array| array.len()).or(list.as_array_of_tables().map(|all| all.len()))?;
        let entry = |index: usize| {
            let (item, path) = (&list[index], format!("{path}.{index}"));
            match (item.as_table_like(), item.as_value(), shape) {
                (Some(table), ..) => self.table(table, shape.keys(), &format!("{path}.")),
                (_, Some(Value::String(name)), Shape::Columns(_)) => name.value().as_str().into(),
                (_, Some(Value::Integer(position)), Shape::Columns(_)) if *position.value() >= 0 => {
                    serde_json::json!({ "column": position.value() })
                }
                _ => {
                    let error = Error::invalid(format!("this entry is {}", described(item)));
                    self.problems.push(at(error.hint(format!("the key takes {}", shape.wanted())), &path));
                    if let Shape::Columns(_) = shape { "".into() } else { Map::new().into() }
                }
            }
        };
        Some((0..count).map(entry).collect())
    }
}

/// A plain value as its key takes it, whichever way it was typed.
pub(super) fn leaf(value: &Value, shape: &Shape) -> Option<Json> {
    if let (Shape::Texts, Value::Array(items)) = (shape, value) {
        return items.iter().map(|item| leaf(item, &Shape::Text)).collect();
    }
    let text = spelling(value)?;
    match (shape, value) {
        (Shape::Scalar, Value::Integer(number)) => Some((*number.value()).into()),
        (Shape::Scalar, Value::Float(number)) => finite(*number.value()),
        (Shape::Scalar, Value::Boolean(flag)) => Some((*flag.value()).into()),
        (Shape::ColumnRef | Shape::Count, Value::Integer(number)) => {
            u64::try_from(*number.value()).ok().map(Json::from)
        }
        (Shape::Text | Shape::Texts | Shape::ColumnRef, Value::Boolean(_)) => None,
        (Shape::Text | Shape::Texts | Shape::ColumnRef | Shape::Scalar, _) => Some(text.into()),
        (Shape::Count, _) => count(&text).map(Json::from),
        (Shape::Number, _) => finite(text.trim().parse().ok()?),
        (Shape::Switch, _) => switch(&text).map(Json::from),
        (Shape::Header, _) => {
            switch(&text).map(Json::from).or_else(|| u32::try_from(count(&text)?).ok().map(Json::from))
        }
        (Shape::Choice(choices), _) => {
            let typed = text.trim().to_lowercase().replace(['_', ' '], "-");
            let chosen = choices.iter().find(|choice| choice.value.eq_ignore_ascii_case(&typed))?;
            Some(chosen.value.as_str().into())
        }
        _ => None,
    }
}

/// A string's content, or any other plain value as it was typed.
pub(super) fn spelling(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.value().clone()),
        Value::Array(_) | Value::InlineTable(_) => None,
        _ => Some(value.clone().decorated("", "").to_string()),
    }
}

fn finite(number: f64) -> Option<Json> {
    number.is_finite().then(|| number.into())
}

/// `65536`, `65,536` or `65_536`.
fn count(text: &str) -> Option<u64> {
    let groups: Vec<_> = text.trim().split([',', '_']).collect();
    let number: i64 = groups.concat().parse().ok()?;
    u64::try_from(number).ok().filter(|_| groups[1..].iter().all(|group| group.len() == 3))
}

fn switch(text: &str) -> Option<bool> {
    match text.trim().to_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

fn described(item: &Item) -> String {
    match item {
        Item::Value(Value::String(text)) => quoted(&secret::masked(text.value())),
        Item::Value(Value::Array(_)) => "a list like this".to_owned(),
        Item::ArrayOfTables(_) => "a list of tables".to_owned(),
        _ => item.as_value().and_then(spelling).unwrap_or("a table".to_owned()),
    }
}

fn bad_value(item: &Item, shape: &Shape, path: &str) -> Error {
    let name = path.rsplit('.').next().unwrap_or(path);
    if let (Shape::Choice(choices), Some(typed)) = (shape, item.as_str()) {
        let values: Vec<_> = choices.iter().map(|choice| format!("\"{}\"", choice.value)).collect();
        let hint = did_you_mean(&format!("\"{typed}\""), &values);
        return Error::invalid(format!("{name} cannot be {}", described(item))).hint(hint);
    }
    let error = Error::invalid(format!("{name} must be {}, not {}", shape.wanted(), described(item)));
    match (shape, name) {
        (Shape::Table(_), _) if item.is_array_of_tables() => {
            error.hint(format!("write [{name}], with single brackets"))
        }
        _ if path.starts_with("params.") => error.hint("a calculated param is { formula = 'TODAY()' }"),
        (_, "waves") => error.hint("for example: waves = { count = 1000 }"),
        (_, "totals") => error.hint("for example: totals = { amount = \"sum\", order = \"count\" }"),
        (_, "highlight") => {
            error.hint("for example: highlight = [{ when = \"[margin] < 0\", color = \"red\" }]")
        }
        (_, "fetch") => error.hint("for example: fetch = { as = \"burst\", unit = 1000 }"),
        (_, "steps") => error.hint("for example: steps = [{ filter = '[amount] > 0' }, { sort = \"day\" }]"),
        (_, "output") => error.hint("write [output], and under it path = \"report.xlsx\""),
        (Shape::Links(_), _) => error.hint("write [[link]], and under it source = \"orders.csv\""),
        (Shape::Columns(_), _) => {
            error.hint("for example: columns = [\"id\", { name = \"amount\", type = \"number\" }]")
        }
        _ => error,
    }
}

/// The error for a key that is not among `siblings`.
pub(super) fn unknown_key(name: &str, siblings: &[Key]) -> Error {
    let names: Vec<_> = siblings.iter().map(|key| key.name.as_str()).collect();
    let homes: Vec<_> =
        all_keys().into_iter().filter(|key| key.name == name).map(|key| key.path.as_str()).collect();
    let is_in_output = siblings.iter().any(|key| key.path == "output.path");
    let hint = if secret::is_secret_key(name) {
        let keys: Vec<_> = names.iter().copied().filter(|name| name.ends_with("_env")).collect();
        let keys = if keys.is_empty() { "password_env".to_owned() } else { keys.join(" or ") };
        format!("a job holds no secrets: put it in an environment variable, and name that in {keys}")
    } else if homes.is_empty() {
        likely_key(name, &names)
    } else if is_in_output && homes.iter().all(|home| home.starts_with("link.")) {
        format!("[output] has no such setting; {} is about one link, and goes under its [[link]]", homes[0])
    } else {
        format!("it belongs in another table: {}", homes.join(" or "))
    };
    Error::invalid(format!("unknown key {}", quoted(name))).hint(hint)
}

/// The keys that are like a wrong one or, if none is, all of them.
fn likely_key(wrong: &str, names: &[&str]) -> String {
    let wrong = wrong.to_lowercase();
    let likeness = |name: &str| strsim::jaro_winkler(&wrong, name);
    let shares_a_word = |name: &str| name.split('_').any(|word| word.len() > 2 && wrong.contains(word));
    let mut likely: Vec<&str> =
        names.iter().copied().filter(|name| likeness(name) > 0.8 || shares_a_word(name)).collect();
    likely.sort_by(|a, b| likeness(b).total_cmp(&likeness(a)));
    match likely.as_slice() {
        [] => format!("the keys here are: {}", names.join(", ")),
        [only] => format!("did you mean {only}?"),
        [best, others @ ..] => format!("did you mean {best}? Or: {}", others.join(", ")),
    }
}
