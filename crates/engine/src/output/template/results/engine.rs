//! Calculating with `ironcalc_base`. Its rows and columns count from 1.

use std::collections::HashMap;

use indexmap::IndexSet;
use ironcalc_base::Model;
use ironcalc_base::expressions::parser::new_parser_english;
use ironcalc_base::expressions::parser::static_analysis::add_implicit_intersection;
use ironcalc_base::expressions::parser::stringify::to_rc_format;
use ironcalc_base::expressions::token::{Error as CellError, get_error_by_english_name};
use ironcalc_base::expressions::types::CellReferenceRC;
use ironcalc_base::types::{self, FormulaValue};

use super::contents::{Constant, Contents};
use crate::ooxml::{Element, TablePart};
use crate::range::CellRef;

const LANGUAGE: &str = "en";

/// A calculated workbook.
pub struct Calculated(Model<'static>);

impl Calculated {
    /// Calculates the formulas that `is_wanted` picks by their sheet and their index on it. `strings` are the
    /// shared ones. `None` if the engine does not take the workbook.
    pub fn new(
        contents: &Contents,
        strings: &HashMap<usize, String>,
        is_wanted: impl Fn(usize, usize) -> bool,
    ) -> Option<Calculated> {
        let mut workbook = Model::new_empty("", LANGUAGE, "UTC", LANGUAGE).ok()?.workbook;
        let blank = workbook.worksheets.pop()?;
        for (sheet, table) in contents.tables.values() {
            workbook.tables.insert(table.name.clone(), table_of(table, &contents.sheets[*sheet].name));
        }
        let mut names = Vec::new();
        for name in contents.names.values().filter(|name| !name.name.starts_with("_xl")) {
            let (scope, formula) = (name.scope.map(|sheet| sheet as u32), name.formula.clone());
            names.push((name.name.clone(), scope, formula.clone()));
            let sheet_id = scope.map(|sheet| sheet + 1);
            workbook.defined_names.push(types::DefinedName { name: name.name.clone(), formula, sheet_id });
        }
        let sheet_names = contents.sheets.iter().map(|sheet| sheet.name.clone()).collect();
        let mut parser = new_parser_english(sheet_names, names, workbook.tables.clone());

        let mut texts: IndexSet<&str> = IndexSet::new();
        for (index, sheet) in contents.sheets.iter().enumerate() {
            let mut target =
                types::Worksheet { name: sheet.name.clone(), sheet_id: index as u32 + 1, ..blank.clone() };
            for (at, constant) in &sheet.values {
                let mut text =
                    |text| types::Cell::SharedString { si: texts.insert_full(text).0 as i32, s: 0 };
                let cell = match constant {
                    Constant::Number(v) => types::Cell::NumberCell { v: *v, s: 0 },
                    Constant::Boolean(v) => types::Cell::BooleanCell { v: *v, s: 0 },
                    Constant::Text(own) => text(own),
                    Constant::Shared(index) => text(strings.get(index)?),
                    Constant::Error(name) => types::Cell::ErrorCell {
                        ei: get_error_by_english_name(name).unwrap_or(CellError::ERROR),
                        s: 0,
                    },
                };
                target.sheet_data.set_cell(at.row as i32 + 1, at.column as i32 + 1, cell);
            }
            let mut distinct = IndexSet::new();
            let mut place = CellReferenceRC { sheet: sheet.name.clone(), row: 0, column: 0 };
            for (_, formula) in sheet.formulas.iter().enumerate().filter(|(at, _)| is_wanted(index, *at)) {
                place.row = formula.at.row as i32 + 1;
                place.column = formula.at.column as i32 + 1;
                let mut parsed = parser.parse(&formula.text, &place);
                // In a file, a formula that is not marked as an array takes one cell of a range where it needs one.
                add_implicit_intersection(&mut parsed, true);
                let f = distinct.insert_full(to_rc_format(&parsed)).0 as i32;
                let cell = types::Cell::CellFormula { f, s: 0, v: FormulaValue::Unevaluated };
                target.sheet_data.set_cell(place.row, place.column, cell);
            }
            target.shared_formulas = distinct.into_iter().collect();
            workbook.worksheets.push(target);
        }
        workbook.shared_strings = texts.into_iter().map(str::to_owned).collect();
        let mut model = Model::from_workbook(workbook, LANGUAGE).ok()?;
        model.evaluate();
        Some(Calculated(model))
    }

    /// A formula's result. Errors other than these two may be the engine's own, and are no result.
    pub fn result(&self, sheet: usize, at: CellRef) -> Option<Constant> {
        let cell = self.0.workbook.worksheets[sheet].cell(at.row as i32 + 1, at.column as i32 + 1)?;
        let types::Cell::CellFormula { v, .. } = &*cell else { return None };
        match v {
            FormulaValue::Number(number) if number.is_finite() => Some(Constant::Number(*number)),
            FormulaValue::Text(text) if !has_long_fraction(text) => Some(Constant::Text(text.clone())),
            FormulaValue::Boolean(flag) => Some(Constant::Boolean(*flag)),
            FormulaValue::Error { ei: ei @ (CellError::DIV | CellError::NA), .. } => {
                Some(Constant::Error(ei.to_string()))
            }
            _ => None,
        }
    }
}

fn table_of(table: &TablePart, sheet: &str) -> types::Table {
    let column = |column: &Element| types::TableColumn { name: column.name_in("name"), ..Default::default() };
    types::Table {
        name: table.name.clone(),
        display_name: table.name.clone(),
        sheet_name: sheet.to_owned(),
        reference: table.area.corners(),
        totals_row_count: table.has_totals.into(),
        header_row_count: table.has_header.into(),
        header_row_dxf_id: None,
        data_dxf_id: None,
        totals_row_dxf_id: None,
        columns: table.columns.iter().map(column).collect(),
        style_info: Default::default(),
        has_filters: false,
    }
}

/// The engine puts a number in text with up to 17 digits, where Excel has 15.
fn has_long_fraction(text: &str) -> bool {
    let mut numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.');
    numbers.any(|number| number.contains('.') && number.trim_start_matches(['0', '.']).len() > 15)
}
