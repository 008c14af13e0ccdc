//! The start screen: a new job, recent jobs and the samples.

use std::path::{Path, PathBuf};

use ratatui::layout::Rect;
use ratatui::text::Span;

use super::app::{App, Notice, Tone};
use super::dialogs::{Ask, Browse, Wanted};
use super::keys::{Action, Context};
use super::screen::Parts;
use super::update::Input;
use super::widgets::{Canvas, Cursor, Cut, Spot, width};
use super::{files, samples};

const RECENT_SHOWN: usize = 5;

pub const SCREEN: Parts = Parts { context: |_| Context::Start, offers: |_, _| true, update, draw, status };

#[derive(Default)]
pub struct State {
    cursor: Cursor,
}

enum Choice {
    New,
    Open,
    Recent(PathBuf),
    Sample(&'static str),
}

struct Entry {
    heading: &'static str,
    choice: Choice,
    label: String,
    detail: String,
}

fn entries(app: &App) -> Vec<Entry> {
    let entry = |heading, choice, label: &str, detail: &str| Entry {
        heading,
        choice,
        label: label.into(),
        detail: detail.into(),
    };
    let mut entries = vec![
        entry("Start", Choice::New, "New job", "from CSV, Excel, JSON, Parquet or a database"),
        entry("Start", Choice::Open, "Open a job", "a .toml file"),
    ];
    entries.extend(app.settings.recent.iter().take(RECENT_SHOWN).map(|file| {
        let folder = file.parent().unwrap_or(Path::new(""));
        let folder = folder.strip_prefix(&app.folder).unwrap_or(folder).to_string_lossy();
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        entry(
            "Recent",
            Choice::Recent(file.clone()),
            &name,
            if folder.is_empty() { "this folder" } else { &folder },
        )
    }));
    entries.extend(samples::list().map(|(name, about)| entry("Samples", Choice::Sample(name), name, about)));
    entries
}

fn update(app: &mut App, input: &Input) -> bool {
    match *input {
        Input::Click("start", row, _) => app.start.cursor.at = row,
        Input::Action(Action::Enter) => {}
        Input::Action(action) => {
            let length = entries(app).len();
            return app.start.cursor.step(action, length);
        }
        _ => return false,
    }
    files::unless_unsaved(app, choose);
    true
}

fn choose(app: &mut App) {
    let Some(entry) = entries(app).into_iter().nth(app.start.cursor.at) else { return };
    let folder = app.folder.clone();
    let open = |app: &mut App, path: String| files::open(app, path.into());
    match entry.choice {
        Choice::New => Browse::open(app, "New job: what should it read?", folder, Wanted::Data, "", open),
        Choice::Open => Browse::open(app, "Open a job", folder, Wanted::Jobs, "", open),
        Choice::Recent(file) => files::open(app, file),
        Choice::Sample(name) => {
            let question = format!(
                "The samples and their data go into {}/ in the current folder. Files that are there already are kept.",
                samples::FOLDER
            );
            let unpack = move || files::read(&folder, &[samples::unpack(&folder, name)?]);
            let ask = Ask::new(name, question).choice("Unpack and open", |app| files::open_with(app, unpack));
            app.open(ask.or_go_back());
        }
    }
}

/// A sample's description, which its row may be too short for.
fn status(app: &App) -> Notice {
    let sample = entries(app)
        .into_iter()
        .nth(app.start.cursor.at)
        .filter(|entry| matches!(entry.choice, Choice::Sample(_)));
    (Tone::Plain, sample.map(|entry| entry.detail).unwrap_or_default())
}

fn draw(app: &App, canvas: &mut Canvas, mut area: Rect) {
    let theme = canvas.theme;
    let entries = entries(app);
    area.cut_left(area.width.saturating_sub(96) / 2 + 2);
    let mut area = area.cut_left(area.width.saturating_sub(2).min(92));
    area.cut_top(usize::from(area.height).saturating_sub(entries.len() + 10) / 3);
    let mut title: Vec<Span> = (1..=3)
        .map(|wave| theme.wave(wave))
        .map(|(glyph, style)| Span::styled(glyph.repeat(2), style))
        .collect();
    title.push(Span::styled(" sheetwave", theme.strong));
    title.push(Span::styled(concat!(" ", env!("CARGO_PKG_VERSION")), theme.muted));
    canvas.line(area.cut_top(1), title);
    canvas.text(area.cut_top(1), "Tables into and out of Excel. The preview is the run.", theme.muted);

    let starts_group = |index: usize| index == 0 || entries[index - 1].heading != entries[index].heading;
    let cursor = &app.start.cursor;
    let rows = |index| if starts_group(index) { 3 } else { 1 };
    // The last row is kept for the number of entries below.
    let window = cursor.window_at(cursor.at, entries.len(), area.height.saturating_sub(1).into(), rows);
    let labels = entries.iter().map(|entry| width(&entry.label)).max().unwrap_or(0).min(28);
    for index in window.clone() {
        if starts_group(index) {
            area.cut_top(1);
            canvas.text(area.cut_top(1), entries[index].heading, theme.accent.bold());
        }
        let mut row = canvas.list_row(&mut area, Spot::Cell("start", index, 0), index == cursor.at, true);
        canvas.line(row.cut_left(labels), entries[index].label.as_str());
        row.cut_left(2u16);
        canvas.text(row, &entries[index].detail, theme.muted);
    }
    if window.end < entries.len() {
        let below = Rect { height: 1, ..area };
        canvas.text(below, &format!("  ↓ {} more", entries.len() - window.end), theme.muted);
    }
}
