//! Temporary AWS credentials, from an assumed role or from a program, renewed before they expire.

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use object_store::CredentialProvider;
use object_store::aws::{AwsAuthorizer, AwsCredential, AwsCredentialProvider};
use object_store::client::{HttpRequest, HttpService};

use super::errors::{Answer, element, explain};
use super::http::{HASTY, Http};
use super::settings::secret;
use crate::diagnostic::{Error, Result};

/// How long before they expire credentials are renewed, unless they last less than twice that.
const MARGIN: SignedDuration = SignedDuration::from_mins(10);

/// A role, and how to ask for it.
#[derive(Debug)]
pub struct Role {
    pub arn: String,
    pub session: String,
    pub external_id: Option<String>,
    /// Who asks.
    pub caller: AwsCredentialProvider,
    pub endpoint: String,
    pub region: String,
}

#[derive(Debug)]
pub enum Issuer {
    Role(Role),
    /// A program and its arguments, which prints what a `credential_process` does.
    Program(Vec<String>),
}

#[derive(Clone, Debug)]
struct Issued {
    keys: Arc<AwsCredential>,
    renew: Timestamp,
    expires: Timestamp,
}

#[derive(Debug)]
struct Temporary {
    issuer: Issuer,
    current: tokio::sync::Mutex<Option<Issued>>,
}

impl Issuer {
    pub fn provider(self) -> AwsCredentialProvider {
        Arc::new(Temporary { issuer: self, current: Default::default() })
    }
}

#[async_trait]
impl CredentialProvider for Temporary {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let mut current = self.current.lock().await;
        if let Some(issued) = current.as_ref().filter(|issued| Timestamp::now() < issued.renew) {
            return Ok(Arc::clone(&issued.keys));
        }
        let issued = match &self.issuer {
            Issuer::Role(role) => role.assume().await,
            Issuer::Program(words) => {
                tokio::task::spawn_blocking({
                    let words = words.clone();
                    move || run(&words)
                })
                .await?
            }
        };
        // Old credentials serve for as long as they last, while the issuer is asked again now and then.
        let lasting = current.take().filter(|old| Timestamp::now() < old.expires);
        let soon = Timestamp::now() + SignedDuration::from_secs(20);
        let issued = issued
            .or_else(|error| lasting.map(|old| Issued { renew: soon.min(old.expires), ..old }).ok_or(error));
        let issued =
            issued.map_err(|error| object_store::Error::Generic { store: "S3", source: Box::new(error) })?;
        Ok(Arc::clone(&current.insert(issued).keys))
    }
}

impl Issued {
    /// From the fields that STS and programs both give; `None` if the keys are not among them.
    fn from_fields(field: impl Fn(&str) -> String) -> Option<Issued> {
        let given = |name| Some(field(name)).filter(|value| !value.is_empty()).map(secret);
        let keys = AwsCredential {
            key_id: given("AccessKeyId")?,
            secret_key: given("SecretAccessKey")?,
            token: given("SessionToken"),
        };
        let expires = field("Expiration").parse().unwrap_or(Timestamp::MAX);
        let margin = MARGIN.min(expires.duration_since(Timestamp::now()).max(SignedDuration::ZERO) / 2);
        Some(Issued { keys: Arc::new(keys), renew: expires - margin, expires })
    }
}

impl Role {
    async fn assume(&self) -> Result<Issued> {
        let (http, mut tries) = (Http::new(&self.endpoint)?, 0);
        loop {
            let answer = match self.ask(&http).await? {
                Ok(issued) => return Ok(issued),
                Err(answer) => answer,
            };
            tries += 1;
            if !answer.is_outage() || tries > HASTY {
                let error = answer.told(&self.endpoint).unwrap_or(Error::failed("no answer"));
                return Err(Error::failed(format!("cannot assume the role {}: {}", self.arn, error.message))
                    .hint("check role_arn, the credentials that ask for it, and that the role trusts them"));
            }
            tokio::time::sleep(Duration::from_millis(300 << tries)).await;
        }
    }

    async fn ask(&self, http: &Http) -> Result<Result<Issued, Answer>> {
        let fields = [("Action", "AssumeRole"), ("Version", "2011-06-15"), ("DurationSeconds", "3600")];
        let form = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(fields)
            .extend_pairs([("RoleArn", &self.arn), ("RoleSessionName", &self.session)])
            .extend_pairs(self.external_id.iter().map(|id| ("ExternalId", id)))
            .finish();
        let mut request = HttpRequest::new(form.into());
        *request.method_mut() = reqwest::Method::POST;
        *request.uri_mut() =
            self.endpoint.parse().map_err(|_| Error::failed("the STS endpoint is not a URL"))?;
        let form_type = reqwest::header::HeaderValue::from_static("application/x-www-form-urlencoded");
        request.headers_mut().insert(reqwest::header::CONTENT_TYPE, form_type);
        let caller = self.caller.get_credential().await;
        caller
            .and_then(|caller| {
                AwsAuthorizer::new(&caller, "sts", &self.region).try_authorize(&mut request, None)
            })
            .map_err(|error| explain(&error, &self.endpoint))?;
        let exchange = async {
            let (head, body) = http.call(request).await?.into_parts();
            Ok::<_, object_store::client::HttpError>((head.status.as_u16(), body.bytes().await?))
        };
        Ok(exchange.await.map_err(|error| Answer::of(&error)).and_then(|(status, body)| {
            let body = String::from_utf8_lossy(&body);
            let issued = Issued::from_fields(|name| element(&body, name)).filter(|_| status == 200);
            issued.ok_or_else(|| Answer::parse(Some(status), &body))
        }))
    }
}

/// What the program prints is never shown, since any of it may be secret.
fn run(words: &[String]) -> Result<Issued> {
    let (program, arguments) = words.split_first().ok_or(Error::failed("credential_process is empty"))?;
    let failed = |why: String| {
        Error::failed(format!("cannot get the profile's credentials from {program}: {why}"))
            .hint("run it yourself to see why; with single sign-on, run aws sso login")
    };
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).output();
    let output = output.map_err(|error| failed(error.kind().to_string()))?;
    let printed: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let issued = Issued::from_fields(|name| printed[name].as_str().unwrap_or_default().to_owned());
    issued
        .filter(|_| output.status.success())
        .ok_or_else(|| failed(format!("it gave none ({})", output.status)))
}

/// The words of a command line, in which quotes keep spaces.
pub fn words(line: &str) -> Vec<String> {
    let (mut words, mut quote) = (vec![String::new()], None);
    for c in line.chars() {
        match (quote, c) {
            (None, '"' | '\'') => quote = Some(c),
            (Some(open), _) if c == open => quote = None,
            (None, ' ' | '\t') => words.push(String::new()),
            _ => words.last_mut().into_iter().for_each(|word| word.push(c)),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}
