//! The event loop on a real terminal. It sleeps until something happens.

use std::io::{self, BufWriter, IsTerminal, Write, stdout};
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded, select, unbounded};
use crossterm::event::{self, Event, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEventKind};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;

use super::app::App;
use super::effect::Effect;
use super::keys::Action;
use super::settings::Settings;
use super::terminal::{self, Takeover};
use super::update::{Input, Message, follow, update};
use super::view::{self, Drawn};
use super::widgets::Spot;
use super::{files, paste, run};
use crate::diagnostic::{Error, Result};
use crate::text::printable;

/// Runs the designer until it is closed. `begin` puts it on its first screen.
pub fn launch(begin: impl FnOnce(&mut App) -> Result<()>) -> Result<()> {
    if !stdout().is_terminal() || std::env::var("TERM").is_ok_and(|name| name == "dumb") {
        let hint = "use `sheetwave plan JOB` to preview a job, or `sheetwave run JOB` to run it";
        return Err(Error::invalid("the designer needs a terminal").hint(hint));
    }
    let folder = std::env::current_dir().map_err(|error| Error::io("find", "the current folder", &error))?;
    let signals = signals().map_err(|error| Error::io("listen for", "signals", &error))?;
    let mut app = App::new(folder, Settings::detect());
    begin(&mut app)?;
    follow(&mut app);
    let messages = unbounded();
    let ended = catch_unwind(AssertUnwindSafe(|| event_loop(&mut app, &messages, &signals)));
    if matches!(ended, Ok(Ok(()))) {
        return Ok(());
    }
    if let Some(note) = files::rescue(&app) {
        // The terminal may be gone.
        let _ = writeln!(io::stderr(), "{}", printable(&note));
    }
    wind_down(&app, &messages.1);
    Err(match ended.unwrap_or_else(|panic| resume_unwind(panic)) {
        // A terminal that has closed is a request to stop, even if a failed write showed it first.
        Err(error) if error.kind() != io::ErrorKind::Interrupted && stdout().is_terminal() => {
            Error::io("use", "the terminal", &error)
        }
        _ => Error::cancelled(),
    })
}

/// Cancels a run and lets it clear up after itself.
fn wind_down(app: &App, messages: &Receiver<Message>) {
    if app.is_busy(run::SLOT) {
        app.interrupt(run::SLOT);
        while let Ok(message) = messages.recv_timeout(Duration::from_secs(10)) {
            if matches!(message, Message::Finished { slot: run::SLOT, .. }) {
                break;
            }
        }
    }
}

fn event_loop(
    app: &mut App,
    (sender, messages): &(Sender<Message>, Receiver<Message>),
    signals: &Receiver<()>,
) -> io::Result<()> {
    let takeover = Takeover::begin()?;
    let backend = CrosstermBackend::new(BufWriter::with_capacity(1 << 16, stdout()));
    // Dropping it panics if the terminal has closed, and only shows the cursor, as `takeover` does.
    let mut screen = ManuallyDrop::new(Terminal::new(backend)?);
    let (read_on, events) = keyboard();
    let (mut drawn, mut reading) = (Drawn::default(), false);
    loop {
        while !app.effects.is_empty() {
            for effect in std::mem::take(&mut app.effects) {
                if perform(effect, app, sender, &takeover)? {
                    let area = screen.size()?.into();
                    screen.resize(area)?;
                }
            }
        }
        if files::may_close(app) {
            return Ok(());
        }
        screen.draw(|frame| {
            drawn = view::draw(app, frame.buffer_mut());
            drawn.caret.inspect(|&caret| frame.set_cursor_position(caret));
        })?;
        if !std::mem::replace(&mut reading, true) {
            let _ = read_on.send(());
        }
        select! {
            recv(events) -> batch => {
                reading = false;
                let batch = batch.map_err(io::Error::other)??;
                batch.into_iter().flat_map(|event| translate(event, &drawn)).for_each(|message| update(app, message));
            }
            recv(messages) -> first => {
                first.into_iter().chain(messages.try_iter().take(100)).for_each(|message| update(app, message));
            }
            recv(signals) -> _ => return Err(io::ErrorKind::Interrupted.into()),
        }
    }
}

/// Carries out an effect; true if another program had the screen meanwhile.
fn perform(effect: Effect, app: &mut App, sender: &Sender<Message>, takeover: &Takeover) -> io::Result<bool> {
    let lent = matches!(effect, Effect::Editor { .. } | Effect::Suspend);
    match effect {
        Effect::Work(task) => task.start(sender),
        Effect::Copy(text) => terminal::copy(&text)?,
        Effect::Suspend => takeover.lend(terminal::suspend)?,
        Effect::Editor { file, text } => {
            let edited = takeover.lend(|| terminal::edit(file.as_deref(), &text))?;
            files::edited(app, edited, file.is_some());
            follow(app);
        }
    }
    Ok(lent)
}

/// Reads one batch of events each time it is told to, so that it is never reading while an editor
/// has the terminal.
fn keyboard() -> (Sender<()>, Receiver<io::Result<Vec<Event>>>) {
    fn batch() -> io::Result<Vec<Event>> {
        // On Windows a paste comes as keys, which must all be in one batch to be told from typing.
        let (most, gap) =
            if cfg!(windows) { (1 << 20, Duration::from_millis(5)) } else { (256, Duration::ZERO) };
        let mut events = Vec::new();
        while events.is_empty() || (events.len() < most && event::poll(gap)?) {
            match event::read()? {
                Event::Mouse(mouse) if mouse.kind == MouseEventKind::Moved => {}
                event => events.push(event),
            }
        }
        Ok(if cfg!(windows) { paste::gather(events) } else { events })
    }
    let ((read_on, turns), (sender, events)) = (bounded(1), bounded(1));
    std::thread::spawn(move || turns.iter().try_for_each(|()| sender.send(batch())));
    (read_on, events)
}

/// Gets a message when the designer must stop: on a signal, or when its terminal has closed.
#[cfg(unix)]
fn signals() -> io::Result<Receiver<()>> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    let (sender, receiver) = unbounded();
    let closed = sender.clone();
    std::thread::spawn(move || {
        // A terminal can close without SIGHUP, and crossterm then reads it in an endless loop.
        while stdout().is_terminal() {
            std::thread::sleep(Duration::from_secs(1));
        }
        closed.send(())
    });
    std::thread::spawn(move || {
        // Ctrl-C in an editor is meant for the editor.
        let ours =
            signals.forever().filter(|signal| matches!(*signal, SIGHUP | SIGTERM) || terminal::is_taken());
        ours.map(drop).try_for_each(|()| sender.send(()))
    });
    Ok(receiver)
}

#[cfg(not(unix))]
fn signals() -> io::Result<Receiver<()>> {
    Ok(crossbeam_channel::never())
}

/// Windows reports AltGr, with which many keyboards type `[` and `]`, as Ctrl and Alt.
fn without_alt_gr(mut key: KeyEvent) -> KeyEvent {
    let alt_gr = KeyModifiers::CONTROL | KeyModifiers::ALT;
    let is_symbol = key.code.as_char().is_some_and(|typed| typed.is_ascii_punctuation());
    if is_symbol && key.modifiers.contains(alt_gr) {
        key.modifiers -= alt_gr;
    }
    key
}

/// The messages that a terminal event stands for, given the frame that was on show.
pub fn translate(event: Event, drawn: &Drawn) -> Vec<Message> {
    let wheel = |action, turns| (0..turns).map(|_| Message::Input(Input::Action(action))).collect();
    let input = match event {
        Event::Key(key) if key.kind != KeyEventKind::Release => {
            return vec![Message::Key(without_alt_gr(key))];
        }
        Event::Paste(text) => Input::Paste(text),
        Event::Mouse(mouse) => match (mouse.kind, drawn.spot(mouse.column, mouse.row)) {
            (MouseEventKind::ScrollUp, Some(Spot::Cell("grid", ..))) => return wheel(Action::Up, 3),
            (MouseEventKind::ScrollDown, Some(Spot::Cell("grid", ..))) => return wheel(Action::Down, 3),
            (MouseEventKind::ScrollUp, _) => Input::Action(Action::Up),
            (MouseEventKind::ScrollDown, _) => Input::Action(Action::Down),
            (MouseEventKind::Down(MouseButton::Left), Some(Spot::Action(action))) => Input::Action(action),
            (MouseEventKind::Down(MouseButton::Left), Some(Spot::Cell(name, row, column))) => {
                Input::Click(name, row, column)
            }
            (MouseEventKind::ScrollLeft, Some(Spot::Cell("grid", ..))) => Input::Action(Action::Left),
            (MouseEventKind::ScrollRight, Some(Spot::Cell("grid", ..))) => Input::Action(Action::Right),
            (MouseEventKind::Drag(MouseButton::Left), _) => match drawn.cell_towards(mouse.column, mouse.row)
            {
                Some((row, column)) => Input::Drag(row, column),
                None => return Vec::new(),
            },
            _ => return Vec::new(),
        },
        _ => return Vec::new(),
    };
    vec![Message::Input(input)]
}
