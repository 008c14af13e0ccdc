//! A link's `report` keys, bound to its columns, and what they add to a sheet of the shell.

use std::sync::Arc;

use rust_xlsxwriter::{
    ConditionalFormat2ColorScale, ConditionalFormatDataBar, ConditionalFormatFormula, DataValidation, Format,
    ProtectionOptions, Table, TableColumn, TableFunction, TableStyle, Worksheet, XlsxError,
};

use super::chart::SheetChart;
use super::look::DEFAULT_ACCENT;
use super::totals::Accumulator;
use crate::diagnostic::{Error, Result};
use crate::formula::{Formula, Mistake, RowFormula};
use crate::job::{Colour, Highlight, Report, Resolved, Total};
use crate::table::{Column, FormulaPiece, Kind, column_letters, name_key};
use crate::text::{did_you_mean, quoted};

/// Excel's limit on the name of a table's column.
const MAX_TABLE_HEADER_UNITS: usize = 255;

/// The cells of a sheet's body, which has at least one row, if only a blank one. They count from 0.
#[derive(Clone, Copy)]
pub struct Area {
    pub first: u32,
    pub last: u32,
    pub last_column: u16,
}

/// A conditional format.
pub enum Rule {
    /// `formula` is `test` as Excel has it for the first row of the body.
    When { formula: String, test: Arc<RowFormula>, fill: Colour, text: Colour },
    /// With the colour of the bars.
    Bars(Colour),
    /// With the colour of the highest value.
    Scale(Colour),
}

/// A report whose columns are known by their positions.
pub struct BoundReport {
    /// For each column, its total.
    pub totals: Vec<Option<Total>>,
    pub subtotals: Option<usize>,
    pub chart: Option<SheetChart>,
    /// The columns that may be filled in; none if the sheet is not locked.
    pub editable: Vec<usize>,
    pub frozen: u16,
    /// Each rule, after the first and the last column that it applies to.
    pub rules: Vec<(u16, u16, Rule)>,
    choices: Vec<(u16, Vec<String>)>,
}

/// Finds the columns that a report's keys name.
struct Binder<'a> {
    job: &'a Resolved,
    link: usize,
    columns: &'a [Column],
}

impl Binder<'_> {
    fn column(&self, key: &str, name: &str) -> Result<usize> {
        let is_named = |other: &String| name_key(other) == name_key(name);
        if let Some(index) = self.columns.iter().position(|column| is_named(&column.name)) {
            return Ok(index);
        }
        let shaping = &self.job.links[self.link].shaping;
        let hint = if shaping.partition_by.iter().chain(&shaping.sheet_field).any(is_named) {
            "it names the files or sheets, and is left out of the rows; list a copy of it under another name"
                .into()
        } else {
            did_you_mean(name, &self.columns.iter().map(|column| &column.name).collect::<Vec<_>>())
        };
        Err(invalid(key, format!("the sheet has no column {}", quoted(name))).hint(hint))
    }

    fn all(&self, key: &str, names: &[String]) -> Result<Vec<usize>> {
        names.iter().map(|name| self.column(key, name)).collect()
    }

    /// A column that is calculated with. Excel would pass over its text, and show a wrong figure.
    fn figures(&self, key: &str, name: &str) -> Result<usize> {
        let index = self.column(key, name)?;
        match self.columns[index].kind {
            kind @ (Kind::Text | Kind::Boolean | Kind::Json) => {
                let message =
                    format!("column {name} holds {} values, and numbers are needed here", kind.name());
                Err(invalid(key, message)
                    .hint("give it type = \"number\" in `columns`, or name another column"))
            }
            _ => Ok(index),
        }
    }

    fn totals(&self, report: &Report) -> Result<Vec<Option<Total>>> {
        let mut totals = vec![None; self.columns.len()];
        for (name, &total) in &report.totals {
            let key = format!("totals.{name}");
            let index =
                if total == Total::Count { self.column(&key, name)? } else { self.figures(&key, name)? };
            if total == Total::Sum && matches!(self.columns[index].kind, Kind::Date | Kind::DateTime) {
                return Err(
                    invalid(&key, format!("the dates of {name} have no sum")).hint("use min, max or count")
                );
            }
            totals[index] = Some(total);
        }
        Ok(totals)
    }

    /// `subtotalled` is a column that has a formula in the rows of subtotals, if there are such rows.
    fn rules(
        &self,
        key: &str,
        highlight: &Highlight,
        subtotalled: Option<usize>,
    ) -> Result<Vec<(u16, u16, Rule)>> {
        let colour = highlight.color.as_ref().or(self.job.output.accent.as_ref());
        let colour = colour.and_then(|text| Colour::parse(text)).unwrap_or(DEFAULT_ACCENT);
        let mut rules = Vec::new();
        for name in highlight.bars.iter() {
            let column = self.figures(&format!("{key}.bars"), name)? as u16;
            rules.push((column, column, Rule::Bars(colour.pale(65))));
        }
        for name in highlight.scale.iter() {
            let column = self.figures(&format!("{key}.scale"), name)? as u16;
            rules.push((column, column, Rule::Scale(colour.pale(45))));
        }
        let Some(when) = &highlight.when else { return Ok(rules) };
        let row = self.job.links[self.link].layout.first_row() + 1;
        let cell = |column: usize| format!("${}{row}", column_letters(column as u32));
        let mistaken = |mistake: Mistake| mistake.into_error().key(format!("report.{key}.when"));
        let scope = self.job.scope(self.columns);
        let test = Arc::new(Formula::parse(when).and_then(|formula| formula.bind(&scope)).map_err(mistaken)?);
        let mut formula = String::new();
        for piece in test.for_excel(self.columns).map_err(mistaken)?.0 {
            formula += &match piece {
                FormulaPiece::Text(text) => text,
                FormulaPiece::Column(name) => cell(self.column(key, &name)?),
            };
        }
        if let Some(total) = subtotalled.map(cell) {
            // SUBTOTAL passes over other subtotals, and COUNTA does not: the two agree only on records.
            formula = format!("AND(SUBTOTAL(3,{total})=COUNTA({total}),{formula})");
        }
        let (fill, text) = highlight.fill_and_text();
        let rule = || Rule::When { formula: formula.clone(), test: Arc::clone(&test), fill, text };
        if highlight.columns.is_empty() {
            rules.push((0, self.columns.len() as u16 - 1, rule()));
        }
        for column in self.all(&format!("{key}.columns"), &highlight.columns)? {
            rules.push((column as u16, column as u16, rule()));
        }
        Ok(rules)
    }

    fn check_table_headers(&self) -> Result<()> {
        for Column { name, .. } in self.columns {
            if name.contains(char::is_control) || name.encode_utf16().count() > MAX_TABLE_HEADER_UNITS {
                let message = format!(
                    "a table's header is one line of 255 characters at most, unlike {}",
                    quoted(name)
                );
                return Err(invalid("table", message).hint("rename that column with `columns`"));
            }
        }
        Ok(())
    }
}

fn invalid(key: &str, message: String) -> Error {
    Error::invalid(message).key(format!("report.{key}"))
}

impl BoundReport {
    /// The report of a link that writes `columns`.
    pub fn new(job: &Resolved, link: usize, columns: &[Column]) -> Result<BoundReport> {
        // A source with no records may have no columns either.
        let nothing = Report::default();
        let report = if columns.is_empty() { &nothing } else { &job.links[link].report };
        let binder = Binder { job, link, columns };
        if report.table {
            binder.check_table_headers()?;
        }
        let frozen = report.freeze.unwrap_or(0);
        if frozen > 0 && frozen >= columns.len() as u64 {
            let message = format!("freeze = {frozen} leaves none of the {} columns to scroll", columns.len());
            return Err(invalid("freeze", message).hint("freeze fewer"));
        }
        let mut bound = BoundReport {
            totals: binder.totals(report)?,
            subtotals: report.subtotals.as_ref().map(|name| binder.column("subtotals", name)).transpose()?,
            chart: None,
            editable: binder.all("editable", &report.editable)?,
            frozen: frozen as u16,
            rules: Vec::new(),
            choices: Vec::new(),
        };
        if let Some(column) = bound.subtotals.filter(|&column| bound.totals[column].is_some()) {
            let message = format!("{} labels the subtotals, so it cannot have a total", columns[column].name);
            return Err(invalid("subtotals", message).hint("count another column"));
        }
        let subtotalled = bound.subtotals.and_then(|_| bound.totals.iter().position(Option::is_some));
        for (index, highlight) in report.highlight.iter().enumerate() {
            bound.rules.extend(binder.rules(&format!("highlight.{index}"), highlight, subtotalled)?);
        }
        if let Some(chart) = &report.chart {
            let mut columns = vec![binder.column("chart.x", chart.x.as_deref().unwrap_or_default())?];
            for name in chart.y.iter() {
                columns.push(binder.figures("chart.y", name)?);
            }
            bound.chart = Some(SheetChart { kind: chart.kind, columns });
        }
        for (name, values) in &report.choices {
            let column = binder.column(&format!("choices.{name}"), name)?;
            bound.choices.push((column as u16, values.to_vec()));
            if !bound.editable.is_empty() {
                bound.editable.push(column);
            }
        }
        Ok(bound)
    }

    /// For each column, what gathers its total.
    pub fn accumulators(&self) -> Vec<Option<Accumulator>> {
        self.totals.iter().map(|total| total.map(Accumulator::new)).collect()
    }

    /// The column that names the totals, and what it calls them.
    pub fn totals_label(&self) -> Option<(usize, &'static str)> {
        let first = self.totals.iter().flatten().next()?;
        let label = match first {
            _ if self.totals.iter().flatten().any(|total| total != first) => "Total",
            Total::Sum | Total::Count => "Total",
            Total::Average => "Average",
            Total::Min => "Minimum",
            Total::Max => "Maximum",
        };
        Some((self.subtotals.or(self.totals.iter().position(Option::is_none))?, label))
    }

    /// Adds the conditional formats, drop-down lists and protection to a sheet of the shell.
    pub fn set_up(&self, sheet: &mut Worksheet, area: Area) -> Result<(), XlsxError> {
        let Area { first, last, .. } = area;
        for &(left, right, ref rule) in &self.rules {
            match rule {
                Rule::When { formula, fill, text, .. } => {
                    let format = Format::new().set_background_color(fill.0).set_font_color(text.0);
                    let rule = ConditionalFormatFormula::new().set_rule(formula.as_str()).set_format(format);
                    sheet.add_conditional_format(first, left, last, right, &rule)?
                }
                Rule::Bars(colour) => {
                    let rule = ConditionalFormatDataBar::new().set_fill_color(colour.0);
                    let rule = rule.set_solid_fill(true).set_border_off(true);
                    sheet.add_conditional_format(first, left, last, right, &rule)?
                }
                Rule::Scale(colour) => {
                    let rule = ConditionalFormat2ColorScale::new().set_minimum_color(0xFFFFFF);
                    sheet.add_conditional_format(
                        first,
                        left,
                        last,
                        right,
                        &rule.set_maximum_color(colour.0),
                    )?
                }
            };
        }
        for (column, values) in &self.choices {
            let list = DataValidation::new().allow_list_strings(values)?;
            sheet.add_data_validation(first, *column, last, *column, &list)?;
        }
        if !self.editable.is_empty() {
            let options =
                ProtectionOptions { use_autofilter: true, format_columns: true, ..ProtectionOptions::new() };
            sheet.protect_with_options(&options);
        }
        Ok(())
    }
}

/// How a formula refers to a column of an Excel table.
pub fn table_column(table: &str, column: &Column) -> String {
    let mut reference = format!("{table}[");
    for character in column.name.chars() {
        if "[]#'@".contains(character) {
            reference.push('\'');
        }
        reference.push(character);
    }
    reference + "]"
}

/// An Excel table. `label` is the column and the text that name its totals, if it has any.
pub fn table(
    name: &str,
    columns: &[Column],
    totals: &[Option<Accumulator>],
    label: Option<(usize, &str)>,
) -> Table {
    let mut table_columns = Vec::new();
    for (index, (column, total)) in columns.iter().zip(totals).enumerate() {
        let plain = TableColumn::new().set_header(&column.name);
        table_columns.push(match (total, label) {
            (Some(total), _) => plain.set_total_function(match total.plain_function() {
                Some(Total::Sum) => TableFunction::Sum,
                Some(Total::Count) => TableFunction::Count,
                Some(Total::Average) => TableFunction::Average,
                Some(Total::Min) => TableFunction::Min,
                Some(Total::Max) => TableFunction::Max,
                None => {
                    TableFunction::Custom(total.formula(&table_column(name, column), true).as_str().into())
                }
            }),
            (None, Some((labelled, label))) if labelled == index => plain.set_total_label(label),
            (None, _) => plain,
        });
    }
    let table = Table::new().set_name(name).set_style(TableStyle::Medium2).set_columns(&table_columns);
    table.set_total_row(totals.iter().any(Option::is_some))
}
