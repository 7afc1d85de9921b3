fn main() -> std::process::ExitCode {
    isadex::run_command_line()
}
