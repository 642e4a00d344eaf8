use std::path::PathBuf;
use std::time::{Duration, Instant};

use foreplan_tests::project::{Project, Run, binary};
use foreplan_toolbox::{Package, Sandbox};

use crate::{EXAMPLE_SINK, example};

const TIMEOUT: Duration = Duration::from_secs(90);

/// A tmux server of its own, which ends with the test.
struct Terminal {
    tmux: PathBuf,
    home: Project,
}

impl Terminal {
    fn command(&self) -> std::process::Command {
        let mut command = Sandbox::new(self.home.root()).unwrap().command(&self.tmux);
        command.env("LANG", "C.UTF-8").arg("-S").arg(self.home.path("socket"));
        command
    }

    fn type_keys(&self, keys: &[&str]) {
        assert_eq!(Run::of(self.command().arg("send-keys").args(keys)).status, 0);
    }

    fn wait(&self, what: &str, holds: impl Fn(&str) -> bool) {
        let started = Instant::now();
        loop {
            let screen = Run::of(self.command().args(["capture-pane", "-p"])).stdout;
            if holds(&screen) {
                return;
            }
            assert!(started.elapsed() < TIMEOUT, "timed out before {what}:\n{screen}");
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.command().arg("kill-server").output();
    }
}

#[test]
fn a_diagnostic_is_shown_hovered_fixed_and_cleared() {
    let install = |name, version| Package::new(name, version).with_dependencies().install().unwrap();
    let helix = install("helix", "25.07.1");
    let terminal = Terminal { tmux: install("tmux", "3.5a").binary("tmux").unwrap(), home: Project::new(&[]) };
    terminal.home.write(".config/helix/languages.toml", include_str!("../../../editors/helix/languages.toml"));
    std::os::unix::fs::symlink(binary(), terminal.home.path("foreplan")).unwrap();
    let project = example();
    project.write("empty.tofu", "broken = \n");
    project.write("empty.tfvars", "broken = \n");
    project.write("empty.tfdeploy.hcl", "broken = \n");

    let (file, line, column) = EXAMPLE_SINK;
    let path = format!("PATH={}:/usr/bin:/bin", terminal.home.root().display());
    let mut start = terminal.command();
    start.args(["new-session", "-d", "-x", "400", "-y", "50", "-c"]).arg(project.root());
    start.args(["env", &path]).arg(helix.prefix().join("bin/hx")).arg(format!("{file}:{line}:{column}"));
    assert_eq!(Run::of(&mut start).status, 0);

    terminal.wait("the diagnostic appeared", |screen| screen.contains("The first apply will fail"));
    terminal.type_keys(&["Space", "k"]);
    terminal.wait("the hover appeared", |screen| screen.contains("(known after apply)"));
    terminal.type_keys(&["Escape"]);
    terminal.wait("the hover closed", |screen| !screen.contains("(known after apply)"));
    terminal.type_keys(&["Space", "a"]);
    terminal.wait("the fixes were listed", |screen| screen.contains("to the calling module"));
    terminal.type_keys(&["Enter"]);
    terminal.wait("the fix cleared it", |screen| screen.contains("var.region_name") && !screen.contains('●'));
    terminal.type_keys(&[":wa", "Enter"]);
    // Helix moves a file aside while it saves, so the file is briefly missing.
    let is_saved = |name| std::fs::read_to_string(project.path(name)).is_ok_and(|text| text.contains("region_name"));
    terminal.wait("the fix was saved", |_| is_saved("main.tf") && is_saved(file));

    for name in ["empty.tofu", "empty.tfvars", "empty.tfdeploy.hcl"] {
        terminal.type_keys(&[&format!(":open {name}"), "Enter"]);
        terminal.wait("the server took the file", |screen| {
            screen.contains("broken") && screen.contains(name) && screen.contains('●')
        });
        std::fs::remove_file(project.path(name)).unwrap();
    }
    assert_eq!(project.run(&["check"]).status, 0);

    project.write("rendered/main.tf", "output \"a\" {\n  value = templatefile(\"a.tftpl\", {})\n}\n");
    project.write("rendered/a.tftpl", "${hostname}\n");
    terminal.type_keys(&[":open rendered/a.tftpl:1:3", "Enter"]);
    terminal.wait("the template's mistake appeared", |screen| screen.contains("uses `hostname`"));

    // Helix does not report what other programs write, so the server must watch for that.
    project.write("rendered/main.tf", "output \"a\" {\n  value = templatefile(\"a.tftpl\", { hostname = 1 })\n}\n");
    terminal.wait("the change on disk cleared it", |screen| !screen.contains("uses `hostname`"));

    project.write("unit/main.tf", "variable \"zone\" {\n  description = \"Where it runs.\"\n}\n");
    project.write("unit/terragrunt.hcl", "inputs = {\n  zone = local.absent\n}\n");
    terminal.type_keys(&[":open unit/terragrunt.hcl:2:4", "Enter"]);
    terminal.wait("the unit's mistake appeared", |screen| screen.contains("local.absent") && screen.contains('●'));
    terminal.type_keys(&["Space", "k"]);
    terminal.wait("the input's variable was shown", |screen| screen.contains("Where it runs."));

    project.write("staged/envs/dev.tfvars", "size = 1\n");
    project.write("staged/envs/prod.tfvars", "size = 3\n");
    project.write("staged/main.tf", "variable \"size\" {}\noutput \"a\" {\n  value = [1, 2][var.size]\n}\n");
    terminal.type_keys(&["Escape"]);
    terminal.wait("the hover closed", |screen| !screen.contains("Where it runs."));
    terminal.type_keys(&[":open staged/main.tf:3:23", "Enter"]);
    terminal.wait("prod's mistake appeared", |screen| screen.contains("var.size") && screen.contains('●'));
    terminal.type_keys(&[":lsp-workspace-command foreplan.selectEnvironment \"prod\"", "Enter"]);
    terminal.wait("the environment was selected", |screen| screen.contains("The active environment is `prod`"));
    terminal.type_keys(&["Space", "k"]);
    terminal.wait("the hover marked it", |screen| screen.contains("(active)"));

    project.write(
        "fitted/main.tf",
        "resource \"aws_subnet\" \"private\" {}\nresource \"aws_instance\" \"web\" {\nami=\"a\"\nsubnet_id = \n}\n",
    );
    terminal.type_keys(&["Escape"]);
    terminal.wait("the hover closed", |screen| !screen.contains("(active)"));
    terminal.type_keys(&[":open fitted/main.tf:4:1", "Enter"]);
    terminal.wait("the missing value was marked", |screen| screen.contains("subnet_id") && screen.contains('●'));
    terminal.type_keys(&["A", "C-x"]);
    terminal.wait("the fitting reference was offered", |screen| screen.contains("aws_subnet.private.id"));
    terminal.type_keys(&["Tab", "Enter"]);
    terminal.wait("it was taken", |screen| screen.contains("= aws_subnet.private.id") && !screen.contains("abspath"));
    terminal.type_keys(&["Escape"]);
    terminal.wait("typing ended", |screen| screen.contains("NOR"));
    terminal.type_keys(&[":format", "Enter"]);
    terminal.wait("the file was formatted", |screen| screen.contains("ami       = \"a\""));

    crate::write_root_with_provider(&project);
    terminal.type_keys(&[":open added/main.tf:1:1", "Enter"]);
    terminal.wait("the provider was reported", |screen| screen.contains("`acme/thing` were not checked"));
    terminal.type_keys(&["Space", "a"]);
    terminal.wait("its action was listed", |screen| screen.contains("Add the provider"));
    terminal.type_keys(&["Enter"]);
    terminal
        .wait("its schema showed the mistake", |screen| screen.contains("●   3") && !screen.contains("not checked"));

    project.write("typed/main.tf", "variable \"a\" {\n  type = tupl\n}\n");
    terminal.type_keys(&[":open typed/main.tf:2:1", "Enter"]);
    terminal.wait("the wrong type was marked", |screen| screen.contains("= tupl") && screen.contains('●'));
    terminal.type_keys(&["A", "C-x"]);
    terminal.wait("the constructor was offered", |screen| screen.contains("tuple"));
    terminal.type_keys(&["Tab", "Enter"]);
    terminal.wait("signature help opened", |screen| screen.contains("= tuple([])") && screen.contains("[type, ...]"));
}
