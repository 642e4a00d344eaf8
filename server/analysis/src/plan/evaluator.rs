//! Evaluates the objects of a module instance on demand, each once.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use foreplan_syntax::{Access, Name};
use foreplan_value::{
    AtPlan, Change, Dialect, Error, Event, FileError, FileId, Marks, Memo, Scope, Site, Step, Trail, Type, Value,
};

use super::context::Context;
use super::failure::Setting;
use super::reuse::{Read, Recorder};
use super::waits::Upstreams;
use super::{CallPlan, Config, Instance, Notice, Phase, ResourcePlan};
use crate::{BuiltIn, FilePattern, Module, Omitted, Reader, Referent, Target, limits};

pub(super) struct Evaluator<'a> {
    pub context: &'a Context<'a>,
    pub instance: &'a Instance,
    /// The same instance in an earlier plan, whose objects are reused where they still hold.
    pub earlier: Option<&'a Instance>,
    pub reader: Reader<'a>,
    pub recorder: Recorder,
    pub upstreams: Upstreams,
    pub setting: RefCell<Setting>,
    pub provider_settings: RefCell<Vec<(crate::ProviderName, Arc<Config>)>>,
    /// A file, or where the module or the root lies: all of these differ from root to root.
    pub has_read_paths: Cell<bool>,
    running: RefCell<Vec<Target>>,
    /// The current expression is in no file, so nothing else would report a name in it that is not declared.
    is_question: bool,
}

pub(super) type Bindings = [(Name, Value)];

impl<'a> Evaluator<'a> {
    pub fn new(context: &'a Context<'a>, instance: &'a Instance, earlier: Option<&'a Instance>) -> Self {
        let (recorder, upstreams, setting, provider_settings, has_read_paths, running, is_question) =
            Default::default();
        Evaluator {
            context,
            instance,
            earlier,
            reader: context.store.reader(),
            recorder,
            upstreams,
            setting,
            provider_settings,
            has_read_paths,
            running,
            is_question,
        }
    }

    pub fn for_a_question(self) -> Self {
        Evaluator { is_question: true, ..self }
    }

    /// Terraform also evaluates the variables and locals that nothing reads.
    pub fn evaluate_the_unread(&self) {
        let module = self.module();
        let is_given = |name: &Name| match self.instance.node.address.is_empty() {
            true => self.context.root.is_given(name),
            false => self.instance.inputs.argument(name).is_some(),
        };
        let variables =
            module.variables.keys().enumerate().filter(|(_, name)| !self.context.is_validation && is_given(name));
        variables.for_each(|(index, _)| _ = self.variable(index));
        (0..module.locals.len()).for_each(|index| _ = self.local(index));
    }

    pub fn module(&self) -> &'a Module {
        &self.instance.node.module
    }

    /// Whether resources exist already, and the plan follows what changes them.
    pub fn is_update(&self) -> bool {
        self.context.phase != Phase::Create
    }

    /// Whether the plan stands for every ordinary change.
    pub fn supposes_changes(&self) -> bool {
        self.context.phase == Phase::Update
    }

    pub fn notice(&self, site: Site, message: String) {
        self.recorder.rule_out_reuse();
        let mut notices = self.instance.notices.lock();
        if !notices.iter().any(|notice| notice.site == site) {
            notices.push(Notice { site, message });
        }
    }

    /// None if the object needs itself, or lies at the end of too long a chain.
    fn once<T>(&self, target: Target, slot: &'a OnceLock<T>, compute: impl FnOnce() -> T) -> Option<&'a T> {
        if let Some(done) = slot.get() {
            return Some(done);
        }
        if self.running.borrow().contains(&target) {
            return None;
        }
        let depth = self.context.depth.get();
        if depth >= limits::REFERENCE_DEPTH {
            self.notice(
                self.site_of(target),
                format!("it ends a chain of more than {} references", limits::REFERENCE_DEPTH),
            );
            return None;
        }
        self.running.borrow_mut().push(target);
        self.context.depth.set(depth + 1);
        let result = self.in_setting(Setting::default(), || self.apart(compute));
        self.context.depth.set(depth);
        self.running.borrow_mut().pop();
        Some(slot.get_or_init(|| result))
    }

    fn site_of(&self, target: Target) -> Site {
        let module = self.module();
        match target {
            Target::Variable(index) => module.variables[index].block().site(),
            Target::Local(index) => module.locals[index].attribute().site(),
            Target::Resource(index) => module.resources[index].block().site(),
            Target::Call(index) => module.calls[index].block().site(),
        }
    }

    pub fn resource(&self, index: usize) -> Option<&'a ResourcePlan> {
        let plan = || self.reused_resource(index).unwrap_or_else(|| self.recorded(|| self.plan_resource(index).into()));
        self.once(Target::Resource(index), &self.instance.resources[index], plan).map(|(plan, _)| &**plan)
    }

    pub fn call(&self, index: usize) -> Option<&'a CallPlan> {
        self.once(Target::Call(index), &self.instance.calls[index], || self.plan_call(index))
    }

    fn variable(&self, index: usize) -> Option<&'a Value> {
        let value = || self.reused_variable(index).unwrap_or_else(|| self.variable_value(index));
        self.once(Target::Variable(index), &self.instance.variables[index], value)
    }

    fn local(&self, index: usize) -> Option<&'a Value> {
        let evaluate = || {
            let attribute = self.module().locals[index].attribute();
            let step = Step { site: attribute.site(), event: Event::Local { name: attribute.name.text.clone() } };
            let value = self.value_of(attribute.expr(), &[]).hop(&step);
            match self.supposes_changes() {
                true => value.with(&Trail::origin(Marks::SOURCE, step.site, step.event)),
                false => self.as_source(value, || step),
            }
        };
        let value = || self.reused_local(index).unwrap_or_else(|| self.recorded(evaluate));
        self.once(Target::Local(index), &self.instance.locals[index], value).map(|(value, _)| value)
    }

    pub fn value_of_target(&self, target: Target) -> Option<Value> {
        if self.context.is_validation
            && let Some(unknown) = self.before_the_plan(target)
        {
            return Some(unknown);
        }
        self.planned_value(target).cloned()
    }

    pub fn planned_value(&self, target: Target) -> Option<&'a Value> {
        match target {
            Target::Variable(index) => self.variable(index),
            Target::Local(index) => self.local(index),
            Target::Resource(index) => self.resource(index).map(|plan| self.resource_value(plan)),
            Target::Call(index) => self.call(index).map(|plan| &plan.value),
        }
    }

    pub fn provider(&self, index: usize) {
        let Some((name, declaration)) = self.module().providers.get_index(index) else { return };
        let shape = self.context.root.providers.named(self.module(), &name.local).and_then(|it| it.configuration());
        // OpenTofu can repeat a provider.
        let each = [(Name::new_static("each"), Value::opaque(Type::Dynamic, AtPlan::Known))];
        let config: Config = self.config_of(declaration, shape, &each);
        self.instance.providers[index].get_or_init(|| config);
    }
}

pub(crate) fn start_time() -> i64 {
    static START: OnceLock<i64> = OnceLock::new();
    *START.get_or_init(|| SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs() as i64))
}

impl Scope for Evaluator<'_> {
    fn resolve(
        &self,
        root: &Name,
        attributes: &[&Name],
        accesses: &[Access],
        _site: Site,
    ) -> Result<(Value, usize), Error> {
        let known_string = || self.made_from(Value::opaque(Type::String, AtPlan::Known), root == "path");
        let (referent, used) = Referent::of(root, attributes);
        if let Referent::BuiltIn(built_in) = referent {
            self.has_read_paths.update(|has_read| has_read || built_in == BuiltIn::Path);
            match (built_in, attributes.first().map(|name| name.as_str())) {
                (BuiltIn::Path, Some("module")) => return Ok((Value::string(self.instance.node.path.clone()), 1)),
                (BuiltIn::Path, Some("root")) => return Ok((Value::string("."), 1)),
                // Terragrunt runs the engine in a folder of its cache.
                (BuiltIn::Path, Some("cwd")) if self.context.root.unit.is_some() || !self.runs_in_place() => {
                    return Ok((known_string(), 1));
                }
                (BuiltIn::Path, Some("cwd")) => {
                    return Ok((Value::string(crate::source::with_slashes(self.context.root.folder())), 1));
                }
                (BuiltIn::Engine, Some("workspace" | "env")) => {
                    self.recorder.note(Read::Workspace(self.context.workspace.cloned()));
                    return Ok((self.context.workspace.cloned().map_or_else(known_string, Value::string), 1));
                }
                (BuiltIn::Engine, Some(_)) | (BuiltIn::Own, _) => {
                    return Ok((self.made_from(Value::unseen(), attributes), attributes.len()));
                }
                _ => {}
            }
        }
        let Some(target) = self.module().target_of(&referent) else {
            self.recorder.rule_out_reuse();
            if self.module().omitted() == Omitted::Anything {
                return Ok((self.generated_object(root, attributes), attributes.len()));
            }
            // A rule reports the name, and the rest of the expression may hold a finding of its own.
            if !self.is_question || !self.running.borrow().is_empty() || self.module().is_damaged() {
                return Ok((self.failed(Value::unseen()), attributes.len()));
            }
            let names = std::iter::once(&root).chain(attributes).take(1 + used.max(1));
            return Err(Error::new(format!(
                "{} is not declared",
                names.map(|name| name.as_str()).collect::<Vec<_>>().join(".")
            )));
        };
        if let Target::Resource(index) = target
            && let Some((field, value)) = self.narrowed_resource(index, &accesses[used..])
        {
            self.recorder.note(Read::Field(index, field));
            return Ok((value, used));
        }
        let value = self.value_of_target(target);
        match value {
            Some(_) => self.recorder.note(Read::Value(target)),
            None => self.recorder.rule_out_reuse(),
        }
        Ok((value.unwrap_or_else(|| self.failed(Value::unseen())), used))
    }

    fn dialect(&self) -> Dialect {
        self.context.root.dialect
    }

    fn working_directory(&self) -> &Path {
        self.has_read_paths.set(true);
        &self.context.root.tree.module.folder
    }

    /// A saved plan may come from another machine.
    fn runs_in_place(&self) -> bool {
        self.saved_plan().is_none()
    }

    fn read_file(&self, path: &Path, site: Site) -> (Result<Arc<[u8]>, FileError>, Trail) {
        self.recorder.note(Read::Files);
        let path: Arc<Path> = path_clean::clean(self.working_directory().join(path)).into();
        let mut trail = Trail::origin(Marks::FILE, site, Event::FileRead { path: path.clone() });
        if self.supposes_changes() {
            trail = trail.join(&Trail::origin(Marks::CHANGES, site, Event::Change(Change::File(path.clone()))));
        }
        if self
            .context
            .state
            .is_some_and(|state| state.edits_of(&FilePattern::Exact(path.to_path_buf()), site).is_some())
        {
            trail = trail.join(&Trail::origin(super::EDITED, site, Event::Change(Change::File(path.clone()))));
        }
        let root = self.context.root;
        let file = root.file_at(&self.reader, &path).filter(|file| root.may_read(&self.reader, file));
        (file.map_or(Err(FileError::Unseen), |file| self.reader.data_file(&file)), trail)
    }

    fn list_files(&self, folder: &Path, depth: usize) -> Option<Vec<String>> {
        self.recorder.note(Read::Files);
        let top = path_clean::clean(self.working_directory().join(folder));
        self.context.state.inspect(|state| state.lists(&self.reader.resolve(&top).unwrap_or_else(|| top.clone())));
        let root = self.context.root;
        // A folder that Terragrunt adds to is a blend of several.
        root.file_at(&self.reader, &top).filter(|found| *found == top)?;
        self.reader.files_under(top, depth, |folder| root.may_read(&self.reader, folder))
    }

    fn file_id(&self, path: &Path) -> FileId {
        self.context.store.id(&path_clean::clean(self.working_directory().join(path)))
    }

    fn now(&self) -> i64 {
        start_time()
    }

    fn fingerprints(&self) -> Option<&foreplan_value::Fingerprints> {
        self.prints()
    }

    fn files_fingerprint(&self, path: &Value, glob: Option<&Value>, site: Site) -> u64 {
        // A folder that can be listed is compared by its listing.
        let is_listed = glob.is_some_and(|glob| !glob.is_opaque() && !path.is_opaque());
        foreplan_value::fingerprint((!is_listed).then(|| self.edits_of_files(path, glob, site)))
    }

    fn mark_secrets(&self, site: Site, value: Value) -> Value {
        self.context.root.secrets.mark(site, value)
    }

    fn memo(&self) -> Option<&Memo> {
        Some(&self.context.store.shared.memo)
    }

    fn plan_steps(&self) -> Option<&Cell<usize>> {
        Some(&self.context.steps)
    }
}
