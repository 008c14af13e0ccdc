//! Every job key as data, read from the model's types and doc comments.

use std::sync::LazyLock;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::Value;

use super::Job;

/// One job key.
#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    /// Its last part: `count`.
    pub name: String,
    /// Its full name, without positions: `link.waves.count`.
    pub path: String,
    /// What it is for.
    pub help: String,
    /// Its value when it is left out, as users would type it.
    pub default: Option<String>,
    /// What it takes.
    pub shape: Shape,
}

/// What a key takes.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// Text.
    Text,
    /// Text, or a list of texts.
    Texts,
    /// A whole number from 0.
    Count,
    /// Any number.
    Number,
    /// True or false.
    Switch,
    /// One of some fixed words.
    Choice(Vec<Choice>),
    /// Text, a number or a boolean.
    Scalar,
    /// True, false or a number of rows.
    Header,
    /// A column's name or position.
    ColumnRef,
    /// Text, a list of texts, or a table of texts under names that users choose.
    Pairs,
    /// A table of scalars under names that users choose.
    Named,
    /// A table of such values under the names of columns.
    PerColumn(Box<Shape>),
    /// A table with these keys.
    Table(Vec<Key>),
    /// The links or a link's steps, each a table with these keys.
    Links(Vec<Key>),
    /// The columns, each a name or a table with these keys.
    Columns(Vec<Key>),
}

/// One of a key's fixed values.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    /// Its spelling.
    pub value: String,
    /// What it means.
    pub help: String,
}

impl Shape {
    /// The keys inside a table, a link or a column.
    pub fn keys(&self) -> &[Key] {
        match self {
            Shape::Table(keys) | Shape::Links(keys) | Shape::Columns(keys) => keys,
            _ => &[],
        }
    }

    /// What each entry takes, if this is a table under names that users choose.
    pub fn of_entries(&self) -> Option<&Shape> {
        match self {
            Shape::Named | Shape::Pairs => Some(&Shape::Scalar),
            Shape::PerColumn(shape) => Some(shape),
            _ => None,
        }
    }

    /// What it takes, in words that follow "must be".
    pub fn wanted(&self) -> String {
        match self {
            Shape::Text => "text",
            Shape::Texts => "text or a list of texts",
            Shape::Count => "a whole number",
            Shape::Number => "a number",
            Shape::Switch => "true or false",
            Shape::Scalar => "text, a number, true or false",
            Shape::Header => "true, false or a number of rows",
            Shape::ColumnRef => "a column's name or position",
            Shape::Pairs => "a name, a list of names, or a table of names",
            Shape::Named | Shape::PerColumn(_) | Shape::Table(_) => "a table",
            Shape::Links(_) => "a list of tables",
            Shape::Columns(_) => "a list of names and tables",
            Shape::Choice(choices) => {
                let values: Vec<_> = choices.iter().map(|choice| format!("\"{}\"", choice.value)).collect();
                return format!("one of {}", values.join(", "));
            }
        }
        .to_owned()
    }
}

/// The job file's JSON schema, for editors that complete and check TOML.
pub fn json_schema() -> Value {
    let settings = SchemaSettings::draft07()
        .with(|settings| settings.inline_subschemas = true)
        .with_transform(RecursiveTransform(tidy));
    let mut schema = settings.into_generator().into_root_schema_for::<Job>().to_value();
    schema["title"] = "sheetwave job".into();
    schema
}

/// Takes out what TOML cannot say (null) and what only the source's layout put in (line breaks).
fn tidy(schema: &mut schemars::Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    if schema.get("default").is_some_and(|value| value.is_null() || value.is_object() || value.is_array()) {
        schema.shift_remove("default");
    }
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = types.as_slice() {
            let only = only.clone();
            schema.insert("type".to_owned(), only);
        }
    }
    if let Some(Value::Array(options)) = schema.get_mut("anyOf") {
        options.retain(|option| option["type"] != "null");
    }
    if let Some(Value::String(help)) = schema.get_mut("description") {
        *help = help.replace('\n', " ");
    }
}

/// The job's top-level keys.
pub fn keys() -> &'static [Key] {
    static KEYS: LazyLock<Vec<Key>> = LazyLock::new(|| keys_of(&json_schema(), ""));
    &KEYS
}

/// The key at a dotted path, with or without positions: `link.0.waves.count`, `link.waves.count`.
/// A path into a [`Shape::Named`] table gives that table.
pub fn key(path: &str) -> Option<&'static Key> {
    let mut found: Option<&Key> = None;
    for part in path.split('.') {
        match found.map(|key| &key.shape) {
            Some(shape) if shape.of_entries().is_some() => break,
            Some(Shape::Links(_) | Shape::Columns(_)) if part.parse::<usize>().is_ok() => {}
            shape => found = Some(shape.map_or(keys(), Shape::keys).iter().find(|key| key.name == part)?),
        }
    }
    found
}

/// Every key, each table followed by those inside it.
pub fn all_keys() -> Vec<&'static Key> {
    fn within(keys: &'static [Key]) -> Vec<&'static Key> {
        keys.iter().flat_map(|key| [vec![key], within(key.shape.keys())].concat()).collect()
    }
    within(keys())
}

fn keys_of(table: &Value, prefix: &str) -> Vec<Key> {
    let properties = table["properties"].as_object().into_iter().flatten();
    properties
        .map(|(name, schema)| {
            let path = format!("{prefix}{name}");
            let default = schema
                .get("default")
                .filter(|value| *value != "")
                .map(|value| value.as_str().map_or(value.to_string(), Into::into));
            Key {
                name: name.clone(),
                help: help(schema),
                default,
                shape: shape(schema, &format!("{path}.")),
                path,
            }
        })
        .collect()
}

fn help(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().to_owned()
}

fn alternatives(schema: &Value) -> Vec<&Value> {
    match schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        Some(options) => options.iter().flat_map(alternatives).collect(),
        None => vec![schema],
    }
}

fn shape(schema: &Value, prefix: &str) -> Shape {
    let options = alternatives(schema);
    let first = options[0];
    if first["const"].is_string() {
        let choice =
            |option: &&Value| Some(Choice { value: option["const"].as_str()?.into(), help: help(option) });
        return Shape::Choice(options.iter().filter_map(choice).collect());
    }
    let types: Vec<_> = options.iter().filter_map(|option| option["type"].as_str()).collect();
    match types.as_slice() {
        ["string"] => Shape::Text,
        ["string", "array"] => Shape::Texts,
        ["string", "array", "object"] => Shape::Pairs,
        ["integer"] => Shape::Count,
        ["number"] => Shape::Number,
        ["boolean"] => Shape::Switch,
        ["boolean", "integer"] => Shape::Header,
        ["integer", "string"] => Shape::ColumnRef,
        ["object"] if first["properties"].is_object() => Shape::Table(keys_of(first, prefix)),
        ["object"] => match shape(&first["additionalProperties"], prefix) {
            entry @ (Shape::Choice(_) | Shape::Texts) => Shape::PerColumn(Box::new(entry)),
            _ => Shape::Named,
        },
        ["array"] => match alternatives(&first["items"]).as_slice() {
            [_name, table] => Shape::Columns(keys_of(table, prefix)),
            _ => Shape::Links(keys_of(&first["items"], prefix)),
        },
        _ => Shape::Scalar,
    }
}
