//! Bars that show how full something is.

use ratatui::text::Span;

use crate::tui::theme::Theme;

/// Neighbouring waves of one size: the first wave, the records in each, and how many waves.
pub type Stretch = (u64, u64, u64);

/// A bar shaded by wave, where `room` columns stand for `capacity` records and `free` fills the rest.
/// With more waves than columns, shades would be noise, so it has one.
pub fn waves(
    theme: &Theme,
    stretches: impl Iterator<Item = Stretch>,
    (records, capacity): (u64, u64),
    room: usize,
    free: &str,
) -> Vec<Span<'static>> {
    let filled = cells(records as f64 / capacity.max(1) as f64, room);
    let stretches: Vec<Stretch> = stretches.take(filled.max(3) + 1).collect();
    let mut spans = Vec::with_capacity(filled + 1);
    if stretches.iter().map(|&(.., count)| count).sum::<u64>() > filled.max(3) as u64 {
        let (glyph, style) = theme.wave(1);
        spans.resize(filled, Span::styled(glyph, style));
    }
    let mut before = 0;
    for (first, each, count) in stretches {
        let end = before + each * count;
        while spans.len() < filled {
            // A column shows the wave of the record at its middle.
            let middle = ((spans.len() as f64 + 0.5) / filled as f64 * records as f64) as u64;
            if middle >= end {
                break;
            }
            let (glyph, style) = theme.wave(first + (middle - before) / each);
            spans.push(Span::styled(glyph, style));
        }
        before = end;
    }
    spans.push(Span::styled(free.repeat(room - spans.len()), theme.border));
    spans
}

/// A plain bar, `fraction` full.
pub fn plain(theme: &Theme, fraction: f64, room: usize) -> Vec<Span<'static>> {
    let filled = cells(fraction, room);
    vec![
        Span::styled("█".repeat(filled), theme.accent),
        Span::styled("·".repeat(room - filled), theme.border),
    ]
}

/// The newest of some figures, as a line of blocks.
pub fn spark(figures: &[u64], room: usize) -> String {
    let shown = &figures[figures.len().saturating_sub(room)..];
    let peak = shown.iter().copied().max().unwrap_or(0).max(1);
    shown
        .iter()
        .map(|figure| ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][(figure * 7 / peak) as usize])
        .collect()
}

/// Something never looks like nothing, nor nearly full like full.
fn cells(fraction: f64, room: usize) -> usize {
    match fraction {
        1.0.. => room,
        _ if fraction > 0.0 && room > 1 => ((fraction * room as f64).round() as usize).clamp(1, room - 1),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drawn(stretches: &[Stretch], capacity: u64) -> String {
        let records = stretches.iter().map(|(_, each, count)| each * count).sum();
        let spans = waves(&Theme::default(), stretches.iter().copied(), (records, capacity), 10, "·");
        spans.iter().map(|span| span.content.as_ref()).collect()
    }

    #[test]
    fn waves_take_their_share() {
        assert_eq!(drawn(&[(1, 40, 1), (2, 10, 2)], 100), "████▓░····");
        assert_eq!(drawn(&[(2, 1, 1)], 1000), "▓·········");
        assert_eq!(drawn(&[(1, 999, 1)], 1000), "█████████·");
    }

    #[test]
    fn waves_that_are_too_many_to_show_make_a_plain_bar() {
        assert_eq!(drawn(&[(2, 1, 5000)], 10_000), "█████·····");
    }
}
