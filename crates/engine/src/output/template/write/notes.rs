//! Notes and comments: those on replaced cells go with them, and the others follow their cells.

use std::collections::HashSet;
use std::io::Read;

use super::edits::Edits;
use crate::diagnostic::Result;
use crate::ooxml::rows::Slice;
use crate::ooxml::{Element, Package, unreadable};
use crate::output::template::place::fill::SheetFills;
use crate::output::template::place::resize::shifted;
use crate::range::CellRef;

/// Brings the notes of the sheet in `part` in line with its fills.
pub fn update(
    package: &Package,
    part: &str,
    frame: &mut Element,
    fills: SheetFills,
    edits: &mut Edits,
) -> Result<()> {
    let mut is_changed = false;
    for kind in ["comments", "threadedComment"] {
        for notes in package.related(part, kind)? {
            let mut is_emptied = false;
            edits.edit(&notes, |tree| {
                let list = if kind == "comments" { tree.ensure("commentList", &["authors"]) } else { tree };
                let is_moved = move_notes(list, fills);
                is_changed |= is_moved;
                is_emptied = is_moved && list.children().next().is_none();
            })?;
            if is_emptied {
                edits.remove_related(part, kind)?;
            }
        }
    }
    let is_changed = is_changed || fills.changes.moves_any();
    let id = frame.child("legacyDrawing").and_then(Element::relationship).filter(|_| is_changed);
    let shapes = package.relationships(part)?.into_iter().find(|found| Some(&found.id) == id.as_ref());
    let Some(shapes) = shapes.and_then(|found| found.part) else { return Ok(()) };
    let mut vml = String::new();
    package.read_text(&shapes)?.read_to_string(&mut vml).map_err(|error| unreadable(&shapes, &error))?;
    match move_shapes(&vml, fills) {
        Some(vml) => edits.put_bytes(&shapes, vml.into()),
        None => {
            frame.remove(&["legacyDrawing"]);
            edits.unrelate(part, &HashSet::from_iter(id))?;
            edits.remove(&shapes)?;
        }
    }
    Ok(())
}

/// Says whether any note went or moved.
fn move_notes(list: &mut Element, fills: SheetFills) -> bool {
    let cell = |note: &Element| note.area().map(|area| area.first);
    let is_changed = list.children().filter_map(cell).any(|at| fills.destination(at) != Some(at));
    list.take(|note| cell(note).is_some_and(|at| fills.destination(at).is_none()));
    for note in list.children_mut() {
        cell(note).and_then(|at| fills.destination(at)).into_iter().for_each(|to| note.set("ref", to));
    }
    is_changed
}

/// The boxes that notes are shown in; `None` if no shape is left. Excel's VML is not always
/// well-formed, so it is edited as text.
fn move_shapes(vml: &str, fills: SheetFills) -> Option<String> {
    let prefix = |namespace: &str| {
        let before = vml.split_once(&format!("urn:schemas-microsoft-com:{namespace}"))?.0;
        Some(before.rsplit_once("xmlns:")?.1.split('=').next()?.trim())
    };
    let (shape_name, excel) =
        (format!("{}:shape", prefix("vml").unwrap_or("v")), prefix("office:excel").unwrap_or("x"));
    let (mut rest, mut out, mut copied) = (vml, String::new(), 0);
    while let Some(shape) = Slice::take(&mut rest, &shape_name) {
        let end = vml.len() - rest.len();
        out += &vml[copied..end - shape.xml.len()];
        out += &moved_shape(shape, excel, fills).unwrap_or_else(|| shape.xml.to_owned());
        copied = end;
    }
    out += &vml[copied..];
    Slice::take(&mut out.as_str(), &shape_name).is_some().then_some(out)
}

/// The new XML of the shape of a note or a control, which is empty if it goes; `None` if it stays.
fn moved_shape(shape: Slice, prefix: &str, fills: SheetFills) -> Option<String> {
    let data = shape.child(&format!("{prefix}:ClientData"))?;
    let [row, column, anchor] =
        ["Row", "Column", "Anchor"].map(|name| data.child(&format!("{prefix}:{name}")));
    let with = |xml: &str, element: Slice, text: String| {
        xml.replace(element.xml, &element.xml.replace(element.inner, &text))
    };
    // An anchor has a column, a row and their offsets for each of two corners.
    let numbers = anchor.iter().flat_map(|anchor| anchor.inner.split(','));
    let mut numbers: Vec<u32> = numbers.map_while(|number| number.trim().parse().ok()).collect();
    let mut xml = shape.xml.to_owned();
    let offset = if data.attribute("ObjectType").is_some_and(|kind| kind == "Note") {
        let at = CellRef::new(row?.inner.trim().parse().ok()?, column?.inner.trim().parse().ok()?);
        let Some(to) = fills.destination(at) else { return Some(String::new()) };
        xml = with(&xml, row?, to.row.to_string());
        fills.changes.offset(at)
    } else {
        fills.changes.offset(CellRef::new(*numbers.get(2)?, numbers[0]))
    };
    if let Some(anchor) = anchor.filter(|_| numbers.len() == 8) {
        numbers[2] = shifted(numbers[2], offset);
        numbers[6] = shifted(numbers[6], offset);
        xml = with(&xml, anchor, numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(", "));
    }
    (offset != 0).then_some(xml)
}
