//! Keeps passwords out of the job's text and off the screen.

use crate::diagnostic::{Error, Result};
use crate::job;

/// Refuses a URL that holds a password, so that it never gets into a job's text.
pub fn refuse_secret(text: &str) -> Result<()> {
    if shown(text) == text {
        return Ok(());
    }
    let hint = "put it in an environment variable, and name that in the job";
    Err(Error::invalid("a URL or a connection string may not hold a password").hint(hint))
}

/// A value as it may be shown: with stars for a password in a URL.
pub fn shown(value: &str) -> String {
    if job::holds_secret(value) { job::masked(value) } else { value.to_owned() }
}

/// Whether an environment variable has a value.
pub fn is_set(name: &str) -> bool {
    !name.is_empty()
        && !name.contains(['=', '\0'])
        && std::env::var_os(name).is_some_and(|value| !value.is_empty())
}

/// A variable's name with whether it is set. Its value is never shown.
pub fn variable(name: &str) -> String {
    format!("{}  {}", shown(name), if is_set(name) { "✓ set" } else { "✗ not set" })
}
