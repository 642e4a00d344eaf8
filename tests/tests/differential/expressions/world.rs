//! Our side: a scope over inputs.tf.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use foreplan_syntax::{Access, File, Name, parse};
use foreplan_value::{AtPlan, Dialect, Error, FileError, FileId, Scope, Site, Trail, Type, Value, evaluate};

use super::engine::{FILES, INPUTS};

static PARSED: LazyLock<File> = LazyLock::new(|| parse(INPUTS));

/// How the `known_` locals are passed to the evaluator.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Inputs {
    Constant,
    Opaque,
    /// Undetermined and without a type, as from a module that is not installed. This also applies to the unknown list.
    Unseen,
}

pub struct World {
    pub dialect: Dialect,
    pub inputs: Inputs,
}

impl Scope for World {
    fn resolve(&self, root: &Name, attributes: &[&Name], _: &[Access], _: Site) -> Result<(Value, usize), Error> {
        let name = attributes[0].as_str();
        let block = PARSED
            .body
            .blocks
            .iter()
            .find(|block| block.label(1).map_or(root == "local", |label| root != "local" && label == name));
        let attribute = block.unwrap().body.attribute(if root == "local" { name } else { "input" }).unwrap();
        let value = evaluate(&attribute.value, FileId(0), self, &[])?;
        Ok(match self.inputs {
            _ if root != "local" => (Value::unknown(value.ty()), 2),
            Inputs::Opaque if name.starts_with("known_") => (Value::opaque(value.ty(), AtPlan::Known), 1),
            Inputs::Unseen if name.starts_with("known_") || name == "list" => {
                (Value::opaque(Type::Dynamic, AtPlan::Unseen), 1)
            }
            _ => (value, 1),
        })
    }

    fn dialect(&self) -> Dialect {
        self.dialect
    }

    fn working_directory(&self) -> &Path {
        Path::new("/root")
    }

    fn read_file(&self, path: &Path, _: Site) -> (Result<Arc<[u8]>, FileError>, Trail) {
        let file = FILES.iter().find(|(name, _)| self.working_directory().join(name) == path);
        let is_folder = FILES.iter().any(|(name, _)| self.working_directory().join(name).starts_with(path));
        let absent = if is_folder { FileError::Unseen } else { FileError::Missing };
        (file.map(|(_, text)| text.as_bytes().into()).ok_or(absent), Trail::EMPTY)
    }

    fn list_files(&self, folder: &Path, _: usize) -> Option<Vec<String>> {
        let paths = FILES.iter().map(|(name, _)| self.working_directory().join(name));
        Some(paths.filter_map(|path| Some(path.strip_prefix(folder).ok()?.to_str()?.to_owned())).collect())
    }

    fn file_id(&self, _: &Path) -> FileId {
        FileId(1)
    }

    fn now(&self) -> i64 {
        1_800_000_000
    }
}
