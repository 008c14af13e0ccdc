//! Plans, progress and problems as the command line shows them: tables, bars, lines and JSON.

mod inspection;
mod json;
mod runs;
mod summary;
mod table;
mod watch;

pub use inspection::inspection;
pub use json::{done_event, failed_event, json_line, plan_line};
pub use runs::{run_details, run_table, standing, verification};
pub use summary::{summary, warn};
pub use table::plan_table;
pub use watch::{Style, watching};

use std::io::{IsTerminal, Write};
use std::path::Path;

use anstyle::AnsiColor;

use crate::diagnostic::Error;
use crate::engine::{Plan, WhyLeftOut};
use crate::text::printable;

/// Whether standard error takes colour.
pub fn has_colour() -> bool {
    // A console shows escape codes as text until it is told not to.
    #[cfg(windows)]
    if !crossterm::ansi_support::supports_ansi() {
        return false;
    }
    std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Writes a line to standard error. If that fails there is nowhere left to say so.
pub fn say(line: &str) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// `text` after a label such as `warning`.
fn labelled(label: &str, colour: AnsiColor, text: &str) -> String {
    let style = if has_colour() { colour.on_default().bold() } else { anstyle::Style::new() };
    format!("{style}{label}{style:#}: {}", printable(text))
}

/// An error and its hint.
pub fn error(error: &Error) -> String {
    let hint = error.hint.iter().map(|hint| format!("\n{}", labelled(" help", AnsiColor::Cyan, hint)));
    labelled("error", AnsiColor::Red, &error.to_string()) + &hint.collect::<String>()
}

/// The plan with paths that work from the current folder, given the way from there to the job's.
pub fn seen_from(mut plan: Plan, folder: &Path) -> Plan {
    let files = plan.files.iter_mut().map(|file| &mut file.path);
    for path in files.chain(&mut plan.replaced).chain(&mut plan.removed).chain(&mut plan.rejects_file) {
        respell(path, folder);
    }
    for input in &mut plan.inputs {
        [&mut input.path].into_iter().chain(&mut input.archived).for_each(|path| respell(path, folder));
    }
    for file in &mut plan.left_out {
        [&mut file.path].into_iter().chain(&mut file.archived).for_each(|path| respell(path, folder));
        if let WhyLeftOut::Loaded { loaded_as: path, .. } | WhyLeftOut::Duplicate { of: path } =
            &mut file.reason
        {
            respell(path, folder);
        }
    }
    plan
}

/// Makes one of a job's paths work from the current folder.
pub fn respell(path: &mut String, folder: &Path) {
    if path != "-" && !path.contains("://") {
        let (mut folder, mut rest) = (folder.to_owned(), path.as_str());
        while let Some(below) = rest.strip_prefix("../").filter(|_| folder.file_name().is_some()) {
            folder.pop();
            rest = below;
        }
        *path = folder.join(rest).display().to_string();
    }
}
