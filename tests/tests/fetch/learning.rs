//! `foreplan schema add` with a provider that the test controls. Real providers are in `real_terraform`.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use foreplan_tests::project::{Project, Run};
use foreplan_tests::providers::{ProviderPackage, ProviderRegistry};

const REQUIREMENT: &str = "terraform {\n  required_providers {\n    thing = { source = \"acme/thing\" }\n  }\n}\n";
const PART: &str = "resource \"thing_part\" \"a\" {\n  name = \"one\"\n}\n";
const SPARE: &str = "resource \"thing_spare\" \"a\" {\n  name = \"one\"\n}\n";
const MISSPELT: &str = "resource \"thing_part\" \"b\" {\n  name = \"two\"\n  nots = \"x\"\n}\n";
const LOCK: &str = ".terraform.lock.hcl";

struct Setup {
    project: Project,
    registry: ProviderRegistry,
}

impl Setup {
    /// A root whose lock file has the fake provider with this behaviour.
    fn new(behaviour: &str) -> Setup {
        let project = Project::new(&[("versions.tf", REQUIREMENT), ("main.tf", PART)]).with_cache();
        let setup = Setup { project, registry: ProviderRegistry::plain() };
        setup.registry.configure(&setup.project);
        setup.project.write(LOCK, setup.publish("1.2.0", behaviour).lock_entry());
        setup
    }

    /// The provider also records its environment, its network namespace and the files in its home folder.
    fn publish(&self, version: &str, behaviour: &str) -> ProviderPackage {
        let (provider, home) = (std::env::var("CARGO_BIN_EXE_fake-provider").unwrap(), self.project.home());
        let record = format!("(export -p; readlink /proc/self/ns/net; ls -A \"$HOME\") > {:?}", home.join("seen"));
        let script = format!("#!/bin/sh\n{record}\nexec {provider:?} {behaviour} {:?}\n", home.join("calls"));
        let package = ProviderPackage::new("acme/thing", version, script);
        self.registry.publish(&package);
        package
    }

    #[track_caller]
    fn add(&self, arguments: &[&str]) -> String {
        let run = self.project.run(&[&["schema", "add"], arguments].concat());
        assert_eq!(run.status, 0, "{run:?}");
        run.stderr
    }

    /// The method and the process ID of each call since this was last asked.
    fn take_calls(&self) -> Vec<(String, String)> {
        let file = self.project.home().join("calls");
        let text = fs::read_to_string(&file).unwrap_or_default();
        fs::write(file, "").unwrap();
        text.lines().filter_map(|line| line.split_once(' ')).map(|(name, id)| (name.into(), id.into())).collect()
    }

    /// The severity of each finding about a misspelt argument.
    fn severities(&self) -> Vec<String> {
        self.project.write("misspelt.tf", MISSPELT);
        let findings = self.project.findings(&[]).into_iter().filter(|it| it["rule"] == "unknown-argument");
        findings.map(|it| it["severity"].as_str().unwrap().to_owned()).collect()
    }

    fn unchecked(&self) -> String {
        let report = self.project.run(&["check", "--output-format", "json"]).stdout;
        serde_json::from_str::<serde_json::Value>(&report).unwrap()["unchecked"].to_string()
    }
}

fn is_running(process: &str) -> bool {
    fs::read_to_string(Path::new("/proc").join(process).join("stat")).is_ok_and(|state| !state.contains(") Z "))
}

#[track_caller]
fn wait_until(mut condition: impl FnMut() -> bool) {
    assert!((0..3000).any(|_| condition() || {
        sleep(Duration::from_millis(20));
        false
    }));
}

#[test]
fn only_the_explicit_command_runs_a_provider() {
    let setup = Setup::new("works");
    assert!(setup.unchecked().contains("schema add"));
    assert_eq!(setup.project.run(&["fetch"]).status, 0);
    assert_eq!((setup.take_calls(), setup.registry.downloads()), (Vec::new(), 0));

    assert!(setup.add(&[]).contains("acme/thing 1.2.0: added the schema, and probed 1 type in use."));
    assert_eq!((setup.unchecked().as_str(), setup.severities()), ("[]", vec!["error".into()]));
    let calls = setup.take_calls();
    assert!(calls.iter().any(|(name, _)| name == "PlanResourceChange"));
    assert!(calls.iter().all(|(name, id)| !name.contains("Apply") && !is_running(id)), "{calls:?}");
}

#[test]
fn a_provider_gets_no_variable_no_file_and_no_network_of_the_user() {
    let setup = Setup::new("works");
    let mut command = setup.project.command(&["schema", "add"]);
    let run = Run::of(command.env("THING_TOKEN", "private").env("AWS_SECRET_ACCESS_KEY", "private"));
    assert_eq!(run.status, 0, "{run:?}");
    let seen = fs::read_to_string(setup.project.home().join("seen")).unwrap();
    let network = fs::read_link("/proc/self/ns/net").unwrap();
    assert!(seen.contains("net:[") && !seen.contains(network.to_str().unwrap()), "{seen}");
    assert!(!seen.contains("private") && !seen.contains(".terraformrc"), "{seen}");
}

#[test]
fn a_type_that_is_added_later_is_probed_on_the_next_run() {
    let setup = Setup::new("works");
    setup.add(&[]);
    assert_eq!((setup.registry.downloads(), setup.take_calls().is_empty()), (1, false));
    assert!(setup.add(&[]).contains("Already up to date: 1."));
    assert_eq!(setup.take_calls(), []);

    setup.project.write("spare.tf", SPARE);
    assert!(setup.unchecked().contains("only the schema of `thing_spare`"));
    assert!(setup.add(&[]).contains("probed 2 types in use"));
    assert_eq!((setup.unchecked().as_str(), setup.registry.downloads()), ("[]", 0));
}

#[test]
fn a_provider_that_misbehaves_still_gives_its_schema() {
    for (behaviour, limit, expected) in [
        ("crashes", "600", "what forces replacement in thing_part, because it refused, crashed or hung"),
        ("refuses-settings", "600", "because it refused dummy settings: the token is not valid."),
        ("hangs", "10", "did not probe thing_part, because it did not answer within the time limit"),
        ("spins", "10", "did not probe thing_part, because it did not answer within the time limit"),
    ] {
        let setup = Setup::new(behaviour);
        let output = setup.add(&["--time-limit", limit]);
        assert!(output.contains(expected), "{output}");
        assert!(setup.unchecked().contains("What forces replacement was not checked"));
        assert_eq!(setup.severities(), ["error"]);
        let calls = setup.take_calls();
        wait_until(|| !calls.iter().any(|(_, id)| is_running(id)));
    }
}

#[test]
fn a_program_that_is_no_provider_fails_without_stopping_the_others() {
    let setup = Setup::new("works");
    setup.registry.publish(&ProviderPackage::new("acme/broken", "1.0.0", "#!/bin/sh\necho 'no licence' >&2\n"));
    setup.project.write("other/main.tf", REQUIREMENT.replace("thing", "broken"));
    let run = setup.project.run(&["schema", "add"]);
    assert!(run.status == 1 && run.stderr.contains("Could not add acme/broken 1.0.0"), "{run:?}");
    assert!(run.stderr.contains("it printed \"no licence\"") && run.stderr.contains("Added 1 provider"), "{run:?}");
    assert!(setup.add(&["--provider", "acme/thing"]).ends_with("Already up to date: 1.\n"));
}

#[test]
fn a_tampered_download_is_not_run() {
    let setup = Setup::new("works");
    setup.publish("1.2.0", "crashes");
    let run = setup.project.run(&["schema", "add"]);
    assert!(run.status == 1 && run.stderr.contains("checksum"), "{run:?}");
    assert_eq!((setup.take_calls(), setup.severities()), (Vec::new(), Vec::new()));
}

#[test]
fn a_killed_run_leaves_the_schema_and_no_process() {
    let setup = Setup::new("spins");
    let mut command = setup.project.command(&["schema", "add"]);
    let mut running = command.stdin(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let calls = setup.project.home().join("calls");
    wait_until(|| fs::read_to_string(&calls).is_ok_and(|text| text.contains("PlanResourceChange")));
    running.kill().unwrap();
    running.wait().unwrap();
    let calls = setup.take_calls();
    wait_until(|| !calls.iter().any(|(_, id)| is_running(id)));
    assert_eq!(setup.severities(), ["error"]);

    setup.project.write(LOCK, setup.publish("1.2.0", "works").lock_entry());
    assert!(setup.add(&[]).contains("probed 1 type in use"));
}

#[test]
fn without_a_lock_file_only_the_newest_release_is_trusted() {
    let setup = Setup::new("works");
    setup.publish("2.0.0", "works");
    setup.add(&[]);
    fs::remove_file(setup.project.path(LOCK)).unwrap();
    // `init` may now install a later major version than the one that was added.
    assert!(setup.severities().is_empty() && setup.unchecked().contains("schema add"));
    assert!(setup.add(&[]).contains("acme/thing 2.0.0: added the schema"));
    assert_eq!((setup.severities(), setup.unchecked().as_str()), (vec!["warning".into()], "[]"));
}

#[test]
fn a_repository_can_share_its_schemas() {
    let setup = Setup::new("works");
    setup.project.write(".git/HEAD", "");
    setup.project.write("nested/main.tf", [REQUIREMENT, SPARE].concat());
    setup.project.write(&format!("nested/{LOCK}"), setup.project.read(LOCK));
    setup.add(&["nested"]);
    assert!(setup.add(&["nested", "--project"]).contains("Already up to date: 1."));
    fs::remove_dir_all(setup.project.cache()).unwrap();
    assert_eq!(setup.severities(), ["error"]);
    assert!(setup.add(&[]).contains(".foreplan/schemas"));
    assert_eq!((setup.unchecked().as_str(), setup.project.cache().join("schemas").exists()), ("[]", false));
}

#[test]
fn importing_a_schema_keeps_what_was_probed() {
    let setup = Setup::new("works");
    setup.add(&[]);
    let types = r#"{"thing_part": {"block": {"attributes": {"name": {"type": "string", "required": true}}}}}"#;
    let json = format!(
        r#"{{"format_version": "1.0", "provider_schemas": {{"acme/thing": {{"resource_schemas": {types}}}}}}}"#
    );
    setup.project.write("schemas.json", json);
    setup.add(&["schemas.json"]);
    assert_eq!(setup.unchecked(), "[]");
}
