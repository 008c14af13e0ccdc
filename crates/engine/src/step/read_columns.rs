//! Which of a source's columns a list of steps depends on.

use std::collections::HashSet;

use crate::formula::Formula;
use crate::job::{Operation, ResolvedStep};
use crate::table::name_key;

/// The [`name_key`]s of the only columns that bear on the result, if a group or a pivot leaves all others behind.
pub fn read_columns(steps: &[ResolvedStep]) -> Option<HashSet<String>> {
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

fn keys(names: &[&String], formulas: &[&String]) -> Option<HashSet<String>> {
    let mut keys: HashSet<String> = names.iter().map(|name| name_key(name)).collect();
    for formula in formulas {
        keys.extend(Formula::parse(formula).ok()?.columns().into_iter().map(name_key));
    }
    Some(keys)
}
