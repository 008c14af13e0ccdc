//! Turns a query's `:name` into PostgreSQL's `$1`, and sends values apart from the SQL.

use bytes::BytesMut;
use postgres::types::{Format, IsNull, ToSql, Type, to_sql_checked};

use crate::database::sql::{Syntax, with_placeholders};

/// A value sent as text, which the server reads as whatever type its place calls for.
#[derive(Debug)]
pub struct Untyped(pub String);

impl ToSql for Untyped {
    fn to_sql(
        &self,
        _: &Type,
        out: &mut BytesMut,
    ) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        out.extend_from_slice(self.0.as_bytes());
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}

/// What a name that is used several times becomes.
#[derive(Clone, Copy, PartialEq)]
pub enum Numbering {
    /// A parameter for each use, so that it can be text in one place and a number in another.
    ByUse,
    /// One parameter, so that `group by` can see that two expressions are the same.
    ByName,
}

/// The query with numbered parameters, and their names.
pub fn number(query: &str, numbering: Numbering) -> (String, Vec<&str>) {
    let mut names = Vec::new();
    let sql = with_placeholders(query, Syntax::Postgres, |name| {
        match names.iter().position(|&earlier| earlier == name) {
            Some(index) if numbering == Numbering::ByName => format!("${}", index + 1),
            _ => {
                names.push(name);
                format!("${}", names.len())
            }
        }
    });
    (sql, names)
}
