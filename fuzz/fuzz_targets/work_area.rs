//! Saved work areas. The input is a list of bytes to change in a real one. Damage must give the
//! source's rows; damage under a checksum that has been made to fit must not panic.
#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

use sheetwave::source::Request;
use sheetwave::table::Rows;
use sheetwave::{store, work_area};
use sheetwave_fuzz::{request, scratch};

fn rows(request: &Request) -> Option<Vec<Rows>> {
    let mut source = work_area::open(request, false, false).ok()?.source;
    let batches = std::iter::from_fn(|| source.next().transpose());
    batches.map(|batch| batch.ok().map(|batch| batch.rows)).collect()
}

/// A link, its rows, and the path and the bytes of its area, which is one page.
static SAVED: LazyLock<(Request, Vec<Rows>, PathBuf, Vec<u8>)> = LazyLock::new(|| {
    assert!(std::env::var_os("SHEETWAVE_STATE").is_some(), "set SHEETWAVE_STATE to an empty folder");
    std::fs::write(scratch("a.csv"), "id;day;price\n1;31.01.2024;1.234,50\n2;;é;too many\n").unwrap();
    let request = request(&scratch("a.csv"), "work_area = 'reuse'");
    let rows = rows(&request).unwrap();
    let areas = std::fs::read_dir(store::state_folder().join("work-areas")).unwrap().map(Result::unwrap);
    let path = areas.max_by_key(|area| area.metadata().unwrap().modified().unwrap()).unwrap().path();
    let area = std::fs::read(&path).unwrap();
    (request, rows, path, area)
});

libfuzzer_sys::fuzz_target!(|input: (bool, Vec<(u16, u8)>)| {
    let ((is_forged, changes), (request, expected, path, area)) = (input, &*SAVED);
    let (mut area, length) = (area.clone(), area.len());
    changes.into_iter().for_each(|(at, byte)| area[usize::from(at) % length] = byte);
    if is_forged {
        let seed = u64::from_le_bytes(area[8..16].try_into().unwrap()).wrapping_add(1);
        let checksum = xxhash_rust::xxh3::xxh3_64_with_seed(&area[28..length - 12], seed);
        area[20..28].copy_from_slice(&checksum.to_le_bytes());
    }
    std::fs::write(path, area).unwrap();
    let found = rows(request);
    found.iter().flatten().flat_map(Rows::iter).flatten().for_each(drop);
    assert!(is_forged || found.as_ref() == Some(expected));
});
