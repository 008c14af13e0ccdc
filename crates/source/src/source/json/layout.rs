//! Where the records of a JSON text are, and what form they have, from a look at its start.

use super::framing::{Framing, LOOKED_AT, Shape, enter_path, next_byte};
use super::keys::name;
use super::scanner::{Scanner, Value};
use crate::diagnostic::{Code, Error, Result, Warning};
use crate::job::{ColumnPick, ColumnRef, Reading, SourceFormat};
use crate::source::input::Text;
use crate::source::unique_names;
use crate::table::{Kind, name_key};
use crate::text::{listed, quoted};

/// The `range` that reads one object as one row.
const WHOLE: &str = ".";
/// How deep in wrappers records are looked for.
const DEEPEST_WRAPPER: usize = 4;

/// The keys under which services put their records.
const RECORD_KEYS: [&str; 9] =
    ["data", "result", "results", "records", "rows", "value", "values", "features", "hits"];
/// The keys under which they list the names of columns.
const NAME_KEYS: [&str; 7] = ["columns", "cols", "fields", "header", "headers", "names", "column_names"];
/// Words in the keys that describe a reply, as opposed to a record.
const REPLY_WORDS: [&str; 24] = [
    "status", "count", "total", "page", "next", "prev", "offset", "limit", "cursor", "more", "success", "ok",
    "error", "message", "version", "took", "kind", "object", "link", "request", "token", "size", "range",
    "@",
];

/// How one text holds its records.
#[derive(Clone)]
pub struct JsonLayout {
    /// The keys that lead to them.
    pub path: Vec<String>,
    pub framing: Framing,
    pub shape: Shape,
    /// The names of the columns, where records are arrays.
    pub names: Vec<String>,
    /// Whether the first of those arrays is the names.
    pub has_header: bool,
    pub warning: Option<Warning>,
}

/// A key, and the text of its value, which ends early if the value is longer than what was read.
type Member<'a> = (String, &'a str);

impl JsonLayout {
    /// `text` is at its start. One that `is_followed` as it comes is not read ahead.
    pub fn find(
        text: &mut Text,
        format: SourceFormat,
        link: &Reading,
        is_followed: bool,
    ) -> Result<JsonLayout> {
        let range = link.range.first().map(String::as_str);
        let path = range.filter(|range| *range != WHOLE).into_iter().flat_map(|range| range.split('.'));
        let mut layout = JsonLayout {
            path: path.map(str::to_owned).collect(),
            framing: if format == SourceFormat::Jsonl { Framing::Lines } else { Framing::Objects },
            shape: Shape::Object,
            names: Vec::new(),
            has_header: false,
            warning: None,
        };
        let is_object = next_byte(text)? == Some(b'{');
        let is_searched = range.is_none() && layout.framing == Framing::Objects && !is_followed;
        if is_object && is_searched && read_only_object(text)? {
            let place = text.place(0);
            if !layout.search(text.buffer(), link).map_err(|error| error.at(place))? {
                return Ok(layout);
            }
        } else if is_object && layout.path.is_empty() {
            return Ok(layout);
        }
        layout.describe(text, link)?;
        Ok(layout)
    }

    /// Looks for records in the one object of a text, and says whether there are any.
    fn search(&mut self, object: &str, link: &Reading) -> Result<bool> {
        let (outer, _) = members(object);
        if lists_a_key(link, &outer) {
            return Ok(false);
        }
        if is_keyed(&outer) {
            return Ok(true);
        }
        let mut tables = Vec::new();
        find_tables(&outer, &mut Vec::new(), &mut tables);
        if tables.iter().any(|table| !table.is_empty) {
            tables.retain(|table| !table.is_empty);
        }
        let is_own = |(key, value): &&Member| {
            !value.starts_with(['{', '['])
                && !REPLY_WORDS.iter().any(|word| key.to_lowercase().contains(word))
        };
        let own_keys: Vec<String> = outer.iter().filter(is_own).map(|(key, _)| key.clone()).collect();
        let usual: Vec<&Table> = tables.iter().filter(|table| table.is_usual).collect();
        let mut ranges: Vec<String> = tables.iter().map(|table| table.path.join(".")).collect();
        let chosen = match (usual.as_slice(), tables.as_slice()) {
            ([table], _) => *table,
            (_, [table]) if own_keys.is_empty() => table,
            (_, [] | [Table { is_empty: true, .. }, ..]) => return Ok(false),
            _ if own_keys.is_empty() => {
                let message = format!("it has several lists of records: {}", listed(&ranges));
                let hint = format!("set range to one of them, or to \"{WHOLE}\" for the whole as one row");
                return Err(Error::failed(message).key("range").hint(hint));
            }
            _ => {
                let message = format!(
                    "the file is one object, so it is one row; for a row from each item of {}, set range = {}",
                    ranges[0],
                    quoted(&ranges[0])
                );
                self.warning = Some(choice(Code::OneObject, message, ranges));
                return Ok(false);
            }
        };
        self.path = chosen.path.clone();
        let range = self.path.join(".");
        ranges.sort_by_key(|other| *other != range);
        let left_out: Vec<&String> = own_keys.iter().chain(&ranges[1..]).collect();
        if !left_out.is_empty() {
            let message = format!("the records are those of {range}, which leaves out {}", listed(left_out));
            self.warning = Some(choice(Code::KeysLeftOut, message, ranges));
        }
        Ok(true)
    }

    /// Settles the form of the records that `path` leads to.
    fn describe(&mut self, text: &mut Text, link: &Reading) -> Result<()> {
        let mut beside = Some(Vec::new());
        if let Some((_, wrappers)) = self.path.split_last() {
            enter_path(text, wrappers)?;
            read_only_object(text)?;
            let (siblings, end) = members(text.buffer());
            // In a long object, the names could come after the rows.
            beside = listed_names(&siblings).or(end.map(|_| Vec::new()));
            enter_path(text, &self.path[wrappers.len()..])?;
        }
        let first = next_byte(text)?;
        while text.buffer().len() < 64 << 10 && !text.has_ended() && !text.buffer().contains(['}', ']']) {
            text.fill()?;
        }
        let place = text.place(0);
        let inside = text.buffer().get(1..).unwrap_or_default().trim_start();
        let array = if self.path.is_empty() { Framing::Array } else { Framing::InnerArray };
        match (first, inside.bytes().next()) {
            (Some(b'['), Some(b'{' | b']') | None) => {
                self.framing = array;
                self.names = beside.filter(|_| inside.starts_with(']')).unwrap_or_default();
            }
            (Some(b'['), Some(b'[')) => {
                self.framing = array;
                self.name_columns(inside, beside, link).map_err(|error| error.at(place))?;
            }
            (Some(b'['), _) if self.framing == Framing::Lines && self.path.is_empty() => {
                self.name_columns(text.buffer(), beside, link).map_err(|error| error.at(place))?;
            }
            (Some(b'['), _) => return Err(holds_no_objects().at(place)),
            (Some(b'{'), _) if members(text.buffer()).0.iter().all(|(_, value)| value.starts_with('{')) => {
                let record = members(text.buffer()).0.first().map(|(_, record)| members(record).0);
                let is_taken = record.iter().flatten().any(|(key, _)| name_key(key) == "key");
                self.framing = Framing::Keyed;
                self.shape = Shape::Keyed(if is_taken { "\"_key\"" } else { "\"key\"" });
            }
            _ if self.path.is_empty() => {}
            _ => {
                let message = format!("{} is not an array", quoted(&self.path.join(".")));
                return Err(Error::failed(message).at(place).key("range"));
            }
        }
        Ok(())
    }

    /// Names the columns of rows that are arrays. `beside` is `None` if a list of names may yet come.
    fn name_columns(&mut self, first_row: &str, beside: Option<Vec<String>>, link: &Reading) -> Result<()> {
        self.shape = Shape::Array;
        let names = match (beside, strings(first_row)) {
            (Some(names), _) if !names.is_empty() => names,
            _ if link.header_rows() == 0 => vec![String::new(); items(first_row).len()],
            (None, _) if link.header.is_none() => {
                return Err(Error::failed("its rows are arrays, and no list of names comes before them")
                    .key("header")
                    .hint("set header = true if the first row holds the names, or else header = false"));
            }
            (_, Some(names)) => {
                self.has_header = true;
                names
            }
            (_, None) => return Err(holds_no_objects().key("header")),
        };
        self.names = unique_names((0..).zip(names));
        Ok(())
    }
}

fn holds_no_objects() -> Error {
    Error::failed("the array does not hold objects, nor rows under a row of names")
        .hint("write each record as an object, [{\"id\": 1}], or set header = false for rows without names")
}

fn choice(code: Code, message: String, mut ranges: Vec<String>) -> Warning {
    ranges.push(WHOLE.to_owned());
    Warning::new(code, message).settled_by("range", &ranges.iter().map(String::as_str).collect::<Vec<_>>())
}

/// Reads the object that `text` starts with, or as much as is looked at. Says whether the text may
/// have nothing else.
fn read_only_object(text: &mut Text) -> Result<bool> {
    loop {
        let rest = members(text.buffer()).1.map(|end| text.buffer()[end..].trim_start());
        if rest.is_some_and(|rest| !rest.is_empty()) {
            return Ok(false);
        }
        if text.has_ended() || text.buffer().len() > LOOKED_AT {
            return Ok(rest.is_some() || !text.has_ended());
        }
        let wanted = 2 * text.buffer().len();
        while text.buffer().len() <= wanted && !text.has_ended() {
            text.fill()?;
        }
    }
}

/// The members of the object that `text` starts with, and where it ends if `text` gets that far.
fn members(text: &str) -> (Vec<Member<'_>>, Option<usize>) {
    let (mut scanner, mut found) = (Scanner::new(text), Vec::new());
    if !scanner.eat(b'{') {
        return (found, None);
    }
    while let Ok(key) = scanner.key().and_then(|key| name(&key))
        && scanner.eat(b':')
        && scanner.peek().is_some()
    {
        let start = scanner.at;
        let Ok(value) = scanner.value() else {
            found.push((key, &text[start..]));
            return (found, None);
        };
        found.push((key, value.raw));
        scanner.eat(b',');
    }
    (found, scanner.eat(b'}').then_some(scanner.at))
}

/// The items of the array that `text` starts with.
fn items(text: &str) -> Vec<Value<'_>> {
    let (mut scanner, mut found) = (Scanner::new(text), Vec::new());
    let mut has_more = scanner.eat(b'[');
    while has_more && let Ok(value) = scanner.value() {
        found.push(value);
        has_more = scanner.eat(b',');
    }
    found
}

/// The items of an array that has nothing but strings.
fn strings(text: &str) -> Option<Vec<String>> {
    let string = |item: &Value| name(item).ok().filter(|_| item.kind == Kind::Text);
    items(text).iter().map(string).collect::<Option<Vec<_>>>().filter(|names| !names.is_empty())
}

/// The list of column names among some members: strings, or objects that each have a name.
fn listed_names(members: &[Member]) -> Option<Vec<String>> {
    let name_in = |column: &Value| {
        let (facts, _) = self::members(column.raw);
        let fact = |wanted| facts.iter().find(|(key, _)| key == wanted);
        let (_, text) = ["name", "label", "title", "id"].into_iter().find_map(fact)?;
        serde_json::from_str::<String>(text).ok()
    };
    let mut lists = members.iter().filter(|(key, _)| NAME_KEYS.contains(&key.to_lowercase().as_str()));
    lists.find_map(|(_, list)| strings(list).or_else(|| items(list).iter().map(name_in).collect()))
}

/// Whether an object's members are records under their IDs: all objects, with keys in common.
fn is_keyed(outer: &[Member]) -> bool {
    if !outer.iter().all(|(_, value)| value.starts_with('{')) {
        return false;
    }
    let keys = |record: &str| members(record).0.into_iter().map(|(key, _)| key).collect::<Vec<_>>();
    match outer {
        [] => false,
        [(id, _)] => id.contains(|c: char| c.is_ascii_digit()),
        [(_, first), (_, second), ..] => {
            let (first, second) = (keys(first), keys(second));
            let shared = first.iter().take(100).filter(|key| second.contains(key)).count();
            shared > 0 && 2 * shared >= first.len().min(second.len()).min(100)
        }
    }
}

/// Whether the link's `columns` names only keys of the outer object, which makes that the record.
fn lists_a_key(link: &Reading, outer: &[Member]) -> bool {
    let mut named = Vec::new();
    for pick in &link.columns {
        if let ColumnPick::One(spec) = pick
            && let (Some(ColumnRef::Name(name)), None) = (&spec.column, &spec.lookup)
        {
            named.push(name.clone());
        }
    }
    let is_outer = |name: &String| outer.iter().any(|(key, _)| name_key(key) == name_key(name));
    !named.is_empty() && named.iter().all(is_outer)
}

/// Something inside a wrapper that could be its records.
struct Table {
    path: Vec<String>,
    is_empty: bool,
    /// Whether it is under one of the keys that services use for records.
    is_usual: bool,
}

fn find_tables(outer: &[Member], path: &mut Vec<String>, found: &mut Vec<Table>) {
    let inside = |value: &'_ str| value.strip_prefix('[').and_then(|items| items.trim_start().bytes().next());
    let has_rows = outer.iter().any(|(_, value)| inside(value) == Some(b'['));
    let has_names = listed_names(outer).is_some();
    for (key, value) in outer {
        let word = key.to_lowercase();
        let is_usual = RECORD_KEYS.contains(&word.as_str());
        let inner = members(value).0;
        let is_table = match inside(value) {
            // Such an array is for `array_field`, which unfolds it beside the keys around it.
            Some(b'{') if members(&value[1..]).0.iter().any(|(key, _)| key == "fieldNames") => false,
            Some(b'{') => !(has_rows && NAME_KEYS.contains(&word.as_str())),
            Some(b'[') => has_names || is_usual || strings(&value[1..]).is_some(),
            Some(b']') => is_usual || word == "items",
            _ => is_usual && is_keyed(&inner),
        };
        path.push(key.clone());
        if is_table {
            found.push(Table { path: path.clone(), is_empty: inside(value) == Some(b']'), is_usual });
        } else if path.len() < DEEPEST_WRAPPER {
            find_tables(&inner, path, found);
        }
        path.pop();
    }
}
