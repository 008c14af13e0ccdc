//! Every command and every setting, found by name.

use super::Pick;
use crate::tui::app::App;
use crate::tui::design;
use crate::tui::keys::{Action, Context};
use crate::tui::update::{Input, contexts, give, offers};
use crate::tui::widgets::Item;

pub fn open(app: &mut App) {
    let contexts = contexts(app);
    let (mut items, mut actions): (Vec<Item>, Vec<Action>) = Default::default();
    for binding in app.settings.keymap.within(&contexts) {
        let idle =
            binding.context == Context::Moving || matches!(binding.action, Action::Commands | Action::Back);
        if !idle && offers(app, binding.action) && !items.iter().any(|item| item.label == binding.help) {
            items.push(Item::new(binding.help, binding.spelt().into_iter().next().unwrap_or_default()));
            actions.push(binding.action);
        }
    }
    let (settings, paths): (Vec<Item>, Vec<String>) = design::settings(app).into_iter().unzip();
    items.extend(settings);
    if app.draft.is_open() && !app.job().links.is_empty() {
        let step = |item: Item| Item { label: format!("Add a step › {}", item.label), ..item };
        items.extend(design::steps::kind_items().map(step));
    }
    let pick = Pick::new("Commands and settings", items, move |app, index| match actions.get(index) {
        Some(&action) => give(app, &Input::Action(action)),
        None if let Some(path) = paths.get(index - actions.len()) => design::reveal(app, path),
        None => design::steps::add_kind(app, index - actions.len() - paths.len()),
    });
    app.open(pick.strict());
}
