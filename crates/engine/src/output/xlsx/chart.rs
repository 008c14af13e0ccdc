//! The chart beside a sheet's rows.

use rust_xlsxwriter::{
    Chart, ChartAxisLabelPosition, ChartDataLabel, ChartFormat, ChartLegendPosition, ChartLine, ChartPoint,
    ChartSolidFill, ChartType, ObjectMovement, Worksheet, XlsxError,
};

use super::cells;
use super::report::Area;
use crate::job::{ChartKind, Colour};
use crate::table::{Cell, Column, Kind, Rows};

/// Up to this many records, a chart holds a copy of its values, for previews that do not read the sheet.
pub const MAX_CACHED_RECORDS: u64 = 1000;
/// Its size, and the gap before it, in pixels.
const WIDTH: u32 = 520;
const HEIGHT: u32 = 320;
const GAP: u32 = 24;
/// What it adds to the width of a printed sheet.
pub const PIXELS: f64 = (WIDTH + GAP) as f64;
/// The colours that follow the accent.
const PALETTE: [u32; 7] = [0xE8912D, 0x6BA56B, 0x8C8C8C, 0xC0504D, 0x8064A2, 0x4BACC6, 0xD9BF3F];

/// A link's chart.
pub struct SheetChart {
    pub kind: ChartKind,
    /// The column of its labels, then those of its values.
    pub columns: Vec<usize>,
}

impl SheetChart {
    /// Adds the chart to a sheet of the shell. `points` has its columns of every record, or no rows.
    pub fn insert(
        &self,
        sheet: &mut Worksheet,
        area: Area,
        columns: &[Column],
        points: &Rows,
        accent: Colour,
    ) -> Result<(), XlsxError> {
        self.write_values(sheet, area, columns, points)?;
        let mut chart = Chart::new(match self.kind {
            ChartKind::Column => ChartType::Column,
            ChartKind::Bar => ChartType::Bar,
            ChartKind::Line => ChartType::Line,
            ChartKind::Pie => ChartType::Pie,
        });
        let name = sheet.name();
        let range = |column: usize| (name.as_str(), area.first, column as u16, area.last, column as u16);
        let colours = || [accent.0].into_iter().chain(PALETTE).cycle();
        let filled =
            |colour: u32| ChartFormat::new().set_solid_fill(ChartSolidFill::new().set_color(colour)).clone();
        for (&column, colour) in self.columns[1..].iter().zip(colours()) {
            let series = chart.add_series().set_categories(range(self.columns[0])).set_values(range(column));
            series.set_name((name.as_str(), area.first - 1, column as u16));
            match self.kind {
                ChartKind::Column | ChartKind::Bar => series.set_format(&mut filled(colour)).set_gap(60),
                ChartKind::Line => series.set_format(ChartLine::new().set_color(colour).set_width(2.0)),
                ChartKind::Pie => {
                    let slices = colours().take(points.len().min(PALETTE.len() + 1));
                    let slices: Vec<_> =
                        slices.map(|it| ChartPoint::new().set_format(&mut filled(it))).collect();
                    series.set_points(&slices).set_data_label(ChartDataLabel::new().show_percentage())
                }
            };
        }
        if let [_, only] = self.columns[..] {
            chart.title().set_name((name.as_str(), area.first - 1, only as u16));
        }
        if self.kind != ChartKind::Pie {
            self.set_up_axes(&mut chart, points);
        }
        chart
            .set_width(WIDTH)
            .set_height(HEIGHT)
            .set_object_movement(ObjectMovement::DontMoveOrSizeWithCells);
        // It starts under the header, so that the frozen pane does not cut through it.
        sheet.insert_chart_with_offset(area.first, area.last_column + 1, &chart, GAP, 4)?;
        Ok(())
    }

    fn set_up_axes(&self, chart: &mut Chart, points: &Rows) {
        if self.columns.len() == 2 {
            chart.legend().set_hidden();
        } else {
            chart.legend().set_position(ChartLegendPosition::Bottom);
        }
        // Excel starts the axis above zero if all values are close, which overstates how the bars differ.
        let is_negative = |cell: Cell| cell.kind.is_numeric() && cell.text.starts_with('-');
        let has_negatives = points.iter().any(|point| point.skip(1).any(is_negative));
        if self.kind != ChartKind::Line && !points.is_empty() && !has_negatives {
            let values = if self.kind == ChartKind::Bar { chart.x_axis() } else { chart.y_axis() };
            values.set_min(0);
        }
        let pale = ChartLine::new().set_color(0xE0E0E0).clone();
        if self.kind == ChartKind::Bar {
            // The first record is at the top, as on the sheet.
            chart.y_axis().set_reverse();
            chart.x_axis().set_major_gridlines_line(&pale).set_label_position(ChartAxisLabelPosition::High);
        } else {
            chart.y_axis().set_major_gridlines_line(&pale);
        }
    }

    /// `rust_xlsxwriter` fills a chart's copy of its values from the cells of the shell.
    fn write_values(
        &self,
        sheet: &mut Worksheet,
        area: Area,
        columns: &[Column],
        points: &Rows,
    ) -> Result<(), XlsxError> {
        for &column in &self.columns {
            sheet.write_string(area.first - 1, column as u16, &columns[column].name)?;
        }
        for (point, row) in points.iter().zip(area.first..) {
            for (position, (cell, &column)) in point.zip(&self.columns).enumerate() {
                if cells::is_number(&cell) {
                    sheet.write_number(row, column as u16, cells::stored_number(&cell))?;
                } else if position == 0 && cell.kind != Kind::Empty {
                    sheet.write_string(row, column as u16, cell.text)?;
                }
            }
        }
        Ok(())
    }
}
