//! JSON and JSON Lines: each object is a row, and each key that any of them has is a column.

mod framing;
mod keys;
mod scanner;

pub use scanner::DEEPEST;

use std::cell::OnceCell;
use std::sync::Arc;

use super::building::{Building, Spelt, untypable};
use super::input::{Input, Pass, Piece, Pieces, Pipeline, SAMPLE, Text};
use super::{Batch, Origin, Request, Source, unique_names};
use crate::diagnostic::{Code, Result, Warning};
use crate::job::SourceFormat;
use crate::table::{Cell, Column, Kind, Rows};
use crate::text::quoted;
use framing::{Framing, Record, RecordEnds};
use keys::Keys;
use scanner::{Flaw, Key, Scanner, Value};

/// Writes the canonical text of one JSON value that a database or a Parquet file holds.
pub fn spell(text: &str, out: &mut String) -> Spelt {
    let mut scanner = Scanner::new(text);
    let value = scanner.value().ok().filter(|_| scanner.peek().is_none());
    value.and_then(|value| value.spell(out).ok()).unwrap_or_else(|| untypable(out, text))
}

/// Adds one JSON value to the row being built.
pub fn push_json_value(rows: &mut Rows, json: &str) {
    let whole = Scanner::new(json).value().ok().filter(|value| value.raw.len() == json.len());
    if let Some((kind, text)) = whole.and_then(|value| Some((value.kind, value.plain()?))) {
        return rows.push_cell(Cell::new(kind, text));
    }
    let mut text = String::new();
    let kind = spell(json, &mut text).unwrap_or(Kind::Text);
    rows.push_cell(Cell::new(kind, &text));
}

/// A JSON text. It holds nothing open until its first batch is asked for.
pub struct Json {
    input: Input,
    format: SourceFormat,
    request: Request,
    columns: Vec<Column>,
    parser: Arc<Parser>,
    warnings: Vec<Warning>,
    batches: Option<Pipeline<Pieces<RecordEnds>, (Batch, bool)>>,
    records: u64,
}

struct Parser {
    framing: Framing,
    keys: Keys,
    origin: Arc<Origin>,
    /// At a glance, keys that the first records lack are passed over.
    glance: bool,
}

fn enter(input: &Input, pass: Pass, format: SourceFormat, request: &Request) -> Result<(Text, Framing)> {
    let mut text = input.text(pass, request)?;
    let path = request.link().range.first().cloned();
    Framing::enter(&mut text, format, path.as_deref()).map(|framing| (text, framing))
}

impl Json {
    pub fn open(input: Input, format: SourceFormat, request: &Request) -> Result<Self> {
        let (text, framing) = enter(&input, Pass::Early, format, request)?;
        let burst = input.burst(request);
        let wanted =
            [burst, request.glance.then_some(SAMPLE), request.link().limit].into_iter().flatten().min();
        let keys = Keys::scan(text, framing, wanted.unwrap_or(u64::MAX).max(1), burst.is_some())?;
        if framing == Framing::InnerArray
            && burst.is_none()
            && wanted.is_none_or(|wanted| keys.records < wanted)
        {
            framing::check_one_object(input.text(Pass::Early, request)?)?;
        }
        let names = unique_names((0..).zip(keys.found.keys()));
        let column = |((letter, name), (kind, _)): ((u32, String), &(Kind, u64))| Column {
            letter: Some(letter),
            ..Column::new(name, *kind)
        };
        let columns = (0..).zip(names).zip(keys.found.values()).map(column).collect();
        let origin = Arc::new(input.origin());
        let warnings = doubts(&keys, framing).map(|warning| warning.at(origin.place())).into_iter().collect();
        let parser = Arc::new(Parser { framing, keys, origin, glance: request.glance });
        Ok(Json {
            input,
            format,
            request: request.clone(),
            columns,
            parser,
            warnings,
            batches: None,
            records: 0,
        })
    }

    fn start(&self) -> Result<Pipeline<Pieces<RecordEnds>, (Batch, bool)>> {
        let (text, framing) = enter(&self.input, Pass::Last, self.format, &self.request)?;
        let (parser, eager) = (Arc::clone(&self.parser), self.input.burst(&self.request).is_some());
        Ok(Pipeline::new(Pieces::new(text, RecordEnds::new(framing), eager), eager, move |piece| {
            parser.parse(&piece)
        }))
    }
}

fn doubts(keys: &Keys, framing: Framing) -> Option<Warning> {
    if keys.records == 0 {
        return Some(Warning::new(Code::Empty, "the file has no records"));
    }
    let table = keys.tables.first().filter(|_| framing == Framing::Objects && keys.records == 1)?;
    let message = format!(
        "the file is one object, so it is one row; for a row from each item of {table}, set range = {}",
        quoted(table)
    );
    Some(
        Warning::new(Code::OneObject, message)
            .settled_by("range", &keys.tables.iter().map(String::as_str).collect::<Vec<_>>()),
    )
}

impl Parser {
    /// A piece's rows, and whether they are the last.
    fn parse(&self, piece: &Piece) -> Result<(Batch, bool)> {
        let (mut building, mut values) = (Building::new(&self.origin), vec![None; self.keys.found.len()]);
        let last = self.framing.walk(
            piece,
            &self.origin.label,
            &OnceCell::from(self.keys.likely.clone()),
            |record| {
                if let Err(reason) = self.place(&record, &mut values) {
                    building.fault(None, record.raw, reason);
                }
                for (column, value) in values.iter_mut().enumerate() {
                    push(column, value.take().unwrap_or(Value::NULL), &mut building);
                }
                building.end_row(record.line);
            },
        )?;
        Ok((Batch { consumed: piece.consumed, ..building.batch }, last))
    }

    /// Puts each of a record's values in its column.
    #[inline]
    fn place<'a>(&self, record: &Record<'a, '_>, values: &mut [Option<Value<'a>>]) -> Result<(), String> {
        let members = record.members.as_ref().map_err(not_json)?;
        for (place, (key, value)) in members.iter().enumerate() {
            let column = match key {
                Key::Likely => place,
                Key::Other(key)
                    if let Some(column) = key.plain().and_then(|name| self.keys.found.get_index_of(name)) =>
                {
                    column
                }
                Key::Other(key) => {
                    match self.keys.found.get_index_of(&keys::name(key).map_err(|flaw| not_json(&flaw))?) {
                        Some(column) => column,
                        None if self.glance => continue,
                        None => {
                            return Err(format!(
                                "the key {} is not in the first records, which gave the columns",
                                key.raw
                            ));
                        }
                    }
                }
            };
            if values[column].replace(*value).is_some() {
                let name = self.keys.found.get_index(column).map_or("", |(name, _)| name);
                return Err(format!("the record has the key {} twice", quoted(name)));
            }
        }
        Ok(())
    }
}

fn not_json(flaw: &Flaw) -> String {
    format!("the record is not valid JSON: {flaw}")
}

#[inline]
fn push(column: usize, value: Value, building: &mut Building) {
    if let Some(text) = value.plain() {
        return building.batch.rows.push(value.kind, text);
    }
    let mut flaw = None;
    building.push(column, |out| {
        value.spell(out).map_err(|found| flaw = Some(found)).unwrap_or(Some(Kind::Empty))
    });
    if let Some(flaw) = flaw {
        building.fault(Some(column), value.raw, not_json(&flaw));
    }
}

impl Source for Json {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn size(&self) -> Option<u64> {
        self.input.size()
    }

    fn next(&mut self) -> Result<Option<Batch>> {
        let batches = match self.batches {
            Some(ref mut batches) => batches,
            None => self.batches.insert(self.start()?),
        };
        let Some((mut batch, last)) = batches.pop()? else { return Ok(None) };
        if last {
            batches.stop();
        }
        // An array is often all on one line, so its records are known by their places in it.
        if self.parser.framing != Framing::Lines {
            batch.numbers = (self.records + 1..).take(batch.rows.len()).collect();
        }
        self.records += batch.rows.len() as u64;
        batch.warnings.append(&mut self.warnings);
        Ok(Some(batch))
    }
}
