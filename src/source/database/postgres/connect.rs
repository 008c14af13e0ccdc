//! From a `postgres://` URL to a server's settings, with TLS that is checked unless the server is
//! on this machine or the URL says otherwise.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use postgres::Config;
use postgres::config::{Host, SslMode};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::reasons;
use crate::diagnostic::{Error, Result};
use crate::source::Request;

/// All that is needed to connect.
pub struct Server {
    pub config: Config,
    pub tls: MakeRustlsConnect,
}

fn invalid(message: String) -> Error {
    Error::invalid(message).key("source")
}

impl Server {
    /// `address` is the URL after its scheme.
    pub fn new(address: &str, request: &Request) -> Result<Server> {
        let (base, options) = address.split_once('?').unwrap_or((address, ""));
        // The client library knows neither sslrootcert nor the modes that check a certificate.
        let is_ours = |option: &&str| option.starts_with("sslmode=") || option.starts_with("sslrootcert=");
        let (ours, theirs): (Vec<&str>, Vec<&str>) = options.split('&').partition(is_ours);
        let option = |name: &str| {
            let given = ours.iter().find_map(|option| option.strip_prefix(name)?.strip_prefix('='));
            let given = given.map(|value| percent_decode_str(value).decode_utf8_lossy().into_owned());
            given.or_else(|| std::env::var(format!("PG{}", name.to_uppercase())).ok())
        };
        let mut config: Config = format!("postgres://{base}?{}", theirs.join("&"))
            .parse()
            .map_err(|error| invalid(format!("the URL is not valid: {}", reasons(&error))))?;
        complete(&mut config, request)?;
        let roots = option("sslrootcert");
        let default = if roots.is_none() && is_local(&config) { "prefer" } else { "verify-full" };
        let (mode, checked) = match option("sslmode").as_deref().unwrap_or(default) {
            "disable" => (SslMode::Disable, false),
            "allow" | "prefer" => (SslMode::Prefer, false),
            "require" => (SslMode::Require, roots.is_some()),
            "verify-ca" | "verify-full" => (SslMode::Require, true),
            other => {
                return Err(invalid(format!("{other} is not an sslmode"))
                    .hint("use verify-full, require, prefer or disable"));
            }
        };
        config.ssl_mode(mode);
        let roots = checked.then(|| trusted(roots.as_deref(), request)).transpose()?;
        let tls = tls(roots).map_err(|error| Error::failed(format!("cannot set up TLS: {error}")))?;
        Ok(Server { config, tls: MakeRustlsConnect::new(tls) })
    }
}

/// Adds the password, and what the URL leaves out.
fn complete(config: &mut Config, request: &Request) -> Result<()> {
    if config.get_password().is_some() {
        return Err(invalid("the URL holds a password".to_owned())
            .hint("put it in a variable, and name that in password_env"));
    }
    let named = request.link().password_env.as_deref();
    match (std::env::var(named.unwrap_or("PGPASSWORD")), named) {
        (Ok(password), _) => _ = config.password(password),
        (Err(_), Some(name)) => {
            return Err(Error::failed(format!("the variable {name} is not set"))
                .key("password_env")
                .hint("set it to the database's password"));
        }
        (Err(_), None) => {}
    }
    if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
        return Err(invalid("the URL names no server".to_owned())
            .hint("write postgres://user@host/database, or add ?host=/folder/of/the/socket"));
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(Duration::from_secs(15));
    }
    if config.get_application_name().is_none() {
        config.application_name("sheetwave");
    }
    // Without probes, a connection that is cut in silence is waited on for hours.
    if config.get_keepalives_interval().is_none() {
        let idle = config.get_keepalives_idle().min(Duration::from_secs(60));
        config.keepalives_idle(idle).keepalives_interval(Duration::from_secs(10));
    }
    Ok(())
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

/// The authorities in a file, or else the system's.
fn trusted(file: Option<&str>, request: &Request) -> Result<RootCertStore> {
    let certificates = match file.filter(|&file| file != "system") {
        None => rustls_native_certs::load_native_certs().certs,
        Some(file) => CertificateDer::pem_file_iter(request.job.folder().join(file))
            .and_then(Iterator::collect)
            .map_err(|error| invalid(format!("cannot read the certificates in {file}: {error}")))?,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    Ok(roots)
}

fn tls(roots: Option<RootCertStore>) -> Result<ClientConfig, rustls::Error> {
    #[allow(deprecated, reason = "ring builds with a C compiler alone")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder =
        ClientConfig::builder_with_provider(Arc::clone(&provider)).with_safe_default_protocol_versions()?;
    let builder = match roots {
        Some(roots) => builder.with_root_certificates(roots),
        None => builder.dangerous().with_custom_certificate_verifier(Arc::new(AnyCertificate(provider))),
    };
    Ok(builder.with_no_client_auth())
}

/// Encrypts without asking who the server is, which is what `prefer` and `require` mean.
#[derive(Debug)]
struct AnyCertificate(Arc<CryptoProvider>);

type Checked<T> = Result<T, rustls::Error>;

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Checked<ServerCertVerified> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        verify_tls12_signature(message, certificate, signed, &self.0.signature_verification_algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        verify_tls13_signature(message, certificate, signed, &self.0.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.signature_verification_algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Nothing here connects: only the settings are made.
    fn mode(address: &str) -> SslMode {
        let job = crate::job::Job { links: vec![Default::default()], ..Default::default() };
        let request = Request::new(job.resolve(), 0, &Default::default());
        Server::new(address, &request).unwrap().config.get_ssl_mode()
    }

    #[test]
    fn another_machine_needs_tls_unless_the_url_waives_it() {
        assert_eq!(mode("app@db.invalid/shop"), SslMode::Require);
        assert_eq!(mode("app@localhost/shop?hostaddr=192.0.2.1"), SslMode::Require);
        assert_eq!(mode("app@db.invalid/shop?sslmode=disable&connect_timeout=3"), SslMode::Disable);
        assert_eq!(mode("app@127.0.0.1:5433/shop"), SslMode::Prefer);
    }
}
