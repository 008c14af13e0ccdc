//! The rules for `[output]`.

mod database;

use super::{Rules, is_param_name};
use crate::table::name_key;
use crate::text::grouped;
use crate::{Dialect, FolderLayout, IfExists, OutputFormat, Overflow, Split};

impl Rules<'_> {
    pub(super) fn output(&mut self) {
        let output = &self.job.output;
        if output.path.trim().is_empty() {
            self.refuse(
                true,
                "path",
                "the job has no output path",
                "add [output], and under it path = \"report.xlsx\"",
            );
        } else {
            self.output_path();
            self.braces_in_path();
            match self.report("path", self.job.output_format()) {
                Some(OutputFormat::Xlsx) => self.workbook_output(),
                Some(OutputFormat::Database) => self.database_output(),
                Some(_) => self.one_table_output(),
                None => {}
            }
        }
        for (key, path) in [("template", &output.template), ("rejects", &output.rejects)] {
            path.iter().for_each(|path| self.path(key, path, &[]));
        }
        let same = self.resolved.output.rejects.as_ref() == Some(&self.resolved.output.path);
        self.refuse(same, "rejects", "the rejects file is the output itself", "give it a path of its own");
        let is_csv = |path: &String| self.job.expand(path).to_lowercase().ends_with(".csv");
        let is_other = output.rejects.as_ref().is_some_and(|path| !is_csv(path));
        self.refuse(is_other && !same, "rejects", "rejects go to a CSV file", "end the path in .csv");
        let is_device = ["/dev/stdout", "/dev/stderr", "/dev/null"].contains(&output.path.as_str());
        let hint = "write - for standard output; plan and --dry-run write nothing";
        self.refuse(is_device, "path", &format!("{} is not a file or a folder", output.path), hint);
        self.refuse(
            output.if_exists == IfExists::Merge && !self.job.loads_database(),
            "if_exists",
            "only a database's table can be merged into",
            "use \"append\" or \"replace\", or give output.path a database's URL",
        );
        self.index_and_accent();
        self.text_format();
        self.positive("max_records", output.max_records);
        self.listed_once("partition_by", &output.partition_by);
        if output.path == "-" {
            let hint = "standard output takes one file; give output.path a file's name";
            self.require(output.partition_by.is_empty(), "partition_by", "partitions need folders", hint);
            self.refuse(
                output.if_exists == IfExists::Append,
                "if_exists",
                "there is no file to append to",
                hint,
            );
        }
        self.variable("password_env", output.password_env.as_deref());
        self.within("security", |rules| rules.security(&output.security));
    }

    fn output_path(&mut self) {
        let output = &self.job.output;
        let columns = output.partition_by.iter().map(String::as_str);
        self.path("path", &output.path, &columns.chain(["n"]).collect::<Vec<_>>());
        let path = self.job.expand(&output.path);
        let is_named_in =
            |text: &str| output.partition_by.iter().any(|column| text.contains(&format!("{{{column}}}")));
        let is_hadoop = output.layout == FolderLayout::Hadoop && is_named_in(&path);
        let hint = "take the {column} out of the path, or remove layout";
        self.refuse(is_hadoop, "path", "the Hadoop layout names its own folders and files", hint);
        let host = path.split_once("://").and_then(|(_, rest)| rest.split('/').next());
        let hint = "put the {column} after the bucket or the host";
        self.refuse(host.is_some_and(is_named_in), "path", "all files of a run go to one store", hint);
    }

    fn text_format(&mut self) {
        let (output, Ok(format)) = (&self.job.output, self.job.output_format()) else { return };
        if matches!(format, OutputFormat::Csv | OutputFormat::Tsv) {
            self.problems.extend(output.text_format(format).err());
            return;
        }
        let keys = [
            ("delimiter", output.delimiter.is_some()),
            ("decimal", output.decimal.is_some()),
            ("encoding", output.encoding.is_some()),
            ("dialect", output.dialect != Dialect::Plain),
        ];
        for (key, is_set) in keys {
            let hint = format!(
                "end output.path with .csv; to say how a source is spelt, put {key} under its [[link]]"
            );
            let hint = if key == "dialect" { "remove it, or end output.path with .csv" } else { &hint };
            self.refuse(is_set, key, &format!("output.{key} is for CSV and TSV files"), hint);
        }
    }

    /// Braces that give nothing would send every run's files to one path, or to a parent folder.
    fn braces_in_path(&mut self) {
        let output = &self.job.output;
        for name in super::in_braces(&output.path) {
            let is_empty =
                self.resolved.params.get(name).is_some_and(|value| value.to_string().trim().is_empty());
            let hint = format!("give it a value under [params] or with --set params.{name}=VALUE");
            self.refuse(is_empty, "path", &format!("the param {name} is empty"), &hint);
            let is_column = output.partition_by.iter().any(|column| name_key(column) == name_key(name));
            let hint = "braces hold a param's name; for a date, write {day} and under [params] \
                        day = { formula = 'TEXT(TODAY(), \"yyyy-mm-dd\")' }";
            self.require(
                is_param_name(name) || is_column,
                "path",
                &format!("{{{name}}} names nothing"),
                hint,
            );
        }
    }

    fn workbook_output(&mut self) {
        let output = &self.job.output;
        let most = self.resolved.links.iter().map(|link| link.layout.capacity()).max().unwrap_or(u64::MAX);
        let message = format!("a sheet holds at most {} records", grouped(most));
        let hint = "lower max_records, or leave it out to fill each sheet";
        self.refuse(output.max_records.is_some_and(|records| records > most), "max_records", &message, hint);
    }

    fn one_table_output(&mut self) {
        let output = &self.job.output;
        let for_workbooks = [
            ("template", output.template.is_some()),
            ("password_env", output.password_env.is_some()),
            ("overflow", output.overflow == Overflow::Sheet),
        ];
        self.refuse_keys(&for_workbooks, "is for workbooks", "remove it, or end output.path with .xlsx");
        let several = output.path == "-"
            && output.split == Split::EveryWave
            && self.job.links.iter().any(|link| link.waves.is_some());
        self.refuse(
            several,
            "split",
            "standard output takes one file",
            "remove split, or give output.path a file's name",
        );
    }
}
