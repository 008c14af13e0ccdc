//! Text in columns of fixed width. The first byte picks the keys.
#![no_main]

const KEYS: [&str; 6] = [
    "",
    "format = 'fixed'",
    "format = 'fixed'\nheader = false",
    "format = 'fixed'\nheader = 2\nencoding = 'windows-1252'",
    "widths = [4, 1, 7]",
    "widths = [2, 300, 2]\nskip_rows = 1\ntotals = 'drop'",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some((keys, content)) = input.split_first() {
        sheetwave_fuzz::read("a.txt", content, KEYS[usize::from(*keys) % KEYS.len()]);
    }
});
