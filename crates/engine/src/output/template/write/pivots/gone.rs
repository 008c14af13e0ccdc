//! The values that pivot caches list and the new rows do not have.

use std::collections::HashSet;

use crate::diagnostic::Result;
use crate::ooxml::{Element, unescape_excel, unescaped};
use crate::output::template::place::fill::Fill;
use crate::output::xlsx::{archive, cells};
use crate::table::{Cell, Kind};

/// Some values: texts, and the bits of numbers and of dates' serials.
#[derive(Default)]
pub struct Gone {
    texts: HashSet<String>,
    numbers: HashSet<u64>,
    /// The days by which the workbook's dates start after 1900's.
    shift: i64,
}

impl Gone {
    /// Those of a cache's `items` that no fill has.
    pub fn among<'a>(items: impl Iterator<Item = &'a Element>, fills: &[Fill], shift: i64) -> Result<Gone> {
        let mut gone = Gone { shift, ..Gone::default() };
        // A calculated item is the user's own, not a value.
        for item in items.filter(|item| !item.flag("f")) {
            gone.texts.extend((item.name() == "s").then(|| item.name_in("v")));
            gone.numbers.extend(gone.number(item));
        }
        for piece in fills.iter().flat_map(|fill| &fill.pieces) {
            if gone.texts.is_empty() && gone.numbers.is_empty() {
                break;
            }
            gone.strike_out(&String::from_utf8_lossy(&archive::inflated(piece)?));
        }
        Ok(gone)
    }

    /// Whether an item's value is one of them.
    pub fn has(&self, item: &Element) -> bool {
        match item.name() {
            "s" => self.texts.contains(&item.name_in("v")),
            "n" | "d" => self.number(item).is_none_or(|number| self.numbers.contains(&number)),
            _ => false,
        }
    }

    fn number(&self, item: &Element) -> Option<u64> {
        let number: f64 = match item.name() {
            "n" => item.number("v")?,
            "d" => {
                let mut serial = Vec::new();
                cells::push_serial(
                    &mut serial,
                    &Cell::new(Kind::DateTime, &item.attribute("v")?),
                    self.shift,
                );
                str::from_utf8(&serial).ok()?.parse().ok()?
            }
            _ => return None,
        };
        Some(number.to_bits())
    }

    /// New rows hold nothing between their tags but values and formulas.
    fn strike_out(&mut self, xml: &str) {
        for text in xml.split('<').filter_map(|tag| tag.split_once('>')).map(|(_, text)| text) {
            if !text.is_empty() {
                self.texts.remove(&*unescape_excel(&unescaped(text)));
                text.parse().into_iter().for_each(|number: f64| _ = self.numbers.remove(&number.to_bits()));
            }
        }
    }
}
