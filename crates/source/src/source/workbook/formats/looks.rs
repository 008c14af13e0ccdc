//! The fill and the indent of a cell's style, and the colours that fills name by number.

use super::office::Office;
use crate::diagnostic::Result;
use crate::ooxml::Element;

/// What a style shows besides its number format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Look {
    /// The colour behind the cell, as `0xRRGGBB`.
    pub fill: Option<u32>,
    /// How many steps its text is indented.
    pub indent: u8,
}

/// The colours with the numbers 8 to 63, unless a workbook has its own. Those below 8 are the first eight.
const STANDARD: [u32; 56] = [
    0x000000, 0xFFFFFF, 0xFF0000, 0x00FF00, 0x0000FF, 0xFFFF00, 0xFF00FF, 0x00FFFF, 0x800000, 0x008000,
    0x000080, 0x808000, 0x800080, 0x008080, 0xC0C0C0, 0x808080, 0x9999FF, 0x993366, 0xFFFFCC, 0xCCFFFF,
    0x660066, 0xFF8080, 0x0066CC, 0xCCCCFF, 0x000080, 0xFF00FF, 0xFFFF00, 0x00FFFF, 0x800080, 0x800000,
    0x008080, 0x0000FF, 0x00CCFF, 0xCCFFFF, 0xCCFFCC, 0xFFFF99, 0x99CCFF, 0xFF99CC, 0xCC99FF, 0xFFCC99,
    0x3366FF, 0x33CCCC, 0x99CC00, 0xFFCC00, 0xFF9900, 0xFF6600, 0x666699, 0x969696, 0x003366, 0x339966,
    0x003300, 0x333300, 0x993300, 0x993366, 0x333399, 0x333333,
];

/// The colour with a number, among a workbook's `own` from 8 on.
pub fn numbered(number: usize, own: &[u32]) -> Option<u32> {
    match number.checked_sub(8) {
        Some(index) => own.get(index).or(STANDARD.get(index)).copied(),
        None => Some(STANDARD[number]),
    }
}

/// Reads `#RRGGBB`, `RRGGBB` or `AARRGGBB`.
pub fn from_hex(text: &str) -> Option<u32> {
    u32::from_str_radix(text.trim_start_matches('#'), 16).ok().map(|colour| colour & 0xFF_FFFF)
}

/// The look of each cell style of an `.xlsx` workbook.
pub fn of_styles(office: &Office) -> Result<Vec<Look>> {
    let mut parts: Vec<Element> = Vec::new();
    office.each(office.part("styles"), &["fills", "cellXfs", "indexedColors"], |part| parts.push(part))?;
    let inside =
        |name: &'static str| parts.iter().filter(move |part| part.name() == name).flat_map(Element::children);
    let own: Vec<u32> =
        inside("indexedColors").skip(8).filter_map(|colour| from_hex(&colour.string("rgb"))).collect();
    let theme = theme_colours(office)?;
    let colour_of = |fill: &Element| {
        let pattern = fill
            .child("patternFill")
            .filter(|pattern| !matches!(&*pattern.string("patternType"), "" | "none"));
        let colour = pattern.and_then(|pattern| pattern.child("fgColor"));
        let colour = colour.or_else(|| fill.child("gradientFill")?.child("stop")?.child("color"))?;
        let base = from_hex(&colour.string("rgb"))
            .or_else(|| theme.get(colour.number::<usize>("theme")?).copied())
            .or_else(|| numbered(colour.number("indexed")?, &own))?;
        Some(tinted(base, colour.number("tint").unwrap_or(0.0)))
    };
    let fills: Vec<Option<u32>> = inside("fills").map(colour_of).collect();
    let look = |style: &Element| Look {
        fill: style.number("fillId").and_then(|id: usize| *fills.get(id)?),
        indent: style.child("alignment").and_then(|alignment| alignment.number("indent")).unwrap_or(0),
    };
    Ok(inside("cellXfs").map(look).collect())
}

/// A theme's colours in the order that styles count them, where each light one comes before its dark one.
pub fn theme_colours(office: &Office) -> Result<Vec<u32>> {
    let mut colours = Vec::new();
    office.each(office.part("theme"), &["clrScheme"], |scheme| {
        for colour in scheme.children().filter_map(|slot| slot.children().next()) {
            let hex = colour.attribute("lastClr").or(colour.attribute("val")).unwrap_or_default();
            colours.push(from_hex(&hex).unwrap_or(0));
        }
    })?;
    if colours.len() >= 4 {
        colours.swap(0, 1);
        colours.swap(2, 3);
    }
    Ok(colours)
}

/// A colour made darker or lighter, by a tint from -1 to 1 that keeps its hue and saturation.
pub fn tinted(colour: u32, tint: f64) -> u32 {
    let [_, red, green, blue] = colour.to_be_bytes().map(|channel| f64::from(channel) / 255.0);
    let lightness = (red.max(green).max(blue) + red.min(green).min(blue)) / 2.0;
    let tinted = if tint < 0.0 { lightness * (1.0 + tint) } else { lightness + (1.0 - lightness) * tint };
    // How far a channel can lie from the lightness.
    let reach = |lightness: f64| lightness.min(1.0 - lightness);
    let scale = if reach(lightness) > 0.0 { reach(tinted) / reach(lightness) } else { 0.0 };
    let channel = |value: f64| ((tinted + (value - lightness) * scale) * 255.0).round() as u8;
    u32::from_be_bytes([0, channel(red), channel(green), channel(blue)])
}

#[cfg(test)]
mod tests {
    #[test]
    fn tints_give_the_shades_of_a_theme() {
        assert_eq!(super::tinted(0x4F81BD, 0.0), 0x4F81BD);
        assert_eq!(super::tinted(0x4F81BD, 0.8), 0xDCE6F2);
        assert_eq!(super::tinted(0xFFFFFF, -0.15), 0xD9D9D9);
    }
}
