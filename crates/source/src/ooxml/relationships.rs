//! How the parts of a package point at each other.

use super::{Element, Package, damaged};
use crate::diagnostic::Result;

/// A pointer from one part to another, or out of the package.
#[derive(Clone, Debug)]
pub struct Relationship {
    /// What the source part calls it: `rId1`.
    pub id: String,
    /// The last word of its type, which strict and transitional files share: `worksheet`.
    pub kind: String,
    /// The target as it is stored.
    pub target: String,
    /// The target as a part's name, unless it is outside the package.
    pub part: Option<String>,
}

/// The name of the part that holds a part's relationships; those of the package itself for `""`.
pub fn relationships_part(part: &str) -> String {
    match part.rsplit_once('/') {
        Some((folder, file)) => format!("{folder}/_rels/{file}.rels"),
        None => format!("_rels/{part}.rels"),
    }
}

impl Relationship {
    /// From its element among the relationships of `source`.
    pub fn of(element: &Element, source: &str) -> Relationship {
        let target = element.string("Target");
        Relationship {
            id: element.string("Id"),
            kind: element.string("Type").rsplit('/').next().unwrap_or_default().to_owned(),
            part: (element.string("TargetMode") != "External").then(|| resolve(source, &target)),
            target,
        }
    }
}

impl Package {
    /// A part's relationships, or the package's own for `""`.
    pub fn relationships(&self, part: &str) -> Result<Vec<Relationship>> {
        let name = relationships_part(part);
        if self.part(&name).is_none() {
            return Ok(Vec::new());
        }
        let mut xml = self.xml(&name)?;
        let mut found = Vec::new();
        while let Some(element) = xml.find(&["Relationship"])? {
            found.push(Relationship::of(&element, part));
        }
        Ok(found)
    }

    /// The parts of one kind that a part points at and that exist.
    pub fn related(&self, part: &str, kind: &str) -> Result<Vec<String>> {
        let of_kind =
            self.relationships(part)?.into_iter().filter(|found| found.kind.eq_ignore_ascii_case(kind));
        Ok(of_kind.filter_map(|found| found.part).filter(|part| self.part(part).is_some()).collect())
    }

    /// The name of the workbook part: usually `xl/workbook.xml`.
    pub fn main_part(&self) -> Result<String> {
        let usual =
            || ["xl/workbook.xml", "xl/workbook.bin"].into_iter().find(|name| self.part(name).is_some());
        let named = self.related("", "officeDocument")?.into_iter().next();
        named
            .or_else(|| usual().map(str::to_owned))
            .ok_or_else(|| damaged("it is a zip file with no workbook in it"))
    }
}

fn resolve(source: &str, target: &str) -> String {
    let mut path: Vec<&str> =
        if target.starts_with(['/', '\\']) { Vec::new() } else { source.split('/').collect() };
    path.pop();
    for step in target.split(['/', '\\']) {
        match step {
            "" | "." => {}
            ".." => drop(path.pop()),
            step => path.push(step),
        }
    }
    path.join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_are_relative_to_their_source() {
        assert_eq!(resolve("xl/worksheets/sheet1.xml", "../comments1.xml"), "xl/comments1.xml");
        assert_eq!(resolve("xl/workbook.xml", "/xl/styles.xml"), "xl/styles.xml");
        assert_eq!(resolve("", "xl\\workbook.xml"), "xl/workbook.xml");
    }
}
