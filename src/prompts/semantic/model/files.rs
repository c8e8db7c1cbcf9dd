//! Where a model's files come from: a folder, or the Hugging Face hub through its usual cache.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use hf_hub::api::sync::{ApiBuilder, ApiRepo};
use serde::de::DeserializeOwned;

pub enum Files {
    Folder(PathBuf),
    Hub(Box<ApiRepo>),
}

impl Files {
    pub fn locate(name: &str, start: &Path) -> anyhow::Result<Self> {
        let folder = start.join(name);
        if folder.is_dir() {
            return Ok(Self::Folder(folder));
        }
        let is_part = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && (part.chars()).all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        ensure!(
            (name.split_once('/')).is_some_and(|(owner, model)| is_part(owner) && is_part(model)),
            "there is no such folder, and a model on the hub is named OWNER/MODEL"
        );
        let mut api = ApiBuilder::from_env().with_progress(std::io::stderr().is_terminal());
        if let Some(cache) = std::env::var_os("HF_HUB_CACHE") {
            api = api.with_cache_dir(cache.into());
        }
        Ok(Self::Hub(Box::new(api.build()?.model(name.to_owned()))))
    }

    /// The file's path, once it is on this machine.
    pub fn path(&self, file: &str) -> anyhow::Result<PathBuf> {
        match self {
            Self::Folder(folder) => {
                let path = folder.join(file);
                ensure!(
                    path.is_file(),
                    "the folder has no {file}; copy the whole sentence-transformers model into it"
                );
                Ok(path)
            }
            Self::Hub(repository) => repository.get(file).with_context(|| {
                format!(
                    "cannot download {file} (without a network, give `--embedding-model` a folder)"
                )
            }),
        }
    }

    pub fn json<T: DeserializeOwned>(&self, file: &str) -> anyhow::Result<T> {
        let text = crate::config::read_text(&self.path(file)?)?;
        serde_json::from_str(&text).with_context(|| file.to_owned())
    }
}
