//! The metadata columns that only a workbook can supply.

use std::collections::HashMap;

use super::Workbook;
use super::cursor::{Cursor, Follow};
use super::formats::{Comments, Hyperlink, Value, boolean};
use super::labelled::{beside, ends_in_colon};
use crate::diagnostic::{Code, Error, Result, Warning};
use crate::job::{CellPart, ColumnPick, ColumnRef, ColumnSpec, LabelSide, Reading, Take};
use crate::range::{Area, CellRef};
use crate::source::CellWarningKind;
use crate::source::labels::says;
use crate::table::{Cell, Column, Kind, name_key};
use crate::text::{did_you_mean, quoted};

/// An entry of `columns` that the workbook supplies.
pub struct Wanted {
    pub entry: usize,
    take: Take,
    column: Option<ColumnRef>,
    cell: Option<(Option<String>, CellRef)>,
    label: Option<(String, LabelSide)>,
    is_optional: bool,
    /// Whether it wants a code's number: it says `cell.value`, or declares a type of number.
    is_stored: bool,
}

/// Where a metadata column's values come from, on one sheet.
pub enum TakeSource {
    /// The same on every row, with the number format that it has.
    Constant(Value, Option<String>),
    RowHidden,
    /// Something of the row's cell this far from the left of its block.
    OfCell(CellPart, u32),
}

/// The link's entries that the workbook supplies.
pub fn wanted(link: &Reading) -> Result<Vec<Wanted>> {
    let mut wanted = Vec::new();
    for (entry, pick) in link.columns.iter().enumerate() {
        let ColumnPick::One(spec) = pick else { continue };
        if spec.is_read_from_workbook() {
            wanted.push(Wanted::of(entry, spec)?);
        }
    }
    Ok(wanted)
}

/// The entries that want the stored numbers of a column that may hold codes. The first list has
/// those that the column itself can give, and the second those whose column is also listed as it is.
pub fn of_stored_numbers(link: &Reading, columns: &[Column]) -> Result<(Vec<Wanted>, Vec<Wanted>)> {
    let (mut stored, mut declared, mut shown) = (Vec::new(), Vec::new(), Vec::new());
    for (entry, pick) in link.columns.iter().enumerate() {
        let ColumnPick::One(spec) = pick else { continue };
        let one = Wanted::of(entry, spec)?;
        if one.take == Take::Cell(CellPart::Value) && !one.is_fixed() && spec.lookup.is_none() {
            match (one.is_stored, &spec.take) {
                (false, _) => shown.extend(one.position(columns)),
                (true, Some(_)) => stored.push(one),
                (true, None) => declared.push(one),
            }
        }
    }
    let is_alone = |one: &Wanted| one.position(columns).is_none_or(|at| !shown.contains(&at));
    let (mut alone, apart): (Vec<_>, Vec<_>) = stored.into_iter().partition(is_alone);
    alone.extend(declared.into_iter().filter(is_alone));
    Ok((alone, apart))
}

impl Wanted {
    fn of(entry: usize, spec: &ColumnSpec) -> Result<Wanted> {
        Ok(Wanted {
            entry,
            take: spec.taken()?,
            column: spec.column.clone(),
            cell: spec.fixed_cell()?,
            label: spec.label.clone().map(|label| (label, spec.side)),
            is_optional: spec.optional,
            is_stored: spec.take.is_some() || spec.kind.is_some_and(|kind| Kind::from(kind).is_numeric()),
        })
    }

    fn is_fixed(&self) -> bool {
        self.cell.is_some() || self.label.is_some()
    }

    pub fn label(&self) -> Option<&str> {
        self.label.as_ref().map(|(label, _)| label.as_str())
    }

    /// The sheet and the address of its `cell`, for the rows of `own_sheet`.
    pub fn fixed_cell(&self, workbook: &Workbook, own_sheet: usize) -> Result<Option<(usize, CellRef)>> {
        let Some((sheet, at)) = &self.cell else { return Ok(None) };
        let sheet = sheet.as_ref().map_or(Ok(own_sheet), |name| workbook.sheet_named(name));
        Ok(Some((sheet.map_err(|error| error.key(format!("columns.{}.cell", self.entry)))?, *at)))
    }

    pub fn follows_formulas(&self) -> bool {
        self.take == Take::Cell(CellPart::Formula) && !self.is_fixed()
    }

    /// Whether the column that it follows, if any, is among `columns`.
    pub fn fits(&self, columns: &[Column]) -> bool {
        self.is_fixed() || !matches!(self.take, Take::Cell(_)) || self.position(columns).is_some()
    }

    /// The place among `columns` of the one that it follows.
    pub fn position(&self, columns: &[Column]) -> Option<usize> {
        match self.column.as_ref()? {
            ColumnRef::Position(position) => position.checked_sub(1).filter(|&index| index < columns.len()),
            ColumnRef::Name(name) => {
                columns.iter().position(|column| name_key(&column.name) == name_key(name))
            }
        }
    }

    /// Its column in a source.
    pub fn as_column(&self, supply: &TakeSource) -> Column {
        let (kind, format) = match supply {
            TakeSource::Constant(value, format) => (value.cell().kind, format.clone()),
            TakeSource::RowHidden => (Kind::Boolean, None),
            TakeSource::OfCell(CellPart::Value | CellPart::Indent, _) => (Kind::Integer, None),
            TakeSource::OfCell(..) => (Kind::Text, None),
        };
        let name = format!("{} ({})", self.take, self.entry + 1);
        Column { take: Some(self.entry), format, ..Column::new(name, kind) }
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
    pub fn part<'a>(
        &'a self,
        part: CellPart,
        at: CellRef,
        cursor: &'a Cursor,
        scratch: &'a mut String,
    ) -> Cell<'a> {
        let look = || cursor.styles().look(cursor.style(at));
        let link = || {
            self.links.get(&at).or_else(|| self.wide_links.iter().rfind(|(link, _)| link.area.contains(at)))
        };
        let text = match part {
            CellPart::Value => return cursor.stored(at),
            CellPart::Text => {
                *scratch = cursor.shown(at);
                Some(scratch.as_str())
            }
            CellPart::Fill => {
                *scratch = look().fill.map(|colour| format!("#{colour:06X}")).unwrap_or_default();
                Some(scratch.as_str())
            }
            CellPart::Indent => {
                *scratch = look().indent.to_string();
                return Cell::new(Kind::Integer, scratch);
            }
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
    pub supplies: Vec<TakeSource>,
    pub notes: Notes,
    pub warnings: Vec<Warning>,
    sheet_is_hidden: bool,
}

/// The sheet that metadata is read for.
pub struct Context<'a> {
    pub workbook: &'a Workbook,
    pub sheet: usize,
    /// The cells that labels are looked for in; none for the whole sheet.
    pub areas: &'a [Area],
    pub follow: &'a Follow,
    pub is_glance: bool,
}

impl Supplies {
    /// `table` has the columns of the table on the sheet, and their offsets.
    pub fn new(context: &Context, wanted: &[Wanted], table: (&[Column], &[u32])) -> Result<Self> {
        let Context { workbook, sheet, .. } = *context;
        let mut constants = Constants {
            context,
            wanted,
            labelled: labelled_cells(context, wanted)?,
            properties: None,
            visited: None,
            warnings: Vec::new(),
        };
        let supply = |one: &Wanted| {
            Ok(match &one.take {
                Take::RowHidden => TakeSource::RowHidden,
                Take::Cell(part) if one.is_fixed() => constants.of_fixed_cell(one, *part)?,
                Take::Cell(part) => match one.position(table.0) {
                    Some(index) => TakeSource::OfCell(*part, table.1[index]),
                    None => TakeSource::Constant(Value::default(), None),
                },
                _ => TakeSource::Constant(constants.value(&one.take)?, None),
            })
        };
        let supplies: Vec<TakeSource> = wanted.iter().map(supply).collect::<Result<_>>()?;
        let parts = supplies
            .iter()
            .filter_map(|supply| if let TakeSource::OfCell(part, _) = supply { Some(*part) } else { None });
        let notes = Notes::read(workbook, sheet, parts)?;
        Ok(Supplies {
            supplies,
            notes,
            warnings: constants.warnings,
            sheet_is_hidden: workbook.sheets()[sheet].hidden,
        })
    }

    /// One metadata cell of a row whose block starts at `left`.
    pub fn cell<'a>(
        &'a self,
        index: usize,
        row: u32,
        left: u32,
        cursor: &'a Cursor,
        scratch: &'a mut String,
    ) -> Cell<'a> {
        match &self.supplies[index] {
            TakeSource::Constant(value, _) => value.cell(),
            TakeSource::RowHidden => boolean(self.sheet_is_hidden || cursor.hidden_rows().contains(row)),
            TakeSource::OfCell(part, offset) => {
                self.notes.part(*part, CellRef::new(row, left + offset), cursor, scratch)
            }
        }
    }
}

/// The cell beside each label, by its entry. An optional label that is missing has none.
fn labelled_cells(context: &Context, wanted: &[Wanted]) -> Result<HashMap<usize, CellRef>> {
    let labels: Vec<&str> = wanted.iter().filter_map(Wanted::label).collect();
    let mut cells = HashMap::new();
    if labels.is_empty() {
        return Ok(cells);
    }
    let mut view = context.workbook.view(context.sheet, &context.follow.cancel)?;
    let places = view.find(&labels, context.areas, context.is_glance)?;
    let extras = context.workbook.extras(context.sheet)?;
    let with_labels = wanted.iter().filter_map(|one| Some((one, one.label.as_ref()?)));
    for ((one, (label, side)), places) in with_labels.zip(places) {
        let error = match places[..] {
            [at] => {
                cells.insert(one.entry, beside(at, *side, &extras.merges));
                continue;
            }
            [] if one.is_optional => continue,
            [] => Error::failed(format!("no cell has the label {}", quoted(label)))
                .hint("a label is a cell's whole text; if it may be missing, add optional = true"),
            [first, second, ..] => Error::failed(format!(
                "the label {} is there twice, in {first} and {second}",
                quoted(label)
            ))
            .hint(
                "use a label that is there once, or on a form set range to the part that has the right one",
            ),
        };
        return Err(error.key(format!("columns.{}.label", one.entry)));
    }
    Ok(cells)
}

/// Looks up the values that are the same on every row, reading each part once.
struct Constants<'a> {
    context: &'a Context<'a>,
    wanted: &'a [Wanted],
    labelled: HashMap<usize, CellRef>,
    properties: Option<super::Properties>,
    /// The sheet that fixed cells were last read on.
    visited: Option<(usize, Cursor, Notes)>,
    warnings: Vec<Warning>,
}

impl Constants<'_> {
    fn value(&mut self, take: &Take) -> Result<Value> {
        let Context { workbook, sheet, .. } = *self.context;
        Ok(match take {
            Take::Document(property) => {
                self.properties()?.built_in.get(property).cloned().unwrap_or_default()
            }
            Take::Custom(name) => self.custom(name)?,
            Take::PageHeader(side) => Value::text(&workbook.extras(sheet)?.header[*side as usize]),
            Take::PageFooter(side) => Value::text(&workbook.extras(sheet)?.footer[*side as usize]),
            _ => Value::default(),
        })
    }

    fn properties(&mut self) -> Result<&super::Properties> {
        let properties = self.properties.take().map_or_else(|| self.context.workbook.properties(), Ok)?;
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

    fn of_fixed_cell(&mut self, wanted: &Wanted, part: CellPart) -> Result<TakeSource> {
        let Context { workbook, sheet, .. } = *self.context;
        let by_label = self.labelled.get(&wanted.entry).map(|&at| (sheet, at));
        let Some((sheet, at)) = wanted.fixed_cell(workbook, sheet)?.or(by_label) else {
            return Ok(TakeSource::Constant(Value::default(), None));
        };
        let (_, cursor, notes) = match &mut self.visited {
            Some(visited) if visited.0 == sheet => visited,
            visited => {
                let fixed = self.wanted.iter().filter(|wanted| wanted.is_fixed());
                let parts = fixed
                    .filter_map(|wanted| if let Take::Cell(part) = wanted.take { Some(part) } else { None });
                let formulas = parts.clone().any(|part| part == CellPart::Formula);
                let follow = Follow { formulas, ..self.context.follow.clone() };
                visited.insert((
                    sheet,
                    Cursor::open(workbook, sheet, follow)?,
                    Notes::read(workbook, sheet, parts)?,
                ))
            }
        };
        cursor.seek(at.row)?;
        let text = cursor.value(at).text;
        let is_next_label = ends_in_colon(text)
            || self.wanted.iter().filter_map(Wanted::label).any(|label| says(text, label));
        if by_label.is_some() && is_next_label {
            return Ok(TakeSource::Constant(Value::default(), None));
        }
        let mut scratch = String::new();
        let value = match part {
            CellPart::Value if !wanted.is_stored => cursor.value(at),
            part => notes.part(part, at, cursor, &mut scratch),
        };
        let line = cursor
            .line()
            .filter(|line| line.row == at.row && line.columns().any(|column| column == at.column));
        let concern =
            line.filter(|_| part == CellPart::Value).and_then(|line| line.concern(at.column, value));
        let remark = match concern {
            Some(CellWarningKind::NoResult) => {
                Some((Code::NoResult, "is a formula with no saved result, and so is empty".to_owned()))
            }
            Some(CellWarningKind::ErrorCell) => {
                Some((Code::ErrorCell, format!("holds the error {}", value.text)))
            }
            Some(CellWarningKind::Picture) => {
                Some((Code::Picture, "holds a picture, and so is empty".to_owned()))
            }
            Some(_) => {
                Some((Code::Uncalculated, "is a formula whose saved result may be out of date".to_owned()))
            }
            None => None,
        };
        self.warnings.extend(remark.map(|(code, remark)| Warning::new(code, format!("{at} {remark}"))));
        let style = line
            .filter(|_| part == CellPart::Value && value.kind.is_numeric())
            .map(|line| line.style(at.column));
        let format = style.and_then(|style| cursor.styles().number_format(style));
        Ok(TakeSource::Constant(value.into(), format.map(str::to_owned)))
    }
}
