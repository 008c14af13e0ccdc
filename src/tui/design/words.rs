//! Plain words for job keys' names, choices and defaults.

use super::fields::Field;
use crate::job::{Choice, Key, Shape};
use crate::tui::app::App;

/// The fixed values of a key; none for one that takes others.
pub fn choices(key: &Key) -> &[Choice] {
    match &key.shape {
        Shape::Choice(choices) => choices,
        _ => &[],
    }
}

/// A label for a key that the layout does not name.
pub fn label(key: &Key) -> String {
    let words = match key.name.as_str() {
        "mode" => "credentials".to_owned(),
        "kms_key_id" => "KMS key".to_owned(),
        "landscape" => "always landscape".to_owned(),
        "role_arn" => "role ARN".to_owned(),
        name => name.replace("_env", " variable").replace('_', " "),
    };
    words[..1].to_uppercase() + &words[1..]
}

/// A choice in a few words. The empty value stands for a key that is left out.
pub fn choice(key: &Key, value: &str) -> String {
    match (key.name.as_str(), value) {
        ("mode", "") => "never: all rows are one wave",
        ("mode", "count") => "every so many rows",
        ("mode", "column-value") => "at a marker value in a column",
        ("mode", "duplicate-key") => "when a key repeats",
        ("mode", "key-change") => "when a key changes",
        ("mode", "internal") => "this machine's",
        ("mode", "external") => "keys",
        ("mode", "assume-role") => "a role",
        ("marker", "before") => "before that row",
        ("marker", "after") => "after that row",
        ("split", "when-full") => "when full",
        ("split", "between-waves") => "between waves",
        ("split", "every-wave") => "every wave",
        ("overflow", "workbook") => "starts a workbook",
        ("overflow", "sheet") => "starts a sheet",
        ("if_exists" | "on_error", "fail") => "stop",
        ("on_error", "reject") => "set it aside",
        ("dialect", "plain") => "programs",
        ("dialect", "excel") => "people with Excel",
        ("publish", "all") => "all at the end",
        ("publish", "each") => "one by one",
        ("layout", "traditional") => "North/",
        ("layout", "hadoop") => "region=North/",
        ("merged", "first") => "first only",
        ("merged", "fill") => "fill all",
        ("as", "integral") => "all at once",
        ("as", "burst") => "in bursts",
        ("work_area", "discard") => "read afresh",
        ("work_area", "reuse") => "save and reuse",
        ("location", "file") => "on disk",
        ("location", "memory") => "in memory",
        ("decimal", ".") => "point: 1,234.50",
        ("decimal", ",") => "comma: 1.234,50",
        ("date_order", "dmy") => "day, month, year",
        ("date_order", "mdy") => "month, day, year",
        ("date_order", "ymd") => "year, month, day",
        ("delimiter", ",") => "comma",
        ("delimiter", ";") => "semicolon",
        ("delimiter", "|") => "bar",
        ("delimiter", "\t" | "\\t") => "tab",
        ("header", "true") => return header_words(1),
        ("header", "false") => return header_words(0),
        ("header", rows) if let Ok(rows) = rows.parse() => return header_words(rows),
        (_, "") => "automatic",
        _ => value,
    }
    .to_owned()
}

/// A link's `header`, as the form, its list and the range picker all say it.
pub fn header_words(rows: u32) -> String {
    match rows {
        0 => "no header".to_owned(),
        1 => "1 header row".to_owned(),
        _ => format!("{rows} header rows"),
    }
}

/// What holds while a field is empty.
pub fn placeholder(app: &App, field: &Field) -> String {
    let job = app.job();
    let sample = field.link.and_then(|link| app.preview.rows(link));
    let own_name = field.key.path.strip_prefix("link.").unwrap_or_default();
    if let Some(found) = sample.and_then(|sample| sample.detected(own_name)) {
        return format!("{} (detected)", choice(field.key, found));
    }
    match (field.key.path.as_str(), field.link) {
        ("link.name", Some(link)) => return job.link_name(link),
        ("link.sheet", Some(link)) if job.links[link].table.is_some() => "the table's own",
        ("link.sheet", Some(link)) => {
            return job.link_sheet(link).unwrap_or_else(|| "none: it is not written".into());
        }
        ("link.table", Some(link)) if job.loads_database() => return job.link_name(link),
        ("link.merge_on", _) => "choose a column",
        ("link.source", _) => "choose a file",
        ("link.from", _) => "none: it reads a source",
        ("link.query", _) => "select …",
        ("link.range", _) => "the table on the first sheet",
        ("link.sheet_field", _) => "no column: one sheet",
        ("link.table" | "link.start", _) => "choose on the workbook's grid",
        ("link.key", _) => "none: not a lookup table",
        ("link.limit" | "link.fetch.unit", _) => "all rows",
        ("link.max_rejects" | "link.max_age", _) => "no limit",
        ("link.archive", _) => "nowhere: they stay",
        ("expect_every", _) => "never late",
        ("link.encoding", _) => "UTF-8",
        ("link.format" | "output.format", _) => "from the file's name",
        ("link.waves.column" | "link.waves.value" | "link.columns.on", _) => "choose one",
        ("link.columns.name", _) => "as in the source",
        ("link.columns.column", _) => return app.draft.get(&field.sibling("name")).unwrap_or_default(),
        ("link.columns.take", _) => "the cell's value",
        ("link.columns.width", _) => "fitted",
        ("link.columns.type" | "link.columns.format", _) => "automatic",
        (
            "link.header" | "link.delimiter" | "link.quote" | "link.escape" | "link.skip_rows"
            | "link.decimal" | "link.date_order",
            _,
        ) => "automatic",
        ("link.security.region" | "output.security.region", _) => "this machine's, or the bucket's",
        ("link.security.endpoint" | "output.security.endpoint", _) => "the cloud's own",
        ("link.security.session_name" | "output.security.session_name", _) => "sheetwave",
        ("link.report.chart.y", _) => "no chart",
        ("link.report.chart.x", _) => "choose a column",
        ("link.report.highlight.columns", _) => "the whole row",
        ("link.report.highlight.color" | "output.delimiter", _) => "automatic",
        ("link.report.editable", _) => "all: nothing is locked",
        ("link.report.print.paper", _) => "the printer's",
        ("output.decimal", _) => "point",
        ("output.encoding", _) => "UTF-8",
        ("output.max_records", _) => "as many as fit",
        ("output.partition_by", _) => "no column: one folder",
        ("output.rejects", _) => "beside the output",
        ("workspace.page_count", _) => return job.workspace.pages_held().to_string(),
        _ => return field.key.default.as_ref().map_or("none".into(), |default| choice(field.key, default)),
    }
    .to_owned()
}
