//! The shared strings: reading a few, and blanking those that no cell uses any more.
//!
//! Each keeps its index, so that sheets which do not change can be copied as they are.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::edits::Edits;
use super::scan::{Element, Row, plain};
use super::tree::Tree;
use super::workbook::Workbook;
use crate::diagnostic::Result;
use crate::ooxml::Chunks;

/// An index past this is in no table that a part can hold, and must not claim memory.
const MAX_STRINGS: usize = 1 << 30;
const BLANK: &str = "<si><t/></si>";

/// The shared strings and the pictures that some cells use.
#[derive(Default)]
pub struct Used {
    bits: Vec<u64>,
    cells: u64,
    /// The numbers of their records in the workbook's metadata.
    pub pictures: HashSet<usize>,
}

impl Used {
    pub fn add_row(&mut self, row: &Row) {
        if row.element.inner.contains("vm=") {
            self.pictures
                .extend(row.cells().filter_map(|cell| cell.element.get("vm")?.parse::<usize>().ok()));
        }
        for index in row.cells().filter_map(|cell| cell.shared_string()).filter(|&index| index < MAX_STRINGS)
        {
            self.bits.resize(self.bits.len().max(index / 64 + 1), 0);
            self.bits[index / 64] |= 1 << (index % 64);
            self.cells += 1;
        }
    }

    pub fn add(&mut self, other: &Used) {
        self.bits.resize(self.bits.len().max(other.bits.len()), 0);
        self.bits.iter_mut().zip(&other.bits).for_each(|(all, more)| *all |= more);
        self.cells += other.cells;
        self.pictures.extend(&other.pictures);
    }

    fn has(&self, index: usize) -> bool {
        self.bits.get(index / 64).is_some_and(|bits| bits >> (index % 64) & 1 == 1)
    }
}

fn part(book: &Workbook) -> Result<Option<String>> {
    Ok(book.file.package()?.related(&book.part, "sharedStrings")?.into_iter().next())
}

/// The text of the strings with these indexes.
pub fn look_up(book: &Workbook, wanted: BTreeSet<usize>) -> Result<HashMap<usize, String>> {
    let mut texts = HashMap::new();
    let Some(&last) = wanted.last() else { return Ok(texts) };
    let Some(part) = part(book)? else { return Ok(texts) };
    let mut xml = book.file.package()?.xml(&part)?;
    for index in 0..=last {
        let Some(string) = xml.find(&["si"])? else { break };
        texts.extend(wanted.contains(&index).then(|| (index, string.rich_text())));
    }
    Ok(texts)
}

/// The indexes of the strings that are picked.
pub fn find(book: &Workbook, is_picked: impl Fn(&str) -> bool) -> Result<HashSet<usize>> {
    let mut found = HashSet::new();
    let Some(part) = part(book)? else { return Ok(found) };
    let (mut xml, mut index) = (book.file.package()?.xml(&part)?, 0);
    while let Some(string) = xml.find(&["si"])? {
        if is_picked(&string.rich_text()) {
            found.insert(index);
        }
        index += 1;
    }
    Ok(found)
}

/// Blanks every string that is not used.
pub fn keep_only(book: &Workbook, used: &Used, edits: &mut Edits) -> Result<()> {
    let Some(part) = part(book)? else { return Ok(()) };
    let mut chunks = Chunks::open(&book.file.package()?, &part, "sst", "si")?;
    let mut writer = edits.writer(chunks.prefix());
    let (mut index, mut is_changed) = (0, false);
    while let Some(chunk) = chunks.next_chunk()? {
        let xml = plain(&part, chunk, chunks.prefix())?;
        let mut rest = xml.as_str();
        while let Some(string) = Element::take(&mut rest, "si") {
            let xml = if used.has(index) { string.xml } else { BLANK };
            is_changed |= xml != string.xml;
            writer.push(xml)?;
            index += 1;
        }
    }
    if is_changed {
        let mut frame = Tree::read(&part, chunks.without_items()?)?;
        frame.update("count", |_| used.cells.to_string());
        edits.put(&part, writer.finish(frame, "sst")?);
    }
    Ok(())
}
