//! The flags of `convert` that each add a step. They apply in the order given, which clap's derived
//! parsers forget.

use clap::{Arg, ArgAction, ArgMatches, Command};
use toml_edit::{Array, InlineTable, Value};

use crate::diagnostic::{Error, Result};

/// Each flag, with the name of its value and its help.
const FLAGS: [(&str, &str, &str); 4] = [
    ("filter", "FORMULA", "Keep the rows where a formula is true: '[amount] > 100'"),
    ("add", "NAME=FORMULA", "Add or replace a column: 'net=[amount] - [tax]'"),
    (
        "sort",
        "COLUMN",
        "Sort by a column, or by -COLUMN from the largest; another --sort right after it breaks ties",
    ),
    ("step", "STEP", "Any step, as a job file has it: '{ top = 10 }'"),
];

/// The flags that were given, in their order, each with its value.
pub struct StepFlags(Vec<(&'static str, String)>);

impl clap::Args for StepFlags {
    fn augment_args(command: Command) -> Command {
        command.args(FLAGS.map(|(name, value, help)| {
            let flag = Arg::new(name).long(name).value_name(value).help(help);
            flag.action(ArgAction::Append)
                .allow_hyphen_values(true)
                .help_heading("Shaping, in the order given")
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for StepFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Vec::new();
        for (name, ..) in FLAGS {
            let values = matches.get_many::<String>(name).into_iter().flatten();
            let places = matches.indices_of(name).into_iter().flatten();
            given.extend(places.zip(values).map(|(place, value)| (place, (name, value.clone()))));
        }
        given.sort();
        Ok(StepFlags(given.into_iter().map(|(_, flag)| flag).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl StepFlags {
    /// The value of a link's `steps`, as TOML; `None` if there are none.
    pub fn steps(&self) -> Result<Option<String>> {
        let mut steps = Array::new();
        for flags in self.0.chunk_by(|a, b| a.0 == "sort" && b.0 == "sort") {
            let (name, value) = &flags[0];
            steps.push(match *name {
                "filter" => InlineTable::from_iter([("filter", value)]),
                "add" => new_column(value)?,
                "sort" => sort(flags.iter().map(|(_, column)| column.as_str())),
                _ => any_step(value)?,
            });
        }
        Ok((!steps.is_empty()).then(|| steps.to_string()))
    }
}

fn new_column(text: &str) -> Result<InlineTable> {
    let unnamed = || {
        Error::invalid(format!("--add {text}: the column needs a name")).hint("write --add 'Name=FORMULA'")
    };
    let (name, formula) = text.split_once('=').ok_or_else(unnamed)?;
    Ok(InlineTable::from_iter([("add", name.trim()), ("formula", formula.trim())]))
}

fn sort<'a>(columns: impl Iterator<Item = &'a str>) -> InlineTable {
    let (mut all, mut descending) = (Array::new(), Array::new());
    for column in columns {
        all.push(column.strip_prefix('-').unwrap_or(column));
        descending.extend(column.strip_prefix('-'));
    }
    let lists = [("sort", all), ("descending", descending)];
    lists.into_iter().filter(|(_, list)| !list.is_empty()).collect()
}

fn any_step(text: &str) -> Result<InlineTable> {
    match text.trim().parse::<Value>() {
        Ok(Value::InlineTable(step)) => Ok(step),
        _ => Err(Error::invalid(format!("--step {text}: this is not a TOML table in braces"))
            .hint("write --step '{ top = 10 }', with text in double quotes")),
    }
}
