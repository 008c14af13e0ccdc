//! A sheet as it will look, as plain data for the designer to draw.

use indexmap::IndexMap;

use super::look::{self, Align, EDITABLE_FILL, Look};
use super::report::{BoundReport, Rule};
use super::styles::{ColumnStyle, FIRST_CODE, Styles};
use super::totals::Accumulator;
use super::{cells, chart, print, subtotals, widths};
use crate::diagnostic::Result;
use crate::formula::Scratch;
use crate::job::{Colour, Print, Resolved, Scalar, Total, expand};
use crate::output::Table;
use crate::table::{Cell, Row, SheetLayout};

/// The rows of the body that a picture has.
const ROWS_SHOWN: usize = 60;

/// A sheet as it will look.
#[derive(Clone, Debug, Default)]
pub struct Picture {
    /// The sheet's name.
    pub name: String,
    /// The lines of its title.
    pub titles: Vec<String>,
    /// Its columns' names, and whether each is aligned to the right.
    pub columns: Vec<(String, bool)>,
    /// The fill of its header, if it has one.
    pub header: Option<Colour>,
    /// The first rows of its body.
    pub rows: Vec<Vec<ShownCell>>,
    /// Its row of totals; empty if it has none.
    pub totals: Vec<ShownCell>,
    /// Its records.
    pub records: u64,
    /// About how many pages it prints on.
    pub pages: u64,
    /// Whether those are turned.
    pub is_landscape: bool,
    /// Whether all its records have been seen. Until then, the totals and counts are those so far.
    pub is_complete: bool,
}

/// A cell as it will look.
#[derive(Clone, Debug, Default)]
pub struct ShownCell {
    /// Its value in its format.
    pub text: String,
    /// Its fill, and the colour of its text on that.
    pub colours: Option<(Colour, Colour)>,
    /// How much of it, from the left, that fill covers: less than 1 for a bar.
    pub filled: f64,
    /// Whether it is bold.
    pub is_bold: bool,
    number: Option<f64>,
}

impl ShownCell {
    /// A column's name on the header's fill.
    pub fn heading(name: &str, fill: Colour) -> ShownCell {
        let colours = Some((fill, fill.contrast()));
        ShownCell { text: name.to_owned(), colours, filled: 1.0, is_bold: true, number: None }
    }
}

/// Makes the [`Picture`] of a sheet from its records.
pub struct Painter {
    picture: Picture,
    report: BoundReport,
    layout: SheetLayout,
    print: Print,
    pixels: f64,
    styles: Styles,
    column_styles: Vec<ColumnStyle>,
    totals: Vec<Option<Accumulator>>,
    /// With subtotals: the key and the totals of the current run, and the runs so far.
    run: Option<(String, Vec<Option<Accumulator>>)>,
    runs: u64,
}

impl Painter {
    /// For a link's sheet `name`, whose partition columns and sheet field have these `values`.
    pub fn new(
        job: &Resolved,
        link: usize,
        table: &Table,
        name: &str,
        values: &IndexMap<String, Scalar>,
    ) -> Result<Self> {
        let (layout, keys) = (job.links[link].layout, &job.links[link].report);
        let report = BoundReport::new(job, link, &table.columns)?;
        let widths = widths::fitted(table, layout.has_header);
        let columns = table.columns.iter().zip(look::alignments(table, &widths));
        let picture = Picture {
            name: name.to_owned(),
            titles: keys.title.iter().map(|line| expand(line, values)).collect(),
            columns: columns.map(|(column, align)| (column.name.clone(), align == Align::Right)).collect(),
            header: layout
                .has_header
                .then(|| Look::header_fill(job.output.accent.as_deref().and_then(Colour::parse))),
            ..Picture::default()
        };
        let mut styles = Styles::default();
        Ok(Painter {
            picture,
            layout,
            print: keys.print.clone(),
            pixels: print::pixels(&widths) + report.chart.as_ref().map_or(0.0, |_| chart::PIXELS),
            column_styles: styles.of_table(table)?,
            styles,
            totals: report.accumulators(),
            report,
            run: None,
            runs: 0,
        })
    }

    /// Takes the sheet's next record.
    pub fn add(&mut self, row: Row) {
        if let Some(column) = self.report.subtotals {
            let mut key = String::new();
            subtotals::write_key(row.cell(column), &mut key);
            if self.run.as_ref().is_none_or(|(current, _)| *current != key) {
                self.picture.rows.extend(self.subtotal_row());
                self.run = Some((key, self.report.accumulators()));
                self.runs += 1;
            }
        }
        for totals in [&mut self.totals].into_iter().chain(self.run.as_mut().map(|(_, totals)| totals)) {
            for (total, cell) in totals.iter_mut().zip(row.clone()) {
                if let Some(total) = total {
                    total.add(&cell, false);
                }
            }
        }
        self.picture.records += 1;
        if self.picture.rows.len() < ROWS_SHOWN {
            self.picture.rows.push(self.record(&row.collect::<Vec<_>>()));
        }
    }

    /// The picture so far, which is the whole sheet's if it `is_complete`.
    pub fn picture(&self, is_complete: bool) -> Picture {
        let mut picture = Picture { is_complete, ..self.picture.clone() };
        self.measure(&mut picture.rows);
        picture.rows.extend(self.subtotal_row().filter(|_| is_complete));
        if self.layout.has_totals {
            picture.totals = self.totals_row(&self.totals, self.report.totals_label());
        }
        let rows = self.layout.height((picture.records + self.runs) as u32);
        picture.pages = print::pages(&self.print, self.pixels, rows.into());
        picture.is_landscape = print::is_landscape(&self.print, self.pixels);
        picture
    }

    /// `number` in the format that a value `like` this has in a column.
    fn formatted(&self, column: usize, like: &Cell, number: f64) -> String {
        let index = self.column_styles[column].of(like).checked_sub(FIRST_CODE);
        let code = index.and_then(|index| self.styles.codes().nth(index.into())).unwrap_or("General");
        ssfmt::NumberFormat::parse(code)
            .map_or(number.to_string(), |format| format.format(number, &Default::default()))
    }

    fn record(&self, cells: &[Cell]) -> Vec<ShownCell> {
        let mut shown = Vec::new();
        for (column, cell) in cells.iter().enumerate() {
            let number = cells::is_number(cell).then(|| cells::stored_number(cell));
            let text = number.map_or(cell.text.to_owned(), |number| self.formatted(column, cell, number));
            let colours = self.report.editable.contains(&column).then_some((EDITABLE_FILL, Colour(0)));
            shown.push(ShownCell { text, colours, filled: 1.0, is_bold: false, number });
        }
        // Where rules overlap, the first wins.
        for (left, right, rule) in self.report.rules.iter().rev() {
            if let Rule::When { test, fill, text, .. } = rule
                && test.test(cells, &mut Scratch::default()).is_ok_and(|is_true| is_true)
            {
                for cell in &mut shown[usize::from(*left)..=usize::from(*right)] {
                    cell.colours = Some((*fill, *text));
                }
            }
        }
        shown
    }

    /// Adds bars and shades, by the lowest and the highest of the rows shown.
    fn measure(&self, rows: &mut [Vec<ShownCell>]) {
        for (column, _, rule) in &self.report.rules {
            let column = usize::from(*column);
            let numbers = || rows.iter().filter_map(|row| row[column].number);
            let (least, most) = (numbers().fold(f64::MAX, f64::min), numbers().fold(f64::MIN, f64::max));
            for cell in rows.iter_mut().map(|row| &mut row[column]) {
                let Some(number) = cell.number else { continue };
                let share = |from: f64| (number - from) / (most - from).max(f64::MIN_POSITIVE);
                match *rule {
                    Rule::Bars(colour) => {
                        cell.colours = Some((colour, Colour(0)));
                        cell.filled = share(least.min(0.0));
                    }
                    Rule::Scale(colour) => {
                        cell.colours = Some((colour.pale(100 - (100.0 * share(least)) as u32), Colour(0)))
                    }
                    Rule::When { .. } => {}
                }
            }
        }
    }

    /// The subtotals of the current run, if the picture has room for them.
    fn subtotal_row(&self) -> Option<Vec<ShownCell>> {
        let (key, totals) = self.run.as_ref().filter(|_| self.picture.rows.len() < ROWS_SHOWN)?;
        Some(self.totals_row(totals, Some((self.report.subtotals?, &subtotals::label(key)))))
    }

    fn totals_row(&self, totals: &[Option<Accumulator>], label: Option<(usize, &str)>) -> Vec<ShownCell> {
        let mut row = vec![ShownCell { is_bold: true, ..ShownCell::default() }; totals.len()];
        for (column, total) in totals.iter().enumerate() {
            let Some(total) = total else { continue };
            let ((_, result), (kind, like)) = (total.result(), total.likeness());
            row[column].text = match result.parse() {
                Ok(number) if self.report.totals[column] != Some(Total::Count) => {
                    self.formatted(column, &Cell::new(kind, &like), number)
                }
                _ => result,
            };
        }
        if let Some((column, label)) = label {
            label.clone_into(&mut row[column].text);
        }
        row
    }
}
