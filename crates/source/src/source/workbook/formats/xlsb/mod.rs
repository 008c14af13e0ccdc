//! `.xlsb` workbooks. Record numbers and layouts are those of MS-XLSB.

mod cells;
mod records;

use std::collections::HashMap;
use std::sync::Arc;

use super::binary::Fields;
use super::formula::{Dialect, ReferredBook, Scope};
use super::looks::{self, Look};
use super::office::Office;
use super::strings::{Run, Strings};
use super::styles::Styles;
use super::{Book, Cells, Comment, Comments, Extras, Hyperlink, Name, Properties, Sheet, Table, page};
use crate::diagnostic::Result;
use crate::ooxml::Package;
use crate::range::CellRef;
use records::Records;

pub struct Xlsb {
    office: Office,
    names: Vec<Name>,
    scope: Scope,
    styles: Arc<Styles>,
    strings: Arc<Strings>,
    is_uncalculated: bool,
}

impl Xlsb {
    pub fn open(package: Package, main: String, with_looks: bool) -> Result<Self> {
        let mut office = Office::new(package.clone(), &main)?;
        let (mut scope, mut labels, mut from_1904) =
            (Scope { dialect: Dialect::Xlsb, ..Scope::default() }, Vec::new(), false);
        let mut is_uncalculated = false;
        Records::each(&package, [main], |id, fields| {
            match id {
                // BrtWbProp
                153 => from_1904 = fields.u8()? & 0x01 != 0,
                // BrtCalcProp: calculate on opening, or not finished.
                157 => {
                    is_uncalculated =
                        fields.skip(24).and_then(Fields::u8).is_ok_and(|flags| flags & 0x11 != 0)
                }
                // BrtBundleSh
                156 => {
                    let (state, id, name) =
                        (fields.u32()?, fields.skip(4)?.wide_string()?, fields.wide_string()?);
                    office.add_sheet(name, state != 0, &id);
                }
                // BrtName
                39 => {
                    let sheet = usize::try_from(fields.skip(5)?.u32()?.cast_signed()).ok();
                    scope.names.push((fields.wide_string()?, sheet));
                    let length = fields.u32()?;
                    labels.push(fields.take(length as usize)?.to_vec());
                }
                _ => add_reference(id, fields, &office, &mut scope)?,
            }
            Ok(())
        })?;
        scope.sheets = office.sheet_names();
        let names =
            labels.iter().enumerate().map(|(index, tokens)| scope.defined_name(index, tokens)).collect();
        let styles = Arc::new(read_styles(&office, from_1904, with_looks)?);
        let records = office.part("sharedStrings").map(|part| Records::open(&package, part)).transpose()?;
        let runs = records
            .into_iter()
            .flat_map(|mut records| std::iter::from_fn(move || next_run(&mut records).transpose()));
        Ok(Xlsb { office, names, scope, styles, strings: Arc::new(Strings::new(runs)), is_uncalculated })
    }

    /// What formulas refer to, every sheet's tables included.
    fn scope_with_tables(&self) -> Result<Scope> {
        let mut scope = self.scope.clone();
        for sheet in (0..self.office.sheets.len()).filter(|&sheet| self.office.sheets[sheet].has_cells) {
            scope.tables.extend(self.numbered_tables(sheet)?);
        }
        Ok(scope)
    }

    fn numbered_tables(&self, sheet: usize) -> Result<Vec<(u32, Table)>> {
        let mut tables: Vec<(u32, Table)> = Vec::new();
        Records::each(&self.office.package, self.office.parts_of(sheet, "table")?, |id, fields| {
            match (id, tables.last_mut()) {
                // BrtBeginList
                (343, _) => {
                    let (area, number) = (fields.area(Fields::u32)?, fields.skip(4)?.u32()?);
                    let (header_rows, totals_rows) = (fields.u32()?, fields.u32()?);
                    let (_internal_name, name) = (fields.skip(32)?.wide_string()?, fields.wide_string()?);
                    tables.push((number, Table::new(name, area, header_rows, totals_rows)));
                }
                // BrtBeginListCol
                (347, Some((_, table))) => {
                    let (name, caption) = (fields.skip(24)?.wide_string()?, fields.wide_string()?);
                    table.columns.push(if caption.is_empty() { name } else { caption });
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(tables)
    }
}

/// Takes a record of the workbook part that says which workbooks and sheets formulas refer to.
fn add_reference(id: u32, fields: &mut Fields, office: &Office, scope: &mut Scope) -> Result<()> {
    match (id, scope.books.last_mut()) {
        // BrtSupBookSrc, whose part has BrtSupTabs and BrtSupNameStart
        (355, _) => {
            let (mut sheets, mut names) = (Vec::new(), Vec::new());
            Records::each(&office.package, office.part_by_id(&fields.wide_string()?), |id, fields| {
                match id {
                    359 => {
                        sheets = (0..fields.u32()?).map(|_| fields.wide_string()).collect::<Result<_>>()?
                    }
                    577 => names.push(fields.wide_string()?),
                    _ => {}
                }
                Ok(())
            })?;
            scope.books.push(ReferredBook::Other(sheets, names));
        }
        // BrtSupSelf, BrtSupSame
        (357 | 358, _) => scope.books.push(ReferredBook::This),
        // BrtSupAddin, BrtPlaceholderName
        (667, _) => scope.books.push(ReferredBook::AddIn(Vec::new())),
        (361, Some(book)) => book.add_name(fields.wide_string()?),
        // BrtExternSheet
        (362, _) => {
            for _ in 0..fields.u32()? {
                scope.spans.push((
                    fields.u32()? as usize,
                    fields.u32()?.cast_signed(),
                    fields.u32()?.cast_signed(),
                ));
            }
        }
        _ => {}
    }
    Ok(())
}

fn read_styles(office: &Office, from_1904: bool, with_looks: bool) -> Result<Styles> {
    let theme = if with_looks { looks::theme_colours(office)? } else { Vec::new() };
    let (mut formats, mut codes) = (Vec::new(), HashMap::new());
    let (mut fills, mut found, mut of_cells) = (Vec::new(), Vec::new(), false);
    Records::each(&office.package, office.part("styles"), |id, fields| {
        match id {
            // BrtFmt
            44 => drop(codes.insert(fields.u16()?, fields.wide_string()?)),
            // BrtFill
            45 if with_looks => {
                let has_pattern = fields.u32()? != 0;
                let [kind, index, low, high, red, green, blue, _] = fields.array()?;
                let colour = match kind >> 1 {
                    1 => looks::numbered(index.into(), &[]),
                    2 => Some(u32::from_be_bytes([0, red, green, blue])),
                    3 => theme.get(usize::from(index)).copied(),
                    _ => None,
                };
                let tint = f64::from(i16::from_le_bytes([low, high])) / f64::from(i16::MAX);
                fills.push(colour.filter(|_| has_pattern).map(|colour| looks::tinted(colour, tint)));
            }
            // BrtBeginCellXFs, BrtEndCellXFs
            617 | 618 => of_cells = id == 617,
            // BrtXF
            47 if of_cells => {
                formats.push(fields.skip(2)?.u16()?);
                if with_looks {
                    let fill = fills.get(usize::from(fields.skip(2)?.u16()?)).copied().flatten();
                    found.push(Look { fill, indent: fields.skip(3)?.u8()? });
                }
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(Styles::new(&formats, codes, from_1904).with_looks(found))
}

fn next_run(records: &mut Records) -> Result<Option<Run>> {
    let mut run: Option<Run> = None;
    while !run.as_ref().is_some_and(Run::is_full)
        && let Some((id, mut fields)) = records.next()?
    {
        // BrtSSTItem
        if id == 19 {
            run.get_or_insert_default().push(&fields.skip(1)?.wide_string()?);
        }
    }
    Ok(run)
}

impl Book for Xlsb {
    fn sheets(&self) -> &[Sheet] {
        &self.office.sheets
    }

    fn names(&self) -> &[Name] {
        &self.names
    }

    fn tables(&self, sheet: usize) -> Result<Vec<Table>> {
        Ok(self.numbered_tables(sheet)?.into_iter().map(|(_, table)| table).collect())
    }

    fn cells(&self, sheet: usize, formulas: bool) -> Result<Cells> {
        cells::read(self, sheet, formulas.then(|| self.scope_with_tables()).transpose()?)
    }

    fn extras(&self, sheet: usize) -> Result<Extras> {
        let (mut extras, mut in_custom_view) = (Extras::default(), false);
        Records::each(&self.office.package, [self.office.sheet_part(sheet)?], |id, fields| {
            match id {
                // BrtMergeCell
                176 => extras.merges.push(fields.area(Fields::u32)?),
                // BrtHLink
                494 => {
                    let (area, target, location) =
                        (fields.area(Fields::u32)?, fields.wide_string()?, fields.wide_string()?);
                    let (_tooltip, label) = (fields.wide_string()?, fields.wide_string()?);
                    extras.links.push(Hyperlink { area, target, location, label });
                }
                // BrtBeginUserShView, BrtEndUserShView
                423 | 424 => in_custom_view = id == 423,
                // BrtBeginHeaderFooter
                479 if !in_custom_view => {
                    extras.header = page::sections(&fields.skip(2)?.wide_string()?);
                    extras.footer = page::sections(&fields.wide_string()?);
                }
                _ => {}
            }
            Ok(())
        })?;
        self.office.resolve_links(sheet, &mut extras.links)?;
        Ok(extras)
    }

    fn comments(&self, sheet: usize) -> Result<Comments> {
        let (mut authors, mut notes, mut at) = (Vec::new(), Comments::new(), CellRef::default());
        Records::each(&self.office.package, self.office.parts_of(sheet, "comments")?, |id, fields| {
            match id {
                // BrtCommentAuthor
                632 => authors.push(fields.wide_string()?),
                // BrtBeginComment
                635 => {
                    let author = authors.get(fields.u32()? as usize).cloned().unwrap_or_default();
                    at = fields.area(Fields::u32)?.first;
                    notes.insert(at, Comment { author, text: String::new() });
                }
                // BrtCommentText
                637 => notes.entry(at).or_default().text = fields.skip(1)?.wide_string()?,
                _ => {}
            }
            Ok(())
        })?;
        self.office.with_threads(sheet, notes)
    }

    fn properties(&self) -> Result<Properties> {
        self.office.properties()
    }

    fn styles(&self) -> &Styles {
        &self.styles
    }
}
