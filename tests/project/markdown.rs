//! Cuts a page of the manual into prose and the blocks that show something.

use std::ops::Range;

/// A stretch of a page.
pub struct Part<'a> {
    /// The line that it starts on, from 1.
    pub line: usize,
    /// The words after a block's opening fence, or in the comment above a table of cells. Prose has none.
    pub label: Option<&'a str>,
    /// What lies between the fences.
    pub text: &'a str,
    /// Where `text` is in the page.
    pub bytes: Range<usize>,
}

/// The page's parts, in order.
pub fn parts(page: &str) -> Vec<Part<'_>> {
    let block = regex::Regex::new(
        r"(?m)^```(?<label>.*)\n(?<text>(?s:.*?))^```\n|^<!-- (?<cells>cells .*) -->\n(?<table>(?:\|.*\n)*)",
    )
    .unwrap();
    let part = |label, bytes: Range<usize>| {
        let line = page[..bytes.start].lines().count() + 1;
        Part { line, label, text: &page[bytes.clone()], bytes }
    };
    let mut parts = Vec::new();
    let mut done = 0;
    for found in block.captures_iter(page) {
        let whole = found.get(0).unwrap();
        let label = found.name("label").or(found.name("cells")).unwrap();
        let text = found.name("text").or(found.name("table")).unwrap();
        parts.push(part(None, done..whole.start()));
        parts.push(part(Some(label.as_str()), text.range()));
        done = whole.end();
    }
    parts.push(part(None, done..page.len()));
    parts
}

/// The text of each `code span` in some prose.
pub fn code_spans(prose: &str) -> impl Iterator<Item = &str> {
    prose.split('`').skip(1).step_by(2)
}
