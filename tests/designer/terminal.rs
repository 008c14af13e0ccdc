//! The real binary in a real terminal.

use std::io::{Read, Write};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtyPair, PtySize, native_pty_system};
use rustix::process::{Pid, Signal, kill_process};

use super::*;

const DOWN: &str = "\x1b[B";

struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    parser: vt100::Parser,
    received: Vec<u8>,
    /// The terminal's modes before the designer started.
    modes: String,
    /// What the terminal says that its background is.
    background: &'static str,
}

fn pty() -> PtyPair {
    native_pty_system().openpty(PtySize { rows: 24, cols: 80, ..PtySize::default() }).unwrap()
}

fn command(sandbox: &Sandbox, args: &[&str], variables: &[(&str, &str)]) -> CommandBuilder {
    let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_sheetwave"));
    command.args(args);
    command.cwd(sandbox.path(""));
    ["NO_COLOR", "VISUAL"].iter().for_each(|name| command.env_remove(name));
    ["SHEETWAVE_STATE", "SHEETWAVE_CONFIG"].iter().for_each(|name| command.env(name, sandbox.state()));
    [("TERM", "xterm-256color"), ("COLORTERM", "truecolor")]
        .iter()
        .chain(variables)
        .for_each(|(name, value)| command.env(name, value));
    command
}

impl Terminal {
    fn start(sandbox: &Sandbox, args: &[&str], variables: &[(&str, &str)]) -> Terminal {
        let pty = pty();
        let modes = format!("{:?}", pty.master.get_termios());
        let child = pty.slave.spawn_command(command(sandbox, args, variables)).unwrap();
        let (mut reader, (sender, output)) = (pty.master.try_clone_reader().unwrap(), channel());
        std::thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                let _ = sender.send(buffer[..length].to_vec());
            }
        });
        let (keyboard, parser) = (pty.master.take_writer().unwrap(), vt100::Parser::default());
        Terminal {
            child,
            master: pty.master,
            keyboard,
            output,
            parser,
            received: Vec::new(),
            modes,
            background: "0000/0000/0000",
        }
    }

    /// Takes the next output; false once there is no more.
    fn read(&mut self) -> bool {
        let Ok(bytes) = self.output.recv_timeout(Duration::from_secs(60)) else { return false };
        if bytes.windows(3).any(|query| query == b"\x1b[c") {
            let background = self.background;
            self.send(&format!("\x1b]10;rgb:8000/8000/8000\x07\x1b]11;rgb:{background}\x07\x1b[?62c"));
        }
        self.parser.process(&bytes);
        self.received.extend(bytes);
        true
    }

    fn send(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    #[track_caller]
    fn sees(&mut self, words: &str) -> &mut Self {
        while !self.parser.screen().contents().contains(words) {
            assert!(self.read(), "{words:?} never came:\n{}", self.parser.screen().contents());
        }
        self
    }

    /// Waits for the end, checks that the terminal is as it was, and gives the exit code.
    fn ends_restored(&mut self) -> u32 {
        while self.read() {}
        let screen = self.parser.screen();
        assert!(
            !screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste(),
            "{}",
            screen.contents()
        );
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        assert_eq!(format!("{:?}", self.master.get_termios()), self.modes);
        self.child.wait().unwrap().exit_code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = self.child.kill();
        }
    }
}

#[test]
fn the_three_wave_job_is_built_from_an_empty_start_by_keys_alone() {
    let marks = |waves: [usize; 3]| {
        "n,last\n".to_owned() + &waves.map(|size| "1,N\n".repeat(size - 1) + "2,Y\n").concat()
    };
    let sandbox = Sandbox::with(&[
        ("orders.csv", &marks([90_000, 5_000, 5_000])),
        ("returns.csv", &marks([50_000, 90_000, 10_000])),
    ]);
    let mut terminal = Terminal::start(&sandbox, &[], &[]);
    let mark_waves = |terminal: &mut Terminal| {
        terminal
            .sees("first rows")
            .send(&format!("{DOWN}{DOWN}{DOWN}\r{DOWN}{DOWN}\r"))
            .sees("type to search")
            .send("last\r");
        terminal.sees("Marker value ─").send("Y\r").sees("The job has 3 waves");
    };
    terminal.sees("New job").send("\r").sees("returns.csv").send("ord\r").sees("[2 Data]").send("1");
    mark_waves(&mut terminal);
    terminal.send("\ta").sees("what should it read?").send("ret\r").sees("returns › Source");
    mark_waves(&mut terminal);
    terminal
        .send(":output.path\r\rout/Workbook{n}.xlsx\r")
        .send(DOWN)
        .send("\r65536\r")
        .sees("3 workbooks · 250,000 rows · exact");
    terminal.send("\x13").sees("Save as").send("month\r").sees("saved month.toml");
    terminal.send("r").sees("Writes 250,000 rows").send("\r").sees("Wrote 250,000 rows to 3 files").send("q");
    assert_eq!(terminal.ends_restored(), 0);

    let records = |file: &str| {
        let sheets = common::parts(&sandbox.bytes(&format!("out/{file}")))
            .into_iter()
            .filter(|part| part.0.starts_with("xl/worksheets/sheet"));
        sheets.map(|(_, xml)| memchr::memmem::find_iter(&xml, b"<row ").count() - 1).collect::<Vec<_>>()
    };
    let written: Vec<_> = sandbox.files("out").iter().map(|file| records(file)).collect();
    assert_eq!(written, [[65_536, 50_000], [29_464, 65_536], [5_000, 34_464]]);
    assert!(sandbox.read("month.toml").contains("max_records = 65536"));
}

#[test]
fn a_signal_restores_the_terminal_and_keeps_unsaved_work() {
    for signal in [Signal::TERM, Signal::HUP, Signal::INT] {
        let sandbox = month_end();
        let mut terminal = Terminal::start(&sandbox, &["job.toml"], &[]);
        terminal.sees("no problems").send("d").sees("unsaved");
        kill_process(Pid::from_raw(terminal.child.process_id().unwrap() as i32).unwrap(), signal).unwrap();
        assert_eq!(terminal.ends_restored(), 130);
        assert!(terminal.parser.screen().contents().contains("unsaved changes are in"));
        assert!(!sandbox.read("job-unsaved.toml").contains("orders.csv"));
        assert_eq!(sandbox.read("job.toml"), JOB);
    }
}

#[test]
fn a_terminal_that_closes_without_a_signal_ends_the_designer() {
    let sandbox = month_end();
    let mut command = command(&sandbox, &["job.toml"], &[("NO_COLOR", "1")]);
    // Only a process's controlling terminal sends it SIGHUP.
    command.set_controlling_tty(false);
    let pty = pty();
    let mut child = pty.slave.spawn_command(command).unwrap();
    let (mut screen, mut parser) = (pty.master.try_clone_reader().unwrap(), vt100::Parser::default());
    // Until the plan is exact it keeps drawing, and a failed write would tell it of the closing.
    while !parser.screen().contents().contains("exact") {
        let mut buffer = [0; 8192];
        let length = screen.read(&mut buffer).unwrap();
        parser.process(&buffer[..length]);
    }
    let (mut killer, (sender, ended)) = (child.clone_killer(), channel());
    std::thread::spawn(move || sender.send(child.wait().unwrap().exit_code()));
    drop((screen, pty));
    let ended = ended.recv_timeout(Duration::from_secs(60)).inspect_err(|_| killer.kill().unwrap());
    assert_eq!(ended, Ok(130));
}

#[test]
fn the_editor_gets_the_keyboard_and_its_changes_come_back() {
    let sandbox = month_end();
    sandbox.write(
        "editor.sh",
        "echo 'new limit?'; read -r limit; text=$(sed \"s/65/$limit/\" \"$1\"); echo \"$text\" > \"$1\"",
    );
    let mut terminal = Terminal::start(&sandbox, &["job.toml"], &[("EDITOR", "sh editor.sh")]);
    terminal.sees("3 workbooks").send("e").sees("new limit?").send("150\r").sees("1 workbook").send("q");
    assert_eq!(terminal.ends_restored(), 0);
    assert!(sandbox.read("job.toml").contains("= 150"));
}

#[test]
fn the_editor_may_have_spaces_in_its_path() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = month_end();
    sandbox.write("My Editor/edit", "#!/bin/sh\ntext=$(sed s/65/150/ \"$1\"); echo \"$text\" > \"$1\"\n");
    let editor = sandbox.path("My Editor/edit");
    std::fs::set_permissions(&editor, std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut terminal = Terminal::start(&sandbox, &["job.toml"], &[("EDITOR", editor.to_str().unwrap())]);
    terminal.sees("3 workbooks").send("e").sees("1 workbook").send("q");
    assert_eq!(terminal.ends_restored(), 0);
}

#[test]
fn data_cannot_steer_the_terminal_and_copying_uses_osc_52() {
    let sandbox = Sandbox::with(&[("a.csv", "name,n\n\x1b]0;owned\x07,1\n")]);
    let mut terminal = Terminal::start(&sandbox, &["a.csv"], &[]);
    terminal.sees("␛]0;owned").send("ly").sees("copied").send("q").ends_restored();
    let received = String::from_utf8_lossy(&terminal.received);
    assert!(!received.contains("\x1b]0;") && received.contains("\x1b]52;c;MQ=="));
}

#[test]
fn colours_suit_the_terminal() {
    let paper = |background, variables: &[(&str, &str)]| {
        let sandbox = month_end();
        let mut terminal = Terminal::start(&sandbox, &[], variables);
        terminal.background = background;
        let screen = terminal.sees("q quit").parser.screen();
        let coloured = (0..24 * 80)
            .any(|cell| screen.cell(cell / 80, cell % 80).unwrap().fgcolor() != vt100::Color::Default);
        (screen.cell(0, 0).unwrap().bgcolor(), coloured)
    };
    assert_eq!(paper("ffff/ffff/ffff", &[]), (vt100::Color::Rgb(0xfb, 0xfa, 0xf7), true));
    assert_eq!(paper("0000/0000/0000", &[]), (vt100::Color::Rgb(0x15, 0x18, 0x1e), true));
    assert_eq!(paper("0000/0000/0000", &[("NO_COLOR", "1")]), (vt100::Color::Default, false));
}

#[test]
fn without_a_terminal_it_says_what_to_use() {
    month_end().run(&["job.toml"]).exits(2, &["needs a terminal", "sheetwave plan", "sheetwave run"]);
}
