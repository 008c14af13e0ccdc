//! The document properties of an `.xls` file, which calamine reads.

use std::io::{self, Cursor};

use calamine::Reader;

use super::super::{Properties, Value, boolean};
use crate::diagnostic::Result;
use crate::job::Property;
use crate::ooxml::damaged;

/// Reads them from a compound file.
pub fn read(file: &[u8]) -> Result<Properties> {
    let mut workbook = calamine::Xls::new(without_cells(file).map_err(damaged)?).map_err(damaged)?;
    let found = workbook.workbook_properties().map_err(damaged)?;
    let mut properties = Properties::default();
    for (property, text) in [
        (Property::Authors, found.creator),
        (Property::Comments, found.description),
        (Property::Created, found.created),
        (Property::Keywords, found.keywords),
        (Property::Revision, found.revision),
        (Property::Subject, found.subject),
        (Property::Title, found.title),
        (Property::Company, found.company),
        (Property::Category, found.category),
        (Property::Manager, found.manager),
    ] {
        properties.set(property, &text.unwrap_or_default());
    }
    properties.custom.extend(found.custom_properties.into_iter().map(|(name, text)| (name, typed(text))));
    properties.custom.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(properties)
}

/// A copy of the file with an empty workbook, since calamine parses every cell as it opens one.
fn without_cells(file: &[u8]) -> io::Result<Cursor<Vec<u8>>> {
    let mut whole = cfb::CompoundFile::open(Cursor::new(file))?;
    let mut copy = cfb::CompoundFile::create(Cursor::new(Vec::new()))?;
    copy.create_stream("Workbook")?;
    for name in ["\x05SummaryInformation", "\x05DocumentSummaryInformation"] {
        if let Ok(mut stream) = whole.open_stream(name) {
            io::copy(&mut stream, &mut copy.create_stream(name)?)?;
        }
    }
    copy.flush()?;
    Ok(copy.into_inner())
}

/// calamine gives a custom property as text, so it has the type that is spelt just so.
fn typed(text: String) -> Value {
    let readings = [Value::number(&text), Value::moment(&text), boolean(text == "true").into()];
    let exact =
        readings.into_iter().find(|value| value.text == text && value.kind != crate::table::Kind::Text);
    exact.unwrap_or_else(|| Value::text(text))
}
