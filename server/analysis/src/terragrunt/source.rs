//! The module or the template that a `source` names.

use std::path::{Path, PathBuf};

use foreplan_syntax::{Attribute, Block, Expr, ExprKind, Name, TemplatePart};
use foreplan_value::Marks;

use super::scope::FileScope;
use crate::root::repository_of;
use crate::{At, Package, UnitSource, Unseen, static_path};

/// How many locals and conditions are looked through for what a source may be.
const MAX_DEPTH: usize = 6;

/// Where the environment chooses between sources, the one that is available is used.
pub(super) fn resolve(scope: FileScope, block: At<Block>, attribute: At<Attribute>) -> UnitSource {
    let base = base_folder(scope, block);
    let location = attribute.location_of(attribute.value.span);
    let named = |text: &Name| {
        let (package, folder) = look_up(scope, base, text);
        let copied = package.is_none().then(|| copied_folder(scope, base, text)).flatten();
        UnitSource { location: location.clone(), written: Some(text.clone()), package, folder, copied }
    };
    let value = scope.attribute(attribute);
    let known = value.as_str().map(named);
    let is_sure = !value.trail.has(Marks::ASSUMED);
    if let Some(known) = known.as_ref().filter(|known| known.folder.is_ok() || is_sure) {
        return known.clone();
    }
    let available = choices(scope, &attribute.value, MAX_DEPTH).iter().map(named).find(|it| it.folder.is_ok());
    let unseen = UnitSource {
        location: location.clone(),
        written: None,
        package: None,
        folder: Err(Unseen::NotInstalled),
        copied: None,
    };
    available.or(known.filter(|known| known.package.is_some())).unwrap_or(unseen)
}

/// The folder that a relative source starts from. With `update_source_with_cas`, Terragrunt resolves the source before
/// a stack copies the file, so that is the folder of the template.
fn base_folder<'a>(scope: FileScope<'a>, block: At<Block>) -> &'a Path {
    let own = &scope.config.own.source;
    let uses_cas = scope.value(block, "update_source_with_cas").is_some_and(|it| it.as_bool() == Some(true));
    own.path.parent().filter(|_| uses_cas && block.source.id == own.id).unwrap_or(scope.config.folder())
}

/// A backslash is a separator, because such a source works on Windows.
fn local_path(base: &Path, written: &str) -> PathBuf {
    path_clean::clean(base.join(written.replace('\\', "/")))
}

/// The folder that Terragrunt copies for a local source: the part before `//`, or else only the module.
fn copied_folder(scope: FileScope, base: &Path, source: &str) -> Option<PathBuf> {
    let path = source.strip_prefix("file://").unwrap_or(source).split('?').next()?;
    scope.config.run.find(&local_path(base, without_subfolder(path)))
}

/// The part of a path before `//`. A leading `//` starts the name of a Windows share, and does not count.
fn without_subfolder(path: &str) -> &str {
    path.match_indices("//").find(|(at, _)| *at > 0).map_or(path, |(at, _)| &path[..at])
}

fn choices(scope: FileScope, expr: &Expr, depth: usize) -> Vec<Name> {
    let within = |inner: &Expr| depth.checked_sub(1).map(|depth| choices(scope, inner, depth)).unwrap_or_default();
    let local = static_path(expr).filter(|path| path.len() == 2 && path[0] == "local");
    match &expr.without_parentheses().kind {
        ExprKind::Conditional(parts) => parts[1..].iter().flat_map(within).collect(),
        ExprKind::Template(parts) if let [TemplatePart::Interpolation(only)] = &**parts => within(only),
        _ if let Some(local) = local.and_then(|path| scope.local(&path[1])) => within(&local.value),
        _ => scope.part(expr).as_str().into_iter().cloned().collect(),
    }
}

fn look_up(scope: FileScope, base: &Path, source: &str) -> (Option<Package>, Result<PathBuf, Unseen>) {
    let run = scope.config.run;
    let (path, query) = source.split_once('?').unwrap_or((source, ""));
    let path = path.strip_prefix("file://").unwrap_or(path);
    let first = path.split('/').next().unwrap_or_default();
    if path.starts_with('.') || Path::new(path).is_absolute() || !first.contains(['.', ':']) {
        let path = local_path(base, path);
        // Modules are often kept in another repository, checked out beside this one.
        let is_elsewhere = || repository_of(run.reader, run.folder).is_some_and(|top| !path.starts_with(top));
        let absence = || match is_elsewhere() {
            true => Unseen::NotInstalled,
            false => run.reader.unprepared_folder(&path).map_or(Unseen::Missing, Unseen::Unprepared),
        };
        return (None, run.find(&path).ok_or_else(absence));
    }
    let (address, version) = match path.strip_prefix("tfr://") {
        Some(address) => {
            let version = query.split('&').find_map(|parameter| parameter.strip_prefix("version="));
            let default_host = run.settings.installation.terragrunt_registry.as_ref();
            match default_host.filter(|_| address.starts_with('/')) {
                Some(host) => (format!("{host}{address}"), version),
                None => (address.trim_start_matches('/').to_owned(), version),
            }
        }
        None => (in_terraform_syntax(source), None),
    };
    let (package, inside) = Package::named_by(&address, version);
    let folder = run.settings.module_cache.as_ref().and_then(|cache| cache.find(run.reader, &package, inside));
    (Some(package), folder.ok_or(Unseen::NotInstalled))
}

/// Rewrites the git addresses that only Terragrunt accepts, and returns any other address unchanged.
fn in_terraform_syntax(source: &str) -> String {
    let web_address = source.strip_prefix("https://").or_else(|| source.strip_prefix("http://"));
    let is_repository = |address: &&str| {
        let (package, _) = Package::named_by(address, None);
        let path = package.address.split('?').next().unwrap_or_default().trim_end_matches('/');
        matches!(path.split('/').collect::<Vec<_>>()[..], ["github.com" | "gitlab.com" | "bitbucket.org", _, _])
    };
    match web_address.filter(is_repository) {
        Some(address) => format!("git::{address}"),
        None if source.starts_with("ssh://") || source.starts_with("gitlab.com/") => format!("git::{source}"),
        None => source.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_start_of_a_share_is_not_a_subfolder() {
        assert_eq!(without_subfolder("../modules//app"), "../modules");
        assert_eq!(without_subfolder("//server/share/modules//app"), "//server/share/modules");
        assert_eq!(without_subfolder("//server/share/app"), "//server/share/app");
    }
}
