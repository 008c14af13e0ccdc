//! Walking through the folders of a remote store. Only entering a folder connects; typing narrows the list.

use ratatui::layout::Rect;

use super::{Dialog, Flow};
use crate::diagnostic::Result;
use crate::job::Security;
use crate::store::{self, Listed};
use crate::text::file_size;
use crate::tui::app::{App, sentence};
use crate::tui::keys::{Action, Context};
use crate::tui::update::Input;
use crate::tui::widgets::{Canvas, Item, Picker, TextField};

const SLOT: &str = "bucket";
const HERE: &str = "./";
const ABOVE: &str = "../";

type Then = Box<dyn FnOnce(&mut App, String)>;

/// A remote file, or the folder for an output, being chosen.
pub struct Bucket {
    /// The URL of the folder on show, with its last slash.
    folder: String,
    security: Security,
    /// For an output, the name that it has in the chosen folder.
    output: Option<String>,
    picker: Picker,
    /// What to say while there is nothing to choose from; `None` until the folder has been read.
    remark: Option<String>,
    then: Option<Then>,
}

impl Bucket {
    /// Asks for a URL, starting in `folder`.
    pub fn open(
        app: &mut App,
        folder: &str,
        security: Security,
        output: Option<String>,
        then: impl FnOnce(&mut App, String) + 'static,
    ) {
        let then = Some(Box::new(then) as Then);
        let mut bucket =
            Bucket { folder: String::new(), security, output, picker: Picker::default(), remark: None, then };
        bucket.enter(app, if folder.ends_with('/') { folder.to_owned() } else { format!("{folder}/") });
        app.open(bucket);
    }

    fn enter(&mut self, app: &mut App, folder: String) {
        (self.folder, self.picker, self.remark) = (folder.clone(), Picker::default(), None);
        let security = self.security.clone();
        app.spawn(SLOT, move |work| {
            let listed = store::browse(&folder, &security);
            work.send(|app| {
                if let Some(bucket) = app.dialog::<Bucket>() {
                    bucket.show(listed);
                }
            });
        });
    }

    fn show(&mut self, listed: Result<Vec<Listed>>) {
        self.remark = Some(listed.as_ref().map_or_else(sentence, |_| "There is nothing here.".to_owned()));
        let Ok(listed) = listed else { return };
        let here = self
            .output
            .as_ref()
            .map(|name| Item::new(HERE, format!("write {name} in this folder").replace("  ", " ")));
        let found = listed.into_iter().map(|found| match found.size {
            Some(size) => Item::new(found.name, file_size(size)),
            None => Item::new(format!("{}/", found.name), ""),
        });
        let above = above(&self.folder).map(|_| Item::new(ABOVE, "the folder above"));
        let typed = self.picker.field.text().to_owned();
        self.picker.open_ended = true;
        self.picker.set_items(here.into_iter().chain(found).chain(above).collect(), &typed);
    }
}

/// The folder above, unless this one is the top of its bucket or cluster.
fn above(folder: &str) -> Option<&str> {
    let parent = &folder[..=folder.trim_end_matches('/').rfind('/')?];
    let is_top = parent.ends_with("://") || (parent.ends_with(":///") && !parent.starts_with("hdfs"));
    (!is_top).then_some(parent)
}

impl Dialog for Bucket {
    fn contexts(&self) -> &'static [Context] {
        &[Context::Picker, Context::Typing]
    }

    fn update(&mut self, app: &mut App, input: &Input) -> Flow {
        if *input == Input::Action(Action::Back) {
            app.stop(SLOT);
            return Flow::Close;
        }
        let completed = self.picker.selected().filter(|_| *input == Input::Action(Action::NextPane));
        let completed =
            completed.map(|index| self.picker.items()[index].label.clone()).filter(|name| name != HERE);
        let enters = completed.as_ref().is_some_and(|name| name.ends_with('/'));
        if let Some(name) = completed.filter(|_| !enters) {
            self.picker.set_text(TextField::new(&name));
        }
        // The list is open-ended once it has been read.
        if !(self.picker.steer(input) || enters) || !self.picker.open_ended {
            self.picker.type_in(input);
            return Flow::Stay;
        }
        let name = match self.picker.choice() {
            "" => return Flow::Stay,
            HERE => self.output.clone().unwrap_or_default(),
            name if name.ends_with('/') => {
                let up = above(&self.folder).filter(|_| name == ABOVE).map(str::to_owned);
                self.enter(app, up.unwrap_or(format!("{}{name}", self.folder)));
                return Flow::Stay;
            }
            name => name.to_owned(),
        };
        if let Some(then) = self.then.take() {
            then(app, format!("{}{name}", self.folder));
        }
        Flow::Close
    }

    fn draw(&self, _: &App, canvas: &mut Canvas, area: Rect) {
        let inner = canvas.popup(area, &self.folder, 72, 16);
        let placeholder = if self.output.is_some() {
            "type to narrow, or a new name"
        } else {
            "type to narrow, or a wildcard"
        };
        self.picker.draw(canvas, inner, placeholder, self.remark.as_deref().unwrap_or("Connecting…"));
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn going_up_stops_at_the_top() {
        let folders = ["s3://b/x/y/", "s3://b/", "s3:///b/", "hdfs:///x/", "hdfs:///", "hdfs://n/"];
        assert_eq!(folders.map(super::above), [Some("s3://b/x/"), None, None, Some("hdfs:///"), None, None]);
    }
}
