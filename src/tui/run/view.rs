//! A run as it goes, drawn from plain data, so that it serves for another process's run too.

use std::collections::HashMap;
use std::time::Duration;

use ratatui::layout::Rect;
use ratatui::text::Span;

use crate::diagnostic::{Cause, Error};
use crate::engine::{Event, EventKind, FileProgress, Plan, Snapshot, Stage};
use crate::text::{counted, file_size, grouped, printable, time_span};
use crate::tui::app::{Tone, sentence};
use crate::tui::keys::Action;
use crate::tui::plan::inputs;
use crate::tui::widgets::{Canvas, Cursor, Cut, bar, pad, width, wrap};

const RATES_KEPT: usize = 200;

/// Rows a second, from one snapshot to the next.
#[derive(Clone, Debug, Default)]
pub struct Pace {
    last: (Duration, u64),
    rates: Vec<u64>,
    peak: u64,
}

impl Pace {
    pub fn observe(&mut self, snapshot: &Snapshot) {
        let (time, rows) =
            (snapshot.elapsed.saturating_sub(self.last.0), snapshot.written().saturating_sub(self.last.1));
        if time >= Duration::from_millis(50) || self.peak == 0 && rows > 0 {
            let rate = (rows as f64 / time.as_secs_f64().max(0.001)) as u64;
            (self.last, self.peak) = ((snapshot.elapsed, snapshot.written()), self.peak.max(rate));
            self.rates.drain(..self.rates.len().saturating_sub(RATES_KEPT));
            self.rates.push(rate);
        }
        // The last rows of a short run can come too soon after a snapshot to be a rate of their own.
        self.peak =
            self.peak.max((snapshot.written() as f64 / snapshot.elapsed.as_secs_f64().max(0.001)) as u64);
    }
}

/// Moves through `count` events, of which the newest is at the bottom.
pub fn scroll(events: &mut Cursor, action: Action, count: usize) -> bool {
    let opposites =
        [(Action::Up, Action::Down), (Action::PageUp, Action::PageDown), (Action::First, Action::Last)];
    let opposite = opposites.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).find(|pair| pair.0 == action);
    opposite.is_some_and(|(_, opposite)| events.scroll(opposite, count))
}

/// Everything that the Run screen shows.
pub struct View<'a> {
    pub snapshot: &'a Snapshot,
    /// What the run is to write, or wrote, if that is known.
    pub plan: Option<&'a Plan>,
    /// What stopped it.
    pub error: Option<&'a Error>,
    pub pace: &'a Pace,
    pub warnings_only: bool,
    /// Moved by [`scroll`].
    pub events: &'a Cursor,
}

impl View<'_> {
    pub fn draw(&self, canvas: &mut Canvas, mut area: Rect) {
        let (title, tone, lines) = self.summary();
        let room = usize::from(area.width).saturating_sub(4);
        let rows: usize = lines.iter().map(|line| wrap(line, room).len()).sum();
        let mut inner =
            canvas.panel(area.cut_top(rows.min(6) + 2 + usize::from(self.error.is_none())), &title, true);
        if self.error.is_none() {
            let mut row = inner.cut_top(1);
            let fraction = self.fraction();
            canvas.right(
                &mut row,
                fraction.map_or(String::new(), |fraction| format!(" {:3.0}%", (fraction * 100.0).floor())),
            );
            canvas.line(row, bar::plain(canvas.theme, fraction.unwrap_or(0.0), row.width.into()));
        }
        for (index, line) in lines.iter().enumerate() {
            let style = if index == 0 && tone != Tone::Plain {
                tone.look(canvas.theme).1
            } else {
                Default::default()
            };
            canvas.paragraph(&mut inner, line, style);
        }
        if area.height >= 12 {
            let mut strip =
                area.cut_top(self.snapshot.links.len().clamp(2, usize::from(area.height) / 6) + 2);
            self.pace(canvas, strip.cut_right(usize::from(strip.width) * 3 / 10));
            self.links(canvas, strip);
        }
        let files = self.snapshot.files.len().max(self.plan.map_or(0, |plan| plan.files.len()));
        if self.plan.is_none_or(|plan| plan.tables.is_empty()) {
            self.files(canvas, area.cut_top((files + 3).min(usize::from(area.height) * 3 / 5)));
        }
        self.log(canvas, area);
    }

    fn fraction(&self) -> Option<f64> {
        let total: Option<u64> = self.plan.map(|plan| plan.links.iter().map(|link| link.written).sum());
        match (self.snapshot.stage, total) {
            (Stage::Done, _) => Some(1.0),
            (_, Some(total @ 1..)) => Some((self.snapshot.written() as f64 / total as f64).min(1.0)),
            _ => self.snapshot.fraction(),
        }
    }

    /// A title, and the lines under it.
    fn summary(&self) -> (String, Tone, Vec<String>) {
        let (snapshot, seconds) = (self.snapshot, self.snapshot.elapsed.as_secs_f64());
        let (written, time) = (snapshot.written(), time_span(seconds));
        let rate = format!("{} rows/s", grouped((written as f64 / seconds.max(0.001)) as u64));
        match (self.error, snapshot.stage) {
            (Some(error), _) if error.cause == Cause::Cancelled => (
                "Cancelled".into(),
                Tone::Warning,
                vec![format!("! Stopped after {time}. No unfinished file is left behind.")],
            ),
            (Some(error), Stage::Writing | Stage::Publishing) => {
                ("Crashed".into(), Tone::Bad, vec![format!("✗ {}", sentence(error))])
            }
            (Some(error), _) => ("Failed".into(), Tone::Bad, vec![format!("✗ {}", sentence(error))]),
            (None, Stage::Done) if self.plan.is_some_and(Plan::has_nothing_new) => {
                let words = self.plan.and_then(|plan| inputs::of_inbox(plan, None));
                (
                    "Done".into(),
                    Tone::Good,
                    ["✓ Nothing to write".to_owned()].into_iter().chain(words).collect(),
                )
            }
            (None, Stage::Done) => {
                let size = file_size(snapshot.files.iter().filter_map(|file| file.bytes).sum());
                let files = counted(snapshot.files.len() as u64, "file");
                // As the plan counts them: a repeated link's rows once for each workbook.
                let rows = counted(self.plan.map_or(written, Plan::records), "row");
                let done = match self.plan.map_or(0, |plan| plan.tables.len() as u64) {
                    0 => format!("Wrote {rows} to {files}, {size},"),
                    tables => format!("Loaded {rows} into {}", counted(tables, "table")),
                };
                let mut lines = vec![format!("✓ {done} in {time} · {rate}")];
                let rejected: u64 = snapshot.links.iter().map(|link| link.rejected).sum();
                if let Some(file) = self.plan.and_then(|plan| plan.rejects_file.as_ref()) {
                    let (read, written) = (grouped(written + rejected), grouped(written));
                    let whole = match snapshot.links.iter().map(|link| link.rejected_files).sum() {
                        0 => String::new(),
                        files => format!(", and {} rejected whole", counted(files, "file")),
                    };
                    lines.push(format!(
                        "{read} read = {written} written + {} rejected{whole}; see {file}",
                        grouped(rejected)
                    ));
                }
                lines.extend(self.plan.and_then(|plan| inputs::of_inbox(plan, None)));
                lines.extend(snapshot.files.first().map(|file| match snapshot.files.len() {
                    1 => format!("It is {}", file.path),
                    _ => format!("The first is {}", file.path),
                }));
                ("Done".into(), Tone::Good, lines)
            }
            (None, stage) => {
                let of = |count: fn(&Plan) -> u64| {
                    self.plan.map_or(String::new(), |plan| format!(" of {}", grouped(count(plan))))
                };
                let title = match stage {
                    Stage::Writing => {
                        format!("Wave {}{}", grouped(snapshot.wave.max(1)), of(|plan| plan.waves))
                    }
                    stage => format!("{stage:?}"),
                };
                let left = self.fraction().filter(|fraction| (0.01..1.0).contains(fraction));
                let left = left.map_or(String::new(), |done| {
                    format!(" · about {} left", time_span(seconds * (1.0 - done) / done))
                });
                let total = of(|plan| plan.links.iter().map(|link| link.written).sum());
                (
                    title,
                    Tone::Plain,
                    vec![format!("{}{total} rows · {rate} · {time}{left}", grouped(written))],
                )
            }
        }
    }

    fn links(&self, canvas: &mut Canvas, area: Rect) {
        let mut inner = canvas.panel(area, "Links", false);
        let links = &self.snapshot.links;
        // Steps may write more rows than are read, or fewer.
        let total = |index: usize| {
            let link = self.plan?.links.get(index)?;
            Some(if link.written > 0 { link.written + link.rejected } else { link.read })
        };
        // Reading runs ahead of writing, by a whole source when waves must be measured first.
        let done = |index: usize| match self.plan.and_then(|plan| plan.links.get(index)) {
            Some(planned) if planned.written > 0 => links[index].written + links[index].rejected,
            _ => links[index].read,
        };
        let figures = |index: usize| {
            grouped(done(index))
                + &total(index).map_or(String::new(), |total| format!(" / {}", grouped(total)))
        };
        let names = links.iter().map(|link| width(&link.name)).max().unwrap_or(0).min(16) + 2;
        let digits = (0..links.len()).map(|index| figures(index).len()).max().unwrap_or(0) + 2;
        for (index, link) in links.iter().enumerate() {
            let mut row = inner.cut_top(1);
            canvas.line(row.cut_left(names), pad(&link.name, names - 2));
            canvas.right(&mut row.cut_right(digits), figures(index));
            let fraction =
                total(index).map(|total| done(index) as f64 / total.max(1) as f64).or(link.fraction);
            canvas.line(row, bar::plain(canvas.theme, fraction.unwrap_or(0.0), row.width.into()));
        }
    }

    fn pace(&self, canvas: &mut Canvas, area: Rect) {
        let mut inner = canvas.panel(area, "Rows a second", false);
        canvas.text(inner.cut_top(1), &bar::spark(&self.pace.rates, inner.width.into()), canvas.theme.accent);
        canvas.text(inner, &format!("peak {}", grouped(self.pace.peak)), canvas.theme.muted);
    }

    /// The files around the one being written, then those still to come.
    fn files(&self, canvas: &mut Canvas, area: Rect) {
        let (theme, snapshot) = (canvas.theme, self.snapshot);
        let mut inner = canvas.panel(area, "Files", false);
        let lines = usize::from(inner.height).saturating_sub(1);
        let planned = self.plan.map_or(&[][..], |plan| &plan.files);
        let open =
            snapshot.files.iter().position(|file| file.bytes.is_none()).unwrap_or(snapshot.files.len());
        let first =
            open.saturating_sub(lines / 2).min(snapshot.files.len().max(planned.len()).saturating_sub(lines));
        let started: HashMap<&str, &FileProgress> =
            snapshot.files.iter().map(|file| (file.path.as_str(), file)).collect();
        let waiting =
            planned.iter().map(|file| file.path.as_str()).filter(|path| !started.contains_key(path));
        let paths: Vec<&str> = snapshot
            .files
            .iter()
            .map(|file| file.path.as_str())
            .chain(waiting)
            .skip(first)
            .take(lines)
            .collect();
        if planned.len().max(snapshot.files.len()) > lines {
            let finished = snapshot.files.iter().filter(|file| file.bytes.is_some()).count();
            canvas.footnote(
                inner,
                &format!(
                    "{} of {} finished",
                    grouped(finished as u64),
                    grouped(planned.len().max(started.len()) as u64)
                ),
            );
        }
        let all = started.keys().copied().chain(planned.iter().map(|file| file.path.as_str()));
        let folder = shared_folder(all).len();
        let name = |path: &str| path[folder..].to_owned();
        let names =
            paths.iter().map(|path| width(&name(path))).fold(4, usize::max).min(usize::from(inner.width) / 2)
                + 2;
        let links = snapshot.links.len().clamp(1, 4);
        let each = usize::from(inner.width).saturating_sub(names + 19) / links;
        let headings: String = snapshot
            .links
            .iter()
            .take(links)
            .map(|link| pad(&link.name, each.saturating_sub(2)) + "  ")
            .collect();
        canvas.text(inner.cut_top(1), &format!("  {}{headings}", pad("File", names)), theme.muted.bold());
        let fullest = snapshot.files.iter().flat_map(|file| &file.records).copied().max().unwrap_or(1);
        let expected =
            planned.iter().take(100).flat_map(|file| &file.sheets).map(|sheet| sheet.records).max();
        let capacity = expected.unwrap_or(0).max(fullest).max(1);
        for path in paths {
            let (file, mut row) = (started.get(path), inner.cut_top(1));
            let (mark, style, state) = match (file.map(|file| file.bytes), snapshot.stage) {
                (Some(Some(bytes)), Stage::Done) => ("✓", theme.good, file_size(bytes)),
                (Some(Some(bytes)), _) => ("✓", theme.muted, format!("staged, {}", file_size(bytes))),
                _ if self.error.is_some() => (" ", theme.muted, "not written".into()),
                (Some(None), _) => ("▸", theme.accent, "writing".into()),
                (None, _) => (" ", theme.muted, "planned".into()),
            };
            canvas.text(row.cut_left(2u16), mark, style);
            canvas.line(row.cut_left(names), pad(&name(path), names - 2));
            for link in 0..links {
                let records = file.and_then(|file| file.records.get(link)).copied().unwrap_or(0);
                canvas.line(
                    row.cut_left(each),
                    bar::plain(theme, records as f64 / capacity as f64, each.saturating_sub(2)),
                );
            }
            canvas.text(row, &state, style);
        }
    }

    /// The events that the filter lets through, oldest first.
    pub fn shown_events(&self) -> Vec<&Event> {
        self.snapshot.events.iter().filter(|event| !self.warnings_only || is_warning(event)).collect()
    }

    fn log(&self, canvas: &mut Canvas, area: Rect) {
        let (theme, events) = (canvas.theme, self.shown_events());
        let mut inner = canvas.panel(
            area,
            if self.warnings_only { "Events: warnings and rejects only" } else { "Events" },
            false,
        );
        let back = self.events.page(events.len(), inner.height.into());
        if back.start > 0 {
            canvas.footnote(inner, &format!("↓ {} newer", back.start));
        }
        for event in &events[events.len() - back.end..events.len() - back.start] {
            let (mark, style) =
                if is_warning(event) { (" ! ", theme.warning) } else { ("   ", Default::default()) };
            let time = Span::styled(format!("{:>5.1} s", event.seconds), theme.muted);
            canvas.line(
                inner.cut_top(1),
                vec![time, Span::styled(mark, style), Span::styled(&event.message, style)],
            );
        }
    }

    /// The summary and the events, to paste elsewhere.
    pub fn as_text(&self) -> String {
        let events =
            self.shown_events().into_iter().map(|event| format!("{:.1} s  {}", event.seconds, event.message));
        self.summary().2.into_iter().chain(events).map(|line| format!("{}\n", printable(&line))).collect()
    }
}

/// The deepest folder that all of some paths are in, with its last slash.
pub fn shared_folder<'a>(paths: impl Iterator<Item = &'a str>) -> &'a str {
    let folder_of = |path: &'a str| &path[..path.rfind(['/', '\\']).map_or(0, |slash| slash + 1)];
    let shared = paths.map(folder_of).reduce(|mut shared, folder| {
        while !folder.starts_with(shared) {
            shared = folder_of(&shared[..shared.len() - 1]);
        }
        shared
    });
    shared.unwrap_or_default()
}

fn is_warning(event: &Event) -> bool {
    matches!(event.event, EventKind::Warning | EventKind::Reject)
}

#[cfg(test)]
mod tests {
    use ratatui::buffer::Buffer;

    use super::*;
    use crate::engine::LinkTotals;
    use crate::tui::theme::Theme;

    #[test]
    fn a_link_s_progress_is_what_has_been_written_however_far_reading_is_ahead() {
        let links = |written| vec![LinkTotals { read: 900, written, ..LinkTotals::default() }];
        let view = View {
            snapshot: &Snapshot { links: links(300), ..Snapshot::default() },
            plan: Some(&Plan { links: links(900), ..Plan::default() }),
            error: None,
            pace: &Pace::default(),
            warnings_only: false,
            events: &Cursor::default(),
        };
        let area = Rect::new(0, 0, 40, 3);
        let mut buffer = Buffer::empty(area);
        view.links(&mut Canvas::new(&mut buffer, &Theme::default()), area);
        let drawn: String = buffer.content.iter().map(|cell| cell.symbol()).collect();
        assert!(drawn.contains(" 300 / 900 "), "{drawn}");
    }

    #[test]
    fn a_short_run_has_a_peak_that_is_not_below_its_mean() {
        let mut pace = Pace::default();
        for (millis, written, peak) in [(100, 0, 0), (125, 5_000, 200_000), (160, 80_000, 500_000)] {
            let links = vec![LinkTotals { written, ..LinkTotals::default() }];
            pace.observe(&Snapshot { elapsed: Duration::from_millis(millis), links, ..Snapshot::default() });
            assert_eq!(pace.peak, peak);
        }
    }

    #[test]
    fn paths_share_whole_folders_only() {
        let shared = |paths: &[&'static str]| shared_folder(paths.iter().copied());
        assert_eq!(shared(&["s3://b/North/a.xlsx", "s3://b/Norway/a.xlsx"]), "s3://b/");
        assert_eq!(shared(&["out/a.xlsx", "b.xlsx"]), "");
    }
}
