//! A plan arranged for showing. It is built off the main thread, so a frame costs the same for ten
//! files as for ten thousand.

use std::collections::{HashMap, HashSet};

use crate::engine::{Plan, PlanFile, PlanSheet};
use crate::job::{Job, OutputFormat};
use crate::tui::widgets::bar::Stretch;
use crate::tui::widgets::width;

/// The most sheets that stand side by side in the table.
const TABLE_COLUMNS: usize = 4;

/// A row of the tree.
#[derive(Clone, Debug)]
pub struct Node {
    pub depth: usize,
    /// The file that it is, is in, or (a folder) starts with.
    pub file: usize,
    pub kind: NodeKind,
    pub records: u64,
}

#[derive(Clone, Debug)]
pub enum NodeKind {
    Folder { name: String, files: usize },
    File,
    Sheet(usize),
}

/// A plan and what is needed to draw any part of it.
pub struct Outline {
    pub plan: Plan,
    /// Folders, files and sheets, in the order that they are shown.
    pub tree: Vec<Node>,
    /// Each sheet's records in all files, when every file has the same few sheets; else none.
    pub totals: Vec<u64>,
    pub records: u64,
    pub bytes: u64,
    /// False for a format that holds one table.
    pub has_sheets: bool,
    pub loads_database: bool,
    /// The records that a full bar stands for, and whether that is a full sheet.
    pub scale: (u64, bool),
    /// The columns that the tree's widest name takes.
    pub name_width: usize,
    /// The value behind each sheet's or folder's name that had to be changed.
    renamed: HashMap<(bool, String), String>,
    replaced: HashSet<String>,
}

impl Outline {
    pub fn new(job: &Job, plan: Plan) -> Outline {
        let fullest =
            plan.files.iter().flat_map(|file| &file.sheets).map(|sheet| sheet.records).max().unwrap_or(0);
        // Against Excel's million rows, every bar of a small job would look empty.
        let limit =
            plan.max_records.filter(|&limit| job.output.max_records.is_some() || fullest >= limit / 4);
        let renamed = plan
            .renamed
            .iter()
            .map(|renaming| ((renaming.what == "sheet", renaming.name.clone()), renaming.value.clone()));
        let by_value = job.links.iter().any(|link| link.sheet_field.is_some());
        let mut outline = Outline {
            tree: tree(&plan),
            totals: if plan.renamed.is_empty() && !by_value { totals(&plan.files) } else { Vec::new() },
            records: plan.records(),
            bytes: plan.files.iter().map(|file| file.estimated_bytes).sum(),
            scale: (limit.unwrap_or(fullest).max(fullest), limit.is_some()),
            has_sheets: has_sheets(job),
            loads_database: job.loads_database(),
            name_width: 0,
            renamed: renamed.collect(),
            replaced: plan.replaced.iter().cloned().collect(),
            plan,
        };
        outline.name_width =
            outline.tree.iter().map(|node| node.depth * 2 + width(outline.name(node))).max().unwrap_or(0);
        outline
    }

    pub fn name<'a>(&'a self, node: &'a Node) -> &'a str {
        match &node.kind {
            NodeKind::Folder { name, .. } => name,
            NodeKind::File => file_name(&self.plan.files[node.file].path),
            NodeKind::Sheet(sheet) => &self.plan.files[node.file].sheets[*sheet].name,
        }
    }

    /// The sheet that a row of the tree stands for: its own, or a file's only one.
    pub fn sheet(&self, node: &Node) -> Option<&PlanSheet> {
        match (&node.kind, &self.plan.files[node.file].sheets[..]) {
            (NodeKind::Sheet(sheet), sheets) => sheets.get(*sheet),
            (NodeKind::File, [only]) => Some(only),
            _ => None,
        }
    }

    /// The value that a row's sheet or folder is named after, if that could not be its name.
    pub fn renamed_from(&self, node: &Node) -> Option<&str> {
        let name = self.sheet(node).map_or((false, self.name(node)), |sheet| (true, &sheet.name));
        self.renamed.get(&(name.0, name.1.to_owned())).map(String::as_str)
    }

    /// Whether a file is there already.
    pub fn replaces(&self, file: &PlanFile) -> bool {
        self.replaced.contains(&file.path)
    }
}

/// Whether a job writes workbooks.
pub fn has_sheets(job: &Job) -> bool {
    job.output_format().ok().is_none_or(|format| format == OutputFormat::Xlsx)
}

/// The last part of a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// A sheet's waves, as a bar takes them.
pub fn stretches(sheet: &PlanSheet) -> impl DoubleEndedIterator<Item = Stretch> {
    sheet.waves.stretches().map(|(first, count)| (first.wave, first.records, count))
}

/// A sheet's first and last wave.
pub fn wave_span(sheet: &PlanSheet) -> Option<(u64, u64)> {
    Some((
        stretches(sheet).next()?.0,
        stretches(sheet).next_back().map(|(first, _, count)| first + count - 1)?,
    ))
}

fn totals(files: &[PlanFile]) -> Vec<u64> {
    let Some(first) = files.first().filter(|first| first.sheets.len() <= TABLE_COLUMNS) else {
        return Vec::new();
    };
    let alike = |file: &PlanFile| {
        file.partition.is_empty()
            && file.sheets.iter().map(|sheet| &sheet.name).eq(first.sheets.iter().map(|sheet| &sheet.name))
    };
    let columns = if files.iter().all(alike) { first.sheets.len() } else { 0 };
    (0..columns).map(|sheet| files.iter().map(|file| file.sheets[sheet].records).sum()).collect()
}

fn tree(plan: &Plan) -> Vec<Node> {
    let folders = |file: usize| plan.files[file].partition.split('/').filter(|name| !name.is_empty());
    let mut order: Vec<usize> = (0..plan.files.len()).collect();
    order.sort_by(|&a, &b| natord::compare(&plan.files[a].partition, &plan.files[b].partition));
    let (mut tree, mut open): (Vec<Node>, Vec<usize>) = Default::default();
    for file in order {
        let same = |&(&node, folder): &(&usize, &str)| matches!(&tree[node].kind, NodeKind::Folder { name, .. } if name == folder);
        open.truncate(open.iter().zip(folders(file)).take_while(same).count());
        for (depth, name) in folders(file).enumerate().skip(open.len()) {
            open.push(tree.len());
            tree.push(Node {
                depth,
                file,
                kind: NodeKind::Folder { name: name.to_owned(), files: 0 },
                records: 0,
            });
        }
        let (depth, records, sheets) = (open.len(), plan.files[file].records(), &plan.files[file].sheets);
        for &folder in &open {
            if let Node { kind: NodeKind::Folder { files, .. }, records: sum, .. } = &mut tree[folder] {
                (*files, *sum) = (*files + 1, *sum + records);
            }
        }
        tree.push(Node { depth, file, kind: NodeKind::File, records });
        let several = sheets.iter().enumerate().filter(|_| sheets.len() > 1);
        tree.extend(several.map(|(index, sheet)| Node {
            depth: depth + 1,
            file,
            kind: NodeKind::Sheet(index),
            records: sheet.records,
        }));
    }
    tree
}
