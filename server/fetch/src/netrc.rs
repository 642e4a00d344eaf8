//! Reads the user names and passwords in the user's `.netrc` file.

use std::path::PathBuf;
use std::{env, fs};

use url::{Position, Url};

use crate::proxy::is_loopback;

/// The entries in the order of the file.
#[derive(Default)]
pub struct Netrc(Vec<NetrcEntry>);

#[derive(Default)]
pub struct NetrcEntry {
    /// Empty for the `default` entry, which is never used: any source could otherwise ask for its password.
    machine: String,
    pub login: String,
    pub password: String,
}

impl Netrc {
    /// A file that cannot be read has no entries, because most downloads need none.
    pub fn read() -> Netrc {
        let chosen = env::var_os("NETRC").filter(|file| !file.is_empty()).map(PathBuf::from);
        let file = chosen.or_else(|| Some(std::env::home_dir()?.join(if cfg!(windows) { "_netrc" } else { ".netrc" })));
        let bytes = file.and_then(|file| fs::read(file).ok()).unwrap_or_default();
        Netrc::parse(&String::from_utf8_lossy(&bytes))
    }

    fn parse(text: &str) -> Netrc {
        let (mut entries, mut keyword, mut is_in_macro) = (Vec::<NetrcEntry>::new(), None, false);
        for line in text.lines() {
            if is_in_macro {
                is_in_macro = !line.trim().is_empty();
                continue;
            }
            for word in line.split_whitespace() {
                match (keyword.take(), entries.last_mut()) {
                    (Some("machine"), _) => entries.push(NetrcEntry { machine: word.into(), ..NetrcEntry::default() }),
                    (Some("login"), Some(entry)) => entry.login = word.into(),
                    (Some("password"), Some(entry)) => entry.password = word.into(),
                    (Some("macdef"), _) => is_in_macro = true,
                    (Some(_), _) => {}
                    (None, _) if word.starts_with('#') => break,
                    (None, _) if word == "default" => entries.push(NetrcEntry::default()),
                    (None, _) => {
                        keyword =
                            ["machine", "login", "password", "account", "macdef"].into_iter().find(|it| *it == word)
                    }
                }
            }
        }
        Netrc(entries)
    }

    /// Returns the entry for the host and port of a URL, unless the password would cross the network unencrypted.
    pub fn entry_for(&self, url: &Url) -> Option<&NetrcEntry> {
        let machine = &url[Position::BeforeHost..Position::AfterPort];
        let entry = self.0.iter().find(|entry| entry.machine.eq_ignore_ascii_case(machine));
        entry.filter(|_| url.scheme() == "https" || is_loopback(url))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_only_for_its_own_machine_over_https() {
        let netrc = Netrc::parse(
            "# machine a.test login comment password comment\n\
             machine a.test login one password #1 # the first\n\
             macdef init\nmachine b.test login macro password macro\n\n\
             machine b.test\r\n  login machine\r\n  account x\r\n  password\r\n default\r\n\
             machine b.test:8443 login three password 3\n\
             default login anyone password 4\n",
        );
        for (url, expected) in [
            ("https://a.test/a.zip", Some(("one", "#1"))),
            ("https://b.test/a.zip", Some(("machine", "default"))),
            ("https://b.test:8443/a.zip", Some(("three", "3"))),
            ("https://a.test:8443/a.zip", None),
            ("https://sub.a.test/a.zip", None),
            ("http://a.test/a.zip", None),
        ] {
            let entry = netrc.entry_for(&Url::parse(url).unwrap());
            assert_eq!(entry.map(|it| (it.login.as_str(), it.password.as_str())), expected, "{url}");
        }
    }
}
