//! A connection's settings, found where psql finds them: in the URL, then the service file, then
//! the `PG` variables. The password may come from `.pgpass`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use percent_encoding::percent_decode_str;

use crate::diagnostic::{Error, Result};

/// Values by libpq's keywords.
pub type Settings = BTreeMap<String, String>;

const VARIABLES: [(&str, &str); 16] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("timezone", "PGTZ"),
    ("datestyle", "PGDATESTYLE"),
];

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The settings for a URL, given without its scheme.
pub fn find(address: &str) -> Result<Settings> {
    let mut settings = of_url(address);
    if let Some(service) = settings.remove("service").or_else(|| variable("PGSERVICE")) {
        for (key, value) in of_service(&service)? {
            settings.entry(key).or_insert(value);
        }
    }
    for (key, name) in VARIABLES {
        if let Some(value) = variable(name) {
            settings.entry(key.to_owned()).or_insert(value);
        }
    }
    Ok(settings)
}

/// Reads `user@host:port,host:port/database?key=value`, in which every part may be left out.
fn of_url(address: &str) -> Settings {
    let (base, options) = address.split_once('?').unwrap_or((address, ""));
    let (authority, database) = base.split_once('/').unwrap_or((base, ""));
    let (user, servers) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (mut hosts, mut ports) = (Vec::new(), Vec::new());
    for server in servers.split(',') {
        let (host, port) = match server.rsplit_once(':') {
            Some(parts) if !server.ends_with(']') => parts,
            _ => (server, ""),
        };
        hosts.push(host.trim_matches(['[', ']']));
        ports.push(port);
    }
    let (hosts, ports) = (hosts.join(","), ports.join(","));
    let parts = [("user", user), ("host", &hosts), ("port", &ports), ("dbname", database)];
    let options = options.split('&').filter_map(|option| option.split_once('='));
    let mut settings = Settings::new();
    for (key, value) in parts.into_iter().chain(options) {
        if !value.trim_matches(',').is_empty() {
            settings.insert(key.to_owned(), percent_decode_str(value).decode_utf8_lossy().into_owned());
        }
    }
    settings
}

/// One of the user's own files, which has another name and place on Windows.
pub fn user_file(on_unix: &str, on_windows: &str) -> Option<PathBuf> {
    if cfg!(windows) {
        Some(dirs::config_dir()?.join("postgresql").join(on_windows))
    } else {
        Some(dirs::home_dir()?.join(on_unix))
    }
}

fn of_service(service: &str) -> Result<Settings> {
    let file = variable("PGSERVICEFILE").map(PathBuf::from);
    let file = file.or_else(|| user_file(".pg_service.conf", ".pg_service.conf")).unwrap_or_default();
    let text = std::fs::read_to_string(&file).unwrap_or_default();
    let title = format!("[{service}]");
    let mut lines = text.lines().map(str::trim).skip_while(|line| *line != title);
    if lines.next().is_none() {
        return Err(Error::failed(format!("the service {service} is not in {}", file.display()))
            .hint("add it there, or name its file in PGSERVICEFILE"));
    }
    let section = lines.take_while(|line| !line.starts_with('[')).filter(|line| !line.starts_with('#'));
    let pairs = section.filter_map(|line| line.split_once('='));
    Ok(pairs.map(|(key, value)| (key.trim().to_owned(), value.trim().to_owned())).collect())
}

/// The password that the password file has for the first server in these settings.
pub fn stored_password(settings: &Settings) -> Option<String> {
    let file = settings.get("passfile").map(PathBuf::from).or_else(|| user_file(".pgpass", "pgpass.conf"))?;
    // psql too passes over a file that others can read.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&file.metadata().ok()?) & 0o077 != 0 {
        return None;
    }
    let first = |key: &str| settings.get(key)?.split(',').next().filter(|value| !value.is_empty());
    let host = first("host").or(first("hostaddr"))?;
    let login = ["USER", "LOGNAME", "USERNAME"].into_iter().find_map(variable).unwrap_or_default();
    let user = settings.get("user").unwrap_or(&login);
    let wanted = [host, first("port").unwrap_or("5432"), settings.get("dbname").unwrap_or(user), user];
    for line in std::fs::read_to_string(file).ok()?.lines() {
        let mut fields = fields_of(line);
        if host.starts_with('/') && fields[0] == "localhost" {
            fields[0] = host.to_owned();
        }
        if fields.len() >= 5
            && wanted.iter().zip(&fields).all(|(value, field)| field == "*" || field == value)
        {
            return Some(fields.swap_remove(4));
        }
    }
    None
}

/// Splits at colons. A backslash keeps the next character as it is.
fn fields_of(line: &str) -> Vec<String> {
    let (mut fields, mut field) = (Vec::new(), String::new());
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match character {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.extend(characters.next()),
            other => field.push(other),
        }
    }
    fields.push(field);
    fields
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_gives_only_what_it_spells() {
        let of = |address| {
            let pairs: Vec<_> = of_url(address).iter().map(|(key, value)| format!("{key}={value}")).collect();
            pairs.join(" ")
        };
        assert_eq!(of("a%40b@[::1],h:6/shop"), "dbname=shop host=::1,h port=,6 user=a@b");
        assert_eq!(of("/shop?host=%2Frun&sslmode=disable"), "dbname=shop host=/run sslmode=disable");
        assert_eq!(of("h"), "host=h");
    }
}
