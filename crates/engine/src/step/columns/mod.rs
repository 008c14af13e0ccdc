//! `columns`: picks, orders, renames and types columns, and adds facts and looked-up values.
//!
//! This file settles what each entry of the list means, as a [`Pick`]; [`apply`] makes the rows.

mod apply;

use std::collections::HashSet;
use std::sync::Arc;

use self::apply::Picker;
use super::currency::OneCurrency;
use super::{Context, Lookup, Pipeline, position_of, unknown_column};
use crate::diagnostic::{Error, Result};
use crate::job::{ColumnPick, ColumnRef, ColumnSpec, Take};
use crate::table::{Column, Kind, column_letters, name_key};
use crate::text::{counted, quoted};

/// Which columns to give.
#[derive(Default)]
pub struct Selection<'a> {
    /// The list; an empty one means all columns.
    pub entries: &'a [ColumnPick],
    /// The job key that holds the list.
    pub key: &'a str,
    /// How many columns, from the first, pass through when they are not named.
    pub passing: usize,
    /// Whether those come as text, under their letters.
    pub propagate: bool,
    /// Columns to put after all others if the list leaves them out, since rows are routed by them.
    pub needed: Vec<&'a str>,
    /// Whether amounts in several currencies stay numbers, since another link will see to them.
    pub keeps_amounts: bool,
    /// Whether a file's time goes without its zone, so that Excel can sort and filter it as a date.
    pub drops_zone: bool,
}

/// Where a column's values come from.
#[derive(Clone, PartialEq)]
enum ValueSource {
    /// This column of the input.
    Input(usize),
    /// Nowhere: the source lacks the column.
    Nothing,
    /// A fact about the row's file, sheet or number.
    Fact(Take),
    /// A column of the row that the lookup with this index finds.
    LookedUp { lookup: usize, column: usize },
}

/// One column to give.
#[derive(Clone)]
struct Pick {
    supply: ValueSource,
    declared: Option<Kind>,
    column: Column,
    /// Whether it is text only because it has several currencies.
    has_currencies: bool,
}

/// A table, and the value that its rows are looked up by.
struct LookupBy {
    name: String,
    table: Arc<Lookup>,
    on: Pick,
}

/// Adds the step, and says how many of its columns are there for their own sake, and not as `needed`.
pub fn add(pipeline: &mut Pipeline, selection: &Selection) -> Result<usize> {
    let input = std::mem::take(&mut pipeline.columns);
    let mut resolver = Resolver { input: &input, context: &pipeline.context, lookups: Vec::new() };
    let mut picks = resolver.picks(selection)?;
    let listed = picks.len();
    for name in &selection.needed {
        if let Ok(index) = position_of(&input, name)
            && !picks.iter().any(|pick| pick.is_named(name))
        {
            picks.push(resolver.plain(index));
        }
    }
    for pick in &mut picks {
        if pick.column.has_currency && pick.column.format.is_none() && !selection.keeps_amounts {
            pick.keep_currencies();
        }
    }
    let lookups = resolver.lookups;
    pipeline.columns = picks.iter().map(|pick| pick.column.clone()).collect();
    let is_bare_amount = |index: usize| {
        let is_its_text =
            |other: &Pick| other.supply == picks[index].supply && other.column.kind == Kind::Text;
        picks[index].declared.is_some_and(Kind::is_numeric) && !picks.iter().any(is_its_text)
    };
    let one_currency = OneCurrency::new(&pipeline.columns, is_bare_amount, false);
    let picker = Picker { input, picks, lookups, drops_zone: selection.drops_zone };
    if !picker.changes_nothing() {
        pipeline.add_row_step(picker);
    }
    if let Some(step) = one_currency {
        pipeline.add_step(step);
    }
    Ok(listed)
}

impl Pick {
    fn new(supply: ValueSource, declared: Option<Kind>, column: Column) -> Pick {
        Pick { supply, declared, column, has_currencies: false }
    }

    fn is_named(&self, name: &str) -> bool {
        name_key(&self.column.name) == name_key(name)
    }

    /// No number format shows several currencies, so the amounts stay as they were typed.
    fn keep_currencies(&mut self) {
        self.declared = Some(Kind::Text);
        self.column.kind = Kind::Text;
        self.column.has_currency = false;
        self.has_currencies = true;
    }
}

fn find(columns: &[Column], reference: &ColumnRef) -> Result<usize> {
    let count = columns.iter().take_while(|column| column.take.is_none()).count();
    match *reference {
        ColumnRef::Name(ref name) => position_of(columns, name),
        ColumnRef::Position(position) if (1..=count).contains(&position) => Ok(position - 1),
        ColumnRef::Position(position) => Err(Error::invalid(format!("there is no column {position}"))
            .hint(format!("positions count from 1, and there are {}", counted(count as u64, "column")))),
    }
}

struct Resolver<'a> {
    input: &'a [Column],
    context: &'a Context,
    lookups: Vec<LookupBy>,
}

impl Resolver<'_> {
    fn plain(&self, index: usize) -> Pick {
        Pick::new(ValueSource::Input(index), None, self.input[index].clone())
    }

    fn picks(&mut self, selection: &Selection) -> Result<Vec<Pick>> {
        // Lookups come second, so that each can go by any other listed column.
        let mut listed: Vec<Option<Pick>> = vec![None; selection.entries.len()];
        for lookups in [false, true] {
            for (entry, pick) in selection.entries.iter().enumerate() {
                if let ColumnPick::One(spec) = pick
                    && spec.lookup.is_some() == lookups
                {
                    let pick = self.pick(entry, spec, &listed);
                    listed[entry] =
                        Some(pick.map_err(|error| error.key(format!("{}.{entry}", selection.key)))?);
                }
            }
        }
        let is_named =
            |index: &usize| listed.iter().flatten().any(|pick| pick.supply == ValueSource::Input(*index));
        let rest: Vec<usize> = (0..selection.passing).filter(|index| !is_named(index)).collect();
        if listed.is_empty() && !selection.propagate {
            listed.push(None);
        }
        let mut picks = Vec::new();
        for pick in &listed {
            match pick {
                Some(pick) => picks.push(pick.clone()),
                None => picks.extend(rest.iter().map(|&index| self.plain(index))),
            }
        }
        if selection.propagate && listed.iter().all(Option::is_some) {
            picks.extend(rest.iter().filter_map(|&index| self.propagated(index)));
        }
        let mut names = HashSet::new();
        match picks.iter().find(|pick| !names.insert(name_key(&pick.column.name))) {
            None => Ok(picks),
            Some(pick) => {
                Err(Error::invalid(format!("two columns would be called {}", quoted(&pick.column.name)))
                    .hint("give the listed one another name")
                    .key(selection.key))
            }
        }
    }

    fn pick(&mut self, entry: usize, spec: &ColumnSpec, listed: &[Option<Pick>]) -> Result<Pick> {
        let (supply, column) = match (&spec.lookup, &spec.column) {
            (Some(table), Some(column)) => self.look_up(table, column, spec, listed)?,
            _ => self.read(entry, spec)?,
        };
        let declared = spec.kind.map(Kind::from);
        // `cell.value` is the stored number, also where formats show several currencies.
        let wants_bare_amounts = spec.take.is_some() && column.format.is_none();
        let column = Column {
            name: spec.name.clone().unwrap_or(column.name),
            kind: declared.unwrap_or(column.kind),
            format: spec.format.clone().or(column.format),
            has_currency: column.has_currency && declared.is_none() && !wants_bare_amounts,
            width: spec.width.or(column.width),
            ..Column::default()
        };
        Ok(Pick::new(supply, declared, column))
    }

    /// What an entry that is no lookup takes from the input.
    fn read(&self, entry: usize, spec: &ColumnSpec) -> Result<(ValueSource, Column)> {
        let described = spec.take.clone().or(spec.cell.clone()).unwrap_or_default();
        let take = spec.taken()?;
        if let Some(index) = self.input.iter().position(|column| column.take == Some(entry)) {
            return Ok((ValueSource::Input(index), Column { name: described, ..self.input[index].clone() }));
        }
        let found = spec.column.as_ref().map(|column| find(self.input, column)).transpose();
        // An empty source still gets its header.
        if self.input.is_empty() || spec.optional && found.is_err() {
            let name = if let Some(ColumnRef::Name(name)) = &spec.column { name } else { &described };
            return Ok((ValueSource::Nothing, Column::new(name, Kind::Empty)));
        }
        if spec.is_read_from_workbook() {
            found?;
            let hint = "other sources give file.name, file.path, file.size, file.modified and row.number";
            return Err(Error::invalid(format!("{described} needs a workbook as the source")).hint(hint));
        }
        let kind = match take {
            Take::Cell(_) => {
                let unnamed = || Error::invalid("this entry names no column").hint("add column or name");
                let index = found?.ok_or_else(unnamed)?;
                return Ok((ValueSource::Input(index), self.input[index].clone()));
            }
            Take::FileSize | Take::RowNumber => Kind::Integer,
            Take::FileModified => Kind::DateTime,
            _ => Kind::Text,
        };
        Ok((ValueSource::Fact(take), Column::new(described, kind)))
    }

    fn look_up(
        &mut self,
        name: &str,
        column: &ColumnRef,
        spec: &ColumnSpec,
        listed: &[Option<Pick>],
    ) -> Result<(ValueSource, Column)> {
        let table = self.context.tables.values().find(|table| table.name == name);
        let table = table.and_then(|table| table.lookup.as_ref());
        let table = table.ok_or_else(|| Error::invalid(format!("{} is not a lookup table", quoted(name))))?;
        let column = find(&table.columns, column)?;
        if self.input.is_empty() {
            return Ok((ValueSource::Nothing, table.columns[column].clone()));
        }
        let on = self.named(listed, spec.on.as_deref().unwrap_or_default())?;
        let is_same = |other: &LookupBy| {
            other.name == name && other.on.supply == on.supply && other.on.declared == on.declared
        };
        let lookup = self.lookups.iter().position(is_same).unwrap_or(self.lookups.len());
        if lookup == self.lookups.len() {
            self.lookups.push(LookupBy { name: name.to_owned(), table: Arc::clone(table), on });
        }
        Ok((ValueSource::LookedUp { lookup, column }, table.columns[column].clone()))
    }

    /// The column that a key names: a listed one, or else one of the input's.
    fn named(&self, listed: &[Option<Pick>], name: &str) -> Result<Pick> {
        if let Some(pick) = listed.iter().flatten().find(|pick| pick.is_named(name)) {
            return Ok(pick.clone());
        }
        let known = listed.iter().flatten().map(|pick| &pick.column).chain(self.input);
        let index = position_of(self.input, name).map_err(|_| unknown_column(name, known))?;
        Ok(self.plain(index))
    }

    /// A column as runtime column propagation adds it, if it is in the first range of the first file.
    fn propagated(&self, index: usize) -> Option<Pick> {
        let has_letters = self.input.iter().any(|column| column.letter.is_some());
        let letter = if has_letters { self.input[index].letter? } else { index as u32 };
        let column = Column::new(format!("Column_{}", column_letters(letter)), Kind::Text);
        Some(Pick::new(ValueSource::Input(index), Some(Kind::Text), column))
    }
}
