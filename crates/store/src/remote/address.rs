//! The URLs of remote stores.

use crate::diagnostic::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    S3,
    Azure,
    Hdfs,
}

/// The part of a URL before its path.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub service: Service,
    /// The bucket or the container; empty for HDFS.
    pub bucket: String,
    /// The name node, or the Azure account's host; empty where settings must supply it.
    pub host: String,
}

impl Service {
    pub fn of(scheme: &str) -> Option<Service> {
        match scheme {
            "s3" | "s3a" => Some(Service::S3),
            "az" | "abfs" | "abfss" => Some(Service::Azure),
            "hdfs" => Some(Service::Hdfs),
            _ => None,
        }
    }
}

impl Address {
    /// Splits what follows `scheme://` into an address and a path. The path is taken as it is
    /// written, as the stores' own tools take it: `%20` is three characters.
    pub fn parse(scheme: &str, rest: &str) -> Result<(Address, String)> {
        let service = Service::of(scheme).ok_or_else(|| {
            Error::invalid(format!("{scheme}:// is not a store of files that sheetwave knows"))
                .hint("use a path, or file://, s3://, az://, abfss:// or hdfs://")
        })?;
        let rest = if service == Service::Hdfs { rest } else { rest.strip_prefix('/').unwrap_or(rest) };
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        if holds_secret(service, authority, rest) {
            return Err(Error::invalid(format!(
                "the {scheme}:// URL holds a user name, a password or a token"
            ))
            .hint("take it out, and name the variable that holds it in the security table"));
        }
        let (bucket, host) = match service {
            Service::Hdfs => ("", authority),
            _ => authority.split_once('@').unwrap_or((authority, "")),
        };
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._$".contains(c);
        if service != Service::Hdfs && (bucket.is_empty() || !bucket.chars().all(is_plain)) {
            return Err(Error::invalid(format!("the {scheme}:// URL does not start with a bucket's name"))
                .hint(format!(
                    "write {scheme}://bucket/path; a server's address goes in security.endpoint"
                )));
        }
        let parts: Vec<&str> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if parts.contains(&"..") {
            return Err(
                Error::invalid(format!("{scheme}://{rest} has .. in it")).hint("write the path in full")
            );
        }
        Ok((Address { service, bucket: bucket.to_owned(), host: host.to_owned() }, parts.join("/")))
    }

    /// The one spelling of the URL of `path`.
    pub fn url(&self, path: &str) -> String {
        let Address { bucket, host, .. } = self;
        match self.service {
            Service::S3 => format!("s3://{bucket}/{path}"),
            Service::Azure if host.is_empty() => format!("az://{bucket}/{path}"),
            Service::Azure => format!("abfss://{bucket}@{host}/{path}"),
            Service::Hdfs => format!("hdfs://{host}/{path}"),
        }
    }
}

/// Whether a URL carries credentials, and so must not be used or shown.
fn holds_secret(service: Service, authority: &str, rest: &str) -> bool {
    let query = rest.split_once('?').map_or(String::new(), |(_, query)| query.to_ascii_lowercase());
    let has_user = match rest.split_once('@') {
        // A secret key may itself hold a slash.
        Some((user, _)) if authority.contains(':') && service != Service::Hdfs => user.contains(':'),
        _ => authority.contains('@') && service != Service::Azure,
    };
    has_user || ["sig=", "signature=", "token="].iter().any(|field| query.contains(field))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(url: &str) -> Result<String> {
        let (scheme, rest) = url.split_once("://").unwrap();
        Address::parse(scheme, rest).map(|(address, path)| address.url(&path))
    }

    #[test]
    fn every_spelling_has_one_meaning() {
        for (spelled, meant) in [
            ("s3:///b/x//y/", "s3://b/x/y"),
            ("s3a://b", "s3://b/"),
            ("s3://b/p=N%2FA/a@b?.csv", "s3://b/p=N%2FA/a@b?.csv"),
            ("az://c/./x", "az://c/x"),
            ("abfs://c@a.dfs.core.windows.net/x", "abfss://c@a.dfs.core.windows.net/x"),
            ("hdfs:///x/y", "hdfs:///x/y"),
            ("hdfs://node:8020/a@b", "hdfs://node:8020/a@b"),
        ] {
            assert_eq!(parsed(spelled).unwrap(), meant);
        }
    }

    #[test]
    fn secrets_are_refused_and_not_repeated() {
        for url in [
            "s3://id:hunter2@b/x",
            "s3://id:hunter2/2@b/x",
            "az://c/x?sv=1&sig=hunter2",
            "hdfs://u:hunter2@n/x",
        ] {
            let error = parsed(url).unwrap_err();
            assert!(
                error.message.contains("password") && !format!("{error:?}").contains("hunter2"),
                "{error:?}"
            );
        }
    }

    #[test]
    fn what_is_no_place_is_refused() {
        for url in ["s3://", "s3://*/x", "s3://localhost:9000/b", "s3://b/../x", "https://example.test/x"] {
            assert!(parsed(url).is_err(), "{url}");
        }
    }
}
