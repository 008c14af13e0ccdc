//! Checks a server's certificate as psql does.
//!
//! rustls follows the rules of the web, which refuse the certificates that PostgreSQL's manual has
//! people make: of X.509 version 1, their own authority, or with the host only as the common name.
//! Those are accepted here if they lead to a certificate in the user's own `sslrootcert` file.

use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, SignatureVerificationAlgorithm, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use x509_cert::Certificate;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::{BasicConstraints, NameConstraints, SubjectAltName};

use crate::diagnostic::{Error, Result};

/// How much is asked of the certificate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Check {
    /// The connection is only encrypted.
    Nothing,
    Issuer,
    IssuerAndName,
}

/// Trusts the certificates in the file `roots`, or else the system's.
pub fn config(check: Check, roots: Option<&Path>) -> Result<ClientConfig> {
    let certificates = match roots {
        _ if check == Check::Nothing => Vec::new(),
        None => rustls_native_certs::load_native_certs().certs,
        Some(file) => CertificateDer::pem_file_iter(file).and_then(Iterator::collect).map_err(|error| {
            Error::invalid(format!("cannot read the certificates in {}: {error}", file.display()))
        })?,
    };
    let own_roots = if roots.is_some() { parsed(&certificates) } else { Vec::new() };
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(certificates);

    #[allow(deprecated, reason = "ring builds with a C compiler alone")]
    let provider = rustls::crypto::ring::default_provider();
    let verifier =
        Verifier { check, store, own_roots, algorithms: provider.signature_verification_algorithms };
    let builder = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .map_err(|error| Error::failed(format!("cannot set up TLS: {error}")))?;
    Ok(builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth())
}

#[derive(Debug)]
struct Verifier {
    check: Check,
    store: RootCertStore,
    /// Those in the user's own file.
    own_roots: Vec<Certificate>,
    algorithms: WebPkiSupportedAlgorithms,
}

type Checked<T> = Result<T, rustls::Error>;

fn parse(certificate: &CertificateDer) -> Checked<Certificate> {
    Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding.into())
}

fn parsed(certificates: &[CertificateDer]) -> Vec<Certificate> {
    certificates.iter().filter_map(|certificate| parse(certificate).ok()).collect()
}

/// Whether the key of `signer` made this signature, by one of the algorithms.
fn has_signed(
    signer: &Certificate,
    algorithms: &[&dyn SignatureVerificationAlgorithm],
    message: &[u8],
    signature: &[u8],
) -> bool {
    let key = signer.tbs_certificate.subject_public_key_info.subject_public_key.raw_bytes();
    algorithms.iter().any(|algorithm| algorithm.verify_signature(key, message, signature).is_ok())
}

fn is_current(certificate: &Certificate, now: UnixTime) -> bool {
    let validity = &certificate.tbs_certificate.validity;
    let (from, to) = (validity.not_before.to_unix_duration(), validity.not_after.to_unix_duration());
    (from.as_secs()..=to.as_secs()).contains(&now.as_secs())
}

/// Whether it may issue a certificate that has `below` authorities under it. One that is limited
/// to certain names is left to rustls, which checks them.
fn is_authority(certificate: &Certificate, below: u8) -> bool {
    let fields = &certificate.tbs_certificate;
    let Ok(Some((_, constraints))) = fields.get::<BasicConstraints>() else { return false };
    constraints.ca
        && constraints.path_len_constraint.is_none_or(|most| below <= most)
        && matches!(fields.get::<NameConstraints>(), Ok(None))
}

/// Whether it has no alternative names, and its common name is the host.
fn has_common_name(certificate: &Certificate, host: &str) -> bool {
    let fields = &certificate.tbs_certificate;
    let mut attributes = fields.subject.0.iter().flat_map(|name| name.0.iter());
    let Some(name) = attributes.find(|attribute| attribute.oid == COMMON_NAME) else { return false };
    let name = String::from_utf8_lossy(name.value.value());
    let is_host = match (name.strip_prefix("*."), host.split_once('.')) {
        (Some(domain), Some((_, hosts_domain))) => domain.eq_ignore_ascii_case(hosts_domain),
        _ => name.eq_ignore_ascii_case(host),
    };
    is_host && matches!(fields.get::<SubjectAltName>(), Ok(None))
}

impl Verifier {
    fn has_issued(&self, issuer: &Certificate, certificate: &Certificate) -> bool {
        let Ok(signed) = certificate.tbs_certificate.to_der() else { return false };
        issuer.tbs_certificate.subject == certificate.tbs_certificate.issuer
            && has_signed(issuer, self.algorithms.all, &signed, certificate.signature.raw_bytes())
    }

    /// Whether a certificate is in the user's file, or leads there through those that the server sent.
    fn leads_to_own_root(&self, server: &Certificate, sent: &[Certificate], now: UnixTime) -> bool {
        const LONGEST_CHAIN: u8 = 6;
        let mut certificate = server;
        for below in 0..LONGEST_CHAIN {
            if !is_current(certificate, now) {
                return false;
            }
            if self.own_roots.contains(certificate) {
                return true;
            }
            let mut candidates = self.own_roots.iter().chain(sent);
            match candidates.find(|it| is_authority(it, below) && self.has_issued(it, certificate)) {
                Some(issuer) => certificate = issuer,
                None => return false,
            }
        }
        false
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        host: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Checked<ServerCertVerified> {
        if self.check == Check::Nothing {
            return Ok(ServerCertVerified::assertion());
        }
        let server = parse(certificate)?;
        let is_own = self.leads_to_own_root(&server, &parsed(intermediates), now);
        let for_web = ParsedCertificate::try_from(certificate);
        if !is_own {
            let for_web = for_web.as_ref().map_err(|_| CertificateError::UnknownIssuer)?;
            let algorithms = self.algorithms.all;
            verify_server_cert_signed_by_trust_anchor(for_web, &self.store, intermediates, now, algorithms)?;
        }
        if self.check == Check::IssuerAndName && !(is_own && has_common_name(&server, &host.to_str())) {
            verify_server_name(&for_web.map_err(|_| CertificateError::NotValidForName)?, host)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        let signer = parse(certificate)?;
        for (scheme, algorithms) in self.algorithms.mapping {
            if *scheme == signed.scheme && has_signed(&signer, algorithms, message, signed.signature()) {
                return Ok(HandshakeSignatureValid::assertion());
            }
        }
        Err(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        let key = parse(certificate)?.tbs_certificate.subject_public_key_info.to_der();
        let key = key.map_err(|_| CertificateError::BadEncoding)?;
        rustls::crypto::verify_tls13_signature_with_raw_key(message, &key.into(), signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
