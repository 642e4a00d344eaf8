fn main() -> std::process::ExitCode {
    foreplan::main()
}
