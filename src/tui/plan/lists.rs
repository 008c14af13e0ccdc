//! The three ways to list a plan: as a table, as a tree, and by wave.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::text::Span;

use super::State;
use super::outline::{NodeKind, Outline, file_name, stretches, wave_span};
use crate::engine::{Plan, PlanSheet};
use crate::text::{counted, file_size, grouped, quoted};
use crate::tui::theme::Theme;
use crate::tui::widgets::{Canvas, Cut, Spot, bar, pad, width};

/// A sheet's bar and its count, in `room` columns.
fn gauge(theme: &Theme, outline: &Outline, sheet: &PlanSheet, room: usize) -> Vec<Span<'static>> {
    let (capacity, is_limit) = outline.scale;
    let digits = grouped(outline.records).len();
    let free = if is_limit { "·" } else { " " };
    let mut spans =
        bar::waves(theme, stretches(sheet), (sheet.records, capacity), room.saturating_sub(digits + 1), free);
    let style = if sheet.records == 0 { theme.muted } else { Default::default() };
    spans.push(Span::styled(format!(" {:>digits$}", grouped(sheet.records)), style));
    spans
}

/// `w1 24,464 + w2 5,000`, or a range where that would be long.
pub fn shares(sheet: &PlanSheet) -> String {
    match wave_span(sheet) {
        Some((first, last)) if sheet.waves.iter().nth(3).is_some() => {
            format!("waves {} to {}", grouped(first), grouped(last))
        }
        _ => sheet
            .waves
            .iter()
            .map(|count| format!("w{} {}", count.wave, grouped(count.records)))
            .collect::<Vec<_>>()
            .join(" + "),
    }
}

/// A row for each file and a column for each sheet. Without `state`, just the first files.
pub fn table(canvas: &mut Canvas, mut area: Rect, outline: &Outline, state: Option<&State>) {
    let (theme, files) = (canvas.theme, &outline.plan.files);
    let margin = if state.is_some() { 2 } else { 0 };
    let names = files
        .last()
        .map_or(0, |file| width(file_name(&file.path)))
        .clamp(5, usize::from(area.width / 3).max(5))
        + 2;
    let sizes = if state.is_some() && area.width >= 90 { 9 } else { 0 };
    let each =
        ((usize::from(area.width) + 2).saturating_sub(margin + names + sizes) / outline.totals.len()).min(48);
    let room = each.saturating_sub(2);
    let mut heading = format!("{:margin$}{}", "", pad("File", names));
    for sheet in &files[0].sheets {
        let words = match state {
            _ if !outline.has_sheets => sheet.link.clone(),
            Some(_) if !sheet.name.eq_ignore_ascii_case(&sheet.link) => {
                format!("{} ← {}", sheet.name, sheet.link)
            }
            _ => sheet.name.clone(),
        };
        heading += &(pad(&words, room) + "  ");
    }
    canvas.text(
        area.cut_top(1),
        (heading + if sizes > 0 { "   Size" } else { "" }).trim_end(),
        theme.muted.bold(),
    );

    let lines = usize::from(area.height).saturating_sub(usize::from(state.is_some()));
    let height =
        if state.is_some() && outline.plan.waves > 1 { (lines / files.len()).clamp(2, 3) } else { 1 };
    let window = state
        .map_or(0..files.len().min(lines), |state| state.row.window(files.len(), (lines / height).max(1)));
    for index in window {
        let current = state.is_some_and(|state| state.row.at == index);
        let mut block = area.cut_top(height);
        canvas.spot(block, Spot::Cell("plan", index, 0));
        canvas.text(block.cut_left(margin), if current { "▸" } else { "" }, theme.accent);
        let ink = if current { theme.accent.bold() } else { Default::default() };
        canvas.text(block.cut_left(names), &pad(file_name(&files[index].path), names - 2), ink);
        for (column, sheet) in files[index].sheets.iter().enumerate() {
            let mut cell = block.cut_left(each).cut_left(room).cut_top(2);
            canvas.spot(cell, Spot::Cell("plan", index, column));
            let mut top = cell.cut_top(1);
            canvas.line(top, gauge(theme, outline, sheet, room));
            canvas.text(cell, &shares(sheet), theme.muted);
            if current && state.is_some_and(|state| state.column == column) {
                canvas.tint(top.cut_right(grouped(outline.records).len()), theme.accent.reversed());
            }
        }
        canvas.text(
            block.cut_left(sizes),
            &format!("{:>7}", file_size(files[index].estimated_bytes)),
            theme.muted,
        );
    }
    if state.is_some() {
        let sums: String = outline.totals.iter().map(|&sum| format!("{:>room$}  ", grouped(sum))).collect();
        let size = if sizes > 0 { format!("{:>7}", file_size(outline.bytes)) } else { String::new() };
        canvas.text(
            area.cut_top(1),
            format!("  {}{sums}{size}", pad("Total", names)).trim_end(),
            theme.strong,
        );
    }
}

/// Folders, files and sheets. Without `state`, just the first rows.
pub fn tree(canvas: &mut Canvas, mut area: Rect, outline: &Outline, state: Option<&State>) {
    let (theme, lines) = (canvas.theme, usize::from(area.height));
    let names = (outline.name_width + 4).min(usize::from(area.width) * 2 / 5);
    let room = (usize::from(area.width).saturating_sub(names) / 2).min(40);
    for row in
        state.map_or(0..outline.tree.len().min(lines), |state| state.row.window(state.unfolded.len(), lines))
    {
        let index = state.map_or(row, |state| state.unfolded[row]);
        let (node, sheet) = (&outline.tree[index], outline.sheet(&outline.tree[index]));
        let file = &outline.plan.files[node.file];
        let mut line = match state {
            Some(state) => canvas.list_row(&mut area, Spot::Cell("plan", row, 0), row == state.row.at, true),
            None => area.cut_top(1),
        };
        let twisty = match state.is_some_and(|state| state.folded.contains(&index)) {
            _ if sheet.is_some() => "  ",
            true => "+ ",
            false => "− ",
        };
        let (slash, ink, note) = match &node.kind {
            NodeKind::Folder { files, .. } => ("/", theme.accent.bold(), counted(*files as u64, "file")),
            NodeKind::File => {
                let holds = sheet.map_or_else(
                    || counted(file.sheets.len() as u64, "sheet"),
                    |sheet| if outline.has_sheets { &sheet.name } else { &sheet.link }.clone(),
                );
                ("", theme.strong, format!("{holds} · {}", file_size(file.estimated_bytes)))
            }
            NodeKind::Sheet(_) => (
                "",
                Default::default(),
                sheet.filter(|_| outline.plan.waves > 1).map(shares).unwrap_or_default(),
            ),
        };
        let name = Span::styled(format!("{}{slash}", outline.name(node)), ink);
        canvas.line(
            line.cut_left(names),
            vec!["  ".repeat(node.depth).into(), Span::styled(twisty, theme.muted), name],
        );
        line.cut_left(1u16);
        match sheet {
            Some(sheet) => canvas.line(line.cut_left(room), gauge(theme, outline, sheet, room)),
            None => canvas.right(&mut line.cut_left(room), Span::styled(grouped(node.records), theme.muted)),
        }
        let renamed =
            outline.renamed_from(node).map_or(String::new(), |value| format!("← {} ", quoted(value)));
        canvas.line(
            line,
            vec!["  ".into(), Span::styled(renamed, theme.warning), Span::styled(note, theme.muted)],
        );
    }
}

/// Where one wave's rows go: each file, sheet and count.
type Wave = Vec<(usize, usize, u64)>;

/// Some waves, counted from 0.
pub fn waves(plan: &Plan, wanted: Range<usize>) -> Vec<Wave> {
    let (low, high) = (wanted.start as u64 + 1, wanted.end as u64 + 1);
    let mut waves = vec![Wave::default(); wanted.len()];
    for (file, sheets) in plan.files.iter().map(|file| &file.sheets).enumerate() {
        let touched = sheets
            .iter()
            .enumerate()
            .filter(|(_, sheet)| wave_span(sheet).is_some_and(|(first, last)| first < high && last >= low));
        for (index, sheet) in touched {
            for (first, each, count) in stretches(sheet).take_while(|stretch| stretch.0 < high) {
                (first.max(low)..(first + count).min(high))
                    .for_each(|wave| waves[(wave - low) as usize].push((file, index, each)));
            }
        }
    }
    waves
}

/// A row for each wave: its records from each link, and its files.
pub fn by_wave(canvas: &mut Canvas, mut area: Rect, outline: &Outline, state: &State) {
    let (theme, plan) = (canvas.theme, &outline.plan);
    let numbers = grouped(plan.waves).len().max(3);
    let links: Vec<&str> = plan
        .links
        .iter()
        .filter(|link| link.written > 0)
        .map(|link| link.name.as_str())
        .take(usize::from(area.width) / 28)
        .collect();
    let headings: String = links.iter().map(|name| format!("{:>12}", pad(name, 11).trim_end())).collect();
    canvas.text(
        area.cut_top(1),
        &format!("  {}{headings}   Files", pad("Wave", numbers + 2)),
        theme.muted.bold(),
    );
    let window = state.row.window(plan.waves as usize, area.height.into());
    for (row, wave) in window.clone().zip(waves(plan, window)) {
        let line = canvas.list_row(&mut area, Spot::Cell("plan", row, 0), row == state.row.at, true);
        let of = |link: &str| {
            wave.iter()
                .filter(|place| plan.files[place.0].sheets[place.1].link == link)
                .map(|place| place.2)
                .sum()
        };
        let counts: String = links.iter().map(|link| format!("{:>12}", grouped(of(link)))).collect();
        let name = |place: Option<&(usize, usize, u64)>| {
            place.map_or("", |place| file_name(&plan.files[place.0].path))
        };
        let files = match wave.chunk_by(|a, b| a.0 == b.0).count() {
            0 | 1 => name(wave.first()).to_owned(),
            2 => format!("{}, {}", name(wave.first()), name(wave.last())),
            count => format!("{} and {} more", name(wave.first()), grouped(count as u64 - 1)),
        };
        let (glyph, style) = theme.wave(row as u64 + 1);
        let figures = format!(" {:>numbers$}{counts}   ", grouped(row as u64 + 1));
        canvas.line(line, vec![Span::styled(glyph, style), figures.into(), Span::styled(files, theme.muted)]);
    }
}
