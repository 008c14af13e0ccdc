//! Refuses rows that would leave a sheet with merged cells or tables that overlap, or that are cut in two.

use super::fill::Fill;
use super::resize::SheetChanges;
use crate::diagnostic::{Error, Result};
use crate::range::{Area, CellRef};
use crate::table::EXCEL_ROWS;
use crate::text::counted;

/// Checks one of the `fills` of a sheet. `name_of` gives a link's name.
pub fn check(
    fill: &Fill,
    fills: &[&Fill],
    changes: &SheetChanges,
    name_of: impl Fn(usize) -> String,
) -> Result<()> {
    let (block, around) = (&fill.block, &fill.block.around);
    let rows = counted(fill.records.into(), "row");
    let in_the_way = |what: String| {
        Error::failed(format!("{rows} would {what}"))
            .hint("move that above or beside the rows, or to another sheet")
    };
    let growth = fill.change().growth();
    let bottom = i64::from(around.bottom.max(block.end())) + fill.offset + growth;
    if bottom > i64::from(EXCEL_ROWS) {
        return Err(Error::failed(format!("{rows} would go past Excel's last row")));
    }
    if around.band.is_some() && around.rows.is_none() && growth != 0 {
        return Err(in_the_way("move more than the limit of 64 MiB of cells under them".to_owned()));
    }
    if let Some(cell) = around.lowest_beside.filter(|cell| cell.row >= block.first + fill.change().lines.1) {
        return Err(in_the_way(format!("pull what is under them over {cell}")));
    }
    for other in fills.iter().take_while(|other| !std::ptr::eq(**other, fill)) {
        if other.area().overlaps(&fill.area()) {
            let [first, second] =
                [other, fill].map(|fill| format!("{} ({})", name_of(fill.link), fill.area()));
            return Err(Error::failed(format!("the rows of {first} would run over those of {second}"))
                .hint("start them further apart, or side by side"));
        }
    }
    let own_area = block.old_area();
    let is_rewritten = |area: &Area| fills.iter().any(|fill| fill.rewrites(*area));
    let others = block.solid.iter().chain(&around.arrays).filter(|area| !is_rewritten(area));
    let written = fill.written_area();
    for area in others.clone().chain([&own_area]) {
        let top = changes.offsets(area.first.row, area.columns());
        let is_whole = top.0 == top.1 && changes.offsets(area.last.row, area.columns()) == top;
        if !is_whole {
            return Err(in_the_way(format!("move only a part of {area}")));
        }
    }
    for area in others {
        if written.is_some_and(|written| written.overlaps(&changes.area(*area))) {
            return Err(in_the_way(format!("run over the merged cells or the table in {area}")));
        }
    }
    match around.hidden.filter(|cell: &CellRef| fill.written().contains(&cell.row)) {
        Some(cell) => Err(in_the_way(format!("hide what is in {cell} under their merged cells"))),
        None => Ok(()),
    }
}
