//! Pictures that are placed in cells. Such a cell stores `#VALUE!`, and points at a rich value.

use super::super::office::Office;
use crate::diagnostic::Result;
use crate::ooxml::Element;

/// For each value of a cell's `vm` attribute, from 1, whether it is a picture.
pub fn read(office: &Office) -> Result<Vec<bool>> {
    let mut structures = Vec::new();
    office.each(office.part("rdRichValueStructure"), &["s"], |structure| {
        structures.push(structure.string("t").to_lowercase().ends_with("image"));
    })?;
    if !structures.contains(&true) {
        return Ok(Vec::new());
    }
    let pointed =
        |index: Option<usize>, list: &[bool]| index.and_then(|index| list.get(index)) == Some(&true);
    let mut values = Vec::new();
    office.each(office.part("rdRichValue"), &["rv"], |value| {
        values.push(pointed(value.number("s"), &structures))
    })?;

    let (mut blocks, mut pictures) = (Vec::new(), Vec::new());
    office.each(office.part("sheetMetadata"), &["futureMetadata", "valueMetadata"], |list| {
        for block in list.children() {
            if list.name() == "valueMetadata" {
                pictures.push(pointed(block.child("rc").and_then(|record| record.number("v")), &blocks));
            } else if list.string("name") == "XLRICHVALUE" {
                blocks.push(pointed(rich_value_of(block), &values));
            }
        }
    })?;
    Ok(pictures)
}

fn rich_value_of(block: &Element) -> Option<usize> {
    block.child("extLst")?.child("ext")?.child("rvb")?.number("i")
}
