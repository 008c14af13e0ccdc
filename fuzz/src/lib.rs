//! What the targets that read a whole source share.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};

use sheetwave::job::{self, Resolved};
use sheetwave::source::{self, Request, Source};

/// Links that between them ask a workbook for everything that it can give.
const WORKBOOK_LINKS: [&str; 4] = [
    "",
    "range = '*!A:G'\nmerged = 'fill'\nhidden_rows = 'skip'\nhidden_columns = 'skip'\nheader = 2",
    "columns = [{ take = 'cell.formula', column = 3 }, { take = 'cell.comment', column = 1 },
        { take = 'cell.hyperlink.address', column = 2 }, { take = 'sheet.header.left' }, { take = 'document.title' }]",
    "range = 'Rates'\ncolumns = ['*', { name = 'One', cell = 'B2' }]",
];

/// A file in this process's own folder.
pub fn scratch(name: &str) -> PathBuf {
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
    FOLDER.path().join(name)
}

/// A request to read `file` by a link that has these further keys.
pub fn request(file: &Path, keys: &str) -> Request {
    let text = format!("output.path = 'out.csv'\n[[link]]\nsource = '{}'\n{keys}", file.display());
    // Parsing the job would take longer than reading most inputs.
    static JOBS: Mutex<BTreeMap<String, Arc<Resolved>>> = Mutex::new(BTreeMap::new());
    let parse = |text: &String| Arc::new(job::parse(text, &scratch("job.toml"), &[]).unwrap().resolve());
    let job = JOBS.lock().unwrap().entry(text).or_insert_with_key(parse).clone();
    Request::new(job, 0, &Default::default())
}

/// Reads a source's first batches, and checks what every source promises of them.
pub fn drain(mut source: Box<dyn Source>) {
    for _ in 0..20 {
        let Ok(Some(batch)) = source.next() else { return };
        assert_eq!(batch.numbers.len(), batch.rows.len());
        assert!(batch.rows.iter().all(|row| row.count() == source.columns().len()));
    }
}

/// Reads `content` as a file called `name`. An error is a right answer; a panic is not.
pub fn read(name: &str, content: &[u8], keys: &str) {
    std::fs::write(scratch(name), content).unwrap();
    source::open(&request(&scratch(name), keys)).into_iter().for_each(drain);
}

/// Reads a workbook in one of several ways, which its length picks.
pub fn read_workbook(name: &str, content: &[u8], length: usize) {
    read(name, content, WORKBOOK_LINKS[length % WORKBOOK_LINKS.len()]);
}

/// A zip of `parts`, each of which is a name, a line end and the content, and ends with `[end]`.
pub fn package(mut parts: &[u8]) -> Vec<u8> {
    let mut zip = rawzip::ZipArchiveWriter::new(Vec::new());
    while let Some(end) = memchr::memmem::find(parts, b"[end]") {
        let (name, content) = parts[..end].split_at(memchr::memchr(b'\n', &parts[..end]).map_or(0, |at| at + 1));
        parts = &parts[end + b"[end]".len()..];
        let Ok((mut entry, config)) = zip.new_file(String::from_utf8_lossy(name).trim()).start() else { break };
        let mut writer = config.wrap(&mut entry);
        writer.write_all(content).unwrap();
        let (_, descriptor) = writer.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    zip.finish().unwrap()
}
