//! The metadata columns that only a workbook can supply.

use std::collections::HashMap;

use super::Workbook;
use super::cursor::{Cursor, Follow};
use super::formats::{Comments, Hyperlink, Value, boolean};
use crate::diagnostic::{Code, Result, Warning};
use crate::job::{CellPart, ColumnPick, ColumnRef, Reading, Take};
use crate::range::CellRef;
use crate::table::{Cell, Column, Kind, name_key};
use crate::text::{did_you_mean, quoted};

/// An entry of `columns` that the workbook supplies.
pub struct Wanted {
    pub entry: usize,
    take: Take,
    column: Option<ColumnRef>,
    cell: Option<(Option<String>, CellRef)>,
}

/// Where a metadata column's values come from, on one sheet.
pub enum Supply {
    /// The same on every row.
    Constant(Value),
    RowHidden,
    /// Something of the row's cell this far from the left of its block.
    OfCell(CellPart, u32),
}

/// The link's entries that the workbook supplies.
pub fn wanted(link: &Reading) -> Result<Vec<Wanted>> {
    let specs = link.columns.iter().cloned().enumerate().filter_map(|(entry, pick)| match pick {
        ColumnPick::One(spec) if spec.is_read_from_workbook() => Some((entry, spec)),
        _ => None,
    });
    specs
        .map(|(entry, spec)| {
            Ok(Wanted { entry, take: spec.taken()?, cell: spec.fixed_cell()?, column: spec.column })
        })
        .collect()
}

impl Wanted {
    pub fn follows_formulas(&self) -> bool {
        self.take == Take::Cell(CellPart::Formula) && self.cell.is_none()
    }

    /// Whether the column that it follows, if any, is among `columns`.
    pub fn fits(&self, columns: &[Column]) -> bool {
        self.cell.is_some() || !matches!(self.take, Take::Cell(_)) || self.position(columns).is_some()
    }

    fn position(&self, columns: &[Column]) -> Option<usize> {
        match self.column.as_ref()? {
            ColumnRef::Position(position) => position.checked_sub(1).filter(|&index| index < columns.len()),
            ColumnRef::Name(name) => {
                columns.iter().position(|column| name_key(&column.name) == name_key(name))
            }
        }
    }

    /// Its column in a source.
    pub fn as_column(&self, supply: &Supply) -> Column {
        let kind = match supply {
            Supply::Constant(value) => value.cell().kind,
            Supply::RowHidden => Kind::Boolean,
            Supply::OfCell(..) => Kind::Text,
        };
        Column { take: Some(self.entry), ..Column::new(format!("{} ({})", self.take, self.entry + 1), kind) }
    }
}

/// A sheet's comments and hyperlinks, as far as they are wanted.
#[derive(Default)]
pub struct Notes {
    comments: Comments,
    /// Most hyperlinks are on one cell; the others are searched.
    links: HashMap<CellRef, (Hyperlink, String)>,
    wide_links: Vec<(Hyperlink, String)>,
}

impl Notes {
    fn read(
        workbook: &Workbook,
        sheet: usize,
        parts: impl Iterator<Item = CellPart> + Clone,
    ) -> Result<Self> {
        use CellPart::*;
        let mut notes = Notes::default();
        if parts.clone().any(|part| matches!(part, Comment | CommentAuthor)) {
            notes.comments = workbook.book().comments(sheet)?;
        }
        if parts.clone().any(|part| matches!(part, LinkType | LinkAddress | LinkLabel)) {
            for link in &workbook.extras(sheet)?.links {
                match (link.clone(), link.address()) {
                    single if link.area.first == link.area.last => {
                        drop(notes.links.insert(link.area.first, single))
                    }
                    wide => notes.wide_links.push(wide),
                }
            }
        }
        Ok(notes)
    }

    /// One part of a cell that the cursor is at.
    pub fn part<'a>(&'a self, part: CellPart, at: CellRef, cursor: &'a Cursor) -> Cell<'a> {
        let link = || {
            self.links.get(&at).or_else(|| self.wide_links.iter().rfind(|(link, _)| link.area.contains(at)))
        };
        let text = match part {
            CellPart::Value => return cursor.value(at),
            CellPart::Formula => cursor.formula(at),
            CellPart::Comment => self.comments.get(&at).map(|comment| comment.text.as_str()),
            CellPart::CommentAuthor => self.comments.get(&at).map(|comment| comment.author.as_str()),
            CellPart::LinkType => link().map(|(link, _)| link.kind()),
            CellPart::LinkAddress => link().map(|(_, address)| address.as_str()),
            // Excel stores a label only now and then; what people see is the cell.
            CellPart::LinkLabel => link()
                .map(|(link, _)| if link.label.is_empty() { cursor.value(at).text } else { &link.label }),
        };
        text.filter(|text| !text.is_empty()).map_or(Cell::EMPTY, |text| Cell::new(Kind::Text, text))
    }
}

/// The metadata columns of one table.
pub struct Supplies {
    pub supplies: Vec<Supply>,
    pub notes: Notes,
    pub warnings: Vec<Warning>,
    sheet_is_hidden: bool,
}

impl Supplies {
    /// `columns` and `offsets` are those of the table on `sheet`.
    pub fn new(
        workbook: &Workbook,
        sheet: usize,
        wanted: &[Wanted],
        table: (&[Column], &[u32]),
        follow: &Follow,
    ) -> Result<Self> {
        let mut constants = Constants {
            workbook,
            sheet,
            wanted,
            follow,
            properties: None,
            visited: None,
            warnings: Vec::new(),
        };
        let supply = |one: &Wanted| {
            Ok(match (&one.take, &one.cell) {
                (Take::RowHidden, _) => Supply::RowHidden,
                (Take::Cell(part), None) => match one.position(table.0) {
                    Some(index) => Supply::OfCell(*part, table.1[index]),
                    None => Supply::Constant(Value::default()),
                },
                _ => Supply::Constant(constants.value(one)?),
            })
        };
        let supplies: Vec<Supply> = wanted.iter().map(supply).collect::<Result<_>>()?;
        let parts = supplies
            .iter()
            .filter_map(|supply| if let Supply::OfCell(part, _) = supply { Some(*part) } else { None });
        let notes = Notes::read(workbook, sheet, parts)?;
        Ok(Supplies {
            supplies,
            notes,
            warnings: constants.warnings,
            sheet_is_hidden: workbook.sheets()[sheet].hidden,
        })
    }

    /// The metadata cells of a row whose block starts at `left`.
    pub fn cells<'a>(&'a self, row: u32, left: u32, cursor: &'a Cursor) -> impl Iterator<Item = Cell<'a>> {
        self.supplies.iter().map(move |supply| match supply {
            Supply::Constant(value) => value.cell(),
            Supply::RowHidden => boolean(self.sheet_is_hidden || cursor.hidden_rows().contains(row)),
            Supply::OfCell(part, offset) => self.notes.part(*part, CellRef::new(row, left + offset), cursor),
        })
    }
}

/// Looks up the values that are the same on every row, reading each part once.
struct Constants<'a> {
    workbook: &'a Workbook,
    sheet: usize,
    wanted: &'a [Wanted],
    follow: &'a Follow,
    properties: Option<super::Properties>,
    /// The sheet that fixed cells were last read on.
    visited: Option<(usize, Cursor, Notes)>,
    warnings: Vec<Warning>,
}

impl Constants<'_> {
    fn value(&mut self, wanted: &Wanted) -> Result<Value> {
        Ok(match (&wanted.take, &wanted.cell) {
            (Take::Document(property), _) => {
                self.properties()?.built_in.get(property).cloned().unwrap_or_default()
            }
            (Take::Custom(name), _) => self.custom(name)?,
            (Take::PageHeader(side), _) => {
                Value::text(&self.workbook.extras(self.sheet)?.header[*side as usize])
            }
            (Take::PageFooter(side), _) => {
                Value::text(&self.workbook.extras(self.sheet)?.footer[*side as usize])
            }
            (Take::Cell(part), Some((sheet, at))) => {
                let sheet = sheet.as_ref().map_or(Ok(self.sheet), |name| self.workbook.sheet_named(name));
                self.of_cell(
                    *part,
                    sheet.map_err(|error| error.key(format!("columns.{}.cell", wanted.entry)))?,
                    *at,
                )?
            }
            _ => Value::default(),
        })
    }

    fn properties(&mut self) -> Result<&super::Properties> {
        let properties = self.properties.take().map_or_else(|| self.workbook.properties(), Ok)?;
        Ok(self.properties.insert(properties))
    }

    fn custom(&mut self, name: &str) -> Result<Value> {
        let custom = &self.properties()?.custom;
        if let Some((_, value)) = custom.iter().find(|(known, _)| name_key(known) == name_key(name)) {
            return Ok(value.clone());
        }
        let hint = did_you_mean(name, &custom.iter().map(|(name, _)| name).collect::<Vec<_>>());
        let message = format!("there is no custom property {}, so its column is empty; {hint}", quoted(name));
        self.warnings.push(Warning::new(Code::NoProperty, message));
        Ok(Value::default())
    }

    fn of_cell(&mut self, part: CellPart, sheet: usize, at: CellRef) -> Result<Value> {
        let (_, cursor, notes) = match &mut self.visited {
            Some(visited) if visited.0 == sheet => visited,
            visited => {
                let fixed = self.wanted.iter().filter(|wanted| wanted.cell.is_some());
                let parts = fixed
                    .filter_map(|wanted| if let Take::Cell(part) = wanted.take { Some(part) } else { None });
                let follow = Follow {
                    formulas: parts.clone().any(|part| part == CellPart::Formula),
                    ..self.follow.clone()
                };
                visited.insert((
                    sheet,
                    Cursor::open(self.workbook, sheet, follow)?,
                    Notes::read(self.workbook, sheet, parts)?,
                ))
            }
        };
        cursor.seek(at.row)?;
        let value = notes.part(part, at, cursor);
        let is_stored = cursor
            .line()
            .is_some_and(|line| line.row == at.row && line.columns().any(|column| column == at.column));
        match value.kind {
            Kind::Empty if part == CellPart::Value && is_stored => {
                self.warnings.push(Warning::new(
                    Code::NoResult,
                    format!("{at} is a formula with no saved result, and so is empty"),
                ));
            }
            Kind::Error => self
                .warnings
                .push(Warning::new(Code::ErrorCell, format!("{at} holds the error {}", value.text))),
            _ => {}
        }
        Ok(value.into())
    }
}
