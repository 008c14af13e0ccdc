//! The parts that `.xlsx` and `.xlsb` packages have in common.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::BUILT_IN;
use super::{Comment, Comments, Hyperlink, Properties, Sheet, Value};
use crate::diagnostic::Result;
use crate::ooxml::{Element, Package, Relationship, damaged, unescape_excel};
use crate::range::CellRef;

/// A package, its workbook part and its sheets.
pub struct Office {
    pub package: Package,
    pub sheets: Vec<Sheet>,
    sheet_parts: Vec<Option<String>>,
    /// Those of the workbook part, by their IDs.
    relationships: IndexMap<String, Relationship>,
}

impl Office {
    pub fn new(package: Package, main: &str) -> Result<Self> {
        let mut relationships = IndexMap::new();
        for found in package.relationships(main)? {
            relationships.entry(found.id.clone()).or_insert(found);
        }
        Ok(Office { package, sheets: Vec::new(), sheet_parts: Vec::new(), relationships })
    }

    /// Adds the sheet that the workbook part points at with `id`.
    pub fn add_sheet(&mut self, name: String, hidden: bool, id: &str) {
        let found = self.relationships.get(id);
        let has_cells = found
            .map_or(!id.is_empty(), |found| !["chartsheet", "dialogsheet"].contains(&found.kind.as_str()));
        self.sheet_parts.push(found.and_then(|found| found.part.clone()));
        self.sheets.push(Sheet { name, hidden, has_cells });
    }

    pub fn sheet_names(&self) -> Vec<String> {
        self.sheets.iter().map(|sheet| sheet.name.clone()).collect()
    }

    /// The part that the workbook part points at with `id`, if it is there.
    pub fn part_by_id(&self, id: &str) -> Option<&str> {
        let part = self.relationships.get(id)?.part.as_deref();
        part.filter(|part| self.package.part(part).is_some())
    }

    pub fn sheet_part(&self, sheet: usize) -> Result<&str> {
        self.sheet_parts[sheet].as_deref().ok_or_else(|| damaged("the sheet's part is missing"))
    }

    /// The workbook's part of one kind, such as `styles`.
    pub fn part(&self, kind: &str) -> Option<&str> {
        let of_kind = self.relationships.values().filter(|found| found.kind == kind);
        of_kind.filter_map(|found| found.part.as_deref()).find(|part| self.package.part(part).is_some())
    }

    /// A sheet's parts of one kind, such as `table`.
    pub fn parts_of(&self, sheet: usize, kind: &str) -> Result<Vec<String>> {
        self.package.related(self.sheet_part(sheet)?, kind)
    }

    /// Swaps the relationship ID that each link has as its `target` for the target itself.
    pub fn resolve_links(&self, sheet: usize, links: &mut [Hyperlink]) -> Result<()> {
        let relationships = self.package.relationships(self.sheet_part(sheet)?)?;
        let targets: HashMap<_, _> =
            relationships.into_iter().map(|found| (found.id, found.target)).collect();
        links
            .iter_mut()
            .for_each(|link| link.target = targets.get(&link.target).cloned().unwrap_or_default());
        Ok(())
    }

    /// Puts each thread in place of the note that Excel stores beside it for older versions.
    pub fn with_threads(&self, sheet: usize, mut notes: Comments) -> Result<Comments> {
        let mut people = HashMap::new();
        self.each(self.part("person"), &["person"], |person| {
            people.insert(person.string("id"), person.string("displayName"));
        })?;
        let mut threads = Comments::new();
        self.each(self.parts_of(sheet, "threadedComment")?, &["threadedComment"], |post| {
            let Some(at) = CellRef::parse(&post.string("ref")) else { return };
            let text =
                unescape_excel(&post.child("text").map(Element::text).unwrap_or_default()).into_owned();
            let author = people.get(&post.string("personId")).cloned().unwrap_or_default();
            let reply = |thread: &mut Comment| thread.text += &format!("\n{text}");
            threads.entry(at).and_modify(reply).or_insert(Comment { author, text });
        })?;
        notes.extend(threads);
        Ok(notes)
    }

    pub fn properties(&self) -> Result<Properties> {
        let related = self.package.relationships("")?.into_iter();
        let related = related
            .filter(|found| found.kind.to_lowercase().ends_with("properties"))
            .filter_map(|found| found.part);
        let mut parts: Vec<String> =
            ["core", "app", "custom"].map(|name| format!("docProps/{name}.xml")).into();
        parts.extend(related);
        parts.retain(|part| self.package.part(part).is_some());
        parts.sort();
        parts.dedup();

        let mut properties = Properties::default();
        let names: Vec<&str> = BUILT_IN.iter().map(|(name, _)| *name).chain(["property"]).collect();
        self.each(parts, &names, |element| {
            match BUILT_IN.iter().find(|(name, _)| *name == element.name()) {
                Some(&(_, property)) => properties.set(property, &unescape_excel(&element.text())),
                None => {
                    let typed = |value: &Element| Value::typed(value.name(), &unescape_excel(&value.text()));
                    properties
                        .custom
                        .extend(element.children().next().map(|it| (element.string("name"), typed(it))));
                }
            }
        })?;
        Ok(properties)
    }

    /// Visits the elements with these names in some XML parts.
    pub fn each<P: AsRef<str>>(
        &self,
        parts: impl IntoIterator<Item = P>,
        names: &[&str],
        mut visit: impl FnMut(Element),
    ) -> Result<()> {
        for part in parts {
            let mut xml = self.package.xml(part.as_ref())?;
            while let Some(element) = xml.find(names)? {
                visit(element);
            }
        }
        Ok(())
    }
}
