//! What `--json` prints.

use std::io::{self, Write};
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use crate::diagnostic::{Cause, Error};
use crate::engine::Plan;

/// A value on a line of its own.
pub fn json_line(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, Inert))?;
    writeln!(out)
}

/// Also escapes DEL and the C1 controls, which JSON allows as they are but terminals act on.
struct Inert;

impl serde_json::ser::Formatter for Inert {
    fn write_string_fragment<W: Write + ?Sized>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        fragment.split_inclusive(char::is_control).try_for_each(|piece| match piece.chars().next_back() {
            Some(last) if last.is_control() => {
                write!(out, "{}\\u{:04x}", &piece[..piece.len() - last.len_utf8()], last as u32)
            }
            _ => out.write_all(piece.as_bytes()),
        })
    }
}

/// The plan of the job called `job`.
pub fn plan_line(out: &mut dyn Write, job: &str, plan: &Plan) -> io::Result<()> {
    #[derive(Serialize)]
    struct Named<'a> {
        job: &'a str,
        #[serde(flatten)]
        plan: &'a Plan,
    }
    json_line(out, &Named { job, plan })
}

/// The last event of a run that succeeded. Its `files` are the plan's to the letter, so that scripts
/// can compare the two; what only a run knows is under `written`.
pub fn done_event(out: &mut dyn Write, job: &str, mut plan: Plan, elapsed: Duration) -> io::Result<()> {
    #[derive(Serialize)]
    struct Done<'a> {
        event: &'static str,
        job: &'a str,
        seconds: f64,
        #[serde(flatten)]
        plan: Plan,
        written: Vec<Value>,
    }
    let written = plan.files.iter_mut().filter_map(|file| {
        Some(json!({ "path": file.path, "bytes": file.bytes.take()?, "hash": file.hash.take() }))
    });
    let written = written.collect();
    json_line(out, &Done { event: "done", job, seconds: elapsed.as_millis() as f64 / 1000.0, plan, written })
}

/// The last event of a run that did not.
pub fn failed_event(out: &mut dyn Write, error: &Error) -> io::Result<()> {
    let event = if error.cause == Cause::Cancelled { "cancelled" } else { "failed" };
    json_line(out, &json!({ "event": event, "error": error }))
}
