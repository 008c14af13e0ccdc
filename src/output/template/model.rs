//! What new rows take from the old ones: each column's format and formula.

use std::collections::HashMap;

use super::encoder::{BlockColumn, Carried, Content};
use super::formats::{Formats, Shows};
use super::header::Layout;
use super::old_rows::OldRows;
use super::scan::{Cell, Formula, Formulas, Row};
use super::tree::Tree;
use crate::diagnostic::{Code, Result, Warning};
use crate::output::Table;
use crate::output::xlsx::rows::{cell_start, style_attribute};
use crate::output::xlsx::styles::{FIRST_CODE, Styles};
use crate::range::{Area, CellRef};
use crate::table::{Column, column_letters, number_format};
use crate::text::quoted;

/// The columns of a block, ready to encode.
#[derive(Default)]
pub struct Model {
    pub columns: Vec<BlockColumn>,
    /// The formulas that are carried down, each with the cell that it was written for.
    pub formulas: Vec<(String, CellRef)>,
    /// For each column, whether some of its values would get a style that has to be added.
    pub adds_styles: Vec<bool>,
    pub warnings: Vec<Warning>,
}

/// A formula, its cell, and that cell's own attributes.
type Found = (Formula, CellRef, String);

impl Model {
    /// On a blank place, numbers show their decimals as they do in a new workbook.
    pub fn new(
        layout: &Layout,
        old: &mut OldRows,
        frame: &Tree,
        table: &Table,
        is_blank: bool,
        formats: &mut Formats,
    ) -> Result<Model> {
        let mut styles = Styles::default();
        let usual = styles.codes().count();
        let column_styles = styles.of_table(table)?;
        let (first, last) = (by_column(old.first.row()), by_column(old.last.row()));
        let mut model = Model::default();
        for (index, (at, (header, source))) in layout.span().zip(&layout.columns).enumerate() {
            let own = first.get(&at).or(last.get(&at)).map(Cell::style);
            let own = own.or_else(|| style_without_cell(&old.first.row(), frame, at)).unwrap_or(0);
            let mut found = |cells: &HashMap<u32, Cell>| formula_of(cells.get(&at)?, &mut old.formulas);
            let (in_first, in_last) = (found(&first), found(&last));
            let in_others = calculated(layout, index, in_last.as_ref()).or(in_last).or(in_first.clone());
            let name = if header.is_empty() { column_letters(at) } else { quoted(header) };
            let mut adds_styles = false;
            let content = match (source, in_others) {
                (&Some(source), formula) => {
                    if formula.is_some() && in_first.is_some() {
                        let message =
                            format!("column {name} has formulas, but the link's values are written in it");
                        model.warnings.push(Warning::new(Code::TemplateFormula, message));
                    }
                    let column = &table.columns[source];
                    let instead = styles_instead(own, column, &styles, usual, is_blank, formats)?;
                    adds_styles = instead.iter().any(|&style| style != own && style >= formats.own_count());
                    let instead =
                        instead.into_iter().map(|style| (style_attribute(style), is_blank || style != own));
                    Content::Values { source, style: column_styles[source], instead: instead.collect() }
                }
                (None, Some(others)) => {
                    // A first row of its own kind, such as an opening balance, is not copied down.
                    let first = in_first.or_else(|| calculated(layout, index, None));
                    Content::Formulas(first.map(|first| model.carry(first)), model.carry(others))
                }
                (None, None) => {
                    let message = format!("the link has no column {name}, so that is left empty");
                    model
                        .warnings
                        .extend((!header.is_empty()).then(|| Warning::new(Code::TemplateColumn, message)));
                    Content::Nothing
                }
            };
            model.adds_styles.push(adds_styles);
            let style = (own != 0).then(|| style_attribute(own));
            model.columns.push(BlockColumn { start: cell_start(at as usize), style, content });
        }
        Ok(model)
    }

    fn carry(&mut self, (formula, at, attributes): Found) -> Carried {
        let carried = Carried::new(&formula, at, &attributes);
        self.formulas.push((formula.text, at));
        carried
    }
}

fn by_column(row: Row<'_>) -> HashMap<u32, Cell<'_>> {
    row.cells().map(|cell| (cell.at.column, cell)).collect()
}

/// The style that a row or a column gives the cells that are not stored.
fn style_without_cell(row: &Row, frame: &Tree, column: u32) -> Option<u32> {
    let has_own = row.element.get("customFormat").is_some_and(|flag| flag == "1" || flag == "true");
    let of_row = row.element.get("s").filter(|_| has_own).and_then(|style| style.parse().ok());
    let covers =
        |columns: &&Tree| (columns.number("min")..=columns.number("max")).contains(&Some(column + 1));
    of_row.or_else(|| frame.list("cols").find(covers)?.number("style"))
}

/// A cell's formula, unless its results fill other cells too.
fn formula_of(cell: &Cell, formulas: &mut Formulas) -> Option<Found> {
    let formula = formulas.of(cell).filter(|formula| !formula.text.is_empty())?;
    let is_alone = formula.results.is_none_or(|results| results == Area::from(cell.at));
    is_alone.then(|| (formula, cell.at, cell.element.attributes_but(&["r", "s", "t", "vm"])))
}

/// The formula that a table has for a column, which is written for its first row.
fn calculated(layout: &Layout, index: usize, in_cell: Option<&Found>) -> Option<Found> {
    let element = layout.table?.columns.get(index)?.child("calculatedColumnFormula")?;
    let at = CellRef::new(layout.first.row, layout.first.column + index as u32);
    let mut formula = Formula { text: element.text(), ..Formula::default() };
    if element.flag("array") {
        (formula.results, formula.attributes) = (Some(at.into()), " t=\"array\"".to_owned());
    }
    let attributes = in_cell.filter(|_| element.flag("array")).map(|(.., attributes)| attributes.clone());
    (!formula.text.is_empty()).then(|| (formula, at, attributes.unwrap_or_default()))
}

/// For each style that a value gets in a new workbook, the one it gets in a cell whose own is `own`.
/// That stays, unless it would show a date as a number, a long integer with an exponent or an
/// amount in another currency, or is General where the column has a format. The first `usual` codes are not any one column's.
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
        instead.push(if is_needed { formats.with_code(own, code)? } else { own });
    }
    Ok(instead)
}
