//! `sheetwave convert`: a job built from flags.

use std::path::{Path, PathBuf};

use super::Outcome;
use super::run::Telling;
use super::session::{Failure, Loaded, Sets, cancel_on_signals};
use super::step_flags::StepFlags;
use crate::diagnostic::Error;
use crate::engine::Options;
use crate::job::{self, Document, Job, Link, Many, OutputFormat};

#[derive(clap::Args)]
#[command(override_usage = "sheetwave convert [OPTIONS] <IN>... <OUT>")]
pub struct Args {
    /// The inputs, then the output; - is standard input or output. Each input gets its own sheet or table,
    /// but a quoted wildcard, or an output that holds one table, stacks them
    #[arg(required = true, num_args = 1.., value_name = "IN... OUT")]
    paths: Vec<String>,

    /// The inputs' format, where their names do not say
    #[arg(long, value_name = "FORMAT", help_heading = "Reading")]
    from: Option<String>,
    /// The cells to read from a workbook: Pay!A1:G8, a sheet, a name or a table
    #[arg(long, help_heading = "Reading")]
    range: Option<String>,
    /// The SQL to run on a database
    #[arg(long, help_heading = "Reading")]
    query: Option<String>,
    /// Take only the first N records
    #[arg(long, value_name = "N", help_heading = "Reading")]
    limit: Option<String>,

    /// The output's format, where its name does not say
    #[arg(long, value_name = "FORMAT", help_heading = "Writing")]
    to: Option<String>,
    /// The sheet to write
    #[arg(long, value_name = "NAME", help_heading = "Writing")]
    sheet: Option<String>,
    /// Write a sheet for each value of a column
    #[arg(long, value_name = "COLUMN", help_heading = "Writing")]
    sheet_field: Option<String>,
    /// Write a folder for each value of a column
    #[arg(long, value_name = "COLUMN", help_heading = "Writing")]
    partition_by: Vec<String>,
    /// Start a new file after N records
    #[arg(long, value_name = "N", help_heading = "Writing")]
    max_records: Option<String>,
    /// Replace the output if it is there
    #[arg(long, help_heading = "Writing")]
    replace: bool,
    /// Add the rows to the output if it is there
    #[arg(long, conflicts_with = "replace", help_heading = "Writing")]
    append: bool,

    /// Keep the job in a file, to run or edit later
    #[arg(long, value_name = "JOB.toml")]
    save_job: Option<PathBuf>,
    /// Show the plan, and write no output
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    telling: Telling,
    #[command(flatten)]
    sets: Sets,
    #[command(flatten)]
    steps: StepFlags,
}

pub fn run(args: Args) -> Outcome {
    let file = job::absolute(args.save_job.as_deref().unwrap_or(Path::new("convert.toml")));
    let document = args.document(&file)?;
    let (job, problems) = document.job(&file);
    if let Some(problem) = problems.into_iter().next() {
        return Err(problem.into());
    }
    if let Some(path) = &args.save_job {
        check_free(path, &args.paths)?;
        save(path, &document.to_string(), args.replace)?;
    }
    let (loaded, options) = (
        Loaded::from_flags(Job { now: args.sets.today, ..job }),
        Options { cancel: cancel_on_signals()?, ..Options::default() },
    );
    if args.dry_run {
        super::plan::show(&loaded, &options, args.telling.json)
    } else {
        super::run::one(&loaded, &options, &args.telling)
    }
}

impl Args {
    fn document(&self, file: &Path) -> Result<Document, Failure> {
        let Some((output, inputs @ [_, ..])) = self.paths.split_last() else {
            return Err(Error::invalid("convert needs an input and an output")
                .hint("sheetwave convert orders.csv orders.xlsx")
                .into());
        };
        let mut job = Job { file: file.to_owned(), ..Job::default() };
        job.output.path = job.respell(output);
        job.output.partition_by = Many::List(self.partition_by.clone());
        let inputs: Vec<String> = inputs.iter().map(|input| job.respell(&as_source(input))).collect();
        let holds_sheets = self
            .to
            .as_ref()
            .map_or(job.output_format()? == OutputFormat::Xlsx, |to| to.eq_ignore_ascii_case("xlsx"));
        if self.sheet.is_some() && !holds_sheets {
            let error = Error::invalid("--sheet names the sheet to write, and this output has none");
            return Err(error.hint("to pick the sheet to read, use --range").into());
        }
        job.links = match inputs.len() {
            2.. if !holds_sheets && !job.loads_database() => {
                vec![Link { source: Many::List(inputs), ..Link::default() }]
            }
            _ => {
                inputs.into_iter().map(|input| Link { source: Many::One(input), ..Link::default() }).collect()
            }
        };
        let mut document = Document::from_job(&job);
        let mut set = |key: &str, value: Option<&str>| value.map_or(Ok(()), |value| document.set(key, value));
        set("output.format", self.to.as_deref())?;
        set("output.max_records", self.max_records.as_deref())?;
        set("output.if_exists", self.replace.then_some("replace").or(self.append.then_some("append")))?;
        let steps = self.steps.steps()?;
        for link in 0..job.links.len() {
            let own_sheet = (job.links.len() > 1 && holds_sheets).then(|| job.link_name(link));
            let keys = [
                ("sheet", self.sheet.as_ref().or(own_sheet.as_ref())),
                ("format", self.from.as_ref()),
                ("range", self.range.as_ref()),
                ("query", self.query.as_ref()),
                ("limit", self.limit.as_ref()),
                ("sheet_field", self.sheet_field.as_ref()),
                ("steps", steps.as_ref()),
            ];
            keys.into_iter()
                .try_for_each(|(key, value)| set(&format!("link.{link}.{key}"), value.map(String::as_str)))?;
        }
        document.apply(&self.sets.sets, file)?;
        Ok(document)
    }
}

/// The braces in the name of a file that is there are no param.
fn as_source(input: &str) -> String {
    if input.contains('{') && Path::new(input).is_file() { globset::escape(input) } else { input.to_owned() }
}

/// Refuses to save the job over data, as when its name was left out and an input took its place.
fn check_free(path: &Path, used: &[String]) -> Result<(), Error> {
    let is_job = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    let is_used = used.iter().any(|used| job::absolute(Path::new(used)) == job::absolute(path));
    if is_used || !is_job && path.exists() {
        return Err(Error::invalid(format!("saving the job as {} would overwrite data", path.display()))
            .hint("give --save-job a name of its own, such as job.toml"));
    }
    Ok(())
}

fn save(path: &Path, text: &str, replace: bool) -> Result<(), Error> {
    if !replace && std::fs::read(path).is_ok_and(|old| old != text.as_bytes()) {
        return Err(Error::failed(format!("{} already exists", path.display()))
            .hint("save the job under another name, or add --replace"));
    }
    let folder = path.parent().unwrap_or(Path::new(""));
    let saved = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(path, text));
    saved.map_err(|error| Error::io("write", path.display(), &error))
}
