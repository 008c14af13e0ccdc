//! Saved work areas in the designer: what is saved, and reading the sources again.

use crate::job::Job;
use crate::job::SourceKind;
use crate::text::{file_size, time_span};
use crate::tui::app::App;
use crate::tui::preview;
use crate::work_area::{self, Saved};

/// What is saved for each link. This reads files, so it is for threads.
pub fn survey(job: &Job) -> Vec<Option<Saved>> {
    let job = job.resolve();
    (0..job.links.len()).map(|link| work_area::saved(&job, link)).collect()
}

pub fn saved(app: &App, link: usize) -> Option<Saved> {
    *app.preview.saved.get(link)?
}

/// The sentence for a link that reuses its rows.
pub fn explain(app: &App, link: usize) -> String {
    let until = if app.job().is_query(link) { "it is too old" } else { "the source changes" };
    saved(app, link).map_or(
        "The parsed rows are saved, so later plans and runs skip reading the source.".into(),
        |saved| {
            format!(
                "Saved {} ago, {}, and reused until {until}.",
                time_span(saved.age()),
                file_size(saved.bytes)
            )
        },
    )
}

/// Drops all that is known of the sources, saved work areas included, so that they are read again.
pub fn reread(app: &mut App) {
    let job = app.job().resolve();
    app.stop("plan");
    app.spawn("reread", move |work| {
        // A pipe's rows cannot be read again, and a crashed run may need them.
        let links = (0..job.links.len()).filter(|&link| job.links[link].reading.kind != SourceKind::Pipe);
        links.for_each(|link| work_area::discard(&job, link));
        work.send(|app| {
            preview::forget(app);
        });
    });
}
