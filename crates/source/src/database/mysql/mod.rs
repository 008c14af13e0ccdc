//! MySQL and MariaDB.
//!
//! Rows are loaded by prepared statements of many rows each. `LOAD DATA LOCAL` is off on most servers,
//! and turns a refused row into a warning.

mod connect;
mod read;
mod types;

use std::sync::Arc;

use mysql::prelude::Queryable;
use mysql::{Conn, MySqlError, OptsBuilder, Value as Sent};

use super::{
    Access, Address, DatabaseTable, Dialect, Driver, InsertError, Interrupt, Merge, Query, Receiver, SqlType,
    TableColumn, briefly, from_hex, locked, lost, refused,
};
use crate::diagnostic::{Error, Result};
use crate::table::{Kind, Rows};

pub static DIALECT: Dialect = Dialect {
    quote: '`',
    longest_name: 64,
    most_columns: 1017,
    new_types: &["boolean", "bigint", "double", "decimal(65,30)", "date", "datetime(6)", "time(6)"],
    // An index holds 3,072 bytes, and a character takes up to four.
    text_type: |keys| match keys {
        Some(keys) => format!("varchar({}) collate utf8mb4_bin", 760 / keys),
        None => "longtext".to_owned(),
    },
    parse_type: types::parse_type,
    merge: |merge @ Merge { table, stage, columns, same_key, .. }| {
        [
            format!("update {table} as t join {stage} as s on {same_key} set {}", merge.assignments("t.")),
            format!("delete s from {stage} as s join {table} as t on {same_key}"),
            format!("insert into {table} ({columns}) select {columns} from {stage}"),
        ]
    },
};

/// Whatever the server's own mode is, nothing is cut, and a 0 or an empty string stays what it is.
const FOR_WRITING: &str = "set session autocommit = 0, lock_wait_timeout = @@innodb_lock_wait_timeout,
    sql_mode = 'STRICT_ALL_TABLES,NO_ZERO_DATE,NO_ZERO_IN_DATE,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'";
/// The server drops a client that does not take its rows for a minute, as when a sort is busy.
const FOR_READING: &str = "set session transaction read only; set session net_write_timeout = 86400";

/// What one statement takes. The bytes are well within the smallest usual `max_allowed_packet`.
const MOST_ROWS: usize = 512;
const MOST_VALUES: usize = 65_535;
const MOST_BYTES: usize = 1 << 20;

const LOCK_WAIT_TIMEOUT: u16 = 1205;
/// The server is shutting down, or the connection was killed.
const CONNECTION_ENDED: [u16; 2] = [1053, 1927];

pub struct Mysql {
    connection: Conn,
    options: OptsBuilder,
    /// The tables that are made but not committed: each one's name for now, and the name it gets.
    new_tables: Vec<(String, String)>,
}

impl Mysql {
    pub fn connect(address: &Address, access: Access) -> Result<Mysql> {
        let (mut connection, options) = connect::connect(address)?;
        connection.query_drop("set names utf8mb4").map_err(failed)?;
        connection
            .query_drop(if access == Access::Write { FOR_WRITING } else { FOR_READING })
            .map_err(failed)?;
        Ok(Mysql { connection, options, new_tables: Vec::new() })
    }

    /// Even strict modes round some values with only a note. What this code has let through must not pass.
    fn check_unchanged(&mut self) -> Result<()> {
        const CHANGED: [u16; 5] = [1264, 1265, 1292, 1299, 1366];
        if self.connection.warnings() == 0 {
            return Ok(());
        }
        let warnings: Vec<(String, u16, String)> = self.connection.query("show warnings").map_err(failed)?;
        match warnings.iter().find(|(_, code, _)| CHANGED.contains(code)) {
            Some((_, _, message)) => Err(refused(message)),
            None => Ok(()),
        }
    }

    fn insert_statement(
        &mut self,
        table: &str,
        columns: &[TableColumn],
        rows: &Rows,
        range: std::ops::Range<usize>,
    ) -> mysql::Result<()> {
        let marks = format!("({})", vec!["?"; columns.len()].join(","));
        let marks = vec![marks; range.len()].join(",");
        let mut values = Vec::with_capacity(range.len() * columns.len());
        for index in range {
            for (cell, column) in rows.row(index).zip(columns) {
                values.push(match cell.kind {
                    Kind::Empty => Sent::NULL,
                    Kind::Integer if let Ok(number) = cell.text.parse() => Sent::Int(number),
                    Kind::Integer if let Ok(number) = cell.text.parse() => Sent::UInt(number),
                    Kind::Number if let Ok(number) = cell.text.parse() => Sent::Double(number),
                    _ if matches!(column.sql_type, SqlType::Binary { .. }) => {
                        Sent::Bytes(from_hex(cell.text).unwrap_or_default())
                    }
                    _ => Sent::from(cell.text),
                });
            }
        }
        self.connection
            .exec_drop(format!("insert into {table} ({}) values {marks}", DIALECT.list(columns)), values)
    }
}

impl Driver for Mysql {
    fn interrupt(&self) -> Interrupt {
        let (options, id) = (self.options.clone(), self.connection.connection_id());
        Arc::new(move || {
            let options = options.clone();
            briefly(move || {
                drop(Conn::new(options).and_then(|mut it| it.query_drop(format!("kill query {id}"))))
            });
        })
    }

    fn read(&mut self, query: &Query, receiver: &mut dyn Receiver) -> Result<()> {
        read::read(&mut self.connection, query, receiver)
    }

    fn select(&mut self, sql: &str, value: Option<&str>) -> Result<Vec<Vec<String>>> {
        let rows: Vec<mysql::Row> = match value {
            Some(value) => {
                self.connection.exec(sql.replace("$1", "?"), vec![value; sql.matches("$1").count()])
            }
            None => self.connection.query(sql),
        }
        .map_err(failed)?;
        let text = |value: Sent| match value {
            Sent::Bytes(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
            Sent::NULL => String::new(),
            other => other.as_sql(true),
        };
        Ok(rows.into_iter().map(|row| row.unwrap().into_iter().map(text).collect()).collect())
    }

    fn execute(&mut self, sql: &str) -> Result<u64> {
        self.connection.query_drop(sql).map_err(failed)?;
        let rows = self.connection.affected_rows();
        self.check_unchanged().map(|()| rows)
    }

    fn tables(&mut self) -> Result<Vec<DatabaseTable>> {
        let sql = r"select table_name, if(table_type = 'VIEW', 'view', 'table') from information_schema.tables
            where table_schema = database() and left(table_name, 14) <> 'sheetwave_new_' order by 1";
        Ok(self.select(sql, None)?.iter().map(|row| DatabaseTable::unqualified(row, &DIALECT)).collect())
    }

    fn columns(&mut self, table: &DatabaseTable) -> Result<Vec<TableColumn>> {
        let name = &table.plain_name;
        let sql =
            "select engine from information_schema.tables join information_schema.engines using (engine)
            where table_schema = database() and table_name = $1 and transactions <> 'YES'";
        if let Some(engine) = self.select(sql, Some(name))?.into_iter().flatten().next() {
            return Err(Error::failed(format!(
                "{name} is a {engine} table, in which a failed load cannot be undone"
            ))
            .hint(format!("change it with: alter table {} engine = InnoDB", table.name)));
        }
        let sql = "select column_name, column_type, is_nullable, column_default is not null, extra,
            character_set_name, collation_name from information_schema.columns
            where table_schema = database() and table_name = $1 order by ordinal_position";
        let column = |row: &Vec<String>| TableColumn {
            sql_type: types::parse_type(&format!("{} character set {}", row[1], row[5])),
            is_required: row[2] == "NO",
            has_default: row[3] == "1" || row[4].contains("auto_increment"),
            is_generated: row[4].contains(" GENERATED") && !row[4].contains("DEFAULT"),
            ignores_case: row[6].ends_with("_ci"),
            ..DIALECT.column(&row[0], &row[1])
        };
        Ok(self.select(sql, Some(name))?.iter().map(column).collect())
    }

    fn cascades_to(&mut self, table: &DatabaseTable) -> Result<Option<String>> {
        let sql = "select table_name from information_schema.referential_constraints
            where unique_constraint_schema = database() and referenced_table_name = $1 and table_name <> $1
            and delete_rule in ('CASCADE', 'SET NULL', 'SET DEFAULT')";
        Ok(self.select(sql, Some(&table.plain_name))?.into_iter().flatten().next())
    }

    /// Without autocommit a transaction starts by itself.
    fn begin(&mut self) -> Result<()> {
        Ok(())
    }

    /// The lock lasts as long as the connection. Its name must be short, and is the whole server's.
    fn lock(&mut self, name: &str) -> Result<()> {
        let sql =
            "select get_lock(md5(concat('sheetwave ', database(), ' ', $1)), @@innodb_lock_wait_timeout)";
        if self.select(sql, Some(name))? == [["1"]] { Ok(()) } else { Err(locked()) }
    }

    /// Making a table cannot be rolled back, so it is made under another name. One that a killed run
    /// has left is in the way only here.
    fn create(&mut self, table: &str, definition: &str) -> Result<String> {
        let hidden = hidden_name(table);
        self.execute(&format!("drop table if exists {hidden}"))?;
        self.execute(&format!("create table {hidden} ({definition}) engine = InnoDB character set utf8mb4"))?;
        self.new_tables.push((hidden.clone(), table.to_owned()));
        Ok(hidden)
    }

    /// MariaDB joins by comparing every pair of rows unless one side has an index.
    fn create_stage(
        &mut self,
        stage: &str,
        table: &str,
        columns: &[TableColumn],
        keys: &[usize],
    ) -> Result<()> {
        let prefix = 760 / keys.len();
        let indexed = keys.iter().map(|&key| {
            let name = DIALECT.quoted(&columns[key].name);
            let length = match &columns[key].sql_type {
                SqlType::Text(limits) => limits.most_characters.or(limits.most_bytes.map(|most| most / 4)),
                SqlType::Binary { most, .. } => Some(*most),
                _ => None,
            };
            length.map_or(name.clone(), |length| format!("{name}({})", length.min(prefix)))
        });
        let (indexed, names) = (indexed.collect::<Vec<_>>().join(", "), DIALECT.list(columns));
        let sql =
            format!("create temporary table {stage} (index ({indexed})) select {names} from {table} limit 0");
        self.execute(&sql).map(drop)
    }

    fn insert(&mut self, table: &str, columns: &[TableColumn], rows: &Rows) -> Result<(), InsertError> {
        let mut start = 0;
        while start < rows.len() {
            let count = rows
                .count_to_reach(start..rows.len(), MOST_BYTES)
                .min(MOST_ROWS.min(MOST_VALUES / columns.len()));
            // Few sizes mean few statements to prepare.
            let range = start..start + (1 << count.ilog2());
            start = range.end;
            let Err(error) = self.insert_statement(table, columns, rows, range.clone()) else {
                self.check_unchanged()?;
                continue;
            };
            // The failed statement has been undone. Its rows are tried one by one, to find the one at fault.
            let mut row = None;
            if matches!(&error, mysql::Error::MySqlError(said) if is_rows_fault(said)) {
                row = range
                    .into_iter()
                    .find(|&at| self.insert_statement(table, columns, rows, at..at + 1).is_err());
            }
            return Err(InsertError { error: failed(error), row, column: None });
        }
        Ok(())
    }

    /// Renaming commits first. As one statement, the two cannot be parted by the death of this process.
    fn commit(&mut self) -> Result<()> {
        if self.new_tables.is_empty() {
            return self.execute("commit").map(drop);
        }
        let renamings: Vec<_> = self.new_tables.iter().map(|(from, to)| format!("{from} to {to}")).collect();
        self.execute(&format!("rename table {}", renamings.join(", ")))?;
        self.new_tables.clear();
        Ok(())
    }
}

impl Drop for Mysql {
    fn drop(&mut self) {
        // Dropping a table would commit, so it must not follow a rollback that failed.
        if !self.new_tables.is_empty() && self.connection.query_drop("rollback").is_ok() {
            for (hidden, _) in &self.new_tables {
                let _ = self.connection.query_drop(format!("drop table {hidden}"));
            }
        }
    }
}

fn hidden_name(name: &str) -> String {
    format!("sheetwave_new_{:016x}", xxhash_rust::xxh3::xxh3_64(name.as_bytes()))
}

fn is_lost(said: &MySqlError) -> bool {
    CONNECTION_ENDED.contains(&said.code)
}

/// The classes of SQLSTATE for warnings made errors, bad data, constraints and triggers' signals.
fn is_rows_fault(said: &MySqlError) -> bool {
    ["01", "22", "23", "45"].iter().any(|class| said.state.starts_with(class))
}

fn reason(error: &mysql::Error) -> String {
    match error {
        mysql::Error::MySqlError(said) => said.message.clone(),
        mysql::Error::IoError(cause) => cause.to_string(),
        mysql::Error::CodecError(cause) => cause.to_string(),
        mysql::Error::DriverError(cause) => cause.to_string(),
        other => other.to_string(),
    }
}

fn failed(error: mysql::Error) -> Error {
    match &error {
        mysql::Error::MySqlError(said) if said.code == LOCK_WAIT_TIMEOUT => locked(),
        mysql::Error::MySqlError(said) if !is_lost(said) => refused(&said.message),
        _ => lost(&reason(&error)),
    }
}
