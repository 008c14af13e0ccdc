//! The styles of an `.ods` file's cells: their currencies and, if those are wanted, their looks.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::super::Styles;
use super::super::looks::{Look, from_hex};
use crate::ooxml::Element;

/// The points in one step of indent.
const INDENT: f64 = 10.0;

/// Numbers each pair of a currency and a look that cells have, from 1.
#[derive(Default)]
pub struct StyleNumbers {
    named: HashMap<String, Look>,
    numbered: IndexSet<(String, Look)>,
}

impl StyleNumbers {
    /// Learns a cell style, whose parent has been defined.
    pub fn define(&mut self, style: &Element) {
        let mut look = self.look(&style.string("parent-style-name"));
        let stated =
            |child: &str, attribute: &str| Some(style.child(child)?.attribute(attribute)?.into_owned());
        if let Some(colour) = stated("table-cell-properties", "background-color") {
            look.fill = from_hex(&colour);
        }
        if let Some(margin) = stated("paragraph-properties", "margin-left") {
            look.indent = points(&margin).map_or(0, |points| (points / INDENT - 0.1).ceil() as u8);
        }
        if style.string("family") == "table-cell" {
            self.named.insert(style.string("name"), look);
        }
    }

    pub fn look(&self, style: &str) -> Look {
        self.named.get(style).copied().unwrap_or_default()
    }

    pub fn number(&mut self, currency: &str, look: Look) -> u16 {
        if currency.is_empty() && look == Look::default() {
            return 0;
        }
        u16::try_from(self.numbered.insert_full((currency.to_owned(), look)).0 + 1).unwrap_or(0)
    }

    pub fn into_styles(self, with_looks: bool) -> Styles {
        let (mut codes, mut looks) = (vec![String::new()], vec![Look::default()]);
        for (currency, look) in self.numbered {
            codes.push(if currency.is_empty() { currency } else { format!("#,##0.00## \"{currency}\"") });
            looks.push(look);
        }
        Styles::of_codes(codes, false).with_looks(if with_looks { looks } else { Vec::new() })
    }
}

fn points(length: &str) -> Option<f64> {
    let units = [("pt", 1.0), ("in", 72.0), ("cm", 72.0 / 2.54), ("mm", 72.0 / 25.4)];
    units
        .into_iter()
        .find_map(|(unit, points)| Some(length.strip_suffix(unit)?.parse::<f64>().ok()? * points))
}
