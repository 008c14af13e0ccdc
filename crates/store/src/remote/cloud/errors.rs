//! What went wrong with a request, in words that are safe to show.
//!
//! The client's own messages hold URLs and whole responses, in which there may be keys and
//! signatures. Only the status, the error code and the server's sentence are taken from them.

use std::error::Error as StdError;
use std::io::ErrorKind;

use object_store::client::HttpError;

use super::settings::without_secrets;
use crate::diagnostic::Error;

/// What a server said, or why it said nothing.
#[derive(Debug, Default)]
pub struct Answer {
    status: Option<u16>,
    code: String,
    message: String,
    region: String,
    /// Why no answer came.
    broken: Option<String>,
}

fn causes<'a>(error: &'a (dyn StdError + 'static)) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

/// The text of the first XML element called `name`.
pub fn element(xml: &str, name: &str) -> String {
    let inner = xml.split_once(&format!("<{name}>")).and_then(|(_, rest)| rest.split_once('<'));
    let text = inner.map_or("", |(text, _)| text.trim());
    quick_xml::escape::unescape(text).map_or(text.to_owned(), String::from)
}

pub fn is_missing<T>(result: &object_store::Result<T>) -> bool {
    matches!(result, Err(object_store::Error::NotFound { .. }))
}

impl Answer {
    pub fn of(error: &(dyn StdError + 'static)) -> Answer {
        let text = error.to_string();
        // The client keeps the type of its error private, so only its words give the status or a redirect.
        let status = text.split_once("status code: ").and_then(|(_, rest)| rest.get(..3)?.parse().ok());
        let status = status.or(text.contains("redirect without LOCATION").then_some(301));
        let mut answer = Answer::parse(status, &text);
        if causes(error).any(|cause| cause.is::<HttpError>()) {
            let reason = causes(error).last().map(ToString::to_string).unwrap_or_default();
            let reason = reason.split(" (os error").next().unwrap_or_default();
            answer.broken = Some(reason.split(" for url").next().unwrap_or_default().to_owned());
        }
        answer
    }

    pub fn parse(status: Option<u16>, body: &str) -> Answer {
        let message =
            element(body, "Message").lines().next().unwrap_or_default().trim_end_matches('.').to_owned();
        Answer { status, code: element(body, "Code"), message, region: element(body, "Region"), broken: None }
    }

    /// Whether the server is in trouble, as opposed to refusing.
    pub fn is_outage(&self) -> bool {
        self.broken.is_some() || matches!(self.status, Some(408 | 429 | 500 | 502..))
    }

    pub fn is_redirect(&self) -> bool {
        self.status == Some(301)
    }

    /// Whether a failed listing leaves hope for other requests: many may read but not list.
    pub fn allows_other_requests(&self) -> bool {
        let denials =
            ["AccessDenied", "AuthorizationPermissionMismatch", "AuthorizationResourceTypeMismatch"];
        (self.is_outage() && self.broken.is_none()) || denials.contains(&self.code.as_str())
    }

    pub fn kind(&self, error: &object_store::Error) -> ErrorKind {
        use object_store::Error::{AlreadyExists, NotFound};
        match error {
            NotFound { .. } if !matches!(&*self.code, "NoSuchBucket" | "ContainerNotFound") => {
                ErrorKind::NotFound
            }
            AlreadyExists { .. } => ErrorKind::AlreadyExists,
            _ if self.status == Some(501) => ErrorKind::Unsupported,
            _ => ErrorKind::Other,
        }
    }

    /// It as an error for users; `None` if no request was made.
    pub fn told(&self, server: &str) -> Option<Error> {
        if let Some(reason) = &self.broken {
            let error = Error::failed(without_secrets(&format!("cannot reach {server}: {reason}")));
            return Some(error.hint("check security.endpoint and the network, then run again"));
        }
        let (what, hint) = self.meaning();
        let words = [self.status.map(|status| status.to_string()), Some(self.code.clone())];
        let mut said = words.into_iter().flatten().collect::<Vec<_>>().join(" ").trim().to_owned();
        if said.is_empty() {
            return None;
        }
        if !self.message.is_empty() {
            said = format!("{said}: {}", without_secrets(&self.message));
        }
        Some(Error::failed(format!("{what} ({server} said {said})")).hint(hint))
    }

    fn meaning(&self) -> (&'static str, String) {
        let (what, hint) = match (self.code.as_str(), self.status.unwrap_or_default()) {
            ("NoSuchBucket", _) => ("the bucket does not exist", "check its name, or create it"),
            ("ContainerNotFound", _) => ("the container does not exist", "check its name, or create it"),
            ("AuthorizationHeaderMalformed" | "InvalidRegion" | "IllegalLocationConstraintException", _)
            | (_, 301) => {
                let region = if self.region.is_empty() { "the bucket's region" } else { &self.region };
                return ("the region is wrong", format!("set security.region to {region}"));
            }
            ("ExpiredToken" | "TokenRefreshRequired", _) => ("the credentials have expired", "sign in again"),
            ("RequestTimeTooSkewed", _) => ("this machine's clock is wrong", "set it, then run again"),
            ("InvalidAccessKeyId" | "InvalidClientTokenId" | "SignatureDoesNotMatch", _)
            | ("InvalidToken" | "InvalidTokenId" | "AuthenticationFailed" | "InvalidAuthenticationInfo", _)
            | (_, 401) => ("the credentials were refused", "check the keys that the security table leads to"),
            (_, 403) => (
                "access is denied",
                "check the credentials, and that they may list, read, write and delete there",
            ),
            (_, 404) => ("it does not exist", "check the path"),
            (_, 412) => ("it changed while it was being read", "run again"),
            ("SlowDown" | "ServerBusy", _) | (_, 429) => {
                ("the store is throttling requests, even after retries", "run again later")
            }
            (_, 500..) => ("the store keeps failing, even after retries", "run again later"),
            _ => ("the request was refused", "check the path and the security table"),
        };
        (what, hint.to_owned())
    }
}

pub fn explain(error: &object_store::Error, server: &str) -> Error {
    if let Some(own) = causes(error).find_map(|cause| cause.downcast_ref::<Error>()) {
        return own.clone();
    }
    Answer::of(error).told(server).unwrap_or_else(|| {
        let reason = causes(error).last().map(ToString::to_string).unwrap_or_default();
        Error::failed(without_secrets(&format!("cannot use {server}: {reason}")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn explained(status: &str, body: &str) -> Error {
        let text = format!(
            "Error performing GET http://h/b?sig=abc - Server returned non-2xx status code: {status}: {body}"
        );
        explain(&object_store::Error::Generic { store: "S3", source: text.into() }, "h")
    }

    #[test]
    fn only_the_code_and_the_sentence_are_shown() {
        let body = "<Error><Code>SignatureDoesNotMatch</Code><Message>It isn&#39;t right.\nTime: 1</Message>\
                    <AWSAccessKeyId>KEYID</AWSAccessKeyId></Error>";
        assert_eq!(
            explained("403 Forbidden", body).message,
            "the credentials were refused (h said 403 SignatureDoesNotMatch: It isn't right)"
        );
    }

    #[test]
    fn a_wrong_region_names_the_right_one() {
        let body = "<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-west-1</Region></Error>";
        assert_eq!(
            explained("400 Bad Request", body).hint.as_deref(),
            Some("set security.region to eu-west-1")
        );
    }
}
