//! The changes to a workbook's parts, and the copy of it that has them.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::io::{Cursor, Write};
use std::sync::Arc;

use indexmap::IndexMap;

use crate::diagnostic::Result;
use crate::ooxml::{Chunks, Element, Package, Relationship, prefixed, relationships_part};
use crate::output::Piece;
use crate::output::template::book::workbook::{CONTENT_TYPES, Workbook};
use crate::output::xlsx::archive::{self, Archive, Deflated, Segment};
use crate::parallel::Ordered;
use crate::spill::Spool;

/// How much XML is deflated at a time.
const PIECE_SIZE: usize = 1 << 20;
/// How much of the rewritten parts waits in memory.
const SPOOL_BUDGET: usize = 8 << 20;

enum Edit {
    /// A part as it was, if it was there, and as it is now.
    Tree(Option<Arc<Element>>, Element),
    /// The same as the part with this name.
    CopyOf(String),
    Bytes(Vec<u8>),
    Pieces(Vec<Piece>),
    Removed,
}

/// Edits to a workbook. A part that ends up as it was is copied without being unpacked.
pub struct Edits<'a> {
    book: &'a Workbook,
    package: Package,
    parts: IndexMap<String, Edit>,
    /// The last number that was tried for a new part or relationship, by what it follows.
    numbers: HashMap<String, u64>,
    /// While a sheet is being copied, the names of the copy's parts by those of the model's. Edits go to these.
    copies: HashMap<String, String>,
    spool: Spool,
}

impl<'a> Edits<'a> {
    pub fn new(book: &'a Workbook) -> Result<Self> {
        let (parts, numbers, copies) = Default::default();
        Ok(Edits {
            book,
            package: book.file.package()?,
            parts,
            numbers,
            copies,
            spool: Spool::new(SPOOL_BUDGET),
        })
    }

    /// A part's name as the zip spells it, or that of its copy.
    fn stored_name(&self, part: &str) -> String {
        let name = self.package.part(part).map_or(part, |part| &part.name);
        self.copies.get(name).map_or(name, String::as_str).to_owned()
    }

    /// Edits a part, if it is there.
    pub fn edit(&mut self, part: &str, edit: impl FnOnce(&mut Element)) -> Result<()> {
        let name = self.stored_name(part);
        match self.parts.get(&name) {
            None if self.package.part(part).is_some() => {
                let tree = self.book.document(part)?;
                self.parts.insert(name.clone(), Edit::Tree(Some(Arc::clone(&tree)), (*tree).clone()));
            }
            Some(Edit::CopyOf(model)) => self.put_tree(part, (*self.book.document(model)?).clone()),
            _ => {}
        }
        if let Some(Edit::Tree(_, tree)) = self.parts.get_mut(&name) {
            edit(tree);
        }
        Ok(())
    }

    /// An XML part as it is now.
    pub fn document(&self, part: &str) -> Result<Cow<'_, Element>> {
        let source = match self.parts.get(&self.stored_name(part)) {
            Some(Edit::Tree(_, tree)) => return Ok(Cow::Borrowed(tree)),
            Some(Edit::CopyOf(model)) => model,
            _ => part,
        };
        Ok(Cow::Owned(Arc::unwrap_or_clone(self.book.document(source)?)))
    }

    /// A part's relationships as they are now.
    pub fn relationships(&self, source: &str) -> Result<Vec<Relationship>> {
        let part = relationships_part(source);
        if !self.has(&part) && self.package.part(&part).is_none() {
            return Ok(Vec::new());
        }
        Ok(self.document(&part)?.children().map(|one| Relationship::of(one, source)).collect())
    }

    /// A sheet's rows as they are now.
    pub fn rows(&self, part: &str) -> Result<Chunks> {
        let Some(Edit::Pieces(pieces)) = self.parts.get(&self.stored_name(part)) else {
            return Chunks::open(&self.package, part, "sheetData", "row");
        };
        let xml = pieces.iter().map(archive::inflated).collect::<Result<Vec<_>>>()?.concat();
        Chunks::new(Box::new(Cursor::new(xml)), part, "sheetData", "row")
    }

    /// Gives the new sheet `copy` its own of the `parts` that the sheet `model` leads to. Until
    /// [`Edits::end_copy`], what is done to the model's parts is done to those.
    pub fn begin_copy<'p>(
        &mut self,
        model: &str,
        copy: &str,
        parts: impl Iterator<Item = &'p String>,
    ) -> Result<()> {
        let mut copies = IndexMap::from([(self.stored_name(model), copy.to_owned())]);
        for part in parts {
            let (stem, extension) = part.rsplit_once('.').unwrap_or((part, "xml"));
            let stem = stem.trim_end_matches(|c: char| c.is_ascii_digit());
            let name = self.unused_name(stem, &format!(".{extension}"));
            if let Some(content_type) = self.book.content_type(part) {
                self.set_content_type(&name, content_type)?;
            }
            self.parts.insert(name.clone(), Edit::CopyOf(part.clone()));
            copies.insert(self.stored_name(part), name);
        }
        let mut lists = Vec::new();
        for (source, name) in &copies {
            let Some(list) = self.package.part(&relationships_part(source)).map(|list| list.name.clone())
            else {
                continue;
            };
            let mut all = (*self.book.document(&list)?).clone();
            for one in all.children_mut() {
                if let Some(target) =
                    Relationship::of(one, source).part.map(|target| self.stored_name(&target))
                {
                    one.set("Target", format!("/{}", copies.get(&target).unwrap_or(&target)));
                }
            }
            self.put_tree(&relationships_part(name), all);
            lists.push((list, relationships_part(name)));
        }
        self.copies = copies.into_iter().chain(lists).collect();
        Ok(())
    }

    pub fn end_copy(&mut self) {
        self.copies.clear();
    }

    /// Those of some parts that belong to the sheet that is being copied; all of them if none is.
    pub fn at_hand(&self, parts: impl Iterator<Item = String>) -> Vec<String> {
        let is_copied =
            |part: &String| self.package.part(part).is_some_and(|it| self.copies.contains_key(&it.name));
        parts.filter(|part| self.copies.is_empty() || is_copied(part)).collect()
    }

    /// A name with a number between `stem` and `extension`, that no part has yet.
    fn unused_name(&mut self, stem: &str, extension: &str) -> String {
        let number = self.numbers.entry(stem.to_owned()).or_default();
        loop {
            *number += 1;
            let name = format!("{stem}{number}{extension}");
            if self.package.part(&name).is_none() {
                return name;
            }
        }
    }

    /// Whether a part has been edited or added.
    pub fn has(&self, part: &str) -> bool {
        self.parts.contains_key(&self.stored_name(part))
    }

    pub fn put_tree(&mut self, part: &str, tree: Element) {
        self.parts.insert(self.stored_name(part), Edit::Tree(None, tree));
    }

    pub fn put_bytes(&mut self, part: &str, bytes: Vec<u8>) {
        self.parts.insert(self.stored_name(part), Edit::Bytes(bytes));
    }

    pub fn put(&mut self, part: &str, pieces: Vec<Piece>) {
        self.parts.insert(self.stored_name(part), Edit::Pieces(pieces));
    }

    /// Makes room beside the main part for a new one of a `kind` that it has, named after `stem`.
    /// Gives its name and its relationship's id.
    pub fn add_to_workbook(&mut self, stem: &str, kind: &str) -> Result<(String, String)> {
        let book = self.book;
        let folder = book.main.name.rfind('/').map_or("", |at| &book.main.name[..=at]);
        let plain = format!("{folder}{stem}.xml");
        let is_plain = stem == kind && self.package.part(&plain).is_none();
        let part = if is_plain { plain } else { self.unused_name(&format!("{folder}{stem}"), ".xml") };
        let target = part[folder.len()..].to_owned();
        self.set_content_type(
            &part,
            &format!("application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"),
        )?;
        Ok((
            part,
            self.relate(
                &book.main.name,
                &format!("{}/{kind}", book.main.relationships_namespace()),
                &target,
            )?,
        ))
    }

    /// Says what a new part is.
    pub fn set_content_type(&mut self, part: &str, content_type: &str) -> Result<()> {
        if self.book.content_type(part).is_some() {
            self.unset_content_type(part)?;
        }
        self.edit(CONTENT_TYPES, |types| {
            let name = format!("/{part}");
            types.push(types.sibling("Override").with("PartName", name).with("ContentType", content_type));
        })
    }

    /// Adds a relationship from `source`, and gives its id.
    pub fn relate(&mut self, source: &str, kind: &str, target: &str) -> Result<String> {
        let part = relationships_part(source);
        if !self.numbers.contains_key(&part) {
            let numbers = self.package.relationships(source)?.into_iter();
            let highest = numbers.filter_map(|found| found.id.strip_prefix("rId")?.parse::<u32>().ok()).max();
            self.numbers.insert(part.clone(), highest.unwrap_or(0).into());
        }
        let number = self.numbers.entry(part.clone()).and_modify(|number| *number += 1).or_default();
        let id = format!("rId{number}");
        self.edit(&part, |all| {
            all.push(all.sibling("Relationship").with("Id", &id).with("Type", kind).with("Target", target))
        })?;
        Ok(id)
    }

    /// Removes the relationships from `source` that have these ids.
    pub fn unrelate(&mut self, source: &str, ids: &HashSet<String>) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        self.edit(&relationships_part(source), |all| {
            drop(all.take(|one| one.attribute("Id").is_some_and(|id| ids.contains(&*id))))
        })
    }

    /// Removes the parts of one kind that `source` points at.
    pub fn remove_related(&mut self, source: &str, kind: &str) -> Result<()> {
        for Relationship { id, part, .. } in
            self.relationships(source)?.into_iter().filter(|found| found.kind == kind)
        {
            self.unrelate(source, &HashSet::from([id]))?;
            part.iter().try_for_each(|part| self.remove(part))?;
        }
        Ok(())
    }

    /// Removes a part that nothing points at any more.
    pub fn remove(&mut self, part: &str) -> Result<()> {
        self.parts.insert(self.stored_name(&relationships_part(part)), Edit::Removed);
        self.parts.insert(self.stored_name(part), Edit::Removed);
        self.unset_content_type(&self.stored_name(part))
    }

    fn unset_content_type(&mut self, part: &str) -> Result<()> {
        let name = format!("/{part}");
        let is_its = |entry: &Element| {
            entry.attribute("PartName").is_some_and(|known| known.eq_ignore_ascii_case(&name))
        };
        self.edit(CONTENT_TYPES, |types| drop(types.take(is_its)))
    }

    /// A writer of a long part, whose elements have this prefix.
    pub fn writer(&self, prefix: &str) -> PartWriter {
        let (xml, deflating, pieces) = Default::default();
        PartWriter { prefix: prefix.to_owned(), spool: self.spool.clone(), xml, deflating, pieces }
    }

    /// Writes the workbook: its parts in their order, then the new ones.
    pub fn write(mut self, out: &mut (dyn Write + Send)) -> Result<()> {
        let mut archive = Archive::new(out);
        let mut seen = HashSet::new();
        self.parts.retain(|_, edit| !matches!(edit, Edit::Tree(Some(before), after) if **before == *after));
        for part in
            self.package.parts().iter().filter(|part| !part.name.ends_with('/') && seen.insert(&part.name))
        {
            match self.parts.get_mut(&part.name) {
                Some(edit) => write_part(
                    &mut archive,
                    &self.package,
                    &part.name,
                    std::mem::replace(edit, Edit::Removed),
                )?,
                None => archive.copy(&self.package, part, &part.name)?,
            }
        }
        self.parts
            .into_iter()
            .try_for_each(|(name, edit)| write_part(&mut archive, &self.package, &name, edit))?;
        archive.finish()
    }
}

fn write_part(archive: &mut Archive<impl Write>, package: &Package, name: &str, edit: Edit) -> Result<()> {
    match edit {
        Edit::Tree(_, tree) => write_part(archive, package, name, Edit::Bytes(tree.document().into())),
        Edit::Bytes(bytes) => archive.add(name, [Segment::Ready(&Deflated::new(&bytes))]),
        Edit::Pieces(pieces) => archive.add(name, pieces.into_iter().map(Segment::Rows)),
        Edit::CopyOf(model) => {
            package.part(&model).map_or(Ok(()), |model| archive.copy(package, model, name))
        }
        Edit::Removed => Ok(()),
    }
}

/// Takes a long list of items as plain XML, and deflates it on all cores.
pub struct PartWriter {
    prefix: String,
    spool: Spool,
    xml: String,
    deflating: Ordered<Result<Piece>>,
    pieces: Vec<Piece>,
}

fn deflate(xml: &str, spool: &Spool) -> Result<Piece> {
    let Deflated { bytes, crc, size } = Deflated::new(xml.as_bytes());
    Ok(Piece { bytes: spool.put(&bytes)?, crc, size, records: 0 })
}

impl PartWriter {
    pub fn push(&mut self, xml: &str) -> Result<()> {
        self.xml.push_str(xml);
        if self.xml.len() >= PIECE_SIZE { self.cut() } else { Ok(()) }
    }

    /// Takes items that are deflated already.
    pub fn push_piece(&mut self, piece: Piece) -> Result<()> {
        self.cut()?;
        self.wait()?;
        self.pieces.push(piece);
        Ok(())
    }

    /// The whole part: the items inside the element `list` of `frame`.
    pub fn finish(mut self, frame: Element, list: &str) -> Result<Vec<Piece>> {
        let (before, after) = frame.around(list);
        self.wait()?;
        self.pieces.insert(0, deflate(&before, &self.spool)?);
        self.pieces.push(deflate(&(prefixed(&self.xml, &self.prefix).into_owned() + &after), &self.spool)?);
        Ok(self.pieces)
    }

    fn cut(&mut self) -> Result<()> {
        if self.xml.is_empty() {
            return Ok(());
        }
        while self.deflating.is_full()
            && let Some(piece) = self.deflating.pop()
        {
            self.pieces.push(piece?);
        }
        let (xml, prefix, spool) = (std::mem::take(&mut self.xml), self.prefix.clone(), self.spool.clone());
        self.deflating.push(move || deflate(&prefixed(&xml, &prefix), &spool));
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        while let Some(piece) = self.deflating.pop() {
            self.pieces.push(piece?);
        }
        Ok(())
    }
}
