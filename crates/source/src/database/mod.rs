//! Databases, as sources and as outputs.
//!
//! An [`Address`] connects and gives a [`Driver`], of which each database has one. A driver reads a
//! query's rows into a [`Receiver`], describes tables as [`TableColumn`]s, and inserts rows. What
//! differs only in the spelling of SQL is in its [`Dialect`].

mod column;
mod mysql;
mod number;
mod postgres;
mod sql;
mod sqlite;

pub use column::{SqlType, TableColumn};

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;

use crate::diagnostic::{Error, ErrorKind, Result};
use crate::job::{DatabaseKind, Scalar};
use crate::table::{Kind, Rows};
use crate::text::did_you_mean;

/// How long a load waits for a lock, where the server has no setting of its own.
const LOCK_WAIT_SECONDS: u64 = 30;

/// Where a database is, and how to sign in.
#[derive(Clone, Debug)]
pub struct Address {
    /// Which driver it needs.
    pub kind: DatabaseKind,
    url: String,
    password_env: Option<String>,
    /// Where relative paths start.
    folder: PathBuf,
}

/// What a connection is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    /// Queries, which can change nothing.
    Read,
    /// The same, in an output. A SQLite file that is not there yet counts as empty.
    Look,
    /// Loading.
    Write,
}

impl Address {
    /// `None` if the URL is not a database's.
    pub fn new(url: &str, password_env: Option<&str>, folder: impl Into<PathBuf>) -> Option<Address> {
        let (kind, _) = DatabaseKind::of(url)?;
        let password_env = password_env.map(str::to_owned);
        Some(Address { kind, url: url.to_owned(), password_env, folder: folder.into() })
    }

    /// The URL after its scheme.
    fn rest(&self) -> &str {
        DatabaseKind::of(&self.url).map_or("", |(_, rest)| rest)
    }

    /// What messages call it.
    pub fn label(&self) -> &str {
        match self.kind {
            DatabaseKind::Sqlite => self.rest(),
            _ => self.url.split('?').next().unwrap_or_default(),
        }
    }

    fn file(&self) -> PathBuf {
        self.folder.join(self.rest())
    }

    /// The spelling of its SQL.
    pub fn dialect(&self) -> &'static Dialect {
        match self.kind {
            DatabaseKind::Sqlite => &sqlite::DIALECT,
            DatabaseKind::Postgres => &postgres::DIALECT,
            DatabaseKind::Mysql => &mysql::DIALECT,
        }
    }

    /// Connects and signs in.
    pub fn connect(&self, access: Access) -> Result<Box<dyn Driver>> {
        Ok(match self.kind {
            DatabaseKind::Sqlite => Box::new(sqlite::Sqlite::open(self, access)?),
            DatabaseKind::Postgres => Box::new(postgres::Postgres::connect(self)?),
            DatabaseKind::Mysql => Box::new(mysql::Mysql::connect(self, access)?),
        })
    }

    fn password(&self) -> Result<Option<String>> {
        let Some(name) = &self.password_env else { return Ok(None) };
        std::env::var(name).map(Some).map_err(|_| {
            Error::failed(format!("the variable {name} is not set"))
                .key("password_env")
                .hint("set it to the database's password")
        })
    }
}

/// Stops the statement that a connection is running, from another thread.
pub type Interrupt = Arc<dyn Fn() + Send + Sync>;

/// A connection. Dropping it rolls back what is not committed.
///
/// Where a method takes a `table`, that is its name as SQL spells it.
pub trait Driver: Send {
    /// What stops this connection's statements.
    fn interrupt(&self) -> Interrupt;

    /// Runs a user's query, which must only read.
    fn read(&mut self, query: &Query, receiver: &mut dyn Receiver) -> Result<()>;

    /// Runs a statement of our own, with `value` for its `$1`. Every column is text, and null is empty.
    fn select(&mut self, sql: &str, value: Option<&str>) -> Result<Vec<Vec<String>>>;

    /// Runs a statement of our own, and says how many rows it touched.
    fn execute(&mut self, sql: &str) -> Result<u64>;

    /// The tables and views, by name.
    fn tables(&mut self) -> Result<Vec<DatabaseTable>>;

    /// A table's columns. Fails if a load of it could not be undone.
    fn columns(&mut self, table: &DatabaseTable) -> Result<Vec<TableColumn>>;

    /// A table that would lose or change rows if this one's were deleted.
    fn cascades_to(&mut self, table: &DatabaseTable) -> Result<Option<String>>;

    /// The schema in a new table's name, if it starts with one and a dot, and the rest.
    fn split_schema<'a>(&mut self, name: &'a str) -> Result<(Option<&'a str>, &'a str)> {
        Ok((None, name))
    }

    /// Starts a transaction.
    fn begin(&mut self) -> Result<()>;

    /// Waits until no other load of the table with this name is under way, and keeps others waiting
    /// at least until the transaction ends.
    fn lock(&mut self, name: &str) -> Result<()>;

    /// Makes a table that others see once it is committed. Gives the name that it has until then.
    fn create(&mut self, table: &str, definition: &str) -> Result<String> {
        self.execute(&format!("create table {table} ({definition})"))?;
        Ok(table.to_owned())
    }

    /// Makes an empty temporary table `stage` with these columns of `table`, to merge from.
    fn create_stage(
        &mut self,
        stage: &str,
        table: &str,
        columns: &[TableColumn],
        keys: &[usize],
    ) -> Result<()>;

    /// Adds rows whose values all [fit](TableColumn::fit) their columns.
    fn insert(&mut self, table: &str, columns: &[TableColumn], rows: &Rows) -> Result<(), InsertError>;

    /// Ends the transaction.
    fn commit(&mut self) -> Result<()> {
        self.execute("commit").map(drop)
    }
}

/// A failed insert, and the index of the row at fault if the database tells.
pub struct InsertError {
    /// What went wrong.
    pub error: Error,
    /// Which row.
    pub row: Option<usize>,
    /// The name of its column.
    pub column: Option<String>,
}

impl From<Error> for InsertError {
    fn from(error: Error) -> Self {
        InsertError { error, row: None, column: None }
    }
}

/// How one database spells its SQL and its types.
pub struct Dialect {
    quote: char,
    /// The most bytes in a name.
    pub longest_name: usize,
    /// The most columns in a table.
    pub most_columns: usize,
    /// The types for a new table's columns. A column gets the first that holds all its values.
    pub new_types: &'static [&'static str],
    /// The type for all else, in a table with so many key columns if it is one of them.
    pub text_type: fn(keys: Option<usize>) -> String,
    /// What a type of this spelling holds.
    pub parse_type: fn(&str) -> SqlType,
    /// The statements that update the table, delete the staged rows that were used, and insert the rest.
    pub merge: fn(&Merge) -> [String; 3],
}

/// The parts of the statements that merge staged rows into a table, whose aliases are `s` and `t`.
pub struct Merge {
    /// The table.
    pub table: String,
    /// The temporary table.
    pub stage: String,
    /// The names of the columns that are loaded, with commas between.
    pub columns: String,
    /// The condition on which two rows have the same key.
    pub same_key: String,
    /// The quoted names of the columns that are not keys.
    pub updated: Vec<String>,
}

impl Merge {
    /// `prefix` goes before each column that is set.
    fn assignments(&self, prefix: &str) -> String {
        self.updated.iter().map(|name| format!("{prefix}{name} = s.{name}")).collect::<Vec<_>>().join(", ")
    }
}

impl Dialect {
    /// A name as SQL spells it. Every name is quoted, because any word may be a keyword.
    pub fn quoted(&self, name: &str) -> String {
        let quote = self.quote;
        format!("{quote}{}{quote}", name.replace(quote, &format!("{quote}{quote}")))
    }

    /// The names of these columns, with commas between.
    pub fn list<'a>(&self, columns: impl IntoIterator<Item = &'a TableColumn>) -> String {
        columns.into_iter().map(|column| self.quoted(&column.name)).collect::<Vec<_>>().join(", ")
    }

    /// A column that may be empty.
    pub fn column(&self, name: &str, type_name: &str) -> TableColumn {
        let sql_type = (self.parse_type)(type_name);
        TableColumn {
            name: name.to_owned(),
            type_name: type_name.to_owned(),
            sql_type,
            ..TableColumn::default()
        }
    }
}

/// A table or a view.
#[derive(Clone, Debug, PartialEq)]
pub struct DatabaseTable {
    /// Its name, spelt as a query needs it.
    pub name: String,
    /// Its name as a link's `table` gives it.
    pub plain_name: String,
    /// The same after its schema and a dot, where there are schemas.
    pub full_name: String,
    /// `table` or `view`.
    pub kind: String,
}

impl DatabaseTable {
    /// From a row of name and kind, in a database without schemas.
    fn unqualified(row: &[String], dialect: &Dialect) -> DatabaseTable {
        let (name, kind) = (row[0].clone(), row[1].clone());
        DatabaseTable { name: dialect.quoted(&name), plain_name: name.clone(), full_name: name, kind }
    }
}

/// A user's query.
#[derive(Clone, Default)]
pub struct Query {
    /// One statement.
    pub sql: String,
    /// The values of its `:name`s.
    pub params: IndexMap<String, Scalar>,
    /// How many rows to ask for, and to hand on, at a time.
    pub unit: Option<u64>,
}

impl Query {
    fn param(&self, name: &str) -> Result<&Scalar> {
        self.params.get(name).ok_or_else(|| {
            let known: Vec<&String> = self.params.keys().collect();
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
}

/// A value as a driver has it.
#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    /// No value.
    Null,
    /// A whole number.
    Integer(i64),
    /// A floating-point number.
    Real(f64),
    /// Text that is canonical for its kind.
    Typed(Kind, &'a str),
    /// Bytes that should be text.
    Text(&'a [u8]),
    /// Text that should be JSON.
    Json(&'a str),
    /// Bytes.
    Binary(&'a [u8]),
    /// The database's own text for a value that none of our types holds.
    Untypable(&'a str),
}

impl Value<'_> {
    fn boolean(truth: bool) -> Self {
        Value::Typed(Kind::Boolean, if truth { "true" } else { "false" })
    }
}

/// Takes a query's rows.
pub trait Receiver {
    /// Takes the columns' names and kinds, before the query is run. `Empty` is a kind that is not known.
    fn start(&mut self, columns: Vec<(String, Kind)>) -> Result<()>;

    /// Takes the next value of a row.
    fn value(&mut self, column: usize, value: Value);

    /// Finishes a row.
    fn end_row(&mut self) -> Result<()>;

    /// Hears that the next rows may be a while in coming.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

fn writes() -> Error {
    Error::invalid("the query must be one statement that only reads rows")
        .key("query")
        .hint("start it with select or with; databases are opened read-only")
}

fn unnamed_parameter() -> Error {
    Error::invalid("the query has a parameter without a name")
        .key("query")
        .hint("write :name, and give it a value in [params]")
}

fn query_failed(reason: &str) -> Error {
    Error::failed(format!("the query failed: {reason}")).key("query")
}

fn refused(reason: &str) -> Error {
    Error::failed(format!("the database refused: {reason}"))
}

fn locked() -> Error {
    Error::failed("the database is locked")
        .of_kind(ErrorKind::Busy)
        .hint("run again when the program that is writing to it has finished")
}

fn lost(reason: &str) -> Error {
    Error::failed(format!("the connection was lost: {reason}"))
        .of_kind(ErrorKind::ConnectionLost)
        .hint("run again once the server is back")
}

/// Calls a server on a thread of its own, and does not wait long for one that is gone.
fn briefly(call: impl FnOnce() + Send + 'static) {
    let (done, wait) = crossbeam_channel::bounded::<()>(0);
    std::thread::spawn(move || {
        call();
        drop(done);
    });
    let _ = wait.recv_timeout(std::time::Duration::from_secs(1));
}

/// The numbers in a type's spelling: 10 and 2 in `numeric(10,2)`.
fn type_sizes(spelling: &str) -> Vec<i64> {
    let inner = spelling.split_once('(').and_then(|(_, rest)| rest.split_once(')'));
    inner.map_or("", |(inner, _)| inner).split(',').filter_map(|size| size.trim().parse().ok()).collect()
}

/// The bytes of `0x00ff`, which is how binary values are spelt.
fn from_hex(text: &str) -> Option<Vec<u8>> {
    let (pairs, []) = text.strip_prefix("0x")?.as_bytes().as_chunks::<2>() else { return None };
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u8);
    pairs.iter().map(|&[high, low]| Some(digit(high)? << 4 | digit(low)?)).collect()
}

fn unknown_sslmode(mode: &str) -> Error {
    Error::invalid(format!("{mode} is not an sslmode")).hint("use verify-full, require, prefer or disable")
}

fn is_tls_failure(error: &std::io::Error) -> bool {
    error.get_ref().is_some_and(|inner| inner.is::<rustls::Error>())
}

/// Why a server could not be reached, as far as that decides what to do about it.
enum ConnectFailure {
    Password,
    Certificate,
    NoTls,
    Other,
}

impl ConnectFailure {
    fn error(self, reason: &str) -> Error {
        Error::failed(format!("cannot connect: {reason}")).hint(match self {
            ConnectFailure::Password => "put the password in a variable, and name that in password_env",
            ConnectFailure::Certificate => {
                "add ?sslrootcert=FILE to the URL, with the certificate of the server's authority"
            }
            ConnectFailure::NoTls => "on a network that you trust, add ?sslmode=disable to the URL",
            ConnectFailure::Other => "check the URL, and that the server is running",
        })
    }
}
