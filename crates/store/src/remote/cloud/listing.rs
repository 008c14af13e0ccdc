//! Keeps one oddly named object from failing the listing of its whole folder.
//!
//! A key may hold what a path may not: `in//note.txt`, or the `Icon\r` that macOS leaves. The client
//! refuses a listing that has one. Such a key is respelt and not dropped, so that a wildcard which
//! matches it fails on that object, and does not pass over it in silence.

use object_store::client::{HttpError, HttpRequest, HttpResponse};
use object_store::path::Path;
use quick_xml::escape::{escape, unescape};

const STAND_IN: &str = "\u{FFFD}";

pub fn is_listing(request: &HttpRequest) -> bool {
    let mut fields = request.uri().query().unwrap_or_default().split('&');
    fields.any(|field| field == "list-type=2" || field == "comp=list")
}

pub async fn with_legal_keys(response: HttpResponse) -> Result<HttpResponse, HttpError> {
    let (head, body) = response.into_parts();
    let mut xml = String::from_utf8_lossy(&body.bytes().await?).into_owned();
    // S3 names objects and folders in the first two, and Azure in the third.
    for element in ["Key", "Prefix", "Name"] {
        xml = respell_all(&xml, element);
    }
    Ok(HttpResponse::from_parts(head, xml.into()))
}

fn respell_all(xml: &str, element: &str) -> String {
    let start = format!("<{element}>");
    let mut pieces = xml.split(&start);
    let mut respelt = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (text, rest) = piece.split_at(piece.find('<').unwrap_or(piece.len()));
        respelt += &start;
        match unescape(text) {
            Ok(key) if Path::parse(&key).is_err() => respelt += &escape(legal(&key)),
            _ => respelt += text,
        }
        respelt += rest;
    }
    respelt
}

fn legal(key: &str) -> String {
    let names = key.strip_suffix('/').unwrap_or(key).split('/').map(|name| match name {
        "" | "." | ".." => format!("{STAND_IN}{name}"),
        _ => name.replace(|c: char| c.is_ascii_control(), STAND_IN),
    });
    names.collect::<Vec<_>>().join("/")
}
