//! What is wrong with a job file, shown at the lines at fault.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::{path_of, secret};
use crate::diagnostic::{Error, ErrorKind};
use crate::text::{counted, printable};

/// How many problems are shown at once.
const SHOWN: usize = 10;

/// A job that cannot be used, and why.
#[derive(Clone, Debug)]
pub struct Invalid {
    /// What is wrong; never empty.
    pub problems: Vec<Located>,
    file: String,
    text: String,
}

/// A problem and its place in the job file.
#[derive(Clone, Debug)]
pub struct Located {
    /// What is wrong.
    pub error: Error,
    /// Its line, from 1; `None` if it is not in the file.
    pub line: Option<usize>,
    span: Option<Range<usize>>,
}

impl Invalid {
    /// Errors that name job keys, placed in the text of the job file. This also serves for errors
    /// that only come up once the sources are open.
    pub fn new(errors: Vec<Error>, text: &str, file: &Path) -> Self {
        let spans = errors.iter().map(|error| span_of(text, &path_of(error)?)).collect::<Vec<_>>();
        Invalid::spanning(errors.into_iter().zip(spans), text, file)
    }

    pub(super) fn spanning(
        errors: impl IntoIterator<Item = (Error, Option<Range<usize>>)>,
        text: &str,
        file: &Path,
    ) -> Self {
        let locate = |(error, span): (Error, Option<Range<usize>>)| {
            let span = within_formula(text, &error).filter(|_| span.is_some()).or(span);
            let before = span.as_ref().and_then(|span| text.get(..span.start));
            Located { error, line: before.map(|before| before.matches('\n').count() + 1), span }
        };
        let problems = errors.into_iter().map(locate).collect();
        Invalid { problems, file: file.display().to_string(), text: secret::masked(text) }
    }

    pub(super) fn syntax(error: &toml_edit::TomlError, text: &str, file: &Path) -> Self {
        let at = error.span().map_or(0, |span| text.floor_char_boundary(span.start));
        let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
        let line = text[start..].lines().next().unwrap_or_default();
        let mut problem = Error::invalid(format!("this is not valid TOML: {}", error.message().trim_end()));
        if let Some(hint) = syntax_hint(line) {
            problem = problem.hint(hint);
        }
        Invalid::spanning([(problem, error.span())], text, file)
    }

    /// The problems as a compiler shows them, without a final line end.
    pub fn render(&self, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let render = |problem: &Located| {
            let report = renderer.render(&[self.report(problem)]);
            // Without a line to show, the second line is an empty gutter.
            let lines = report.lines().enumerate().filter(|(index, _)| problem.span.is_some() || *index != 1);
            lines.map(|(_, line)| line).collect::<Vec<_>>().join("\n")
        };
        let shown = self.problems.iter().take(SHOWN);
        let mut reports: Vec<_> = shown.map(render).collect();
        if self.problems.len() > SHOWN {
            reports.push(format!("and {}", counted((self.problems.len() - SHOWN) as u64, "more problem")));
        }
        reports.join("\n\n")
    }

    fn report(&self, problem: &Located) -> Group<'_> {
        let shown = |text: &str| printable(text).into_owned();
        let mut group = Group::with_title(Level::ERROR.primary_title(shown(&problem.error.to_string())));
        if let Some(span) = problem.span.clone().filter(|span| self.text.get(span.clone()).is_some()) {
            let snippet = Snippet::source(self.text.as_str()).path(shown(&self.file));
            group = group.element(snippet.annotation(AnnotationKind::Primary.span(span)));
        }
        group.elements(problem.error.hint.iter().map(|hint| Level::HELP.message(shown(hint))))
    }
}

fn syntax_hint(line: &str) -> Option<&'static str> {
    Some(if line.contains('\r') {
        "its lines end in a bare carriage return: save it with LF or CRLF line ends"
    } else if line.contains('\\') && line.contains('"') {
        "in double quotes a backslash starts an escape: write a Windows path with / or in single quotes"
    } else if line.contains(['“', '”', '‘', '’', '„']) {
        "use straight quotes (\") in place of curly ones"
    } else if line.contains('\u{A0}') {
        "this line holds a no-break space; type an ordinary one"
    } else if line.trim() == "[link]" || line.trim() == "[[link]]" {
        "start every link with [[link]], in double brackets"
    } else if line.contains("True") || line.contains("False") {
        "true and false are written in lower case"
    } else if line.parse::<toml_edit::DocumentMut>().is_ok_and(|alone| !alone.is_empty()) {
        // A line that is right by itself clashes with an earlier one.
        "a key or a table is given once; a further link starts with [[link]]"
    } else if !line.contains(['=', '[']) {
        "a job file is made of lines such as path = \"report.xlsx\""
    } else if !line.contains(['"', '\'']) {
        "text goes in quotes, and numbers have no commas or leading zeros"
    } else {
        return None;
    })
}

/// Where the part of a formula that an error is about is written, unless escapes hide that.
fn within_formula(text: &str, error: &Error) -> Option<Range<usize>> {
    let ErrorKind::InFormula(part) = &error.kind else { return None };
    let document = toml_edit::Document::parse(text).ok()?;
    let mut item = document.as_item();
    for name in path_of(error)?.split('.') {
        item = item.get(name).or_else(|| item.get(name.parse::<usize>().ok()?))?;
    }
    let (formula, span) = (item.as_str()?, item.span()?);
    let escaped = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"");
    let (before, within) = (formula.get(..part.start)?, formula.get(..part.end)?);
    let typed = &text[span.clone()];
    let (start, before, within) = match typed.find(formula) {
        Some(start) => (start, before.len(), within.len()),
        None => (typed.find(&escaped(formula))?, escaped(before).len(), escaped(within).len()),
    };
    Some(span.start + start + before..span.start + start + within)
}

/// Where the key at `path` is written or, if it is not, the nearest table that would hold it.
pub(super) fn span_of(text: &str, path: &str) -> Option<Range<usize>> {
    let document = toml_edit::Document::parse(text).ok()?;
    let (mut item, mut span) = (document.as_item(), None);
    for part in path.split('.') {
        let entry = item.as_table_like().and_then(|table| table.get_key_value(part));
        let found = match (entry, part.parse::<usize>()) {
            (Some((key, value)), _) if value.is_value() => {
                Some((value, key.span().zip(value.span()).map(|(key, value)| key.start..value.end)))
            }
            (Some((key, table)), _) => Some((table, key.span())),
            // `[link]` stands for the first `[[link]]`.
            (None, Ok(0)) if item.is_table_like() => continue,
            (None, Ok(index)) => item.get(index).map(|entry| (entry, entry.span())),
            (None, Err(_)) => None,
        };
        let Some((inner, inner_span)) = found else { break };
        (item, span) = (inner, inner_span.or(span));
    }
    let span = span?;
    let first_line = text.get(span.clone())?.lines().next().unwrap_or_default();
    Some(span.start..span.start + first_line.len())
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Invalid {}
