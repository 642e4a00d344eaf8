//! Network namespaces that hold only a loopback interface. They need Linux, `unshare` and `ip`.

use std::process::{self, Command};
use std::{env, fs, io};

/// Holds the identity of the namespace made here, so that a stray copy of the variable proves nothing.
const MARKER: &str = "FOREPLAN_NAMESPACE";

/// Whether this process runs in a namespace made by this crate.
pub fn in_namespace() -> bool {
    let own = fs::read_link("/proc/self/ns/net");
    own.is_ok_and(|own| env::var_os(MARKER).is_some_and(|marker| marker == own.as_os_str()))
}

/// The same program, arguments, folder and added variables, in a new namespace. Arguments may still be appended,
/// and the child's id is the program's own.
///
/// A `Command` does not expose its standard streams or whether its environment was cleared, so set those on the result.
pub fn isolate(command: &Command) -> Command {
    // `ip` is in a folder that ordinary users often lack on PATH.
    let script = format!(
        r#"PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && export {MARKER}="$(readlink /proc/self/ns/net)" && exec "$@""#
    );
    let mut wrapped = Command::new("unshare");
    wrapped.arg("--net").args((!is_root()).then_some("--map-root-user"));
    wrapped.args(["sh", "-c", &script, "sh"]).arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => wrapped.env(name, value),
            None => wrapped.env_remove(name),
        };
    }
    if let Some(folder) = command.get_current_dir() {
        wrapped.current_dir(folder);
    }
    wrapped
}

/// Starts this process again in a new namespace, with the same arguments, and returns `Ok` only in there.
/// Whatever precedes the call runs twice, so it suits `main` and not a `#[test]`.
pub fn enter_namespace() -> io::Result<()> {
    if in_namespace() {
        return Ok(());
    }
    let mut again = isolate(Command::new(env::current_exe()?).args(env::args_os().skip(1)));
    let error = replace_process(&mut again);
    Err(io::Error::new(error.kind(), format!("cannot run `unshare` to cut off the network: {error}")))
}

#[cfg(unix)]
fn replace_process(command: &mut Command) -> io::Error {
    std::os::unix::process::CommandExt::exec(command)
}

#[cfg(not(unix))]
fn replace_process(_: &mut Command) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, "network namespaces need Linux")
}

fn is_root() -> bool {
    let status = fs::read_to_string(format!("/proc/{}/status", process::id())).unwrap_or_default();
    let ids = status.lines().find_map(|line| line.strip_prefix("Uid:"));
    ids.and_then(|ids| ids.split_whitespace().nth(1)) == Some("0")
}
