//! Marks a link's rows with the ends of their waves, and with their routes to folders and sheets.

use std::collections::HashMap;

use super::routed::{Mark, RoutedBatch};
use crate::diagnostic::{Code, Error, Result};
use crate::job::{Marker, Shaping};
use crate::route::Route;
use crate::route::wave::Watcher;
use crate::step::{Notes, position_of, unknown_column};
use crate::table::{Batch, Cell, Column, Kind, Row, RowPlace, Rows};
use crate::text::quoted;

/// Marks the rows of one link.
pub struct RowMarker {
    /// Which of the partition columns the link has. Only a repeated link may lack some.
    pub has_partition: Vec<bool>,
    /// Whether the rows of one array field share the watched value, which then counts once for all of them.
    pub watches_record: bool,
    /// The columns that are written; `None` if that is all of them.
    written: Option<Vec<usize>>,
    /// The column that is watched for the ends of waves.
    watched: Option<(usize, Watcher)>,
    /// The index and name of each column that says where a row goes: the partition's, then the sheet's.
    routing: Vec<(usize, String)>,
    has_sheet_field: bool,
    /// For key-change waves: whether the next record must say its key.
    owes_key: bool,
    /// The index of each route so far, under its packed values.
    routes: HashMap<String, u32, foldhash::fast::FixedState>,
    route: Rows,
    scratch: String,
}

impl RowMarker {
    /// For rows with these `columns`, of which the first `listed` may be written. `others` are those that
    /// the job might have meant by a name that is not among them.
    pub fn new(shaping: &Shaping, columns: &[Column], listed: usize, others: &[Column]) -> Result<RowMarker> {
        // A source with no columns, such as an empty file, has no rows to mark or route.
        let no_shaping = Shaping::default();
        let shaping = if others.is_empty() { &no_shaping } else { shaping };
        let find = |name: &str, key: &str| {
            position_of(columns, name).map_err(|_| {
                let error = unknown_column(name, columns.iter().chain(others)).key(key);
                match error.hint.clone() {
                    Some(hint) if shaping.has_steps() => error.hint(format!(
                        "{hint}; {key} needs it after the last step, so a group must include it"
                    )),
                    _ => error,
                }
            })
        };
        let mut watched = None;
        if let Some((name, end)) = &shaping.waves {
            watched = Some((find(name, "waves.column")?, Watcher::new(end)));
        }
        if let Some(name) = &shaping.key {
            find(name, "key")?;
        }
        let (mut routing, mut has_partition) = (Vec::new(), Vec::new());
        for name in &shaping.partition_by {
            let found = find(name, "output.partition_by");
            has_partition.push(found.is_ok());
            if found.is_ok() || !shaping.repeat {
                routing.push(found?);
            }
        }
        if let Some(name) = &shaping.sheet_field {
            routing.push(find(name, "sheet_field")?);
        }
        let written: Vec<usize> = (0..listed).filter(|index| !routing.contains(index)).collect();
        if written.is_empty() && listed > 0 {
            let hint =
                "columns that name folders or sheets are left out: add another, or a copy under a new name";
            return Err(Error::invalid("no column is left to write").hint(hint).key("columns"));
        }
        Ok(RowMarker {
            has_partition,
            watches_record: false,
            written: (written.len() < columns.len()).then_some(written),
            owes_key: matches!(watched, Some((_, Watcher::Change(_)))),
            watched,
            routing: routing.into_iter().map(|index| (index, columns[index].name.clone())).collect(),
            has_sheet_field: shaping.sheet_field.is_some(),
            routes: HashMap::default(),
            route: Rows::default(),
            scratch: String::new(),
        })
    }

    /// Has the columns with these names follow the written ones in each row, if they are not among them.
    pub fn carry(&mut self, columns: &[Column], names: &[String]) {
        let Some(written) = &mut self.written else { return };
        for index in names.iter().filter_map(|name| position_of(columns, name).ok()) {
            if !written.contains(&index) {
                written.push(index);
            }
        }
    }

    /// Those of the rows' `columns` that are written, and then those that are carried.
    pub fn written_columns(&self, columns: &[Column]) -> Vec<Column> {
        match &self.written {
            Some(written) => written.iter().map(|&index| columns[index].clone()).collect(),
            None => columns.to_vec(),
        }
    }

    /// Splits a batch into what is written and, if that is not all of it, the whole rows.
    pub fn split(&self, batch: Batch) -> (Batch, Option<Rows>) {
        let Some(written) = &self.written else { return (batch, None) };
        let rows = batch.rows.select(written);
        (Batch { rows, places: batch.places }, Some(batch.rows))
    }

    /// Marks what [`RowMarker::split`] gave. Also gives the routes that these rows are the first to take.
    pub fn mark(
        &mut self,
        written: Batch,
        whole: &Option<Rows>,
        notes: &mut Notes,
    ) -> Result<(RoutedBatch, Vec<Route>)> {
        let (mut routed, mut new_routes) = (RoutedBatch::default(), Vec::new());
        let rows = whole.as_ref().unwrap_or(&written.rows);
        // Once their one route is known, rows that no column marks need only be counted.
        let is_plain = self.watched.is_none() && self.routing.is_empty() && !self.routes.is_empty();
        let places = if is_plain { &[] } else { written.places.as_slice() };
        let records = written.places.iter().filter(|place| place.is_record()).count();
        if is_plain && records > 0 {
            routed.add_rows(records as u32, 0);
        }
        for (index, &place) in places.iter().enumerate() {
            let row = rows.row(index);
            let side = self.wave_end(&row, &written.places, index)?;
            if side == Some(Marker::Before) {
                self.end_wave(&mut routed);
            }
            if place.is_record() {
                if let Some((column, _)) = self.watched.as_ref().filter(|_| self.owes_key) {
                    routed.marks.push(Mark::Key);
                    routed.keys.push_row([Cell::new(Kind::Text, row.cell(*column).key(&mut self.scratch))]);
                    self.owes_key = false;
                }
                routed.add_rows(1, self.route_of(&row, place, notes, &mut new_routes));
            }
            if side == Some(Marker::After) {
                self.end_wave(&mut routed);
            }
        }
        if notes.ends_burst {
            self.end_wave(&mut routed);
            if let Some((_, watcher)) = &mut self.watched {
                watcher.restart();
            }
        }
        routed.batch = written.records();
        Ok((routed, new_routes))
    }

    /// The side of a row on which a wave ends, if one does.
    #[inline]
    fn wave_end(&mut self, row: &Row, places: &[RowPlace], index: usize) -> Result<Option<Marker>> {
        let Some((column, watcher)) = &mut self.watched else { return Ok(None) };
        let is_after = matches!(watcher, Watcher::Value(_, Marker::After));
        let neighbour = places.get(if is_after { index + 1 } else { index.wrapping_sub(1) });
        if self.watches_record && neighbour.is_some_and(|other| other.number() == places[index].number()) {
            return Ok(None);
        }
        watcher.see(row.cell(*column), &mut self.scratch)
    }

    fn end_wave(&mut self, routed: &mut RoutedBatch) {
        routed.marks.push(Mark::End);
        self.owes_key = matches!(self.watched, Some((_, Watcher::Change(_))));
    }

    /// The index of a record's route.
    #[inline]
    fn route_of(
        &mut self,
        row: &Row,
        place: RowPlace,
        notes: &mut Notes,
        new_routes: &mut Vec<Route>,
    ) -> u32 {
        if self.routing.is_empty() && !self.routes.is_empty() {
            return 0;
        }
        self.route.truncate(0);
        for (index, name) in &self.routing {
            let cell = row.cell(*index);
            if cell.text.trim().len() < cell.text.len() {
                let message =
                    || format!("{} names a sheet or a folder without its outer spaces", quoted(cell.text));
                notes.count(Code::Trimmed, place, name, message);
            }
            self.route.push(Kind::Text, cell.key(&mut self.scratch));
        }
        self.route.end_row();
        if let Some(&known) = self.routes.get(self.route.packed()) {
            return known;
        }
        let mut partition = Vec::new();
        for (key, (index, _)) in self.route.row(0).zip(&self.routing) {
            // A date or a number has one name however it was spelt, but "yes" does not become "true".
            let cell = row.cell(*index);
            partition.push(
                if cell.kind == Kind::Boolean { cell.source_text().trim() } else { key.text }.to_owned(),
            );
        }
        let sheet = if self.has_sheet_field { partition.pop() } else { None };
        new_routes.push(Route { partition, sheet: sheet.unwrap_or_default() });
        self.routes.insert(self.route.packed().to_owned(), self.routes.len() as u32);
        self.routes.len() as u32 - 1
    }
}
