//! What is taken off a value before it is read: full-width forms, and the guard around a code.

use std::borrow::Cow;

/// Trimmed text, in which a number or a date that is typed in full-width forms has the usual ones.
#[inline]
pub fn narrowed(text: &str) -> Cow<'_, str> {
    let text = text.trim();
    if text.is_ascii() || !text.contains(|c| matches!(c, '０'..='９' | '￥')) {
        return Cow::Borrowed(text);
    }
    let narrow = |c: char| match c {
        '！'..='～' => char::from((u32::from(c) - 0xFEE0) as u8),
        '\u{3000}' => ' ',
        '￥' => '¥',
        c => c,
    };
    Cow::Owned(text.chars().map(narrow).collect())
}

/// The text inside `="000123"`, which exports write so that Excel does not make a number of it.
#[inline]
pub fn guarded(text: &str) -> Option<&str> {
    text.strip_prefix("=\"")?.strip_suffix('"').filter(|inside| !inside.contains('"'))
}
