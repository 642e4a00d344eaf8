//! `foreplan server`, driven over its standard streams.

#[cfg(target_os = "linux")]
mod add_providers;
mod agreement;
mod changes;
mod code_actions;
mod completion;
mod descriptions;
mod diagnostics;
mod disk;
mod environments;
mod formatting;
#[cfg(unix)]
mod freshness;
mod hints;
mod hover;
mod lifecycle;
mod log;
mod navigation;
mod outline;
mod provider_docs;
mod reading;
mod refactorings;
mod remote_state;
mod rename;
mod saved_plans;
mod settings;
mod stacks;
mod support;
mod sync;
mod templates;
mod terragrunt;
mod test_files;
mod typed_completion;
mod valid_completion;
mod variable_files;
#[cfg(windows)]
mod windows;
mod workload;
