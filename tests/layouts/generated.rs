//! Known records, wrapped in any mix of what people put around them, come back exactly.

use proptest::prelude::*;
use proptest::sample::select;
use sheetwave::diagnostic::ErrorKind;

use crate::common::seeded;
use crate::{both, written};

type Row = Vec<String>;

/// The records, and what is put around them.
#[derive(Clone, Debug)]
struct Layout {
    /// For each region, its firms, each with a figure for every column there may be.
    regions: Vec<Vec<(&'static str, [u32; 4])>>,
    names: Names,
    has_units: bool,
    titles: &'static [&'static str],
    has_subtotals: bool,
    total: Option<&'static str>,
    rows_on_a_page: Option<usize>,
    footnotes: &'static [&'static str],
    neighbour: Neighbour,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Names {
    Plain,
    Years,
    Grouped,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Neighbour {
    None,
    Under,
    Beside,
}

fn layouts() -> impl Strategy<Value = Layout> {
    let firm = (
        select(&["Mill Co", "Dock", "Total", "Total care", "Harbour"][..]),
        prop::array::uniform4(1..900_u32),
    );
    let titles: [&[&str]; 5] = [
        &[],
        &["Sales report"],
        &["Sales report", ""],
        &["Sales report", "Printed:,2024-05-01", ""],
        &["Unit,North", ""],
    ];
    let footnotes: [&[&str]; 4] = [
        &[],
        &["Source: sales ledger"],
        &["", "* provisional", "(a) revised"],
        &["", "Figures are net of returns"],
    ];
    let parts = (
        prop::collection::vec(prop::collection::vec(firm, 1..5), 1..4),
        (select(vec![Names::Plain, Names::Years, Names::Grouped]), any::<bool>(), select(titles.to_vec())),
        (
            any::<bool>(),
            prop::option::of(select(&["Total", "Grand total", ""][..])),
            prop::option::of(2..7_usize),
        ),
        (select(footnotes.to_vec()), select(vec![Neighbour::None, Neighbour::Under, Neighbour::Beside])),
    );
    parts.prop_map(|(regions, top, middle, (footnotes, neighbour))| Layout {
        regions,
        names: top.0,
        has_units: top.1,
        titles: top.2,
        has_subtotals: middle.0,
        total: middle.1,
        rows_on_a_page: middle.2,
        footnotes,
        neighbour,
    })
}

fn row(cells: &str) -> Row {
    cells.split(',').map(str::to_owned).collect()
}

impl Layout {
    fn figures(&self) -> usize {
        if self.names == Names::Grouped { 4 } else { 2 }
    }

    /// The header's rows, and the names that they make.
    fn header(&self) -> (Vec<Row>, Row) {
        let (mut rows, names) = match self.names {
            Names::Plain => (vec![row("Region,Firm,Sold,Stock")], "Sold,Stock"),
            Names::Years => (vec![row("Region,Firm,2023,2024")], "2023,2024"),
            Names::Grouped => (
                vec![row(",,Plan,,Actual,"), row("Region,Firm,Jan,Feb,Jan,Feb")],
                "Plan Jan,Plan Feb,Actual Jan,Actual Feb",
            ),
        };
        if self.has_units {
            rows.push(row(&format!(",{}", ",kg".repeat(self.figures()))));
        }
        let unit = if self.has_units { " (kg)" } else { "" };
        (
            rows,
            row("Region,Firm")
                .into_iter()
                .chain(names.split(',').map(|name| format!("{name}{unit}")))
                .collect(),
        )
    }

    fn line(&self, region: &str, firm: &str, firms: &[(&str, [u32; 4])]) -> Row {
        let sum = |column: usize| firms.iter().map(|(_, figures)| figures[column]).sum::<u32>().to_string();
        [region.to_owned(), firm.to_owned()].into_iter().chain((0..self.figures()).map(sum)).collect()
    }

    /// The whole sheet, and the table that is in it.
    fn sheet(&self) -> (Vec<Row>, Vec<Row>) {
        let (header, names) = self.header();
        let top: Vec<Row> = self.titles.iter().map(|title| row(title)).chain(header).collect();
        let (mut sheet, mut table) = (top.clone(), vec![names]);
        let mut page = 1;
        for (region, firms) in ["East", "West", "North"].into_iter().zip(&self.regions) {
            for firm in firms {
                if self.rows_on_a_page.is_some_and(|rows| table.len() > page * rows) {
                    sheet.push(row(&format!("Page {page}")));
                    sheet.extend(top.clone());
                    page += 1;
                }
                table.push(self.line(region, firm.0, &[*firm]));
                sheet.extend(table.last().cloned());
            }
            if self.has_subtotals {
                sheet.push(self.line(&format!("{region} Total"), "", firms));
            }
        }
        // Under one record, a row with no label is as likely another.
        if let Some(label) = self.total.filter(|label| !label.is_empty() || table.len() > 2) {
            sheet.push(self.line(label, "", &self.regions.concat()));
        }
        let (first_record, last_row) = (top.len(), sheet.len());
        sheet.extend(self.footnotes.iter().map(|note| row(note)));
        self.add_neighbour(&mut sheet, first_record, last_row);
        let width = sheet.iter().map(Vec::len).max().unwrap_or(0);
        sheet.iter_mut().for_each(|row| row.resize(width, String::new()));
        (sheet, table)
    }

    fn add_neighbour(&self, sheet: &mut Vec<Row>, first_record: usize, last_row: usize) {
        let mut other = vec![row("Supplier,Lead days"), row("Quarry,12"), row("Forge,30")];
        match self.neighbour {
            Neighbour::None => {}
            Neighbour::Under => sheet.extend([row("")].into_iter().chain(other)),
            Neighbour::Beside => {
                // One that has the same rows cannot be told from more columns.
                if last_row - first_record < 5 {
                    other.extend((1..5).map(|number| row(&format!("Yard {number},{number}"))));
                }
                sheet.resize(sheet.len().max(first_record + other.len()), Row::new());
                for (line, cells) in sheet[first_record - 1..].iter_mut().zip(other) {
                    line.resize(self.figures() + 3, String::new());
                    line.extend(cells);
                }
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 30, ..seeded(150) })]

    #[test]
    fn the_records_come_back_or_the_run_stops_with_the_cause(layout in layouts()) {
        let (sheet, table) = layout.sheet();
        let spelt = |rows: &[Row]| rows.iter().map(|row| row.join(",")).collect::<Vec<_>>().join("/");
        let has_namesake = layout.regions.concat().iter().any(|(firm, _)| firm.starts_with("Total"));
        for read in both(&sheet, "") {
            let is_excused = has_namesake && read.as_ref().is_err_and(|error| matches!(error.kind, ErrorKind::Ambiguous(_)));
            if !is_excused {
                prop_assert_eq!(written(&read), spelt(&table), "from {}", spelt(&sheet));
            }
        }
    }
}
