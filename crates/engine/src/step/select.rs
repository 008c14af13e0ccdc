//! `select`: keeps, orders, renames, types and formats columns, as a link's `columns` does.

use super::columns::{self, Selection};
use super::{Pipeline, live, position_of};
use crate::diagnostic::Result;
use crate::job::{ColumnPick, ColumnRef};
use crate::table::Column;

/// Adds the step.
pub fn add(pipeline: &mut Pipeline, entries: &[ColumnPick]) -> Result<()> {
    let before = pipeline.columns.clone();
    columns::add(
        pipeline,
        &Selection { entries, key: "select", passing: before.len(), ..Selection::default() },
    )?;
    let sources: Vec<_> =
        pipeline.columns.iter().map(|column| unchanged_source(column, entries, &before)).collect();
    live::carry(&before, &mut pipeline.columns, &sources)
}

/// The column `before` whose values a selected one has, with their type.
fn unchanged_source(selected: &Column, entries: &[ColumnPick], before: &[Column]) -> Option<usize> {
    let mut specs =
        entries.iter().filter_map(|entry| if let ColumnPick::One(spec) = entry { Some(spec) } else { None });
    let source = match specs.find(|spec| spec.name.as_ref() == Some(&selected.name)) {
        None => position_of(before, &selected.name).ok()?,
        Some(spec) => match spec.column.as_ref().filter(|_| spec.lookup.is_none())? {
            ColumnRef::Name(name) => position_of(before, name).ok()?,
            ColumnRef::Position(position) => position - 1,
        },
    };
    let kind = before.get(source)?.kind;
    (kind == selected.kind || kind.is_numeric() && selected.kind.is_numeric()).then_some(source)
}
