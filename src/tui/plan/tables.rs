//! The plan of a database output: each table, and which column feeds which.

use ratatui::layout::Rect;
use ratatui::text::Span;

use crate::engine::{Plan, PlanTable};
use crate::tui::widgets::{Canvas, Cursor, Cut, pad, width};

/// A row of the list.
enum Line<'a> {
    Table(&'a PlanTable),
    /// As [`PlanTable::column_lines`] gives it, and whether the table lacks the column.
    Column([String; 3], bool),
}

fn lines(plan: &Plan) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    for table in &plan.tables {
        lines.push(Line::Table(table));
        let columns = table.column_lines().into_iter().enumerate();
        lines.extend(columns.map(|(index, words)| Line::Column(words, index < table.unmatched.len())));
    }
    lines
}

/// How many rows the list has.
pub fn length(plan: &Plan) -> usize {
    plan.tables.iter().map(|table| 1 + table.unmatched.len() + table.columns.len()).sum()
}

/// Draws the part of the list around the cursor, or without one its start.
pub fn draw(canvas: &mut Canvas, mut area: Rect, plan: &Plan, cursor: Option<&Cursor>) {
    let (theme, lines, height) = (canvas.theme, lines(plan), usize::from(area.height));
    let shown = cursor.map_or(0..lines.len().min(height), |cursor| cursor.window(lines.len(), height));
    let widest = |part: usize| {
        let widths = lines.iter().map(|line| match line {
            Line::Column(words, _) => width(&words[part]),
            Line::Table(_) => 0,
        });
        widths.max().unwrap_or(0).min(usize::from(area.width) / 3)
    };
    let (sources, targets) = (widest(0), widest(1));
    for index in shown {
        let is_selected = cursor.is_some_and(|cursor| cursor.at == index);
        let mut spans = vec![Span::styled(if is_selected { "▸ " } else { "  " }, theme.accent)];
        match &lines[index] {
            Line::Table(table) => spans.extend([
                Span::styled(format!("{} → {}  ", table.link, table.name), theme.accent.bold()),
                table.effect().into(),
            ]),
            Line::Column([source, target, remark], is_unmatched) => spans.extend([
                format!("  {}", pad(source, sources)).into(),
                Span::styled(if source.is_empty() { "   " } else { " → " }, theme.muted),
                format!("{}  ", pad(target, targets)).into(),
                Span::styled(remark.clone(), if *is_unmatched { theme.error } else { theme.muted }),
            ]),
        }
        canvas.line(area.cut_top(1), spans);
    }
}

/// The list as tab-separated cells.
pub fn cells(plan: &Plan) -> Vec<[String; 4]> {
    let mut rows = vec![["Table", "From", "Column", "Type"].map(String::from)];
    for table in &plan.tables {
        rows.extend(
            table.column_lines().into_iter().map(|[from, to, remark]| [table.name.clone(), from, to, remark]),
        );
    }
    rows
}
