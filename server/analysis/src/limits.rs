//! Limits on the work for one configuration. A part that exceeds a limit becomes opaque.

/// The stack that a thread needs to evaluate the deepest configuration within these limits.
pub const STACK_SIZE: usize = 512 << 20;

/// Locals, resources and modules that each need the next.
pub const REFERENCE_DEPTH: usize = 500;

pub const MODULE_DEPTH: usize = 32;

/// Module calls under one root, not counting instances.
pub const MODULE_CALLS: usize = 10_000;

/// Instances of one block.
pub const INSTANCES: usize = 2_000;

/// Instances of all blocks in one plan, nested blocks included.
pub const PLAN_INSTANCES: usize = 300_000;

/// Files that one `fileset` looks at.
pub const LISTED_FILES: usize = 20_000;

/// Folders in a repository that is searched for the root module that writes a state.
pub const SEARCHED_FOLDERS: usize = 50_000;
