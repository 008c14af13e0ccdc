//! Finding a local file by typing parts of its name. A URL is taken as typed and never looked at.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use ratatui::layout::Rect;

use super::{Dialog, Flow};
use crate::parallel::Cancel;
use crate::source::as_source;
use crate::text::{counted, file_size};
use crate::tui::app::App;
use crate::tui::keys::{Action, Context};
use crate::tui::update::Input;
use crate::tui::widgets::{Canvas, Cut, Item, Picker, TextField};

/// How far below the typed folder files are looked for, and among how many entries.
const DEPTH: usize = 3;
const ENTRIES: usize = 20_000;

/// The files to offer.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Wanted {
    #[default]
    Data,
    Jobs,
    Templates,
}

impl Wanted {
    fn takes(self, name: &str) -> bool {
        let endings: &[&str] = match self {
            Wanted::Jobs => &["toml"],
            Wanted::Templates => &["xlsx", "xlsm", "xltx", "xltm"],
            Wanted::Data => &[
                "csv", "tsv", "txt", "tab", "gz", "json", "jsonl", "ndjson", "parquet", "xlsx", "xlsm",
                "xls", "xlsb", "ods", "db", "sqlite", "sqlite3",
            ],
        };
        name.rsplit_once('.').is_some_and(|(_, end)| endings.contains(&end.to_lowercase().as_str()))
    }
}

type Then = Box<dyn FnOnce(&mut App, String)>;

/// A path being chosen.
#[derive(Default)]
pub struct Browse {
    title: String,
    base: PathBuf,
    wanted: Wanted,
    picker: Picker,
    /// The typed folder, and what is in it once that has been read.
    folder: Option<String>,
    found: Option<Vec<Item>>,
    /// Enter came before the list did.
    hurried: bool,
    then: Option<Then>,
}

impl Browse {
    /// Asks for a path, relative to `base` unless the user types an absolute one.
    pub fn open(
        app: &mut App,
        title: &str,
        base: PathBuf,
        wanted: Wanted,
        text: &str,
        then: impl FnOnce(&mut App, String) + 'static,
    ) {
        let then = Some(Box::new(then) as Then);
        let mut browse = Browse { title: title.into(), base, wanted, then, ..Browse::default() };
        browse.picker.field = TextField::selected(text);
        browse.follow_text(app);
        app.open(browse);
    }

    /// The typed folder with its last slash, and the rest.
    fn parts(&self) -> (&str, &str) {
        let text = self.picker.field.text().trim();
        text.split_at(text.rfind(std::path::is_separator).map_or(0, |slash| slash + 1))
    }

    fn is_url(&self) -> bool {
        self.picker.field.text().contains(":/") && !Path::new(self.picker.field.text()).is_absolute()
    }

    /// Whether the text means something by itself, so that it is offered before the files that it matches.
    fn is_literal(&self) -> bool {
        let text = self.picker.field.text().trim();
        self.is_url() || text == "-" || text.contains(['*', '?', '{'])
    }

    fn follow_text(&mut self, app: &mut App) {
        let folder = self.parts().0.to_owned();
        if self.is_url() {
            app.stop("files");
            (self.folder, self.found) = (None, Some(Vec::new()));
        } else if self.folder.as_ref() != Some(&folder) {
            let (place, wanted) = (self.base.join(at_home(&folder)), self.wanted);
            (self.folder, self.found) = (Some(folder), None);
            app.spawn("files", move |work| {
                let found = list(&place, wanted, &work.cancel);
                work.send(|app| {
                    let Some(browse) = app.dialog::<Browse>() else { return };
                    browse.found = Some(found);
                    browse.narrow();
                    if std::mem::take(&mut browse.hurried) {
                        crate::tui::update::give(app, &Input::Action(Action::Enter));
                    }
                });
            });
        }
        self.narrow();
    }

    fn narrow(&mut self) {
        let (name, mut items) = (self.parts().1.to_owned(), self.found.clone().unwrap_or_default());
        self.picker.open_ended = true;
        if self.is_literal() {
            let glob = globset::GlobBuilder::new(&name)
                .literal_separator(true)
                .build()
                .map(|glob| glob.compile_matcher());
            items.retain(|item| {
                !item.label.contains('*') && glob.as_ref().is_ok_and(|glob| glob.is_match(&item.label))
            });
            if !items.is_empty() {
                items.insert(
                    0,
                    Item::new(format!("all {}", counted(items.len() as u64, "matching file")), ""),
                );
            }
            return self.picker.set_items(items, "");
        }
        // The path that was there before is only a place to start from.
        let before = self
            .picker
            .field
            .is_selected()
            .then(|| items.iter().position(|item| item.label == name).unwrap_or(0));
        self.picker.set_items(items, if before.is_some() { "" } else { &name });
        before.into_iter().for_each(|index| self.picker.select(index));
    }
}

impl Dialog for Browse {
    fn contexts(&self) -> &'static [Context] {
        &[Context::Picker, Context::Typing]
    }

    fn update(&mut self, app: &mut App, input: &Input) -> Flow {
        let chosen = self.picker.steer(input);
        self.hurried = chosen && self.found.is_none() && !self.is_literal();
        let selected = self.picker.selected().filter(|&index| index > 0 || !self.is_literal());
        let path = match selected.map(|index| self.picker.items()[index].label.as_str()) {
            Some("../") => parent(self.parts().0),
            Some(label) => format!("{}{label}", self.parts().0),
            None => self.picker.field.text().trim().to_owned(),
        };
        let into_folder = selected.is_some() && (path.is_empty() || path.ends_with('/'));
        match input {
            Input::Action(Action::Back) => return Flow::Close,
            _ if chosen && !into_folder && !self.hurried && !path.is_empty() => {
                if let Some(then) = self.then.take() {
                    then(app, as_source(at_home(&path)));
                }
                return Flow::Close;
            }
            _ if chosen || *input == Input::Action(Action::NextPane) => {
                self.picker.field = TextField::new(&path)
            }
            _ if self.picker.field.update(input) => {}
            _ => return Flow::Stay,
        }
        self.follow_text(app);
        Flow::Stay
    }

    fn draw(&self, _: &App, canvas: &mut Canvas, area: Rect) {
        let mut inner = canvas.popup(area, &self.title, 72, 16);
        if self.wanted == Wanted::Data {
            let note = "Also a wildcard (sales-*.csv) or a URL (s3://…, postgres://…)";
            canvas.text(inner.cut_bottom(1), note, canvas.theme.muted);
            inner.cut_bottom(1);
        }
        let empty = match &self.found {
            None => "Looking…",
            Some(_) if self.is_url() => "Nothing connects until you press enter.",
            Some(_) if self.is_literal() => "Enter uses what you typed.",
            Some(_) => "No such files here.",
        };
        self.picker.draw(canvas, inner, "type part of a name, or a path", empty);
    }
}

fn parent(folder: &str) -> String {
    let folder = folder.replace(std::path::MAIN_SEPARATOR, "/");
    match folder.trim_end_matches('/').rsplit_once('/') {
        _ if folder.is_empty() || folder.ends_with("../") || folder == "~/" => format!("{folder}../"),
        Some((above, _)) => format!("{above}/"),
        None if Path::new(&folder).has_root() => folder,
        None => String::new(),
    }
}

fn at_home(path: &str) -> String {
    let home = path
        .strip_prefix('~')
        .and_then(|rest| rest.strip_prefix(std::path::is_separator))
        .zip(dirs::home_dir());
    home.map_or_else(|| path.to_owned(), |(rest, home)| format!("{}/{rest}", home.display()))
}

/// The wanted files in and below a folder, nearest first, and then its folders.
fn list(folder: &Path, wanted: Wanted, cancel: &Cancel) -> Vec<Item> {
    let (mut files, mut folders) = (Vec::new(), Vec::new());
    let (mut waiting, mut seen) = (VecDeque::from([(String::new(), 0)]), 0);
    while let Some((prefix, depth)) = waiting.pop_front().filter(|_| seen < ENTRIES && cancel.check().is_ok())
    {
        let entries = std::fs::read_dir(folder.join(&prefix)).into_iter().flatten().flatten().take(ENTRIES);
        let mut entries: Vec<_> =
            entries.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry))).collect();
        // What jobs have written is seldom what the next one reads.
        entries.sort_by(|(a, _), (b, _)| {
            (a == "out").cmp(&(b == "out")).then_with(|| natord::compare_ignore_case(a, b))
        });
        seen += entries.len();
        let before = files.len();
        for (name, entry) in entries.iter().filter(|(name, _)| !name.starts_with(['.', '~'])) {
            let Ok(kind) = entry.file_type() else { continue };
            if kind.is_dir() || kind.is_symlink() && entry.path().is_dir() {
                folders.extend((depth == 0).then(|| Item::new(format!("{name}/"), "")));
                if depth < DEPTH && kind.is_dir() && !["target", "node_modules"].contains(&name.as_str()) {
                    waiting.push_back((format!("{prefix}{name}/"), depth + 1));
                }
            } else if wanted.takes(name) {
                let size = entry.path().metadata().map(|facts| file_size(facts.len()));
                files.push(Item::new(format!("{prefix}{name}"), size.unwrap_or_default()));
            }
        }
        if wanted == Wanted::Data {
            // Those of the folder itself are more often different tables, so they come first.
            let at = if depth == 0 { files.len() } else { before };
            let together = wildcards(&prefix, &files[before..]);
            files.splice(at..at, together);
        }
    }
    files.into_iter().chain(folders).chain([Item::new("../", "the folder above")]).collect()
}

/// A wildcard for each kind of file that a folder has several of.
fn wildcards(folder: &str, files: &[Item]) -> Vec<Item> {
    let mut counts: IndexMap<&str, u64> = IndexMap::new();
    for file in files.iter().filter(|file| as_source(file.label.clone()) == file.label) {
        let extension = file.label.rsplit('.').next().unwrap_or_default();
        *counts.entry(if extension.starts_with("xls") { "xls*" } else { extension }).or_default() += 1;
    }
    let several = counts.into_iter().filter(|&(_, count)| count > 1);
    several
        .map(|(extension, count)| {
            Item::new(
                format!("{folder}*.{extension}"),
                format!("all {} as one table", counted(count, "file")),
            )
        })
        .collect()
}
