//! The part of a plan that is about a database's tables.

use serde::{Deserialize, Serialize};

use crate::text::grouped;

/// What a link does to its table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanTable {
    /// The table's name.
    pub name: String,
    /// The name of the link that loads it.
    pub link: String,
    /// How it is loaded.
    pub action: TableAction,
    /// The link's records: `inserted` plus `updated`.
    pub records: u64,
    /// Those that become new rows.
    pub inserted: u64,
    /// Those that update a row with the same key.
    pub updated: u64,
    /// The rows that are there and are replaced.
    pub deleted: u64,
    /// The table's columns: those that the link feeds, in its order, and then the others.
    pub columns: Vec<PlanColumn>,
    /// The link's columns that the table lacks, which stop a run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unmatched: Vec<String>,
}

/// How a table is loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TableAction {
    /// It is not there, and is made.
    #[default]
    Create,
    /// Rows are added.
    Append,
    /// Its rows are deleted first.
    Replace,
    /// Rows are updated or added, by key.
    Merge,
}

/// A column of a table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanColumn {
    /// Its name.
    pub name: String,
    /// Its type, as the database spells it.
    #[serde(rename = "type")]
    pub sql_type: String,
    /// The link's column that feeds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// Whether it is in `merge_on`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub key: bool,
}

impl PlanTable {
    /// What happens to its rows, in a few words.
    pub fn effect(&self) -> String {
        let inserted = format!("{} inserted", grouped(self.inserted));
        match self.action {
            // Rows cannot be matched until the columns are.
            _ if !self.unmatched.is_empty() => "cannot be loaded yet".to_owned(),
            TableAction::Create => format!("a new table, {inserted}"),
            TableAction::Append => inserted,
            TableAction::Replace => format!("{} deleted, {inserted}", grouped(self.deleted)),
            TableAction::Merge => format!("{} updated, {inserted}", grouped(self.updated)),
        }
    }

    /// For each column, the link's name for it, the table's, and its type. The unmatched come first.
    pub fn column_lines(&self) -> Vec<[String; 3]> {
        let mut lines = Vec::new();
        for name in &self.unmatched {
            lines.push([name.clone(), "?".to_owned(), "the table has no such column".to_owned()]);
        }
        for column in &self.columns {
            let remark = match &column.from {
                Some(_) if column.key => ", merge key",
                Some(_) => "",
                None if self.action == TableAction::Merge => ", keeps its value",
                None => ", gets its default",
            };
            let from = column.from.clone().unwrap_or_default();
            lines.push([from, column.name.clone(), format!("{}{remark}", column.sql_type)]);
        }
        lines
    }
}
