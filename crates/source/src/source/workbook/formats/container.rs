//! Tells a workbook's format by its content, whatever its name, and decrypts it.

use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};

use super::ods::{self, Ods};
use super::{Book, xls, xlsb::Xlsb, xlsx::Xlsx, xml2003::Xml2003};
use crate::diagnostic::{Error, Result};
use crate::job::{CellPart, ColumnPick, Reading, SourceFormat, Take};
use crate::ooxml::{Package, damaged};
use crate::parallel::Cancel;
use crate::source::encoding::Encoding;
use crate::source::input::Text;
use crate::source::open::{SNIFFED, text_format};
use crate::text::{file_size, grouped};

const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";
/// Excel encrypts with this when a workbook is only protected from changes, and opens it unasked.
const DEFAULT_PASSWORD: &str = "VelvetSweatshop";
const MAX_LOADED: u64 = 512 << 20;
const MAX_SHEETS: usize = 10_000;

/// What a link asks of the opening of a workbook.
pub struct Options<'a> {
    password_env: Option<&'a str>,
    pub encoding: Option<Encoding>,
    /// Whether it takes what cells look like, which is otherwise not read.
    pub with_looks: bool,
}

/// Opens a workbook that messages call `label`.
pub fn open(mut file: File, label: &str, link: &Reading) -> Result<Box<dyn Book>> {
    let takes_a_look = |pick: &ColumnPick| match pick {
        ColumnPick::One(spec) => {
            matches!(spec.taken(), Ok(Take::Cell(CellPart::Text | CellPart::Fill | CellPart::Indent)))
        }
        ColumnPick::Rest => false,
    };
    let options = &Options {
        password_env: link.password_env.as_deref(),
        encoding: link.encoding.as_deref().map(Encoding::named).transpose()?,
        with_looks: link.columns.iter().any(takes_a_look),
    };
    let mut start = Vec::new();
    file.rewind().and_then(|()| (&file).take(SNIFFED).read_to_end(&mut start)).map_err(cannot_read)?;
    let book = match start.as_slice() {
        [b'P', b'K', 3 | 5, ..] => from_zip(file, options)?,
        start if start.starts_with(COMPOUND_FILE) => from_compound_file(load(file)?, options)?,
        [0x09, 0x08, ..] => Box::new(xls::Xls::bare(load(file)?, options)?),
        start if text_format(start) == Some(SourceFormat::Xls) => {
            file.rewind().map_err(cannot_read)?;
            let text = Text::of_markup(
                Box::new(file),
                label.to_owned(),
                link.encoding.as_deref(),
                Cancel::default(),
            )?;
            Box::new(Xml2003::open(BufReader::new(text.into_reader()), options.with_looks)?)
        }
        start => return Err(not_a_workbook(start)),
    };
    if book.sheets().len() > MAX_SHEETS {
        return Err(Error::failed(format!(
            "the workbook is past the limit of {} sheets",
            grouped(MAX_SHEETS as u64)
        )));
    }
    Ok(book)
}

fn from_zip(file: File, options: &Options) -> Result<Box<dyn Book>> {
    let package = Package::open(file.try_clone().map_err(cannot_read)?)?;
    if !ods::is_encrypted(&package)? {
        return from_package(package, options);
    }
    let bytes = load(file)?;
    let plain = decrypt(options.password_env, &[], |password| match odf_crypto::decrypt(&bytes, password) {
        Err(odf_crypto::DecryptError::WrongPassword | odf_crypto::DecryptError::EmptyPassword) => Ok(None),
        outcome => outcome.map(Some),
    })?;
    from_package(Package::from_bytes(plain)?, options)
}

fn from_package(package: Package, options: &Options) -> Result<Box<dyn Book>> {
    if package.part("content.xml").is_some() {
        return Ok(Box::new(Ods::open(package, options.with_looks)?));
    }
    match package.main_part()? {
        main if main.ends_with(".bin") => Ok(Box::new(Xlsb::open(package, main, options.with_looks)?)),
        main => Ok(Box::new(Xlsx::open(package, main, options.with_looks)?)),
    }
}

fn from_compound_file(mut bytes: Vec<u8>, options: &Options) -> Result<Box<dyn Book>> {
    let password_env = options.password_env;
    if cfb::CompoundFile::open(Cursor::new(bytes.as_slice())).map_err(damaged)?.is_stream("EncryptedPackage")
    {
        let package =
            decrypt_office(password_env, |password| msoffice_crypto::decrypt_ooxml(&bytes, password))?;
        return from_package(Package::from_bytes(package)?, options);
    }
    let mut stream = xls::workbook_stream(&bytes)?;
    if xls::is_encrypted(&stream) {
        xls::make_decryptable(&mut bytes, stream).map_err(damaged)?;
        bytes = decrypt_office(password_env, |password| {
            msoffice_crypto::decrypt_binary_office(&bytes, password)
        })?;
        stream = xls::workbook_stream(&bytes)?;
    }
    Ok(Box::new(xls::Xls::open(bytes, stream, options)?))
}

fn decrypt_office(
    password_env: Option<&str>,
    attempt: impl Fn(&str) -> Result<Vec<u8>, msoffice_crypto::Error>,
) -> Result<Vec<u8>> {
    decrypt(password_env, &[DEFAULT_PASSWORD], |password| match attempt(password) {
        Err(msoffice_crypto::Error::WrongPassword) => Ok(None),
        outcome => outcome.map(Some),
    })
}

/// Tries the link's password, then the `usual` ones. An attempt gives nothing for a wrong one.
fn decrypt<E: std::fmt::Display>(
    password_env: Option<&str>,
    usual: &[&str],
    attempt: impl Fn(&str) -> Result<Option<Vec<u8>>, E>,
) -> Result<Vec<u8>> {
    let given = password_env.and_then(|name| std::env::var(name).ok());
    let mut passwords = given.as_deref().into_iter().chain(usual.iter().copied());
    if let Some(outcome) = passwords.find_map(|password| attempt(password).transpose()) {
        return outcome.map_err(|error| Error::failed(format!("cannot decrypt the workbook: {error}")));
    }
    let error = match (password_env, given) {
        (None, _) => Error::failed("the workbook needs a password")
            .hint("put the password in an environment variable, and name that in password_env"),
        (Some(name), None) => {
            Error::failed(format!("the workbook needs a password, and the variable {name} is not set"))
        }
        (Some(name), Some(_)) => Error::failed(format!("the password in {name} is wrong for this workbook")),
    };
    Err(error.key("password_env"))
}

fn load(mut file: File) -> Result<Vec<u8>> {
    let size = file.metadata().map_err(cannot_read)?.len();
    if size > MAX_LOADED {
        let message = format!(
            "at {}, it is past the limit of 512 MiB for .xls and encrypted workbooks",
            file_size(size)
        );
        return Err(Error::failed(message).hint("save it as .xlsx, without a password"));
    }
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map_err(cannot_read)?;
    Ok(bytes)
}

fn cannot_read(error: std::io::Error) -> Error {
    Error::io("read", "the workbook", &error)
}

fn not_a_workbook(start: &[u8]) -> Error {
    let resave = "open it in Excel and save it as .xlsx";
    let (what, hint) = match (start, text_format(start)) {
        ([], _) => ("it is empty", "get the file again"),
        ([0x09, 0x00 | 0x02 | 0x04, _, 0x00, ..], _) => ("it is from Excel 4 or older", resave),
        (_, Some(SourceFormat::Tsv)) => (
            "it holds HTML or XML",
            "a web page is read under the name .html or .xls; of XML, only XML Spreadsheet 2003 is read",
        ),
        (_, Some(_)) => ("it holds plain text", "if it is delimited text, set format = \"csv\""),
        _ if start.starts_with(b"MIME-Version") => ("it is a web archive", resave),
        _ => ("its content is of no known format", "check that it is the file you meant"),
    };
    Error::failed(format!("this is not a workbook: {what}")).hint(hint)
}
