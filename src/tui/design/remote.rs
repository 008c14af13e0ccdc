//! Remote stores in a form: browsing one, and testing the connection.

use ratatui::layout::Rect;

use super::edit::put;
use super::fields::Field;
use super::pickers::Act;
use crate::diagnostic::Result;
use crate::job::Security;
use crate::store;
use crate::text::printable;
use crate::tui::app::{App, Tone};
use crate::tui::dialogs::{Bucket, Dialog, Flow};
use crate::tui::keys::Action;
use crate::tui::update::Input;
use crate::tui::widgets::{Canvas, wrap};

const WIDTH: usize = 56;

/// The remote path that a field is about, with params filled in, and how to sign in to its store.
fn place(app: &App, field: &Field) -> Option<(String, Security)> {
    let job = app.job();
    let security = field.link.map_or(&job.output.security, |link| &job.links[link].security);
    let paths = match field.link {
        _ if !field.key.path.contains(".security.") => vec![field.value(app)],
        Some(link) => job.links[link].source.to_vec(),
        None => [&job.output.path]
            .into_iter()
            .chain(&job.output.template)
            .chain(&job.output.rejects)
            .cloned()
            .collect(),
    };
    let remote = paths.iter().map(|path| job.expand(path)).find(|path| store::is_remote(path))?;
    Some((remote, security.clone()))
}

/// The buttons under a remote path, and under the last field of its security table.
pub fn buttons(app: &App, field: &Field) -> Vec<(String, Act)> {
    let is_path = matches!(field.key.path.as_str(), "link.source" | "output.path" | "output.template");
    let signs_in = field.key.path.contains(".security.");
    let Some((path, _)) = (is_path || signs_in).then(|| place(app, field)).flatten() else {
        return Vec::new();
    };
    let is_last = field.key.name == "endpoint";
    // HDFS has no security fields to put the test under.
    let all: [(bool, &str, Act); 2] = [
        (is_path, "› browse the store", browse),
        (is_last || path.starts_with("hdfs"), "› test the connection", test),
    ];
    all.into_iter().filter(|(shown, ..)| *shown).map(|(_, words, act)| (words.to_owned(), act)).collect()
}

fn browse(app: &mut App, field: &Field) {
    let Some((path, security)) = place(app, field) else { return };
    let (folder, target) = (store::folder_of(&path), field.clone());
    // An output keeps its file name in whichever folder is chosen.
    let name = (field.key.path == "output.path").then(|| {
        let own = field.value(app);
        if folder.len() == path.len() {
            String::new()
        } else {
            own.rsplit('/').next().unwrap_or_default().to_owned()
        }
    });
    Bucket::open(app, folder, security, name, move |app, url| _ = put(app, &target, &url));
}

fn test(app: &mut App, field: &Field) {
    let Some((path, security)) = place(app, field) else { return };
    let (folder, writes) =
        (store::folder_of(&path).to_owned(), path == app.job().expand(&app.job().output.path));
    app.open(Test { folder: folder.clone(), outcome: None });
    app.spawn("connection", move |work| {
        let outcome = store::test_connection(&folder, &security, writes);
        work.send(move |app| {
            app.dialog::<Test>().into_iter().for_each(|test| test.outcome = Some(outcome.clone()))
        });
    });
}

/// A connection test, and its outcome once there is one.
struct Test {
    folder: String,
    outcome: Option<Result<String>>,
}

impl Dialog for Test {
    fn update(&mut self, app: &mut App, input: &Input) -> Flow {
        if !matches!(input, Input::Action(Action::Back | Action::Enter)) {
            return Flow::Stay;
        }
        app.stop("connection");
        Flow::Close
    }

    fn draw(&self, _: &App, canvas: &mut Canvas, area: Rect) {
        let (tone, text, hint) = match &self.outcome {
            None => (Tone::Plain, format!("connecting to {}…", self.folder), None),
            Some(Ok(said)) => (Tone::Good, said.clone(), None),
            Some(Err(error)) => (Tone::Bad, error.to_string(), error.hint.as_deref()),
        };
        let (mark, style) = tone.look(canvas.theme);
        let paragraphs =
            [(format!("{mark} {text}"), style), (hint.unwrap_or_default().to_owned(), canvas.theme.muted)];
        let width = WIDTH.min(usize::from(area.width).saturating_sub(6));
        let rows = paragraphs
            .iter()
            .filter(|(text, _)| !text.is_empty())
            .map(|(text, _)| wrap(&printable(text), width).len());
        let mut inner = canvas.popup(area, "Connection", width, rows.sum());
        paragraphs.iter().for_each(|(text, style)| canvas.paragraph(&mut inner, text, *style));
    }
}
