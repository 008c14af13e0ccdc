//! From a `mysql://` URL to a connection, with TLS that is checked unless the server is on this
//! machine or the URL says otherwise.

use std::net::IpAddr;
use std::time::Duration;

use mysql::{Conn, DriverError, OptsBuilder, SslOpts};
use percent_encoding::percent_decode_str;
use url::Url;

use super::reason;
use crate::database::{Address, ConnectFailure, is_tls_failure, unknown_sslmode};
use crate::diagnostic::{Error, Result};

const ACCESS_DENIED: u16 = 1045;

/// A connection, and the options that led to it.
pub fn connect(address: &Address) -> Result<(Conn, OptsBuilder)> {
    let url = Url::parse(&format!("mysql://{}", address.rest()))
        .map_err(|error| Error::invalid(format!("the URL is not valid: {error}")))?;
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let host = url.host_str().unwrap_or("localhost").trim_matches(['[', ']']);
    let database = decoded(url.path().trim_start_matches('/'));
    if database.is_empty() {
        return Err(Error::invalid("the URL names no database").hint("write mysql://user@host/database"));
    }
    let (mut socket, mut sslmode, mut roots, mut timeout) = (None, None, None, 15);
    for (key, value) in url.query_pairs() {
        match &*key {
            "socket" => socket = Some(value.into_owned()),
            "sslmode" => sslmode = Some(value.into_owned()),
            "sslrootcert" => roots = Some(address.folder.join(&*value)),
            "connect_timeout" if let Ok(seconds @ 1..) = value.parse() => timeout = seconds,
            _ => {
                return Err(Error::invalid(format!("the URL's {key} is not understood"))
                    .hint("it takes sslmode, sslrootcert, socket, and connect_timeout in seconds"));
            }
        }
    }
    let is_local =
        socket.is_some() || host == "localhost" || host.parse().is_ok_and(|it: IpAddr| it.is_loopback());
    let default = if is_local && roots.is_none() { "prefer" } else { "verify-full" };
    let sslmode = sslmode.as_deref().unwrap_or(default);
    let unchecked = SslOpts::default().with_danger_accept_invalid_certs(true);
    let tls = match sslmode {
        "disable" => None,
        "prefer" if socket.is_some() => None,
        "prefer" => Some(unchecked),
        "require" if roots.is_none() => Some(unchecked),
        "require" | "verify-ca" | "verify-full" => Some(SslOpts::default().with_root_cert_path(roots)),
        other => return Err(unknown_sslmode(other)),
    };
    let mut options = OptsBuilder::new()
        .ip_or_hostname(Some(host))
        .tcp_port(url.port().unwrap_or(3306))
        .socket(socket)
        // Otherwise a server on loopback is left for whichever has the socket that it names.
        .prefer_socket(false)
        .user(Some(decoded(url.username())))
        .pass(address.password()?.or_else(|| std::env::var("MYSQL_PWD").ok()))
        .db_name(Some(database))
        .tcp_connect_timeout(Some(Duration::from_secs(timeout)))
        .tcp_keepalive_time_ms(Some(60_000))
        .ssl_opts(tls);
    let mut connection = Conn::new(options.clone());
    if sslmode == "prefer"
        && matches!(connection, Err(mysql::Error::DriverError(DriverError::TlsNotSupported)))
    {
        options = options.ssl_opts(None);
        connection = Conn::new(options.clone());
    }
    Ok((connection.map_err(|error| cannot_connect(&error))?, options))
}

fn cannot_connect(error: &mysql::Error) -> Error {
    let cause = match error {
        mysql::Error::IoError(cause) => Some(cause),
        mysql::Error::CodecError(codec) => std::error::Error::source(codec).and_then(|it| it.downcast_ref()),
        _ => None,
    };
    let failure = match error {
        mysql::Error::MySqlError(said) if said.code == ACCESS_DENIED => ConnectFailure::Password,
        mysql::Error::DriverError(DriverError::TlsNotSupported) => ConnectFailure::NoTls,
        _ if cause.is_some_and(is_tls_failure) => ConnectFailure::Certificate,
        _ => ConnectFailure::Other,
    };
    failure.error(&reason(error))
}
