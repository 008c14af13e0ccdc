//! The profiles in `~/.aws/config` and `~/.aws/credentials`.

use std::collections::HashMap;
use std::path::PathBuf;

use super::settings::variable;

pub type Profile = HashMap<String, String>;

/// The profiles of both files, by name.
pub fn profiles() -> HashMap<String, Profile> {
    let read = |chosen: &str, usual: &str| {
        let path = variable(&[chosen])
            .map(PathBuf::from)
            .or(dirs::home_dir().map(|home| home.join(".aws").join(usual)));
        path.and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default()
    };
    parse(&read("AWS_CONFIG_FILE", "config"), &read("AWS_SHARED_CREDENTIALS_FILE", "credentials"))
}

fn parse(config: &str, credentials: &str) -> HashMap<String, Profile> {
    let mut profiles: HashMap<String, Profile> = HashMap::new();
    for (text, prefix) in [(config, "profile "), (credentials, "")] {
        let (mut section, mut is_nested) = (None, false);
        for line in
            text.trim_start_matches('\u{FEFF}').lines().filter(|line| !line.trim().starts_with(['#', ';']))
        {
            if let Some((title, _)) = line.trim().strip_prefix('[').and_then(|rest| rest.split_once(']')) {
                section = title
                    .trim()
                    .strip_prefix(prefix)
                    .or(Some("default").filter(|name| *name == title.trim()));
                is_nested = false;
            } else if let (Some(name), Some((key, value))) = (section, line.split_once('='))
                // The indented lines under a key without a value are one service's settings.
                && !(is_nested && line.starts_with([' ', '\t']))
            {
                is_nested = value.trim().is_empty();
                let profile = profiles.entry(name.trim().to_owned()).or_default();
                profile.extend((!is_nested).then(|| (key.trim().to_lowercase(), value.trim().to_owned())));
            }
        }
    }
    profiles
}

#[cfg(test)]
mod tests {
    #[test]
    fn both_files_make_up_a_profile() {
        let config = "[default]\nregion = a\n[profile work]\r\ns3 =\n  region = no\nregion=b\n[sso-session x]\nregion = c";
        let profiles =
            super::parse(config, "# note\n[work]\nAWS_ACCESS_KEY_ID = id\naws_secret_access_key = a=b\n");
        assert_eq!((profiles.len(), &*profiles["default"]["region"]), (2, "a"));
        let work =
            ["region", "aws_access_key_id", "aws_secret_access_key"].map(|key| &*profiles["work"][key]);
        assert_eq!(work, ["b", "id", "a=b"]);
    }
}
