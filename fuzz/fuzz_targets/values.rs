//! Numbers, dates and times: none panics, and what is accepted is canonical.
#![no_main]

use sheetwave::job::{DateOrder, DecimalMark};
use sheetwave::typing::{Spelling, convert};
use sheetwave::table::{Cell, Kind, temporal};

libfuzzer_sys::fuzz_target!(|input: (u8, &str)| {
    use Kind::*;
    let (choice, text) = (usize::from(input.0), input.1);
    let decimal = [None, Some(DecimalMark::Point), Some(DecimalMark::Comma)][choice % 3];
    let date_order = [None, Some(DateOrder::Dmy), Some(DateOrder::Mdy), Some(DateOrder::Ymd)][choice % 4];
    for kind in [Integer, Number, Decimal, Boolean, Date, DateTime, Time, Duration] {
        let mut scratch = String::new();
        let Ok(cell) = convert(Cell::new(Text, text), kind, &Spelling { decimal, date_order }, &mut scratch) else {
            continue;
        };
        let canonical = match cell.kind {
            Integer | Decimal => cell.text.parse::<f64>().is_ok(),
            Number => cell.text.parse::<f64>().is_ok_and(f64::is_finite),
            Date => temporal::days(cell.text).is_some(),
            DateTime => temporal::datetime(cell.text).is_some(),
            Time => temporal::clock(cell.text).is_some(),
            Duration => temporal::duration(cell.text).is_some(),
            _ => true,
        };
        assert!(canonical, "{text:?} became {cell:?}");
    }
});
