//! PostgreSQL, through a cursor in a read-only transaction.
//!
//! Rows are fetched as text. That is close to the canonical spelling for the types that a sheet
//! has, and it is the only form that every other type, an extension's too, can be read in.

mod connect;
mod params;

use std::time::Duration;

use postgres::error::SqlState;
use postgres::types::{ToSql, Type};
use postgres::{SimpleQueryMessage, Transaction};

use super::feed::{Feed, Outlet};
use super::{param, writes};
use crate::diagnostic::{Error, Result};
use crate::source::building::{Building, Spelt, boolean, untypable};
use crate::source::{Request, json};
use crate::table::{Kind, temporal};
use crate::typing::{read_duration, read_iso, read_time};
use connect::Server;
use params::Untyped;

pub const TABLES: &str =
    "select c.oid::regclass::text, case when relkind in ('v', 'm') then 'view' else 'table' end
    from pg_class c join pg_namespace n on n.oid = relnamespace
    where relkind in ('r', 'p', 'f', 'v', 'm') and not relispartition and has_table_privilege(c.oid, 'select')
    and nspname <> 'information_schema' and nspname !~ '^pg_' order by 1";

/// The spellings that values are read in. The plan is for all the rows, not a cursor's first tenth.
const SETTINGS: &str = "set local datestyle = iso; set local intervalstyle = postgres; set local extra_float_digits = 3;
    set local bytea_output = hex; set local standard_conforming_strings = on; set local cursor_tuple_fraction = 1";

/// Without `fetch.unit`, the first request is for this many rows, and later ones for about this
/// many bytes.
const FIRST_FETCH: u64 = 200;
const FETCH_BYTES: u64 = 1 << 20;

/// `address` is the URL after its scheme.
pub fn open(address: &str, query: &str, request: &Request) -> Result<Feed> {
    let server = Server::new(address, request)?;
    let (sql, names) = params::number(query);
    let values = names.into_iter().map(|name| Ok(Untyped(param(&request.job, name)?.to_string())));
    let values: Vec<Untyped> = values.collect::<Result<_>>()?;
    let unit = request.link().fetch.unit.filter(|_| !request.glance);
    let label = format!("postgres://{}", address.split('?').next().unwrap_or_default());
    Feed::open(label, &request.cancel, move |outlet| read(server, &sql, &values, unit, outlet))
}

fn read(
    Server { config, tls }: Server,
    sql: &str,
    values: &[Untyped],
    unit: Option<u64>,
    outlet: &mut Outlet,
) -> Result<()> {
    let mut client = config.connect(tls.clone()).map_err(|error| refused(&error))?;
    let token = client.cancel_token();
    let mut transaction = client.build_transaction().read_only(true).start().map_err(failed)?;
    transaction.batch_execute(SETTINGS).map_err(failed)?;
    let statement = transaction.prepare(sql).map_err(failed)?;
    let kinds: Vec<Kind> = statement.columns().iter().map(|column| kind(column.type_())).collect();
    if kinds.is_empty() {
        return Err(writes());
    } else if statement.params().len() != values.len() {
        return Err(Error::invalid("the query has a numbered parameter")
            .key("query")
            .hint("write :name, and give it a value in [params]"));
    }
    outlet.start(
        statement.columns().iter().map(|column| column.name()).zip(kinds.iter().copied()),
        move || {
            // The server goes on with a query whose client has left. A server that is gone is not waited for.
            let (done, wait) = crossbeam_channel::bounded(1);
            std::thread::spawn(move || done.send(token.cancel_query(tls).is_ok()));
            let _ = wait.recv_timeout(Duration::from_secs(1));
        },
    )?;
    let values: Vec<&(dyn ToSql + Sync)> = values.iter().map(|value| value as _).collect();
    // The query has been parsed already, so a syntax error here means that it is not a select.
    transaction.execute(&format!("declare sheetwave no scroll cursor for {sql}"), &values).map_err(
        |error| match error.code() {
            Some(&SqlState::SYNTAX_ERROR | &SqlState::FEATURE_NOT_SUPPORTED) => writes(),
            _ => failed(error),
        },
    )?;
    fetch_all(&mut transaction, &kinds, unit, outlet)
}

fn fetch_all(
    transaction: &mut Transaction,
    kinds: &[Kind],
    unit: Option<u64>,
    outlet: &mut Outlet,
) -> Result<()> {
    let mut wanted = unit.unwrap_or(FIRST_FETCH).clamp(1, i32::MAX as u64);
    loop {
        let (mut rows, mut bytes) = (0, 1);
        for message in transaction.simple_query(&format!("fetch {wanted} from sheetwave")).map_err(failed)? {
            let SimpleQueryMessage::Row(row) = message else { continue };
            for (column, &kind) in kinds.iter().enumerate() {
                let text = row.try_get(column).map_err(failed)?;
                bytes += text.map_or(0, str::len) as u64 + 4;
                push(column, text, kind, &mut outlet.building);
            }
            outlet.end_row()?;
            rows += 1;
        }
        if rows < wanted {
            return Ok(());
        }
        outlet.flush()?;
        if unit.is_none() {
            wanted = (rows * FETCH_BYTES / bytes).clamp(1, rows * 8);
        }
    }
}

/// The server gives a domain's column the type under it. `Empty` stands for binary data.
fn kind(of: &Type) -> Kind {
    match *of {
        Type::BOOL => Kind::Boolean,
        Type::INT2 | Type::INT4 | Type::INT8 | Type::OID => Kind::Integer,
        Type::FLOAT4 | Type::FLOAT8 => Kind::Number,
        Type::NUMERIC => Kind::Decimal,
        Type::DATE => Kind::Date,
        Type::TIMESTAMP | Type::TIMESTAMPTZ => Kind::DateTime,
        Type::TIME => Kind::Time,
        Type::INTERVAL => Kind::Duration,
        Type::JSON | Type::JSONB => Kind::Json,
        Type::BYTEA => Kind::Empty,
        _ => Kind::Text,
    }
}

#[inline]
fn push(column: usize, text: Option<&str>, kind: Kind, building: &mut Building) {
    match text {
        None => building.batch.rows.push_empty(),
        // NaN and the infinities do not end in a digit.
        Some(text)
            if kind == Kind::Text || kind.is_numeric() && text.ends_with(|c: char| c.is_ascii_digit()) =>
        {
            building.batch.rows.push(kind, text);
        }
        Some(text) if kind == Kind::Empty => {
            building.push(column, |out| untypable(out, text.replacen('\\', "0", 1)))
        }
        Some(text) => building.push(column, |out| spell(text, kind, out).or_else(|| untypable(out, text))),
    }
}

fn spell(text: &str, kind: Kind, out: &mut String) -> Spelt {
    match kind {
        Kind::Boolean => boolean(out, text == "t"),
        Kind::Date | Kind::DateTime => read_iso(text, out),
        Kind::Time => read_time(text, out).map(|()| kind),
        Kind::Duration => interval(text, out).map(|()| kind),
        Kind::Json => json::spell(text, out),
        _ => None,
    }
}

/// Reads `2 days 03:00:00`. Months and years have no fixed length, so they are not durations.
fn interval(text: &str, out: &mut String) -> Option<()> {
    let (days, clock) = match text.split_once(" day") {
        Some((days, rest)) => (days.parse::<i64>().ok()?, rest.trim_start_matches(['s', ' ', '+'])),
        None => (0, text),
    };
    read_duration(if clock.is_empty() { "0:00" } else { clock }, out)?;
    let nanos = temporal::duration(out)? + i128::from(days) * i128::from(temporal::DAY);
    out.clear();
    temporal::push_duration(out, nanos);
    Some(())
}

/// What the server said, or else the error with its causes.
fn reasons(error: &postgres::Error) -> String {
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    let all = || causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
    error.as_db_error().map_or_else(all, |said| said.message().to_owned())
}

fn refused(error: &postgres::Error) -> Error {
    let reason = reasons(error);
    let hint = match () {
        () if reason.contains("password") => "put the password in a variable, and name that in password_env",
        () if reason.contains("certificate") => {
            "add ?sslrootcert=FILE to the URL, with the certificate of the server's authority"
        }
        () if reason.contains("does not support TLS") => {
            "on a network that you trust, add ?sslmode=disable to the URL"
        }
        () => "check the URL, and that the server is running",
    };
    Error::failed(format!("cannot connect: {reason}")).key("source").hint(hint)
}

fn failed(error: postgres::Error) -> Error {
    match error.as_db_error() {
        Some(said) if said.parsed_severity() == Some(postgres::error::Severity::Error) => {
            let failed = Error::failed(format!("the query failed: {}", said.message())).key("query");
            said.hint().into_iter().fold(failed, Error::hint)
        }
        _ => Error::failed(format!("the connection was lost: {}", reasons(&error)))
            .hint("run again once the server is back"),
    }
}
