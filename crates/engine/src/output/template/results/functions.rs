//! The functions whose results are stored. `.ci/checks/stored_results.py` reads these lists, and holds each
//! function against LibreOffice and against the results that Excel saved in real workbooks.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::ooxml::formula::{self, Token};

const TRUSTED: &str = "ABS AND AVERAGE AVERAGEIF AVERAGEIFS CEILING CHOOSE COLUMN COLUMNS CONCAT CONCATENATE COUNT \
    COUNTA COUNTBLANK COUNTIF COUNTIFS EXACT EXP FALSE FIND FLOOR HLOOKUP IF IFERROR IFNA IFS INDEX INT ISBLANK \
    ISERROR ISNA ISNUMBER ISTEXT LARGE LEFT LEN LN LOWER MATCH MAX MAXIFS MEDIAN MID MIN MINIFS MOD N NA NOT OR \
    PMT POWER PRODUCT PROPER REPT RIGHT ROUND ROUNDDOWN ROUNDUP ROW ROWS SEARCH SIGN SMALL SQRT SUBSTITUTE \
    SUBTOTAL SUM SUMIF SUMIFS SUMPRODUCT TRIM TRUE TRUNC UPPER VLOOKUP XLOOKUP";

/// The engine counts days from 1900 only.
const TRUSTED_FROM_1900: &str =
    "DATE DAY DAYS EDATE EOMONTH HOUR MINUTE MONTH NETWORKDAYS TEXT WEEKDAY WORKDAY YEAR";

/// The functions that a formula calls, in upper case and without the prefix of newer ones.
pub fn called(text: &str) -> impl Iterator<Item = String> {
    formula::tokens(text).into_iter().filter_map(|token| match token {
        Token::Function(name) => Some(name.trim_start_matches("_xlfn.").to_uppercase()),
        _ => None,
    })
}

/// The first function of a formula whose result cannot be trusted.
pub fn untrusted(text: &str, is_1904: bool) -> Option<String> {
    static LISTS: LazyLock<[HashSet<&str>; 2]> =
        LazyLock::new(|| [TRUSTED, TRUSTED_FROM_1900].map(|list| list.split(' ').collect()));
    if !text.contains('(') {
        return None;
    }
    let [always, from_1900] = &*LISTS;
    called(text).find(|name| match name.as_str() {
        "TEXT" if !has_english_dates(text) => true,
        // The engine looks nothing up in an array of constants.
        "XLOOKUP" if text.contains('{') => true,
        name => !always.contains(name) && (is_1904 || !from_1900.contains(name)),
    })
}

/// `TEXT` reads its format in the reader's language, so that must be written out and be plainly English.
/// It must be a date's too, since the engine rounds halves to even.
fn has_english_dates(text: &str) -> bool {
    let pieces: Vec<&str> = text.split('"').collect();
    let last_arguments =
        pieces.windows(3).step_by(2).filter(|it| it[0].trim_end().ends_with(',') && it[2].starts_with(')'));
    let is_english = |code: &str| code.chars().all(|c| "dmy,./- ".contains(c));
    last_arguments.filter(|it| is_english(it[1])).count()
        >= called(text).filter(|name| name == "TEXT").count()
}
