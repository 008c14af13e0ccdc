//! A place in a list, and the part of the list that is in view.

use std::cell::Cell;
use std::ops::Range;

use crate::tui::keys::Action;

/// The selected index of a list of any length.
#[derive(Clone, Debug, Default)]
pub struct Cursor {
    pub at: usize,
    /// The first index in view and how many are: kept between frames, so that a list scrolls only
    /// when the cursor leaves it.
    view: Cell<(usize, usize)>,
}

impl Cursor {
    /// Follows a vertical movement in a list of `length`; false for any other action.
    pub fn step(&mut self, action: Action, length: usize) -> bool {
        let page = self.view.get().1.saturating_sub(1).max(1);
        let last = length.saturating_sub(1);
        let at = self.at.min(last);
        self.at = match action {
            Action::Up => at.saturating_sub(1),
            Action::Down => at + 1,
            Action::PageUp => at.saturating_sub(page),
            Action::PageDown => at + page,
            Action::First => 0,
            Action::Last => last,
            _ => return false,
        }
        .min(last);
        true
    }

    /// Follows a movement in text that has no selected line: the whole view moves.
    pub fn scroll(&mut self, action: Action, length: usize) -> bool {
        let tops = (length + 1).saturating_sub(self.view.get().1.max(1));
        self.step(action, tops)
    }

    /// The indices that were in view in the last frame.
    pub fn in_view(&self) -> Range<usize> {
        let (top, count) = self.view.get();
        top..top + count
    }

    /// The lines in view for a cursor that is moved by [`Cursor::scroll`].
    pub fn page(&self, length: usize, room: usize) -> Range<usize> {
        let top = self.at.min(length.saturating_sub(room));
        self.view.set((top, room));
        top..length.min(top + room)
    }

    /// The indices in view when there is room for `room` of them.
    pub fn window(&self, length: usize, room: usize) -> Range<usize> {
        self.window_at(self.at, length, room, |_| 1)
    }

    /// The indices in view around `at`, when each takes `size(index)` of the room.
    pub fn window_at(
        &self,
        at: usize,
        length: usize,
        room: usize,
        size: impl Fn(usize) -> usize,
    ) -> Range<usize> {
        if length == 0 || room == 0 {
            return 0..0;
        }
        let fitting = |indices: &mut dyn Iterator<Item = usize>| {
            let mut used = 0;
            let fits = |&index: &usize| {
                used += size(index);
                used <= room
            };
            indices.take_while(fits).count().max(1)
        };
        let top_for = |last: usize| last + 1 - fitting(&mut (0..=last).rev());
        let at = at.min(length - 1);
        let top = self.view.get().0.min(top_for(length - 1)).max(top_for(at)).min(at);
        let count = fitting(&mut (top..length));
        self.view.set((top, count));
        top..top + count
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_scrolls_only_when_the_cursor_leaves_it() {
        let mut cursor = Cursor::default();
        let windows = [Action::Down, Action::Last, Action::Up, Action::PageUp].map(|action| {
            cursor.step(action, 1_000_000);
            cursor.window(1_000_000, 3).start
        });
        assert_eq!(windows, [0, 999_997, 999_997, 999_996]);
    }
}
