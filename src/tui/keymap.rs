//! The key table with a user's changes applied.

use std::collections::BTreeMap;

use crokey::{KeyCombination, OneToThree};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::keys::{Action, Context, TABLE};
use crate::diagnostic::{Error, Result};
use crate::job::Many;
use crate::text::did_you_mean;

/// An action's keys in one context.
#[derive(Clone, Debug)]
pub struct Binding {
    pub context: Context,
    pub action: Action,
    pub keys: Vec<KeyCombination>,
    /// Its word in the footer; empty keeps it out.
    pub short: &'static str,
    pub help: &'static str,
}

impl Binding {
    /// All its keys, as people read them.
    pub fn spelt(&self) -> Vec<String> {
        self.keys.iter().map(|&key| spell(key)).collect()
    }
}

/// Every binding.
#[derive(Clone, Debug)]
pub struct Keymap(Vec<Binding>);

impl Default for Keymap {
    fn default() -> Self {
        let rows = TABLE.iter().flat_map(|&(context, _, rows)| rows.iter().map(move |row| (context, row)));
        let bindings = rows.map(|(context, &(action, keys, short, help))| {
            let keys = keys.split_whitespace().filter_map(|key| parse(key).ok()).collect();
            Binding { context, action, keys, short, help }
        });
        Keymap(bindings.collect())
    }
}

impl Keymap {
    /// The table with some actions given other keys, which other actions then lose.
    pub fn remapped(changes: &BTreeMap<String, Many<String>>) -> Result<Keymap> {
        let mut keymap = Keymap::default();
        let names: Vec<String> = keymap.0.iter().map(|binding| name(binding.action)).collect();
        for (action, keys) in changes {
            if !names.contains(action) {
                let unknown = Error::invalid(format!("there is no action called {action}"));
                return Err(unknown.hint(did_you_mean(action, &names)));
            }
            let keys = keys.iter().map(|key| parse(key)).collect::<Result<Vec<_>>>()?;
            // Text fields keep their keys, or a letter bound to `back` would leave no way out.
            let typing = |binding: &Binding| binding.context.takes_text();
            for (binding, name) in keymap.0.iter_mut().zip(&names).filter(|(binding, _)| !typing(binding)) {
                binding.keys.retain(|key| name != action && !keys.contains(key));
                if name == action {
                    binding.keys.extend(&keys);
                }
            }
        }
        Ok(keymap)
    }

    /// The bindings of some contexts, in that order.
    pub fn within<'a>(&'a self, contexts: &'a [Context]) -> impl Iterator<Item = &'a Binding> {
        contexts.iter().flat_map(|&context| self.0.iter().filter(move |binding| binding.context == context))
    }

    /// What a key means where `offered` says which actions work.
    pub fn action(
        &self,
        contexts: &[Context],
        key: KeyEvent,
        offered: impl Fn(Action) -> bool,
    ) -> Option<Action> {
        let printable =
            matches!(key.code, KeyCode::Char(_)) && (key.modifiers - KeyModifiers::SHIFT).is_empty();
        if printable && contexts.iter().any(|context| context.takes_text()) {
            return None;
        }
        let key = normal(key.into());
        let bound = self.within(contexts).filter(|binding| binding.keys.contains(&key));
        bound.map(|binding| binding.action).find(|&action| offered(action))
    }

    /// The key to name in a sentence about an action.
    pub fn key(&self, action: Action) -> String {
        let keys = self.0.iter().filter(|binding| binding.action == action).flat_map(Binding::spelt);
        keys.into_iter().next().unwrap_or_else(|| format!(":{}", name(action)))
    }
}

/// A key as the table and the settings file spell it.
pub fn parse(key: &str) -> Result<KeyCombination> {
    let capital = key.len() == 1 && key.bytes().all(|letter| letter.is_ascii_uppercase());
    let parsed = crokey::parse(&if capital { format!("shift-{key}") } else { key.to_owned() });
    let wrong =
        |_| Error::invalid(format!("{key} is not a key")).hint("write keys like x, X, ctrl-x, f5 or space");
    parsed.map(normal).map_err(wrong)
}

/// Terminals disagree on whether `?` comes with shift.
fn normal(mut key: KeyCombination) -> KeyCombination {
    if matches!(key.codes, OneToThree::One(KeyCode::Char(symbol)) if !symbol.is_alphabetic()) {
        key.modifiers -= KeyModifiers::SHIFT;
    }
    key
}

fn spell(key: KeyCombination) -> String {
    let spelt = match key.codes {
        OneToThree::One(KeyCode::BackTab) => return "shift-tab".to_owned(),
        OneToThree::One(KeyCode::Char(letter)) if key.modifiers == KeyModifiers::SHIFT => {
            return letter.into();
        }
        _ => key.to_string().to_lowercase(),
    };
    let arrows = [("up", "↑"), ("down", "↓"), ("left", "←"), ("right", "→")];
    let arrow = arrows.iter().find(|(word, _)| spelt.rsplit('-').next() == Some(word));
    arrow.map_or(spelt.clone(), |(word, arrow)| spelt.replace(word, arrow))
}

/// An action's name in the settings file: `next-problem`.
fn name(action: Action) -> String {
    let mut name = String::new();
    for letter in format!("{action:?}").chars() {
        if letter.is_uppercase() && !name.is_empty() {
            name.push('-');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}

/// The text of `docs/keys.md`.
pub fn reference() -> String {
    let keymap = Keymap::default();
    let mut page = String::from(
        "# Keys\n\n<!-- Generated from src/tui/keys.rs: UPDATE_DOCS=1 cargo test --test designer docs -->\n\n\
         `?` shows the keys that work where you are, and `:` finds any command by name, those without a key \
         too.\nTo change a key, give its action's name in [the designer's settings](designer.md#settings).\n",
    );
    for (context, title, _) in TABLE {
        page += &format!("\n## {title}\n\n| Keys | Does | Action |\n|---|---|---|\n");
        for binding in keymap.within(&[*context]) {
            let keys: Vec<String> = binding.spelt().iter().map(|key| format!("`{key}`")).collect();
            page += &format!("| {} | {} | `{}` |\n", keys.join(" "), binding.help, name(binding.action));
        }
    }
    page
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_in_the_table_is_a_key_and_has_one_meaning_in_its_context() {
        for (context, _, rows) in TABLE {
            let mut seen = Vec::new();
            for key in rows.iter().flat_map(|row| row.1.split_whitespace()) {
                let parsed = parse(key).unwrap();
                assert!(!seen.contains(&parsed), "{key} is bound twice in {context:?}");
                seen.push(parsed);
            }
        }
    }

    #[test]
    fn a_remapped_key_leaves_its_old_action() {
        let keymap = Keymap::remapped(&[("run".to_owned(), Many::One("u".to_owned()))].into()).unwrap();
        let meaning = |letter| keymap.action(&[Context::Job], KeyCode::Char(letter).into(), |_| true);
        assert_eq!((meaning('u'), meaning('r')), (Some(Action::Run), None));
    }
}
