//! A block: the place on a sheet where one link's rows go.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::columns::BlockColumns;
use super::dependents::{Dependent, Dependents};
use super::encoder::BlockEncoder;
use super::formats::Formats;
use super::header::{HeaderMatch, Wanted};
use super::old_rows::{Bounds, OldRows};
use super::pattern::Pattern;
use super::surroundings::{Site, Surroundings};
use crate::diagnostic::{Code, Error, Result, Warning};
use crate::ooxml::rows::SavedRow;
use crate::ooxml::{Element, Stored, TablePart};
use crate::output::Table;
use crate::output::template::book::workbook::{self, Sheet, Workbook};
use crate::output::xlsx::{rows, widths};
use crate::range::{Area, CellRef};
use crate::route::placement::Room;
use crate::table::{Column, EXCEL_ROWS};
use crate::text::listed;

/// Where a link's rows go.
pub struct Block {
    /// Its sheet's name.
    pub sheet: String,
    pub columns: RangeInclusive<u32>,
    /// Its first data row.
    pub first: u32,
    pub table: Option<TablePart>,
    /// The header row to write, on a blank place.
    pub header: Option<String>,
    /// Whether the link's columns were matched to a header that is there.
    pub is_matched: bool,
    pub appends: bool,
    /// How many rows are there up to the last record, and with the blank lines after it.
    pub records: u32,
    pub lines: u32,
    /// How many of them stay above the new ones, and how many go.
    pub kept: u32,
    pub replaced: u32,
    /// Whether rows that go hold more than formats and formulas.
    pub has_replaced_records: bool,
    /// How many rows are written even without records, for their formats and formulas.
    pub least_written: u32,
    /// Whether lines that get no record stay, as on a form.
    pub keeps_lines: bool,
    /// Whether the rows that go and get no record keep their formats.
    pub is_ruled: bool,
    pub around: Arc<Surroundings>,
    /// The sheet's merged cells, tables and pivot tables; and those two alone.
    pub solid: Vec<Area>,
    pub tables: Vec<Area>,
    /// As [`Dependents::last_is_followed`].
    pub last_is_followed: HashSet<u32>,
    pub encoder: Arc<BlockEncoder>,
    /// What its new rows take from the old ones. The columns and the warnings have been taken out.
    pub model: BlockColumns,
    /// The columns of the cells that are merged in each row.
    pub merges: Vec<RangeInclusive<u32>>,
    /// For each column, what the link writes in it, and the width that it gets on a blank place.
    pub sources: Vec<Column>,
    pub widths: Vec<f64>,
    /// The [`Formats::mark`] that covers the styles that it adds.
    pub styles_mark: usize,
    pub warnings: Vec<Warning>,
}

/// What a sheet has at a block's place. One that is to be added has nothing.
#[derive(Default)]
struct Present {
    old: OldRows,
    around: Surroundings,
    merges: Vec<RangeInclusive<u32>>,
    solid: Vec<Area>,
    tables: Vec<Area>,
}

impl Block {
    /// The block for a link's `table` on the sheet called `name`, which may not be there yet.
    pub fn new(
        book: &Workbook,
        name: &str,
        wanted: &Wanted,
        table: &Table,
        appends: bool,
        formats: &mut Formats,
    ) -> Result<Block> {
        let (sheet, no_frame) = (book.sheet(name), Element::default());
        let (layout, frame, present) = match sheet {
            None => (wanted.as_they_come(CellRef::default())?, &no_frame, Present::default()),
            Some(Sheet { part: None, .. }) => return Err(Error::failed("this sheet has no cells to fill")),
            Some(sheet) => {
                let layout = wanted.find(book, sheet)?;
                let present = Present::find(book, sheet, &layout, wanted, appends)?;
                (layout, sheet.frame(&book.file.package()?)?, present)
            }
        };
        let Present { old, around, merges, solid, tables } = present;
        let is_blank = sheet.is_none() || layout.needs_header;
        let mut model = BlockColumns::new(&layout, &old, frame, table, is_blank, formats)?;
        let (first, columns) = (layout.first.row, layout.span());
        let fitted =
            if is_blank { widths::fitted(table, wanted.has_header) } else { vec![0.0; layout.columns.len()] };
        let source = |(_, source): &(String, Option<usize>)| source.map(|at| table.columns[at].clone());

        let has_footer = around.band.is_some();
        let is_form = layout.table.is_none() && old.lines > old.records;
        // Deleting rows would pull another link's header above its `start`, where a later run looks for it.
        let cannot_shrink = wanted.is_appended_later && !wanted.neighbours.is_empty();
        let keeps_lines = appends || has_footer && (is_form || cannot_shrink && layout.table.is_none());
        let lines = if has_footer { old.lines } else { old.filled.max(1) };
        let kept = if appends { old.records } else { 0 };
        let replaced = match (appends, keeps_lines) {
            (true, _) => 0,
            (false, true) => old.records,
            (false, false) => old.filled,
        };
        let lines_have_formulas = keeps_lines && old.filled > old.records;

        let mut least_written = if lines_have_formulas { replaced } else { replaced.min(1) };
        // A later run learns the formulas from this one's rows, and an opening balance alone would mislead it.
        if wanted.is_appended_later && !appends && model.leading > 0 {
            least_written = least_written.max(model.leading + 1);
        }

        let dependents = dependents(book, name, &layout, &old, &around, &model, appends)?;
        let mut warnings = std::mem::take(&mut model.warnings);
        if !appends {
            warnings.extend(model.exceptions.drain(..).chain(dropped_rows(book, &old)?));
        }
        warnings.extend(fixed_references(&dependents, appends.then_some(first + old.records)));
        Ok(Block {
            sheet: sheet.map_or(name, |sheet| &sheet.name).to_owned(),
            table: layout.table.cloned(),
            header: header(&layout, table, formats)?,
            encoder: Arc::new(BlockEncoder {
                columns: std::mem::take(&mut model.columns),
                codes: model.codes.len(),
                top: first,
                first: first + kept,
                row_attributes: row_attributes(&old.first),
                day_shift: book.day_shift(),
                prefix: frame.child("sheetData").map_or("", Element::prefix).to_owned(),
            }),
            sources: layout.columns.iter().map(|column| source(column).unwrap_or_default()).collect(),
            warnings: warnings.into_iter().map(|warning| warning.at(book.place(name))).collect(),
            model,
            styles_mark: formats.mark(),
            widths: fitted,
            has_replaced_records: !appends && old.records > 0,
            is_matched: !layout.is_by_position,
            records: if old.records == 0 && !keeps_lines { lines } else { old.records },
            least_written,
            is_ruled: keeps_lines || !has_footer && old.lines > old.filled,
            last_is_followed: dependents.last_is_followed,
            around: Arc::new(around),
            columns,
            first,
            appends,
            lines,
            kept,
            replaced,
            keeps_lines,
            solid,
            tables,
            merges,
        })
    }

    pub fn room(&self) -> Room {
        let footer = self.around.bottom.saturating_sub(self.end());
        Room { existing: self.kept.into(), capacity: EXCEL_ROWS.saturating_sub(self.first + footer).into() }
    }

    /// The left cell of its first data row.
    pub fn start(&self) -> CellRef {
        CellRef::new(self.first, *self.columns.start())
    }

    /// The row after its lines.
    pub fn end(&self) -> u32 {
        self.first + self.lines
    }

    /// Its lines; with none, the row above.
    pub fn old_area(&self) -> Area {
        let last = CellRef::new(self.end().saturating_sub(1), *self.columns.end());
        Area::between(CellRef::new(self.first.min(last.row), *self.columns.start()), last)
    }

    /// The last column that its merged cells reach.
    pub fn right_edge(&self) -> u32 {
        right_edge(&self.columns, &self.merges)
    }

    /// Whether a cell holds the name of one of the link's columns.
    pub fn is_heading(&self, cell: CellRef) -> bool {
        let source =
            cell.column.checked_sub(*self.columns.start()).and_then(|at| self.sources.get(at as usize));
        self.is_matched && cell.row + 1 == self.first && source.is_some_and(|source| !source.name.is_empty())
    }

    /// Whether a row is one of the old ones that go.
    pub fn replaces(&self, row: u32) -> bool {
        (self.first..self.first + self.replaced).contains(&row)
    }

    pub fn replaces_cell(&self, cell: CellRef) -> bool {
        self.columns.contains(&cell.column) && self.replaces(cell.row)
    }

    /// The formula of one of its old cells, with a `$` on just those row numbers that stay from row to row.
    pub fn pinned(&self, text: &str, at: CellRef) -> String {
        match self.model.patterns.get(&at.column).filter(|pattern| pattern.matches(text, at.row)) {
            Some(pattern) => pattern.pinned(text),
            None => Pattern::of_one(text, at, self.old_area()).pinned(text),
        }
    }
}

impl Present {
    fn find(
        book: &Workbook,
        sheet: &Sheet,
        layout: &HeaderMatch,
        wanted: &Wanted,
        appends: bool,
    ) -> Result<Present> {
        let package = book.file.package()?;
        let (frame, first, columns) = (sheet.frame(&package)?, layout.first.row, layout.span());
        let (merged, drawings) = (workbook::merged(frame), workbook::drawn_areas(&package, sheet)?);
        let mut tables: Vec<Area> = sheet.tables.iter().map(|table| table.area).collect();
        tables.extend(book.pivots.areas_on(&sheet.name));
        let under = Area::between(CellRef::new(EXCEL_ROWS, *columns.end()), layout.first);
        let neighbours = wanted
            .neighbours
            .iter()
            .chain(wanted.cells.iter().filter(|cell| cell.row > first))
            .map(|&cell| Area::from(cell));
        let others: Vec<Area> =
            tables.iter().copied().chain(neighbours).filter(|area| area.overlaps(&under)).collect();

        // A filter says how far the rows go. Appending with no `start` goes under all that is there.
        let filter = frame.child("autoFilter").and_then(Element::area).filter(|filter| {
            filter.first.row + 1 == first
                && !filter.is_open_below()
                && filter.columns().contains(columns.start())
        });
        let goes_under_all = appends && wanted.start.is_none();
        let bounds = Bounds {
            takes_all: goes_under_all && layout.is_by_position,
            appends,
            merged: merged.iter().copied().filter(|area| area.overlaps(&under)).collect(),
            unbroken: if goes_under_all { u32::MAX } else { filter.map_or(0, |area| area.last.row + 1) },
            limit: others.iter().map(|area| area.first.row).min().unwrap_or(u32::MAX),
        };
        let mut old = OldRows::find(&package, sheet.part(), layout, bounds)?;
        let merges = carried_merges(&merged, layout);
        let right_edge = right_edge(&columns, &merges);

        // What has no filled cell starts a footer too.
        let is_a_lines = |area: &&Area| area.first.row == area.last.row && merges.contains(&area.columns());
        let under = Area::between(CellRef::new(EXCEL_ROWS, right_edge), layout.first);
        let floating = merged.iter().filter(|area| !is_a_lines(area)).chain(&drawings);
        let floating = floating.filter(|area| area.first.row > first).chain(&others).chain(&tables);
        let starts = floating.filter(|area| area.overlaps(&under)).map(|area| area.first.row);
        let footer = starts.filter(|&row| row >= first + old.filled).chain(old.footer).min();
        if let Some(footer) = footer {
            old.lines = old.lines.max(1).min(footer - first);
        }

        let solid: Vec<Area> = merged.iter().chain(&tables).copied().collect();
        let site = Site {
            header: first.saturating_sub(1),
            end: first + if footer.is_some() { old.lines } else { old.filled.max(1) },
            is_table: layout.table.is_some(),
            solid: &solid,
            tables: &tables,
            drawings: &drawings,
            first,
            columns,
            right_edge,
            footer,
        };
        let around = match footer.is_some() || old.has_formulas_around || right_edge > *site.columns.end() {
            true => Surroundings::read(&package, sheet.part(), &site)?,
            false => Surroundings::default(),
        };
        Ok(Present { old, around, merges, solid, tables })
    }
}

fn right_edge(columns: &RangeInclusive<u32>, merges: &[RangeInclusive<u32>]) -> u32 {
    merges.iter().map(|merge| *merge.end()).fold(*columns.end(), u32::max)
}

/// The merged cells of the first row that every row gets, since they hide no value. A table can have none.
fn carried_merges(merged: &[Area], layout: &HeaderMatch) -> Vec<RangeInclusive<u32>> {
    let span = layout.span();
    let is_unwritten =
        |column: u32| layout.columns.get((column - span.start()) as usize).is_none_or(|to| to.1.is_none());
    let is_carried = |area: &&Area| {
        let is_in_first =
            area.rows() == (layout.first.row..=layout.first.row) && span.contains(&area.first.column);
        is_in_first && layout.table.is_none() && area.columns().skip(1).all(is_unwritten)
    };
    merged.iter().filter(is_carried).map(Area::columns).collect()
}

/// What the formulas of the whole workbook read of the records.
fn dependents(
    book: &Workbook,
    name: &str,
    layout: &HeaderMatch,
    old: &OldRows,
    around: &Surroundings,
    model: &BlockColumns,
    appends: bool,
) -> Result<Dependents> {
    if old.filled == 0 {
        return Ok(Dependents::default());
    }
    let mut formulas = Vec::new();
    for (at, text) in &around.formulas {
        formulas.push(Dependent { label: at.to_string(), beside: Some(*at), text });
    }
    for sheet in book.worksheets().filter(|sheet| sheet.name != name) {
        for (at, text) in sheet.summary(&book.file.package()?, appends)?.formulas_on(name) {
            formulas.push(Dependent { label: format!("{}!{at}", sheet.name), beside: None, text });
        }
    }
    let names: Vec<_> = book.main.names().filter(|name| !name.name.starts_with("_xl")).collect();
    for name in &names {
        formulas.push(Dependent { label: name.name.clone(), beside: None, text: &name.formula });
    }
    let last = |count: u32| layout.first.row + count.max(1) - 1;
    let count = if old.records == 0 { old.filled } else { old.records };
    let records = Area::between(layout.first, CellRef::new(last(count), *layout.span().end()));
    Ok(Dependents::find(formulas.into_iter(), name, (records, last(old.filled)), &model.cumulative))
}

/// Names the references that do not follow the rows. Of those to rows that are kept, up to `kept_until`,
/// only one to the last may have been meant to.
fn fixed_references(dependents: &Dependents, kept_until: Option<u32>) -> Option<Warning> {
    let named = dependents.fixed.iter().filter(|(_, area)| match kept_until {
        Some(end) => area.first == area.last && area.last.row + 1 == end,
        None => true,
    });
    let named: Vec<String> = named.map(|(label, area)| format!("{label} reads {area}")).collect();
    let message = format!("references to particular rows do not follow the new ones: {}", listed(&named));
    (!named.is_empty()).then(|| Warning::new(Code::TemplateReference, message))
}

/// Names the rows that go although they may be no records.
fn dropped_rows(book: &Workbook, old: &OldRows) -> Result<Option<Warning>> {
    let Some(last) = old.sample.back().map(SavedRow::row) else { return Ok(None) };
    // A total that was typed has nothing but its label to tell it from a record.
    let shared = book.strings(&last.cells().filter_map(|cell| cell.shared_string()).collect())?;
    let own = last.cells().filter(|cell| cell.stored == Stored::Text).map(|cell| cell.value().into_owned());
    let mut labels = own.chain(shared.into_values()).map(|text| text.to_lowercase());
    let is_total =
        labels.any(|text| text.split([' ', ':']).any(|word| ["total", "totals", "subtotal"].contains(&word)));
    let last =
        (old.is_last_doubtful || is_total).then_some(last.number).filter(|row| !old.others.contains(row));
    let rows: Vec<String> = old.others.iter().chain(&last).map(|row| format!("row {}", row + 1)).collect();
    let message =
        format!("what may be a total or a note is replaced with the old records: {}", listed(&rows));
    Ok((!rows.is_empty()).then(|| Warning::new(Code::TemplateDropped, message)))
}

fn header(layout: &HeaderMatch, table: &Table, formats: &mut Formats) -> Result<Option<String>> {
    if !layout.needs_header || table.columns.is_empty() {
        return Ok(None);
    }
    let at = CellRef::new(layout.first.row - 1, layout.first.column);
    Ok(Some(String::from_utf8_lossy(&rows::header(&table.columns, at, formats.header()?)?).into_owned()))
}

/// A height that was set by hand goes to every row; one that Excel fitted does not.
fn row_attributes(first: &SavedRow) -> String {
    let row = first.row().element;
    let is_set = row.flag("customHeight");
    let height = row
        .attribute("ht")
        .and_then(|height| height.parse::<f64>().ok())
        .filter(|&height| is_set && height > 0.0);
    height.map_or(String::new(), |height| format!(" ht=\"{height}\" customHeight=\"1\""))
}
