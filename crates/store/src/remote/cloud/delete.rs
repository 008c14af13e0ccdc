//! Deletes one Azure blob. The client only has Blob Batch, which OneLake lacks, and which a SAS for
//! a directory does not allow.

use std::time::Duration;

use object_store::azure::{AzureAuthorizer, AzureCredentialProvider};
use object_store::client::{HttpRequest, HttpRequestBody, HttpService};
use object_store::path::Path;
use url::Url;

use super::errors::Answer;
use super::http::{Http, PATIENT};

pub struct BlobDeleter {
    pub http: Http,
    pub container: Url,
    pub account: String,
    pub credentials: AzureCredentialProvider,
}

fn failure(source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> object_store::Error {
    object_store::Error::Generic { store: "MicrosoftAzure", source: source.into() }
}

impl BlobDeleter {
    /// A blob that is not there counts as deleted.
    pub async fn delete(&self, blob: &Path) -> object_store::Result<()> {
        for attempt in 0..PATIENT {
            match self.request(blob).await {
                Err(error) if Answer::of(&error).is_outage() => {
                    tokio::time::sleep(Duration::from_millis((300 << attempt).min(3000))).await;
                }
                outcome => return outcome,
            }
        }
        self.request(blob).await
    }

    async fn request(&self, blob: &Path) -> object_store::Result<()> {
        let mut url = self.container.clone();
        url.path_segments_mut().map_err(|()| failure("the endpoint is not a URL"))?.extend(blob.parts());
        let mut request = HttpRequest::new(HttpRequestBody::empty());
        *request.method_mut() = reqwest::Method::DELETE;
        *request.uri_mut() = url.as_str().parse().map_err(failure)?;
        let credential = self.credentials.get_credential().await?;
        AzureAuthorizer::new(&credential, &self.account).try_authorize(&mut request)?;
        let response = self.http.call(request).await.map_err(failure)?;
        let status = response.status();
        if status.is_success() || status == reqwest::StatusCode::NOT_FOUND {
            return Ok(());
        }
        let body = response.into_body().bytes().await.map_err(failure)?;
        // In the client's own form, from which an `Answer` is read.
        Err(failure(format!("status code: {status}: {}", String::from_utf8_lossy(&body))))
    }
}
