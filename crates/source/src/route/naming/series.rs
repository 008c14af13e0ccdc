//! The paths of a job's output files.

use std::collections::BTreeSet;

use crate::diagnostic::{Error, Result};
use crate::job::{FolderLayout, OutputFormat, Resolved, Scalar, expand};

/// How a job's files are named. Paths are spelt as the job spells them.
#[derive(Clone, Debug)]
pub struct Series {
    /// The files' format.
    pub format: OutputFormat,
    layout: FolderLayout,
    /// Empty, or with a slash at its end.
    folder: String,
    stem: String,
    /// Empty for standard output.
    extension: String,
    rejects: Option<String>,
    /// The partition columns whose values go into the path, in their order there: each one's index and name.
    named: Vec<(usize, String)>,
}

/// The folder with its last slash, the stem, and the extension if there is one.
fn split(path: &str) -> (&str, &str, Option<&str>) {
    let (folder, file) = path.split_at(path.rfind(std::path::is_separator).map_or(0, |at| at + 1));
    let is_bucket = folder.ends_with("://") || folder.ends_with(":///") && !folder.starts_with(['f', 'h']);
    match file.rsplit_once('.') {
        Some((stem, extension)) if !is_bucket && !stem.trim_matches('.').is_empty() => {
            (folder, stem, Some(extension))
        }
        _ => (folder, file, None),
    }
}

/// An empty param leaves two slashes in a row, which mean one. Those that start a URL or a share stay.
fn single_slashes(path: &str) -> String {
    let after_scheme = path.split_once("://").map_or(path, |(_, rest)| rest);
    let mut rest: Vec<char> = after_scheme.trim_start_matches('/').chars().collect();
    let start = &path[..path.len() - after_scheme.trim_start_matches('/').len()];
    rest.dedup_by(|a, b| *a == '/' && *b == '/');
    start.chars().chain(rest).collect()
}

impl Series {
    /// The series that `output.path` describes.
    pub fn new(job: &Resolved) -> Result<Series> {
        let output = &job.output;
        let path = single_slashes(&output.path);
        let (folder, stem, extension) = split(&path);
        let (named, format) = (extension.and_then(OutputFormat::of_extension), job.format);
        let position = |column: &str| path.find(&format!("{{{column}}}"));
        let mut in_path: Vec<(usize, String)> = output.partition_by.iter().cloned().enumerate().collect();
        in_path.retain(|(_, column)| column != "n" && position(column).is_some());
        in_path.sort_by_key(|(_, column)| position(column));
        let series = |folder: &str, stem: &str, extension: &str| Series {
            format,
            layout: output.layout,
            named: in_path.clone(),
            folder: folder.to_owned(),
            stem: stem.to_owned(),
            extension: extension.to_owned(),
            rejects: output.rejects.clone(),
        };
        // A dot that a param brings, as in `out/{version}`, makes no extension.
        let is_folder = named.is_none() && split(&job.typed.output.path).2.is_none();
        match extension {
            _ if path == "-" => Ok(series("", "-", "")),
            Some(extension) if !is_folder && (named.is_some() || output.format.is_some()) => Ok(series(folder, stem, extension)),
            Some(extension) if !is_folder => Err(Error::invalid(format!("cannot write .{extension} files"))
                .hint("end the path in .xlsx, .csv, .tsv, .jsonl or .parquet, or in / for a folder of workbooks")
                .key("output.path")),
            _ => {
                let template = output.template.as_deref().unwrap_or_default().to_lowercase();
                let macros = template.ends_with(".xlsm") || template.ends_with(".xltm");
                let usual = OutputFormat::EXTENSIONS.iter().find(|known| known.1 == format).map_or("", |known| known.0);
                let folder = if stem.is_empty() { folder.to_owned() } else { format!("{path}/") };
                Ok(series(&folder, "Workbook{n}", if macros { "xlsm" } else { usual }))
            }
        }
    }

    /// The files' extension, in lower case; empty for standard output.
    pub fn extension(&self) -> String {
        self.extension.to_lowercase()
    }

    /// Whether the one file goes to standard output.
    pub fn is_stdout(&self) -> bool {
        self.stem == "-" && self.extension.is_empty()
    }

    /// The deepest folder that holds every file; empty for the job's own.
    pub fn root(&self) -> &str {
        let mut fixed = self.folder.as_str();
        for name in self.placeholders() {
            fixed = fixed.split(&name).next().unwrap_or_default();
        }
        match split(fixed).0 {
            "/" => "/",
            folder => folder.trim_end_matches(std::path::is_separator),
        }
    }

    fn placeholders(&self) -> impl Iterator<Item = String> {
        let columns = self.named.iter().map(|(_, column)| column.as_str());
        columns.chain(["n"]).map(|name| format!("{{{name}}}"))
    }

    /// The partition columns whose values go into the path, in their order there: each one's index and name.
    pub fn named(&self) -> &[(usize, String)] {
        &self.named
    }

    /// Those of a partition's columns or values that do not go into the path, and so make folders.
    pub fn for_folders(&self, all: &[String]) -> Vec<String> {
        let is_named = |index: usize| self.named.iter().any(|(column, _)| *column == index);
        all.iter().enumerate().filter(|(index, _)| !is_named(*index)).map(|(_, it)| it.clone()).collect()
    }

    /// The series with a name in place of each of the [`Series::named`] columns.
    pub(super) fn with_names(&self, names: &[String]) -> Series {
        let columns = self.named.iter().map(|(_, column)| column.clone());
        let names = columns.zip(names.iter().cloned().map(Scalar::Text)).collect();
        Series { folder: expand(&self.folder, &names), stem: expand(&self.stem, &names), ..self.clone() }
    }

    /// Whether its first file is named as another series would name one of its first 999.
    pub(super) fn is_like_a_later_file(&self) -> bool {
        let number = self.stem.rsplit_once('-').map_or("", |(_, number)| number);
        let is_number = number.len() == 3 && number.parse().is_ok_and(|number: u32| number > 1);
        is_number && !self.folder.contains("{n}") && !self.has_numbered_names()
    }

    /// The path of file `number`, from 1, in a partition's folders (or `""`).
    pub fn path(&self, partition: &str, number: u64) -> String {
        self.spell(partition, &format!("{number:03}"), &format!("{:05}", number - 1), number == 1)
    }

    /// The folder that holds a partition's first file; empty for the job's own.
    pub fn folder_of(&self, partition: &str) -> String {
        split(&self.path(partition, 1)).0.to_owned()
    }

    /// Whether every file has a number in its name, the first too.
    pub fn has_numbered_names(&self) -> bool {
        self.layout == FolderLayout::Hadoop || self.stem.contains("{n}")
    }

    /// The numbers that these names in a partition's folder have in the series, highest first. One
    /// of 1,000 or more is left out, since it may be a year.
    pub fn numbers_among(&self, names: &[String]) -> Vec<u64> {
        let numbers = names.iter().flat_map(|name| {
            let numbers = name.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
            let numbers =
                numbers.filter(|&number: &u64| number < 1000).flat_map(|number| [number.max(1), number + 1]);
            numbers.filter(move |&number| self.path("", number).strip_prefix(&self.folder) == Some(name))
        });
        numbers.collect::<BTreeSet<_>>().into_iter().rev().collect()
    }

    pub(super) fn spell(&self, partition: &str, number: &str, part: &str, is_first: bool) -> String {
        let is_numbered = self.folder.contains("{n}") || self.stem.contains("{n}");
        let stem = match self.layout {
            _ if self.is_stdout() => return self.stem.clone(),
            FolderLayout::Hadoop => format!("part-{part}"),
            _ if is_numbered || is_first => self.stem.replace("{n}", number),
            _ => format!("{}-{number}", self.stem),
        };
        let slash = if partition.is_empty() { "" } else { "/" };
        format!("{}{partition}{slash}{stem}.{}", self.folder.replace("{n}", number), self.extension)
    }

    pub(super) fn in_root(&self, name: &str) -> String {
        match self.root() {
            "" | "/" => format!("{}{name}", self.root()),
            root => format!("{root}/{name}"),
        }
    }

    /// Where rejected rows go.
    pub fn rejects(&self) -> String {
        let stem = self.placeholders().fold(self.stem.clone(), |stem, name| stem.replace(&name, ""));
        self.rejects.clone().unwrap_or_else(|| match stem.trim_matches(['-', '_', ' ']) {
            // Readers of a Hadoop folder pass over names that start with an underscore.
            _ if self.layout == FolderLayout::Hadoop => self.in_root("_rejects.csv"),
            "" => self.in_root("rejects.csv"),
            stem => self.in_root(&format!("{stem}-rejects.csv")),
        })
    }

    /// The file that says the output is whole, in a Hadoop layout or when shards write it.
    pub fn success_marker(&self, is_sharded: bool) -> Option<String> {
        (is_sharded || self.layout == FolderLayout::Hadoop).then(|| self.in_root("_SUCCESS"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::{Job, Scalar};

    fn job(path: &str) -> Resolved {
        let mut job = Job::default();
        job.output.path = path.to_owned();
        job.params.insert("month".to_owned(), crate::job::Param::Fixed(Scalar::Text("2027.01".to_owned())));
        job.resolve()
    }

    #[test]
    fn paths_are_numbered() {
        for (path, first, thousandth, root) in [
            ("out/Book{n}.xlsx", "out/Book001.xlsx", "out/Book1000.xlsx", "out"),
            ("report.CSV", "report.CSV", "report-1000.CSV", ""),
            ("out/{month}", "out/2027.01/Workbook001.xlsx", "out/2027.01/Workbook1000.xlsx", "out/2027.01"),
            ("/a/{n}/b.tsv", "/a/001/b.tsv", "/a/1000/b.tsv", "/a"),
            (
                "s3://my.bucket",
                "s3://my.bucket/Workbook001.xlsx",
                "s3://my.bucket/Workbook1000.xlsx",
                "s3://my.bucket",
            ),
            ("file:///a//b.csv", "file:///a/b.csv", "file:///a/b-1000.csv", "file:///a"),
            (".", "./Workbook001.xlsx", "./Workbook1000.xlsx", "."),
        ] {
            let series = Series::new(&job(path)).unwrap();
            assert_eq!(
                [&series.path("", 1), &series.path("", 1000), series.root()],
                [first, thousandth, root]
            );
        }
        assert_eq!(Series::new(&job("out")).unwrap().path("{n}", 2), "out/{n}/Workbook002.xlsx");
        assert!(Series::new(&job("old.xls")).is_err());
    }
}
