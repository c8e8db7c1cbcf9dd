//! A sentence-transformers model of the BERT family, run in this process.

mod encoder;
mod files;
mod linear;
mod weights;

use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use indicatif::ProgressBar;
use rayon::prelude::*;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_tensor::Matrix;
use serde::Deserialize;
use tokenizers::{EncodeOptions, Override, Tokenizer};

use self::encoder::Encoder;
use self::files::Files;

/// Prompts are joined into batches of about this many tokens, without padding. One batch runs on
/// each core. Sizes from 128 to 1024 are equally fast.
const BATCH_TOKENS: usize = 256;
/// No token is longer than this, so a text of more bytes per allowed token need not be read.
const LONGEST_TOKEN: usize = 64;

/// Succeeds, since this build has the model's code.
pub fn ensure_built_in() -> anyhow::Result<()> {
    Ok(())
}

pub struct Model {
    tokenizer: Tokenizer,
    unknown: Vec<u32>,
    most_tokens: usize,
    encoder: Encoder,
}

#[derive(Deserialize)]
struct SentenceConfig {
    max_seq_length: usize,
}

#[derive(Deserialize)]
struct Pooling {
    pooling_mode_mean_tokens: bool,
}

impl Model {
    /// Loads the model in the folder `name`, which starts at `folder`, or else the hub's of that name.
    pub fn load(name: &str, folder: &Path, download: &ProgressBar) -> anyhow::Result<Self> {
        Files::locate(name, folder, download)
            .and_then(|files| Self::read(&files))
            .with_context(|| format!("cannot load the embedding model {name}"))
    }

    fn read(files: &Files) -> anyhow::Result<Self> {
        let config: encoder::Config = files.json("config.json")?;
        config.check()?;
        let pooling: Pooling = files.json("1_Pooling/config.json")?;
        ensure!(
            pooling.pooling_mode_mean_tokens,
            "it does not use mean pooling; name a model that does"
        );
        let sentence: SentenceConfig = files.json("sentence_bert_config.json")?;
        let (vocabulary, weights) =
            (files.path("tokenizer.json")?, files.path("model.safetensors")?);
        let (tokenizer, encoder) =
            rayon::join(|| tokenizers::from_file(vocabulary), || Encoder::load(&config, &weights));
        let tokenizer = tokenizer.map_err(|error| anyhow!("tokenizer.json: {error}"))?;
        let unknown = ["<unk>", "[UNK]"].map(|token| tokenizer.token_to_id(token));
        Ok(Self {
            unknown: unknown.into_iter().flatten().collect(),
            most_tokens: sentence.max_seq_length.min(config.max_position_embeddings),
            tokenizer,
            encoder: encoder.context("model.safetensors")?,
        })
    }

    /// A vector of length 1 for each text, or `None` where the model cannot read all of it.
    pub fn embed(
        &self,
        texts: &[&str],
        progress: &ProgressBar,
    ) -> anyhow::Result<Vec<Option<Vec<f32>>>> {
        let tokens: Vec<_> = texts.par_iter().map(|text| self.tokenize(text)).collect();
        let mut batches: Vec<Vec<&[u32]>> = Vec::new();
        let mut room = 0;
        for ids in tokens.iter().flatten() {
            match batches.last_mut() {
                Some(batch) if ids.len() <= room => batch.push(ids),
                _ => {
                    batches.push(vec![ids]);
                    room = BATCH_TOKENS;
                }
            }
            room = room.saturating_sub(ids.len());
        }
        progress.set_length(tokens.iter().flatten().count() as u64);
        let vectors: Vec<_> = (batches.par_iter())
            .map(|batch| {
                let vectors = self.encoder.embed(batch);
                progress.inc(batch.len() as u64);
                vectors
            })
            .collect::<anyhow::Result<_>>()?;
        let mut vectors = vectors.into_iter().flatten();
        let next = |ids: &Option<_>| ids.as_ref().and_then(|_| vectors.next());
        Ok(tokens.iter().map(next).collect())
    }

    fn tokenize(&self, text: &str) -> Option<Vec<u32>> {
        if text.len() > self.most_tokens * LONGEST_TOKEN {
            return None;
        }
        let mut options = EncodeOptions::default();
        (options.padding, options.truncation) = (Override::Off, Override::Off);
        let encodings = self.tokenizer.encode(text, &options).wait().ok()?;
        let ids = encodings.first()?.ids();
        // Two tokens only mark the start and the end.
        let readable = (3..=self.most_tokens).contains(&ids.len())
            && !ids.iter().any(|id| self.unknown.contains(id));
        readable.then(|| ids.to_vec())
    }

    /// The cosine of each vector in `rows` with each in `columns`, row by row.
    pub(super) fn cosines(&self, rows: &[f32], columns: &[f32]) -> anyhow::Result<Vec<f32>> {
        let width = self.encoder.width();
        let (height, length) = (rows.len() / width, columns.len() / width);
        let mut cosines = vec![0.0; height * length];
        GemmExecutor::<f32>::new().gemm(
            &mut cosines,
            GemmInputA::Unpacked(Matrix::from_data([height, width], rows)),
            GemmInputB::Unpacked(Matrix::from_data([length, width], columns).transposed()),
            GemmOptions::default(),
        )?;
        Ok(cosines)
    }
}
