//! As much of SQL's grammar as it takes to find a query's `:name` params and its quoted names.

use crate::text::quoted_length;

/// The ways in which databases differ in where strings, names and comments end.
#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Sqlite,
    Postgres,
    Mysql,
}

/// A piece of a query.
#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    /// The name after a colon.
    Param(&'a str),
    /// A word, a string, a quoted name, a comment or a single character.
    Other(&'a str),
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Cuts a query into pieces. Colons in strings, quoted names, comments, casts and array slices are no params.
pub fn tokens(query: &str, syntax: Syntax) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut at = 0;
    while at < query.len() {
        let (before, rest) = query.split_at(at);
        let is_slice = before.ends_with(is_word) && before.rfind('[') > before.rfind(']');
        match rest.strip_prefix(':') {
            Some(name) if !is_slice && name.starts_with(|c: char| c.is_alphabetic() || c == '_') => {
                let length = name.find(|c| !is_word(c)).unwrap_or(name.len());
                tokens.push(Token::Param(&name[..length]));
                at += 1 + length;
            }
            _ => {
                let length = token_length(rest, syntax).unwrap_or(rest.len());
                tokens.push(Token::Other(&rest[..length]));
                at += length;
            }
        }
    }
    tokens
}

/// The query with `placeholder(name)` in place of each `:name`.
pub fn with_placeholders<'a>(
    query: &'a str,
    syntax: Syntax,
    mut placeholder: impl FnMut(&'a str) -> String,
) -> String {
    let mut sql = String::new();
    for token in tokens(query, syntax) {
        match token {
            Token::Other(text) => sql += text,
            Token::Param(name) => {
                if sql.ends_with(is_word) {
                    sql.push(' ');
                }
                sql += &placeholder(name);
            }
        }
    }
    sql
}

/// The length of the token that `sql` starts with; `None` if it runs to the end.
fn token_length(sql: &str, syntax: Syntax) -> Option<usize> {
    let through = |from: usize, end: &str| sql[from..].find(end).map(|at| from + at + end.len());
    match (sql.as_bytes(), syntax) {
        ([b':', b':', ..], _) => Some(2),
        ([b'-', b'-', ..], _) | ([b'#', ..], Syntax::Mysql) => through(1, "\n"),
        ([b'\'' | b'"', ..], _) => quoted_length(sql, syntax == Syntax::Mysql),
        ([b'`', ..], Syntax::Sqlite | Syntax::Mysql) => quoted_length(sql, false),
        ([b'[', ..], Syntax::Sqlite) => through(1, "]"),
        ([b'e' | b'E', b'\'', ..], Syntax::Postgres) => Some(1 + quoted_length(&sql[1..], true)?),
        ([b'/', b'*', ..], Syntax::Postgres) => nested_comment_length(sql),
        ([b'/', b'*', ..], _) => through(2, "*/"),
        ([b'$', ..], Syntax::Postgres) => match sql[1..].find(|c| !is_word(c)).map(|end| end + 1) {
            Some(end) if sql[end..].starts_with('$') => through(end + 1, &sql[..=end]),
            end => end,
        },
        _ if sql.starts_with(is_word) => sql.find(|c| !is_word(c) && c != '$'),
        _ => sql.chars().next().map(char::len_utf8),
    }
}

fn nested_comment_length(sql: &str) -> Option<usize> {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 {
        let pair = sql.as_bytes().get(at..at + 2)?;
        let change = i32::from(pair == b"/*") - i32::from(pair == b"*/");
        depth += change;
        at += if change == 0 { 1 } else { 2 };
    }
    Some(at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_params_are_replaced() {
        let kept =
            r#"select ':a', "b:c", E'\':d', $x$ :e $x$, $$:f$$, g::int, h[1:n] /* /* :i */ :j */ -- :k"#;
        let query = format!("{kept}\nwhere m = :month::date and n in (:n,:month) limit:n");
        assert_eq!(
            with_placeholders(&query, Syntax::Postgres, |name| format!("<{name}>")),
            format!("{kept}\nwhere m = <month>::date and n in (<n>,<month>) limit <n>")
        );
    }
}
