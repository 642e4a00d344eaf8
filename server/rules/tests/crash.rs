//! A crash of Foreplan is reported differently from a limit.

use std::io;
use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::{Files, MemoryFiles, Node, Settings};
use foreplan_rules::{Checker, UncheckedReason};

struct Crashing(MemoryFiles);

impl Files for Crashing {
    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        assert!(!path.ends_with("crash"), "on purpose");
        self.0.read(path)
    }

    fn list(&self, folder: &Path) -> Vec<(String, Node)> {
        self.0.list(folder)
    }

    fn node(&self, path: &Path) -> Option<Node> {
        self.0.node(path)
    }
}

#[test]
fn a_crash_is_not_counted_as_past_a_limit() {
    let files = MemoryFiles::default();
    files.write("/a/main.tf", "resource \"terraform_data\" \"a\" {\n  input = file(\"crash\")\n}\n");
    files.write("/b/main.tf", "resource \"terraform_data\" \"b\" {\n  count = 1000000\n}\n");
    let report = Checker::new(Arc::new(Crashing(files)), Settings::default()).check(&["/a".into(), "/b".into()]);
    assert_eq!(report.findings.len(), 2);
    assert!(
        report.findings[0].message.to_string().contains("crashed on it. The internal error was: on purpose"),
        "{}",
        report.findings[0].message
    );
    let unchecked: Vec<_> = report.unchecked.iter().map(|it| (it.root.to_str().unwrap(), it.reason)).collect();
    assert_eq!(unchecked, [("/a", UncheckedReason::Crash), ("/b", UncheckedReason::Limit)]);
}
