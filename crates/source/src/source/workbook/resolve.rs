//! Turns a link's range expressions into sheets and areas of one workbook.

use indexmap::IndexMap;

use super::{Name, Table, Workbook, form};
use crate::diagnostic::{Code, Error, Result, Warning};
use crate::job::Hidden;
use crate::range::{Area, Block, Range, is_wildcard, quote_sheet, sheet_matches};
use crate::source::Request;
use crate::text::{counted, did_you_mean, listed, quoted};

/// What one expression reads on one sheet.
pub struct Pick {
    pub sheet: usize,
    /// Its blocks; none if the table is to be found.
    pub areas: Vec<Area>,
    /// The Excel table that it is.
    pub table: Option<Table>,
}

impl Pick {
    pub fn found_on(sheet: usize) -> Self {
        Pick { sheet, areas: Vec::new(), table: None }
    }
}

/// The link's picks in order, and a warning if a default left out sheets that hold something.
pub fn picks(workbook: &Workbook, request: &Request) -> Result<(Vec<Pick>, Option<Warning>)> {
    let resolver = Resolver { workbook, request };
    if request.link().range.is_empty() {
        return resolver.by_default();
    }
    let mut picks = Vec::new();
    for text in request.link().range.iter() {
        let found = Range::parse(text).and_then(|range| resolver.range(&range));
        picks.extend(found.map_err(|error| error.key("range"))?);
    }
    Ok((picks, None))
}

impl Workbook {
    /// The sheet with this name, whatever its case and outer spaces.
    pub fn sheet_named(&self, name: &str) -> Result<usize> {
        let sheets = self.sheets();
        let alike = self.sheets_called(name);
        match alike.iter().find(|&&sheet| sheets[sheet].name == name).or(alike.first()).copied() {
            Some(sheet) if sheets[sheet].has_cells => Ok(sheet),
            Some(_) => Err(self
                .unknown(format!("the sheet {} has no cells: it is a chart or a dialog", quoted(name)), "")),
            None => Err(self.unknown(format!("there is no sheet called {}", quoted(name)), name)),
        }
    }

    fn unknown(&self, message: String, name: &str) -> Error {
        let names: Vec<&str> = self.worksheets().map(|sheet| self.sheets()[sheet].name.as_str()).collect();
        Error::failed(message).hint(did_you_mean(name, &names))
    }

    /// How an expression spells a defined name: with its sheet, if only that one knows it.
    pub fn spelt(&self, name: &Name) -> String {
        name.scope.map_or_else(
            || name.name.clone(),
            |sheet| format!("{}!{}", quote_sheet(&self.sheets()[sheet].name), name.name),
        )
    }
}

struct Resolver<'a> {
    workbook: &'a Workbook,
    request: &'a Request,
}

impl Resolver<'_> {
    fn by_default(&self) -> Result<(Vec<Pick>, Option<Warning>)> {
        let (workbook, sheets) = (self.workbook, self.workbook.sheets());
        let mut filled: Vec<usize> = workbook.worksheets().filter(|&sheet| !self.is_skipped(sheet)).collect();
        let first =
            filled.first().copied().ok_or_else(|| Error::failed("the workbook has no sheet with cells"))?;
        if filled.len() > 1 {
            // A sheet that cannot be read counts as filled: it matters only if it is the one picked.
            filled.retain(|&sheet| {
                workbook.cursor(sheet, self.request).and_then(|mut cursor| cursor.load()) != Ok(None)
            });
        }
        let visible: Vec<usize> = filled.iter().copied().filter(|&sheet| !sheets[sheet].hidden).collect();
        let link = self.request.link();
        // A job that counts rows, or takes a form's cells, knows its sheet.
        let seeks =
            visible.len() > 1 && link.skip_rows.is_none() && link.header_rows() > 0 && !form::is_form(link);
        let with_a_table = if seeks { workbook.first_with_a_table(&visible, self.request) } else { None };
        let picked = with_a_table.or(visible.first().or(filled.first()).copied()).unwrap_or(first);
        let others: Vec<&str> = filled
            .iter()
            .filter(|&&sheet| sheet != picked)
            .map(|&sheet| sheets[sheet].name.as_str())
            .collect();
        let message = format!(
            "only the sheet {} is read, which leaves out {}: {}; set range to read others",
            sheets[picked].name,
            counted(others.len() as u64, "filled sheet"),
            listed(&others)
        );
        let warning =
            Warning::new(Code::SheetsLeftOut, message).at(workbook.place(None)).settled_by("range", &[]);
        Ok((vec![Pick::found_on(picked)], (!others.is_empty()).then_some(warning)))
    }

    fn is_skipped(&self, sheet: usize) -> bool {
        let name = &self.workbook.sheets()[sheet].name;
        self.request.link().skip_sheets.iter().any(|skipped| sheet_matches(skipped, name))
    }

    /// The sheets that a name or a wildcard stands for; the first if there is neither.
    fn sheets(&self, pattern: Option<&str>) -> Result<Vec<usize>> {
        let workbook = self.workbook;
        if let Some(name) = pattern.filter(|name| !is_wildcard(name)) {
            return Ok(vec![workbook.sheet_named(name)?]);
        }
        let skips_hidden = self.request.link().hidden_rows == Hidden::Skip;
        let fits = |pattern, index: usize| {
            let sheet = &workbook.sheets()[index];
            sheet_matches(pattern, &sheet.name) && !self.is_skipped(index) && !(skips_hidden && sheet.hidden)
        };
        let found: Vec<usize> = match pattern {
            Some(pattern) => workbook.worksheets().filter(|&sheet| fits(pattern, sheet)).collect(),
            None => workbook.worksheets().take(1).collect(),
        };
        if found.is_empty() {
            return Err(workbook.unknown(format!("no sheet matches {}", quoted(pattern.unwrap_or("*"))), ""));
        }
        Ok(found)
    }

    fn range(&self, range: &Range) -> Result<Vec<Pick>> {
        match range {
            Range::Blocks(blocks) => self.blocks(blocks),
            Range::Word(word) if is_wildcard(word) || !self.workbook.sheets_called(word).is_empty() => {
                let mut sheets = self.sheets(Some(word))?;
                if sheets.len() > 1 && self.workbook.is_contents(sheets[0], self.request) {
                    sheets.remove(0);
                }
                Ok(sheets.into_iter().map(Pick::found_on).collect())
            }
            Range::Word(word) => match (self.named(word, None)?, Block::parse_list(word)) {
                (Some(picks), _) => Ok(picks),
                (None, Some(blocks)) => self.blocks(&blocks),
                (None, None) => Err(self.unknown_name(word)?),
            },
            Range::Name { sheet, name } => {
                let mut picks = Vec::new();
                for index in self.sheets(Some(sheet))? {
                    let on_sheet = self.named(name, Some(index))?.into_iter().flatten();
                    picks.extend(on_sheet.filter(|pick| pick.sheet == index || !is_wildcard(sheet)));
                }
                if picks.is_empty() { Err(self.unknown_name(name)?) } else { Ok(picks) }
            }
        }
    }

    fn blocks(&self, blocks: &[Block]) -> Result<Vec<Pick>> {
        let mut picks: IndexMap<usize, Pick> = IndexMap::new();
        for block in blocks {
            for sheet in self.sheets(block.sheet.as_deref())? {
                picks.entry(sheet).or_insert_with(|| Pick::found_on(sheet)).areas.push(block.area);
            }
        }
        Ok(picks.into_values().collect())
    }

    /// A defined name as `sheet` knows it, or else a table.
    fn named(&self, word: &str, sheet: Option<usize>) -> Result<Option<Vec<Pick>>> {
        let word = word
            .trim_start_matches("_xlnm.")
            .trim_end_matches("[#All]")
            .trim_end_matches("[]")
            .to_lowercase();
        let names: Vec<&Name> =
            self.workbook.0.names.iter().filter(|name| name.name.to_lowercase() == word).collect();
        let scoped = |scope| names.iter().find(|name| name.scope == scope);
        let name = match (scoped(sheet).or(scoped(None)), names.as_slice()) {
            (Some(name), _) | (None, [name])
                if sheet.is_none() || name.scope.is_none() || name.scope == sheet =>
            {
                name
            }
            (None, [_, _, ..]) if sheet.is_none() => {
                let spellings = listed(names.iter().map(|name| self.workbook.spelt(name)));
                return Err(Error::failed(format!("several sheets have the name {}", names[0].name))
                    .hint(format!("write one of: {spellings}")));
            }
            _ => {
                let table =
                    self.workbook.tables()?.into_iter().find(|(_, table)| table.name.to_lowercase() == word);
                return Ok(table.map(|(sheet, table)| {
                    vec![Pick { sheet, areas: vec![table.area], table: Some(table) }]
                }));
            }
        };
        let not_cells = || {
            Error::failed(format!("the name {} does not stand for cells of this workbook", name.name))
                .hint("it is a formula, a constant or a broken reference: write the range itself")
        };
        self.blocks(name.blocks.as_ref().ok_or_else(not_cells)?).map(Some)
    }

    fn unknown_name(&self, word: &str) -> Result<Error> {
        let workbook = self.workbook;
        let mut known: Vec<String> =
            workbook.worksheets().map(|sheet| workbook.sheets()[sheet].name.clone()).collect();
        known.extend(workbook.names().map(|name| workbook.spelt(name)));
        known.extend(workbook.tables()?.into_iter().map(|(_, table)| table.name));
        Ok(Error::failed(format!("there is no sheet, name or table called {}", quoted(word)))
            .hint(did_you_mean(word, &known)))
    }
}
