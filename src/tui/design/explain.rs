//! What a field does to this job, in a sentence.

use super::fields::{Field, Role};
use super::{calculated, columns, pickers, words};
use crate::engine::Plan;
use crate::job::{
    ColumnRef, FetchMode, FetchUnit, FolderLayout, IfExists, Job, Marker, OnError, Overflow, Split, WaveMode,
    WorkArea,
};
use crate::table::Kind;
use crate::text::{counted, file_size, grouped, listed, quoted};
use crate::tui::app::App;
use crate::tui::keys::Action;
use crate::tui::plan::{files_of, has_sheets, inputs};
use crate::tui::secrets;

/// The effect of a field on this job where there is one to tell, and otherwise the key's own help.
pub fn explain(app: &App, field: &Field) -> String {
    let meaning = words::choices(field.key).iter().find(|choice| choice.value == field.effective(app));
    let general = || format!("{} {}", help(field), meaning.map_or("", |choice| &choice.help));
    match (&field.role, field.link) {
        (Role::Button(..), _) if field.path.is_empty() => {
            Some("These do not apply to this source or output, or are seldom needed.".into())
        }
        (Role::Value, _) if field.key.name.ends_with("_env") && !secrets::is_set(&field.value(app)) => Some(
            format!("{} Give its name, never the secret, and set it before sheetwave starts.", help(field)),
        ),
        (Role::Mode(mode), _) => Some(wave_mode(mode).into()),
        (_, Some(link)) => of_a_link(app, field, link),
        _ => of_the_output(app, field),
    }
    .unwrap_or_else(general)
}

fn help(field: &Field) -> String {
    field.key.help.replace('`', "")
}

fn wave_mode(mode: &str) -> &'static str {
    match mode {
        "count" => "Waves of one size, such as 5,000 rows each.",
        "column-value" => "A wave ends at each row that holds a marker, such as a TOTAL line.",
        "duplicate-key" => "No wave holds the same key twice: a repeat starts the next one.",
        "key-change" => "A wave for each run of one key, such as each day of sorted rows.",
        _ => "The rows are not cut into batches. A new file starts only when a sheet is full.",
    }
}

fn exact(app: &App) -> Option<&Plan> {
    app.preview.plan().filter(|plan| plan.exact)
}

fn of_a_link(app: &App, field: &Field, index: usize) -> Option<String> {
    let (job, plan) = (app.job(), exact(app));
    let (link, name) = (&job.links[index], job.link_name(index));
    let totals = plan.and_then(|plan| plan.links.get(index));
    let rows = totals.map_or("its rows".into(), |totals| counted(totals.read, "row"));
    Some(match field.key.path.trim_start_matches("link.") {
        "source" => {
            let columns = counted(app.preview.rows(index)?.columns().len() as u64, "column");
            let add = app.settings.keymap.key(Action::Add);
            format!("Gives {rows} in {columns}. To stack several files, use a wildcard or press {add}.")
        }
        "table" | "merge_on" if job.loads_database() => {
            let table = plan?.tables.iter().find(|table| table.link == name)?;
            format!(
                "{name} loads {}: {}. The plan shows which column feeds which.",
                table.name,
                table.effect()
            )
        }
        "sheet" if link.table.is_some() => {
            format!("{name} fills the table {}, on whichever sheet it is.", link.table.as_ref()?)
        }
        "sheet" if link.sheet_field.is_some() => {
            format!("Rows with no {} go to this sheet.", link.sheet_field.as_ref()?)
        }
        "sheet" => format!("{name} writes {rows} to the sheet {}.", job.link_sheet(index)?),
        "sheet_field" => match &link.sheet_field {
            Some(column) => format!(
                "A sheet for each value of {column}{}. The column itself is left out.",
                such_as(app, index, column)
            ),
            None => {
                "Choose a column, such as a region, to give each of its values a sheet of its own.".into()
            }
        },
        "name" => format!("Plans and messages call this link {name}; so does --set link.{name}.source=…"),
        "limit" => format!("Only the first {} are read: handy for a trial run.", counted(link.limit?, "row")),
        key if key.starts_with("waves.") => waves(app, index)?,
        "on_error" | "max_rejects" if link.on_error == OnError::Reject => {
            let found = totals.map_or(String::new(), |totals| {
                match (grouped(totals.rejected), totals.rejected_files) {
                    (rejected, 0) => format!(" Now: {rejected} of {rows}."),
                    (rejected, files) => {
                        format!(" Now: {}, and {rejected} of {rows}.", counted(files, "whole file"))
                    }
                }
            });
            let most = link
                .max_rejects
                .map_or(String::new(), |most| format!("; over {} stop the run", grouped(most)));
            format!("A bad row goes to the rejects file with its reason{most}.{found}")
        }
        "on_error" => "A row that cannot be written as it is stops the run, and nothing is published.".into(),
        "key" if link.key.is_some() && link.sheet.is_some() => {
            format!(
                "Other links can now add columns from {name}. It is also written: clear its sheet to leave it out."
            )
        }
        "header" | "delimiter" | "skip_rows" | "encoding" | "format" | "header_has" | "stop_at" | "range" => {
            let table = app.preview.rows(index)?;
            let names = listed(table.columns().iter().map(|column| &column.name).take(4));
            let more = if table.columns().len() > 4 { ", …" } else { "." };
            format!("{} Now: {rows} of {names}{more}", help(field))
        }
        "decimal" => format!("{} {}", help(field), read_as(app, index, "numbers", Kind::is_numeric)?),
        "date_order" => format!(
            "{} {}",
            help(field),
            read_as(app, index, "dates", |kind| matches!(kind, Kind::Date | Kind::DateTime))?
        ),
        key if key.starts_with("columns.") => of_a_column(app, field, index)?,
        "fetch.as" | "fetch.unit" if link.fetch.mode == FetchMode::Burst && link.fetch.unit.is_none() => {
            "Each burst ends a wave. Say how much one holds; until then it is the whole source.".into()
        }
        "fetch.as" | "fetch.unit" | "fetch.of" if link.fetch.mode == FetchMode::Burst => {
            let unit =
                counted(link.fetch.unit?, if link.fetch.of == FetchUnit::Files { "file" } else { "row" });
            format!("{name} is read {unit} at a time, and each burst ends a wave.")
        }
        "key" => match &link.key {
            Some(key) => format!(
                "Other links can add columns from {name}, finding its rows by {key}: in their Columns, add one."
            ),
            None => format!("Choose a column of unique keys to let other links look values up in {name}."),
        },
        "array_field" if link.array_field.is_some() => format!(
            "Each object in {} is a row. To write the record's other columns beside it, keep them in Columns.",
            link.array_field.as_ref()?
        ),
        "once" | "archive" if link.once || link.archive.is_some() => {
            format!("{} Now: {}.", help(field), inputs::of_inbox(plan?, Some(&name))?)
        }
        "repeat" if link.repeat => format!("Every workbook gets all of {name}, as a reference sheet."),
        "work_area" if link.work_area == WorkArea::Reuse => super::work_area::explain(app, index),
        "work_area" => {
            "Every plan and run reads the source again. Saving pays off for big workbooks and queries.".into()
        }
        _ => return None,
    })
}

/// Which of a link's columns have a type.
fn read_as(app: &App, link: usize, what: &str, wanted: fn(Kind) -> bool) -> Option<String> {
    let columns = app.preview.rows(link)?.columns().iter().filter(|column| wanted(column.kind));
    Some(match listed(columns.map(|column| &column.name).take(6)) {
        names if names.is_empty() => format!("No column is read as {what} now."),
        names => format!("Read as {what} now: {names}."),
    })
}

fn of_a_column(app: &App, field: &Field, link: usize) -> Option<String> {
    let spec = columns::entry_of(app, app.design.section)?;
    let source = spec.column.as_ref().map(|column| match column {
        ColumnRef::Name(name) => name.clone(),
        ColumnRef::Position(position) => format!("column {position}"),
    });
    let found = columns::source_of(app.preview.rows(link), &spec).zip(app.preview.rows(link));
    Some(match (field.key.name.as_str(), &spec.lookup) {
        ("lookup" | "on" | "column", Some(table)) => {
            format!("Each row finds its {} in {table}, and takes {} from there.", spec.on?, source?)
        }
        ("name" | "column", None) if spec.take.is_none() && !spec.is_fixed() => {
            format!("Writes {} under the header {}.", source?, spec.name?)
        }
        ("name" | "cell", None) if spec.cell.is_some() => {
            format!("Writes each file's cell {} on every row, under the header {}.", spec.cell?, spec.name?)
        }
        ("name" | "label", None) if spec.label.is_some() => {
            format!(
                "Writes the value labelled {} in each file, under the header {}.",
                spec.label?, spec.name?
            )
        }
        ("type", _) => match spec.kind.map(Kind::from) {
            Some(Kind::Text) => "Every value is written as text, exactly as the source spells it.".into(),
            Some(kind) => format!("A value that is not a valid {} makes its row a bad row.", kind.name()),
            None => {
                let kind = found.map(|(column, table)| {
                    columns::detected_kind(app, link, &table.columns()[column]).name()
                })?;
                format!("Detected as {kind}. A value that does not fit is kept as text, with a warning.")
            }
        },
        ("format", _) => format!("Excel shows the values as {}; they stay as they are.", spec.format?),
        _ => return None,
    })
}

/// What a link's wave settings come to.
pub fn waves(app: &App, link: usize) -> Option<String> {
    let waves = app.job().links.get(link)?.waves.as_ref()?;
    let rule = match waves.mode {
        WaveMode::Count => format!("A new wave starts every {}", counted(waves.count?, "row")),
        WaveMode::ColumnValue => {
            let side = if waves.marker == Marker::Before { "before" } else { "after" };
            format!(
                "A wave ends {side} each row where {} is {}",
                waves.column.as_ref()?,
                quoted(&waves.value.as_ref()?.to_string())
            )
        }
        WaveMode::DuplicateKey => {
            format!("A new wave starts when a value of {} is already in this one", waves.column.as_ref()?)
        }
        WaveMode::KeyChange => format!("A new wave starts whenever {} changes", waves.column.as_ref()?),
    };
    Some(match exact(app) {
        Some(plan) => format!("{rule}. The job has {}.", counted(plan.waves, "wave")),
        None => format!("{rule}."),
    })
}

fn such_as(app: &App, link: usize, column: &str) -> String {
    let table = app.preview.rows(link);
    let values =
        table.and_then(|table| Some(pickers::values(table, table.position(column)?))).unwrap_or_default();
    let some: Vec<&str> =
        values.keys().map(String::as_str).filter(|value| !value.is_empty()).take(3).collect();
    if some.is_empty() {
        String::new()
    } else {
        format!(" ({}{})", some.join(", "), if values.len() > 3 { ", …" } else { "" })
    }
}

fn of_the_output(app: &App, field: &Field) -> Option<String> {
    let (job, plan) = (app.job(), exact(app));
    let output = &job.output;
    let makes =
        plan.map_or(String::new(), |plan| format!(" That makes {}.", files_of(job, plan.files.len())));
    Some(match field.key.path.trim_start_matches("output.") {
        "path" if job.loads_database() => {
            "Each link loads a table, which its own page names. Nothing connects while you type.".into()
        }
        "if_exists" if job.loads_database() => {
            let effects = plan?.tables.iter().map(|table| format!("{}: {}", table.name, table.effect()));
            format!("If a table is already there. Now {}.", effects.collect::<Vec<_>>().join("; "))
        }
        "path" => {
            let hint = "End it in .xlsx, .csv, .tsv, .jsonl or .parquet; {n} numbers the files. A URL such as sqlite://data.db loads a database.";
            let Some((plan, first)) = plan.and_then(|plan| Some((plan, plan.files.first()?))) else {
                return Some(hint.into());
            };
            let size = file_size(plan.files.iter().map(|file| file.estimated_bytes).sum());
            let rest = if plan.files.len() > 1 {
                format!(" and {} more", grouped(plan.files.len() as u64 - 1))
            } else {
                String::new()
            };
            format!("Writes {}{rest}, about {size}. {hint}", first.path)
        }
        "max_records" => match output.max_records.or(plan.and_then(|plan| plan.max_records)) {
            Some(most) => {
                let holder = if has_sheets(job) { "sheet" } else { "file" };
                format!("A {holder} is full at {}, header not counted.{makes}", counted(most, "record"))
            }
            None => "There is no limit, so all rows go in one file.".into(),
        },
        "overflow" if output.overflow == Overflow::Sheet => {
            format!("Rows that do not fit go on in \"{} (2)\" of the same workbook.{makes}", first_sheet(job))
        }
        "overflow" => {
            format!("Rows that do not fit in {} go on in the next workbook.{makes}", first_sheet(job))
        }
        "split" => match output.split {
            Split::WhenFull => {
                format!("Waves share a file until a sheet is full, so a wave may be cut in two.{makes}")
            }
            Split::BetweenWaves => {
                format!("A wave that does not fit starts a fresh file, so waves stay whole.{makes}")
            }
            Split::EveryWave => format!("Each wave gets a file of its own.{makes}"),
        },
        "header" if output.has_header() => "Each sheet starts with the column names.".into(),
        "header" => "Sheets start with the first record, without column names.".into(),
        "if_exists"
            if output.if_exists == IfExists::Append && plan.is_some_and(|plan| !plan.replaced.is_empty()) =>
        {
            appending(job, plan?)?
        }
        "if_exists" => {
            let meaning =
                words::choices(field.key).iter().find(|choice| choice.value == field.effective(app))?;
            format!(
                "If a file is already there: {} {}",
                meaning.help.to_lowercase(),
                plan.map(impact).unwrap_or_default()
            )
        }
        "partition_by" if output.partition_by.is_empty() => {
            "Choose a column, such as a region, to give each of its values a folder of its own.".into()
        }
        "partition_by" | "layout" => {
            let style = if output.layout == FolderLayout::Hadoop {
                " Spark, Hive and DuckDB read these names."
            } else {
                ""
            };
            format!("Writes {} and so on, without the column.{makes}{style}", plan?.files.first()?.path)
        }
        "params" if calculated::formula_of(app, &field.path).is_some() => {
            let name = &field.label;
            format!(
                "Today {{{name}}} is {}. Each run calculates it, unless --set params.{name}=… gives it.",
                calculated::value_of(app, name)
            )
        }
        "params" if field.path != "params" => {
            let name = &field.label;
            format!(
                "{{{name}}} in paths and sheet names, :{name} in queries. Change it for a run with --set params.{name}=…"
            )
        }
        _ => return None,
    })
}

fn first_sheet(job: &Job) -> String {
    (0..job.links.len()).find_map(|link| job.link_sheet(link)).unwrap_or_else(|| "a sheet".into())
}

/// Where the rows go in the first file that is appended to.
fn appending(job: &Job, plan: &Plan) -> Option<String> {
    let file = plan.files.iter().find(|file| Some(&file.path) == plan.replaced.first())?;
    let sheet = file.sheets.first()?;
    let (rows, name) = (counted(sheet.records, "row"), &sheet.name);
    Some(match (has_sheets(job), sheet.existing) {
        (false, _) => format!("Adds {rows} at the end of {}.", file.path),
        (_, 0) => {
            format!("Adds {rows} to {} on the sheet {name}, which is new or has no rows yet.", file.path)
        }
        (_, there) => {
            format!("Adds {rows} under the {} on the sheet {name} of {}.", grouped(there), file.path)
        }
    })
}

fn impact(plan: &Plan) -> String {
    match (plan.replaced.len() as u64, plan.removed.len() as u64) {
        (0, 0) if plan.obstacle.is_none() => "None is there now.".into(),
        (0, 0) => String::new(),
        (replaced, 0) => format!("Now that is {}.", counted(replaced, "file")),
        (replaced, removed) => {
            format!("Now that is {} and {}.", counted(replaced, "file"), counted(removed, "leftover"))
        }
    }
}
