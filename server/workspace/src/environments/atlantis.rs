//! Reads the projects of `atlantis.yaml`, which say how Atlantis runs each root.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{Assignment, Query, Reader, decode, decode_yaml, repository_of, slot_of};
use foreplan_value::Value;

use super::{Environment, Origin, arguments};

const FILE_NAMES: [&str; 2] = ["atlantis.yaml", "atlantis.yml"];
const DEFAULT_WORKSPACE: &str = "default";

/// The projects of a root, or else the `inferred` environments. A workflow can also be defined on the Atlantis server,
/// so a project whose variable files are not visible takes those of the inferred environment of its name.
pub(super) fn environments(reader: &Reader, root: &Path, inferred: Vec<Environment>) -> Vec<Environment> {
    let top = repository_of(reader, root);
    let folders = root.ancestors().take_while(|folder| top.is_none_or(|top| folder.starts_with(top)));
    let mut files =
        folders.flat_map(|it| FILE_NAMES.into_iter().filter(|name| reader.has(it, name)).map(|name| it.join(name)));
    let Some(file) = files.next() else { return inferred };
    let projects = reader.query(ReadProjects(file.clone()));
    let mut all: Vec<Environment> = projects.get(root).cloned().unwrap_or_default();
    for project in &mut all {
        let workspace = project.workspace.as_deref().unwrap_or(DEFAULT_WORKSPACE);
        // Atlantis passes this file by itself.
        let automatic = Assignment::File(Path::new("env").join(format!("{workspace}.tfvars")));
        let mut assignments: Vec<Assignment> = project.assignments.iter().cloned().chain([automatic]).collect();
        let base = file.parent().unwrap_or(root);
        assignments.retain(|it| it.file().is_none_or(|path| path_clean::clean(root.join(path)).starts_with(base)));
        let is_real = |it: &Assignment| {
            it.file().is_none_or(|path| !path.starts_with("env") || reader.resolve(&root.join(path)).is_some())
        };
        assignments.retain(is_real);
        project.assignments = arguments::in_root(reader, root, &assignments);
        if project.assignments.is_empty() {
            let same = inferred
                .iter()
                .find(|it| it.is_called(workspace) || project.name.as_deref().is_some_and(|name| it.is_called(name)));
            project.assignments = same.map(|it| it.assignments.clone()).unwrap_or_default();
        }
    }
    let says_something =
        |it: &Environment| it.workspace.is_some() || !it.assignments.is_empty() || !it.process_variables.is_empty();
    if all.iter().any(says_something) { all } else { inferred }
}

/// The projects of one file, by the folder of their root. The paths of their variable files are as written.
#[derive(Clone, PartialEq)]
struct ReadProjects(PathBuf);

impl Query for ReadProjects {
    type Value = Arc<BTreeMap<PathBuf, Vec<Environment>>>;

    fn slot(&self) -> u64 {
        slot_of(&self.0)
    }

    fn compute(&self, reader: &Reader, _: Option<&Self::Value>) -> Self::Value {
        let mut projects: BTreeMap<PathBuf, Vec<Environment>> = BTreeMap::new();
        let bytes = reader.bytes(&self.0).unwrap_or_default();
        let Some(document) = decode_yaml(decode(&bytes).trim_start_matches('\u{feff}')) else { return projects.into() };
        for project in items(document.get("projects")) {
            let folder = self.0.with_file_name(text(&project, "dir").unwrap_or_else(|| ".".into()));
            projects.entry(path_clean::clean(folder)).or_default().push(self.environment(&document, &project));
        }
        projects.into()
    }

    fn is_same(old: &Self::Value, new: &Self::Value) -> bool {
        old == new
    }
}

impl ReadProjects {
    fn environment(&self, document: &Value, project: &Value) -> Environment {
        let (name, workspace) = (text(project, "name"), text(project, "workspace"));
        let expanded = |text: &str| {
            let known =
                [("WORKSPACE", workspace.as_deref().or(Some(DEFAULT_WORKSPACE))), ("PROJECT_NAME", name.as_deref())];
            let known = known.into_iter().filter_map(|(variable, value)| Some((variable, value?)));
            known.fold(text.to_owned(), |text, (variable, value)| {
                text.replace(&format!("${{{variable}}}"), value).replace(&format!("${variable}"), value)
            })
        };
        let mut environment = Environment { origin: Origin::Atlantis(self.0.clone()), ..Environment::default() };
        let workflow = text(project, "workflow");
        let path = ["workflows", workflow.as_deref().unwrap_or("default"), "plan", "steps"];
        for step in items(path.into_iter().try_fold(document.clone(), |holder, key| holder.get(key))) {
            let extra = items(step.get("plan").and_then(|plan| plan.get("extra_args")));
            let extra = extra.iter().filter_map(|word| Some(word.as_str()?.to_string()));
            let command = text(&step, "run").or_else(|| text(&step.get("run")?, "command"));
            // Atlantis joins the arguments, and runs them in a shell.
            let line = extra.chain(command).collect::<Vec<_>>().join(" ");
            environment.assignments.extend(arguments::variable_arguments(&expanded(&line)));
            let variable = step.get("env").and_then(|it| text(&it, "name").zip(text(&it, "value")));
            environment.process_variables.extend(variable);
        }
        let name = name.clone().or(workspace.clone()).or(workflow).unwrap_or_else(|| DEFAULT_WORKSPACE.into());
        Environment { name: Some(name), workspace, ..environment }
    }
}

fn items(list: Option<Value>) -> Vec<Value> {
    list.as_ref().and_then(Value::items).unwrap_or_default().to_vec()
}

fn text(holder: &Value, key: &str) -> Option<String> {
    Some(holder.get(key)?.as_str()?.to_string())
}
