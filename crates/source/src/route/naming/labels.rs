//! Labels: how a workbook says which value of a sheet field each sheet has.
//!
//! Several values can come to one sheet name, so the name alone would let a later run append to
//! another value's sheet. A sheet whose name could stand for another value therefore has a label, in
//! a custom document property.

use std::collections::HashMap;

use super::{SheetNames, folded};
use crate::diagnostic::{Error, Result};
use crate::job::digest;
use crate::text::quoted;

/// How the name of a label's property starts. The sheet's name follows.
pub const LABEL_PROPERTY: &str = "sheetwave/";
/// Excel keeps 255 characters of a property.
const LONGEST_VALUE: usize = 200;
/// A name of this many UTF-16 units may have been cut. It is one short where a pair would be split.
const CUT_AT: usize = 30;

/// The name of a sheet, and its label if it has one.
pub type LabelledSheet = (String, Option<String>);

/// Whose rows a sheet has.
#[derive(Clone, Copy)]
pub struct Owner<'a> {
    /// Its link's place among those that have a sheet field, from 1.
    pub link: usize,
    /// 1, or 2 and up for the sheets that rows overflow to.
    pub part: u32,
    /// The value of the sheet field.
    pub value: &'a str,
}

impl Owner<'_> {
    /// Its label: `1.1 North/East`.
    pub fn label(&self) -> String {
        let Owner { link, part, value } = self;
        let survives_as_xml = value.trim() == *value
            && !value.contains("_x")
            && !value.contains(|c: char| c.is_control() || "\u{FFFE}\u{FFFF}".contains(c));
        if survives_as_xml && value.len() <= LONGEST_VALUE {
            format!("{link}.{part} {value}")
        } else {
            format!("{link}.{part}#{}", digest(value))
        }
    }

    /// Whether `sheet` is the value itself, and a name that no other value could have been given.
    pub fn is_evident_from(&self, sheet: &str) -> bool {
        let could_be_made = sheet.contains('_') || sheet.contains("-x") || sheet.ends_with(')');
        sheet == self.value && !could_be_made && sheet.encode_utf16().count() < CUT_AT
    }
}

/// The sheets of a workbook that is appended to.
pub struct ExistingSheets {
    path: String,
    by_label: HashMap<String, String>,
    /// The sheets without a label that no value has taken yet, by their folded names.
    unlabelled: HashMap<String, String>,
    names: SheetNames,
}

impl ExistingSheets {
    /// For the workbook at `path`, which has these sheets. No value gets a `reserved` name.
    pub fn new(path: &str, sheets: Vec<LabelledSheet>, reserved: &[String]) -> Self {
        let mut existing = ExistingSheets {
            path: path.to_owned(),
            by_label: HashMap::new(),
            unlabelled: HashMap::new(),
            names: SheetNames::default(),
        };
        for (sheet, label) in sheets {
            if let Some(label) = label {
                existing.names.reserve(&sheet);
                existing.by_label.insert(label, sheet);
            } else {
                existing.unlabelled.insert(folded(&sheet), sheet);
            }
        }
        for sheet in reserved {
            existing.names.reserve(sheet);
            existing.unlabelled.remove(&folded(sheet));
        }
        existing
    }

    /// The sheet that `owner` has, or a name for a new one.
    pub fn name(&mut self, owner: Owner) -> Result<String> {
        let label = owner.label();
        if let Some(sheet) = self.by_label.get(&label) {
            return Ok(sheet.clone());
        }
        let sheet = self.take(owner)?;
        self.by_label.insert(label, sheet.clone());
        Ok(sheet)
    }

    fn take(&mut self, owner: Owner) -> Result<String> {
        let Owner { part, value, .. } = owner;
        let plain = if part == 1 { value.to_owned() } else { format!("{value} ({part})") };
        if self.unlabelled.get(&folded(&plain)) == Some(&plain) && plain.encode_utf16().count() <= CUT_AT {
            self.unlabelled.remove(&folded(&plain));
            self.names.reserve(&plain);
            return Ok(plain);
        }
        loop {
            let name = self.names.claim(value, part);
            match self.unlabelled.get(&folded(&name)) {
                None => return Ok(name),
                Some(sheet) if *sheet == name => return Err(self.unknown(sheet, owner)),
                // A sheet in another letter case was never this value's.
                Some(_) => {}
            }
        }
    }

    fn unknown(&self, sheet: &str, owner: Owner) -> Error {
        let message = format!(
            "{} does not say whether its sheet {} has the rows of {} or of another value",
            self.path,
            quoted(sheet),
            quoted(owner.value)
        );
        Error::failed(message).key("sheet_field").hint(format!(
            "if it has, give the workbook the custom property \"{LABEL_PROPERTY}{sheet}\" with the text \"{}\"; \
             if not, rename the sheet",
            owner.label()
        ))
    }
}
