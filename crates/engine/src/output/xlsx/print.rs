//! How a new sheet prints: one page wide, with its header on every page, and page numbers.

use rust_xlsxwriter::Worksheet;

use crate::job::{Paper, Print};

/// The margins in inches: at the sides, at the top and the foot, and around a page's header and footer.
const SIDE_MARGIN: f64 = 0.5;
const END_MARGIN: f64 = 0.75;
const TEXT_MARGIN: f64 = 0.35;
/// A page is turned sooner than shrink its columns below this.
const LEAST_UPRIGHT_SCALE: f64 = 0.8;
/// Excel shrinks a page no further.
const LEAST_SCALE: f64 = 0.1;
const PIXELS_PER_INCH: f64 = 96.0;
const ROW_PIXELS: f64 = 20.0;
/// What Excel's limit of 255 characters leaves of a footer, beside the sheet's name and the page's number.
const TEXT_UNITS: usize = 230;

/// The width in pixels of columns with these widths.
pub fn pixels(widths: &[f64]) -> f64 {
    widths.iter().map(|width| 7.0 * width + 5.0).sum()
}

/// The paper's number in a file, and its short and long sides in inches.
fn paper(paper: Option<Paper>) -> (u8, f64, f64) {
    match paper {
        None => (0, 8.27, 11.69),
        Some(Paper::A3) => (8, 11.69, 16.54),
        Some(Paper::A4) => (9, 8.27, 11.69),
        Some(Paper::A5) => (11, 5.83, 8.27),
        Some(Paper::Letter) => (1, 8.5, 11.0),
        Some(Paper::Legal) => (5, 8.5, 14.0),
    }
}

/// How much a sheet so many pixels wide is shrunk on a page so many inches wide.
fn scale(pixels: f64, inches: f64) -> f64 {
    ((inches - 2.0 * SIDE_MARGIN) * PIXELS_PER_INCH / pixels).clamp(LEAST_SCALE, 1.0)
}

/// Whether a sheet so many pixels wide prints on turned pages.
pub fn is_landscape(print: &Print, pixels: f64) -> bool {
    print.landscape.unwrap_or(scale(pixels, paper(print.paper).1) < LEAST_UPRIGHT_SCALE)
}

/// About how many pages a sheet takes. Printers and fonts differ a little.
pub fn pages(print: &Print, pixels: f64, rows: u64) -> u64 {
    let (_, short, long) = paper(print.paper);
    let (width, height) = if is_landscape(print, pixels) { (long, short) } else { (short, long) };
    let per_page = (height - 2.0 * END_MARGIN) * PIXELS_PER_INCH / (ROW_PIXELS * scale(pixels, width));
    // The header is on every page.
    rows.saturating_sub(1).div_ceil(per_page as u64 - 1).max(1)
}

/// Sets a sheet up for printing. The texts in `print` have their values filled in.
pub fn set_up(sheet: &mut Worksheet, print: &Print, pixels: f64) {
    sheet.set_print_fit_to_pages(1, 0).set_paper_size(paper(print.paper).0);
    sheet.set_margins(SIDE_MARGIN, SIDE_MARGIN, END_MARGIN, END_MARGIN, TEXT_MARGIN, TEXT_MARGIN);
    if is_landscape(print, pixels) {
        sheet.set_landscape();
    }
    if let Some(header) = &print.header {
        sheet.set_header(format!("&L{}", literal(header)));
    }
    let mut footer = print.footer.as_ref().map_or(String::new(), |footer| format!("&L{}", literal(footer)));
    let is_numbered = sheet.name().strip_prefix("Sheet").is_some_and(|rest| rest.parse::<u32>().is_ok());
    footer += if is_numbered { "&RPage &P of &N" } else { "&R&A, page &P of &N" };
    sheet.set_footer(footer);
}

/// Text for a page's header or footer, where `&` starts a code. A value that is too long for it is cut.
fn literal(text: &str) -> String {
    let mut literal = String::new();
    for character in text.chars() {
        if literal.encode_utf16().count() + "&B&B[".len() > TEXT_UNITS {
            literal.push('…');
            break;
        }
        match character {
            '&' => literal += "&&",
            // `rust_xlsxwriter` would take `&[Page]` for a code. Bold on and off again keeps the two apart.
            '[' if literal.ends_with('&') => literal += "&B&B[",
            _ if character.is_control() || matches!(character, '\u{FFFE}' | '\u{FFFF}') => literal.push(' '),
            _ => literal.push(character),
        }
    }
    literal
}
