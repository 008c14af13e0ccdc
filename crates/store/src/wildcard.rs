//! Matching names against wildcards: by character, however accents are composed.

use std::borrow::Cow;

use globset::GlobBuilder;
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::diagnostic::{Error, Result};

/// A compiled wildcard.
pub struct Wildcard(Regex);

impl Wildcard {
    /// Compiles `glob`, in which `*` and `?` stay within a name.
    pub fn new(glob: &str) -> Result<Wildcard> {
        let wrong =
            |why: String| Error::invalid(format!("there is no {glob}, and as a wildcard it is wrong: {why}"));
        let composed = composed(glob);
        let mut builder = GlobBuilder::new(&composed);
        builder.literal_separator(true).empty_alternates(true);
        builder.case_insensitive(cfg!(any(windows, target_vendor = "apple")));
        let parsed = builder.build().map_err(|error| wrong(error.kind().to_string()))?;
        Regex::new(&by_character(parsed.regex())).map(Wildcard).map_err(|error| wrong(error.to_string()))
    }

    /// Whether it matches a name, or a relative path.
    pub fn matches(&self, path: &str) -> bool {
        self.0.is_match(&composed(path).replace(std::path::is_separator, "/"))
    }
}

/// `name` with each accent joined to its letter. macOS keeps them apart, and keyboards type them joined.
pub fn composed(name: &str) -> Cow<'_, str> {
    if name.is_ascii() { name.into() } else { name.nfc().collect() }
}

/// globset's expressions match bytes, so that `?` is half of an `ü`. This makes one match characters.
fn by_character(expression: &str) -> String {
    let mut rest = expression.trim_start_matches("(?-u)").as_bytes();
    let mut bytes = Vec::new();
    while !rest.is_empty() {
        rest = match rest {
            [b'\\', b'x', high, low, after @ ..] => {
                bytes.extend(percent_encoding::percent_decode(&[b'%', *high, *low]));
                after
            }
            _ => {
                let (kept, after) = rest.split_at(if rest.starts_with(b"\\\\") { 2 } else { 1 });
                bytes.extend(kept);
                after
            }
        };
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn characters_match_in_either_form() {
        let (joined, apart) = ("München.csv", "Mu\u{308}nchen.csv");
        for glob in [
            "M?nchen*.csv",
            "München*",
            "Mu\u{308}nchen*",
            "M[äöü]nchen.csv",
            "M[à-ÿ]n*",
            "M[!a]n{chen,ster}.csv",
        ] {
            let wildcard = Wildcard::new(glob).unwrap();
            assert!(wildcard.matches(joined) && wildcard.matches(apart), "{glob}");
        }
        for glob in ["M??nchen.csv", "Mu*", "M[äö]*", "M[!ü]*"] {
            let wildcard = Wildcard::new(glob).unwrap();
            assert!(!wildcard.matches(joined) && !wildcard.matches(apart), "{glob}");
        }
        assert!(Wildcard::new("??.csv").unwrap().matches("東京.csv"));
    }

    #[cfg(unix)]
    #[test]
    fn a_backslash_is_no_escape_of_a_byte() {
        assert!(Wildcard::new(r"\\x41*").unwrap().matches(r"\x41.csv"));
    }
}
