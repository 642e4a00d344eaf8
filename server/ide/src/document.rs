//! One file, and the modules and roots around it.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{
    At, FileKind, Location, Module, ModuleNode, Plan, Root, Source, default_working_folders, local_folder,
    relative_path,
};
use foreplan_rules::{Checker, EnvironmentPlan, Proof};
use foreplan_syntax::Span;

use foreplan_analysis::Unit;

use crate::PageStore;
use crate::test_files::is_test_file;
use crate::variable_files::modules_given;

/// One open file in its module. Each editor feature is a method of this type.
pub struct Document<'a> {
    pub(crate) checker: &'a Checker,
    /// The module folders of the workspace, sorted.
    pub(crate) folders: &'a [PathBuf],
    pub source: Arc<Source>,
    pub(crate) module: Arc<Module>,
    pub(crate) root: OnceCell<Arc<Root>>,
    pub(crate) plans: OnceCell<Vec<Vec<EnvironmentPlan>>>,
    /// For a Terragrunt file, the units that read it. `module` is then the module of the first unit that has one.
    pub(crate) units: Vec<Arc<Unit>>,
    /// For a variable file, the root modules that are known to be given it. `module` is then one of them.
    pub(crate) given_to: Vec<Arc<Module>>,
    pub(crate) pages: Option<&'a dyn PageStore>,
    pub(crate) saved_plan: Option<&'a crate::LoadedPlan>,
}

impl<'a> Document<'a> {
    /// Opens a file. None unless it has a Terraform file name or Terragrunt reads it.
    pub fn new(checker: &'a Checker, folders: &'a [PathBuf], path: &Path) -> Option<Self> {
        let own = path.parent()?;
        // Variable files are often kept in a folder of their own, below the root that they are for.
        let is_module = |folder: &&Path| *folder == own || folders.iter().any(|known| known == folder);
        let above = || own.ancestors().filter(is_module).map(|it| checker.module(it)).find(|it| !it.sources.is_empty());
        let mut units = if FileKind::of(path).may_be_terragrunt() { checker.units(folders) } else { Vec::new() };
        units.retain(|unit| unit.reads(path));
        let given_to =
            if FileKind::of(path) == FileKind::Variables { modules_given(checker, path) } else { Vec::new() };
        let module = match FileKind::of(path) {
            FileKind::Variables => given_to.first().cloned().or_else(above).unwrap_or_else(|| checker.module(own)),
            FileKind::Configuration => checker.module(own),
            _ if is_test_file(path) => {
                let mut usual = default_working_folders(path).map(|folder| checker.module(folder));
                usual.find(|it| !it.sources.is_empty()).or_else(above).unwrap_or_else(|| checker.module(own))
            }
            _ if units.is_empty() => return None,
            _ => units.iter().find_map(|unit| unit.module.clone()).unwrap_or_else(|| checker.module(own)),
        };
        let source = checker.store().reader().source(path);
        Some(Self { units, given_to, ..Self::of_source(checker, folders, source, module) })
    }

    /// Like [`new`](Self::new), also for stack and query files. The names in those are not a module's, so the result is
    /// only for features that need nothing but the syntax: formatting, the outline, folding and selection.
    pub fn for_syntax(checker: &'a Checker, folders: &'a [PathBuf], path: &Path) -> Option<Self> {
        if !FileKind::of(path).is_auxiliary() && FileKind::of(path) != FileKind::Variables {
            return Self::new(checker, folders, path);
        }
        Some(Self::of_source(checker, folders, checker.store().reader().source(path), checker.module(path.parent()?)))
    }

    pub(crate) fn of_source(
        checker: &'a Checker,
        folders: &'a [PathBuf],
        source: Arc<Source>,
        module: Arc<Module>,
    ) -> Self {
        let (root, plans, units, given_to) = Default::default();
        Self { checker, folders, source, module, root, plans, units, given_to, pages: None, saved_plan: None }
    }

    /// Lets hover and completion show the downloaded documentation of providers.
    pub fn with_pages(self, pages: &'a dyn PageStore) -> Self {
        Self { pages: Some(pages), ..self }
    }

    /// Makes this the only plan that the document shows.
    pub(crate) fn with_plan(self, plan: EnvironmentPlan) -> Self {
        Self { root: plan.plan.root.clone().into(), plans: vec![vec![plan]].into(), ..self }
    }

    /// Returns the same file in the context of another module, because a test may run any module.
    pub(crate) fn in_module(&self, module: Arc<Module>) -> Document<'a> {
        Self { pages: self.pages, ..Self::of_source(self.checker, self.folders, self.source.clone(), module) }
    }

    /// Creates a [`Proof`] that checks edits against all the folders of the workspace.
    pub(crate) fn proof(&self) -> Proof<'a> {
        Proof::new(self.checker, self.folders.to_vec())
    }

    pub(crate) fn is_link(&self, file: &Path) -> bool {
        let (Some(folder), Some(name)) = (file.parent(), file.file_name()) else { return false };
        self.checker.store().reader().listing(folder).iter().any(|entry| entry.is_link && name == entry.name.as_str())
    }

    pub(crate) fn is_test(&self) -> bool {
        is_test_file(&self.source.path)
    }

    pub(crate) fn is_configuration(&self) -> bool {
        FileKind::of(&self.source.path) == FileKind::Configuration
    }

    pub(crate) fn is_terragrunt(&self) -> bool {
        !self.units.is_empty()
    }

    pub(crate) fn is_variables(&self) -> bool {
        FileKind::of(&self.source.path) == FileKind::Variables
    }

    pub(crate) fn at<'n, T>(&'n self, node: &'n T) -> At<'n, T> {
        At { source: &self.source, node }
    }

    /// For each root that reads an open file, its create plans as they were last checked. The active environment is
    /// first.
    pub(crate) fn plans_by_root(&self) -> &[Vec<EnvironmentPlan>] {
        self.plans.get_or_init(|| self.checker.open_plans_by_root())
    }

    /// The plan of the active environment of each root that reads an open file.
    pub(crate) fn plans(&self) -> impl Iterator<Item = &Plan> {
        self.plans_by_root().iter().filter_map(|plans| Some(&*plans.first()?.plan))
    }

    /// Returns a root that currently uses this module. Provider versions and installed modules depend on the root.
    pub(crate) fn root(&self) -> &Arc<Root> {
        self.root.get_or_init(|| {
            let user = self.plans().find(|plan| node_of(&plan.root, &self.module).is_some());
            let user = self.units.first().map(|unit| &*unit.folder).or(user.map(|plan| plan.root.folder()));
            let user = user.map(|folder| self.checker.root(folder));
            user.filter(|root| node_of(root, &self.module).is_some())
                .unwrap_or_else(|| self.checker.root(&self.module.folder))
        })
    }

    /// Returns the module that a call refers to, if it is available.
    pub(crate) fn callee(&self, caller: &Module, name: &str) -> Option<Arc<Module>> {
        let (index, _, call) = caller.calls.get_full(name)?;
        let in_tree = || Some(node_of(self.root(), caller)?.children.get(index)?.as_ref().ok()?.module.clone());
        let local = || Some(self.checker.module(&local_folder(caller, call)?)).filter(|it| !it.sources.is_empty());
        // Only a root knows what is installed, and what a variable in a `source` holds.
        if call.attribute("source")?.value.as_str().is_some() {
            local().or_else(in_tree)
        } else {
            in_tree().or_else(local)
        }
    }

    /// Formats a location, such as `../main.tf:3`.
    pub(crate) fn place(&self, location: &Location) -> String {
        format!("{}:{}", relative_path(&self.module.folder, location.path()), location.start().line)
    }
}

fn node_of<'r>(root: &'r Root, module: &Module) -> Option<&'r ModuleNode> {
    root.tree.all().into_iter().find(|node| node.module.folder == module.folder)
}

/// Whether an offset is in a span. A cursor just after a word counts as on it.
pub fn touches(span: Span, offset: u32) -> bool {
    span.start <= offset && offset <= span.end
}

pub fn unquoted(source: &Source, span: Span) -> Span {
    let text = source.slice(span);
    let is_quoted = text.len() >= 2 && text.starts_with('"') && text.ends_with('"');
    if is_quoted { Span { start: span.start + 1, end: span.end - 1 } } else { span }
}

/// Whether a text can be put between quotes without escaping.
pub fn needs_no_escapes(text: &str) -> bool {
    !text.contains(|it: char| it.is_control() || matches!(it, '"' | '\\' | '{'))
}

/// Whether the letters of `query` appear in `name` in order, ignoring case.
pub fn fuzzy_match(query: &str, name: &str) -> bool {
    let mut letters = name.chars();
    query.chars().all(|wanted| letters.any(|letter| letter.eq_ignore_ascii_case(&wanted)))
}
