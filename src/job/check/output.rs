//! The rules for `[output]`.

mod database;

use super::Rules;
use crate::job::{IfExists, OutputFormat, Overflow, Split};
use crate::text::{grouped, quoted};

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
            self.path("path", &output.path, &["n"]);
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
        let same = output
            .rejects
            .as_ref()
            .is_some_and(|rejects| self.job.expand(rejects) == self.job.expand(&output.path));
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
        self.positive("max_records", output.max_records);
        for (index, column) in output.partition_by.iter().enumerate() {
            let twice =
                output.partition_by[..index].iter().any(|earlier| earlier.eq_ignore_ascii_case(column));
            self.refuse(
                twice,
                "partition_by",
                &format!("{} is listed twice", quoted(column)),
                "list each column once",
            );
        }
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

    fn workbook_output(&mut self) {
        let output = &self.job.output;
        let most = self.job.sheet_layout().capacity();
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
        for (key, set) in for_workbooks {
            self.refuse(
                set,
                key,
                &format!("{key} is for workbooks"),
                "remove it, or end output.path with .xlsx",
            );
        }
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
