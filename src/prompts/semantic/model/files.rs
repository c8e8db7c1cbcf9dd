//! Where a model's files come from: a folder, or the Hugging Face hub through its usual cache.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::{HFClientSync, HFRepositorySync, RepoTypeModel};
use indicatif::ProgressBar;
use serde::de::DeserializeOwned;

const WITHOUT_NETWORK: &str = "(without a network, give `--embedding-model` a folder)";

pub enum Files {
    Folder(PathBuf),
    Hub(HFRepositorySync<RepoTypeModel>, ProgressBar),
}

impl Files {
    pub fn locate(name: &str, start: &Path, progress: &ProgressBar) -> anyhow::Result<Self> {
        let folder = start.join(name);
        if folder.is_dir() {
            return Ok(Self::Folder(folder));
        }
        let is_part = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && (part.chars()).all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let (owner, model) = (name.split_once('/'))
            .filter(|(owner, model)| is_part(owner) && is_part(model))
            .context("there is no such folder, and a model on the hub is named OWNER/MODEL")?;
        Ok(Self::Hub(HFClientSync::new()?.model(owner, model), progress.clone()))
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
            Self::Hub(repository, progress) => {
                let request = || repository.download_file().filename(file);
                // The cache comes first, so that a run needs no network and today's figures match yesterday's.
                (request().local_files_only(true).send())
                    .or_else(|_| request().progress(Download(progress.clone())).send())
                    .with_context(|| format!("cannot download {file} {WITHOUT_NETWORK}"))
            }
        }
    }

    pub fn json<T: DeserializeOwned>(&self, file: &str) -> anyhow::Result<T> {
        let text = crate::config::read_text(&self.path(file)?)?;
        serde_json::from_str(&text).with_context(|| file.to_owned())
    }
}

struct Download(ProgressBar);

impl ProgressHandler for Download {
    fn on_progress(&self, event: &ProgressEvent) {
        let (done, total) = match event {
            ProgressEvent::Download(DownloadEvent::Progress { files }) if !files.is_empty() => {
                (files[0].bytes_completed, files[0].total_bytes)
            }
            ProgressEvent::Download(DownloadEvent::AggregateProgress {
                bytes_completed,
                total_bytes,
                ..
            }) => (*bytes_completed, *total_bytes),
            _ => return,
        };
        self.0.set_length(total);
        self.0.set_position(done);
    }
}
