//! Web pages and XML Spreadsheet 2003. The first byte picks the format, and the link's keys.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    match input.split_first() {
        Some((choice, content)) if choice % 4 == 0 => sheetwave_fuzz::read("a.html", content, ""),
        Some((choice, content)) if choice % 4 == 1 => sheetwave_fuzz::read("a.html", content, "merged = 'fill'"),
        Some((choice, content)) => sheetwave_fuzz::read_workbook("a.xls", content, usize::from(choice / 4)),
        None => {}
    }
});
