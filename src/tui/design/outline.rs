//! The outline: the job's links and pages.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::layout::Page;
use super::{Role, Section, edit, fields};
use crate::job::Job;
use crate::text::{grouped, listed};
use crate::tui::app::{App, Tone};
use crate::tui::dialogs::{Browse, Wanted};
use crate::tui::keys::Action;
use crate::tui::plan::{file_name, has_sheets};
use crate::tui::screen::Screen;
use crate::tui::secrets::{refuse_secret, shown};
use crate::tui::update::Input;
use crate::tui::widgets::{Canvas, Cut, Spot};
use crate::tui::{new_job, problems};

/// The rows, with the selected link's pages under it, and the index of the selected one.
fn rows(app: &App) -> (Vec<Section>, usize) {
    let now = app.design.section;
    let mut rows = Vec::new();
    for link in 0..app.job().links.len() {
        let open = now.page.has_link() && now.link == link;
        let pages = [Page::Source].into_iter().chain(Page::OF_A_LINK.into_iter().filter(|_| open));
        rows.extend(pages.map(|page| Section { page, link, entry: 0 }));
    }
    rows.extend([Page::AddLink].into_iter().chain(Page::OF_THE_JOB).map(|page| Section {
        page,
        entry: 0,
        ..now
    }));
    let is_about_files =
        |page| matches!(page, Page::Report | Page::Folders | Page::Template | Page::Properties);
    if app.job().loads_database() {
        rows.retain(|row| !is_about_files(row.page) || row.page == now.page);
    }
    let page = if now.page == Page::Column { Page::Columns } else { now.page };
    let at = rows.iter().position(|row| row.page == page && row.link == now.link).unwrap_or(0);
    (rows, at)
}

pub fn update(app: &mut App, input: &Input) -> bool {
    let (rows, at) = rows(app);
    let Section { page, link, .. } = app.design.section;
    app.design.outline.at = at;
    match *input {
        Input::Click(_, row, _) if row < rows.len() => {
            app.design.in_form = false;
            app.design.go(rows[row]);
            if rows[row].page == Page::AddLink {
                add_link(app);
            }
        }
        Input::Action(Action::Add) => add_link(app),
        Input::Action(Action::AddFrom) => add_link_from(app, link),
        Input::Action(Action::Enter) if page == Page::AddLink => add_link(app),
        Input::Action(Action::Enter | Action::Right | Action::NextPane | Action::PreviousPane) => {
            enter_form(app)
        }
        Input::Action(Action::Left) if page.has_link() => {
            app.design.go(Section { page: Page::Source, link, entry: 0 })
        }
        Input::Action(Action::Delete) => {
            let name = app.job().link_name(link);
            edit::remove(app, &format!("link.{link}"));
            app.say(
                Tone::Plain,
                format!("deleted {name}; {} brings it back", app.settings.keymap.key(Action::Undo)),
            );
        }
        Input::Action(action @ (Action::MoveUp | Action::MoveDown)) => {
            if let Some(to) = edit::neighbour(link, action, app.job().links.len()) {
                edit::alter(app, |document| document.move_entry("link", link, to));
                app.design.section.link = to;
            }
        }
        Input::Action(action) if app.design.outline.step(action, rows.len()) => {
            app.design.go(rows[app.design.outline.at])
        }
        _ => return false,
    }
    true
}

/// Among wave modes, the cursor starts on the one in use.
fn enter_form(app: &mut App) {
    app.design.in_form = true;
    let chosen = fields::current(app)
        .iter()
        .position(|field| matches!(field.role, Role::Mode(mode) if mode == fields::wave_mode(app, field)));
    app.design.form.at = chosen.unwrap_or(app.design.form.at);
}

/// Asks for a source, and adds a link that reads it into a sheet named after it.
pub fn add_link(app: &mut App) {
    let folder = app.job().folder().to_owned();
    Browse::open(app, "Add a link: what should it read?", folder, Wanted::Data, "", |app, source| {
        let link = app.job().links.len();
        let (name, sheet) = new_job::names_for(app.job(), &source);
        let has_sheets = has_sheets(app.job());
        let added = edit::change(app, |document| {
            refuse_secret(&source)?;
            document.add_link(&source);
            document.set(&format!("link.{link}.name"), &name.unwrap_or_default())?;
            document.set(&format!("link.{link}.sheet"), if has_sheets { &sheet } else { "" })
        });
        if added {
            app.screen = Screen::Design;
            app.design.go(Section { page: Page::Source, link, entry: 0 });
            app.design.in_form = false;
            if app.job().is_query(link) {
                edit::ask_for(app, &format!("link.{link}.query"));
            }
        }
    });
}

/// Adds a link that takes another's rows, as for a summary, and goes to its steps.
pub fn add_link_from(app: &mut App, other: usize) {
    let (job, from) = (app.job(), app.job().link_name(other));
    let (link, has_sheets) = (job.links.len(), has_sheets(job));
    let (_, name) = new_job::names_for(job, "summary");
    let added = edit::change(app, |document| {
        document.set_text(&format!("link.{link}.name"), &name)?;
        document.set_text(&format!("link.{link}.from"), &from)?;
        // A text file holds one table, which is now the new one.
        match has_sheets {
            true => document.set_text(&format!("link.{link}.sheet"), &name),
            false => document.set(&format!("link.{other}.write"), "false"),
        }
    });
    if added {
        super::steps::reveal(app, link, None);
    }
}

pub fn draw(app: &App, canvas: &mut Canvas, area: Rect) {
    let focused = !app.design.in_form;
    let mut inner = canvas.panel(area, "Job", focused);
    let whole = inner;
    let (rows, at) = rows(app);
    let starts_job = |index: usize| rows[index].page == Page::OF_THE_JOB[0];
    let roomy = rows.len() < usize::from(inner.height);
    let height = |index| 1 + usize::from(roomy && starts_job(index));
    let window = app.design.outline.window_at(at, rows.len(), inner.height.into(), height);
    if window.end < rows.len() {
        canvas.footnote(whole, "↓ more");
    }
    for index in window {
        inner.cut_top(height(index) - 1);
        let row = canvas.list_row(&mut inner, Spot::Cell("outline", index, 0), index == at, focused);
        canvas.line(row, line(app, rows[index]));
    }
}

fn line(app: &App, section: Section) -> Line<'static> {
    let (theme, job) = (app.settings.theme(), app.job());
    let faults: Vec<String> = problems::all(app).filter_map(problems::field_of).collect();
    let under = |prefix: String| faults.iter().any(|path| path.starts_with(&prefix));
    let faulty = match section.page {
        _ if faults.is_empty() => false,
        Page::Source => under(format!("link.{}.", section.link)),
        Page::Steps => under(format!("link.{}.steps", section.link)),
        Page::Columns => under(format!("link.{}.columns", section.link)),
        _ => fields::of(app, section, true).iter().any(|field| faults.iter().any(|path| field.owns(path))),
    };
    let cross = Span::styled(if faulty { " ✗" } else { "" }, theme.error);
    let name = section.page.words().0;
    match section.page {
        Page::Source => {
            let (mark, style) = if faulty { Tone::Bad } else { Tone::Good }.look(theme);
            let target = Span::styled(format!(" → {}", super::flow::target(job, section.link)), theme.muted);
            vec![
                Span::styled(format!("{mark} "), style),
                Span::styled(job.link_name(section.link), theme.strong),
                target,
            ]
        }
        Page::AddLink => vec![Span::styled("+ add a link", theme.muted)],
        page => {
            let selected = section.page == app.design.section.page && app.design.in_form;
            let name = Span::styled(name, if selected { theme.accent } else { Default::default() });
            let indent = if page.has_link() { "    " } else { "" };
            vec![
                indent.into(),
                name,
                cross,
                Span::styled(format!("  {}", gist(job, section).unwrap_or_default()), theme.muted),
            ]
        }
    }
    .into()
}

/// What has been set on a page, in a word or two.
fn gist(job: &Job, section: Section) -> Option<String> {
    let (output, link) = (&job.output, job.links.get(section.link));
    match section.page {
        Page::Steps => Some(link?.steps.len()).filter(|&count| count > 0).map(|count| count.to_string()),
        Page::Waves => {
            link?.waves.as_ref().and_then(|waves| waves.count.map(grouped).or(waves.column.clone()))
        }
        Page::Output => Some(file_name(&shown(&output.path)).to_owned()),
        Page::Folders => {
            output.partition_by.first().map(|_| format!("by {}", output.partition_by.join(", ")))
        }
        Page::Template => output.template.as_ref().map(|path| file_name(&shown(path)).to_owned()),
        Page::Params => Some(listed(job.params.keys())),
        _ => None,
    }
}
