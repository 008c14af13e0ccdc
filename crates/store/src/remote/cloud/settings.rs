//! The security table and the environment: checking the one, and reading secrets from the other.

use std::collections::BTreeSet;
use std::sync::Mutex;

use crate::diagnostic::{Error, Result};
use crate::job::{Encryption, Security, SecurityMode};
use crate::locked;
use crate::remote::address::Service;

/// Every secret that this process has read, to be struck from what servers say.
static SECRETS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// The first of these environment variables that has a value.
pub fn variable(names: &[&str]) -> Option<String> {
    let values = names.iter().filter_map(|name| std::env::var(name).ok());
    values.map(|value| value.trim().to_owned()).find(|value| !value.is_empty())
}

/// Whether the address at which a cloud's machines get their credentials may be asked.
pub fn may_ask_host() -> bool {
    !variable(&["AWS_EC2_METADATA_DISABLED"]).is_some_and(|value| value.eq_ignore_ascii_case("true"))
}

/// Remembers that `value` must never be shown.
pub fn secret(value: String) -> String {
    // Striking out a very short value would garble ordinary words.
    if value.len() >= 6 {
        locked(&SECRETS).insert(value.clone());
    }
    value
}

pub fn without_secrets(text: &str) -> String {
    locked(&SECRETS).iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[secret]"))
}

/// The secret in the variable that the job's `key` names, if it names one.
pub fn named_secret(key: &str, name: &Option<String>) -> Result<Option<String>> {
    let Some(name) = name else { return Ok(None) };
    if let Some(value) = variable(&[name]) {
        return Ok(Some(secret(value)));
    }
    Err(Error::failed(format!("the environment variable that security.{key} names is not set: {name}"))
        .hint("set it before starting sheetwave; the job holds the variable's name, never the secret"))
}

/// Checks what depends on the service; the job's own checks do the rest. Reads nothing.
pub fn check(service: Service, security: &Security) -> Result<()> {
    let wrong = |key: &str, message: &str, hint: &str| {
        Err(Error::invalid(message).hint(hint).key(format!("security.{key}")))
    };
    if let Some(endpoint) = &security.endpoint {
        let url = url::Url::parse(endpoint).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        if !url
            .is_some_and(|url| url.password().is_none() && url.username().is_empty() && url.query().is_none())
        {
            let hint = "write https://host or http://host:port, with no password or token in it";
            return wrong("endpoint", "security.endpoint is not the plain address of a server", hint);
        }
    }
    let is_label = |text: &String| text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    for (key, value, example) in
        [("region", &security.region, "eu-west-1"), ("account", &security.account, "reports")]
    {
        if !value.as_ref().is_none_or(is_label) {
            return wrong(
                key,
                &format!("security.{key} is not a name"),
                &format!("write it as in \"{example}\""),
            );
        }
    }
    if security.kms_key_id.is_some() && security.encryption == Some(Encryption::S3) {
        return wrong("kms_key_id", "aes256 uses no KMS key", "remove encryption, or kms_key_id");
    }
    let for_s3 = [
        ("encryption", security.encryption.is_some()),
        ("kms_key_id", security.kms_key_id.is_some()),
        ("requester_pays", security.requester_pays),
    ];
    if let Some((key, _)) = for_s3.iter().find(|(_, is_set)| *is_set && service != Service::S3) {
        return wrong(key, &format!("security.{key} is for S3"), "remove it");
    }
    let (has_id, has_secret) = (security.access_key_env.is_some(), security.secret_key_env.is_some());
    let has_token = security.token_env.is_some();
    match (service, security.mode) {
        (_, SecurityMode::Internal) => Ok(()),
        (Service::S3, mode) if has_id != has_secret || (mode == SecurityMode::External && !has_id) => {
            let key = if has_id { "secret_key_env" } else { "access_key_env" };
            wrong(
                key,
                "S3 keys need both access_key_env and secret_key_env",
                "name the variables that hold them",
            )
        }
        (Service::S3, _) => Ok(()),
        (_, SecurityMode::AssumeRole) => {
            wrong("mode", "Azure has no roles to assume", "use \"internal\" or \"external\"")
        }
        _ if has_secret == has_token => {
            let hint = "name an account key's variable in secret_key_env, or a SAS token's in token_env";
            wrong("secret_key_env", "Azure needs one of secret_key_env and token_env", hint)
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faulted(service: Service, table: &str) -> Option<String> {
        check(service, &toml::from_str(&table.replace("; ", "\n")).unwrap())
            .err()
            .and_then(|error| error.key.clone())
    }

    #[test]
    fn a_table_that_cannot_work_names_its_key() {
        for (service, table, key) in [
            (Service::S3, "mode = 'external'; access_key_env = 'A'", "secret_key_env"),
            (Service::S3, "endpoint = 'localhost:9000'", "endpoint"),
            (Service::S3, "endpoint = 'https://user:word@host'", "endpoint"),
            (Service::S3, "region = 'elsewhere.test/'", "region"),
            (Service::Azure, "mode = 'external'", "secret_key_env"),
            (Service::Azure, "mode = 'assume-role'", "mode"),
        ] {
            assert_eq!(faulted(service, table), Some(format!("security.{key}")), "{table}");
        }
        assert_eq!(faulted(Service::Azure, "mode = 'external'; token_env = 'SAS'"), None);
    }
}
