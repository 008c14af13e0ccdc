//! Blanks the shared strings that no cell uses any more.
//!
//! Each keeps its index, so that sheets which do not change can be copied as they are.

use super::edits::Edits;
use crate::diagnostic::Result;
use crate::ooxml::Chunks;
use crate::ooxml::rows::{Slice, plain};
use crate::output::template::book::summary::Used;
use crate::output::template::book::workbook::Workbook;

const BLANK: &str = "<si><t/></si>";

/// Blanks every string that is not used.
pub fn keep_only(book: &Workbook, used: &Used, edits: &mut Edits) -> Result<()> {
    let Some(part) = book.related("sharedStrings")? else { return Ok(()) };
    let mut chunks = Chunks::open(&book.file.package()?, &part, "sst", "si")?;
    let mut writer = edits.writer(chunks.prefix());
    let (mut index, mut is_changed) = (0, false);
    while let Some(chunk) = chunks.next_chunk()? {
        let xml = plain(&part, chunk, chunks.prefix())?;
        let mut rest = xml.as_str();
        while let Some(string) = Slice::take(&mut rest, "si") {
            let xml = if used.has(index) { string.xml } else { BLANK };
            is_changed |= xml != string.xml;
            writer.push(xml)?;
            index += 1;
        }
    }
    if is_changed {
        let mut frame = chunks.frame()?;
        frame.update("count", |_| used.cells.to_string());
        edits.put(&part, writer.finish(frame, "sst")?);
    }
    Ok(())
}
