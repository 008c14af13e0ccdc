//! Themes: a small palette in TOML, expanded into the styles that views use.

use ratatui::style::{Color, Modifier, Style};
use serde::Deserialize;

use crate::diagnostic::{Error, Result};

const VERSION: u32 = 1;

const BUILT_IN: [(&str, &str); 4] = [
    ("dark", include_str!("../../themes/dark.toml")),
    ("light", include_str!("../../themes/light.toml")),
    ("16-colour", include_str!("../../themes/16-colour.toml")),
    ("high-contrast", include_str!("../../themes/high-contrast.toml")),
];

/// How many colours the terminal shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Depth {
    /// None, because `NO_COLOR` is set.
    #[default]
    Plain,
    /// Its 16 named colours.
    Named,
    /// The 256 of xterm.
    Indexed,
    /// Any.
    Full,
}

impl Depth {
    /// What the environment says of the terminal.
    pub fn detect() -> Depth {
        let variable = |name| std::env::var(name).unwrap_or_default();
        if !variable("NO_COLOR").is_empty() {
            Depth::Plain
        } else if matches!(variable("COLORTERM").as_str(), "truecolor" | "24bit") || cfg!(windows) {
            Depth::Full
        } else if variable("TERM").contains("256") {
            Depth::Indexed
        } else {
            Depth::Named
        }
    }

    fn reduce(self, colour: Color) -> Color {
        match (self, colour) {
            (Depth::Plain, _) => Color::Reset,
            (Depth::Named | Depth::Indexed, Color::Rgb(red, green, blue)) => {
                Color::Indexed(anstyle_lossy::rgb_to_xterm(anstyle::RgbColor(red, green, blue)).0)
            }
            _ => colour,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Palette {
    version: u32,
    #[serde(default)]
    description: String,
    background: String,
    text: String,
    muted: String,
    border: String,
    accent: String,
    selection: String,
    good: String,
    warning: String,
    error: String,
    waves: [String; 3],
}

/// The styles of everything on screen.
#[derive(Clone, Debug, Default)]
pub struct Theme {
    pub name: String,
    pub description: String,
    /// Plain text on the background.
    pub base: Style,
    pub strong: Style,
    pub muted: Style,
    pub border: Style,
    pub accent: Style,
    /// Laid over the row or cell that has the cursor.
    pub selected: Style,
    pub good: Style,
    pub warning: Style,
    pub error: Style,
    waves: [Style; 3],
    depth: Depth,
}

impl Theme {
    /// The nearest that the terminal has to a colour of a workbook.
    pub fn colour(&self, [red, green, blue]: [u8; 3]) -> Color {
        self.depth.reduce(Color::Rgb(red, green, blue))
    }

    /// The themes in the binary; the first is the default.
    pub fn built_in(depth: Depth) -> Vec<Theme> {
        BUILT_IN.iter().filter_map(|(name, text)| Theme::parse(name, text, depth).ok()).collect()
    }

    /// Reads a theme file.
    pub fn parse(name: &str, text: &str, depth: Depth) -> Result<Theme> {
        let fault = |reason: &str| Error::invalid(format!("theme {name}: {reason}"));
        let palette: Palette = toml::from_str(text).map_err(|error| fault(error.message()))?;
        if palette.version != VERSION {
            return Err(fault(&format!(
                "version {} is not known; write version = {VERSION}",
                palette.version
            )));
        }
        let colour = |spelt: &str| match spelt {
            "default" => Ok(Color::Reset),
            _ => spelt.parse().map(|colour| depth.reduce(colour)).map_err(|_| {
                fault(&format!(
                    "{spelt} is not a colour; write \"#rrggbb\", a name such as \"cyan\", or \"default\""
                ))
            }),
        };
        let ink = |spelt: &str| colour(spelt).map(|colour| Style::new().fg(colour));
        // Without a colour of their own, these differ from plain text by an attribute.
        let faint = |spelt: &str| {
            ink(spelt).map(|style| if style.fg == Some(Color::Reset) { style.dim() } else { style })
        };
        Ok(Theme {
            name: name.to_owned(),
            base: ink(&palette.text)?.bg(colour(&palette.background)?),
            strong: Style::new().bold(),
            muted: faint(&palette.muted)?,
            border: faint(&palette.border)?,
            accent: ink(&palette.accent)?,
            selected: match colour(&palette.selection)? {
                Color::Reset => ink(&palette.text)?.reversed().remove_modifier(Modifier::DIM),
                selection => Style::new().bg(selection),
            },
            good: ink(&palette.good)?,
            warning: ink(&palette.warning)?,
            error: ink(&palette.error)?,
            depth,
            waves: [ink(&palette.waves[0])?, ink(&palette.waves[1])?, ink(&palette.waves[2])?],
            description: palette.description,
        })
    }

    /// The glyph and the colour of a wave, from 1. Neighbours differ in both.
    pub fn wave(&self, wave: u64) -> (&'static str, Style) {
        let turn = (wave.saturating_sub(1) % 3) as usize;
        (["█", "▓", "░"][turn], self.waves[turn])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_theme_loads() {
        assert_eq!(Theme::built_in(Depth::Full).len(), BUILT_IN.len());
    }

    #[test]
    fn without_colour_the_selection_is_reversed() {
        for theme in Theme::built_in(Depth::Plain) {
            assert_eq!((theme.accent.fg, theme.base.bg), (Some(Color::Reset), Some(Color::Reset)));
            assert!(theme.selected.add_modifier.contains(Modifier::REVERSED));
        }
    }

    #[test]
    fn a_bad_colour_is_named() {
        let text = BUILT_IN[0].1.replace("#15181e", "blurple");
        let error = Theme::parse("mine", &text, Depth::Full).unwrap_err();
        assert!(error.message.starts_with("theme mine: blurple is not a colour"), "{error}");
    }
}
