//! What new rows take from the old ones: each column's format and formula.

use std::collections::{HashMap, HashSet};

use super::encoder::{BlockColumn, Carried, Content};
use super::formats::{Formats, Shows};
use super::header::HeaderMatch;
use super::old_rows::OldRows;
use super::pattern::{self, Pattern};
use crate::diagnostic::{Code, Error, Result, Warning};
use crate::ooxml::Element;
use crate::ooxml::rows::{Cell, Formula, Row};
use crate::output::Table;
use crate::output::xlsx::rows::{cell_start, style_attribute};
use crate::output::xlsx::styles::{FIRST_CODE, Styles};
use crate::range::{Area, CellRef};
use crate::table::{Column, column_letters, number_format};
use crate::text::{listed, quoted};

/// The columns of a block, ready to encode.
#[derive(Default)]
pub struct BlockColumns {
    pub columns: Vec<BlockColumn>,
    /// The formulas that are carried down, pinned, each with the cell that it was written for.
    pub formulas: Vec<(String, CellRef)>,
    /// The most first rows that any column has its own formulas in.
    pub leading: u32,
    /// By column, what its formulas have in common.
    pub patterns: HashMap<u32, Pattern>,
    /// The columns whose formulas sum up the rows so far.
    pub cumulative: HashSet<u32>,
    /// The number format of each style of a new workbook.
    pub codes: Vec<String>,
    /// For each column, whether some of its values would get a style that has to be added.
    pub adds_styles: Vec<bool>,
    /// Whether the sheet has values of its own, or formulas in the link's columns.
    pub has_own_columns: bool,
    pub warnings: Vec<Warning>,
    /// What to say of cells that are unlike their column, if the old rows go.
    pub exceptions: Vec<Warning>,
}

/// A formula with its cell, and that cell's own attributes.
#[derive(Clone)]
struct CellFormula {
    formula: Formula,
    at: CellRef,
    attributes: String,
}

/// The filled cells that one column has in the sample of old rows.
struct OldColumn<'a> {
    /// What messages call it.
    name: String,
    cells: &'a [Cell<'a>],
    formulas: Vec<CellFormula>,
    /// All the old rows.
    rows: Area,
}

impl BlockColumns {
    /// On a blank place, numbers show their decimals as they do in a new workbook.
    pub fn new(
        layout: &HeaderMatch,
        old: &OldRows,
        frame: &Element,
        table: &Table,
        is_blank: bool,
        formats: &mut Formats,
    ) -> Result<BlockColumns> {
        let mut styles = Styles::default();
        let usual = styles.codes().count();
        let column_styles = styles.of_table(table)?;
        let by_column = |row| Row::cells(&row).map(|cell| (cell.at.column, cell)).collect::<HashMap<_, _>>();
        let first = by_column(old.first.row());
        let last = old.sample.back().map(|last| by_column(last.row())).unwrap_or_default();
        let mut filled: HashMap<u32, Vec<Cell>> = HashMap::new();
        for cell in old.sample.iter().flat_map(|row| row.row().cells()).filter(Cell::is_filled) {
            filled.entry(cell.at.column).or_default().push(cell);
        }
        let last_cell = CellRef::new(layout.first.row + old.filled.max(1) - 1, *layout.span().end());
        let rows = Area::between(layout.first, last_cell);

        let mut model = BlockColumns { codes: codes_of(&styles), ..BlockColumns::default() };
        for (index, (at, (header, source))) in layout.span().zip(&layout.columns).enumerate() {
            let own = first.get(&at).or(last.get(&at)).map(|cell| cell.style);
            let own = own.or_else(|| style_without_cell(&old.first.row(), frame, at)).unwrap_or(0);
            let cells = filled.get(&at).map_or(&[][..], Vec::as_slice);
            let formulas: Vec<_> = cells.iter().filter_map(|cell| formula_of(cell, old)).collect();
            let name = if header.is_empty() { column_letters(at) } else { quoted(header) };
            let mut adds_styles = false;
            let content = if let Some(source) = *source {
                if !formulas.is_empty() {
                    let message =
                        format!("column {name} has formulas, but the link's values are written in it");
                    model.warn(Code::TemplateFormula, message);
                }
                let instead = styles_instead(own, &table.columns[source], &styles, usual, is_blank, formats)?;
                adds_styles = instead.iter().any(|&style| style != own && style >= formats.own_count());
                let instead =
                    instead.into_iter().map(|style| (style_attribute(style), is_blank || style != own));
                Content::Values { source, style: column_styles[source], instead: instead.collect() }
            } else {
                let of_table = calculated(layout, index, formulas.last());
                let column = OldColumn { name, cells, formulas, rows };
                let content = model.formulas_of(&column, of_table, old.sample.len())?;
                if content.is_none() && !(header.is_empty() && cells.is_empty()) {
                    let message = format!("the link has no column {}, so that is left empty", column.name);
                    model.warn(Code::TemplateColumn, message);
                }
                content.unwrap_or(Content::Nothing)
            };
            model.adds_styles.push(adds_styles);
            let style = (own != 0).then(|| style_attribute(own));
            model.columns.push(BlockColumn { start: cell_start(at as usize), style, content });
        }
        Ok(model)
    }

    fn warn(&mut self, code: Code, message: String) {
        self.has_own_columns = true;
        self.warnings.push(Warning::new(code, message));
    }

    /// What a column that the link lacks gets: the formula that most of the `sampled` rows share, or its
    /// table's. A formula in just a few of them is theirs alone.
    fn formulas_of(
        &mut self,
        column: &OldColumn,
        of_table: Option<CellFormula>,
        sampled: usize,
    ) -> Result<Option<Content>> {
        let OldColumn { name, formulas, rows, .. } = column;
        let reaches_the_end =
            formulas.len() > 1 && formulas.last().is_some_and(|last| last.at.row == rows.last.row);
        let is_formula_column = !formulas.is_empty() && (2 * formulas.len() >= sampled || reaches_the_end);
        let texts: Vec<_> = formulas.iter().map(|found| (found.formula.text.as_str(), found.at)).collect();
        let majority = pattern::majority(&texts, *rows).filter(|_| is_formula_column);
        let (pattern, shared) = match (majority, of_table) {
            (Some(majority), _) => {
                let shared = majority.matches.iter().position(|&matches| matches).unwrap_or(0);
                (majority.pattern, formulas[shared].clone())
            }
            (None, Some(own)) => (Pattern::of_one(&own.formula.text, own.at, *rows), own),
            (None, None) if !is_formula_column => return Ok(None),
            (None, None) => {
                let some = texts.iter().map(|(text, at)| format!("{at} has ={text}"));
                return Err(Error::failed(format!(
                    "column {name} has no formula that most of its rows share"
                ))
                .hint(format!("give them one formula, which new rows then get; {}", listed(some))));
            }
        };
        let pinned = pattern.pinned(&shared.formula.text);
        // A formula that reads the rows above cannot start in the first row: that has an opening balance.
        let first_shared = rows.first.row + pattern::reach(&pinned, shared.at.row);
        let first_shared = first_shared.min(shared.at.row);
        self.leading = self.leading.max(first_shared - rows.first.row);
        let leading = (rows.first.row..first_shared).map(|row| self.leading(column, row)).collect();

        let is_shared =
            |at: CellRef| texts.iter().any(|(text, own)| *own == at && pattern.matches(text, at.row));
        let odd: Vec<CellRef> = column.cells.iter().map(|cell| cell.at).collect();
        let odd: Vec<_> = odd.iter().filter(|at| at.row >= first_shared && !is_shared(**at)).collect();
        if !odd.is_empty() {
            let message = format!(
                "column {name} gets ={} in every row; what differs goes with the old rows: {}",
                shared.formula.text,
                listed(odd.iter().map(ToString::to_string))
            );
            self.exceptions.push(Warning::new(Code::TemplateDropped, message));
        }
        if pattern::is_cumulative(&pinned, shared.at) {
            self.cumulative.insert(shared.at.column);
        }
        self.patterns.insert(shared.at.column, pattern);
        Ok(Some(Content::Formulas { leading, others: self.carry(shared, pinned) }))
    }

    /// What one of the first rows has of its own: a formula, or a number to start from.
    fn leading(&mut self, column: &OldColumn, row: u32) -> Option<Carried> {
        if let Some(own) = column.formulas.iter().find(|found| found.at.row == row) {
            let text = &own.formula.text;
            return Some(self.carry(own.clone(), Pattern::of_one(text, own.at, column.rows).pinned(text)));
        }
        let cell = column.cells.iter().find(|cell| cell.at.row == row)?;
        let number =
            cell.element.child("v").filter(|_| cell.element.attribute("t").is_none_or(|kind| kind == "n"));
        if number.is_none() {
            let message = format!("column {} starts empty; {} goes with the old rows", column.name, cell.at);
            self.exceptions.push(Warning::new(Code::TemplateDropped, message));
        }
        Some(Carried::constant(number?.xml))
    }

    fn carry(&mut self, found: CellFormula, pinned: String) -> Carried {
        let formula = Formula { text: pinned, ..found.formula };
        let carried = Carried::new(&formula, found.at, &found.attributes);
        self.formulas.push((formula.text, found.at));
        carried
    }
}

/// The number format of each style of a new workbook.
fn codes_of(styles: &Styles) -> Vec<String> {
    let without = std::iter::repeat_n("", usize::from(FIRST_CODE));
    without.chain(styles.codes()).map(str::to_owned).collect()
}

/// What writes the one column of a `table` in a cell with the style `own`, and [`BlockColumns::codes`].
pub fn single(
    table: &Table,
    column: u32,
    own: u32,
    formats: &mut Formats,
) -> Result<(BlockColumn, Vec<String>)> {
    let mut styles = Styles::default();
    let usual = styles.codes().count();
    let style = styles.of_table(table)?[0];
    let instead = styles_instead(own, &table.columns[0], &styles, usual, false, formats)?;
    let instead = instead.into_iter().map(|style| (style_attribute(style), style != own)).collect();
    let content = Content::Values { source: 0, style, instead };
    let style = (own != 0).then(|| style_attribute(own));
    Ok((BlockColumn { start: cell_start(column as usize), style, content }, codes_of(&styles)))
}

/// The style that a row or a column gives the cells that are not stored.
pub fn style_without_cell(row: &Row, frame: &Element, column: u32) -> Option<u32> {
    let has_own = row.element.flag("customFormat");
    let of_row = row.element.attribute("s").filter(|_| has_own).and_then(|style| style.parse().ok());
    let covers =
        |columns: &&Element| (columns.number("min")..=columns.number("max")).contains(&Some(column + 1));
    of_row.or_else(|| frame.list("cols").find(covers)?.number("style"))
}

/// A cell's formula, unless its results fill other cells too.
fn formula_of(cell: &Cell, old: &OldRows) -> Option<CellFormula> {
    let formula = old.formulas.of(cell).filter(|formula| !formula.text.is_empty())?;
    let is_alone = formula.results.is_none_or(|results| results == Area::from(cell.at));
    let attributes = cell.element.attributes_but(&["r", "s", "t", "vm"]);
    is_alone.then_some(CellFormula { formula, at: cell.at, attributes })
}

/// The formula that a table has for a column, which is written for its first row.
fn calculated(layout: &HeaderMatch, index: usize, in_cell: Option<&CellFormula>) -> Option<CellFormula> {
    let element = layout.table?.columns.get(index)?.child("calculatedColumnFormula")?;
    let at = CellRef::new(layout.first.row, layout.first.column + index as u32);
    let mut formula = Formula { text: element.text(), ..Formula::default() };
    let mut attributes = String::new();
    if element.flag("array") {
        formula.results = Some(at.into());
        formula.attributes = " t=\"array\"".to_owned();
        attributes = in_cell.map(|found| found.attributes.clone()).unwrap_or_default();
    }
    (!formula.text.is_empty()).then_some(CellFormula { formula, at, attributes })
}

/// For each style that a value gets in a new workbook, the one it gets in a cell whose own is `own`.
/// That stays, unless it would show a date as a number, a long integer with an exponent or an
/// amount in another currency, or is General where the column has a format. The first `usual` codes
/// are not any one column's.
fn styles_instead(
    own: u32,
    column: &Column,
    styles: &Styles,
    usual: usize,
    is_blank: bool,
    formats: &mut Formats,
) -> Result<Vec<u32>> {
    let shows = formats.shows(own);
    let columns = column.format.as_deref().and_then(|code| number_format::for_a_file(code).ok());
    let mut instead = vec![own; usize::from(FIRST_CODE)];
    for (index, code) in styles.codes().enumerate() {
        let is_columns = columns.as_deref() == Some(code);
        let is_needed = match &shows {
            _ if index >= usual && !is_columns => false,
            _ if number_format::is_for_dates(code) => shows != Shows::Date,
            Shows::General => is_blank || is_columns || code == "0",
            Shows::Unit(own) => number_format::unit(code).is_some_and(|unit| unit != *own),
            Shows::Date | Shows::Other => false,
        };
        if is_needed && is_columns {
            formats.reserve(code)?;
        }
        instead.push(if is_needed { formats.with_code(own, code)? } else { own });
    }
    Ok(instead)
}
