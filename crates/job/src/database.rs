//! The URLs of databases.

use serde::Serialize;

/// A database that can be a source or an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum DatabaseKind {
    /// A SQLite file.
    Sqlite,
    /// PostgreSQL.
    Postgres,
    /// MySQL or MariaDB.
    Mysql,
}

/// The usual scheme of each kind comes first.
const SCHEMES: [(&str, DatabaseKind); 5] = [
    ("sqlite", DatabaseKind::Sqlite),
    ("postgres", DatabaseKind::Postgres),
    ("mysql", DatabaseKind::Mysql),
    ("postgresql", DatabaseKind::Postgres),
    ("mariadb", DatabaseKind::Mysql),
];

impl DatabaseKind {
    /// The kind that a URL names, and what follows its `://`. For SQLite that is a path.
    pub fn of(url: &str) -> Option<(DatabaseKind, &str)> {
        let (scheme, rest) = url.split_once("://")?;
        let &(_, kind) = SCHEMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(scheme))?;
        let is_path = kind == DatabaseKind::Sqlite;
        Some((kind, if is_path && cfg!(windows) { windows_path(rest) } else { rest }))
    }

    /// Whether a URL names a database that is signed in to.
    pub fn is_server(url: &str) -> bool {
        DatabaseKind::of(url).is_some_and(|(kind, _)| kind != DatabaseKind::Sqlite)
    }

    /// The usual schemes, for hints.
    pub fn schemes() -> String {
        let [(first, _), (second, _), (third, _), ..] = SCHEMES;
        format!("{first}://, {second}:// or {third}://")
    }
}

/// In `sqlite:///C:/data.db` the third slash is no part of the path.
fn windows_path(path: &str) -> &str {
    match path.as_bytes() {
        [b'/', drive, b':', ..] if drive.is_ascii_alphabetic() => &path[1..],
        _ => path,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drive_letter_follows_two_slashes_or_three() {
        assert_eq!(
            ["/C:/x.db", "C:/x.db", "/data/x.db"].map(windows_path),
            ["C:/x.db", "C:/x.db", "/data/x.db"]
        );
    }
}
