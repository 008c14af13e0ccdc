//! Drawing a column's profile beside the grid.

use ratatui::layout::Rect;
use ratatui::text::Span;

use super::Profile;
use crate::text::{counted, grouped, quoted};
use crate::tui::widgets::{Canvas, Cut, bar, pad, width, wrap};

pub fn draw(profile: &Profile, canvas: &mut Canvas, area: Rect) {
    let theme = canvas.theme;
    let mut inner = canvas.panel(area, &profile.column.name, false);
    if !profile.is_whole {
        canvas.footnote(inner, "of a sample");
    }
    let more = if profile.unlisted > 0 { "over " } else { "" };
    let facts = format!(
        "{} · {}\n{} empty · {more}{}",
        profile.column.kind.name(),
        counted(profile.rows, "row"),
        grouped(profile.empty),
        counted(profile.values.len() as u64, "value"),
    );
    canvas.paragraph(&mut inner, &facts, theme.muted);
    inner.cut_top(1);
    if let Some(group) = profile.look_alikes.first() {
        let [usual, odd] = [group[0], group[1]].map(|index| quoted(profile.value(index).0.text));
        let words = format!("! {odd} looks like {usual}");
        let rows = wrap(&words, inner.width.into()).len().min(2);
        canvas.paragraph(&mut inner.cut_bottom(rows), &words, theme.warning);
    }
    figures(profile, canvas, &mut inner);
    values(profile, canvas, inner);
}

/// The range, sum and spread of numbers or dates.
fn figures(profile: &Profile, canvas: &mut Canvas, area: &mut Rect) {
    let Some([(_, least), (_, greatest)]) = &profile.range else { return };
    let mut lines = Vec::new();
    if let Some((sum, mean)) = profile.sum.zip(profile.mean()) {
        lines.push(("sum", with_commas(sum.cell(&mut String::new()).text)));
        lines.push(("mean", with_commas(&format!("{mean:.2}"))));
    }
    let [first, last] = if profile.has_dates() { ["earliest", "latest"] } else { ["least", "greatest"] };
    lines.extend([(first, with_commas(least)), (last, with_commas(greatest))]);
    for (name, figure) in lines {
        let mut row = area.cut_top(1);
        canvas.right(&mut row, figure);
        canvas.text(row, name, canvas.theme.muted);
    }
    let room = usize::from(area.width);
    canvas.text(area.cut_top(1), &bar::spark(&profile.histogram(room), room), canvas.theme.accent);
    area.cut_top(1);
}

/// A plain number with its thousands marked. Any other text stays as it is.
fn with_commas(text: &str) -> String {
    let (sign, digits) = text.split_at(usize::from(text.starts_with('-')));
    let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    match whole.parse() {
        Ok(whole) => format!("{sign}{}{fraction}", grouped(whole)),
        Err(_) => text.to_owned(),
    }
}

/// The most frequent values, as many as fit.
fn values(profile: &Profile, canvas: &mut Canvas, mut area: Rect) {
    let shown = (0..profile.values.len().min(area.height.into())).map(|index| profile.value(index));
    let most = shown.clone().next().map_or(1, |(_, count)| count);
    let digits = grouped(most).len();
    let room = usize::from(area.width).saturating_sub(digits + 2);
    let names = shown.clone().map(|(cell, _)| width(cell.text)).max().unwrap_or(0).min(room * 3 / 4);
    for (cell, count) in shown {
        let mut line = vec![Span::raw(pad(cell.text, names) + " ")];
        line.extend(bar::plain(canvas.theme, count as f64 / most as f64, room - names));
        line.push(Span::styled(format!(" {:>digits$}", grouped(count)), canvas.theme.muted));
        canvas.line(area.cut_top(1), line);
    }
}
