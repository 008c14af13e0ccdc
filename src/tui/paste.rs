//! A paste from a console without bracketed paste, as on Windows, which sends it as key presses.

use crossterm::event::{Event, KeyCode, KeyEventKind, KeyModifiers};

/// Fewer characters than this that arrive together may be a fast typist's.
const SHORTEST: usize = 3;

/// Events that arrived together: as one paste if they spell text that nobody could have typed so fast.
pub fn gather(events: Vec<Event>) -> Vec<Event> {
    let is_release = |event: &&Event| matches!(event, Event::Key(key) if key.kind == KeyEventKind::Release);
    let letters: Option<Vec<char>> = events.iter().filter(|event| !is_release(event)).map(letter).collect();
    match letters {
        // One key over and over is a key that is held down.
        Some(letters) if letters.len() >= SHORTEST && letters.iter().any(|&letter| letter != letters[0]) => {
            vec![Event::Paste(letters.into_iter().collect())]
        }
        _ => events,
    }
}

/// The character that an event types.
fn letter(event: &Event) -> Option<char> {
    let Event::Key(key) = event else { return None };
    // Windows reports AltGr as both.
    let is_shortcut =
        key.modifiers.contains(KeyModifiers::CONTROL) != key.modifiers.contains(KeyModifiers::ALT);
    match key.code {
        KeyCode::Char(letter) if !is_shortcut => Some(letter),
        KeyCode::Enter => Some('\n'),
        KeyCode::Tab => Some('\t'),
        _ => None,
    }
}
