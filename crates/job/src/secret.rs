//! Finds secrets that were typed into a job, so that it is refused and they are never shown.

use std::ops::Range;

const SECRET_WORDS: [&str; 7] = ["password", "passwd", "pwd", "secret", "token", "access_key", "account_key"];

/// Whether a key of this name would hold a secret, as opposed to naming one.
pub(super) fn is_secret_key(name: &str) -> bool {
    let name = name.trim().to_lowercase().replace('-', "_");
    !name.contains("env") && SECRET_WORDS.iter().any(|word| name.contains(word))
}

/// Whether a path, a URL or a connection string holds a password or a signature.
pub fn holds_secret(text: &str) -> bool {
    !in_urls(text).is_empty() || in_connection_string(text).is_some()
}

/// Where `host=h password=x` or `Server=h;Pwd=x` has its password. Its end cannot be told, since
/// each client quotes in its own way.
fn in_connection_string(text: &str) -> Option<Range<usize>> {
    const FIELDS: [&str; 5] = ["password", "passwd", "pwd", "accountkey", "sharedaccesssignature"];
    let (at, _) = text.match_indices('=').find(|&(at, _)| {
        let name =
            text[..at].trim_end().rsplit([' ', ';', ',', ':', '=', '"', '\'']).next().unwrap_or_default();
        FIELDS.iter().any(|field| field.eq_ignore_ascii_case(name))
    })?;
    let value = text[at + 1..].trim_start();
    let start = text.len() - value.len();
    Some(start..start + value.trim_end().len())
}

/// Where the URLs in a line of text hold a password or a signature.
fn in_urls(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for (at, _) in text.match_indices("://") {
        let start = at + 3;
        let url = &text[start..];
        // An unescaped password may hold a slash, so `user:` is looked for up to the last `@`.
        if let Some((user, password)) = url.rsplit_once('@').and_then(|(login, _)| login.split_once(':')) {
            let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
            if !user.contains(['/', '"', '\'']) && !is_port && !password.is_empty() {
                found.push(start + user.len() + 1..start + user.len() + 1 + password.len());
            }
        }
        for (at, _) in url.match_indices(['?', '&']) {
            let pair = url[at + 1..].split(['&', '"', '\'']).next().unwrap_or_default();
            let Some((name, value)) = pair.split_once('=') else { continue };
            if is_secret_key(name) || name == "sig" || name.to_lowercase().ends_with("signature") {
                let end = start + at + 1 + pair.len();
                found.push(end - value.len()..end);
            }
        }
    }
    found
}

/// Where a line gives a value to a key such as `password`, or to a `_env` key what cannot be a
/// variable's name.
fn in_keys(line: &str) -> Option<Range<usize>> {
    line.match_indices('=').find_map(|(at, _)| {
        let name = line[..at].trim_end().rsplit([' ', '{', ',', '.', '?', '&']).next()?;
        let value = line[at + 1..].trim_start();
        let content = value.split(['"', '\'']).find(|part| !part.is_empty()).unwrap_or_default();
        let secret = is_secret_key(name) || name.ends_with("_env") && !is_variable_name(content.trim_end());
        secret.then(|| line.len() - value.len()..line.trim_end().len().max(line.len() - value.len()))
    })
}

/// Whether this is the name of an environment variable, and not the secret in its place: the variable
/// is set, or is spelt as such variables are. Any other text is refused, and never shown or stored.
pub(super) fn is_variable_name(name: &str) -> bool {
    const WORDS: [&str; 6] = ["PASS", "PW", "KEY", "SECRET", "TOKEN", "SAS"];
    let is_legal = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_one_word = !name.contains(char::is_numeric) && WORDS.iter().any(|word| name.contains(word));
    let is_usual = !name.contains(char::is_lowercase) && (name.contains('_') || is_one_word);
    is_legal && (is_usual || std::env::var_os(name).is_some())
}

/// `text` with stars for its secrets. Its length in bytes is kept, so positions in it still hold.
pub fn masked(text: &str) -> String {
    let mask = |line: &str| {
        let mut masked = line.to_owned();
        for secret in in_urls(line).into_iter().chain(in_keys(line)).chain(in_connection_string(line)) {
            masked.replace_range(secret.clone(), &"*".repeat(secret.len()));
        }
        masked
    };
    text.split_inclusive('\n').map(mask).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passwords_become_stars() {
        assert_eq!(masked("postgres://app:p@s/é@db/x"), "postgres://app:******@db/x");
        assert_eq!(masked("az://c/f.csv?sv=1&sig=abc&x=1"), "az://c/f.csv?sv=1&sig=***&x=1");
        assert_eq!(masked("password = \"abc\"\nname = \"x\""), "password = *****\nname = \"x\"");
        assert_eq!(masked("password_env = \"a b!\""), "password_env = ******");
    }

    #[test]
    fn other_urls_are_left_alone() {
        for text in [
            "postgres://app@db:5432/x",
            "hdfs://host:8020/mail/a@b.csv",
            "abfss://box@account.dfs.core.windows.net/09:30.csv",
            "s3://bucket/09:30/a@b.csv",
            "password_env = \"DB_PASSWORD\"",
        ] {
            assert_eq!(masked(text), text);
        }
    }
}
