//! What a column can take in place of a cell's value.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ColumnSpec;
use crate::diagnostic::{Error, Result};
use crate::range::{Block, CellRef};
use crate::text::{did_you_mean, quoted};

/// A value of `take`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Take {
    /// `file.name`
    FileName,
    /// `file.path`
    FilePath,
    /// `file.size`
    FileSize,
    /// `file.modified`
    FileModified,
    /// `document.title` and the like.
    Document(Property),
    /// `document.custom.NAME`
    Custom(String),
    /// `sheet.name`
    SheetName,
    /// `sheet.header.left` and the like.
    PageHeader(Side),
    /// `sheet.footer.left` and the like.
    PageFooter(Side),
    /// `row.number`
    RowNumber,
    /// `row.hidden`
    RowHidden,
    /// `cell.value` and the like.
    Cell(CellPart),
}

/// A built-in document property.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "`Take::ALL` describes each")]
pub enum Property {
    Authors,
    Comments,
    Created,
    Keywords,
    Revision,
    Subject,
    Title,
    Company,
    Category,
    Manager,
}

/// A section of a page header or footer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "`Take::ALL` describes each")]
pub enum Side {
    Left,
    Center,
    Right,
}

/// Where a value is, from its label.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LabelSide {
    /// In the next cell to the right.
    #[default]
    Right,
    /// In the next cell down.
    Below,
}

/// Something that a cell has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "`Take::ALL` describes each")]
pub enum CellPart {
    Value,
    Text,
    Fill,
    Indent,
    Formula,
    Comment,
    CommentAuthor,
    LinkType,
    LinkAddress,
    LinkLabel,
}

const CUSTOM: &str = "document.custom.";

impl Take {
    /// Every take but the custom properties, with its spelling and its help.
    pub const ALL: [(&'static str, Take, &'static str); 33] = [
        ("file.name", Take::FileName, "The file's name"),
        ("file.path", Take::FilePath, "The file's full path"),
        ("file.size", Take::FileSize, "The file's size in bytes"),
        ("file.modified", Take::FileModified, "When the file was last changed"),
        ("document.authors", Take::Document(Property::Authors), "Who wrote the workbook"),
        ("document.comments", Take::Document(Property::Comments), "The workbook's description"),
        ("document.created", Take::Document(Property::Created), "When the workbook was created"),
        ("document.keywords", Take::Document(Property::Keywords), "The workbook's keywords"),
        ("document.revision", Take::Document(Property::Revision), "The workbook's revision number"),
        ("document.subject", Take::Document(Property::Subject), "The workbook's subject"),
        ("document.title", Take::Document(Property::Title), "The workbook's title"),
        ("document.company", Take::Document(Property::Company), "The company the workbook belongs to"),
        ("document.category", Take::Document(Property::Category), "The workbook's category"),
        ("document.manager", Take::Document(Property::Manager), "Who manages the workbook"),
        ("sheet.name", Take::SheetName, "The sheet's name"),
        ("sheet.header.left", Take::PageHeader(Side::Left), "The left of the page header"),
        ("sheet.header.center", Take::PageHeader(Side::Center), "The center of the page header"),
        ("sheet.header.right", Take::PageHeader(Side::Right), "The right of the page header"),
        ("sheet.footer.left", Take::PageFooter(Side::Left), "The left of the page footer"),
        ("sheet.footer.center", Take::PageFooter(Side::Center), "The center of the page footer"),
        ("sheet.footer.right", Take::PageFooter(Side::Right), "The right of the page footer"),
        ("row.number", Take::RowNumber, "The row's number, from 1"),
        ("row.hidden", Take::RowHidden, "Whether the row or its sheet is hidden"),
        ("cell.value", Take::Cell(CellPart::Value), "The cell's value as it is stored"),
        ("cell.text", Take::Cell(CellPart::Text), "What Excel shows in the cell"),
        ("cell.fill", Take::Cell(CellPart::Fill), "The colour behind the cell, such as #FFFF00"),
        ("cell.indent", Take::Cell(CellPart::Indent), "How many steps the cell's text is indented"),
        ("cell.formula", Take::Cell(CellPart::Formula), "The cell's formula, without the ="),
        ("cell.comment", Take::Cell(CellPart::Comment), "The cell's note or threaded comment"),
        ("cell.comment.author", Take::Cell(CellPart::CommentAuthor), "Who wrote the cell's comment"),
        ("cell.hyperlink.type", Take::Cell(CellPart::LinkType), "url, email, file or document"),
        ("cell.hyperlink.address", Take::Cell(CellPart::LinkAddress), "Where the cell's hyperlink leads"),
        ("cell.hyperlink.label", Take::Cell(CellPart::LinkLabel), "The text of the cell's hyperlink"),
    ];

    /// Reads a value of `take`. The error does not name a job key.
    pub fn parse(text: &str) -> Result<Take> {
        if let Some(name) = text.strip_prefix(CUSTOM).filter(|name| !name.is_empty()) {
            return Ok(Take::Custom(name.to_owned()));
        }
        let known = Take::ALL.into_iter().find(|(name, ..)| *name == text);
        known.map(|(_, take, _)| take).ok_or_else(|| {
            let all = Take::ALL.iter().map(|(name, ..)| *name).chain(["document.custom.NAME"]);
            let family = text.split('.').next().unwrap_or_default();
            let (kin, others): (Vec<_>, Vec<_>) = all.partition(|name| name.starts_with(family));
            let hint = did_you_mean(text, if kin.is_empty() { &others } else { &kin });
            Error::invalid(format!("{} is not something a column can take", quoted(text))).hint(hint)
        })
    }

    /// Whether only a workbook has it.
    pub fn needs_workbook(&self) -> bool {
        use Take::*;
        !matches!(self, FileName | FilePath | FileSize | FileModified | RowNumber | Cell(CellPart::Value))
    }
}

impl fmt::Display for Take {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Take::Custom(name) => write!(f, "{CUSTOM}{name}"),
            _ => {
                f.write_str(Take::ALL.iter().find(|(_, take, _)| take == self).map_or("", |(name, ..)| name))
            }
        }
    }
}

impl ColumnSpec {
    /// Its `take`, which is the cell's value by default.
    pub fn taken(&self) -> Result<Take> {
        self.take.as_deref().map_or(Ok(Take::Cell(CellPart::Value)), Take::parse)
    }

    /// Its `cell`, and the sheet if that names one: `B2`, `Cover!B2`.
    pub fn fixed_cell(&self) -> Result<Option<(Option<String>, CellRef)>> {
        let Some(text) = &self.cell else { return Ok(None) };
        match Block::parse_list(text).as_deref() {
            Some([Block { sheet, area }]) if area.first == area.last => Ok(Some((sheet.clone(), area.first))),
            _ => {
                Err(Error::invalid(format!("{} is not one cell", quoted(text))).hint("write B2, or Cover!B2"))
            }
        }
    }

    /// Whether it reads one cell of a sheet, by its address or by its label.
    pub fn is_fixed(&self) -> bool {
        self.cell.is_some() || self.label.is_some()
    }

    /// Whether the workbook reader makes this column. The engine makes all others.
    pub fn is_read_from_workbook(&self) -> bool {
        self.is_fixed() || self.taken().is_ok_and(|take| take.needs_workbook() && take != Take::SheetName)
    }
}
