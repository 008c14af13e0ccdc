//! Calculates an edited workbook, and puts the results in its sheets.

use std::collections::{BTreeSet, HashMap};
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

use super::contents::{Constant, Contents};
use super::engine::Calculated;
use super::trust::{self, Dependency};
use crate::diagnostic::Result;
use crate::ooxml::WorkbookPart;
use crate::ooxml::rows::Cell;
use crate::output::template::book::workbook::Workbook;
use crate::output::template::write::edits::Edits;
use crate::output::xlsx::escapes::push_text;
use crate::range::CellRef;

/// Workbooks with more cells than this are calculated one at a time, to bound memory.
const SMALL: u64 = 20_000;

/// Stores the results that the rewritten sheets lack. The workbook has about so many `cells`.
pub fn store(book: &Workbook, edits: &mut Edits, cells: u64) -> Result<()> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = (cells > SMALL).then(|| ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner));

    let main =
        WorkbookPart { name: book.main.name.clone(), root: edits.document(&book.main.name)?.into_owned() };
    let mut contents = Contents::list(&main, edits)?;
    let is_rewritten =
        |sheet: &usize| contents.sheets[*sheet].part.as_ref().is_some_and(|part| edits.has(part));
    let rewritten: Vec<usize> = (0..contents.sheets.len()).filter(is_rewritten).collect();
    let mut formulas = read_formulas(&mut contents, edits, &rewritten)?;
    trust::limit_work(&contents, &mut formulas);
    trust::spread_doubt(&contents, &mut formulas);

    let values = contents.sheets.iter().flat_map(|sheet| &sheet.values);
    let shared =
        values.filter_map(|(_, value)| if let Constant::Shared(index) = value { Some(*index) } else { None });
    let strings = book.strings(&shared.collect::<BTreeSet<_>>())?;
    let mut first_of = HashMap::new();
    for (index, formula) in formulas.iter().enumerate() {
        first_of.entry(formula.sheet).or_insert(index);
    }
    let is_wanted = |sheet, index: usize| formulas[first_of[&sheet] + index].reads.is_some();
    // A formula that breaks the engine is no reason to lose the workbook.
    let calculated = catch_unwind(AssertUnwindSafe(|| Calculated::new(&contents, &strings, is_wanted)));
    let Ok(Some(calculated)) = calculated else { return Ok(()) };
    for formula in
        formulas.iter_mut().filter(|formula| calculated.result(formula.sheet, formula.at).is_none())
    {
        formula.reads = None;
    }
    trust::spread_doubt(&contents, &mut formulas);

    for sheet in rewritten {
        let (Some(&first), Some(part)) = (first_of.get(&sheet), &contents.sheets[sheet].part) else {
            continue;
        };
        let own = &formulas[first..first + contents.sheets[sheet].formulas.len()];
        let trusted = own.iter().filter(|formula| formula.reads.is_some());
        let results = trusted.filter_map(|formula| Some((formula.at, calculated.result(sheet, formula.at)?)));
        write(edits, part, &results.collect())?;
    }
    Ok(())
}

/// Reads these sheets and all that their formulas lead to. Gives the formulas, sheet by sheet.
fn read_formulas(contents: &mut Contents, edits: &Edits, sheets: &[usize]) -> Result<Vec<Dependency>> {
    let (mut waiting, mut formulas) = (sheets.to_vec(), Vec::new());
    while let Some(sheet) = waiting.pop() {
        if contents.sheets[sheet].is_read {
            continue;
        }
        contents.sheets[sheet].read(edits)?;
        for formula in &contents.sheets[sheet].formulas {
            let reads = trust::reads(contents, sheet, formula);
            waiting.extend(reads.iter().flatten().map(|(other, _)| *other).filter(|other| *other != sheet));
            formulas.push(Dependency { sheet, at: formula.at, reads });
        }
    }
    Ok(formulas)
}

/// Rewrites a sheet with `results` in those of its formulas that have none.
fn write(edits: &mut Edits, part: &str, results: &HashMap<CellRef, Constant>) -> Result<()> {
    let mut rows = edits.rows(part)?;
    let (mut writer, mut xml) = (edits.writer(rows.prefix()), Vec::new());
    rows.each_row(|row| {
        if !row.has_formula() {
            return writer.push(row.element.xml).map(ControlFlow::Continue);
        }
        xml.clear();
        xml.extend(["<row", &row.element.attributes_but(&[]), ">"].concat().bytes());
        for cell in row.cells() {
            match results.get(&cell.at).filter(|_| !cell.has_value) {
                Some(result) => push_cell(&mut xml, &cell, result),
                None => xml.extend(cell.element.xml.bytes()),
            }
        }
        xml.extend(b"</row>");
        writer.push(&String::from_utf8_lossy(&xml)).map(ControlFlow::Continue)
    })?;
    edits.put(part, writer.finish(rows.frame()?, "sheetData")?);
    Ok(())
}

fn push_cell(xml: &mut Vec<u8>, cell: &Cell, result: &Constant) {
    let kind = match result {
        Constant::Number(_) | Constant::Shared(_) => "",
        Constant::Text(_) => " t=\"str\"",
        Constant::Boolean(_) => " t=\"b\"",
        Constant::Error(_) => " t=\"e\"",
    };
    let formula = cell.element.child("f").unwrap_or_default().xml;
    xml.extend(["<c", &cell.element.attributes_but(&["t"]), kind, ">", formula, "<v>"].concat().bytes());
    match result {
        // Adding 0 turns -0 into 0.
        Constant::Number(number) => {
            xml.extend(zmij::Buffer::new().format_finite(number + 0.0).trim_end_matches(".0").bytes())
        }
        Constant::Text(text) | Constant::Error(text) => push_text(xml, text.as_bytes()),
        Constant::Boolean(flag) => xml.push(b'0' + u8::from(*flag)),
        Constant::Shared(_) => {}
    }
    xml.extend(b"</v></c>");
}
