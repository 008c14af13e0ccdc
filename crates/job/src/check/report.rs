//! The rules for `[link.report]`, and for the keys of `[output]` that shape new workbooks.

use super::Rules;
use crate::text::{did_you_mean, quoted};
use crate::{ChartKind, Colour, Highlight, IfExists, Link, OutputFormat, Overflow, Report};

const MAX_TITLE_LINES: usize = 20;
/// Excel's limit on a drop-down list is 255 characters, commas included.
const MAX_CHOICES_UNITS: usize = 255;
/// Its limit on a page's header or footer is 255 too, of which the page's number takes some.
const MAX_PAGE_TEXT_UNITS: usize = 200;

impl Rules<'_> {
    /// Says why a key that shapes a new workbook cannot be used, if it cannot.
    fn needs_new_workbook(&mut self, key: &str, name: &str) {
        let is_other = self.job.output_format().is_ok_and(|format| format != OutputFormat::Xlsx);
        let message = format!("{name} is for workbooks");
        self.refuse(is_other, key, &message, "remove it, or end output.path with .xlsx");
        let message = format!("{name} is for new workbooks, and a template has its own look");
        let hint = "remove it, and set that up in the template";
        self.refuse(!is_other && self.job.output.template.is_some(), key, &message, hint);
    }

    fn colour(&mut self, key: &str, text: Option<&str>) {
        if let Some(text) = text.filter(|text| Colour::parse(text).is_none()) {
            let names = Colour::NAMED.map(|(name, _)| name);
            let hint = format!("write #RRGGBB or a name; {}", did_you_mean(text, &names));
            self.refuse(true, key, &format!("{} is not a colour", quoted(text)), &hint);
        }
    }

    pub(super) fn index_and_accent(&mut self) {
        let (job, output) = (self.job, &self.job.output);
        if output.accent.is_some() {
            self.needs_new_workbook("accent", "accent");
            self.colour("accent", output.accent.as_deref());
        }
        if output.index {
            self.needs_new_workbook("index", "index");
            let message = "an index would not count the rows that are appended later";
            self.refuse(
                output.if_exists == IfExists::Append,
                "index",
                message,
                "remove index, or replace the file",
            );
            let is_taken =
                job.link_sheets().iter().flatten().any(|sheet| sheet.eq_ignore_ascii_case("index"));
            self.refuse(is_taken, "index", "a link fills the sheet Index", "give that link another sheet");
        }
    }

    pub(super) fn link_report(&mut self, link: &Link, report: &Report) {
        self.needs_new_workbook("", "report");
        self.report_texts(link, report);
        self.report_mix(link, report);
        for (index, highlight) in report.highlight.iter().enumerate() {
            self.within(&format!("highlight.{index}"), |rules| rules.highlight(highlight, report));
        }
        if let Some(chart) = &report.chart {
            let hint = "for example: chart = { kind = \"column\", x = \"store\", y = \"sales\" }";
            self.require(chart.x.is_some(), "chart.x", "a chart needs a column of labels", hint);
            self.refuse(chart.y.is_empty(), "chart.y", "a chart needs a column of values", hint);
            let is_crowded = chart.kind == ChartKind::Pie && chart.y.len() > 1;
            self.refuse(is_crowded, "chart.y", "a pie shows one column", "keep one, or use another kind");
        }
        for (column, values) in &report.choices {
            self.choices(&format!("choices.{column}"), values);
        }
    }

    fn report_texts(&mut self, link: &Link, report: &Report) {
        let job = self.job;
        let columns: Vec<&str> =
            job.output.partition_by.iter().chain(&link.sheet_field).map(String::as_str).collect();
        for (key, text) in report.clone().texts() {
            self.placeholders(key, text, &columns);
            // A file spells each & twice.
            let units = job.expand(text).replace('&', "&&").encode_utf16().count();
            let message = format!("a page's header or footer holds {MAX_PAGE_TEXT_UNITS} characters");
            self.refuse(key != "title" && units > MAX_PAGE_TEXT_UNITS, key, &message, "shorten it");
        }
        let message = format!("a title has at most {MAX_TITLE_LINES} lines");
        self.refuse(report.title.len() > MAX_TITLE_LINES, "title", &message, "use a template for more");
    }

    /// Refuses keys that cannot work together.
    fn report_mix(&mut self, link: &Link, report: &Report) {
        let output = &self.job.output;
        let for_headers = [
            ("title", !report.title.is_empty()),
            ("table", report.table),
            ("chart", report.chart.is_some()),
            ("totals", !report.totals.is_empty()),
        ];
        for (key, is_set) in for_headers {
            let message = format!("{key} needs the header row");
            self.refuse(is_set && !output.has_header(), key, &message, "remove header = false from [output]");
        }
        let appends = output.if_exists == IfExists::Append;
        let adds_sheets = link.sheet_field.is_some() || output.overflow == Overflow::Sheet;
        self.refuse(
            appends && adds_sheets,
            "",
            "a sheet that appending adds to a workbook would lack the report",
            "replace the file, or do without sheet_field and overflow = \"sheet\"",
        );
        if report.subtotals.is_none() {
            return;
        }
        let hint = "add totals = { amount = \"sum\" }";
        self.refuse(report.totals.is_empty(), "subtotals", "subtotals need totals to calculate", hint);
        let conflicts = [
            (report.table, "an Excel table cannot hold subtotals", "remove table or subtotals"),
            (
                report.chart.is_some(),
                "a chart would draw the subtotals as records",
                "chart a link that groups the rows",
            ),
            (appends, "appended rows would get no subtotals", "remove subtotals, or replace the file"),
        ];
        for (is_wrong, message, hint) in conflicts {
            self.refuse(is_wrong, "subtotals", message, hint);
        }
    }

    fn highlight(&mut self, highlight: &Highlight, report: &Report) {
        let kinds = [highlight.when.is_some(), !highlight.bars.is_empty(), !highlight.scale.is_empty()];
        let hint = "for example: { when = \"[margin] < 0\", color = \"red\" }, or { bars = \"amount\" }";
        let is_one = kinds.iter().filter(|&&is_set| is_set).count() == 1;
        self.require(is_one, "when", "a highlight has one of when, bars and scale", hint);
        let is_idle = !highlight.columns.is_empty() && highlight.when.is_none();
        self.refuse(is_idle, "columns", "columns belongs to when", "name the columns in bars or scale");
        self.colour("color", highlight.color.as_deref());
        for (key, columns) in [("bars", &highlight.bars), ("scale", &highlight.scale)] {
            let message = format!("{key} would measure the records against their subtotals");
            let is_mixed = !columns.is_empty() && report.subtotals.is_some();
            self.refuse(is_mixed, key, &message, "remove this highlight or subtotals");
        }
    }

    fn choices(&mut self, key: &str, values: &[String]) {
        self.refuse(
            values.is_empty(),
            key,
            "a drop-down list needs values",
            "list them: [\"open\", \"done\"]",
        );
        if let Some(value) = values.iter().find(|value| value.contains(|c: char| c == ',' || c.is_control()))
        {
            let message =
                format!("Excel would split the choice {} at its comma or line break", quoted(value));
            self.refuse(true, key, &message, "leave that character out");
        }
        let is_long = values.join(",").replace('"', "\"\"").encode_utf16().count() > MAX_CHOICES_UNITS;
        let message = format!("a drop-down list holds {MAX_CHOICES_UNITS} characters");
        self.refuse(is_long, key, &message, "list fewer or shorter values");
    }
}
