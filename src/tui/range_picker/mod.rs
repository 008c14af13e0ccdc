//! The range picker: a sheet as a grid, on which a range, a cell or a template's table is chosen.

mod grid;
mod labels;
mod load;
mod roles;
mod selection;
mod view;

use std::sync::{Arc, Mutex};

use ratatui::layout::Rect;

use super::app::{App, sentence};
use super::data::Table;
use super::dialogs::{Dialog, Flow, Pick, Prompt, help};
use super::keys::{Action, Context};
use super::update::Input;
use super::widgets::grid::Grid;
use super::widgets::{Canvas, Item, TextField, without_grouping};
use crate::diagnostic::{Error, Result, Warning};
use crate::job::{Header, Job, LabelSide, Link, ReadOptions};
use crate::parallel::Cancel;
use crate::range::{Area, Block, CellRef, Range};
use crate::source::workbook::{Fit, Labelled, Roles, SheetView, Suggestion, Window, Workbook};
use crate::store::Entry;
use crate::table::Kind;
use crate::text::{counted, quoted};
use selection::Selection;

/// What is being chosen.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The range that a link reads.
    Range,
    /// One cell.
    Cell,
    /// Where a link goes in a workbook that it fills: an Excel table, or else a cell.
    Place,
    /// A single cell of such a workbook.
    Target,
}

/// How the link is to find what was chosen.
pub enum Taken {
    /// By the range, or the cell's address.
    Cells,
    /// By the label of the cell under the cursor.
    Label(Labelled),
    /// As a form: each of these values by its label, and no table.
    Form(Vec<Labelled>),
}

/// What was chosen.
pub struct Picked {
    pub taken: Taken,
    /// The range expression; empty for the default.
    pub range: String,
    /// The keys that say which rows are what, if they were changed, each with its value.
    pub settings: Vec<(&'static str, String)>,
    /// The sheet in view, and the cell under the cursor.
    pub sheet: String,
    pub cell: CellRef,
    /// The text in the cell to its left, which on a form says what it is.
    pub label: Option<String>,
    /// Whether the link reads that sheet.
    pub is_own_sheet: bool,
    /// The Excel table under the cursor.
    pub table: Option<String>,
}

/// What the expression gives in the file in view.
struct Records {
    table: Table,
    /// How many rows the header was found to have.
    header_rows: u32,
    warnings: Vec<Warning>,
}

type Then = Box<dyn FnOnce(&mut App, Option<Picked>)>;

pub struct RangePicker {
    purpose: Purpose,
    /// A job of the one link, whose `range` and keys about rows are what has been chosen so far.
    job: Job,
    files: Arc<[Entry]>,
    file: usize,
    /// How each of the files fits the range, as far as they have been looked at.
    fits: Vec<Result<Fit>>,
    workbook: Option<Workbook>,
    sheet: usize,
    /// The sheet, once it has been opened, and what stops it being read.
    view: (Arc<Mutex<Option<SheetView>>>, Cancel),
    window: Window,
    /// The rows that have been asked for, which may not have come yet.
    asked: std::ops::Range<u32>,
    widths: Vec<usize>,
    suggestions: Vec<Suggestion>,
    /// Why the file or the sheet cannot be shown.
    failure: Option<Error>,
    grid: Grid,
    selection: Selection,
    /// Whether the last input was the mouse's button going down on the grid, or a drag from there.
    is_pressed: bool,
    /// The field while the expression is typed, and the text to put back.
    typing: Option<(TextField, String)>,
    records: Option<Result<Records>>,
    /// The keys about rows that they were asked for with, and those that the picker opened with.
    read_settings: [(&'static str, String); 5],
    first_settings: [(&'static str, String); 5],
    /// What the rows in view are taken for.
    roles: Roles,
    overruled: Option<roles::Overruled>,
    /// Bring the expression's first cell into view once that is known.
    reveals: bool,
    /// The cell to start on in place of that, and its sheet if that is not the one the link reads.
    start: Option<(Option<String>, CellRef)>,
    /// The label whose value it starts on, in each file.
    start_label: Option<(String, LabelSide)>,
    notice: Option<String>,
    then: Option<Then>,
}

impl RangePicker {
    /// Opens on the link's first file, at its `range`. `then` gets no cell if there was no sheet to show.
    pub fn open(
        app: &mut App,
        purpose: Purpose,
        link: Link,
        then: impl FnOnce(&mut App, Option<Picked>) + 'static,
    ) {
        let selection = Selection::typed(link.range.first().map_or("", String::as_str));
        let link = Link {
            columns: Vec::new(),
            read: ReadOptions { propagate: false, limit: None, ..link.read },
            ..link
        };
        let settings = roles::settings(&link);
        let picker = RangePicker {
            purpose,
            job: Job { links: vec![link], ..Job::clone(app.job()) },
            files: Arc::default(),
            file: 0,
            fits: Vec::new(),
            workbook: None,
            sheet: 0,
            view: Default::default(),
            window: Window::default(),
            asked: 0..0,
            widths: Vec::new(),
            suggestions: Vec::new(),
            failure: None,
            grid: Grid::default(),
            selection,
            is_pressed: false,
            typing: None,
            records: None,
            read_settings: settings.clone(),
            first_settings: settings,
            roles: Roles::default(),
            overruled: None,
            reveals: true,
            start: None,
            start_label: None,
            notice: None,
            then: Some(Box::new(then)),
        };
        picker.find_files(app);
        app.open(picker);
    }

    /// Has the picker that was just opened start on a cell.
    pub fn start_on(app: &mut App, sheet: Option<String>, cell: CellRef) {
        if let Some(picker) = app.dialog::<RangePicker>() {
            picker.move_to(cell);
            picker.start = Some((sheet, cell));
        }
    }

    /// Has it start on the value that a label has.
    pub fn start_beside(app: &mut App, label: String, side: LabelSide) {
        if let Some(picker) = app.dialog::<RangePicker>() {
            picker.start_label = Some((label, side));
        }
    }

    fn cursor(&self) -> CellRef {
        CellRef::new(self.grid.row.at as u32, self.grid.column.at as u32)
    }

    fn move_to(&mut self, cell: CellRef) {
        (self.grid.row.at, self.grid.column.at) = (cell.row as usize, cell.column as usize);
    }

    fn sheet_name(&self) -> &str {
        self.workbook
            .as_ref()
            .and_then(|workbook| workbook.sheets().get(self.sheet))
            .map_or("", |sheet| &sheet.name)
    }

    /// The Excel table under the cursor.
    fn table_here(&self) -> Option<&Suggestion> {
        self.suggestions
            .iter()
            .find(|found| found.kind == "table" && found.blocks[0].area.contains(self.cursor()))
    }

    fn label_here(&self) -> Option<String> {
        let at = self.cursor();
        let cell = self.window.cells.get(&CellRef::new(at.row, at.column.checked_sub(1)?))?.cell();
        let label = cell.text.trim().trim_end_matches(':');
        (cell.kind == Kind::Text && !label.is_empty()).then(|| label.to_owned())
    }

    fn type_in(&mut self, input: &Input) {
        let Some((field, before)) = &mut self.typing else { return };
        let text = match input {
            Input::Action(Action::Back) => std::mem::take(before),
            Input::Action(Action::Enter) if self.selection.error().is_some() => return,
            _ => {
                field.update(input);
                field.text().to_owned()
            }
        };
        self.typing.take_if(|_| matches!(input, Input::Action(Action::Back | Action::Enter)));
        if text != self.selection.text {
            (self.selection, self.reveals) = (Selection::typed(&text), true);
        }
    }

    fn steer(&mut self, app: &mut App, input: &Input) {
        let (before, sheet) = (self.cursor(), self.sheet_name().to_owned());
        let size = (Area::SHEET.rows().count(), Area::SHEET.columns().count());
        let (movement, extends) = match *input {
            Input::Action(Action::SelectUp) => (&Input::Action(Action::Up), true),
            Input::Action(Action::SelectDown) => (&Input::Action(Action::Down), true),
            Input::Action(Action::SelectLeft) => (&Input::Action(Action::Left), true),
            Input::Action(Action::SelectRight) => (&Input::Action(Action::Right), true),
            Input::Action(Action::Last) => return self.seek_last_row(app),
            Input::Click("sheet", index, _) => return self.show_sheet(index),
            Input::Drag(row, column) if self.is_pressed => (&Input::Click("grid", row, column), true),
            _ => (input, false),
        };
        if self.grid.update(movement, size) && self.purpose == Purpose::Range {
            self.selection.moved(before, self.cursor(), extends, &sheet);
        }
    }

    fn act(&mut self, app: &mut App, action: Action) {
        let (cursor, sheet) = (self.cursor(), self.sheet_name().to_owned());
        match action {
            Action::Anchor | Action::Add => {
                self.selection.toggle_anchor(cursor, action == Action::Add, &sheet)
            }
            Action::ToEnd => self.selection.open_end(),
            Action::EverySheet => self.selection.toggle_every_sheet(&sheet),
            Action::Delete => self.selection = Selection::default(),
            Action::Search => {
                self.typing = Some((TextField::selected(&self.selection.text), self.selection.text.clone()))
            }
            Action::Header => {
                let link = &mut self.job.links[0];
                link.header = match link.header.map_or(1, Header::rows) {
                    1 => Some(Header::Present(false)),
                    0 => Some(Header::Rows(2)),
                    _ => None,
                };
            }
            Action::Toggle => self.overrule(app),
            Action::EveryLabel if self.offers(action) => self.take_every_label(app),
            Action::FindTable => self.next_suggestion(),
            Action::Next | Action::Previous => self.step_sheet(action == Action::Next),
            Action::GoTo => app.open(Prompt::new("Go to", "A cell such as B20, or a row number.", "", go_to)),
            Action::Files => self.list_files(app),
            Action::Help => help::open_on(app, self.contexts()),
            _ => self.steer(app, &Input::Action(action)),
        }
    }

    fn step_sheet(&mut self, forwards: bool) {
        let sheets: Vec<usize> = self.workbook.iter().flat_map(Workbook::worksheets).collect();
        if let Some(now) = sheets.iter().position(|&sheet| sheet == self.sheet) {
            self.show_sheet(sheets[(now + if forwards { 1 } else { sheets.len() - 1 }) % sheets.len()]);
        }
    }

    /// Steps through the table found on this sheet and its other suggestions.
    fn next_suggestion(&mut self) {
        let found = Range::Word(self.sheet_name().to_owned()).to_string();
        let others =
            self.suggestions.iter().filter(|other| self.purpose == Purpose::Range || other.kind != "name");
        let all: Vec<(&str, &str)> = [(found.as_str(), "")]
            .into_iter()
            .chain(others.map(|other| (other.range.as_str(), other.kind)))
            .collect();
        let next = all
            .iter()
            .position(|(range, _)| *range == self.selection.text)
            .map_or(0, |now| (now + 1) % all.len());
        let what = match all[next].1 {
            "table" => "an Excel table",
            "name" => "a defined name",
            "block" => "a block that stands apart",
            _ => "the table found on this sheet, wherever it starts and ends",
        };
        self.notice = Some(format!("suggestion {} of {}: {what}", next + 1, all.len()));
        (self.selection, self.reveals) = (Selection::typed(all[next].0), true);
    }

    fn list_files(&self, app: &mut App) {
        let item = |(index, entry): (usize, &Entry)| {
            let detail = match self.fits.get(index) {
                None => String::new(),
                Some(Ok(Fit::Same)) => "✓ matches".to_owned(),
                Some(Ok(Fit::Differs(how))) => format!("! {how}"),
                Some(Err(error)) => format!("✗ {}", error.message),
            };
            Item::new(&entry.label, detail)
        };
        let items = self.files.iter().enumerate().map(item).collect();
        let show = |app: &mut App, file| load::change(app, |picker, app| picker.open_file(app, file));
        app.open(
            Pick::new(counted(self.files.len() as u64, "file"), items, show)
                .at(self.files.get(self.file).map_or("", |entry| &entry.label))
                .note("Enter shows the file in the grid."),
        );
    }

    fn finish(&mut self, app: &mut App) -> Flow {
        if let Some(error) = self.selection.error().filter(|_| self.purpose == Purpose::Range) {
            self.notice = Some(sentence(&error));
            return Flow::Stay;
        }
        // A label is looked for on the sheet that the link reads.
        if self.purpose == Purpose::Cell && self.workbook.is_some() && self.is_on_own_sheet() {
            self.offer_label(app);
            return Flow::Stay;
        }
        self.hand_over(app, Taken::Cells)
    }

    fn is_on_own_sheet(&self) -> bool {
        self.selection.areas_on(self.sheet_name()).next().is_some()
    }

    fn hand_over(&mut self, app: &mut App, taken: Taken) -> Flow {
        let picked = Picked {
            taken,
            range: self.selection.text.trim().to_owned(),
            settings: roles::settings(&self.job.links[0])
                .into_iter()
                .filter(|setting| !self.first_settings.contains(setting))
                .collect(),
            sheet: self.sheet_name().to_owned(),
            cell: self.cursor(),
            label: self.label_here(),
            is_own_sheet: self.is_on_own_sheet(),
            table: self.table_here().map(|table| table.range.clone()),
        };
        if let Some(then) = self.then.take() {
            then(app, Some(picked).filter(|_| self.purpose == Purpose::Range || self.workbook.is_some()));
        }
        Flow::Close
    }
}

fn go_to(app: &mut App, text: &str) -> Result<()> {
    let row = without_grouping(text);
    let target = Block::parse_list(text).or_else(|| Block::parse_list(&format!("A{row}")));
    let Some([Block { sheet, area }, ..]) = target.as_deref() else {
        return Err(Error::invalid(format!("{} is not a cell or a row", quoted(text))));
    };
    load::change(app, |picker, _| {
        let before = picker.cursor();
        picker.reveal(sheet.as_deref(), area.first);
        let sheet = picker.sheet_name().to_owned();
        picker.selection.moved(before, area.first, false, &sheet);
    });
    Ok(())
}

impl Dialog for RangePicker {
    fn contexts(&self) -> &'static [Context] {
        match self.purpose {
            _ if self.typing.is_some() => &[Context::Typing],
            Purpose::Range => &[Context::Range, Context::Sheet, Context::Moving],
            _ => &[Context::Sheet, Context::Moving],
        }
    }

    fn offers(&self, action: Action) -> bool {
        match action {
            Action::Files => self.files.len() > 1,
            Action::EveryLabel => matches!(self.purpose, Purpose::Range | Purpose::Cell),
            Action::Next | Action::Previous => {
                self.workbook.iter().flat_map(Workbook::worksheets).nth(1).is_some()
            }
            _ => true,
        }
    }

    fn update(&mut self, app: &mut App, input: &Input) -> Flow {
        self.notice = None;
        // Labels that are on their way are those of where the cursor was.
        app.stop(labels::LABELS);
        let mut flow = Flow::Stay;
        match *input {
            _ if self.typing.is_some() => self.type_in(input),
            Input::Action(Action::Back) if self.selection.release() => {}
            Input::Action(Action::Back) => flow = Flow::Close,
            Input::Action(Action::Enter) => flow = self.finish(app),
            Input::Action(action) => self.act(app, action),
            Input::Paste(ref text) if self.purpose == Purpose::Range => {
                (self.selection, self.reveals) = (Selection::typed(text.trim()), true)
            }
            _ => self.steer(app, input),
        }
        self.is_pressed =
            matches!(input, Input::Click("grid", ..)) || self.is_pressed && matches!(input, Input::Drag(..));
        match flow {
            Flow::Stay => self.follow(app),
            Flow::Close => self.stop(app),
        }
        flow
    }

    fn draw(&self, app: &App, canvas: &mut Canvas, area: Rect) {
        view::draw(self, app, canvas, area);
    }
}
