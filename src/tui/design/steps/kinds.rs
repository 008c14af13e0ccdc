//! Every kind of step as the designer offers it: its words, its settings, and how each is chosen.

/// A kind of step.
pub struct Kind {
    /// The key that makes a step one of this kind.
    pub key: &'static str,
    pub title: &'static str,
    /// What other tools call it.
    pub aliases: &'static str,
    /// What it does, for someone who has not met it.
    pub help: &'static str,
    /// A new one's keys, as JSON.
    pub blank: &'static str,
    /// How many of the first settings a new one is asked for.
    pub asked: usize,
    pub settings: &'static [Setting],
}

/// One key of a step.
pub struct Setting {
    pub key: &'static str,
    pub label: &'static str,
    pub editor: Editor,
    /// What holds while it has no value. A setting without such words must have a value.
    pub otherwise: &'static str,
}

/// How a setting gets its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Editor {
    Formula,
    /// A formula that is built from a column and its values, or typed.
    Condition,
    /// A formula that sums up a group, from a list or typed.
    Summary,
    /// Several of those, each with a name.
    Summaries,
    /// Text, with a remark on it.
    Text(&'static str),
    /// Text from a list of values and their meanings, or typed.
    Suggested(&'static [(&'static str, &'static str)]),
    /// New names, with commas between.
    Names,
    Count,
    Switch,
    Column,
    Columns,
    /// Some of the columns that the step sorts by.
    Descending,
    /// Another link, or a file to make one of.
    Link,
    /// Pairs of this link's columns and the other's.
    Keys,
    /// Columns of the other link.
    TheirColumns,
}

use Editor::*;

const fn setting(key: &'static str, label: &'static str, editor: Editor, otherwise: &'static str) -> Setting {
    Setting { key, label, editor, otherwise }
}

const ANY_CASE: Setting = setting("ignore_case", "Ignore letter case", Switch, "no");
const PER_BURST: Setting = setting("per_burst", "Within each burst", Switch, "no");
const PER: Setting = setting("per", "Separately for each", Columns, "the whole table");

const SEPARATORS: &[(&str, &str)] = &[
    (" ", "a space"),
    (",", "a comma"),
    (", ", "a comma and a space"),
    (";", "a semicolon"),
    ("-", "a hyphen"),
    ("/", "a slash"),
];
const KEEP: &[(&str, &str)] = &[("first", "The first row of each key"), ("last", "The last row of each key")];
const JOINS: &[(&str, &str)] = &[
    ("left", "Keep every row, with a partner or without"),
    ("inner", "Keep only the rows that have a partner"),
    ("anti", "Keep only the rows that have none"),
    ("full", "Keep every row of both tables"),
];
const TYPES: &[(&str, &str)] = &[
    ("text", ""),
    ("integer", ""),
    ("number", ""),
    ("decimal", ""),
    ("boolean", ""),
    ("date", ""),
    ("datetime", ""),
    ("time", ""),
];

#[rustfmt::skip]
pub const KINDS: &[Kind] = &[
    Kind {
        key: "filter", title: "Keep some rows", aliases: "filter, where, remove rows, exclude",
        help: "Keeps the rows that have some values, or for which a formula is true.",
        blank: r#"{"filter": "TRUE"}"#, asked: 1,
        settings: &[setting("filter", "Keep rows where", Condition, "")],
    },
    Kind {
        key: "add", title: "Add a column", aliases: "calculate, formula, custom, mutate, derive, replace",
        help: "Calculates a new column with an Excel formula, or changes one of the same name.",
        blank: r#"{"add": "Column", "formula": "\"\""}"#, asked: 2,
        settings: &[
            setting("add", "Name", Text("The new column's name. A column that has it already is replaced."), ""),
            setting("formula", "Formula", Formula, ""),
            setting("format", "Excel format", Suggested(super::super::pickers::FORMATS), "automatic"),
            setting("type", "Type", Suggested(TYPES), "automatic"),
            setting("width", "Width", Count, "fitted"),
            PER,
            ANY_CASE,
            setting("live", "As an Excel formula", Switch, "no"),
            PER_BURST,
        ],
    },
    Kind {
        key: "sort", title: "Sort", aliases: "order by, arrange, ascending, descending",
        help: "Puts the rows in order. Rows that tie stay in the order they had.",
        blank: r#"{"sort": []}"#, asked: 2,
        settings: &[
            setting("sort", "Sort by", Columns, ""),
            setting("descending", "Largest first", Descending, "all from the smallest"),
            PER_BURST,
        ],
    },
    Kind {
        key: "group", title: "Group and total", aliases: "summarise, summarize, aggregate, sum, count, subtotal",
        help: "Gives one row for each value of some columns, with sums, counts and the like.",
        blank: r#"{"group": [], "values": {"Rows": "COUNT()"}}"#, asked: 2,
        settings: &[
            setting("group", "A row for each", Columns, "one row for the whole table"),
            setting("values", "With", Summaries, ""),
            ANY_CASE,
            PER_BURST,
        ],
    },
    Kind {
        key: "join", title: "Join another table", aliases: "merge, vlookup, xlookup, lookup, match",
        help: "Adds another table's columns to each row, matched by a key that both have.",
        blank: r#"{"join": ""}"#, asked: 2,
        settings: &[
            setting("join", "Join", Link, ""),
            setting("on", "Match by", Keys, ""),
            setting("columns", "Bring", TheirColumns, "all its other columns"),
            setting("kind", "Rows to keep", Suggested(JOINS), "left: all of this link's"),
            setting("many", "Several partners", Switch, "no"),
            ANY_CASE,
        ],
    },
    Kind {
        key: "distinct", title: "Remove duplicates", aliases: "distinct, dedupe, deduplicate",
        help: "Keeps one row of those that are alike, in all columns or in some.",
        blank: r#"{"distinct": []}"#, asked: 1,
        settings: &[
            setting("distinct", "Alike in", Columns, "the whole row"),
            setting("keep", "Keep", Suggested(KEEP), "first"),
            ANY_CASE,
            PER_BURST,
        ],
    },
    Kind {
        key: "select", title: "Choose columns", aliases: "select, keep, reorder, project",
        help: "Keeps some columns, in the order that you tick them.",
        blank: r#"{"select": []}"#, asked: 1,
        settings: &[setting("select", "Keep", Columns, "")],
    },
    Kind {
        key: "drop", title: "Remove columns", aliases: "drop, delete, hide",
        help: "Leaves some columns out.",
        blank: r#"{"drop": []}"#, asked: 1,
        settings: &[setting("drop", "Leave out", Columns, "")],
    },
    Kind {
        key: "top", title: "Keep the first rows", aliases: "top, head, limit, largest",
        help: "Keeps the first rows, of the table or of each key. Sort first to keep the largest.",
        blank: r#"{"top": 10}"#, asked: 1,
        settings: &[setting("top", "How many", Count, ""), PER, ANY_CASE, PER_BURST],
    },
    Kind {
        key: "split", title: "Split a column", aliases: "text to columns, separate, explode",
        help: "Cuts a column's text into several columns, or into a row for each piece.",
        blank: r#"{"split": "", "at": " "}"#, asked: 3,
        settings: &[
            setting("split", "Split", Column, ""),
            setting("at", "At", Suggested(SEPARATORS), ""),
            setting("into", "Into the columns", Names, "a row for each piece"),
        ],
    },
    Kind {
        key: "fill_down", title: "Fill down", aliases: "forward fill, ffill, blanks",
        help: "Gives each empty cell the value above it.",
        blank: r#"{"fill_down": []}"#, asked: 1,
        settings: &[setting("fill_down", "Fill down", Columns, "")],
    },
    Kind {
        key: "pivot", title: "Pivot", aliases: "crosstab, spread, wider, matrix",
        help: "Turns a column's values into columns, as a pivot table does.",
        blank: r#"{"pivot": "", "value": "COUNT()"}"#, asked: 3,
        settings: &[
            setting("pivot", "A column for each", Column, ""),
            setting("by", "A row for each", Columns, "one row for the whole table"),
            setting("value", "In each cell", Summary, ""),
            ANY_CASE,
        ],
    },
    Kind {
        key: "unpivot", title: "Unpivot", aliases: "melt, gather, longer, stack",
        help: "Turns columns, such as one for each month, into rows.",
        blank: r#"{"unpivot": [], "name": "name", "value": "value"}"#, asked: 1,
        settings: &[
            setting("unpivot", "Turn into rows", Columns, ""),
            setting("name", "Their names go in", Text("The new column for the old columns' names, such as month."), ""),
            setting("value", "Their values go in", Text("The new column for their values, such as amount."), ""),
            setting("keep", "Keep beside them", Columns, "all others"),
        ],
    },
    Kind {
        key: "flatten", title: "Flatten JSON", aliases: "expand, unnest, nested",
        help: "Turns a JSON object into columns, and an array into rows.",
        blank: r#"{"flatten": ""}"#, asked: 1,
        settings: &[setting("flatten", "Flatten", Column, "")],
    },
    Kind {
        key: "compare", title: "Compare with an older table", aliases: "diff, changes, reconcile",
        help: "Gives the rows that were added, changed or removed since another table.",
        blank: r#"{"compare": ""}"#, asked: 2,
        settings: &[setting("compare", "Compare with", Link, ""), setting("on", "Match by", Keys, ""), ANY_CASE],
    },
    Kind {
        key: "check", title: "Check a rule", aliases: "validate, assert, test",
        help: "Stops the run, or rejects the row, where a formula is not true.",
        blank: r#"{"check": "TRUE"}"#, asked: 1,
        settings: &[
            setting("check", "Must be true", Condition, ""),
            setting("message", "Otherwise say", Text("What the error or the reject says."), "the formula"),
            PER,
            ANY_CASE,
            PER_BURST,
        ],
    },
    Kind {
        key: "unique", title: "Check for repeats", aliases: "unique, primary key",
        help: "Stops the run, or rejects the row, where a key comes twice.",
        blank: r#"{"unique": []}"#, asked: 1,
        settings: &[setting("unique", "No repeats of", Columns, "the whole row"), ANY_CASE],
    },
];

/// The kind with this key.
pub fn named(key: &str) -> &'static Kind {
    KINDS.iter().find(|kind| kind.key == key).expect("the key of a kind of step")
}

impl Setting {
    /// Whether its value is a formula.
    pub fn is_formula(&self) -> bool {
        matches!(self.editor, Formula | Condition | Summary)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn each_kind_of_step_has_a_setting_for_each_of_its_keys() {
        for (name, needed, optional, _) in crate::job::STEP_KINDS {
            let keys = [&[name], needed, optional].concat();
            let settings = named(name).settings.iter().map(|setting| setting.key);
            assert_eq!(BTreeSet::from_iter(keys), BTreeSet::from_iter(settings));
        }
    }
}
