//! Connecting to Azure Blob Storage: the account and its credentials, found as Azure's own tools find them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use object_store::azure::{AzureConfigKey, AzureCredential, AzureCredentialProvider, MicrosoftAzureBuilder};
use url::Url;

use super::client::{Client, probe, refusal};
use super::delete::BlobDeleter;
use super::errors::explain;
use super::http::{self, HASTY, Http, PATIENT, retries};
use super::settings::{may_ask_host, named_secret, secret, variable};
use crate::diagnostic::{Error, Result};
use crate::job::{Security, SecurityMode};
use crate::remote::address::Address;

/// The fields of a connection string, with names in lower case.
type Fields = HashMap<String, String>;

pub async fn connect(address: &Address, security: &Security) -> Result<Client> {
    let text =
        variable(&["AZURE_STORAGE_CONNECTION_STRING"]).filter(|_| security.mode == SecurityMode::Internal);
    let mut fields = fields(&text.unwrap_or_default());
    let in_url = address.host.split('.').next().filter(|name| !name.is_empty()).map(str::to_owned);
    let in_string = account_of(&fields);
    let account = in_url.or(security.account.clone()).or(in_string.clone());
    let account =
        account.or(variable(&["AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME"])).ok_or_else(|| {
            Error::failed("the Azure storage account is not named")
                .hint("set security.account or AZURE_STORAGE_ACCOUNT, or use an abfss:// URL")
        })?;
    // A connection string is of no use for another account than its own.
    if in_string.is_some_and(|name| name != account) {
        fields.clear();
    }
    let server = security.endpoint.clone().unwrap_or_else(|| endpoint(address, &account, &fields));
    let server = server.trim_end_matches('/').to_owned();
    let builder = MicrosoftAzureBuilder::new().with_account(&account).with_container_name(&address.bucket);
    let builder = builder.with_endpoint(server.clone());
    let credentials = credentials(builder.clone(), security, &fields, &server).await?;
    let http = Http::new(&server)?;
    let builder = builder.with_credentials(Arc::clone(&credentials)).with_http_connector(http.clone());
    let build =
        |count| builder.clone().with_retry(retries(count)).build().map_err(|error| explain(&error, &server));
    let hasty = build(HASTY)?;
    if !credentials.get_credential().await.is_ok_and(|credential| is_for_one_path(&credential)) {
        refusal(probe(&hasty).await, &server)?;
    }
    let container = Url::parse(&format!("{server}/{}", address.bucket)).map_err(Error::failed)?;
    let mut client = Client::new(Arc::new(build(PATIENT)?), server.clone());
    client.in_bulk = Some(Arc::new(hasty));
    client.blob_deleter = Some(BlobDeleter { http, container, account, credentials });
    Ok(client)
}

/// Whether it is a SAS for one blob or directory, which is refused anywhere else in the container.
fn is_for_one_path(credential: &AzureCredential) -> bool {
    let AzureCredential::SASToken(fields) = credential else { return false };
    fields.iter().any(|(name, value)| name == "sdd" || name == "sr" && value != "c")
}

/// A connection string with a SAS names its account only in its endpoint: in the host's name, or in
/// the path on an emulator.
fn account_of(fields: &Fields) -> Option<String> {
    if let Some(name) = fields.get("accountname") {
        return Some(name.clone());
    }
    let url = Url::parse(fields.get("blobendpoint")?).ok()?;
    let in_path = url.path_segments()?.find(|segment| !segment.is_empty());
    in_path.or(url.host_str()?.split('.').next()).map(str::to_owned)
}

fn fields(connection_string: &str) -> Fields {
    let pairs = connection_string.split(';').filter_map(|field| field.split_once('='));
    pairs.map(|(name, value)| (name.trim().to_lowercase(), value.trim().to_owned())).collect()
}

/// Data Lake accounts answer on the blob endpoint too.
fn endpoint(address: &Address, account: &str, fields: &Fields) -> String {
    let suffix = fields.get("endpointsuffix").map_or("core.windows.net", String::as_str);
    fields.get("blobendpoint").cloned().unwrap_or_else(|| match address.host.contains('.') {
        true => format!("https://{}", address.host.replacen(".dfs.", ".blob.", 1)),
        false => format!("https://{account}.blob.{suffix}"),
    })
}

fn no_credentials(why: impl std::fmt::Display) -> Error {
    Error::failed(format!("found no Azure credentials: {why}")).hint(
        "run az login, set AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN, \
         or name your own variable with security.mode = \"external\"",
    )
}

/// The account key or the SAS token that the job or the environment gives.
fn shared_secret(security: &Security, fields: &Fields) -> Result<Option<(AzureConfigKey, String)>> {
    let (key, token) = if security.mode == SecurityMode::External {
        (
            named_secret("secret_key_env", &security.secret_key_env)?,
            named_secret("token_env", &security.token_env)?,
        )
    } else if fields.is_empty() {
        (
            variable(&["AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY"]),
            variable(&["AZURE_STORAGE_SAS_TOKEN"]),
        )
    } else {
        (fields.get("accountkey").cloned(), fields.get("sharedaccesssignature").cloned())
    };
    let found = key
        .map(|key| (AzureConfigKey::AccessKey, key))
        .or(token.map(|token| (AzureConfigKey::SasKey, token)));
    Ok(found.map(|(sort, value)| (sort, secret(value))))
}

async fn credentials(
    builder: MicrosoftAzureBuilder,
    security: &Security,
    fields: &Fields,
    server: &str,
) -> Result<AzureCredentialProvider> {
    if let Some((sort, value)) = shared_secret(security, fields)? {
        // The reason may quote a part of the secret.
        let built = builder.with_config(sort, value).with_client_options(http::options("http://")).build();
        return built.map(|built| Arc::clone(built.credentials())).map_err(|_| {
            Error::failed("the Azure account key or SAS token is malformed")
                .hint("a key is Base64 text; a token is of the form sv=...&sig=...")
        });
    }
    if server.starts_with("http://") {
        return Err(no_credentials(
            "there is no key or SAS token, and a sign-in is not sent over plain HTTP",
        ));
    }
    let (builder, giver) = identity(builder)?;
    let provider = Arc::clone(builder.build().map_err(|error| explain(&error, giver))?.credentials());
    match provider.get_credential().await {
        Ok(_) => Ok(provider),
        Err(error) => Err(no_credentials(explain(&error, giver))),
    }
}

/// A service principal, a workload identity, the user of the Azure CLI or a managed identity, and
/// what messages call its issuer.
fn identity(builder: MicrosoftAzureBuilder) -> Result<(MicrosoftAzureBuilder, &'static str)> {
    let proofs = ["AZURE_CLIENT_SECRET", "AZURE_FEDERATED_TOKEN_FILE"];
    let names = ["AZURE_CLIENT_ID", "AZURE_TENANT_ID", "AZURE_AUTHORITY_HOST"].iter().chain(&proofs);
    let settings = names.filter_map(|name| Some((name.to_lowercase().parse().ok()?, variable(&[name])?)));
    let builder = settings.fold(builder, |builder, (key, value)| builder.with_config(key, value));
    let builder = builder.with_client_options(http::options("https://")).with_retry(retries(HASTY));
    variable(&proofs[..1]).map(secret);
    if variable(&proofs).and(variable(&["AZURE_CLIENT_ID"])).and(variable(&["AZURE_TENANT_ID"])).is_some() {
        return Ok((builder, "Microsoft Entra ID"));
    }
    let folder = variable(&["AZURE_CONFIG_DIR"])
        .map(PathBuf::from)
        .or(dirs::home_dir().map(|home| home.join(".azure")));
    let accounts = folder.and_then(|folder| std::fs::read_to_string(folder.join("azureProfile.json")).ok());
    if accounts.is_some_and(|accounts| accounts.contains("tenantId")) {
        return Ok((builder.with_use_azure_cli(true), "the Azure CLI"));
    }
    match variable(&["IDENTITY_ENDPOINT"]) {
        Some(endpoint) => Ok((builder.with_msi_endpoint(endpoint), "the managed identity service")),
        None if may_ask_host() => {
            let options = http::host_options().with_timeout(std::time::Duration::from_secs(10));
            Ok((builder.with_client_options(options).with_retry(retries(0)), "the instance metadata service"))
        }
        None => Err(no_credentials("none in the environment, and the Azure CLI is not signed in")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_endpoint_follows_the_url_or_the_connection_string() {
        let of = |rest, text| endpoint(&Address::parse("abfss", rest).unwrap().0, "a", &fields(text));
        assert_eq!(of("c@a.dfs.core.windows.net/x", ""), "https://a.blob.core.windows.net");
        assert_eq!(of("c/x", "AccountKey=k==;EndpointSuffix=example.test"), "https://a.blob.example.test");
        assert_eq!(of("c/x", "BlobEndpoint=http://127.0.0.1:1/a;"), "http://127.0.0.1:1/a");
    }
}
