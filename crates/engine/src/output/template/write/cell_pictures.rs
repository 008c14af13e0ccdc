//! Pictures that are placed in cells. Those of replaced cells are blanked, as their shared strings are.
//!
//! A cell's `vm` names a record of the metadata, that a rich value, and that a relationship to an image.
//! Each keeps its index, so that sheets which do not change can be copied as they are.

use std::collections::HashSet;

use super::edits::Edits;
use crate::diagnostic::Result;
use crate::ooxml::{Element, Package, relationships_part};
use crate::output::template::book::workbook::Workbook;

const IMAGE_KEY: &str = "_rvRel:LocalImageIdentifier";
const BLANK_PART: &str = "xl/media/blank-cell.png";
/// One transparent pixel.
const BLANK_IMAGE: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0\x1f\x15\xc4\x89\
    \0\0\0\x0bIDATx\x9cc`\0\x02\0\0\x05\0\x01z^\xab?\0\0\0\0IEND\xaeB`\x82";

/// Blanks the pictures, and their texts, that none of the metadata records in `used` leads to.
pub fn keep_only(book: &Workbook, used: &HashSet<usize>, edits: &mut Edits) -> Result<()> {
    let package = book.file.package()?;
    let part = |kind| book.related(kind);
    let parts =
        [part("sheetMetadata")?, part("rdRichValue")?, part("rdRichValueStructure")?, part("richValueRel")?];
    let [Some(metadata), Some(values), Some(structures), Some(images)] = parts else { return Ok(()) };
    let used = rich_values(&package.document(&metadata)?, used);
    let structures = package.document(&structures)?;

    let mut kept_images = HashSet::new();
    edits.edit(&values, |values| {
        for (index, value) in values.children_mut().enumerate() {
            let keys = value.number("s").and_then(|structure| structures.children().nth(structure));
            let keys = keys.into_iter().flat_map(Element::children);
            for (key, field) in keys.zip(value.children_mut().filter(|field| field.name() == "v")) {
                let name = key.attribute("n").unwrap_or_default();
                if name == IMAGE_KEY && used.contains(&index) {
                    kept_images.extend(field.text().trim().parse::<usize>());
                } else if name == "Text" && !used.contains(&index) {
                    field.set_text("");
                }
            }
        }
    })?;
    let list = package.document(&images)?;
    let unused = list.children().enumerate().filter(|(index, _)| !kept_images.contains(index));
    let unused: HashSet<String> = unused.filter_map(|(_, image)| image.relationship()).collect();
    if unused.is_empty() {
        return Ok(());
    }
    edits.put_bytes(BLANK_PART, BLANK_IMAGE.to_vec());
    edits.set_content_type(BLANK_PART, "image/png")?;
    edits.edit(&relationships_part(&images), |all| {
        for one in
            all.children_mut().filter(|one| one.attribute("Id").is_some_and(|id| unused.contains(&*id)))
        {
            one.set("Target", format!("/{BLANK_PART}"));
        }
    })?;
    let shown = shown_elsewhere(&package, &images, &unused)?;
    for image in package.relationships(&images)?.into_iter().filter_map(|found| found.part) {
        if !shown.contains(&image) && image != BLANK_PART {
            edits.remove(&image)?;
        }
    }
    Ok(())
}

/// The indexes of the rich values that some records of the metadata lead to. Records count from 1.
fn rich_values(metadata: &Element, records: &HashSet<usize>) -> HashSet<usize> {
    let blocks = metadata.children().find(|list| list.attribute("name").as_deref() == Some("XLRICHVALUE"));
    let blocks: Vec<&Element> = blocks.into_iter().flat_map(Element::children).collect();
    let used = metadata.list("valueMetadata").zip(1..).filter(|(_, number)| records.contains(number));
    let value_of = |(record, _): (&Element, usize)| {
        let block = blocks.get(record.child("rc")?.number::<usize>("v")?)?;
        block.all().into_iter().find(|element| element.name() == "rvb")?.number("i")
    };
    used.filter_map(value_of).collect()
}

/// The parts that anything points at, but for the `unused` relationships of the part `images`.
fn shown_elsewhere(package: &Package, images: &str, unused: &HashSet<String>) -> Result<HashSet<String>> {
    let mut shown = HashSet::new();
    for source in package.parts() {
        let all = package.relationships(&source.name)?.into_iter();
        let live = all.filter(|found| source.name != images || !unused.contains(&found.id));
        shown.extend(live.filter_map(|found| found.part));
    }
    Ok(shown)
}
