//! The keys of `[link.report]`. As in the rest of the model, the doc comments are users' help.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::options::{ChartKind, Many, Paper, Total};

/// What makes a link's sheets a finished report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Report {
    /// Lines above the header. `{name}` is a param, a partition column or the sheet field.
    pub title: Many<String>,
    /// Make the rows an Excel table, with banded rows.
    pub table: bool,
    /// A last row of totals: for each column, `sum`, `count`, `average`, `min` or `max`.
    pub totals: IndexMap<String, Total>,
    /// A column whose runs of one value each end in a row of the totals.
    pub subtotals: Option<String>,
    /// How many columns stay in view while the others scroll.
    pub freeze: Option<u64>,
    /// Conditional formats.
    pub highlight: Vec<Highlight>,
    /// A chart beside the rows.
    pub chart: Option<Chart>,
    /// How it prints.
    pub print: Print,
    /// The columns that may be filled in. All other cells are locked.
    pub editable: Many<String>,
    /// Drop-down lists: for each column, the values to choose from.
    pub choices: IndexMap<String, Many<String>>,
}

/// One conditional format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Highlight {
    /// A formula that picks the rows to colour, such as `[margin] < 0`.
    pub when: Option<String>,
    /// The columns that `when` colours. By default, the whole row.
    pub columns: Many<String>,
    /// Columns whose cells get a bar as long as their value.
    pub bars: Many<String>,
    /// Columns whose cells are shaded by their value.
    pub scale: Many<String>,
    /// red, orange, yellow, green, blue, purple, grey, or `#RRGGBB`.
    pub color: Option<String>,
}

/// A chart of a sheet's rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Chart {
    /// Its kind.
    pub kind: ChartKind,
    /// The column of labels.
    pub x: Option<String>,
    /// The columns of values.
    pub y: Many<String>,
}

/// How a sheet prints.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Print {
    /// The paper. By default, the printer's.
    pub paper: Option<Paper>,
    /// Whether pages are turned. By default they are if the columns need it.
    pub landscape: Option<bool>,
    /// Text at the top of every page, with `{name}` as in the title.
    pub header: Option<String>,
    /// Text at the foot of every page, beside its number.
    pub footer: Option<String>,
}

/// A colour, as `0xRRGGBB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour(pub u32);

impl Colour {
    /// The colours that have names.
    pub const NAMED: [(&str, Colour); 7] = [
        ("red", Colour(0xC00000)),
        ("orange", Colour(0xC55A11)),
        ("yellow", Colour(0xFFC000)),
        ("green", Colour(0x2E7D32)),
        ("blue", Colour(0x2F5D9B)),
        ("purple", Colour(0x7030A0)),
        ("grey", Colour(0x595959)),
    ];

    /// A colour by its name, or as `#RRGGBB`.
    pub fn parse(text: &str) -> Option<Colour> {
        Colour::named(text).or_else(|| {
            let digits = text.trim().trim_start_matches('#');
            let is_hex = digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
            u32::from_str_radix(digits, 16).ok().filter(|_| is_hex).map(Colour)
        })
    }

    fn named(text: &str) -> Option<Colour> {
        let name = text.trim().to_lowercase().replace("gray", "grey").replace("amber", "orange");
        Colour::NAMED.iter().find(|(known, _)| *known == name).map(|(_, colour)| *colour)
    }

    /// Its red, green and blue.
    pub fn parts(self) -> [u8; 3] {
        let [_, red, green, blue] = self.0.to_be_bytes();
        [red, green, blue]
    }

    /// The colour that is `percent` of the way from this one to `other`.
    pub fn towards(self, other: Colour, percent: u32) -> Colour {
        let mut mixed = 0;
        for (from, to) in self.parts().into_iter().zip(other.parts()) {
            mixed = (mixed << 8) | ((u32::from(from) * (100 - percent) + u32::from(to) * percent) / 100);
        }
        Colour(mixed)
    }

    /// Mixed with white.
    pub fn pale(self, percent: u32) -> Colour {
        self.towards(Colour(0xFFFFFF), percent)
    }

    /// Whether text on it must be black, and not white.
    pub fn is_light(self) -> bool {
        let [red, green, blue] = self.parts().map(u32::from);
        299 * red + 587 * green + 114 * blue > 150_000
    }

    /// Black or white, whichever can be read on it.
    pub fn contrast(self) -> Colour {
        Colour(if self.is_light() { 0 } else { 0xFFFFFF })
    }
}

impl Highlight {
    /// The fill and the text of the cells that `when` picks. A named colour is dark text on a pale fill.
    pub fn fill_and_text(&self) -> (Colour, Colour) {
        let text = self.color.as_deref().unwrap_or("yellow");
        match (Colour::named(text), Colour::parse(text)) {
            (None, Some(exact)) => (exact, exact.contrast()),
            (named, _) => {
                let colour = named.unwrap_or(Colour(0));
                (colour.pale(78), colour.towards(Colour(0), if colour.is_light() { 60 } else { 15 }))
            }
        }
    }
}

impl Report {
    /// Its texts that take `{name}`, each after its key.
    pub(super) fn texts(&mut self) -> Vec<(&'static str, &mut String)> {
        let titles = match &mut self.title {
            Many::One(line) => std::slice::from_mut(line),
            Many::List(lines) => lines.as_mut_slice(),
        };
        let mut texts: Vec<_> = titles.iter_mut().map(|line| ("title", line)).collect();
        texts.extend(self.print.header.as_mut().map(|text| ("print.header", text)));
        texts.extend(self.print.footer.as_mut().map(|text| ("print.footer", text)));
        texts
    }
}
