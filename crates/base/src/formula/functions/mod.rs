//! The table of functions. Each family has a file, where a function's name, arguments, help and
//! example stand beside its code. Parsing, completion and `docs/formulas.md` all read this table.

mod dates;
mod logic;
mod numbers;
mod patterns;
mod rows;
mod text;

use std::fmt;

use super::accumulator::OverRows;
use super::bind::Node;
use super::evaluate::Arguments;
use super::problem::Outcome;
use super::types::Type;
use crate::table::{Kind, Value};

/// A function that formulas can call.
pub struct Function {
    /// Its name, in capitals.
    pub name: &'static str,
    /// Its arguments, with commas: optional ones are in brackets, and `...` is any number more.
    pub arguments: &'static str,
    /// What it gives, in a sentence.
    pub help: &'static str,
    /// A formula that uses it.
    pub example: &'static str,
    pub(super) origin: Origin,
    pub(super) returns: Returns,
    pub(super) body: Body,
    /// The arguments that make its pattern, format or zone, and how.
    pub(super) prepare: Option<(&'static [usize], Prepare)>,
}

/// A heading of the reference, with its functions.
pub struct Family {
    /// The heading.
    pub name: &'static str,
    /// Its functions.
    pub functions: &'static [Function],
}

impl Family {
    /// Every family, in the order of the reference.
    pub const ALL: [Family; 6] = [
        Family { name: "Logic", functions: logic::FUNCTIONS },
        Family { name: "Numbers", functions: numbers::FUNCTIONS },
        Family { name: "Text", functions: text::FUNCTIONS },
        Family { name: "Patterns", functions: patterns::FUNCTIONS },
        Family { name: "Dates", functions: dates::FUNCTIONS },
        Family { name: "Over rows", functions: rows::FUNCTIONS },
    ];
}

/// Every function.
pub fn functions() -> impl Iterator<Item = &'static Function> {
    Family::ALL.into_iter().flat_map(|family| family.functions)
}

/// Whether Excel has a function.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Excel,
    /// Since Excel 2007, so a file spells it with `_xlfn.` in front.
    NewerExcel,
    Ours,
}

/// The type of a function's result.
#[derive(Clone, Copy)]
pub(super) enum Returns {
    Always(Kind),
    From(fn(&[Node]) -> Type),
    /// That of the arguments that it may give back, which are picked by their index and their count.
    OneOf(fn(usize, usize) -> bool),
}

type Calculate = for<'r, 'a> fn(&Arguments<'r, 'a>) -> Outcome<Value<'a>>;
type Prepare = fn(&Arguments) -> Outcome<Prepared>;

#[derive(Clone, Copy)]
pub(super) enum Body {
    /// It is calculated from one row.
    Row(Calculate),
    /// It is read off the run's moment.
    Clock(fn(jiff::civil::DateTime) -> Value<'static>),
    /// It is calculated over rows.
    Rows(OverRows),
    /// It is calculated from one row if it has several arguments, and over rows if it has one.
    RowOrRows(Calculate, OverRows),
}

/// An argument that is costly to read, and so is read once.
pub(super) enum Prepared {
    Pattern(regex::Regex),
    Format(ssfmt::NumberFormat),
    Zone(jiff::tz::TimeZone),
}

impl Function {
    /// What the entries of the table leave as it is.
    const USUAL: Function = Function {
        name: "",
        arguments: "",
        help: "",
        example: "",
        origin: Origin::Excel,
        returns: Returns::Always(Kind::Text),
        body: Body::Row(|_| Ok(Value::Empty)),
        prepare: None,
    };

    /// Its name with its arguments: `LEFT(text, [count])`.
    pub fn signature(&self) -> String {
        format!("{}({})", self.name, self.arguments)
    }

    /// Its arguments, one by one.
    pub fn argument_names(&self) -> impl Iterator<Item = &'static str> {
        self.arguments.split(", ").filter(|name| !name.is_empty())
    }

    /// Whether it can give one value for many rows, as a group needs.
    pub fn is_aggregate(&self) -> bool {
        self.over_rows(1).is_some_and(|function| !function.differs_by_row())
    }

    /// Whether Excel has it.
    pub fn is_in_excel(&self) -> bool {
        self.origin != Origin::Ours
    }

    /// Whether it takes so many arguments.
    pub(super) fn takes(&self, count: usize) -> bool {
        let required = self.argument_names().take_while(|name| !name.starts_with(['[', '.'])).count();
        let is_within = self.arguments.contains("...") || count <= self.argument_names().count();
        count >= required && is_within && (self.name != "IFS" || count.is_multiple_of(2))
    }

    /// Whether the argument at `index` is one of a list, which may be written `{a, b}`.
    pub(super) fn repeats_from(&self, index: usize) -> bool {
        self.arguments.ends_with("...") && self.name != "IFS" && index + 2 >= self.argument_names().count()
    }

    /// What it does over rows, when it is given `count` arguments.
    pub(super) fn over_rows(&self, count: usize) -> Option<OverRows> {
        match self.body {
            Body::Rows(function) => Some(function),
            Body::RowOrRows(_, function) if count == 1 => Some(function),
            _ => None,
        }
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// The function of a name in any letter case.
pub(super) fn find(name: &str) -> Option<&'static Function> {
    let name = name.strip_prefix("_xlfn.").unwrap_or(name);
    functions().find(|function| function.name.eq_ignore_ascii_case(name))
}

/// What to use in place of a function that does not exist.
pub(super) fn advice_for_unknown(name: &str) -> String {
    let name = name.to_uppercase();
    let advice = match name.as_str() {
        "VLOOKUP" | "XLOOKUP" | "HLOOKUP" | "LOOKUP" | "INDEX" | "MATCH" => {
            "a join step finds values in another table"
        }
        "SUMIF" | "SUMIFS" => "write SUM(IF(condition, [amount]))",
        "COUNTIF" | "COUNTIFS" => "write SUM(IF(condition, 1))",
        "AVERAGEIF" | "AVERAGEIFS" => "write AVERAGE(IF(condition, [amount]))",
        "SUMPRODUCT" => "write SUM([a] * [b])",
        "LET" => "add a column for each name, in earlier steps",
        "STDEV" => "write STDEV.S",
        "LOG10" => "write LOG(number)",
        "TIMEVALUE" => "text such as \"9:30\" is a time wherever one is wanted",
        "TEXTSPLIT" => "a split step makes columns or rows of pieces",
        "TRUE" | "FALSE" => "write it without brackets",
        _ => {
            let likeness = |known: &str| strsim::jaro_winkler(&name, known);
            let names = functions().map(|function| function.name);
            let nearest = names.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default();
            return format!("the nearest name is {nearest}");
        }
    };
    advice.to_owned()
}
