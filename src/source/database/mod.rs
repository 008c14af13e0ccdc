//! Databases, read by a query and never written to.

mod feed;
mod postgres;
mod sqlite;

use super::{Request, Source};
use crate::diagnostic::{Error, ErrorKind, Result};
use crate::job::{Resolved, Scalar};
use crate::text::did_you_mean;
use feed::Feed;

/// A table or a view.
#[derive(Clone, Debug, PartialEq)]
pub struct DatabaseTable {
    /// Its name, spelt as a query needs it.
    pub name: String,
    /// `table` or `view`.
    pub kind: String,
}

/// A path as a link's `source` has it: a database file is read through a URL.
pub fn as_source(path: String) -> String {
    let database = [".db", ".sqlite", ".sqlite3"].iter().any(|end| path.ends_with(end));
    if database && !path.contains("://") { format!("sqlite://{path}") } else { path }
}

/// Runs the link's query.
pub fn open(request: &Request) -> Result<Box<dyn Source>> {
    let query = request.link().query.as_deref().filter(|query| !query.trim().is_empty());
    let query = query.ok_or_else(|| Error::invalid("a database needs a query").key("query"))?;
    Ok(Box::new(run(request, query, query)?))
}

/// The tables and views in the link's database, by name.
pub fn tables(request: &Request) -> Result<Vec<DatabaseTable>> {
    let (mut feed, mut tables) = (run(request, sqlite::TABLES, postgres::TABLES)?, Vec::new());
    while let Some(batch) = feed.next()? {
        let rows = batch.rows.iter();
        tables.extend(rows.map(|row| DatabaseTable {
            name: row.cell(0).text.to_owned(),
            kind: row.cell(1).text.to_owned(),
        }));
    }
    Ok(tables)
}

fn run(request: &Request, for_sqlite: &str, for_postgres: &str) -> Result<Feed> {
    let url = request.link().source.first().cloned().unwrap_or_default();
    match url.split_once("://") {
        Some((scheme, path)) if scheme.eq_ignore_ascii_case("sqlite") => {
            sqlite::open(path, for_sqlite, request)
        }
        Some((_, address)) => postgres::open(address, for_postgres, request),
        None => Err(Error::invalid("the source is not a database").key("source")),
    }
}

/// The value of a query's `:name`.
fn param<'a>(job: &'a Resolved, name: &str) -> Result<&'a Scalar> {
    job.params.get(name).ok_or_else(|| {
        let known: Vec<&String> = job.params.keys().collect();
        let hint = match known.is_empty() {
            true => format!("add [params], and under it {name} = \"...\""),
            false => did_you_mean(name, &known),
        };
        Error::invalid(format!("the query uses :{name}, which is not in [params]"))
            .of_kind(ErrorKind::MissingParam(name.to_owned()))
            .key("query")
            .hint(hint)
    })
}

fn writes() -> Error {
    Error::invalid("the query must be one statement that only reads rows")
        .key("query")
        .hint("start it with select or with; databases are opened read-only")
}
