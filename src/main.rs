use std::process::ExitCode;

fn main() -> ExitCode {
    ttlscope::cli::run()
}
