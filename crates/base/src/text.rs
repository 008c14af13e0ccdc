//! Small helpers for the words and figures that people read.

use std::borrow::Cow;

/// `text` with control and direction characters made visible, so that it is safe on a terminal
/// and takes one line.
pub fn printable(text: &str) -> Cow<'_, str> {
    fn stand_in(c: char) -> Option<char> {
        match c {
            '\n' => Some('↵'),
            '\t' => Some('→'),
            '\0'..='\x1F' => char::from_u32(0x2400 + c as u32),
            '\x7F'..='\u{9F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => Some('\u{FFFD}'),
            _ => None,
        }
    }
    if text.chars().any(|c| stand_in(c).is_some()) {
        text.chars().map(|c| stand_in(c).unwrap_or(c)).collect()
    } else {
        Cow::Borrowed(text)
    }
}

/// A value in quotes for a message, cut short if it is long.
pub fn quoted(value: &str) -> String {
    match value.char_indices().nth(40) {
        Some((end, _)) => format!("\"{}…\"", &value[..end]),
        None => format!("\"{value}\""),
    }
}

/// The length of the quoted text that `text` starts with, in which a doubled quote stands for one; `None` if
/// it has no end.
pub fn quoted_length(text: &str, has_escapes: bool) -> Option<usize> {
    let bytes = text.as_bytes();
    let quote = bytes[0];
    let mut at = 1;
    loop {
        match *bytes.get(at)? {
            b'\\' if has_escapes => at += 2,
            byte if byte != quote => at += 1,
            _ if bytes.get(at + 1) == Some(&quote) => at += 2,
            _ => return Some(at + 1),
        }
    }
}

/// `65536` as `65,536`.
pub fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// `1 row`, `65,536 rows`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// `4.1 MB`.
pub fn file_size(bytes: u64) -> String {
    let mut size = bytes as f64;
    for unit in ["B", "kB", "MB", "GB"] {
        if size < 999.5 {
            return format!("{size:.*} {unit}", usize::from(size < 99.95 && unit != "B"));
        }
        size /= 1000.0;
    }
    format!("{size:.1} TB")
}

/// A length of time in a word or two: `3.5 s`, `4 min`.
pub fn time_span(seconds: f64) -> String {
    match seconds {
        ..10.0 => format!("{seconds:.1} s"),
        ..120.0 => format!("{seconds:.0} s"),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        ..172_800.0 => format!("{:.0} h", seconds / 3600.0),
        _ => format!("{:.0} days", seconds / 86_400.0),
    }
}

/// The first few of `items`, with commas, and how many more there are.
pub fn listed<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(20).map(|item| item.as_ref().to_owned()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {} more", shown.join(", "), grouped(more as u64)),
    }
}

/// A hint for a name that is not among `known`: the likely spelling, and what there is.
pub fn did_you_mean<S: AsRef<str>>(wrong: &str, known: &[S]) -> String {
    let wrong = wrong.to_lowercase();
    let likeness = |name: &str| {
        // One slip of the keys is a large share of a short name.
        let is_one_slip = wrong.len() > 2 && strsim::osa_distance(&wrong, &name.to_lowercase()) == 1;
        strsim::jaro_winkler(&wrong, &name.to_lowercase()) + if is_one_slip { 0.5 } else { 0.0 }
    };
    let best = known.iter().map(AsRef::as_ref).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match best {
        None => "there are none".to_owned(),
        Some(best) if likeness(best) > 0.8 => format!("did you mean {best}? There are: {}", listed(known)),
        Some(_) => format!("there are: {}", listed(known)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_sequences_become_visible() {
        assert_eq!(printable("a\x1b[2J\nb\u{9b}\u{202e}"), "a␛[2J↵b\u{FFFD}\u{FFFD}");
    }

    #[test]
    fn sizes_have_three_digits_at_most() {
        assert_eq!([999, 4_100_000, 999_700].map(file_size), ["999 B", "4.1 MB", "1.0 MB"]);
    }
}
