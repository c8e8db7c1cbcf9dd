//! What stands in for the model in a build without the `semantic` feature.

use std::path::Path;

use indicatif::ProgressBar;

const MISSING: &str = "`--match semantic` needs the embedding model, which this build leaves out; \
    in ttlscope's source folder, run `cargo install --path . --features semantic`";

/// Fails, and says how to get a build that has the model.
pub fn ensure_built_in() -> anyhow::Result<()> {
    anyhow::bail!(MISSING)
}

/// No value of this type can exist.
pub enum Model {}

impl Model {
    pub fn load(_: &str, _: &Path, _: &ProgressBar) -> anyhow::Result<Self> {
        anyhow::bail!(MISSING)
    }

    pub fn embed(&self, _: &[&str], _: &ProgressBar) -> anyhow::Result<Vec<Option<Vec<f32>>>> {
        match *self {}
    }

    pub(super) fn cosines(&self, _: &[f32], _: &[f32]) -> anyhow::Result<Vec<f32>> {
        match *self {}
    }
}
