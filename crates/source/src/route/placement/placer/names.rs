//! The names of sheets. They are the same in every new file; one that is appended to keeps its own.

use super::*;
use crate::route::naming::Owner;

impl Placer {
    /// Says which values have these sheets in workbooks that do not say so. Each is after its link's
    /// index and its value.
    pub fn keep_sheets(&mut self, earlier: Vec<(usize, String, String)>) {
        for (link, value, sheet) in earlier {
            let owner = Owner { link: self.field_links(link + 1), part: 1, value: &value };
            self.known_labels.insert(sheet, owner.label());
        }
    }

    /// How many of the first `count` links have a sheet field.
    fn field_links(&self, count: usize) -> usize {
        self.job.links.iter().take(count).filter(|link| link.shaping.sheet_field.is_some()).count()
    }

    /// The name of a sheet in a new file.
    pub(super) fn name(&mut self, link: usize, value: &str, part: u32) -> String {
        let own = self.job.links[link].sheet.as_deref().unwrap_or_default();
        let wanted = if value.is_empty() { own } else { value };
        let entry = self.named.entry((link, value.to_owned(), part));
        entry.or_insert_with(|| self.sheet_names.claim(wanted, part)).clone()
    }

    /// The name of a lane's sheet in a file, which may have the link's own sheet under another name.
    pub(super) fn name_in(
        &mut self,
        book: usize,
        lane: usize,
        part: u32,
        sites: &mut dyn Sites,
    ) -> Result<String> {
        let link = self.lanes[lane].link;
        let value = self.lanes[lane].value.clone();
        if value.is_empty() {
            return Ok(match sites.own_sheet(&self.books[book].path, link)? {
                Some(own) if part == 1 => own,
                own => self.name(link, &own.unwrap_or(value), part),
            });
        }
        let owner = Owner { link: self.field_links(link + 1), part, value: &value };
        let Some(existing) = self.existing_sheets(book, sites)? else {
            return Ok(self.name(link, &value, part));
        };
        let name = existing.name(owner).map_err(|error| error.in_link(link))?;
        Ok(if part == 1 { self.sheet_names.given(&value, name) } else { name })
    }

    /// The sheets that a file has already, if it is appended to.
    fn existing_sheets(&mut self, book: usize, sites: &mut dyn Sites) -> Result<Option<&mut ExistingSheets>> {
        if !self.existing.contains_key(&book) {
            let path = &self.books[book].path;
            let mut existing = None;
            if let Some(mut sheets) = sites.sheets_in(path)? {
                for (sheet, label) in &mut sheets {
                    *label = label.take().or_else(|| self.known_labels.get(sheet).cloned());
                }
                let mut reserved = Vec::new();
                for link in self.fixed_links.clone() {
                    let usual = self.named.get(&(link, String::new(), 1)).cloned();
                    reserved.extend(sites.own_sheet(path, link)?.or(usual));
                }
                existing = Some(ExistingSheets::new(path, sheets, &reserved));
            }
            self.existing.insert(book, existing);
        }
        Ok(self.existing.get_mut(&book).and_then(Option::as_mut))
    }

    /// The label of a lane's sheet, unless its name says whose it is.
    pub(super) fn label(&self, lane: usize, part: u32, sheet: &str) -> Option<String> {
        let Lane { link, value, .. } = &self.lanes[lane];
        if value.is_empty() {
            return None;
        }
        let owner = Owner { link: self.field_links(link + 1), part, value };
        let is_evident = owner.is_evident_from(sheet) && self.field_links(usize::MAX) == 1;
        (!is_evident).then(|| owner.label())
    }
}
