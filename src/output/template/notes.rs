//! Notes and comments: those on replaced cells go with them, and those on totals follow their row.

use std::collections::HashSet;
use std::io::Read;

use super::edits::Edits;
use super::fill::{Fill, destination};
use super::scan::Element;
use super::tree::Tree;
use crate::diagnostic::Result;
use crate::ooxml::{Package, unreadable};
use crate::range::CellRef;

/// Brings the notes of the sheet in `part` in line with its fills.
pub fn update(
    package: &Package,
    part: &str,
    frame: &mut Tree,
    fills: &[Fill],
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
    let id = frame.child("legacyDrawing").and_then(Tree::relationship).filter(|_| is_changed);
    let shapes = package.relationships(part)?.into_iter().find(|found| Some(&found.id) == id.as_ref());
    let Some(shapes) = shapes.and_then(|found| found.part) else { return Ok(()) };
    let mut vml = String::new();
    package.read_text(&shapes)?.read_to_string(&mut vml).map_err(|error| unreadable(&shapes, &error))?;
    match move_shapes(&vml, fills) {
        Some(vml) => edits.put_text(&shapes, vml),
        None => {
            frame.remove(&["legacyDrawing"]);
            edits.unrelate(part, &HashSet::from_iter(id))?;
            edits.remove(&shapes)?;
        }
    }
    Ok(())
}

/// Says whether any note went or moved.
fn move_notes(list: &mut Tree, fills: &[Fill]) -> bool {
    let cell = |note: &Tree| note.area().map(|area| area.first);
    let is_changed = list.children().filter_map(cell).any(|at| destination(fills, at) != Some(at));
    list.take(|note| cell(note).is_some_and(|at| destination(fills, at).is_none()));
    for note in list.children_mut() {
        cell(note).and_then(|at| destination(fills, at)).into_iter().for_each(|to| note.set("ref", to));
    }
    is_changed
}

/// The boxes that notes are shown in; `None` if no shape is left. Excel's VML is not always
/// well-formed, so it is edited as text.
fn move_shapes(vml: &str, fills: &[Fill]) -> Option<String> {
    let prefix = |namespace: &str| {
        let before = vml.split_once(&format!("urn:schemas-microsoft-com:{namespace}"))?.0;
        Some(before.rsplit_once("xmlns:")?.1.split('=').next()?.trim())
    };
    let (shape_name, excel) =
        (format!("{}:shape", prefix("vml").unwrap_or("v")), prefix("office:excel").unwrap_or("x"));
    let (mut rest, mut out, mut copied) = (vml, String::new(), 0);
    while let Some(shape) = Element::take(&mut rest, &shape_name) {
        let end = vml.len() - rest.len();
        out += &vml[copied..end - shape.xml.len()];
        out += &moved_shape(shape, excel, fills).unwrap_or_else(|| shape.xml.to_owned());
        copied = end;
    }
    out += &vml[copied..];
    Element::take(&mut out.as_str(), &shape_name).is_some().then_some(out)
}

/// The new XML of a note's shape, which is empty if it goes; `None` for any other shape.
fn moved_shape(shape: Element, prefix: &str, fills: &[Fill]) -> Option<String> {
    let data = shape.child(&format!("{prefix}:ClientData"))?;
    data.get("ObjectType").filter(|kind| kind == "Note")?;
    let [row, column, anchor] =
        ["Row", "Column", "Anchor"].map(|name| data.child(&format!("{prefix}:{name}")));
    let at = CellRef::new(row?.inner.trim().parse().ok()?, column?.inner.trim().parse().ok()?);
    let Some(to) = destination(fills, at) else { return Some(String::new()) };
    let with = |xml: &str, element: Element, text: String| {
        xml.replace(element.xml, &element.xml.replace(element.inner, &text))
    };
    let xml = with(shape.xml, row.filter(|_| to != at)?, to.row.to_string());
    let Some(anchor) = anchor.filter(|anchor| !anchor.inner.is_empty()) else { return Some(xml) };
    // An anchor has a column, a row and their offsets for each of two corners.
    let moved =
        anchor.inner.split(',').enumerate().map(|(index, number)| match number.trim().parse::<u32>() {
            Ok(row) if index % 4 == 2 => row.saturating_add(to.row).saturating_sub(at.row).to_string(),
            _ => number.trim().to_owned(),
        });
    Some(with(&xml, anchor, moved.collect::<Vec<_>>().join(", ")))
}
