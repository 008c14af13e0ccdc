//! Which of a source's columns a link depends on.

use std::collections::HashSet;

use crate::formula::Formula;
use crate::job::{ColumnPick, ColumnRef, Operation, ResolvedLink, ResolvedStep};
use crate::table::name_key;

/// The [`name_key`]s of the only columns that bear on a link's result, if it leaves all others behind.
pub fn read_columns(link: &ResolvedLink) -> Option<HashSet<String>> {
    let (reading, shaping) = (&link.reading, &link.shaping);
    if reading.propagate || shaping.array_field.is_some() {
        return None;
    }
    if reading.columns.is_empty() {
        return read_by_steps(&shaping.steps);
    }
    if reading.needs_every_column {
        return None;
    }
    // Rows can be routed by columns that are not listed, and single cells can be calculated from those.
    let mut read = keys(&picked_names(&reading.columns)?, &Vec::from_iter(shaping.cells.values()))?;
    read.extend(shaping.marking_columns().map(name_key));
    Some(read)
}

/// What the steps read, up to the first `select`, `group` or `pivot`.
fn read_by_steps(steps: &[ResolvedStep]) -> Option<HashSet<String>> {
    let mut names: Vec<&String> = Vec::new();
    let mut formulas: Vec<&String> = Vec::new();
    for step in steps {
        match step.operation.as_ref().ok()? {
            Operation::Off => {}
            Operation::Filter { formula } => formulas.push(formula),
            Operation::Add(column) => {
                formulas.push(&column.formula);
                names.extend(&column.per.names);
            }
            Operation::Check(check) => {
                formulas.push(&check.formula);
                names.extend(&check.per.names);
            }
            Operation::Select(picks) => {
                names.extend(picked_names(picks)?);
                return keys(&names, &formulas);
            }
            Operation::Group { key, values } => {
                formulas.extend(values.iter().map(|(_, formula)| formula));
                names.extend(&key.names);
                return keys(&names, &formulas);
            }
            Operation::Pivot { column, by, formula } => {
                formulas.push(formula);
                names.extend(&by.names);
                names.push(column);
                return keys(&names, &formulas);
            }
            _ => return None,
        }
    }
    None
}

/// The columns that a list takes or looks values up by; `None` unless it names them all.
fn picked_names(picks: &[ColumnPick]) -> Option<Vec<&String>> {
    let mut names = Vec::new();
    for pick in picks {
        let ColumnPick::One(spec) = pick else { return None };
        match &spec.column {
            _ if spec.lookup.is_some() => names.extend(&spec.on),
            Some(ColumnRef::Name(name)) => names.push(name),
            Some(ColumnRef::Position(_)) => return None,
            None => {}
        }
    }
    Some(names)
}

fn keys(names: &[&String], formulas: &[&String]) -> Option<HashSet<String>> {
    let mut keys: HashSet<String> = names.iter().map(|name| name_key(name)).collect();
    for formula in formulas {
        keys.extend(Formula::parse(formula).ok()?.columns().into_iter().map(name_key));
    }
    Some(keys)
}
