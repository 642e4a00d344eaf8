//! The `foreplan` command. Cargo builds a binary for tests only if it is in their own package.

fn main() -> std::process::ExitCode {
    foreplan::main()
}
