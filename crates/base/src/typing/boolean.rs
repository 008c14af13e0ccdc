//! The spellings of true and false.

/// What spreadsheets write, in their most used languages.
const SURE: [(&str, &str); 5] =
    [("true", "false"), ("wahr", "falsch"), ("vrai", "faux"), ("verdadero", "falso"), ("vero", "falso")];

/// Words that are also answers and codes (`NO` is Norway), and count only where the job says so.
const LOOSE: [(&str, &str); 3] = [("yes", "no"), ("y", "n"), ("t", "f")];

fn find(pairs: &[(&str, &str)], text: &str) -> Option<bool> {
    pairs.iter().find_map(|(yes, no)| {
        let value = text.eq_ignore_ascii_case(yes);
        (value || text.eq_ignore_ascii_case(no)).then_some(value)
    })
}

/// The value of a word that can only be a boolean.
pub fn read_sure(text: &str) -> Option<bool> {
    find(&SURE, text)
}

/// The value of any spelling.
pub fn read(text: &str) -> Option<bool> {
    read_sure(text).or_else(|| find(&LOOSE, text))
}

/// The canonical spelling.
pub fn canonical(value: bool) -> &'static str {
    if value { "true" } else { "false" }
}
