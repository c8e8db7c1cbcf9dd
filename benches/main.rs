//! Times every command through the built binary, with its peer in the same run.
//!
//! `cargo bench -- [logs] [formats] [redis] [semantic] [large]`. With no part named, all of them
//! run; `semantic` needs `--features semantic`.

mod logs;
mod measure;
mod redis;
mod semantic;

use std::path::Path;

fn main() -> anyhow::Result<()> {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let large = words.iter().any(|word| word == "large");
    let wants =
        |part: &str| words.len() == usize::from(large) || words.iter().any(|word| word == part);
    let binary = Path::new(env!("CARGO_BIN_EXE_ttlscope"));
    let scratch = || tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"));
    if wants("logs") {
        logs::run(binary, scratch()?.path(), large)?;
    }
    if wants("formats") {
        logs::variety(binary, scratch()?.path())?;
    }
    if wants("redis") {
        redis::run(binary, scratch()?.path(), large)?;
    }
    if cfg!(feature = "semantic") && wants("semantic") {
        semantic::run(binary, scratch()?.path())?;
    }
    Ok(())
}
