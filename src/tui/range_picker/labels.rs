//! Picking the values of a form by their labels.

use std::sync::Arc;

use super::selection::Selection;
use super::{RangePicker, Taken, load};
use crate::job::{LabelSide, Reading};
use crate::parallel::Cancel;
use crate::range::{Block, Range};
use crate::source::workbook::{Labelled, Workbook};
use crate::store::Entry;
use crate::text::{counted, quoted};
use crate::tui::app::{App, sentence};
use crate::tui::dialogs::Ask;
use crate::tui::widgets::fit;

pub(super) const LABELS: &str = "range labels";
/// No more of a wildcard's files are searched for a label.
const SEARCHED_FILES: usize = 500;
/// How much of a label an answer has room for.
const LABEL_WIDTH: usize = 20;

impl RangePicker {
    /// Looks for the labels of the rows around the cursor, then gives `then` what `choose` makes of them.
    fn read_labels<T: Send + 'static>(
        &mut self,
        app: &mut App,
        choose: impl FnOnce(Vec<Labelled>, &Cancel) -> T + Send + 'static,
        then: impl FnOnce(&mut App, T) + Send + 'static,
    ) {
        let Some(workbook) = self.workbook.clone() else { return };
        let (sheet, rows) = (self.sheet, self.asked.clone());
        self.notice = Some("looking for labels…".to_owned());
        app.spawn(LABELS, move |work| {
            let found = workbook.view(sheet, &work.cancel).and_then(|mut view| {
                let window = view.window(rows)?;
                view.labelled(&window)
            });
            let chosen = found.map(|found| choose(found, &work.cancel));
            work.send(move |app| match chosen {
                Ok(chosen) => then(app, chosen),
                Err(error) => tell(app, Some(sentence(&error))),
            });
        });
    }

    /// Asks whether the cell under the cursor is taken by its label or by its address.
    pub(super) fn offer_label(&mut self, app: &mut App) {
        let (at, files) = (self.cursor(), Arc::clone(&self.files));
        let link = self.job.resolve().links.swap_remove(0).reading;
        let choose = move |found: Vec<Labelled>, cancel: &Cancel| {
            let beside = found.into_iter().filter(|found| found.at == at);
            let best = beside.min_by_key(|found| (!found.is_field, found.side == LabelSide::Below))?;
            let mut words = format!("By its label {}", quoted(&fit(&best.label, LABEL_WIDTH)));
            if files.len() > 1 {
                words += &format!(", found in {}", files_with(&best.label, &files, &link, cancel));
            }
            Some((best, words))
        };
        self.read_labels(app, choose, move |app, chosen| {
            let Some((best, words)) = chosen else { return finish(app, Taken::Cells) };
            tell(app, None);
            let ask = Ask::new(
                format!("Take {at}"),
                "A label still finds its value when rows are inserted above it.",
            )
            .choice(words, move |app| finish(app, Taken::Label(best)))
            .choice(format!("By its address, {at}"), |app| finish(app, Taken::Cells));
            app.open(ask.or_go_back());
        });
    }

    /// Takes every value that is laid out as a field of a form.
    pub(super) fn take_every_label(&mut self, app: &mut App) {
        let fields = |mut found: Vec<Labelled>, _: &Cancel| {
            found.retain(|found| found.is_field);
            found
        };
        self.read_labels(app, fields, |app, fields| {
            if fields.is_empty() {
                return tell(app, Some("no value here has a label of its own beside it".to_owned()));
            }
            load::change(app, |picker, _| picker.select_whole_sheet());
            finish(app, Taken::Form(fields));
        });
    }

    /// Labels are looked for only within the range, so that has to take in the sheet in view.
    fn select_whole_sheet(&mut self) {
        let gives_cells = Block::parse_list(self.selection.text.trim()).is_some();
        if gives_cells || !self.is_on_own_sheet() {
            self.selection = Selection::typed(&Range::Word(self.sheet_name().to_owned()).to_string());
        }
    }
}

/// How many files have a label, as in "2 of 3 files".
fn files_with(label: &str, files: &[Entry], link: &Reading, cancel: &Cancel) -> String {
    let searched = &files[..files.len().min(SEARCHED_FILES)];
    let find = |entry| Workbook::open(entry, link)?.labelled_cell((label, LabelSide::Right), None, cancel);
    let count = searched
        .iter()
        .take_while(|_| cancel.check().is_ok())
        .filter(|entry| matches!(find(entry), Ok(Some(_))))
        .count();
    if searched.len() < files.len() {
        return format!("{count} of the first {SEARCHED_FILES}");
    }
    format!("{count} of {}", counted(files.len() as u64, "file"))
}

fn tell(app: &mut App, notice: Option<String>) {
    load::change(app, |picker, _| picker.notice = notice);
}

/// Closes the picker from a reply or from an answer.
fn finish(app: &mut App, taken: Taken) {
    load::update(app, |picker, app| picker.hand_over(app, taken));
}
