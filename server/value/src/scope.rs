//! What an expression needs from the world around it.

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

use foreplan_syntax::grammar::Since;
use foreplan_syntax::{Access, Name};

use crate::{Error, FileId, Memo, Site, Trail, Value};

/// What an expression sees around it: the objects of its module, files, and the time.
pub trait Scope {
    /// The object that a reference starts at. `attributes` are the names that follow `root` up to the first index or
    /// splat. Also returns how many of them were used.
    ///
    /// `accesses` are all that follow `root`. The object may lack the parts that they do not read.
    fn resolve(
        &self,
        root: &Name,
        attributes: &[&Name],
        accesses: &[Access],
        site: Site,
    ) -> Result<(Value, usize), Error>;

    fn dialect(&self) -> Dialect;

    /// The folder that relative paths start from.
    fn working_directory(&self) -> &Path;

    /// Whether the engine has the files at the same absolute path.
    fn runs_in_place(&self) -> bool {
        true
    }

    /// The trail is for whatever is computed from the answer, also when the file cannot be read.
    fn read_file(&self, path: &Path, site: Site) -> (Result<Arc<[u8]>, FileError>, Trail);

    /// The regular files under a folder, down to `depth` levels, as relative paths with `/`. None if it cannot be read.
    fn list_files(&self, folder: &Path, depth: usize) -> Option<Vec<String>>;

    /// The id for steps inside a template file that was read.
    fn file_id(&self, path: &Path) -> FileId;

    /// Seconds since 1970, for `plantimestamp`.
    fn now(&self) -> i64;

    /// Whether a function that is not built in goes to [`call`](Self::call), instead of being an error.
    fn has_functions(&self) -> bool {
        false
    }

    fn call(&self, _name: &str, _arguments: &[Value], _site: Site) -> Result<Value, Error> {
        Ok(Value::unseen())
    }

    /// With these, each opaque result is given its fingerprint.
    fn fingerprints(&self) -> Option<&crate::Fingerprints> {
        None
    }

    /// Differs between two plans if a file that a path may name differs. Only a scope with fingerprints is asked.
    ///
    /// For `fileset`, `path` is the folder and `glob` the pattern.
    fn files_fingerprint(&self, _path: &Value, _glob: Option<&Value>, _site: Site) -> u64 {
        0
    }

    /// Marks the secret parts of an expression's value with [`Marks::SECRET`](crate::Marks::SECRET).
    fn mark_secrets(&self, _site: Site, value: Value) -> Value {
        value
    }

    fn memo(&self) -> Option<&Memo> {
        None
    }

    /// The steps that all expressions of the plan have taken, for [`PLAN_STEPS`](crate::limits::PLAN_STEPS).
    fn plan_steps(&self) -> Option<&Cell<usize>> {
        None
    }
}

/// Why `file()` and its like get no content.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileError {
    Missing,
    /// A fresh clone does not have its content, but the real plan does.
    Unprepared,
    /// It may exist, but is out of bounds, too large or unreadable.
    Unseen,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Engine {
    Terraform,
    OpenTofu,
}

/// An engine at version `1.minor`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Dialect {
    pub engine: Engine,
    pub minor: u32,
}

impl Dialect {
    pub const NEWEST_TERRAFORM: Dialect = Dialect { engine: Engine::Terraform, minor: 16 };
    pub const NEWEST_OPENTOFU: Dialect = Dialect { engine: Engine::OpenTofu, minor: 13 };

    /// Whether this engine and version has a part of the language.
    pub fn has(self, since: Since) -> bool {
        let first = if self.engine == Engine::Terraform { since.terraform } else { since.opentofu };
        first.is_some_and(|first| self.minor >= first)
    }

    /// Unknowns carry refinements, and `try` looks at its result and not at its references.
    pub fn refines(self) -> bool {
        self.minor >= 6
    }

    /// `false && unknown` and `true || unknown` are known.
    pub fn short_circuits(self) -> bool {
        self.minor >= if self.engine == Engine::Terraform { 12 } else { 10 }
    }
}
