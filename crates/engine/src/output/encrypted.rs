//! Workbooks that need a password to open.
//!
//! They pass through temporary files that have no name, so memory does not grow with them.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::sync::Arc;

use msoffice_crypto::IntegrityPolicy;

use super::{Encoder, Filled, Shell, write_failed};
use crate::diagnostic::{Error, Result, Warning};
use crate::job::Resolved;
use crate::route::naming::LabelledSheet;
use crate::route::placement::Room;

/// Encrypted, this stays under the size that can be read again as a source.
const MAX_SIZE: u64 = 500 << 20;
/// Excel's dialog takes no more.
const MAX_PASSWORD_UNITS: usize = 255;

/// The password that `output.password_env` names.
#[derive(Clone)]
pub(super) struct Password {
    variable: String,
    secret: String,
}

impl Password {
    pub fn of(job: &Resolved) -> Result<Option<Password>> {
        let Some(variable) = job.output.password_env.clone() else { return Ok(None) };
        let fault = match std::env::var(&variable) {
            Err(std::env::VarError::NotPresent) => "is not set",
            Err(_) => "is not Unicode text",
            Ok(secret) if secret.is_empty() => "is empty",
            Ok(secret) if secret.encode_utf16().count() > MAX_PASSWORD_UNITS => {
                "is past Excel's limit of 255 characters"
            }
            Ok(secret) => return Ok(Some(Password { variable, secret })),
        };
        Err(Error::failed(format!("the variable {variable}, for the workbook's password, {fault}"))
            .hint("set it to the password, or remove output.password_env")
            .key("output.password_env"))
    }

    /// The package inside an encrypted workbook.
    pub fn decrypt(&self, file: File) -> Result<File> {
        let mut plain = temporary()?;
        match msoffice_crypto::decrypt_ooxml_to(file, &mut plain, &self.secret, IntegrityPolicy::default()) {
            Ok(_) => Ok(plain),
            Err(msoffice_crypto::Error::WrongPassword) => {
                let message = format!("the password in {} is wrong for this workbook", self.variable);
                Err(Error::failed(message).key("output.password_env"))
            }
            Err(error) => Err(Error::failed(format!("cannot decrypt the workbook: {error}"))),
        }
    }
}

fn temporary_failed(error: io::Error) -> Error {
    Error::io("write", format!("a temporary file in {}", std::env::temp_dir().display()), &error)
}

fn temporary() -> Result<File> {
    tempfile::tempfile().map_err(temporary_failed)
}

/// A file that takes only so much.
struct Limited {
    file: File,
    left: u64,
}

impl Write for Limited {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let too_large = || {
            let error = Error::failed("the workbook is past the limit of 500 MiB for one with a password");
            io::Error::other(error.hint("set output.max_records, so that the rows go to several workbooks"))
        };
        self.left = self.left.checked_sub(bytes.len() as u64).ok_or_else(too_large)?;
        self.file.write_all(bytes).map_err(|error| io::Error::other(temporary_failed(error)))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Another shell, whose files it encrypts as Excel does: with AES-256 and SHA-512.
struct Encrypted(Arc<dyn Shell>, Password);

/// A shell whose files need the password, if there is one.
pub(super) fn with_password(shell: Arc<dyn Shell>, password: Option<Password>) -> Arc<dyn Shell> {
    match password {
        Some(password) => Arc::new(Encrypted(shell, password)),
        None => shell,
    }
}

impl Shell for Encrypted {
    fn own_sheet(&self, link: usize) -> Option<String> {
        self.0.own_sheet(link)
    }

    fn estimate(&self, links: &[usize]) -> u64 {
        self.0.estimate(links)
    }

    fn sheets(&self) -> Result<Vec<LabelledSheet>> {
        self.0.sheets()
    }

    fn room(&self, link: usize, sheet: &str) -> Result<Room> {
        self.0.room(link, sheet)
    }

    fn encoder(&self, link: usize, sheet: &str) -> Result<Arc<dyn Encoder>> {
        self.0.encoder(link, sheet)
    }

    fn check(&self, sheets: &[Filled]) -> Result<Vec<Warning>> {
        self.0.check(sheets)
    }

    fn finish(&self, sheets: Vec<Filled>, out: &mut (dyn Write + Send)) -> Result<()> {
        let (mut plain, mut sealed) = (Limited { file: temporary()?, left: MAX_SIZE }, temporary()?);
        self.0.finish(sheets, &mut plain)?;
        msoffice_crypto::encrypt_ooxml_to(&mut plain.file, &mut sealed, &self.1.secret)
            .map_err(|error| Error::failed(format!("cannot encrypt the workbook: {error}")))?;
        sealed.rewind().and_then(|()| io::copy(&mut sealed, out)).map(drop).map_err(write_failed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_workbook_past_the_limit_is_refused_by_name() {
        let mut file = Limited { file: temporary().unwrap(), left: 4 };
        file.write_all(b"four").unwrap();
        assert!(write_failed(file.write_all(b"5").unwrap_err()).message.contains("limit of 500 MiB"));
    }
}
