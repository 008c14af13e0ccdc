//! The job's file: opening, saving, following outside changes, and never losing unsaved work.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::app::{App, Tone};
use super::dialogs::{Ask, Prompt};
use super::disk::{unused, write_whole};
use super::draft::Draft;
use super::effect::Effect;
use super::keys::Action;
use super::screen::Screen;
use super::{design, new_job, preview, problems, run};
use crate::diagnostic::{Error, Result};
use crate::job;

/// The slot of the thread that watches the job's file. It runs for as long as the job is open.
pub const WATCH: &str = "watch";
const SAVE: &str = "save";

/// What to do once a save has succeeded.
type Then = fn(&mut App);

/// Opens what the command line names, before the first frame.
pub fn begin(app: &mut App, paths: &[PathBuf]) -> Result<()> {
    if !paths.is_empty() {
        let draft = read(&app.folder, paths)?;
        adopt(app, draft);
    }
    Ok(())
}

/// Opens a job file, or makes a job of a data file.
pub fn open(app: &mut App, path: PathBuf) {
    let folder = app.folder.clone();
    open_with(app, move || read(&folder, &[path]));
}

/// Opens the job that `find` gives on a thread.
pub fn open_with(app: &mut App, find: impl FnOnce() -> Result<Draft> + Send + 'static) {
    app.spawn("open", |work| {
        let found = find();
        work.send(|app| match found {
            Ok(draft) => adopt(app, draft),
            Err(error) => app.complain(&error),
        });
    });
}

/// Reads a job file, or makes a job of data files. A job file that is not there is a new, empty job.
pub fn read(folder: &Path, paths: &[PathBuf]) -> Result<Draft> {
    let is_job = |path: &PathBuf| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml"));
    match paths {
        [path] if is_job(path) => {
            let file: PathBuf = folder.join(path).components().collect();
            Ok(match read_text(&file)? {
                Some(text) => Draft::stored(file, text),
                None => Draft::fresh(file.clone(), new_job::blank(&file), true),
            })
        }
        _ if paths.iter().any(is_job) => {
            Err(Error::invalid("the designer opens one job, or some data files"))
        }
        _ => new_job::from_data(folder, paths),
    }
}

fn read_text(file: &Path) -> Result<Option<String>> {
    file.exists()
        .then(|| job::read_text(file))
        .transpose()
        .map_err(|mut invalid| invalid.problems.remove(0).error)
}

fn adopt(app: &mut App, draft: Draft) {
    let from_data = draft.on_disk.is_none() && !draft.job().links.is_empty();
    app.draft = draft;
    preview::forget(app);
    ["rows", "takes", "tables"].into_iter().for_each(|slot| app.stop(slot));
    (app.design, app.data, app.plan, app.run) = Default::default();
    app.screen = if from_data { Screen::Data } else { Screen::Design };
    if from_data && app.draft.problems().is_empty() {
        let (keys, path) = (&app.settings.keymap, &app.job().output.path);
        let (run, design) = (keys.key(Action::Run), keys.key(Action::Design));
        app.say(Tone::Good, format!("press {design} to shape this new job, or {run} to write {path}"));
    }
    if let Some(link) = (0..app.job().links.len()).find(|&link| from_data && app.job().is_query(link)) {
        design::ask_for(app, &format!("link.{link}.query"));
    } else if (from_data || app.draft.on_disk.is_some()) && !app.draft.problems().is_empty() {
        problems::next(app);
    }
    watch(app);
}

/// Notes the job as a recent one, then looks once a second for changes by other programs.
fn watch(app: &mut App) {
    watch_from(app, app.draft.on_disk.clone());
}

fn watch_from(app: &mut App, known: Option<String>) {
    let (file, folders) = (app.draft.file.clone(), app.settings.folders.clone());
    let Some(mut known) = known.filter(|_| app.draft.on_disk.is_some()) else { return app.stop(WATCH) };
    let remembered = file.clone();
    app.spawn("recent", move |work| {
        let recent = folders.remember(&remembered);
        work.send(|app| app.settings.recent = recent);
    });
    app.spawn(WATCH, move |work| {
        while work.cancel.check().is_ok() {
            std::thread::sleep(Duration::from_secs(1));
            // An empty file is most likely one that an editor is halfway through saving.
            if let Some(text) =
                read_text(&file).ok().flatten().filter(|text| *text != known && !text.is_empty())
            {
                known.clone_from(&text);
                work.send(|app| changed_outside(app, text));
            }
        }
    });
}

fn changed_outside(app: &mut App, text: String) {
    let name = app.draft.file_name();
    if app.draft.is_changed() || app.design.is_typing() || !app.dialogs.is_empty() {
        let question =
            format!("Another program changed {name}. If you load it, undo brings your version back.");
        let ask = Ask::new("The file changed", question).choice("Load the file", |app| reload(app, text));
        app.open(ask.choice("Keep my version", |_| {}));
    } else {
        reload(app, text);
        app.say(Tone::Good, format!("reloaded {name}, which another program changed"));
    }
}

fn reload(app: &mut App, text: String) {
    // Dialogs and fields refer to links and columns that may be gone.
    app.dialogs.clear();
    app.design.typing = None;
    app.design.steps.typing = None;
    app.draft.drop_trial();
    app.draft.on_disk = Some(text.clone());
    app.draft.replace(text);
    watch(app);
}

/// Saves the job, first asking for a name if it has none.
pub fn save(app: &mut App, then: Then) {
    match app.draft.is_named {
        true => write(app, app.draft.file.clone(), false, then),
        false => save_as(app, then),
    }
}

/// Saves the job under a name that the user gives. It stays in its folder, which its paths start from.
pub fn save_as(app: &mut App, then: Then) {
    let (name, folder) = (app.draft.file_name(), app.job().folder().to_owned());
    let note = "A name for the job file. It goes in the folder that its paths start from.";
    app.open(Prompt::new("Save as", note, &name, move |app, name| {
        if name.is_empty() || name.contains(['/', '\\']) {
            return Err(Error::invalid("give a file name, without a folder"));
        }
        write(app, folder.join(format!("{}.toml", name.trim_end_matches(".toml"))), false, then);
        Ok(())
    }));
}

fn write(app: &mut App, file: PathBuf, overwrite: bool, then: Then) {
    if app.is_busy(SAVE) && !overwrite {
        return app.say(Tone::Plain, "still saving");
    }
    let text = app.draft.text().to_owned();
    let expected = app.draft.on_disk.clone().filter(|_| file == app.draft.file);
    app.stop(WATCH);
    app.spawn(SAVE, move |work| {
        let found = read_text(&file).ok().flatten();
        let foreign = !overwrite && file.exists() && (found.is_none() || found != expected);
        let written = if foreign { Ok(()) } else { write_whole(&file, text.as_bytes()) };
        work.send(move |app| {
            watch_from(app, if file == app.draft.file { found } else { app.draft.on_disk.clone() });
            match written {
                Ok(()) if foreign => ask_to_overwrite(app, file, then),
                Ok(()) => {
                    app.draft.saved(file, text);
                    app.say(Tone::Good, format!("saved {}", app.draft.file_name()));
                    watch(app);
                    then(app);
                }
                Err(error) => app.complain(&error),
            }
            app.quitting &= !app.draft.is_changed();
        });
    });
}

fn ask_to_overwrite(app: &mut App, file: PathBuf, then: Then) {
    let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let ask = Ask::new("Overwrite?", format!("{name} holds something that this job did not save."));
    let ask = ask.choice("Save under another name", move |app| save_as(app, then));
    app.open(ask.choice("Overwrite it", move |app| write(app, file, true, then)));
}

/// Opens the user's editor on the job's file or, while that is not up to date, on a copy.
pub fn edit(app: &mut App) {
    let file = (app.draft.on_disk.is_some() && !app.draft.is_changed()).then(|| app.draft.file.clone());
    app.effects.push(Effect::Editor { file, text: app.draft.text().to_owned() });
}

/// Takes what the editor left.
pub fn edited(app: &mut App, text: Result<String>, in_place: bool) {
    match text {
        Ok(text) if in_place => reload(app, text),
        Ok(text) => app.draft.replace(text),
        Err(error) => app.complain(&error),
    }
}

/// Does `then`, once the user has said what becomes of unsaved changes.
pub fn unless_unsaved(app: &mut App, then: Then) {
    if !app.draft.is_changed() {
        return then(app);
    }
    let ask =
        Ask::new("Unsaved changes", format!("{} has changes that are not saved.", app.draft.file_name()));
    app.open(ask.choice("Save them", move |app| save(app, then)).choice("Discard them", then).or_go_back());
}

/// Quits, asking first if that would stop a run or lose changes.
pub fn quit(app: &mut App) {
    fn close(app: &mut App) {
        unless_unsaved(app, |app| {
            app.interrupt(run::SLOT);
            app.quitting = true;
        });
    }
    if !run::is_running(app) {
        return close(app);
    }
    let ask = Ask::new("Still running", "Quitting cancels the run.").or_go_back();
    app.open(ask.choice("Cancel the run and quit", close));
}

/// Whether the user has quit and nothing is still being written.
pub fn may_close(app: &App) -> bool {
    app.quitting && ![SAVE, run::SLOT, "recent", "theme"].iter().any(|slot| app.is_busy(slot))
}

/// Keeps unsaved changes beside the job when there is no chance to ask, and says where.
pub fn rescue(app: &App) -> Option<String> {
    app.draft.is_changed().then(|| {
        let file = unused(app.job().folder(), &format!("{}-unsaved", app.job().resolve().name()), "toml");
        match write_whole(&file, app.draft.text().as_bytes()) {
            Ok(()) => {
                app.settings.folders.remember(&file);
                format!("your unsaved changes are in {}", file.display())
            }
            Err(error) => format!("your unsaved changes could not be kept: {error}"),
        }
    })
}
