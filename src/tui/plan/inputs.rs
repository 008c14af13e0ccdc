//! The files that a plan or a run reads, and those of inboxes that it leaves out.

use crate::engine::{Plan, WhyLeftOut};
use crate::text::{counted, listed};
use crate::tui::app::{App, Notice, Tone};
use crate::tui::dialogs::Reader;

/// What is said in place of a plan that has nothing to write.
pub const NOTHING_NEW: &str = "No new file is in the inbox, so a run writes nothing.";

/// A line for each file: those that are read, then those that are left out.
pub fn lines(plan: &Plan) -> Vec<Notice> {
    let mut lines = Vec::new();
    for input in &plan.inputs {
        let tone = if input.rejected { Tone::Bad } else { Tone::Good };
        let new = if input.from_inbox { "new, " } else { "" };
        let hash = input.hash.as_ref().map_or(String::new(), |hash| format!("; hash {hash}"));
        lines.push((tone, format!("{}: {new}{}{hash}", input.path, input.facts())));
    }
    for file in &plan.left_out {
        let tone = if file.reason == WhyLeftOut::Unfinished { Tone::Warning } else { Tone::Plain };
        lines.push((tone, format!("{}: {}", file.path, file.facts())));
    }
    lines
}

/// `2 new files: a.csv, b.csv · 5 left out`, for one link's inbox or for all.
pub fn of_inbox(plan: &Plan, link: Option<&str>) -> Option<String> {
    let is_meant = |name: &str| link.is_none_or(|link| link == name);
    let new: Vec<&str> = plan
        .inputs
        .iter()
        .filter(|it| it.from_inbox && is_meant(&it.link))
        .map(|it| it.path.as_str())
        .collect();
    let mut words = match new.len() {
        0 => "no new file".to_owned(),
        1..=2 => format!("{}: {}", counted(new.len() as u64, "new file"), listed(&new)),
        count => format!("{}: {}, …", counted(count as u64, "new file"), listed(&new[..2])),
    };
    let left_out = || plan.left_out.iter().filter(|file| is_meant(&file.link));
    let unfinished = left_out().filter(|file| file.reason == WhyLeftOut::Unfinished).count();
    for (count, state) in
        [(left_out().count() - unfinished, "already loaded"), (unfinished, "still being written")]
    {
        if count > 0 {
            words += &format!(" · {count} {state}");
        }
    }
    plan.has_inbox.then_some(words)
}

/// Lists a plan's files in a dialog.
pub fn list(app: &mut App, lines: Vec<Notice>) {
    if lines.is_empty() {
        return app.say(Tone::Plain, "no file is read");
    }
    let theme = app.settings.theme();
    let text: String = lines.iter().map(|(tone, line)| format!("{} {line}\n", tone.look(theme).0)).collect();
    app.open(Reader::text("Source files", &text));
}
