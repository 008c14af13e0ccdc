//! Problems, warnings and rejects, and the way from each to its field, or to its row and cell.

use ratatui::text::Line;

use super::app::{App, Notice, Tone, sentence};
use super::design::steps;
use super::dialogs::{Ask, Pick, Reader};
use super::keys::Action;
use super::screen::Screen;
use super::widgets::{Item, fit};
use super::{data, design, files};
use crate::diagnostic::{Error, ErrorKind, Place, Warning};
use crate::engine::{Plan, Reject};
use crate::job::{self, Invalid};
use crate::text::{counted, printable, quoted};

/// How many columns are offered as the place for one that has none.
const OFFERED_COLUMNS: usize = 8;

/// Everything that would stop a run.
pub fn all(app: &App) -> impl Iterator<Item = &Error> {
    let obstacle = app.preview.plan().and_then(|plan| plan.obstacle.as_ref());
    app.draft.problems().iter().chain(&app.preview.failure).chain(obstacle)
}

/// The path of the field that an error shows at.
pub fn field_of(error: &Error) -> Option<String> {
    match (error.link, &error.key) {
        (Some(link), None) => Some(format!("link.{link}.source")),
        _ => job::path_of(error),
    }
}

/// The state of the job in a line.
pub fn status(app: &App) -> Notice {
    let key = |action| app.settings.keymap.key(action);
    if app.job().links.is_empty() && app.draft.broken().is_none() {
        return (Tone::Plain, "add a link to begin".into());
    }
    if let Some(first) = all(app).next() {
        let count = counted(all(app).count() as u64, "problem");
        return (Tone::Bad, format!("{count} ({} to go there): {first}", key(Action::NextProblem)));
    }
    match (app.preview.plan(), &app.preview.withheld) {
        (Some(plan), _) if plan.warnings.is_empty() && plan.rejected() == 0 => {
            (Tone::Good, "no problems".into())
        }
        (Some(plan), _) => (Tone::Warning, format!("{} ({} lists them)", tally(plan), key(Action::Problems))),
        (None, Some(reason)) => (Tone::Plain, reason.clone()),
        (None, None) => (Tone::Plain, "reading…".into()),
    }
}

/// `2 warnings · 5 rejected rows`.
pub fn tally(plan: &Plan) -> String {
    let files = plan.links.iter().map(|link| link.rejected_files).sum();
    tally_of(plan.warnings.len() as u64, plan.rejected() - files, files)
}

/// The same, from the counts of warnings, rejected rows and rejected files.
pub fn tally_of(warnings: u64, rows: u64, files: u64) -> String {
    let counts = [(warnings, "warning"), (rows, "rejected row"), (files, "rejected file")];
    let some = counts.into_iter().filter(|&(count, _)| count > 0);
    some.map(|(count, noun)| counted(count, noun)).collect::<Vec<_>>().join(" · ")
}

/// Goes to the next problem or, when there is none, lists the warnings.
pub fn next(app: &mut App) {
    let problems: Vec<Error> = all(app).cloned().collect();
    if problems.is_empty() {
        return list(app);
    }
    let turn = app.design.problem_turn % problems.len();
    app.design.problem_turn = turn + 1;
    go_to(app, &problems[turn]);
}

#[derive(Clone)]
enum Finding {
    Problem(Error),
    Warning(Warning),
    Reject(Reject),
}

/// Lists everything; on the Run screen, what the run found.
pub fn list(app: &mut App) {
    let (plan, problems): (_, Vec<&Error>) = match app.run.outcome().filter(|_| app.screen == Screen::Run) {
        Some(Ok(plan)) => (Some(plan), Vec::new()),
        Some(Err(error)) => (None, vec![error]),
        None => (app.preview.plan(), all(app).collect()),
    };
    let mut findings: Vec<Finding> = problems.into_iter().cloned().map(Finding::Problem).collect();
    findings.extend(plan.iter().flat_map(|plan| &plan.warnings).cloned().map(Finding::Warning));
    findings.extend(plan.iter().flat_map(|plan| &plan.rejects).cloned().map(Finding::Reject));
    if findings.is_empty() {
        return app.say(Tone::Good, "no problems, warnings or rejects");
    }
    let items = findings.iter().map(|finding| match finding {
        Finding::Problem(error) => Item::new(format!("✗ {error}"), ""),
        Finding::Warning(warning) => Item::new(format!("! {warning}"), ""),
        Finding::Reject(reject) => Item::new(format!("− {}: {}", reject.place, reject.reason), ""),
    });
    let pick = Pick::new(
        "Problems, warnings and rejects · enter goes there",
        items.collect(),
        move |app, index| match &findings[index] {
            Finding::Problem(error) => go_to(app, error),
            Finding::Warning(warning) => examine(app, warning),
            Finding::Reject(reject) => {
                let remark = format!("rejected: {}; the source has {}", reject.reason, quoted(&reject.value));
                show_row(app, app.link_called(&reject.link), &reject.place, (Tone::Warning, remark));
            }
        },
    );
    app.open(pick.in_full());
}

fn show_row(app: &mut App, link: Option<usize>, place: &Place, remark: Notice) {
    match link.filter(|&link| place.row.is_some() && link < app.job().links.len()) {
        Some(link) => data::show_place(app, link, place.clone(), remark),
        None => app.open(Reader::text(place.to_string(), &remark.1)),
    }
}

/// Shows where a problem is, as closely as that can be done.
pub fn go_to(app: &mut App, error: &Error) {
    if let (ErrorKind::Ambiguous(_), Some(path)) = (&error.kind, job::path_of(error)) {
        return offer_readings(app, error, move |app, value| design::set(app, &path, value));
    }
    if let Some(link) = error.link.filter(|_| error.kind == ErrorKind::Rejectable) {
        return offer_to_reject(app, link, error.clone());
    }
    if let (ErrorKind::NoPlaceFor(column, unfed), Some(link)) = (&error.kind, error.link) {
        return offer_places(app, link, error, column, unfed);
    }
    if error.place.row.is_some() && error.link.is_some() {
        return show_row(app, error.link, &error.place, (Tone::Bad, sentence(error)));
    }
    match field_of(error) {
        _ if app.draft.broken().is_some() => app.screen = Screen::Design,
        Some(path) if job::key(&path).is_some() => design::reveal(app, &path),
        Some(path) if app.draft.get(&path).is_some() => {
            let ask = Ask::new("Not a job key", "").lines(snippet(app, error));
            let ask = ask.choice("Edit the file", files::edit);
            app.open(ask.choice("Remove it", move |app| design::remove(app, &path)).or_go_back());
        }
        _ => app.open(Reader::text("Problem", &sentence(error))),
    }
}

/// Shows each reading of some ambiguous rows with its first rows, and hands the chosen value of the
/// error's key to `choose`.
pub fn offer_readings(app: &mut App, error: &Error, choose: impl Fn(&mut App, &str) + Clone + 'static) {
    let ErrorKind::Ambiguous(choices) = &error.kind else { return };
    let mut ask = Ask::new("Two readings", error.to_string());
    let mut lines = Vec::new();
    for choice in choices {
        lines.push(Line::raw(format!("{}:", choice.meaning)));
        lines.extend(choice.rows.iter().map(|row| Line::raw(format!("  {}", fit(&printable(row), 60)))));
        let (value, choose) = (choice.value.clone(), choose.clone());
        ask = ask.choice(&choice.meaning, move |app| choose(app, &value));
    }
    app.open(ask.lines(lines).or_go_back());
}

/// For a column that the table or the workbook which it goes into does not have.
fn offer_places(app: &mut App, link: usize, error: &Error, column: &str, unfed: &[String]) {
    let mut ask = Ask::new(format!("Where does {column} go?"), error.to_string());
    for name in unfed.iter().take(OFFERED_COLUMNS) {
        let (old, new) = (column.to_owned(), name.clone());
        ask = ask.choice(format!("Into {name}"), move |app| steps::rename_last(app, link, &old, &new));
    }
    if !app.job().loads_database() {
        let cells = format!("link.{link}.cells");
        ask = ask.choice("Into one cell, picked on the grid", move |app| design::ask_for(app, &cells));
    }
    let column = column.to_owned();
    let ask = ask.choice("Leave it out", move |app| steps::drop_last(app, link, column));
    let columns = format!("link.{link}.columns");
    app.open(ask.choice("Show the link's columns", move |app| design::reveal(app, &columns)).or_go_back());
}

/// For a row or a file that stops the job, and need not.
fn offer_to_reject(app: &mut App, link: usize, error: Error) {
    let mut ask = Ask::new("Problem", sentence(&error));
    let what = if error.place.row.is_some() { "rows" } else { "files" };
    let path = job::path_of(&error).filter(|_| error.key.is_some());
    let setting = path.and_then(|path| job::key(&path).map(|key| (path, key)));
    if error.place.row.is_some() {
        ask = ask.choice("Show the row", move |app| {
            show_row(app, Some(link), &error.place, (Tone::Bad, error.to_string()))
        });
    }
    // A setting that reads it rightly is better than doing without it.
    if let Some((path, key)) = setting {
        let words = format!("Change the {}", key.name.replace('_', " "));
        ask = ask.choice(words, move |app| design::ask_for(app, &path));
    }
    let reject = move |app: &mut App| design::set(app, &format!("link.{link}.on_error"), "reject");
    app.open(ask.choice(format!("Set such {what} aside in a rejects file"), reject).or_go_back());
}

fn snippet(app: &App, error: &Error) -> Vec<Line<'static>> {
    let invalid = Invalid::new(vec![error.clone()], app.draft.text(), app.draft.file_name().as_ref());
    invalid.render(false).lines().map(|line| Line::raw(line.to_owned())).collect()
}

/// Offers what can be done about a warning: each value that settles it, its row, its setting.
fn examine(app: &mut App, warning: &Warning) {
    let link = warning.link.as_ref().and_then(|name| app.link_called(name));
    let path = warning.key.as_ref().and_then(|key| {
        let error = Error::invalid("").key(key);
        job::path_of(&link.into_iter().fold(error, Error::in_link))
    });
    let remark = (Tone::Warning, warning.to_string());
    let Some((path, key)) = path.and_then(|path| job::key(&path).map(|key| (path, key))) else {
        let column = warning
            .place
            .column
            .clone()
            .filter(|_| warning.code.asks_for_a_type() || warning.key.as_deref() == Some("type"));
        let Some((link, column)) = link.zip(column) else {
            return show_row(app, link, &warning.place, remark);
        };
        let (mut ask, place) = (Ask::new("Warning", warning.to_string()), warning.place.clone());
        for kind in warning.choices.clone() {
            let (words, column) = (format!("Read the column as {kind}"), column.clone());
            ask = ask.choice(words, move |app| design::ask_for_type(app, link, &column, Some(&kind)));
        }
        let ask =
            ask.choice("Set the column's type", move |app| design::ask_for_type(app, link, &column, None));
        return app.open(ask.choice("Show the row", move |app| show_row(app, Some(link), &place, remark)));
    };
    let mut ask = Ask::new("Warning", warning.to_string());
    for value in warning.choices.clone() {
        let meaning = design::choices(key).iter().find(|choice| choice.value == value);
        let words = meaning
            .map_or_else(|| format!("Set {} to {}", key.name, quoted(&value)), |choice| choice.help.clone());
        let path = path.clone();
        ask = ask.choice(words.trim_end_matches('.'), move |app| design::set(app, &path, &value));
    }
    if warning.place.row.is_some() {
        let place = warning.place.clone();
        ask = ask.choice("Show the row", move |app| show_row(app, link, &place, remark));
    }
    app.open(ask.choice("Go to the setting", move |app| design::reveal(app, &path)));
}
