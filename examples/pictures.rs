//! Draws the pictures in docs/images from the designer's real screens: `cargo run --release --example pictures`.

use std::error::Error;
use std::fs;
use std::path::Path;

use sheetwave::tui::Headless;

/// Each picture's name, its sample job, and the keys that lead to it.
const PICTURES: [(&str, &str, &str); 11] = [
    ("design", "month-end", "down down down enter down down down"),
    ("columns", "first-workbook", "down enter down down"),
    ("data", "waves-by-key-change", "2 w down down down down down down right"),
    ("steps", "store-summary", "down down down down down down down down down enter down down down"),
    (
        "formula",
        "store-summary",
        "down down down down down down down down down enter end up up enter space * space q",
    ),
    ("filter", "first-workbook", "2 right right f down space"),
    ("range", "salary-range", "enter down enter"),
    ("plan", "month-end", "3 down"),
    ("tree", "regional-pack", "3 down down"),
    ("run", "month-end", "r enter"),
    ("light", "month-end", "T down enter end up up up up up enter down"),
];

fn main() -> Result<(), Box<dyn Error>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    for (name, job, keys) in PICTURES {
        let scratch = tempfile::tempdir()?;
        copy(&root.join("sample-jobs"), scratch.path())?;
        let mut designer = Headless::open(scratch.path(), scratch.path(), &[format!("{job}.toml").into()])?;
        designer.size = (100, 30);
        fs::write(root.join(format!("docs/images/{name}.svg")), designer.press(keys).svg())?;
    }
    Ok(())
}

/// Copies the samples, less anything that they have written.
fn copy(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        match entry.file_name() {
            name if name == "out" => {}
            name if entry.path().is_dir() => copy(&entry.path(), &to.join(name))?,
            name => _ = fs::copy(entry.path(), to.join(name))?,
        }
    }
    Ok(())
}
