//! What the monitor can do with a run.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::state_folder;
use crate::diagnostic::{Error, Result};
use crate::engine::EventKind;
use crate::history::{FileState, History, Record};
use crate::parallel::Cancel;
use crate::tui::app::{App, Tone, sentence};
use crate::tui::dialogs::{Ask, Reader};
use crate::tui::{files, run};

/// Does `task` with the records on a thread, and hands on its result or shows its error.
fn with_history<T: Send + 'static>(
    app: &mut App,
    slot: &'static str,
    task: impl FnOnce(&History, &Cancel) -> Result<T> + Send + 'static,
    then: impl FnOnce(&mut App, T) + Send + 'static,
) {
    let folder = state_folder(app);
    app.spawn(slot, move |work| {
        let result = History::within(&folder).and_then(|history| task(&history, &work.cancel));
        work.send(|app| match result {
            Ok(value) => then(app, value),
            Err(error) => app.complain(&error),
        });
    });
}

pub fn cancel(app: &mut App, run: &Record) {
    let id = run.id;
    let ask = Ask::new(
        format!("Cancel run {id}?"),
        format!("{} stops, and removes the files that it has not published.", run.title()),
    );
    let stop = move |app: &mut App| {
        app.monitor.pinned = Some(id);
        let said = move |app: &mut App, ()| app.say(Tone::Plain, format!("asked run {id} to stop"));
        with_history(app, "cancel", move |history, _| history.cancel(id), said);
    };
    app.open(ask.choice("Cancel the run", stop).or_go_back());
}

pub fn resume(app: &mut App, run: &Record) {
    let (id, title) = (run.id, run.title());
    let go_on = move |app: &mut App| {
        with_history(
            app,
            "resume",
            move |_, _| launch(id),
            move |app, ()| {
                app.monitor.pinned = None;
                app.say(Tone::Plain, format!("run {id} goes on as a new run"));
            },
        );
    };
    with_history(
        app,
        "resume",
        move |history, _| history.to_resume(id).map(drop),
        move |app, ()| {
            let question = format!(
                "{title} runs again as it was started, and keeps the files that it finished. It goes on if you quit."
            );
            app.open(Ask::new(format!("Resume run {id}?"), question).choice("Resume", go_on).or_go_back());
        },
    );
}

/// Resumes in a process of its own, which the terminal's signals do not reach.
fn launch(id: i64) -> Result<()> {
    let start = || {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["monitor", "--resume", &id.to_string()]);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        #[cfg(windows)]
        {
            const DETACHED_PROCESS: u32 = 8;
            std::os::windows::process::CommandExt::creation_flags(&mut command, DETACHED_PROCESS);
        }
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
    };
    let mut child = start().map_err(|error| Error::io("start", "another sheetwave", &error))?;
    std::thread::spawn(move || child.wait());
    Ok(())
}

pub fn verify(app: &mut App, run: Record) {
    app.say(Tone::Plain, format!("reading the files of run {} back…", run.id));
    with_history(
        app,
        "verify",
        move |history, cancel| history.verify(&run, cancel),
        |app, found| {
            app.say(
                if found.ok { Tone::Good } else { Tone::Bad },
                format!("run {}: {}", found.run.id, found.verdict()),
            );
            let faulty = found.files.iter().filter(|file| file.state != FileState::Intact);
            let text: String = faulty.map(|file| format!("✗ {}: {}\n", file.path, file.message)).collect();
            if !found.ok {
                app.open(Reader::text(format!("The files of run {}", found.run.id), &text));
            }
        },
    );
}

pub fn open_job(app: &mut App, record: &Record) {
    if run::is_running(app) {
        return app.say(Tone::Warning, "wait for this designer's run, or cancel it");
    }
    app.monitor.pinned = Some(record.id);
    files::unless_unsaved(app, |app| {
        let Some(file) = app.monitor.selected().map(|run| PathBuf::from(&run.file)) else { return };
        let folder = app.folder.clone();
        files::open_with(app, move || match file.is_file() {
            true => files::read(&folder, &[file]),
            false => Err(Error::failed(format!("there is no job file {}", file.display()))
                .hint("`convert` keeps one only with --save-job")),
        });
    });
}

pub fn list_problems(app: &mut App) {
    let Some(shown) = app.monitor.shown() else { return };
    let mut lines: Vec<_> = shown.run.error.iter().map(|error| format!("✗ {}", sentence(error))).collect();
    match &shown.details.plan {
        Some(plan) => {
            lines.extend(plan.warnings.iter().map(|warning| format!("! {warning}")));
            lines.extend(plan.rejects.iter().map(|reject| format!("− {}: {}", reject.place, reject.reason)));
            lines.extend(plan.rejects_file.iter().map(|file| format!("All rejects are in {file}")));
        }
        None => {
            let events = shown.details.snapshot.events.iter();
            let warnings =
                events.filter(|event| matches!(event.event, EventKind::Warning | EventKind::Reject));
            lines.extend(warnings.map(|event| format!("! {}", event.message)));
        }
    }
    match lines.is_empty() {
        true => app.say(Tone::Good, "no error, warnings or rejects"),
        false => app.open(Reader::text(format!("The problems of run {}", shown.run.id), &lines.join("\n"))),
    }
}
