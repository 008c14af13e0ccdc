//! Numbers and dates that a file with types of its own has stored as text.

use crate::diagnostic::{Code, Place, Warning};
use crate::table::Kind;
use crate::text::quoted;
use crate::typing::{Role, Spelling, Survey, is_typed};

/// The warning for a column whose first `texts`, each after its row, all read as numbers, or all as dates or times.
pub fn stored_as_text(texts: &[(u64, String)], name: &str, spelling: Spelling) -> Option<Warning> {
    let mut survey = Survey::new(&[Role::Inferred], spelling, false);
    for (row, text) in texts {
        survey.observe(0, *row, text);
    }
    let kind = match survey.kind(0) {
        Kind::Integer | Kind::Number => Kind::Number,
        kind @ (Kind::Date | Kind::DateTime | Kind::Time) => kind,
        _ => return None,
    };
    let (row, text) = texts.iter().find(|(_, text)| is_typed(text.trim()))?;
    let message = format!(
        "{} is {} stored as text, and stays text; to convert the column, give it type = \"{}\"",
        quoted(text),
        kind.with_article(),
        kind.name()
    );
    let warning = Warning::new(Code::StoredAsText, message).at(Place::default().row(*row).column(name));
    Some(warning.settled_by("type", &[kind.name()]))
}
