//! From a `postgres://` URL to a connection, with TLS that is checked unless the server is on this
//! machine or the URL says otherwise.

use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;

use postgres::config::{Host, SslMode};
use postgres::error::SqlState;
use postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::reasons;
use super::settings::{self, Settings};
use super::tls::{self, Check};
use crate::database::{ConnectFailure, is_tls_failure, unknown_sslmode};
use crate::diagnostic::{Error, Result};

/// All that is needed to connect.
pub struct Server {
    config: Config,
    pub tls: MakeRustlsConnect,
}

impl Server {
    /// `address` is the URL after its scheme. Paths in it start at `folder`.
    pub fn new(address: &str, password: Option<String>, folder: &Path) -> Result<Server> {
        let mut settings = settings::find(address)?;
        let password = password.or_else(|| settings.remove("password"));
        let password = password.or_else(|| settings::stored_password(&settings));
        let sslmode = settings.remove("sslmode");
        let roots = settings.remove("sslrootcert");
        let mut config = config(settings)?;
        if let Some(password) = password {
            config.password(password);
        }

        let names_roots = roots.is_some();
        let default = if !names_roots && is_local(&config) { "prefer" } else { "verify-full" };
        let roots = match roots.as_deref() {
            Some("system") => None,
            Some(file) => Some(folder.join(file)),
            None => settings::user_file(".postgresql/root.crt", "root.crt").filter(|file| file.exists()),
        };
        let (mode, check) = match sslmode.as_deref().unwrap_or(default) {
            "disable" => (SslMode::Disable, Check::Nothing),
            "allow" | "prefer" => (SslMode::Prefer, Check::Nothing),
            "require" if roots.is_none() && !names_roots => (SslMode::Require, Check::Nothing),
            // Anyone can get a certificate from one of the system's authorities, so there the name counts.
            "require" | "verify-ca" if roots.is_some() => (SslMode::Require, Check::Issuer),
            "require" | "verify-ca" | "verify-full" => (SslMode::Require, Check::IssuerAndName),
            other => return Err(unknown_sslmode(other)),
        };
        config.ssl_mode(mode);
        Ok(Server { config, tls: MakeRustlsConnect::new(tls::config(check, roots.as_deref())?) })
    }

    pub fn connect(&self) -> Result<Client> {
        self.config.connect(self.tls.clone()).map_err(|error| cannot_connect(&error))
    }
}

fn config(mut settings: Settings) -> Result<Config> {
    settings.remove("password");
    settings.remove("passfile");
    for name in ["timezone", "datestyle"] {
        if let Some(value) = settings.remove(name) {
            let options = settings.entry("options".to_owned()).or_default();
            *options += &format!(" -c {name}={}", value.replace('\\', r"\\").replace(' ', r"\ "));
        }
    }
    if !settings.contains_key("host") && !settings.contains_key("hostaddr") {
        return Err(Error::invalid("the URL names no server")
            .hint("write postgres://user@host/database, or add ?host=/folder/of/the/socket"));
    }
    settings.entry("connect_timeout".to_owned()).or_insert("15".to_owned());
    settings.entry("application_name".to_owned()).or_insert("sheetwave".to_owned());
    let mut keywords = String::new();
    for (key, value) in &settings {
        keywords += &format!("{key}='{}' ", value.replace('\\', r"\\").replace('\'', r"\'"));
    }
    let mut config: Config = keywords
        .parse()
        .map_err(|error| Error::invalid(format!("the URL is not valid: {}", reasons(&error))))?;
    // Without probes, a connection that is cut in silence is waited on for hours.
    if config.get_keepalives_interval().is_none() {
        let idle = config.get_keepalives_idle().min(Duration::from_secs(60));
        config.keepalives_idle(idle).keepalives_interval(Duration::from_secs(10));
    }
    Ok(config)
}

fn is_local(config: &Config) -> bool {
    let is_local = |host: &Host| match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_local) && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

fn cannot_connect(error: &postgres::Error) -> Error {
    let cause = std::error::Error::source(error);
    let reason = reasons(error);
    // The client library tells a missing password, and a server without TLS, only in words.
    let failure = if error.code() == Some(&SqlState::INVALID_PASSWORD) || reason.ends_with("password missing")
    {
        ConnectFailure::Password
    } else if cause.and_then(|cause| cause.downcast_ref()).is_some_and(is_tls_failure) {
        ConnectFailure::Certificate
    } else if reason.ends_with("does not support TLS") {
        ConnectFailure::NoTls
    } else {
        ConnectFailure::Other
    };
    failure.error(&reason)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Nothing here connects: only the settings are made.
    fn mode(address: &str) -> SslMode {
        Server::new(address, None, Path::new("")).unwrap().config.get_ssl_mode()
    }

    #[test]
    fn another_machine_needs_tls_unless_the_url_waives_it() {
        assert_eq!(mode("app@db.invalid/shop"), SslMode::Require);
        assert_eq!(mode("app@localhost/shop?hostaddr=192.0.2.1"), SslMode::Require);
        assert_eq!(mode("app@db.invalid/shop?sslmode=disable&connect_timeout=3"), SslMode::Disable);
        assert_eq!(mode("app@127.0.0.1:5433/shop"), SslMode::Prefer);
    }
}
