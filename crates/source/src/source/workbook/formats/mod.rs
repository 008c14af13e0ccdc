//! The six workbook formats behind one trait. Nothing is read until it is asked for, except that
//! `.xls`, `.ods` and XML files are loaded whole.

mod aggregate;
mod binary;
mod container;
mod formula;
mod loaded;
mod looks;
mod numbers;
mod ods;
mod office;
mod page;
mod piece;
mod strings;
mod styles;
mod xls;
mod xlsb;
mod xlsx;
mod xml2003;

pub use container::open;
pub use piece::{Line, Piece, Spans};
pub use styles::{Styles, as_meant};

use std::collections::HashMap;

use crate::diagnostic::Result;
use crate::job::{Property, Take};
use crate::range::{Area, Block, CellRef};
use crate::table::{Cell, Kind};

/// Stands in for a formula whose tokens cannot be turned into text.
pub const UNREADABLE_FORMULA: &str = "\0";

/// An open workbook. A sheet is known by its place in [`Book::sheets`].
pub trait Book: Send + Sync {
    /// Its sheets, in the order of their tabs.
    fn sheets(&self) -> &[Sheet];

    /// Its defined names, which may be of sheets that it lacks.
    fn names(&self) -> &[Name];

    /// The Excel tables on a sheet.
    fn tables(&self, sheet: usize) -> Result<Vec<Table>>;

    /// Starts reading a sheet's cells, and their formulas if those are wanted.
    fn cells(&self, sheet: usize, formulas: bool) -> Result<Cells>;

    /// What a sheet stores after its cells, which takes a pass over all of them.
    fn extras(&self, sheet: usize) -> Result<Extras>;

    /// A sheet's notes and threaded comments.
    fn comments(&self, sheet: usize) -> Result<Comments>;

    /// Its document properties.
    fn properties(&self) -> Result<Properties>;

    /// Its cells' styles.
    fn styles(&self) -> &Styles;

    /// What a cell shows, in a format that stores that.
    fn shown(&self, _sheet: usize, _at: CellRef) -> Option<&str> {
        None
    }
}

/// A tab of a workbook.
#[derive(Clone, Debug)]
pub struct Sheet {
    /// Its name.
    pub name: String,
    /// Whether its tab is hidden.
    pub hidden: bool,
    /// False for a chart, a dialog or a module.
    pub has_cells: bool,
}

/// A defined name.
#[derive(Clone, Debug)]
pub struct Name {
    /// The name.
    pub name: String,
    /// The one sheet that knows it, unless the whole workbook does.
    pub scope: Option<usize>,
    /// Its cells; `None` for a formula, a constant, another workbook or a broken reference.
    pub blocks: Option<Vec<Block>>,
}

impl Name {
    fn new(name: &str, scope: Option<usize>, blocks: Option<Vec<Block>>) -> Self {
        Name { name: name.trim_start_matches("_xlnm.").to_owned(), scope, blocks }
    }

    /// Whether it stands for cells, and is not Excel's own bookkeeping.
    pub fn is_offered(&self) -> bool {
        self.blocks.is_some() && self.name != "_FilterDatabase"
    }
}

/// An Excel table.
#[derive(Clone, Debug)]
pub struct Table {
    /// Its name.
    pub name: String,
    /// Its header and its records, without the totals row.
    pub area: Area,
    /// Whether its first row holds the column names.
    pub has_header: bool,
    /// How many rows of totals follow `area`.
    pub totals_rows: u32,
    /// Its column names, where the file has them apart from the cells.
    pub columns: Vec<String>,
}

impl Table {
    fn new(name: String, mut area: Area, header_rows: u32, totals_rows: u32) -> Self {
        area.last.row = area.last.row.saturating_sub(totals_rows).max(area.first.row);
        Table { name, area, has_header: header_rows > 0, totals_rows, columns: Vec::new() }
    }
}

/// A sheet's cells, from the top.
pub struct Cells {
    /// What the sheet says before them.
    pub outline: Outline,
    /// The cells.
    pub pieces: Box<dyn Iterator<Item = Result<Piece>> + Send>,
}

/// What is known of a sheet before its cells are read.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// Where it claims that its cells are. Writers get this wrong.
    pub dimension: Option<Area>,
    /// Its hidden columns.
    pub hidden_columns: Spans,
    /// The bytes that a pass over it must inflate.
    pub size: u64,
}

/// A sheet's merged cells, hyperlinks, and page header and footer.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    /// Its merged cells.
    pub merges: Vec<Area>,
    /// Its hyperlinks.
    pub links: Vec<Hyperlink>,
    /// The left, center and right of its page header.
    pub header: [String; 3],
    /// The left, center and right of its page footer.
    pub footer: [String; 3],
}

/// A hyperlink. Each of its texts may be empty.
#[derive(Clone, Debug, Default)]
pub struct Hyperlink {
    /// The cells that it covers.
    pub area: Area,
    /// What it leads to outside the workbook.
    pub target: String,
    /// The place inside the target, or inside the workbook.
    pub location: String,
    /// The text stored with it.
    pub label: String,
}

impl Hyperlink {
    /// The reverse of [`Hyperlink::address`].
    fn to(address: &str) -> Hyperlink {
        let (target, location) = address.split_once('#').unwrap_or((address, ""));
        Hyperlink { target: target.to_owned(), location: location.to_owned(), ..Hyperlink::default() }
    }

    /// `url`, `email`, `file` or `document`.
    pub fn kind(&self) -> &'static str {
        let is_scheme = |word: &str| {
            word.len() > 1 && word.chars().all(|c| c.is_ascii_alphanumeric() || "+.-".contains(c))
        };
        match self.target.split_once(':').map(|(word, _)| word.to_ascii_lowercase()).as_deref() {
            _ if self.target.is_empty() || self.target.starts_with('#') => "document",
            Some("mailto") => "email",
            Some(word) if word != "file" && is_scheme(word) => "url",
            _ => "file",
        }
    }

    /// `target#location`, or whichever of the two it has.
    pub fn address(&self) -> String {
        let between = if self.target.is_empty() || self.location.is_empty() { "" } else { "#" };
        format!("{}{between}{}", self.target, self.location)
    }
}

/// A sheet's comments, by cell.
pub type Comments = HashMap<CellRef, Comment>;

/// A note, or a whole thread with a line for each reply.
#[derive(Clone, Debug, Default)]
pub struct Comment {
    /// Who wrote it, or who started the thread.
    pub author: String,
    /// What it says.
    pub text: String,
}

/// A workbook's document properties.
#[derive(Clone, Debug, Default)]
pub struct Properties {
    /// Those that every workbook can have.
    pub built_in: HashMap<Property, Value>,
    /// Those with names of their own.
    pub custom: Vec<(String, Value)>,
}

/// The built-in properties, by the names of their elements in an Office package.
const BUILT_IN: [(&str, Property); 10] = [
    ("creator", Property::Authors),
    ("description", Property::Comments),
    ("created", Property::Created),
    ("keywords", Property::Keywords),
    ("revision", Property::Revision),
    ("subject", Property::Subject),
    ("title", Property::Title),
    ("category", Property::Category),
    ("Company", Property::Company),
    ("Manager", Property::Manager),
];

impl Properties {
    /// Those that are set, each with the `take` that gives it.
    pub fn listed(&self) -> Vec<(Take, &Value)> {
        let built_in = Take::ALL.into_iter().filter_map(|(_, take, _)| match take {
            Take::Document(property) => Some((take, self.built_in.get(&property)?)),
            _ => None,
        });
        let custom = self.custom.iter().map(|(name, value)| (Take::Custom(name.clone()), value));
        built_in.chain(custom).filter(|(_, value)| value.kind != Kind::Empty).collect()
    }

    /// Sets a built-in property from the text that XML holds.
    fn set(&mut self, property: Property, text: &str) {
        let value = match property {
            Property::Created => Value::moment(text),
            Property::Revision => Value::number(text),
            _ => Value::text(text),
        };
        self.built_in.insert(property, value);
    }
}

/// A value that owns its text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Value {
    kind: Kind,
    /// A sheet of `.ods` has one for each cell, and a short one takes no memory of its own.
    text: compact_str::CompactString,
}

impl Value {
    /// Text; the empty string is no value.
    pub fn text(text: impl Into<String>) -> Self {
        let text = text.into();
        Value { kind: if text.is_empty() { Kind::Empty } else { Kind::Text }, text: text.into() }
    }

    /// The value as a cell.
    pub fn cell(&self) -> Cell<'_> {
        Cell::new(self.kind, &self.text)
    }

    /// A custom property's value, by the name that any of the XML formats has for its type.
    fn typed(kind: &str, text: &str) -> Self {
        match kind {
            "bool" | "boolean" => boolean(matches!(text.trim(), "true" | "1")).into(),
            "filetime" | "date" | "dateTime" | "dateTime.tz" => Value::moment(text),
            "i1" | "i2" | "i4" | "i8" | "int" | "ui1" | "ui2" | "ui4" | "ui8" | "uint" => Value::number(text),
            "r4" | "r8" | "float" | "decimal" => Value::number(text),
            _ => Value::text(text),
        }
    }

    fn number(text: &str) -> Self {
        numbers::from_text(text, &mut String::new()).map_or_else(|| Value::text(text), Value::from)
    }

    /// A date with a time, in UTC if the text has a zone.
    fn moment(text: &str) -> Self {
        let zoned = text.trim().parse::<jiff::Timestamp>().map(|moment| moment.to_string());
        let moment =
            zoned.or_else(|_| text.trim().parse::<jiff::civil::DateTime>().map(|moment| moment.to_string()));
        match moment {
            Ok(moment) if !moment.starts_with('-') => Value { kind: Kind::DateTime, text: moment.into() },
            _ => Value::text(text),
        }
    }
}

impl From<Cell<'_>> for Value {
    fn from(cell: Cell) -> Self {
        Value { kind: cell.kind, text: cell.text.into() }
    }
}

/// True or false, as a cell.
pub fn boolean(value: bool) -> Cell<'static> {
    Cell::new(Kind::Boolean, if value { "true" } else { "false" })
}
