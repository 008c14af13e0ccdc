//! A database as a source: the rows of a query.

mod query;

use super::{Request, Source};
pub use crate::database::DatabaseTable;
use crate::database::{Access, Address, Query};
use crate::diagnostic::{Error, Result};
use crate::job::DatabaseKind;
use query::QuerySource;

/// The rows in each batch of a glance at a SQLite file, whose query may be slow to give more.
const GLANCE_ROWS: u64 = 100;

/// A path as a link's `source` has it: a database file is read through a URL.
pub fn as_source(path: String) -> String {
    let database = [".db", ".sqlite", ".sqlite3"].iter().any(|end| path.ends_with(end));
    if database && !path.contains("://") { format!("sqlite://{path}") } else { path }
}

/// Runs the link's query.
pub fn open(request: &Request) -> Result<Box<dyn Source>> {
    let (link, address) = (request.link(), address(request)?);
    let sql = link.query.clone().filter(|query| !query.trim().is_empty());
    let sql = sql.ok_or_else(|| Error::invalid("a database needs a query").key("query"))?;
    let unit = link.fetch.unit.filter(|_| !request.glance);
    let query = Query { sql, params: request.job.params.clone(), unit };
    // PostgreSQL's rows are handed on request by request. The others' come in one stream.
    let batch_rows = match address.kind {
        DatabaseKind::Postgres => None,
        _ => link.fetch.burst().or(request.glance.then_some(GLANCE_ROWS)),
    };
    Ok(Box::new(QuerySource::open(address, query, batch_rows, &request.cancel)?))
}

/// The tables and views in the link's database, by name.
pub fn tables(request: &Request) -> Result<Vec<DatabaseTable>> {
    address(request)?.connect(Access::Read)?.tables()
}

fn address(request: &Request) -> Result<Address> {
    let link = request.link();
    let url = link.source.first().map_or("", String::as_str);
    Address::new(url, link.password_env.as_deref(), request.job.folder())
        .ok_or_else(|| Error::invalid("the source is not a database").key("source"))
}
