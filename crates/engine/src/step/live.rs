//! `live = true`: a workbook gets the formula itself. Excel must then find in the sheet the very
//! values that the stored results came from, so no later step may change a column that it reads.

use crate::diagnostic::{Error, Result};
use crate::formula::{Formula, Mistake, Scope, functions};
use crate::table::{Column, FormulaPiece, SheetFormula, name_key};

/// The formula as a workbook gets it.
pub fn for_sheet(formula: &str, scope: &Scope) -> Result<SheetFormula> {
    let formula = Formula::parse(formula).map_err(Mistake::into_error)?;
    let hint = "leave live out, and the workbook gets the results alone";
    if let Some(function) =
        functions().find(|function| !function.is_in_excel() && formula.calls(function.name))
    {
        return Err(Error::invalid(format!(
            "a live formula cannot use {}, which Excel lacks",
            function.name
        ))
        .hint(hint));
    }
    let spelt = formula.bind(scope).and_then(|bound| bound.for_excel(scope.columns));
    spelt.map_err(|mistake| {
        Mistake { message: format!("this cannot be live: {}", mistake.message), ..mistake }
            .into_error()
            .hint(hint)
    })
}

/// Fails if a live column among `columns` reads the column that a step changes or takes away.
pub fn refuse_change(columns: &[Column], changed: &str) -> Result<()> {
    let is_changed = |piece: &FormulaPiece| matches!(piece, FormulaPiece::Column(name) if name_key(name) == name_key(changed));
    match columns.iter().find(|column| column.formula.iter().flat_map(|formula| &formula.0).any(is_changed)) {
        Some(live) => Err(unreachable_column(live, changed)),
        None => Ok(()),
    }
}

/// Fails if a live column comes out of a step that makes rows which its formula was not calculated for.
pub fn refuse_new_rows(columns: &[Column]) -> Result<()> {
    let Some(live) = columns.iter().find(|column| column.formula.is_some()) else { return Ok(()) };
    Err(Error::invalid(format!(
        "the live column {} was not calculated for the rows that this step makes",
        live.name
    ))
    .hint(format!("add {} after this step, or leave live out", live.name)))
}

fn unreachable_column(live: &Column, name: &str) -> Error {
    Error::invalid(format!(
        "the live column {} reads {name}, which does not reach the sheet unchanged",
        live.name
    ))
    .hint(format!("add {} after this step and under a new name, or leave live out", live.name))
}

/// Carries live formulas through a step that moves and renames columns. `sources` has, for each of
/// the columns `after`, the one `before` whose values it has unchanged.
pub fn carry(before: &[Column], after: &mut [Column], sources: &[Option<usize>]) -> Result<()> {
    let new_name = |old: &str| {
        let index =
            sources.iter().position(|source| source.is_some_and(|source| before[source].name == old))?;
        Some(after[index].name.clone())
    };
    let mut formulas = Vec::new();
    for (column, source) in after.iter().zip(sources) {
        let mut formula = source.and_then(|source| before[source].formula.clone());
        for piece in formula.iter_mut().flat_map(|formula| &mut formula.0) {
            if let FormulaPiece::Column(name) = piece {
                *name = new_name(name).ok_or_else(|| unreachable_column(column, name))?;
            }
        }
        formulas.push(formula);
    }
    for (column, formula) in after.iter_mut().zip(formulas) {
        column.formula = formula;
    }
    Ok(())
}
