//! A bucket on loopback that speaks enough of S3 for small files. It checks no signatures.
#![allow(dead_code, reason = "each test binary uses its own share of this")]

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};

use percent_encoding::percent_decode_str;

const MARK: &str = "x-amz-meta-sheetwave";

#[derive(Clone, Default)]
pub struct Object {
    pub content: Vec<u8>,
    /// The metadata that says which job wrote it.
    pub mark: Option<String>,
}

/// Sees the method and the key of each request first, and says whether it is carried out.
pub type Hook = Box<dyn FnMut(&str, &str, &mut BTreeMap<String, Object>) -> bool + Send>;

#[derive(Default)]
pub struct Contents {
    pub objects: BTreeMap<String, Object>,
    pub hook: Option<Hook>,
}

/// `s3://b`.
pub struct Bucket {
    endpoint: String,
    contents: Arc<Mutex<Contents>>,
}

struct Request {
    method: String,
    key: String,
    query: HashMap<String, String>,
    headers: HashMap<String, String>,
    body: Vec<u8>,
}

impl Bucket {
    pub fn start() -> Bucket {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let contents = Arc::<Mutex<Contents>>::default();
        let shared = Arc::clone(&contents);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let contents = Arc::clone(&shared);
                std::thread::spawn(move || serve(&stream, &contents));
            }
        });
        Bucket { endpoint, contents }
    }

    /// Points a command at this bucket, and at no other server.
    pub fn sign_in(&self, command: &mut Command) {
        for name in ["AWS_ENDPOINT_URL_S3", "AWS_PROFILE", "AWS_SESSION_TOKEN"] {
            command.env_remove(name);
        }
        command.env("AWS_ENDPOINT_URL", &self.endpoint).env("AWS_REGION", "us-east-1");
        command.env("AWS_ACCESS_KEY_ID", "id").env("AWS_SECRET_ACCESS_KEY", "secret");
        command.env("NO_PROXY", "127.0.0.1");
    }

    pub fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap()
    }

    pub fn put(&self, key: &str, content: &str, mark: Option<&str>) {
        let object = Object { content: content.into(), mark: mark.map(str::to_owned) };
        self.contents().objects.insert(key.to_owned(), object);
    }

    /// The text of every object, by its key.
    pub fn files(&self) -> BTreeMap<String, String> {
        let text = |object: &Object| String::from_utf8_lossy(&object.content).into_owned();
        self.contents().objects.iter().map(|(key, object)| (key.clone(), text(object))).collect()
    }
}

fn serve(mut stream: &TcpStream, contents: &Mutex<Contents>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream);
    while let Some(request) = read_request(&mut reader)? {
        let Contents { objects, hook } = &mut *contents.lock().unwrap();
        if hook.as_mut().is_some_and(|hook| !hook(&request.method, &request.key, objects)) {
            break;
        }
        let (status, object) = answer(&request, objects);
        let mark = object.mark.as_ref().map_or(String::new(), |mark| format!("{MARK}: {mark}\r\n"));
        let mut reply = format!(
            "HTTP/1.1 {status} -\r\ncontent-length: {}\r\netag: {}\r\n\
             last-modified: Wed, 01 Jan 2020 00:00:00 GMT\r\n{mark}\r\n",
            object.content.len(),
            tag(&object)
        )
        .into_bytes();
        if request.method != "HEAD" {
            reply.extend(object.content);
        }
        stream.write_all(&reply)?;
    }
    Ok(())
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The key in a path that starts with the bucket's name.
fn key_of(path: &str) -> String {
    decoded(path).trim_start_matches('/').split_once('/').map_or("", |(_, key)| key).to_owned()
}

fn read_request(reader: &mut impl BufRead) -> io::Result<Option<Request>> {
    let mut lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let Some(first) = lines.next() else { return Ok(None) };
    let mut headers = HashMap::new();
    for line in lines {
        let (name, value) = line.split_once(':').unwrap_or_default();
        headers.insert(name.to_lowercase(), value.trim().to_owned());
    }
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;
    let words: Vec<&str> = first.split(' ').collect();
    let (path, query) = words[1].split_once('?').unwrap_or((words[1], ""));
    let query = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
    Ok(Some(Request { method: words[0].to_owned(), key: key_of(path), query, headers, body }))
}

fn tag(object: &Object) -> String {
    format!("\"{:x}\"", xxhash_rust::xxh3::xxh3_64(&object.content))
}

fn answer(request: &Request, objects: &mut BTreeMap<String, Object>) -> (u16, Object) {
    let xml = |text: String| Object { content: text.into(), mark: None };
    let missing = (404, xml("<Error><Code>NoSuchKey</Code></Error>".to_owned()));
    let key = &request.key;
    match request.method.as_str() {
        "GET" if key.is_empty() => (200, xml(listing(request, objects))),
        "GET" | "HEAD" => objects.get(key).map_or(missing, |object| (200, object.clone())),
        "PUT" if request.headers.contains_key("if-none-match") && objects.contains_key(key) => {
            (412, Object::default())
        }
        "PUT" => {
            let object = match request.headers.get("x-amz-copy-source") {
                Some(source) => objects.get(&key_of(source)).cloned(),
                None => {
                    Some(Object { content: request.body.clone(), mark: request.headers.get(MARK).cloned() })
                }
            };
            let Some(object) = object else { return missing };
            objects.insert(key.clone(), object);
            (200, Object::default())
        }
        "DELETE" => {
            objects.remove(key);
            (204, Object::default())
        }
        _ => (405, Object::default()),
    }
}

fn listing(request: &Request, objects: &BTreeMap<String, Object>) -> String {
    let prefix = request.query.get("prefix").map_or("", String::as_str);
    let mut items = BTreeSet::new();
    for (key, object) in objects {
        let Some(rest) = key.strip_prefix(prefix) else { continue };
        items.insert(match rest.split_once('/') {
            Some((folder, _)) if request.query.contains_key("delimiter") => {
                format!("<CommonPrefixes><Prefix>{prefix}{folder}/</Prefix></CommonPrefixes>")
            }
            _ => format!(
                "<Contents><Key>{key}</Key><Size>{}</Size><ETag>{}</ETag>\
                 <LastModified>2020-01-01T00:00:00.000Z</LastModified></Contents>",
                object.content.len(),
                tag(object)
            ),
        });
    }
    format!("<ListBucketResult>{}</ListBucketResult>", String::from_iter(items))
}
