//! The Plan screen: which rows land in which file and sheet, and why.

mod details;
pub mod inputs;
mod lists;
mod outline;
mod tables;
mod view;

use std::collections::HashSet;
use std::sync::Arc;

pub use details::impact;
use outline::{Node, NodeKind};
pub use outline::{Outline, file_name, has_sheets};
pub use view::{brief_height, draw_brief};

use super::app::App;
use super::data;
use super::dialogs::{Pick, Prompt};
use super::keys::{Action, Context};
use super::screen::Parts;
use super::update::Input;
use super::widgets::{Cursor, Item, without_grouping};
use crate::diagnostic::Error;
use crate::engine::Plan;
use crate::job::Job;
use crate::text::{counted, grouped, printable};

pub const SCREEN: Parts =
    Parts { context: |_| Context::Plan, offers, update, draw: view::draw, status: view::status };

/// How the plan is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mode {
    /// A row for each file, a column for each sheet.
    Table,
    Tree,
    Waves,
    /// A database's tables and their columns.
    Columns,
}

#[derive(Default)]
pub struct State {
    by_wave: bool,
    /// Show the tree even where the table would do.
    as_tree: bool,
    row: Cursor,
    /// The table's selected sheet.
    column: usize,
    folded: HashSet<usize>,
    /// The tree's nodes that are not inside a folded one, and the plan that they are of.
    unfolded: Vec<usize>,
    of: Option<Arc<Outline>>,
}

impl State {
    fn mode(&self, outline: &Outline) -> Mode {
        match self.by_wave {
            _ if outline.loads_database => Mode::Columns,
            true => Mode::Waves,
            false if self.as_tree || outline.totals.is_empty() => Mode::Tree,
            false => Mode::Table,
        }
    }

    fn length(&self, outline: &Outline) -> usize {
        match self.mode(outline) {
            Mode::Table => outline.plan.files.len(),
            Mode::Tree => self.unfolded.len(),
            Mode::Waves => outline.plan.waves as usize,
            Mode::Columns => tables::length(&outline.plan),
        }
    }

    fn node<'a>(&self, outline: &'a Outline) -> Option<&'a Node> {
        outline.tree.get(*self.unfolded.get(self.row.at)?)
    }

    /// The selected file and sheet; for a wave, those that it starts in.
    fn selection(&self, outline: &Outline) -> Option<(usize, usize)> {
        match self.mode(outline) {
            Mode::Table => (self.row.at < outline.plan.files.len()).then_some((self.row.at, self.column)),
            Mode::Tree => self
                .node(outline)
                .map(|node| (node.file, if let NodeKind::Sheet(sheet) = node.kind { sheet } else { 0 })),
            Mode::Columns => None,
            Mode::Waves => lists::waves(&outline.plan, self.row.at..self.row.at + 1)
                .first()?
                .first()
                .map(|place| (place.0, place.1)),
        }
    }

    fn refold(&mut self, outline: &Outline) {
        let mut hidden_below = usize::MAX;
        let shown = outline.tree.iter().enumerate().filter(|(index, node)| {
            let shown = node.depth <= hidden_below;
            if shown {
                hidden_below = if self.folded.contains(index) { node.depth } else { usize::MAX };
            }
            shown
        });
        self.unfolded = shown.map(|(index, _)| index).collect();
    }
}

/// `3 workbooks`, or for another format `3 files`.
pub fn files_of(job: &Job, count: usize) -> String {
    counted(count as u64, if has_sheets(job) { "workbook" } else { "file" })
}

/// What a plan writes: its files as [`files_of`] words them, or `3 tables`.
pub fn outputs_of(job: &Job, plan: &Plan) -> String {
    if job.loads_database() {
        counted(plan.tables.len() as u64, "table")
    } else {
        files_of(job, plan.files.len())
    }
}

/// Keeps the selection inside a new plan.
pub fn follow(app: &mut App) {
    let (state, newest) = (&mut app.plan, &app.preview.outline);
    if state.of.as_ref().map(Arc::as_ptr) == newest.as_ref().map(Arc::as_ptr) {
        return;
    }
    if let Some(outline) = newest {
        if state.of.as_ref().is_some_and(|old| old.tree.len() != outline.tree.len()) {
            state.folded.clear();
        }
        state.refold(outline);
        state.row.at = state.row.at.min(state.length(outline).saturating_sub(1));
        state.column = state.column.min(outline.totals.len().saturating_sub(1));
    }
    state.of.clone_from(newest);
}

fn offers(app: &App, action: Action) -> bool {
    let outline = app.preview.current();
    match action {
        Action::Tree => outline.is_some_and(|outline| !outline.totals.is_empty() && !app.plan.by_wave),
        Action::Files => {
            outline.is_some_and(|outline| outline.plan.has_inbox || outline.plan.inputs.len() > 1)
        }
        Action::Toggle | Action::Enter | Action::ByWave | Action::Search | Action::Copy
            if outline.is_some_and(|outline| outline.plan.has_nothing_new()) =>
        {
            false
        }
        Action::Toggle => outline.is_some_and(|outline| app.plan.mode(outline) == Mode::Tree),
        Action::Enter | Action::ByWave | Action::Search => outline.is_some_and(|it| !it.loads_database),
        Action::Copy => outline.is_some(),
        _ => true,
    }
}

fn update(app: &mut App, input: &Input) -> bool {
    let Some(outline) = app.preview.outline.clone() else { return false };
    let state = &mut app.plan;
    let (mode, length) = (state.mode(&outline), state.length(&outline));
    let action = match *input {
        Input::Action(action) => action,
        Input::Click("plan", row, column) if (row, column) == (state.row.at, state.column) => Action::Enter,
        Input::Click("plan", row, column) => {
            (state.row.at, state.column) = (row, column);
            return true;
        }
        _ => return false,
    };
    let on_a_branch =
        mode == Mode::Tree && state.node(&outline).is_some_and(|node| outline.sheet(node).is_none());
    match action {
        Action::ByWave => (state.by_wave, state.row.at) = (!state.by_wave, 0),
        Action::Tree => (state.as_tree, state.row.at) = (!state.as_tree, 0),
        Action::Left if mode == Mode::Table => state.column = state.column.saturating_sub(1),
        Action::Right if mode == Mode::Table => {
            state.column = (state.column + 1).min(outline.totals.len() - 1)
        }
        Action::Toggle | Action::Enter | Action::Left | Action::Right if on_a_branch => {
            let node = state.unfolded[state.row.at];
            if action == Action::Left || !state.folded.remove(&node) && action != Action::Right {
                state.folded.insert(node);
            }
            state.refold(&outline);
        }
        Action::Enter => {
            let place = state.selection(&outline).map(|(file, sheet)| (&outline.plan.files[file], sheet));
            if let Some((file, sheet)) = place.and_then(|(file, sheet)| Some((file, file.sheets.get(sheet)?)))
            {
                data::show_sheet(app, file.path.clone(), sheet.name.clone());
            }
        }
        Action::Search if mode == Mode::Waves => ask_for_wave(app, length),
        Action::Search => find(app, outline, mode),
        Action::Files => inputs::list(app, inputs::lines(&outline.plan)),
        Action::Copy => app.copy("the table", as_text(&outline)),
        _ => return state.row.step(action, length),
    }
    true
}

fn ask_for_wave(app: &mut App, waves: usize) {
    app.open(Prompt::new("Go to a wave", "Its number.", "", move |app, text| {
        let wave = without_grouping(text).parse::<usize>().ok().filter(|wave| (1..=waves).contains(wave));
        let wave =
            wave.ok_or_else(|| Error::invalid(format!("the waves are 1 to {}", grouped(waves as u64))))?;
        app.plan.row.at = wave - 1;
        Ok(())
    }));
}

fn find(app: &mut App, outline: Arc<Outline>, mode: Mode) {
    let wanted = |node: &Node| mode == Mode::Tree || matches!(node.kind, NodeKind::File);
    let nodes: Vec<usize> = (0..outline.tree.len()).filter(|&node| wanted(&outline.tree[node])).collect();
    let item = |node: &Node| {
        let file = &outline.plan.files[node.file];
        let label = match &node.kind {
            NodeKind::Folder { name, .. } => format!("{name}/"),
            NodeKind::File => file.path.clone(),
            NodeKind::Sheet(_) => format!("{} › {}", file.path, outline.name(node)),
        };
        Item::new(label, counted(node.records, "row"))
    };
    let items = nodes.iter().map(|&node| item(&outline.tree[node])).collect();
    app.open(Pick::new("Find", items, move |app, index| {
        let state = &mut app.plan;
        if state.of.as_ref().is_some_and(|now| Arc::ptr_eq(now, &outline)) {
            state.folded.clear();
            state.refold(&outline);
            state.row.at = if mode == Mode::Tree { nodes[index] } else { outline.tree[nodes[index]].file };
        }
    }));
}

/// The plan as tab-separated text, which pastes into a spreadsheet.
fn as_text(outline: &Outline) -> String {
    // A name from the data must not become a formula where it is pasted.
    let inert = |name: &str| {
        format!("{}{}", if name.starts_with(['=', '+', '-', '@', '"']) { "'" } else { "" }, printable(name))
    };
    if outline.loads_database {
        let rows = tables::cells(&outline.plan).into_iter();
        return rows.map(|row| row.map(|cell| inert(&cell)).join("\t") + "\n").collect();
    }
    let mut text = String::from("File\tSheet\tLink\tRecords\n");
    for file in &outline.plan.files {
        for sheet in &file.sheets {
            text += &format!(
                "{}\t{}\t{}\t{}\n",
                inert(&file.path),
                inert(&sheet.name),
                inert(&sheet.link),
                sheet.records
            );
        }
    }
    text
}
