//! Connecting to S3: the credentials, the region and the endpoint, found as AWS's own tools find them.

use std::collections::HashMap;
use std::sync::Arc;

use object_store::StaticCredentialProvider;
use object_store::aws::{AmazonS3Builder, AwsCredential, AwsCredentialProvider, resolve_bucket_region};

use super::client::{Client, probe, refusal};
use super::errors::{Answer, explain};
use super::http::{self, HASTY, Http, PATIENT, retries};
use super::profile::{Profile, profiles};
use super::role::{Issuer, Role, words};
use super::settings::{may_ask_host, named_secret, secret, variable};
use crate::diagnostic::{Error, Result};
use crate::job::{Encryption, Security, SecurityMode};
use crate::remote::address::Address;

/// The settings that hold for one connection.
struct Aws {
    profiles: HashMap<String, Profile>,
    /// The name of the profile in use.
    profile: String,
    region: String,
    endpoint: Option<String>,
}

pub async fn connect(address: &Address, security: &Security) -> Result<Client> {
    let mut aws = Aws::new(security);
    let credentials = aws.credentials(security).await?;
    let mut may_move = aws.endpoint.is_none() && security.region.is_none();
    loop {
        let server = aws.endpoint.clone().unwrap_or_else(|| aws.host("s3"));
        let builder = AmazonS3Builder::new()
            .with_bucket_name(&address.bucket)
            .with_region(&aws.region)
            .with_endpoint(&server)
            .with_credentials(Arc::clone(&credentials))
            .with_request_payer(security.requester_pays)
            .with_http_connector(Http::new(&server)?);
        let builder = with_encryption(builder, security);
        let build = |builder: AmazonS3Builder| builder.build().map_err(|error| explain(&error, &server));
        let hasty = build(builder.clone().with_retry(retries(HASTY)))?;
        let error = probe(&hasty).await;
        if std::mem::take(&mut may_move)
            && error.as_ref().is_some_and(|error| Answer::of(error).is_redirect())
            && let Ok(region) = resolve_bucket_region(&address.bucket, &http::options(&server)).await
        {
            aws.region = region;
            continue;
        }
        refusal(error, &server)?;
        let bucket = Arc::new(build(builder.with_retry(retries(PATIENT)).with_disable_bulk_delete(true))?);
        let mut client = Client::new(bucket.clone(), server);
        client.in_place = Some(bucket);
        client.in_bulk = Some(Arc::new(hasty));
        return Ok(client);
    }
}

/// Has every write ask for the encryption that the job names.
fn with_encryption(builder: AmazonS3Builder, security: &Security) -> AmazonS3Builder {
    let method = match security.encryption {
        Some(Encryption::S3) => "AES256",
        Some(Encryption::DualLayerKms) => "aws:kms:dsse",
        None if security.kms_key_id.is_none() => return builder,
        Some(Encryption::Kms) | None => "aws:kms",
    };
    // The client has a method for a named key, but only a setting for the bucket's own.
    let setting = "server_side_encryption".parse().expect("the client knows this setting");
    match &security.kms_key_id {
        Some(key) => builder.with_sse_kms_encryption(key).with_config(setting, method),
        None => builder.with_config(setting, method),
    }
}

fn fixed(key_id: String, secret_key: String, token: Option<String>) -> AwsCredentialProvider {
    let keys =
        AwsCredential { key_id: secret(key_id), secret_key: secret(secret_key), token: token.map(secret) };
    Arc::new(StaticCredentialProvider::new(keys))
}

fn no_credentials(why: &str) -> Error {
    Error::failed(format!("found no AWS credentials: {why}")).hint(
        "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, \
         or name your own variables with security.mode = \"external\"",
    )
}

impl Aws {
    fn new(security: &Security) -> Aws {
        let (profiles, profile) = (profiles(), variable(&["AWS_PROFILE"]).unwrap_or("default".to_owned()));
        let setting = |own: &Option<String>, variables: &[&str], key: &str| {
            own.clone()
                .or(variable(variables))
                .or(profiles.get(&profile).and_then(|profile| profile.get(key).cloned()))
        };
        let region = setting(&security.region, &["AWS_REGION", "AWS_DEFAULT_REGION"], "region");
        let endpoint =
            setting(&security.endpoint, &["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"], "endpoint_url");
        Aws { region: region.unwrap_or("us-east-1".to_owned()), endpoint, profiles, profile }
    }

    fn host(&self, service: &str) -> String {
        format!(
            "https://{service}.{}.amazonaws.com{}",
            self.region,
            if self.region.starts_with("cn-") { ".cn" } else { "" }
        )
    }

    /// A server that is not Amazon's issues its own roles.
    fn sts(&self) -> String {
        let other = self.endpoint.clone().filter(|endpoint| !endpoint.contains(".amazonaws.com"));
        variable(&["AWS_ENDPOINT_URL_STS"]).or(other).unwrap_or_else(|| self.host("sts"))
    }

    fn role(&self, arn: &str, session: Option<&String>, caller: AwsCredentialProvider) -> Role {
        let (arn, session) = (arn.to_owned(), session.map_or("sheetwave".to_owned(), String::clone));
        Role { arn, session, external_id: None, caller, endpoint: self.sts(), region: self.region.clone() }
    }

    async fn credentials(&self, security: &Security) -> Result<AwsCredentialProvider> {
        let id = named_secret("access_key_env", &security.access_key_env)?;
        let caller = match id.zip(named_secret("secret_key_env", &security.secret_key_env)?) {
            Some((id, key)) => fixed(id, key, named_secret("token_env", &security.token_env)?),
            None => self.own().await?,
        };
        Ok(match &security.role_arn {
            Some(arn) if security.mode == SecurityMode::AssumeRole => {
                Issuer::Role(self.role(arn, security.session_name.as_ref(), caller)).provider()
            }
            _ => caller,
        })
    }

    /// This machine's own credentials.
    async fn own(&self) -> Result<AwsCredentialProvider> {
        match (variable(&["AWS_ACCESS_KEY_ID"]), variable(&["AWS_SECRET_ACCESS_KEY"])) {
            (Some(id), Some(key)) => return Ok(fixed(id, key, variable(&["AWS_SESSION_TOKEN"]))),
            (None, None) => {}
            _ => {
                return Err(no_credentials("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set"));
            }
        }
        let is_chosen = variable(&["AWS_PROFILE"]).is_some();
        if is_chosen && !self.profiles.contains_key(&self.profile) {
            return Err(no_credentials(&format!("there is no profile called {}", self.profile)));
        }
        let has_identity =
            variable(&["AWS_WEB_IDENTITY_TOKEN_FILE"]).and(variable(&["AWS_ROLE_ARN"])).is_some();
        if (is_chosen || !has_identity)
            && let Some(provider) = self.of_profile(&self.profile, 0)?
        {
            return Ok(provider);
        }
        self.of_host(has_identity).await
    }

    /// `depth` counts the roles that lead here.
    fn of_profile(&self, name: &str, depth: u32) -> Result<Option<AwsCredentialProvider>> {
        let Some(profile) = self.profiles.get(name).filter(|_| depth < 8) else { return Ok(None) };
        let get = |key: &str| profile.get(key);
        let keys = get("aws_access_key_id").zip(get("aws_secret_access_key"));
        let keys = keys.map(|(id, key)| fixed(id.clone(), key.clone(), get("aws_session_token").cloned()));
        if depth > 0 && keys.is_some() {
            return Ok(keys);
        }
        if let (Some(arn), Some(source), None) = (get("role_arn"), get("source_profile"), get("mfa_serial")) {
            let caller = self.of_profile(source, depth + 1)?;
            let caller =
                caller.ok_or_else(|| no_credentials(&format!("the source_profile {source} has none")))?;
            let role = Role {
                external_id: get("external_id").cloned(),
                ..self.role(arn, get("role_session_name"), caller)
            };
            return Ok(Some(Issuer::Role(role).provider()));
        }
        // The AWS CLI keeps the sessions of these ways to sign in, and hands their credentials out.
        if ["role_arn", "sso_session", "sso_start_url", "login_session"].iter().any(|key| get(key).is_some())
        {
            let command =
                ["aws", "configure", "export-credentials", "--format", "process", "--profile", name];
            return Ok(Some(Issuer::Program(command.map(str::to_owned).into()).provider()));
        }
        Ok(keys.or(get("credential_process").map(|line| Issuer::Program(words(line)).provider())))
    }

    /// The credentials that a pod, a container or a virtual machine is given.
    async fn of_host(&self, has_identity: bool) -> Result<AwsCredentialProvider> {
        let builder = AmazonS3Builder::new().with_bucket_name("-").with_region(&self.region);
        let is_set = |name| variable(&[name]).is_some();
        let (builder, names, giver): (_, &[&str], _) = if has_identity {
            let builder = builder.with_client_options(http::options("https://")).with_retry(retries(HASTY));
            let names = &[
                "AWS_WEB_IDENTITY_TOKEN_FILE",
                "AWS_ROLE_ARN",
                "AWS_ROLE_SESSION_NAME",
                "AWS_ENDPOINT_URL_STS",
            ];
            (builder, names, "STS")
        } else if is_set(CONTAINER[0]) || (is_set(CONTAINER[1]) && is_set(CONTAINER[2])) {
            (
                builder.with_client_options(http::host_options()).with_retry(retries(HASTY)),
                &CONTAINER,
                "the container's host",
            )
        } else if may_ask_host() {
            let builder = builder.with_client_options(http::host_options()).with_retry(retries(0));
            let chosen = variable(&["AWS_EC2_METADATA_SERVICE_ENDPOINT"]);
            let builder = chosen
                .iter()
                .fold(builder, |builder, url| builder.with_metadata_endpoint(url.trim_end_matches('/')));
            (builder, &[], "the instance metadata service")
        } else {
            return Err(no_credentials(
                "none in the environment or a profile, and AWS_EC2_METADATA_DISABLED is set",
            ));
        };
        let settings =
            names.iter().filter_map(|name| Some((name.to_lowercase().parse().ok()?, variable(&[name])?)));
        let built = settings.fold(builder, |builder, (key, value)| builder.with_config(key, value)).build();
        let provider = Arc::clone(built.map_err(|error| explain(&error, giver))?.credentials());
        match provider.get_credential().await {
            Ok(_) => Ok(provider),
            Err(error) => Err(no_credentials(&format!(
                "none in the environment or a profile; {}",
                explain(&error, giver)
            ))),
        }
    }
}

/// The variables that lead to a container's credentials: the first on ECS, the others on EKS.
const CONTAINER: [&str; 3] = [
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
];
