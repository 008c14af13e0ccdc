//! Settles a file's spelling and its columns' types from its first records.

use super::number::Unit;
use super::plain::narrowed;
use super::reader::Reader;
use super::spelling::{Clue, Habit, Spelling, Witness};
use super::tally::{Sighting, Tally};
use crate::diagnostic::{Code, Place, Warning};
use crate::table::Kind;
use crate::text::quoted;

/// What the job does with a column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// It is written with the type that is found.
    Inferred,
    /// It is written as this type.
    Declared(Kind),
    /// It is not written.
    Unused,
}

impl Role {
    /// Whether the way that its values are read reaches the output.
    pub fn matters(self) -> bool {
        !matches!(self, Role::Unused | Role::Declared(Kind::Text))
    }
}

/// The first records of a file, being looked at.
pub struct Survey {
    columns: Vec<(Role, Tally)>,
    set: Spelling,
    point_is_likely: bool,
    scratch: String,
}

/// What a survey found.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// The file's spelling.
    pub spelling: Spelling,
    /// The values that settled it, where the job did not.
    pub witnesses: Vec<Witness>,
    /// Each column's type.
    pub columns: Vec<Typed>,
}

/// What a survey found of one column.
#[derive(Clone, Debug, Default)]
pub struct Typed {
    /// How to read it.
    pub reader: Reader,
    /// The Excel format that shows its currency or percent sign.
    pub format: Option<String>,
    /// It is text only because its spelling is not settled.
    pub unsettled: bool,
    /// What users should hear about it; the place has only a row.
    pub warning: Option<Warning>,
}

impl Typed {
    /// Widens the type to take in the values of another file's column.
    pub fn widen(&mut self, other: &Typed) {
        let (ours, theirs) = (self.reader, other.reader);
        if ours.kind == Kind::Empty || ours.unit == Unit::None && theirs.unit != Unit::Percent {
            (self.reader.unit, self.format) = (theirs.unit, other.format.clone());
        }
        let units_agree = self.reader.unit == theirs.unit
            || theirs.kind == Kind::Empty
            || theirs.unit == Unit::None && ours.unit != Unit::Percent;
        self.reader.kind = ours.kind.widen(theirs.kind).filter(|_| units_agree).unwrap_or(Kind::Text);
        self.format.take_if(|_| self.reader.kind == Kind::Text);
    }

    /// Takes the type that all the files have agreed on, and keeps this file's spelling.
    pub fn conform(&mut self, agreed: &Typed) {
        self.warning.take_if(|_| agreed.reader.kind == Kind::Text && self.reader.kind != Kind::Text);
        (self.reader.kind, self.reader.unit) = (agreed.reader.kind, agreed.reader.unit);
        self.format.clone_from(&agreed.format);
    }
}

impl Survey {
    /// `set` is what the job says. With `point_is_likely`, `1.234` is a fraction unless the file
    /// shows otherwise.
    pub fn new(roles: &[Role], set: Spelling, point_is_likely: bool) -> Self {
        let columns = roles.iter().map(|&role| (role, Tally::default())).collect();
        Survey { columns, set, point_is_likely, scratch: String::new() }
    }

    /// Takes in one value.
    #[inline]
    pub fn observe(&mut self, column: usize, line: u64, text: &str) {
        let Some((role, tally)) = self.columns.get_mut(column) else { return };
        if tally.is_text() && !is_declared(*role) || tally.observe_plain(Sighting { text, line, column }) {
            return;
        }
        let text = &*narrowed(text);
        if !text.is_empty() {
            tally.observe(Sighting { text, line, column }, self.set, self.point_is_likely, &mut self.scratch);
        }
    }

    /// Takes in a value from past the first records, which can settle a spelling but not a type.
    pub fn listen(&mut self, column: usize, line: u64, text: &str) {
        let Some((role, tally)) = self.columns.get_mut(column) else { return };
        if text.contains(['.', ',', '/', '-']) && (!tally.is_text() || is_declared(*role)) {
            tally.listen(Sighting { text: text.trim(), line, column }, &mut self.scratch);
        }
    }

    /// The type of a column's values, whether or not their spelling is settled.
    pub fn kind(&self, column: usize) -> Kind {
        self.columns[column].1.kind()
    }

    /// Whether a column that matters is ambiguous, so that it is worth reading on.
    pub fn is_open(&self) -> bool {
        let shown: Vec<Habit> = self.shown().map(|witness| witness.habit).chain(self.set.habits()).collect();
        self.clues(true).any(|(clue, witness)| {
            matches!(clue, Clue::Ambiguous(_)) && !shown.iter().any(|habit| habit.rivals(witness.habit))
        })
    }

    /// The clues of the columns that have a type, of those that matter or of the others.
    fn clues(&self, matter: bool) -> impl Iterator<Item = &(Clue, Witness)> {
        let typed = move |(role, tally): &&(Role, Tally)| {
            role.matters() == matter
                && *role != Role::Declared(Kind::Text)
                && (tally.kind() != Kind::Text || is_declared(*role))
        };
        let is_evidence = |column: &&(Role, Tally)| self.doubt(column).is_none();
        self.columns.iter().filter(typed).filter(is_evidence).flat_map(|(_, tally)| &tally.clues)
    }

    /// What else a column's numbers could be, in a file with commas between its fields. Such a
    /// column says nothing of the file's decimal mark.
    fn doubt(&self, (role, tally): &(Role, Tally)) -> Option<&'static str> {
        match role {
            _ if is_declared(*role) || !self.point_is_likely => None,
            _ if tally.lookalikes.may_be_lists() => Some("a fraction or a list"),
            _ => tally.lookalikes.may_be_thousands().then_some("a fraction or grouped digits"),
        }
    }

    /// The values that show a habit, weightiest first.
    fn shown(&self) -> impl Iterator<Item = &Witness> {
        [true, false].into_iter().flat_map(|matter| {
            let shown = self.clues(matter).filter(|(clue, _)| matches!(clue, Clue::Shows(_)));
            let mut shown: Vec<_> = shown.map(|(_, witness)| witness).collect();
            shown.sort_by_key(|witness| witness.line);
            shown
        })
    }

    /// Settles what can be settled.
    pub fn verdict(&self) -> Verdict {
        let mut verdict = Verdict { spelling: self.set, ..Verdict::default() };
        let ambiguous = |habit: Habit| {
            self.clues(true)
                .any(|(clue, witness)| matches!(clue, Clue::Ambiguous(_)) && witness.habit.rivals(habit))
        };
        let suggested =
            self.clues(true).filter(|(clue, _)| matches!(*clue, Clue::Suggests(habit) if !ambiguous(habit)));
        for witness in self.shown().chain(suggested.map(|(_, witness)| witness)) {
            if verdict.spelling.answer(witness.habit).is_none() {
                verdict.spelling.adopt(witness.habit);
                verdict.witnesses.push(witness.clone());
            }
        }
        let shown = self.clues(true).filter(|(clue, _)| matches!(clue, Clue::Shows(_)));
        let disputed: Vec<Habit> = shown
            .map(|(_, witness)| witness.habit)
            .filter(|&habit| {
                self.set.answer(habit).is_none() && verdict.spelling.answer(habit) != Some(habit)
            })
            .collect();
        verdict.columns =
            self.columns.iter().map(|column| self.typed(column, verdict.spelling, &disputed)).collect();
        verdict
    }

    fn typed(&self, column @ (role, tally): &(Role, Tally), spelling: Spelling, disputed: &[Habit]) -> Typed {
        let kind = if *role == Role::Declared(Kind::Text) { Kind::Text } else { tally.kind() };
        let text =
            Reader { kind: Kind::Text, unit: Unit::None, spelling, point_is_likely: self.point_is_likely };
        if kind == Kind::Text {
            return Typed { reader: text, warning: tally.stray_words(), ..Typed::default() };
        }
        if let Some((short, padded)) = tally.lookalikes.codes_that_clash().filter(|_| !is_declared(*role)) {
            let message = format!(
                "{} and {} could be two codes or one number, so the column stays text; \
                 give it type = \"text\" or \"number\"",
                quoted(short),
                quoted(padded)
            );
            let warning = Warning::new(Code::Ambiguous, message).settled_by("type", &["text", "number"]);
            return Typed { reader: text, warning: Some(warning), ..Typed::default() };
        }
        if let Some(warning) = obstacle(tally, spelling, disputed, self.doubt(column)) {
            return Typed { reader: text, format: None, unsettled: true, warning: Some(warning) };
        }
        let warning = tally.short_year.as_ref().and_then(|(value, line)| {
            let mut date = String::new();
            super::date::read(value, spelling.date_order, &mut date)?;
            let message = format!("{} has a two-digit year, and is read as {}", quoted(value), &date[..10]);
            Some(Warning::new(Code::ShortYear, message).at(Place::default().row(*line)))
        });
        Typed {
            reader: Reader { kind, unit: tally.unit, ..text },
            format: tally.format(),
            unsettled: false,
            warning,
        }
    }
}

fn is_declared(role: Role) -> bool {
    matches!(role, Role::Declared(kind) if kind != Kind::Text)
}

/// Why a column cannot be read in the file's spelling, if it cannot.
fn obstacle(tally: &Tally, spelling: Spelling, disputed: &[Habit], doubt: Option<&str>) -> Option<Warning> {
    let shows = |clue: &Clue| matches!(clue, Clue::Shows(_));
    let (clue, witness) = tally.clues.iter().find(|(clue, _)| shows(clue)).or(tally.clues.first())?;
    let (value, settled) = (quoted(&witness.value), spelling.answer(witness.habit));
    let (question, choices): (_, &[&str]) = match witness.habit {
        Habit::Decimal(_) => (doubt.unwrap_or("a fraction or grouped digits"), &[".", ","]),
        Habit::Order(_) if tally.short_year.is_some() => ("day, month or year first", &["dmy", "mdy", "ymd"]),
        Habit::Order(_) => ("day first or month first", &["dmy", "mdy"]),
    };
    let reason = match settled {
        Some(habit) if tally.clues.iter().any(|(clue, _)| *clue == Clue::Shows(habit)) => return None,
        Some(habit) if shows(clue) => {
            format!(
                "{value} has {}, but the file is read with {}",
                witness.habit.description(),
                habit.description()
            )
        }
        Some(habit) if !disputed.iter().any(|other| other.rivals(habit)) => return None,
        _ => format!("{value} could be {question}"),
    };
    let key = witness.habit.key();
    let options = choices.iter().map(|choice| format!("\"{choice}\"")).collect::<Vec<_>>().join(" or ");
    let message = format!("{reason}, so the column stays text; set {key} = {options}");
    Some(
        Warning::new(Code::Ambiguous, message)
            .at(Place::default().row(witness.line))
            .settled_by(key, choices),
    )
}
