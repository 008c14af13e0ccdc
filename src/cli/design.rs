//! `sheetwave [JOB | DATA...]`: the designer.

use std::path::PathBuf;

use clap::CommandFactory;

use super::session::Exit;
use super::{Cli, Outcome};
use crate::diagnostic::Error;

pub fn run(paths: &[PathBuf]) -> Outcome {
    if let Some(word) = paths.first().filter(|path| !path.exists()).and_then(|path| path.to_str())
        && word.chars().all(|letter| letter.is_alphanumeric() || letter == '-')
        && word != "-"
    {
        let error = Error::invalid(format!("there is no command or file called {word}"));
        return Err(error.hint(likely_command(&word.to_lowercase())).into());
    }
    crate::tui::run(paths)?;
    Ok(Exit::Done)
}

/// Other tools' words for `plan`.
const CHECKS: [&str; 6] = ["validate", "check", "lint", "test", "preview", "dry-run"];

/// A hint at the command that a word stands for, or is a slip away from.
fn likely_command(word: &str) -> String {
    let cli = Cli::command();
    let names: Vec<&str> = cli.get_subcommands().map(clap::Command::get_name).collect();
    if CHECKS.contains(&word) {
        return "`sheetwave plan JOB` checks a job and its sources, and writes nothing".to_owned();
    }
    match names.iter().find(|name| strsim::damerau_levenshtein(word, name) <= 1) {
        Some(name) => format!("did you mean {name}?"),
        None => format!("the commands are: {}", names.join(", ")),
    }
}
