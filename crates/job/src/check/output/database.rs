//! The rules for a job whose output is a database.

use super::Rules;
use crate::table::name_key;
use crate::text::quoted;
use crate::{DatabaseKind, FolderLayout, IfExists, Overflow, Publish, Split};

impl Rules<'_> {
    pub(super) fn database_output(&mut self) {
        let output = &self.job.output;
        self.for_files(&[
            ("format", output.format.is_some()),
            ("max_records", output.max_records.is_some()),
            ("split", output.split == Split::EveryWave),
            ("overflow", output.overflow == Overflow::Sheet),
            ("partition_by", !output.partition_by.is_empty()),
            ("layout", output.layout == FolderLayout::Hadoop),
            ("template", output.template.is_some()),
        ]);
        let is_file = !DatabaseKind::is_server(&self.resolved.output.path);
        self.refuse(
            is_file && output.password_env.is_some(),
            "password_env",
            "a SQLite file has no password",
            "remove it",
        );
        let is_nameless =
            DatabaseKind::of(&output.path).is_some_and(|(_, rest)| ["", ":memory:"].contains(&rest));
        self.refuse(is_file && is_nameless, "path", "the URL names no file", "write sqlite://data.db");
        self.refuse(
            output.if_exists == IfExists::Replace && output.publish == Publish::Each,
            "publish",
            "a table that is replaced wave by wave would be seen half full",
            "remove publish, or use if_exists = \"merge\"",
        );
    }

    fn for_files(&mut self, keys: &[(&str, bool)]) {
        self.refuse_keys(keys, "is for files, and the output is a database", "remove it");
    }

    pub(in crate::check) fn loaded_link(&mut self, index: usize) {
        let link = &self.job.links[index];
        self.for_files(&[
            ("sheet_field", link.sheet_field.is_some()),
            ("repeat", link.repeat),
            ("start", link.start.is_some()),
        ]);
        if !self.resolved.links[index].is_written() {
            return;
        }
        let name = self.resolved.links[index].table_name().to_owned();
        self.placeholders("table", link.table.as_deref().unwrap_or_default(), &[]);
        self.refuse(name.trim().is_empty(), "table", "the table has no name", "add table = \"orders\"");
        let mut earlier = self.resolved.links[..index].iter().filter(|link| link.is_written());
        let is_taken = earlier.any(|link| name_key(link.table_name()) == name_key(&name));
        self.refuse(
            is_taken,
            "table",
            &format!("two links load the table {}", quoted(&name)),
            "give one another table, or list both files in one link's source",
        );
        self.refuse(
            self.job.output.if_exists == IfExists::Merge && link.merge_on.is_empty(),
            "merge_on",
            "a merge needs the columns that rows are matched by",
            "add merge_on = [\"id\"]",
        );
    }

    pub(in crate::check) fn merge_keys(&mut self, index: usize) {
        let keys = &self.job.links[index].merge_on;
        self.refuse(
            !keys.is_empty() && self.job.output.if_exists != IfExists::Merge,
            "merge_on",
            "this job does not merge",
            "set output.if_exists = \"merge\", or remove merge_on",
        );
        self.listed_once("merge_on", keys);
    }
}
