//! What a user has chosen, and the jobs they opened lately.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use terminal_colorsaurus::{QueryOptions, ThemeMode, theme_mode};

use super::disk::write_whole;
use super::keymap::Keymap;
use super::theme::{Depth, Theme};
use crate::diagnostic::{Error, Result};
use crate::job::Many;
use crate::store;
use crate::text::did_you_mean;

const VERSION: u32 = 1;
const SETTINGS_FILE: &str = "designer.toml";
const RECENT_FILE: &str = "recent-jobs.json";
const RECENT_KEPT: usize = 20;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Chosen {
    version: Option<u32>,
    theme: Option<String>,
    keys: BTreeMap<String, Many<String>>,
}

#[derive(Serialize, Deserialize)]
struct Recent {
    version: u32,
    jobs: Vec<PathBuf>,
}

/// The folders that settings and recent jobs are kept in.
#[derive(Clone, Debug, Default)]
pub struct Folders {
    pub config: PathBuf,
    pub state: PathBuf,
}

/// A user's keys, themes and recent jobs.
#[derive(Default)]
pub struct Settings {
    pub folders: Folders,
    pub keymap: Keymap,
    pub themes: Vec<Theme>,
    /// The index of the theme in use.
    pub theme: usize,
    pub recent: Vec<PathBuf>,
    /// Whether runs leave a record in the user's state folder.
    pub records_runs: bool,
    /// What was wrong with the user's files. The designer starts all the same.
    pub faults: Vec<Error>,
}

impl Settings {
    /// The settings of this user on this terminal.
    pub fn detect() -> Settings {
        let config = std::env::var_os("SHEETWAVE_CONFIG").map(PathBuf::from);
        let config = config.unwrap_or_else(|| dirs::config_dir().unwrap_or_default().join("sheetwave"));
        let depth = Depth::detect();
        let settings =
            Settings::load(Folders { config, state: store::state_folder() }, depth, || match depth {
                Depth::Plain | Depth::Named => "16-colour",
                _ if terminal_is_light() => "light",
                _ => "dark",
            });
        Settings { records_runs: true, ..settings }
    }

    /// Reads the settings in `folders`. `fitting` names the theme for a user who has chosen none.
    pub fn load(folders: Folders, depth: Depth, fitting: impl FnOnce() -> &'static str) -> Settings {
        let mut settings = Settings { themes: Theme::built_in(depth), ..Settings::default() };
        let chosen = settings.or_default(read_chosen(&folders.config.join(SETTINGS_FILE)));
        settings.keymap = settings.or_default(Keymap::remapped(&chosen.keys));
        settings.add_themes(&folders.config.join("themes"), depth);
        let names: Vec<&str> = settings.themes.iter().map(|theme| theme.name.as_str()).collect();
        let name = chosen.theme.unwrap_or_else(|| fitting().to_owned());
        let unknown =
            || Error::invalid(format!("there is no theme called {name}")).hint(did_you_mean(&name, &names));
        let found = names.iter().position(|&known| known == name).ok_or_else(unknown);
        settings.theme = settings.or_default(found);
        settings.recent = folders.recent();
        Settings { folders, ..settings }
    }

    pub fn theme(&self) -> &Theme {
        &self.themes[self.theme]
    }

    fn add_themes(&mut self, folder: &Path, depth: Depth) {
        let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut files: Vec<_> =
            files.filter(|file| file.extension().is_some_and(|end| end == "toml")).collect();
        files.sort();
        for file in files {
            let name = file.file_stem().unwrap_or_default().to_string_lossy();
            let text = fs::read_to_string(&file).map_err(|error| Error::io("read", file.display(), &error));
            match text.and_then(|text| Theme::parse(&name, &text, depth)) {
                Ok(theme) => {
                    self.themes.retain(|known| known.name != theme.name);
                    self.themes.push(theme);
                }
                Err(error) => self.faults.push(error),
            }
        }
    }

    fn or_default<T: Default>(&mut self, result: Result<T>) -> T {
        result.map_err(|error| self.faults.push(error)).unwrap_or_default()
    }
}

fn terminal_is_light() -> bool {
    let mut options = QueryOptions::default();
    // Terminals that cannot answer say so at once; this is for a slow connection.
    options.timeout = Duration::from_millis(500);
    theme_mode(options).is_ok_and(|mode| mode == ThemeMode::Light)
}

fn read_optional(file: &Path) -> Result<String> {
    match fs::read_to_string(file) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(String::new()),
        read => read.map_err(|error| Error::io("read", file.display(), &error)),
    }
}

fn read_chosen(file: &Path) -> Result<Chosen> {
    let fault = |reason: &str| Error::invalid(format!("{}: {reason}", file.display()));
    let chosen: Chosen = toml::from_str(&read_optional(file)?).map_err(|error| fault(error.message()))?;
    match chosen.version {
        None | Some(VERSION) => Ok(chosen),
        Some(version) => Err(fault(&format!("version {version} is not known; write version = {VERSION}"))),
    }
}

impl Folders {
    /// Writes the choice of theme into the settings file, keeping all else in it.
    pub fn keep_theme(&self, name: &str) -> Result<()> {
        let file = self.config.join(SETTINGS_FILE);
        let parsed = read_optional(&file)?.parse::<toml_edit::DocumentMut>();
        let mut document =
            parsed.map_err(|error| Error::invalid(format!("{}: {}", file.display(), error.message())))?;
        document.entry("version").or_insert(toml_edit::value(i64::from(VERSION)));
        document["theme"] = toml_edit::value(name);
        write_whole(&file, document.to_string().as_bytes())
    }

    /// The recent jobs that still exist, newest first.
    fn recent(&self) -> Vec<PathBuf> {
        let stored = fs::read(self.state.join(RECENT_FILE)).ok();
        let recent = stored.and_then(|bytes| serde_json::from_slice::<Recent>(&bytes).ok());
        let jobs = recent.filter(|recent| recent.version == VERSION).map(|recent| recent.jobs);
        jobs.into_iter().flatten().filter(|job| job.is_file()).collect()
    }

    /// Puts a job first among the recent ones, and gives them all.
    pub fn remember(&self, job: &Path) -> Vec<PathBuf> {
        let older = self.recent().into_iter().filter(|known| known != job);
        let recent = Recent {
            version: VERSION,
            jobs: [job.to_owned()].into_iter().chain(older).take(RECENT_KEPT).collect(),
        };
        if let (Ok(()), Ok(bytes)) = (store::create_private(&self.state), serde_json::to_vec(&recent)) {
            // The list is a convenience: a state folder that cannot be written must not get in the way.
            let _ = write_whole(&self.state.join(RECENT_FILE), &bytes);
        }
        recent.jobs
    }
}
