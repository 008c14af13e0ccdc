//! The table finder and the dialects of text. Each byte picks a piece of a table, so that the
//! inputs are rich in titles, totals and notes; the first picks the keys.
#![no_main]

const PIECES: [&str; 24] = [
    ",", ",", ",", "\n", "\n", "  ", "|", "~|~", "\"", "'", "\\", "1", "2", "3", "2024", "a", "b", "é", "kg", "Total",
    "Source: ", "Page 1", "---", "# ",
];

const KEYS: [&str; 8] = [
    "",
    "header = false",
    "header = 3",
    "header_has = 'a'\nstop_at = 'b'",
    "totals = 'drop'\nrange = 'B2:D9'",
    "format = 'fixed'",
    "widths = [1, 3, 2]",
    "delimiter = '~|~'\nescape = '\\'\nquote = \"'\"",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some((keys, picks)) = input.split_first() {
        let text: String = picks.iter().map(|&pick| PIECES[usize::from(pick) % PIECES.len()]).collect();
        sheetwave_fuzz::read("a.csv", text.as_bytes(), KEYS[usize::from(*keys) % KEYS.len()]);
    }
});
