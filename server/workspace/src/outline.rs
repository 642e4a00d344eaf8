//! What the call graph needs to know about one folder. For most folders, that takes no parsing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{
    Module, ObjectName, Query, Reader, Settings, Unit, configuration_files, folder_of_source, installed_packages,
    is_json, is_override, local_callees, outline_of_unit, reads_tofu, slot_of,
};
use foreplan_syntax::grammar::stores_state;
use foreplan_syntax::{Skimmed, skim};
use foreplan_value::FileId;

#[derive(PartialEq)]
pub(crate) struct FolderOutline {
    pub calls: Calls,
    /// The folders in which `terraform init` has installed modules for it.
    pub packages: Vec<PathBuf>,
    /// The real path and the written one of the folder and of each of its files, where a link makes them differ.
    pub aliases: Vec<(PathBuf, PathBuf)>,
    pub unit: Option<UnitOutline>,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Calls {
    pub callees: Vec<PathBuf>,
    pub has_backend: bool,
    /// A `source` is an expression, so other inputs may make it call another module.
    pub has_computed_source: bool,
}

#[derive(PartialEq)]
pub(crate) struct UnitOutline {
    /// The modules and templates that are run through it, and so not by themselves.
    pub runs: Vec<PathBuf>,
    /// The folders of the Terragrunt files that it reads.
    pub includes_from: Vec<PathBuf>,
    /// All that is read to assemble it, sorted.
    pub reads: Vec<FileId>,
    pub members: Vec<PathBuf>,
    pub declares: Vec<String>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct OutlineFolder {
    pub folder: PathBuf,
    pub settings: Arc<Settings>,
}

impl Query for OutlineFolder {
    /// None if it is neither a module nor a unit.
    type Value = Option<Arc<FolderOutline>>;

    fn slot(&self) -> u64 {
        slot_of(&self.folder)
    }

    fn compute(&self, reader: &Reader, _: Option<&Self::Value>) -> Self::Value {
        let (folder, with_tofu) = (self.folder.as_path(), reads_tofu(&self.settings));
        let unit = outline_of_unit(reader, folder, &self.settings);
        let files = configuration_files(reader, folder, with_tofu);
        let calls = match unit.as_ref().and_then(|unit| unit.module.as_ref()) {
            Some(module) => Calls::of(module),
            None if files.is_empty() && unit.is_none() => return None,
            None => {
                Calls::skimmed(reader, folder, &files).unwrap_or_else(|| Calls::of(&reader.module(folder, with_tofu)))
            }
        };
        let listing = reader.listing(folder);
        let links = listing.iter().filter(|entry| entry.is_link).map(|entry| folder.join(&entry.name));
        let of_unit = unit.iter().flat_map(|unit| unit.files.iter().chain(&unit.added)).filter(|it| !it.is_generated());
        let names = links.chain([folder.into()]).chain(of_unit.map(|source| source.path.to_path_buf()));
        let aliases = names.map(|name| (reader.real_path(&name), name)).filter(|(real, name)| real != name).collect();
        let (packages, unit) = (
            installed_packages(reader, folder, &self.settings.installation),
            unit.map(|unit| UnitOutline::of(reader, &unit)),
        );
        Some(Arc::new(FolderOutline { calls, packages, aliases, unit }))
    }

    fn is_same(old: &Self::Value, new: &Self::Value) -> bool {
        old == new
    }
}

impl Calls {
    fn of(module: &Module) -> Calls {
        let mut sources = module.calls.values().filter_map(|call| call.attribute("source"));
        Calls {
            callees: local_callees(module).collect(),
            has_backend: module.requirements.has_backend,
            has_computed_source: sources.any(|source| source.value.as_str().is_none()),
        }
    }

    /// The same result as [`of`](Self::of), without parsing. None if the module must be parsed.
    fn skimmed(reader: &Reader, folder: &Path, files: &[PathBuf]) -> Option<Calls> {
        let (mut sources, mut has_backend) = (BTreeMap::new(), false);
        for file in files {
            let skimmed =
                reader.query(SkimFile(file.clone())).filter(|it| it.calls.is_empty() || !is_override(file))?;
            has_backend |= skimmed.settings_blocks.iter().any(|kind| stores_state(kind));
            skimmed.calls.iter().for_each(|(name, source)| _ = sources.entry(name.clone()).or_insert(source.clone()));
        }
        let callees = sources.values().flatten().filter_map(|source| folder_of_source(folder, source)).collect();
        Some(Calls { callees, has_backend, has_computed_source: false })
    }
}

#[derive(Clone, PartialEq)]
struct SkimFile(PathBuf);

impl Query for SkimFile {
    type Value = Option<Arc<Skimmed>>;

    fn slot(&self) -> u64 {
        slot_of(&self.0)
    }

    fn compute(&self, reader: &Reader, _: Option<&Self::Value>) -> Self::Value {
        if is_json(&self.0) { None } else { skim(&reader.source(&self.0).text).map(Arc::new) }
    }

    fn is_same(old: &Self::Value, new: &Self::Value) -> bool {
        old == new
    }
}

impl UnitOutline {
    /// `reader` has read all that the unit depends on.
    fn of(reader: &Reader, unit: &Unit) -> UnitOutline {
        let sources = unit.sources.iter().filter_map(|source| source.folder.as_ref().ok());
        let blocks = unit.added.iter().flat_map(|source| &source.tree.body.blocks);
        let spelled = |(name, _)| match name {
            ObjectName::Provider(provider) => provider.to_string(),
            other => other.to_string(),
        };
        UnitOutline {
            runs: sources.chain(&unit.borrows_from).filter(|folder| **folder != unit.folder).cloned().collect(),
            includes_from: unit.files.iter().filter_map(|file| file.path.parent()).map(Path::to_owned).collect(),
            reads: reader.dependencies().files().collect(),
            members: unit.members.clone(),
            declares: blocks.flat_map(ObjectName::declared_by).map(spelled).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use foreplan_analysis::{MemoryFiles, Store};

    use super::*;

    /// Says whether the files could be skimmed.
    fn assert_agreement(files: Arc<MemoryFiles>, folder: &Path) -> bool {
        let store = Store::new(files);
        let reader = store.reader();
        let (module, files) = (reader.module(folder, true), configuration_files(&reader, folder, true));
        let skimmed = Calls::skimmed(&reader, folder, &files).filter(|_| !module.is_damaged());
        skimmed.inspect(|skimmed| assert_eq!(*skimmed, Calls::of(&module), "{:?}", module.sources)).is_some()
    }

    #[test]
    fn skimming_finds_what_parsing_finds_or_returns_none() {
        for (text, can_be_skimmed) in [
            ("module \"a\" { source = \"./a\" }", true),
            ("\u{feff}module a {\r\n  source /* x */ = \"../a\" # y\r\n}\r\nmodule b {\r\n}", true),
            ("module \"a\" {\n  x = {\n    source = \"./no\"\n  }\n  y = [\n1]\n  source = \"./a\"\n}\n", true),
            ("module \"a\" {\n  x = <<E\nsource = \"./no\"\n}\nE\n  source = \"./a\"\n}\n", true),
            (
                "module \"b\" {\n source = \"./b\"\n}\nmodule \"a\" {\n source = \"./a\"\n}\nmodule \"b\" {\n source = \"./c\"\n}",
                true,
            ),
            ("resource \"module\" \"a\" {\n  source = \"./no\"\n  backend {\n  }\n}\n# module \"b\" {", true),
            ("terraform {\n  required_providers {\n    cloud = {}\n  }\n  backend = {}\n}", true),
            ("terraform {\n  required_providers {}\n  backend \"s3\" {}\n}", true),
            ("terraform {\n  cloud {\n  }\n}", true),
            ("module \"a\" {\n  source = \"./${local.a}\"\n}\nlocals {\n  a = 1\n}", false),
            ("module \"a\" {\n  source = true ? \"./a\" : \"./b\"\n}", false),
            ("module \"a\" {\n  source = (\n\"./a\")\n}", false),
            ("module \"a\" {\n  source = \".\\\\a\"\n}", false),
            ("module \"a\" {\n  source = \"./a\"\n", false),
        ] {
            let files = Arc::new(MemoryFiles::default());
            files.write("/w/main.tf", text);
            assert_eq!(assert_agreement(files, Path::new("/w")), can_be_skimmed, "{text}");
        }
    }

    #[test]
    fn skimming_agrees_with_parsing_on_every_case() {
        let (mut pending, mut skimmed) = (vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases")], 0);
        while let Some(folder) = pending.pop() {
            let files = Arc::new(MemoryFiles::default());
            for entry in std::fs::read_dir(&folder).unwrap().flatten() {
                match std::fs::read(entry.path()) {
                    Ok(content) => files.write(Path::new("/w").join(entry.file_name()), content),
                    Err(_) => pending.extend(entry.path().is_dir().then(|| entry.path())),
                }
            }
            skimmed += usize::from(assert_agreement(files, Path::new("/w")));
        }
        assert!(skimmed > 300, "{skimmed}");
    }
}
