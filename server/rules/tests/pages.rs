//! docs/rules is made from the rules' own pages. `FOREPLAN_UPDATE_DOCS=1 cargo test` writes it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use foreplan_rules::RULES;

fn pages() -> BTreeMap<String, String> {
    let rows: String = RULES.iter().map(|rule| format!("| [`{0}`]({0}.md) | {1} |\n", rule.id, rule.summary)).collect();
    let index = format!(
        "# Rules\n`foreplan rule ID` prints the same pages. They are made from the files under `server/rules/src/rules/`.\n\n\
         | rule | what it finds |\n| --- | --- |\n{rows}"
    );
    let pages = RULES
        .iter()
        .map(|rule| (format!("{}.md", rule.id), format!("# `{}`\n{}.\n\n{}", rule.id, rule.summary, rule.page)));
    pages.chain([("README.md".into(), index)]).collect()
}

#[test]
fn the_published_pages_are_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/rules");
    if std::env::var_os("FOREPLAN_UPDATE_DOCS").is_some() {
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        pages().iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    }
    let entry = |entry: fs::DirEntry| {
        (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap().replace("\r\n", "\n"))
    };
    let published: BTreeMap<String, String> = fs::read_dir(&folder).unwrap().flatten().map(entry).collect();
    assert!(published == pages(), "run `FOREPLAN_UPDATE_DOCS=1 cargo test`");
}
