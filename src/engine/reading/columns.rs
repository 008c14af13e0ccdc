//! Settles what a link's `columns`, and the keys that name a column, mean for its open source.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use super::Lookups;
use super::lookup::Lookup;
use crate::diagnostic::{Error, Result};
use crate::job::{ColumnPick, ColumnRef, ColumnSpec, OutputFormat, Resolved, ResolvedLink, Take};
use crate::output::Epoch;
use crate::table::{Column, Kind, column_letters, name_key};
use crate::text::{counted, did_you_mean, quoted};

/// Where a column's values come from.
#[derive(Clone, PartialEq)]
pub enum Supply {
    /// This column of the source.
    Source(usize),
    /// A fact about the row's file, sheet or number.
    Fact(Take),
    /// A column of the row that the join with this index finds.
    Joined { join: usize, column: usize },
}

/// A column that is written, or that routes rows or marks waves.
#[derive(Clone)]
pub struct Pick {
    pub supply: Supply,
    pub declared: Option<Kind>,
    pub column: Column,
    pub currency: Currency,
}

/// What keeps a written column from losing its currencies.
#[derive(Clone, Default)]
pub enum Currency {
    /// Nothing has to: they are in its text, in its format or in another column.
    #[default]
    Safe,
    /// It has several, so it is written as it was typed.
    AsTyped,
    /// It is written as bare amounts, so all must be in the currency of the first. They are counted,
    /// unless the job has declared them to be numbers.
    Only { first: OnceLock<&'static str>, is_counted: bool },
}

impl Pick {
    fn new(supply: Supply, declared: Option<Kind>, column: Column) -> Pick {
        Pick { supply, declared, column, currency: Currency::Safe }
    }

    /// Whether it is one of the source's first `count` columns.
    pub fn is_among_first(&self, count: usize) -> bool {
        matches!(self.supply, Supply::Source(column) if column < count)
    }
}

/// A lookup by the value of a column.
pub struct Join {
    pub name: String,
    pub table: Arc<Lookup>,
    pub on: Pick,
}

/// A link's columns, settled.
#[derive(Default)]
pub struct Mapping {
    pub written: Vec<Pick>,
    pub joins: Vec<Join>,
    pub wave: Option<Pick>,
    /// One for each of `output.partition_by`; `None` where a repeated link lacks it.
    pub partition: Vec<Option<Pick>>,
    pub sheet: Option<Pick>,
    pub key: Option<Pick>,
    pub epoch: Option<Epoch>,
    /// Whether rejects must go without their values.
    pub hides_rejects: bool,
}

/// The index of the data column with this name.
pub fn position_of(columns: &[Column], name: &str) -> Result<usize> {
    let key = name_key(name);
    let data = || columns.iter().take_while(|column| column.take.is_none());
    data().position(|column| name_key(&column.name) == key).ok_or_else(|| unknown(name, data()))
}

fn unknown<'a>(name: &str, known: impl Iterator<Item = &'a Column>) -> Error {
    let known: indexmap::IndexSet<&str> = known.map(|column| column.name.as_str()).collect();
    Error::invalid(format!("there is no column {}", quoted(name)))
        .hint(did_you_mean(name, &Vec::from_iter(known)))
}

fn resolve(columns: &[Column], reference: &ColumnRef) -> Result<usize> {
    let count = columns.iter().take_while(|column| column.take.is_none()).count();
    match *reference {
        ColumnRef::Name(ref name) => position_of(columns, name),
        ColumnRef::Position(position) if (1..=count).contains(&position) => Ok(position - 1),
        ColumnRef::Position(position) => Err(Error::invalid(format!("there is no column {position}"))
            .hint(format!("positions count from 1, and there are {}", counted(count as u64, "column")))),
    }
}

/// An open source's columns.
pub struct Available<'a> {
    pub columns: &'a [Column],
    /// How many of them pass through when not named.
    pub passing: usize,
    pub lookups: &'a Lookups,
}

impl Available<'_> {
    fn plain(&self, index: usize) -> Pick {
        Pick::new(Supply::Source(index), None, self.columns[index].clone())
    }

    /// The column that a key names: one of `picks`, or else one of the source's.
    fn named(&self, picks: &[Pick], name: &str) -> Result<Pick> {
        match picks.iter().find(|pick| name_key(&pick.column.name) == name_key(name)) {
            Some(pick) => Ok(pick.clone()),
            None => position_of(self.columns, name)
                .map(|index| self.plain(index))
                .map_err(|_| unknown(name, picks.iter().map(|pick| &pick.column).chain(self.columns))),
        }
    }
}

impl Mapping {
    /// Every column of a source as it is.
    pub fn whole(source: &Available) -> Mapping {
        let data = (0..source.columns.len()).filter(|&index| source.columns[index].take.is_none());
        Mapping { written: data.map(|index| source.plain(index)).collect(), ..Mapping::default() }
    }

    /// What the job says of a link.
    pub fn new(job: &Arc<Resolved>, link: &ResolvedLink, source: &Available) -> Result<Mapping> {
        let mut mapping = Mapping::default();
        let picks = mapping.picks(link, source)?;
        // A source with no columns, such as an empty file, has no rows to mark or route.
        if source.columns.is_empty() {
            return Ok(Mapping { written: picks, ..mapping });
        }
        let named = |name: Option<&String>, key: &str| {
            name.map(|name| source.named(&picks, name).map_err(|error| error.key(key))).transpose()
        };
        mapping.wave = named(link.shaping.waves.as_ref().map(|(column, _)| column), "waves.column")?;
        mapping.sheet = named(link.shaping.sheet_field.as_ref(), "sheet_field")?;
        mapping.key = named(link.shaping.key.as_ref(), "key")?;
        for name in &link.shaping.partition_by {
            let pick = named(Some(name), "output.partition_by");
            mapping.partition.push(if link.shaping.repeat { pick.unwrap_or(None) } else { pick? });
        }
        let routing: Vec<&str> = mapping.routing().map(|pick| pick.column.name.as_str()).collect();
        let mut written: Vec<Pick> =
            picks.iter().filter(|pick| !routing.contains(&pick.column.name.as_str())).cloned().collect();
        if written.is_empty() && !picks.is_empty() {
            let hint =
                "columns that name folders or sheets are left out: add another, or a copy under a new name";
            return Err(Error::invalid("no column is left to write").hint(hint).key("columns"));
        }

        guard_currencies(&mut written, link.shaping.format);
        let hides_rejects = link.shaping.hides_rejects;
        Ok(Mapping { written, epoch: Some(Epoch::of(job)), hides_rejects, ..mapping })
    }

    /// The columns that say where a row goes: the partition's, then the sheet's.
    pub fn routing(&self) -> impl Iterator<Item = &Pick> {
        self.partition.iter().flatten().chain(&self.sheet)
    }

    /// Whether rows of a source with so many columns are written as they come.
    pub fn is_identity(&self, columns: usize) -> bool {
        let in_place = |(index, pick): (usize, &Pick)| {
            pick.supply == Supply::Source(index)
                && pick.declared.is_none()
                && matches!(pick.currency, Currency::Safe)
        };
        self.written.len() == columns && self.written.iter().enumerate().all(in_place)
    }

    fn picks(&mut self, link: &ResolvedLink, source: &Available) -> Result<Vec<Pick>> {
        let mut listed: Vec<Option<Pick>> = Vec::new();
        for (entry, pick) in link.reading.columns.iter().enumerate() {
            let ColumnPick::One(spec) = pick else {
                listed.push(None);
                continue;
            };
            let pick = self
                .pick(entry, spec, source, &listed)
                .map_err(|error| error.key(format!("columns.{entry}")))?;
            listed.push(Some(pick));
        }
        let is_named =
            |index: &usize| listed.iter().flatten().any(|pick| pick.supply == Supply::Source(*index));
        let rest: Vec<usize> = (0..source.passing).filter(|index| !is_named(index)).collect();
        let mut picks = Vec::new();
        if listed.is_empty() && !link.reading.propagate {
            listed.push(None);
        }
        for pick in &listed {
            match pick {
                Some(pick) => picks.push(pick.clone()),
                None => picks.extend(rest.iter().map(|&index| source.plain(index))),
            }
        }
        if link.reading.propagate && listed.iter().all(Option::is_some) {
            picks.extend(rest.iter().filter_map(|&index| propagated(source, index)));
        }
        let mut names = HashSet::new();
        match picks.iter().find(|pick| !names.insert(name_key(&pick.column.name))) {
            None => Ok(picks),
            Some(pick) => {
                Err(Error::invalid(format!("two columns would be called {}", quoted(&pick.column.name)))
                    .hint("give the listed one another name")
                    .key("columns"))
            }
        }
    }

    fn pick(
        &mut self,
        entry: usize,
        spec: &ColumnSpec,
        source: &Available,
        earlier: &[Option<Pick>],
    ) -> Result<Pick> {
        let described = spec.take.clone().or(spec.cell.clone()).unwrap_or_default();
        let fact = |take: Take, kind: Kind| (Supply::Fact(take), Column::new(&described, kind));
        let read = source.columns.iter().position(|column| column.take == Some(entry));
        let (supply, column) = match (&spec.lookup, spec.taken()?, read, &spec.column) {
            (Some(name), .., Some(column)) => self.join(name, spec, column, source, earlier)?,
            (.., Some(index), _) => {
                (Supply::Source(index), Column { name: described.clone(), ..source.columns[index].clone() })
            }
            // An empty source still gets its header.
            _ if source.columns.is_empty() => {
                (Supply::Source(usize::MAX), Column::new(&described, Kind::Empty))
            }
            _ if spec.is_read_from_workbook() => {
                spec.column.iter().try_for_each(|column| resolve(source.columns, column).map(drop))?;
                let error = Error::invalid(format!("{described} needs a workbook as the source"));
                return Err(error.hint(
                    "other sources give file.name, file.path, file.size, file.modified and row.number",
                ));
            }
            (_, Take::Cell(_), _, Some(column)) => {
                let index = resolve(source.columns, column)?;
                (Supply::Source(index), source.columns[index].clone())
            }
            (_, Take::Cell(_), _, None) => {
                return Err(Error::invalid("this entry names no column").hint("add column or name"));
            }
            (_, take @ (Take::FileSize | Take::RowNumber), ..) => fact(take, Kind::Integer),
            (_, take @ Take::FileModified, ..) => fact(take, Kind::DateTime),
            (_, take, ..) => fact(take, Kind::Text),
        };
        let declared = spec.kind.map(Kind::from);
        let column = Column {
            name: spec.name.clone().unwrap_or(column.name),
            kind: declared.unwrap_or(column.kind),
            format: spec.format.clone().or(column.format),
            has_currency: column.has_currency && declared.is_none(),
            width: spec.width,
            ..Column::default()
        };
        Ok(Pick::new(supply, declared, column))
    }

    fn join(
        &mut self,
        name: &str,
        spec: &ColumnSpec,
        column: &ColumnRef,
        source: &Available,
        earlier: &[Option<Pick>],
    ) -> Result<(Supply, Column)> {
        let table = source
            .lookups
            .get(name)
            .ok_or_else(|| Error::invalid(format!("{} is not a lookup table", quoted(name))))?;
        let column = resolve(&table.columns, column)?;
        let on = spec.on.as_deref().unwrap_or_default();
        let on = match position_of(source.columns, on) {
            Ok(index) => source.plain(index),
            Err(_) if source.columns.is_empty() => {
                return Ok((Supply::Source(usize::MAX), table.columns[column].clone()));
            }
            Err(_) => source.named(&Vec::from_iter(earlier.iter().flatten().cloned()), on)?,
        };
        let join = self
            .joins
            .iter()
            .position(|join| join.name == name && join.on.supply == on.supply)
            .unwrap_or_else(|| {
                self.joins.push(Join { name: name.to_owned(), table: Arc::clone(table), on });
                self.joins.len() - 1
            });
        Ok((Supply::Joined { join, column }, table.columns[column].clone()))
    }
}

/// Sees to it that no currency is lost on the way to an output in `format`, if there is one.
fn guard_currencies(picks: &mut [Pick], format: Option<OutputFormat>) {
    for pick in picks.iter_mut().filter(|pick| pick.column.has_currency && format.is_some()) {
        if pick.column.format.is_none() {
            (pick.declared, pick.column.kind, pick.currency) =
                (Some(Kind::Text), Kind::Text, Currency::AsTyped);
        } else if format != Some(OutputFormat::Xlsx) {
            pick.currency = Currency::Only { first: OnceLock::new(), is_counted: true };
        }
    }
    let is_number = |pick: &Pick| pick.declared.is_some_and(Kind::is_numeric);
    for index in 0..picks.len() {
        let is_its_text =
            |other: &Pick| other.supply == picks[index].supply && other.column.kind == Kind::Text;
        if is_number(&picks[index]) && !picks.iter().any(is_its_text) {
            picks[index].currency = Currency::Only { first: OnceLock::new(), is_counted: false };
        }
    }
}

/// A column as runtime column propagation adds it, if it is in the first range of the first file.
fn propagated(source: &Available, index: usize) -> Option<Pick> {
    let has_letters = source.columns.iter().any(|column| column.letter.is_some());
    let letter = if has_letters { source.columns[index].letter? } else { index as u32 };
    let column = Column::new(format!("Column_{}", column_letters(letter)), Kind::Text);
    Some(Pick::new(Supply::Source(index), Some(Kind::Text), column))
}
