//! Reads a link through the library, and shows the result in a form that is short to write down.

use std::sync::Arc;

use sheetwave::diagnostic::{Result, Warning};
use sheetwave::source::{Request, open};
use sheetwave::table::{Cell, Column, Kind};

use crate::common::Sandbox;

#[derive(Debug, Default)]
pub struct Table {
    pub columns: Vec<Column>,
    /// The names, then each row, with `|` between cells. Text is in single quotes.
    pub lines: Vec<String>,
    pub warnings: Vec<Warning>,
    pub faults: Vec<String>,
    pub remarks: usize,
}

fn show(cell: Cell) -> String {
    if cell.kind == Kind::Text { format!("'{}'", cell.text) } else { cell.text.to_owned() }
}

/// A request for a link that has these keys.
pub fn request(sandbox: &Sandbox, keys: &str) -> Request {
    let text = format!("output.path = 'out.xlsx'\n[[link]]\n{keys}");
    let job = sheetwave::job::parse(&text, &sandbox.path("job.toml"), &[]);
    let job = Arc::new(job.unwrap_or_else(|invalid| panic!("{}", invalid.render(false))));
    Request::new(job.resolve(), 0, &Default::default())
}

impl Table {
    /// Reads a link that has these keys.
    pub fn of(sandbox: &Sandbox, keys: &str) -> Result<Table> {
        let mut source = open(&request(sandbox, keys))?;
        let mut table = Table { columns: source.columns().to_vec(), ..Table::default() };
        table
            .lines
            .push(table.columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join("|"));
        while let Some(batch) = source.next()? {
            table.lines.extend(batch.rows.iter().map(|row| row.map(show).collect::<Vec<_>>().join("|")));
            table.warnings.extend(batch.warnings);
            let line = |row: Option<usize>| {
                row.map_or(batch.origin.label.clone(), |row| batch.numbers[row].to_string())
            };
            table
                .faults
                .extend(batch.faults.iter().map(|fault| format!("{}: {}", line(fault.row), fault.reason)));
            table.remarks += batch.remarks.len();
        }
        Ok(table)
    }

    /// Reads one file, with further keys.
    pub fn of_file(name: &str, content: impl AsRef<[u8]>, keys: &str) -> Result<Table> {
        let sandbox = Sandbox::default();
        sandbox.write(name, content);
        Table::of(&sandbox, &format!("source = '{name}'\n{keys}"))
    }

    /// The lines, with ` / ` between them.
    pub fn text(&self) -> String {
        self.lines.join(" / ")
    }

    pub fn codes(&self) -> Vec<&str> {
        self.warnings.iter().map(|warning| warning.code.as_str()).collect()
    }
}
