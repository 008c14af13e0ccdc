//! Taking the terminal over, and giving it back whatever happens.

use std::io::{self, Write, stdout};
use std::panic;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::clipboard::CopyToClipboard;
use crossterm::cursor::Show;
use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::execute;
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode};

use crate::diagnostic::{Error, Result};

static TAKEN: AtomicBool = AtomicBool::new(false);

/// The terminal in full-screen mode, until this is dropped or its thread panics.
pub struct Takeover(());

impl Takeover {
    pub fn begin() -> io::Result<Takeover> {
        let (owner, report) = (std::thread::current().id(), panic::take_hook());
        panic::set_hook(Box::new(move |panic| {
            if std::thread::current().id() == owner {
                give_back();
            }
            // A worker's panic is shown as a notice; printed, it would tear the screen.
            if !is_taken() {
                report(panic);
            }
        }));
        let takeover = Takeover(());
        take().map(|()| takeover)
    }

    /// Lends the terminal out for as long as `task` takes.
    pub fn lend<T>(&self, task: impl FnOnce() -> T) -> io::Result<T> {
        give_back();
        let outcome = task();
        take().map(|()| outcome)
    }
}

impl Drop for Takeover {
    fn drop(&mut self) {
        give_back();
    }
}

/// Whether the designer has the terminal now.
pub fn is_taken() -> bool {
    TAKEN.load(Ordering::SeqCst)
}

fn take() -> io::Result<()> {
    TAKEN.store(true, Ordering::SeqCst);
    enable_raw_mode()?;
    execute!(stdout(), EnterAlternateScreen, EnableBracketedPaste, EnableMouseCapture)
}

fn give_back() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        // A terminal that has gone away cannot be put right, so failures here are of no use.
        let _ = execute!(stdout(), DisableMouseCapture, DisableBracketedPaste, LeaveAlternateScreen, Show);
        let _ = disable_raw_mode();
    }
}

/// Copies through the terminal (OSC 52), which also works over SSH.
pub fn copy(text: &str) -> io::Result<()> {
    execute!(stdout(), CopyToClipboard::to_clipboard_from(text))
}

/// Stops the process until its shell continues it.
pub fn suspend() {
    #[cfg(unix)]
    let _ = signal_hook::low_level::raise(signal_hook::consts::SIGTSTP);
}

/// Lets the user's editor change `file`, or without one a copy of `text`, and gives the result.
pub fn edit(file: Option<&Path>, text: &str) -> Result<String> {
    let scratch = |error| Error::io("write", "a copy of the job for the editor", &error);
    let mut copy = tempfile::Builder::new().suffix(".toml").tempfile().map_err(scratch)?;
    copy.write_all(text.as_bytes()).map_err(scratch)?;
    // On Windows, some editors cannot save a file that is open here.
    let copy = copy.into_temp_path();
    let path = file.unwrap_or(&copy);
    let named =
        ["VISUAL", "EDITOR"].iter().filter_map(|name| std::env::var(name).ok()).find(|name| !name.is_empty());
    let editor = named.unwrap_or_else(|| if cfg!(windows) { "notepad" } else { "vi" }.to_owned());
    let status = editor_command(&editor, path, cfg!(windows)).status();
    if !status.is_ok_and(|status| status.success()) {
        return Err(Error::failed(format!("{editor} failed")).hint("set EDITOR to the editor that you use"));
    }
    std::fs::read_to_string(path).map_err(|error| Error::io("read", path.display(), &error))
}

/// The command that opens `path` in `editor`: a program's path, or a command line such as `code --wait`.
fn editor_command(editor: &str, path: &Path, on_windows: bool) -> Command {
    let mut command;
    if Path::new(editor).is_absolute() && Path::new(editor).is_file() {
        command = Command::new(editor);
        command.arg(path);
    } else if on_windows {
        // Only cmd finds `code.cmd`. It expands a variable once, so quotes and `%` in the line stay as they are.
        command = Command::new("cmd");
        command.args(["/d", "/c", "%SHEETWAVE_EDIT%"]);
        command.env("SHEETWAVE_EDIT", format!("{editor} \"{}\"", path.display()));
    } else {
        command = Command::new("sh");
        command.arg("-c").arg(format!("{editor} \"$1\"")).arg("sh").arg(path);
    }
    command
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Read;

    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    use super::*;

    #[test]
    fn on_windows_an_editor_with_arguments_is_a_command_line() {
        let command = editor_command("code --wait", Path::new("R&D 100%.toml"), true);
        assert_eq!(command.get_program(), "cmd");
        let (_, line) = command.get_envs().next().unwrap();
        assert_eq!(line.unwrap(), "code --wait \"R&D 100%.toml\"");
    }

    /// Runs itself again in a terminal of its own, where it panics.
    #[test]
    fn a_panic_is_reported_on_a_restored_terminal() {
        if std::env::var_os("PANIC_HERE").is_some() {
            let _takeover = Takeover::begin().unwrap();
            panic!("on purpose");
        }
        let pty = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
        command.args(["a_panic_is_reported_on_a_restored_terminal", "--nocapture"]);
        command.env("PANIC_HERE", "1");
        let mut child = pty.slave.spawn_command(command).unwrap();
        drop(pty.slave);
        let mut output = Vec::new();
        // The end of a terminal's output is an error.
        let _ = pty.master.try_clone_reader().unwrap().read_to_end(&mut output);
        assert!(!child.wait().unwrap().success());

        let output = String::from_utf8_lossy(&output);
        let (_, restored) = output.split_once("\x1b[?1049l").expect("the main screen again");
        assert!(restored.contains("on purpose\r\n"), "{output:?}");
    }
}
