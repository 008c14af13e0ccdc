//! A link's `steps`: the keys of one, as they are typed, and the [`Operation`] that they come to.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ColumnEntry, ColumnPick, ColumnType, JoinKind, Many, Scalar};
use crate::diagnostic::{Error, Result};
use crate::table::name_key;
use crate::text::{did_you_mean, listed, quoted};

/// One thing to do with the rows. It has the key of one step, and that step's settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StepSpec {
    /// Keeps the rows where this formula is true.
    pub filter: Option<String>,
    /// Adds a column with this name, or replaces the one that has it.
    pub add: Option<String>,
    /// Keeps, orders, renames, types and formats columns, written as in `columns`.
    pub select: Option<Vec<ColumnEntry>>,
    /// Leaves these columns out.
    pub drop: Option<Many<String>>,
    /// Splits this column's text into columns or rows.
    pub split: Option<String>,
    /// Makes columns of the JSON objects in this column, or rows of its arrays.
    pub flatten: Option<String>,
    /// Gives each empty cell of these columns the value above it.
    pub fill_down: Option<Many<String>>,
    /// Sorts by these columns.
    pub sort: Option<Many<String>>,
    /// Keeps one row for each value of these columns; `[]` is the whole row.
    pub distinct: Option<Many<String>>,
    /// Keeps this many rows from the top.
    pub top: Option<u64>,
    /// Gives one row for each value of these columns; `[]` gives one row for the table.
    pub group: Option<Many<String>>,
    /// Makes a column of each value of this column.
    pub pivot: Option<String>,
    /// Makes a row of each of these columns that has a value; `"*"` is all that `keep` does not list.
    pub unpivot: Option<Many<String>>,
    /// Adds the columns of this link's matching rows.
    pub join: Option<String>,
    /// Gives the rows that differ from those of this link, the older table.
    pub compare: Option<String>,
    /// A formula that must be true of each row or, with aggregates, of the table.
    pub check: Option<String>,
    /// Columns whose values no two rows may share; `[]` is the whole row.
    pub unique: Option<Many<String>>,

    /// For add: the formula that gives its values.
    pub formula: Option<String>,
    /// For add: the type that its values must have.
    #[serde(rename = "type")]
    pub column_type: Option<ColumnType>,
    /// For add: its Excel number format.
    pub format: Option<String>,
    /// For add: its width in characters.
    pub width: Option<f64>,
    /// For add: write the formula itself into workbooks, with its result.
    pub live: bool,
    /// For add, top and check: work within each value of these columns.
    pub per: Option<Many<String>>,
    /// For split: the text between the pieces.
    pub at: Option<String>,
    /// For split: the names of the new columns. Without it, each piece becomes a row.
    pub into: Option<Many<String>>,
    /// For sort: those of its columns that go from largest to smallest.
    pub descending: Option<Many<String>>,
    /// For distinct: `"first"` or `"last"`. For unpivot: the columns that stay columns.
    pub keep: Option<Many<String>>,
    /// For group: the name and the formula of each column to calculate.
    pub values: IndexMap<String, Scalar>,
    /// For pivot: the columns whose values stay rows.
    pub by: Option<Many<String>>,
    /// For pivot: the formula for each cell. For unpivot: the name of the column of values.
    pub value: Option<String>,
    /// For unpivot: the name of the column of names.
    pub name: Option<String>,
    /// For join and compare: the columns that must match, or `on = { here = "there" }` where their names differ.
    pub on: Option<JoinOn>,
    /// For join: the other link's columns to add. By default, all but those in `on`.
    pub columns: Option<Vec<ColumnEntry>>,
    /// For join: which rows to give.
    pub kind: Option<JoinKind>,
    /// For join: let a row have several partners, and give it once with each.
    pub many: bool,
    /// For check: what to say when it fails.
    pub message: Option<String>,
    /// Take keys that differ only in letter case as the same.
    pub ignore_case: bool,
    /// On a link with bursts: work on each burst by itself.
    pub per_burst: bool,
    /// Skip this step.
    pub off: bool,
}

/// The columns that two links are matched by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum JoinOn {
    /// Names that both links have.
    Same(Many<String>),
    /// Each of this link's names, with the other link's.
    Pairs(IndexMap<String, String>),
}

/// A kind of step: its key, the settings that it needs, those that it may have, and an example.
pub type StepKind = (&'static str, &'static [&'static str], &'static [&'static str], &'static str);

/// Every kind of step.
#[rustfmt::skip]
pub const STEP_KINDS: [StepKind; 17] = [
    ("filter", &[], &[], "filter = '[amount] > 0'"),
    ("add", &["formula"], &["type", "format", "width", "live", "per", "ignore_case", "per_burst"], "add = \"net\", formula = '[amount] - [tax]'"),
    ("select", &[], &[], "select = [\"id\", \"amount\"]"),
    ("drop", &[], &[], "drop = \"note\""),
    ("split", &["at"], &["into"], "split = \"name\", at = \" \", into = [\"first\", \"last\"]"),
    ("flatten", &[], &[], "flatten = \"address\""),
    ("fill_down", &[], &[], "fill_down = \"region\""),
    ("sort", &[], &["descending", "per_burst"], "sort = [\"store\", \"amount\"], descending = \"amount\""),
    ("distinct", &[], &["keep", "ignore_case", "per_burst"], "distinct = \"id\", keep = \"last\""),
    ("top", &[], &["per", "ignore_case", "per_burst"], "top = 10, per = \"store\""),
    ("group", &[], &["values", "ignore_case", "per_burst"], "group = \"store\", values = { Sales = 'SUM([amount])' }"),
    ("pivot", &["value"], &["by", "ignore_case"], "pivot = \"month\", by = \"store\", value = 'SUM([amount])'"),
    ("unpivot", &[], &["name", "value", "keep"], "unpivot = [\"Jan\", \"Feb\"], name = \"month\", value = \"amount\""),
    ("join", &["on"], &["columns", "kind", "many", "ignore_case"], "join = \"products\", on = \"sku\""),
    ("compare", &["on"], &["ignore_case"], "compare = \"last-week\", on = \"sku\""),
    ("check", &[], &["message", "per", "ignore_case", "per_burst"], "check = '[amount] >= 0', message = \"no refunds\""),
    ("unique", &[], &["ignore_case"], "unique = \"id\""),
];

/// Some columns whose values together are a key.
#[derive(Clone, Debug, Default, Serialize)]
pub struct KeyColumns {
    /// Their names.
    pub names: Vec<String>,
    /// Whether letter case makes no difference.
    pub ignore_case: bool,
}

/// Another link, and how its rows are matched with this one's.
#[derive(Clone, Debug, Serialize)]
pub struct Partners {
    /// Its name.
    pub name: String,
    /// Its index.
    pub link: usize,
    /// This link's key.
    pub here: KeyColumns,
    /// Its key.
    pub there: KeyColumns,
}

/// What a step does.
#[derive(Clone, Debug, Serialize)]
#[expect(missing_docs, reason = "`StepSpec` describes each")]
pub enum Operation {
    Off,
    Filter {
        formula: String,
    },
    Add(NewColumn),
    Select(Vec<ColumnPick>),
    Drop(Vec<String>),
    Split {
        column: String,
        at: String,
        into: Vec<String>,
    },
    Flatten {
        column: String,
    },
    FillDown(Vec<String>),
    /// Each column, and whether it is descending.
    Sort(Vec<(String, bool)>),
    Distinct {
        key: KeyColumns,
        keeps_last: bool,
    },
    Top {
        rows: u64,
        per: KeyColumns,
    },
    /// Each value is a name and a formula.
    Group {
        key: KeyColumns,
        values: Vec<(String, String)>,
    },
    Pivot {
        column: String,
        by: KeyColumns,
        formula: String,
    },
    /// `columns` is `None` for all but those in `keep`.
    Unpivot {
        columns: Option<Vec<String>>,
        keep: Vec<String>,
        name: String,
        value: String,
    },
    Join {
        partners: Partners,
        columns: Option<Vec<ColumnPick>>,
        kind: JoinKind,
        many: bool,
    },
    Compare(Partners),
    Check(Check),
    Unique(KeyColumns),
}

/// A column that `add` makes.
#[derive(Clone, Debug, Serialize)]
#[expect(missing_docs, reason = "`StepSpec` describes each")]
pub struct NewColumn {
    pub name: String,
    pub formula: String,
    pub kind: Option<ColumnType>,
    pub format: Option<String>,
    pub width: Option<f64>,
    pub live: bool,
    pub per: KeyColumns,
    pub per_burst: bool,
}

/// What `check` requires.
#[derive(Clone, Debug, Serialize)]
#[expect(missing_docs, reason = "`StepSpec` describes each")]
pub struct Check {
    pub formula: String,
    pub message: Option<String>,
    pub per: KeyColumns,
    pub per_burst: bool,
}

impl Operation {
    /// The other link whose rows it needs.
    pub fn partner(&self) -> Option<usize> {
        match self {
            Operation::Join { partners, .. } | Operation::Compare(partners) => Some(partners.link),
            _ => None,
        }
    }
}

fn names(list: &Option<Many<String>>) -> Vec<String> {
    list.as_deref().unwrap_or_default().to_vec()
}

fn picks(entries: &[ColumnEntry]) -> Vec<ColumnPick> {
    entries.iter().map(ColumnEntry::pick).collect()
}

impl StepSpec {
    /// The keys that it has.
    fn given(&self) -> Vec<String> {
        let Ok(serde_json::Value::Object(keys)) = serde_json::to_value(self) else { return Vec::new() };
        let is_given = |value: &serde_json::Value| {
            !value.is_null() && *value != false && value.as_object().is_none_or(|table| !table.is_empty())
        };
        keys.into_iter().filter(|(_, value)| is_given(value)).map(|(key, _)| key).collect()
    }

    /// Which step it is, such as `filter`; `None` if it does not say.
    pub fn kind(&self) -> Option<&'static str> {
        let given = self.given();
        STEP_KINDS.iter().map(|kind| kind.0).find(|name| given.iter().any(|key| key == name))
    }

    /// The name of the link that it joins or compares, even while it is switched off.
    pub fn partner(&self) -> Option<&str> {
        self.join.as_deref().or(self.compare.as_deref())
    }

    /// Its formulas, each after its key; none while it is switched off.
    pub fn formulas(&self) -> Vec<(String, &str)> {
        let of_a_pivot = self.pivot.as_ref().and(self.value.as_ref());
        let single = [
            ("filter", self.filter.as_ref()),
            ("check", self.check.as_ref()),
            ("formula", self.formula.as_ref()),
            ("value", of_a_pivot),
        ];
        let mut formulas = Vec::new();
        for (key, formula) in single {
            formulas.extend(formula.map(|formula| (key.to_owned(), formula.as_str())));
        }
        for (name, value) in &self.values {
            if let Scalar::Text(formula) = value {
                formulas.push((format!("values.{name}"), formula));
            }
        }
        if self.off { Vec::new() } else { formulas }
    }

    /// Refuses keys that do not go together, and gives the kind of step.
    fn check_keys(&self) -> Result<&'static str> {
        let given = self.given();
        let has = |key: &str| given.iter().any(|other| other == key);
        let mut kinds = STEP_KINDS.iter().filter(|kind| has(kind.0));
        let Some(&(name, needed, optional, example)) = kinds.next() else {
            let all: Vec<&str> = STEP_KINDS.iter().map(|kind| kind.0).collect();
            let error = Error::invalid("this step does not say what it does");
            return Err(error.hint(format!("give it one of these keys: {}", all.join(", "))));
        };
        if let Some((other, ..)) = kinds.next() {
            let error = Error::invalid(format!("one step cannot both {name} and {other}"));
            return Err(error.hint("make two steps of it").key(*other));
        }
        let example = format!("for example: {{ {example} }}");
        if let Some(key) = needed.iter().find(|key| !has(key)) {
            return Err(Error::invalid(format!("{name} needs {key}")).hint(example).key(*key));
        }
        let is_taken = |key: &str| key == name || needed.contains(&key) || optional.contains(&key);
        match given.iter().find(|key| !is_taken(key)) {
            Some(key) => Err(Error::invalid(format!("{name} takes no {key}")).hint(example).key(key)),
            None => Ok(name),
        }
    }

    /// What it does, in a job whose links have these names. An error's key is one of the step's own.
    pub fn operation(&self, links: &[String]) -> Result<Operation> {
        if self.off {
            return Ok(Operation::Off);
        }
        let kind = self.check_keys()?;
        let text = |value: &Option<String>| value.clone().unwrap_or_default();
        let some = |list: &Option<Many<String>>| match names(list) {
            none if none.is_empty() => Err(Error::invalid(format!("{kind} needs a column")).key(kind)),
            names => Ok(names),
        };
        Ok(match kind {
            "filter" => Operation::Filter { formula: text(&self.filter) },
            "add" => Operation::Add(self.new_column()?),
            "select" => match self.select.as_deref().unwrap_or_default() {
                [] => return Err(Error::invalid("select needs a column").key(kind)),
                entries => Operation::Select(picks(entries)),
            },
            "drop" => Operation::Drop(some(&self.drop)?),
            "split" if text(&self.at).is_empty() => {
                return Err(Error::invalid("at cannot be empty")
                    .hint("give the text between the pieces")
                    .key("at"));
            }
            "split" => {
                Operation::Split { column: text(&self.split), at: text(&self.at), into: names(&self.into) }
            }
            "flatten" => Operation::Flatten { column: text(&self.flatten) },
            "fill_down" => Operation::FillDown(some(&self.fill_down)?),
            "sort" => Operation::Sort(self.directions(some(&self.sort)?)?),
            "distinct" => {
                Operation::Distinct { key: self.key(&self.distinct), keeps_last: self.keeps_last()? }
            }
            "top" => match self.top {
                Some(rows @ 1..) => Operation::Top { rows, per: self.key(&self.per) },
                _ => return Err(Error::invalid("top cannot be 0").hint("give a number from 1").key(kind)),
            },
            "group" if names(&self.group).is_empty() && self.values.is_empty() => {
                return Err(Error::invalid("group needs a column or values").key(kind));
            }
            "group" => {
                let values = self.values.iter().map(|(name, formula)| (name.clone(), formula.to_string()));
                Operation::Group { key: self.key(&self.group), values: values.collect() }
            }
            "pivot" => Operation::Pivot {
                column: text(&self.pivot),
                by: self.key(&self.by),
                formula: text(&self.value),
            },
            "unpivot" => Operation::Unpivot {
                columns: Some(some(&self.unpivot)?).filter(|columns| columns != &["*"]),
                keep: names(&self.keep),
                name: self.name.clone().unwrap_or("name".to_owned()),
                value: self.value.clone().unwrap_or("value".to_owned()),
            },
            "join" => Operation::Join {
                partners: self.partners(kind, links)?,
                columns: self.columns.as_deref().map(picks),
                kind: self.kind.unwrap_or_default(),
                many: self.many,
            },
            "compare" => Operation::Compare(self.partners(kind, links)?),
            "check" => Operation::Check(Check {
                formula: text(&self.check),
                message: self.message.clone(),
                per: self.key(&self.per),
                per_burst: self.per_burst,
            }),
            _ => Operation::Unique(self.key(&self.unique)),
        })
    }

    fn key(&self, list: &Option<Many<String>>) -> KeyColumns {
        KeyColumns { names: names(list), ignore_case: self.ignore_case }
    }

    fn new_column(&self) -> Result<NewColumn> {
        let name = self.add.as_deref().unwrap_or_default().trim().to_owned();
        if name.is_empty() {
            return Err(Error::invalid("the new column needs a name").key("add"));
        }
        Ok(NewColumn {
            name,
            formula: self.formula.clone().unwrap_or_default(),
            kind: self.column_type,
            format: self.format.clone(),
            width: self.width,
            live: self.live,
            per_burst: self.per_burst,
            per: self.key(&self.per),
        })
    }

    fn directions(&self, columns: Vec<String>) -> Result<Vec<(String, bool)>> {
        let descending = names(&self.descending);
        let is_in = |name: &str, list: &[String]| list.iter().any(|other| name_key(other) == name_key(name));
        if let Some(stray) = descending.iter().find(|name| !is_in(name, &columns)) {
            let error = Error::invalid(format!("the rows are not sorted by {}", quoted(stray)));
            return Err(error
                .hint(format!("descending names some of: {}", listed(&columns)))
                .key("descending"));
        }
        Ok(columns.into_iter().map(|name| (name.clone(), is_in(&name, &descending))).collect())
    }

    fn keeps_last(&self) -> Result<bool> {
        match names(&self.keep).concat().to_lowercase().as_str() {
            "" | "first" => Ok(false),
            "last" => Ok(true),
            _ => {
                Err(Error::invalid("distinct keeps the \"first\" or the \"last\" row of each key")
                    .key("keep"))
            }
        }
    }

    fn partners(&self, kind: &str, links: &[String]) -> Result<Partners> {
        let name = self.partner().unwrap_or_default();
        let link = link_index(name, links).map_err(|error| error.key(kind))?;
        let (here, there) = match &self.on {
            Some(JoinOn::Same(names)) => (names.to_vec(), names.to_vec()),
            Some(JoinOn::Pairs(pairs)) => pairs.clone().into_iter().unzip(),
            None => (Vec::new(), Vec::new()),
        };
        if here.is_empty() {
            return Err(Error::invalid("on needs a column").hint("for example: on = \"sku\"").key("on"));
        }
        let key = |names| KeyColumns { names, ignore_case: self.ignore_case };
        Ok(Partners { name: name.to_owned(), link, here: key(here), there: key(there) })
    }
}

/// The index of the link with this name.
pub(super) fn link_index(name: &str, links: &[String]) -> Result<usize> {
    let unknown =
        || Error::invalid(format!("there is no link {}", quoted(name))).hint(did_you_mean(name, links));
    links.iter().position(|other| other == name).ok_or_else(unknown)
}
