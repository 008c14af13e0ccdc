//! The tokens that refer to cells.

use super::super::binary::{Fields, too_short};
use super::{Dialect, Scope};
use crate::diagnostic::Result;
use crate::range::CellRef;
use crate::table::{EXCEL_COLUMNS, EXCEL_ROWS, column_letters};

/// A cell or, given `is_area`, a rectangle. With an `origin`, relative parts are offsets from it.
pub fn cells(
    fields: &mut Fields,
    is_area: bool,
    origin: Option<CellRef>,
    dialect: Dialect,
) -> Result<String> {
    let (height, width) = match dialect {
        Dialect::Excel5(_) => (1 << 14, 256),
        Dialect::Excel97 => (1 << 16, 256),
        Dialect::Xlsb => (EXCEL_ROWS, EXCEL_COLUMNS),
    };
    let (mut rows, mut columns) = ([0; 2], [0; 2]);
    let corners = 1 + usize::from(is_area);
    for row in &mut rows[..corners] {
        *row = if dialect == Dialect::Xlsb { fields.u32()? } else { fields.u16()?.into() };
    }
    for column in &mut columns[..corners] {
        *column = if matches!(dialect, Dialect::Excel5(_)) {
            fields.u8()?.into()
        } else {
            u32::from(fields.u16()?)
        };
    }
    let origin = origin.unwrap_or_default();
    // Each corner's row and column, with the `$` that makes it absolute.
    let [(top, left), (bottom, right)] = [0, 1].map(|corner| {
        let flags = if matches!(dialect, Dialect::Excel5(_)) { rows[corner] } else { columns[corner] };
        let place = |stored: u32, bit: u32, from: u32, size: u32| match flags & bit {
            0 => ("$", stored % size),
            _ => ("", stored.wrapping_add(from) % size),
        };
        (
            place(rows[corner], 0x8000, origin.row, height),
            place(columns[corner], 0x4000, origin.column, width),
        )
    });
    let row = |(mark, row): (&str, u32)| format!("{mark}{}", row + 1);
    let column = |(mark, column): (&str, u32)| format!("{mark}{}", column_letters(column));
    Ok(match is_area {
        false => column(left) + &row(top),
        true if (top.1, bottom.1) == (0, height - 1) => format!("{}:{}", column(left), column(right)),
        true if (left.1, right.1) == (0, width - 1) => format!("{}:{}", row(top), row(bottom)),
        true => format!("{}{}:{}{}", column(left), row(top), column(right), row(bottom)),
    })
}

/// The sheets at the start of a reference, with their `!`.
pub fn sheets(fields: &mut Fields, scope: &Scope) -> Result<String> {
    let index = fields.u16()?;
    if matches!(scope.dialect, Dialect::Excel5(_)) {
        // A negative index is this workbook; others are known only by a path in a form of its own.
        let (first, last) = (fields.skip(8)?.u16()?.cast_signed(), fields.u16()?.cast_signed());
        return (index.cast_signed() < 0)
            .then(|| scope.sheet_prefix(None, first.into(), last.into()))
            .ok_or_else(too_short);
    }
    let &(book, first, last) = scope.spans.get(usize::from(index)).ok_or_else(too_short)?;
    Ok(scope.sheet_prefix(Some(book), first, last))
}

/// A reference to part of a table: `Sales[[#This Row],[Amount]]`.
pub fn table_part(fields: &mut Fields, scope: &Scope) -> Result<String> {
    let (flags, id) = (fields.skip(2)?.u16()?, fields.u32()?);
    let (first, last) = (fields.u16()?, fields.u16()?);
    let (is_deleted, is_elsewhere) = (flags & 0x1000 != 0, flags & 0x2000 != 0);
    if is_deleted {
        return Ok("#REF!".to_owned());
    }
    // Another workbook's table has a number of that workbook's.
    let table = scope.tables.get(&id).filter(|_| !is_elsewhere).ok_or_else(too_short)?;
    let column = |index: u16| {
        let name = table.columns.get(usize::from(index)).ok_or_else(too_short)?;
        let escaped: String =
            name.chars().flat_map(|c| "[]#'".contains(c).then_some('\'').into_iter().chain([c])).collect();
        Ok(format!("[{escaped}]"))
    };
    let rows = [(1, "[#All]"), (2, "[#Headers]"), (4, "[#Data]"), (8, "[#Totals]"), (16, "[#This Row]")];
    let mut parts: Vec<String> =
        rows.iter().filter(|(bit, _)| flags >> 2 & bit != 0).map(|&(_, name)| name.to_owned()).collect();
    match flags & 3 {
        0 => {}
        1 => parts.push(column(first)?),
        _ => parts.push(format!("{}:{}", column(first)?, column(last)?)),
    }
    Ok(match parts.as_slice() {
        [part] if flags & 3 < 2 => format!("{}{part}", table.name),
        parts => format!("{}[{}]", table.name, parts.join(",")),
    })
}
