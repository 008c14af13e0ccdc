//! The flow diagram: sources, waves, the sheet limit, sheets and files.

use ratatui::layout::Rect;
use ratatui::text::Span;

use crate::job::{Job, OutputFormat};
use crate::text::{counted, grouped};
use crate::tui::app::App;
use crate::tui::plan::{has_sheets, outputs_of};
use crate::tui::secrets::shown;
use crate::tui::widgets::{Canvas, Cut, pad, width};

/// Where a link's rows go, in a word or two.
pub fn target(job: &Job, index: usize) -> String {
    let link = &job.links[index];
    match (job.output_format(), &link.sheet_field, job.link_sheet(index)) {
        (_, _, None) if link.key.is_some() => "lookup".to_owned(),
        (_, _, None) => "not written".to_owned(),
        (Ok(OutputFormat::Database), ..) => link.table.clone().unwrap_or_else(|| job.link_name(index)),
        (Ok(format), ..) if format != OutputFormat::Xlsx => format!("{format:?}").to_lowercase(),
        (_, Some(column), _) => format!("by {column}"),
        (.., Some(sheet)) => link.table.clone().unwrap_or(sheet),
    }
}

/// The rows that the diagram's panel takes.
pub fn height(job: &Job) -> usize {
    match job.links.len() {
        0 => 0,
        1 => 3,
        _ => 5,
    }
}

/// One row of the diagram: a source, its rows, and its sheet.
type Lane = Option<[String; 3]>;

fn lanes(app: &App) -> Vec<Lane> {
    let job = app.job();
    let lane = |index: usize| {
        let source = shown(
            job.links[index].source.first().or(job.links[index].from.first()).map_or("?", String::as_str),
        );
        let totals = app.preview.outline.as_ref().and_then(|outline| outline.plan.links.get(index));
        let rows = totals.map_or("…".into(), |totals| grouped(totals.read));
        Some([
            source.rsplit(std::path::is_separator).next().unwrap_or_default().to_owned(),
            rows,
            target(job, index),
        ])
    };
    match job.links.len() {
        1 => vec![lane(0)],
        2 => vec![lane(0), None, lane(1)],
        3 => vec![lane(0), lane(1), lane(2)],
        count => {
            vec![lane(0), lane(1), Some([counted(count as u64 - 2, "more link"), String::new(), "…".into()])]
        }
    }
}

pub fn draw(app: &App, canvas: &mut Canvas, area: Rect) {
    let (theme, job) = (canvas.theme, app.job());
    let mut inner = canvas.panel(area, "Flow", false);
    let plan = app.preview.outline.as_ref().map(|outline| &outline.plan);
    let waves = plan.map_or("waves".into(), |plan| counted(plan.waves, "wave"));
    let limit = job.output.max_records.map_or(String::new(), |most| {
        format!("{}/{}", grouped(most), if has_sheets(job) { "sheet" } else { "file" })
    });
    let arrow = if limit.is_empty() { "" } else { " ──▶ " };
    let middle = format!("{waves}{arrow}{limit}");
    let files = plan.map_or("files".into(), |plan| outputs_of(job, plan));
    let lanes = lanes(app);
    let widest = |part: usize| lanes.iter().flatten().map(|lane| width(&lane[part])).max().unwrap_or(0);
    let spare = usize::from(inner.width).saturating_sub(widest(1) + width(&middle) + width(&files) + 25);
    let sheets = widest(2).min(spare / 2);
    let sources = widest(0).min(spare - sheets);
    for (row, lane) in lanes.iter().enumerate() {
        let centre = row == lanes.len() / 2;
        let [gather, spread, close] = match (lanes.len(), row, lane) {
            (1, ..) => [" ───", "──", " ──"],
            (_, 0, _) => [" ──┐", "┌─", " ─┐"],
            (_, 1, None) => ["   ├", "┤ ", "  ├"],
            (_, 1, _) => [" ──┼", "┼─", " ─┼"],
            _ => [" ──┘", "└─", " ─┘"],
        };
        let [source, rows, sheet] = lane.clone().unwrap_or_default();
        let wire = |text: &str| Span::styled(text.to_owned(), theme.muted);
        let mut line = vec![
            pad(&source, sources).into(),
            Span::styled(format!(" {rows:>0$}", widest(1)), theme.muted),
            wire(gather),
        ];
        match centre {
            true => line.extend([
                wire("─▶ "),
                Span::styled(&waves, theme.accent),
                wire(arrow),
                Span::styled(&limit, theme.accent),
                wire(" ──"),
            ]),
            false => line.push(" ".repeat(width(&middle) + 6).into()),
        }
        line.extend([
            wire(spread),
            wire(if lane.is_some() { "▶ " } else { "  " }),
            pad(&sheet, sheets).into(),
            wire(close),
        ]);
        if centre {
            line.extend([wire("─▶ "), Span::styled(&files, theme.accent.bold())]);
        }
        canvas.line(inner.cut_top(1), line);
    }
}
