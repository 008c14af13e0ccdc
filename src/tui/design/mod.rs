//! The Design screen: the outline of the job, a form for the selected page, and the plan beneath.

mod calculated;
mod columns;
mod edit;
mod explain;
mod fields;
mod flow;
mod layout;
mod named;
mod outline;
mod pickers;
mod query;
mod remote;
mod report;
mod splitting;
pub mod steps;
mod takes;
mod view;
mod waves;
mod words;
pub mod work_area;
mod workbook;

pub use columns::ask_for_type;
pub use edit::{ask_for, remove, set};
use fields::{Field, Role};
use layout::Page;
pub use outline::add_link;
pub use words::{choices, header_words};

use super::app::{App, Tone};
use super::keys::{Action, Context};
use super::problems;
use super::screen::{Parts, Screen};
use super::update::Input;
use super::widgets::{Cursor, Item};
use crate::job::{self, Key};

pub const SCREEN: Parts = Parts { context, offers, update, draw: view::draw, status: problems::status };

/// A page, and the link and the entry of `columns` that it is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Section {
    page: Page,
    pub link: usize,
    entry: usize,
}

impl Section {
    /// Where a key is in the job, seen from here.
    fn path_of(self, key: &Key) -> String {
        match key.path.strip_prefix("link.") {
            Some(rest) => format!(
                "link.{}.{}",
                self.link,
                rest.replace("columns.", &format!("columns.{}.", self.entry))
            ),
            None => key.path.clone(),
        }
    }

    /// `orders › Waves`.
    fn title(self, app: &App) -> String {
        let name = self.page.words().0;
        if self.page.has_link() {
            format!("{} › {name}", app.job().link_name(self.link))
        } else {
            name.to_owned()
        }
    }
}

#[derive(Default)]
pub struct State {
    pub section: Section,
    /// Whether the form has the keys, rather than the outline.
    in_form: bool,
    outline: Cursor,
    form: Cursor,
    columns: Cursor,
    /// Show the page's keys that do not apply to this job too.
    show_all: bool,
    pub typing: Option<edit::Typing>,
    /// How many times "next problem" has been asked for.
    pub problem_turn: usize,
    examples: takes::Examples,
    taken: columns::taken::Taken,
    pub steps: steps::State,
    report: report::State,
}

impl State {
    pub fn is_typing(&self) -> bool {
        self.typing.is_some() || self.steps.typing.is_some()
    }

    fn go(&mut self, section: Section) {
        if section != self.section {
            (self.section, self.form, self.show_all) = (section, Cursor::default(), false);
            self.steps = steps::State::default();
        }
    }
}

fn context(app: &App) -> Context {
    match &app.design {
        state if state.typing.is_some() => Context::Typing,
        state if !state.in_form => Context::Outline,
        state if state.section.page == Page::Steps => steps::context(app),
        state if state.section.page == Page::Columns => Context::Columns,
        _ => Context::Form,
    }
}

fn offers(app: &App, action: Action) -> bool {
    let on_a_link = app.design.section.page == Page::Source;
    match (context(app), action) {
        (_, Action::Enter | Action::Add | Action::Delete) if app.draft.broken().is_some() => false,
        (Context::Steps | Context::Step | Context::Formula, _) => steps::offers(app, action),
        (Context::Outline, Action::AddFrom | Action::MoveUp | Action::MoveDown) => {
            app.design.section.page.has_link()
        }
        (Context::Outline, Action::Delete) => on_a_link,
        (
            Context::Form,
            Action::Toggle | Action::Add | Action::Delete | Action::MoveUp | Action::MoveDown,
        ) => edit::selected(app).is_some_and(|field| edit::offers(app, &field, action)),
        _ => true,
    }
}

fn update(app: &mut App, input: &Input) -> bool {
    if app.draft.broken().is_some() {
        return false;
    }
    match (context(app), input) {
        (Context::Typing, _) => edit::type_in(app, input),
        (Context::Formula, _) => steps::update(app, input),
        (_, Input::Click("outline", ..)) => outline::update(app, input),
        (Context::Steps | Context::Step, _) | (_, Input::Click("step", ..)) => {
            steps::update(app, input) || leave(app, input)
        }
        (_, Input::Click("column", ..)) => columns::update(app, input),
        (_, Input::Click(..)) => edit::update(app, input),
        (Context::Outline, _) => outline::update(app, input),
        (Context::Columns, _) => columns::update(app, input) || leave(app, input),
        _ => edit::update(app, input) || leave(app, input),
    }
}

/// Goes from a form to what it was reached from.
fn leave(app: &mut App, input: &Input) -> bool {
    let Input::Action(Action::Back | Action::Left | Action::NextPane | Action::PreviousPane) = input else {
        return false;
    };
    match app.design.section {
        section if section.page == Page::Column => {
            app.design.go(Section { page: Page::Columns, entry: 0, ..section })
        }
        _ => app.design.in_form = false,
    }
    true
}

/// Keeps the selection on something that exists, whatever became of the job.
pub fn follow(app: &mut App) {
    let (links, section) = (&app.draft.job().links, app.design.section);
    let link = section.link.min(links.len().saturating_sub(1));
    let page = match (section.page, links.get(link)) {
        (page, None) if page.has_link() => Page::AddLink,
        (Page::Column, Some(link)) if section.entry >= link.columns.len() => Page::Columns,
        (page, _) => page,
    };
    app.design.go(Section { page, link, entry: if page == Page::Column { section.entry } else { 0 } });
    app.design.in_form &= page != Page::AddLink;
    takes::follow(app);
    columns::taken::follow(app);
    report::follow(app);
    if app.screen == Screen::Design {
        let last = fields::current(app).len().saturating_sub(1);
        app.design.form.at = app.design.form.at.min(last);
    }
}

/// Undoes or redoes a change.
pub fn retrace(app: &mut App, back: bool) {
    let words = match (app.draft.retrace(back), back) {
        (true, true) => format!("undone; {} redoes it", app.settings.keymap.key(Action::Redo)),
        (true, false) => "redone".to_owned(),
        (false, true) => "nothing to undo".to_owned(),
        (false, false) => "nothing to redo".to_owned(),
    };
    app.say(Tone::Plain, words);
}

/// Every section that has a form, but those of single columns.
fn sections(app: &App) -> Vec<Section> {
    let pages = || [Page::Source].into_iter().chain(Page::OF_A_LINK);
    let of_links =
        (0..app.job().links.len()).flat_map(|link| pages().map(move |page| Section { page, link, entry: 0 }));
    let link = app.design.section.link;
    Page::OF_THE_JOB.into_iter().map(|page| Section { page, link, entry: 0 }).chain(of_links).collect()
}

/// Every setting of this job for the palette, with its path.
pub fn settings(app: &App) -> Vec<(Item, String)> {
    let mut settings: Vec<(Item, String)> = Vec::new();
    for section in sections(app).into_iter().filter(|_| app.draft.is_open() && app.draft.broken().is_none()) {
        let title = section.title(app);
        if section.page == Page::Columns {
            settings.push((Item::new(&title, ""), format!("link.{}.columns", section.link)));
        }
        if section.page == Page::Steps {
            settings.push((Item::new(&title, ""), format!("link.{}.steps", section.link)));
        }
        for field in fields::of(app, section, true) {
            let adds = field.key.shape.of_entries().is_some() || field.path.ends_with(".highlight");
            let idle = matches!(field.role, Role::Button(..)) && !adds;
            if !idle && !settings.iter().any(|(_, path)| *path == field.path) {
                let label = match field.heading {
                    _ if !field.label.is_empty() => field.label.clone(),
                    Some(heading) if !heading.is_empty() => heading.to_owned(),
                    _ => words::label(field.key),
                };
                let item = Item::new(format!("{title} › {label}"), &field.key.path);
                settings.push((Item { alias: field.key.path.clone(), ..item }, field.path));
            }
        }
    }
    settings
}

/// Goes to the field of the key at `path`, or as near to it as there is one.
pub fn reveal(app: &mut App, path: &str) {
    app.screen = Screen::Design;
    let numbers: Vec<usize> = path.split('.').filter_map(|part| part.parse().ok()).collect();
    let mut places = sections(app);
    match (job::key(path).map(|key| key.path.as_str()), &numbers[..]) {
        (Some("link.columns"), &[link, ..]) if link < app.job().links.len() => {
            app.design.in_form = true;
            return app.design.go(Section { page: Page::Columns, link, entry: 0 });
        }
        (_, &[link, ref step @ ..])
            if path.split('.').nth(2) == Some("steps") && link < app.job().links.len() =>
        {
            return steps::reveal(app, link, step.first().copied());
        }
        (Some("link"), _) => return app.design.go(Section { page: Page::AddLink, ..app.design.section }),
        (_, &[link, column]) if link < app.job().links.len() => {
            places.push(Section { page: Page::Column, link, entry: column })
        }
        _ => {}
    }
    let matches = |field: &Field| field.path == path || field.owns(path);
    let mut tries =
        [false, true].into_iter().flat_map(|all| places.iter().map(move |&section| (section, all)));
    let found = tries.find_map(|(section, all)| {
        Some((section, all, fields::of(app, section, all).iter().position(matches)?))
    });
    if let Some((section, all, row)) = found {
        app.design.go(section);
        (app.design.in_form, app.design.show_all, app.design.form.at) = (true, all, row);
    }
}
