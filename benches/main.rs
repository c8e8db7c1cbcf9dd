//! Times every command through the built binary, with its peer in the same run.
//!
//! `cargo bench -- [logs] [redis] [semantic] [large]`

mod measure;
mod redis;

use std::path::Path;

fn main() -> anyhow::Result<()> {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let has = |word: &str| words.iter().any(|given| given == word);
    let binary = Path::new(env!("CARGO_BIN_EXE_ttlscope"));
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    redis::run(binary, scratch.path(), has("large"))
}
