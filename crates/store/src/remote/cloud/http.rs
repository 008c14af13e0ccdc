//! The HTTP client under a store: its time limits and its retries.

use std::time::Duration;

use async_trait::async_trait;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
    ReqwestConnector,
};
use object_store::{BackoffConfig, ClientOptions, RetryConfig};

use super::errors::explain;
use super::listing;
use crate::diagnostic::Result;

/// How long a server may take to start its answer.
const ANSWER: Duration = Duration::from_secs(30);
/// The slowest that a request's body may go up, in bytes a second.
const SLOWEST: u64 = 16 << 10;

/// One pool of connections, in which a request has time in proportion to its size.
#[derive(Clone, Debug)]
pub struct Http(HttpClient);

/// Options for talking to `endpoint`. Plain HTTP is used only where the endpoint spells it.
pub fn options(endpoint: &str) -> ClientOptions {
    // This fails only if it has been done before.
    #[allow(
        deprecated,
        reason = "the other provider takes minutes to build, and more than a C compiler on some systems"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let is_plain = endpoint.starts_with("http://");
    ClientOptions::new().with_allow_http(is_plain).with_no_system_certificates(is_plain)
}

/// Options for asking this machine's host for credentials, which answers at once or not at all.
pub fn host_options() -> ClientOptions {
    options("http://").with_timeout(Duration::from_secs(2))
}

/// Up to `count` retries, after uneven pauses. They grow quickly, so that a server has time to restart.
pub fn retries(count: usize) -> RetryConfig {
    let backoff = BackoffConfig {
        init_backoff: Duration::from_millis(300),
        max_backoff: Duration::from_secs(3),
        base: 4.0,
    };
    RetryConfig { backoff, max_retries: count, retry_timeout: Duration::from_secs(120) }
}

/// The retries of ordinary requests, and those of a first one, which tests the settings.
pub const PATIENT: usize = 12;
pub const HASTY: usize = 2;

impl Http {
    pub fn new(endpoint: &str) -> Result<Http> {
        let options = options(endpoint).with_timeout_disabled().with_read_timeout(Duration::from_secs(2400));
        ReqwestConnector::default().connect(&options).map(Http).map_err(|error| explain(&error, endpoint))
    }
}

impl HttpConnector for Http {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.clone()))
    }
}

#[async_trait]
impl HttpService for Http {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let limit = ANSWER + Duration::from_secs(request.body().content_length() as u64 / SLOWEST);
        let late = |_| HttpError::new(HttpErrorKind::Timeout, std::io::Error::other("it does not answer"));
        let is_listing = listing::is_listing(&request);
        let response = tokio::time::timeout(limit, self.0.execute(request)).await.map_err(late)??;
        if is_listing { listing::with_legal_keys(response).await } else { Ok(response) }
    }
}
