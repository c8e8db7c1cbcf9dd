//! BERT's forward pass, with mean pooling. A batch is the tokens of its prompts end to end, so no
//! time goes into padding.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, ensure};
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::Matrix;
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquare, SumSquareSub};
use safetensors::SafeTensors;
use serde::Deserialize;

use super::linear::Linear;
use super::weights::{Weights, floats};

/// The part of `config.json` that shapes the network.
#[derive(Clone, Deserialize)]
pub struct Config {
    model_type: String,
    #[serde(default)]
    hidden_act: String,
    #[serde(default)]
    hidden_size: usize,
    #[serde(default)]
    intermediate_size: usize,
    #[serde(default)]
    num_attention_heads: usize,
    #[serde(default)]
    num_hidden_layers: usize,
    #[serde(default)]
    pub max_position_embeddings: usize,
    #[serde(default)]
    type_vocab_size: usize,
    #[serde(default)]
    vocab_size: usize,
    #[serde(default)]
    layer_norm_eps: f32,
}

impl Config {
    pub fn check(&self) -> anyhow::Result<()> {
        ensure!(
            self.model_type == "bert" && self.hidden_act == "gelu",
            "it is of the type {}; name a BERT model, such as one of the MiniLM family",
            self.model_type
        );
        ensure!(
            self.hidden_size.min(self.intermediate_size).min(self.type_vocab_size) > 0
                && self.hidden_size.is_multiple_of(self.num_attention_heads),
            "the sizes in config.json describe no network"
        );
        Ok(())
    }
}

pub struct Encoder {
    config: Config,
    /// The whole file, and where the vectors of the vocabulary lie in it: most of its size.
    file: Vec<u8>,
    vocabulary: Range<usize>,
    /// The vector of each position, with that of the first segment added.
    positions: Vec<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

struct Layer {
    /// Queries, keys and values side by side.
    attend: Linear,
    mix: Linear,
    mix_norm: Norm,
    widen: Linear,
    narrow: Linear,
    narrow_norm: Norm,
}

struct Norm {
    scale: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl Encoder {
    pub fn load(config: &Config, path: &Path) -> anyhow::Result<Self> {
        let file = std::fs::read(path)?;
        let weights = Weights(SafeTensors::deserialize(&file)?);
        let (width, wide) = (config.hidden_size, config.intermediate_size);
        let norm = |name: &str| -> anyhow::Result<Norm> {
            Ok(Norm {
                scale: weights.floats(&format!("{name}.LayerNorm.weight"), &[width])?,
                bias: weights.floats(&format!("{name}.LayerNorm.bias"), &[width])?,
                epsilon: config.layer_norm_eps,
            })
        };
        let layer = |number| -> anyhow::Result<Layer> {
            let name = |part: &str| format!("encoder.layer.{number}.{part}");
            let linear = |names: &[String], shape| Linear::load(&weights, names, shape);
            let heads = ["query", "key", "value"].map(|p| name(&format!("attention.self.{p}")));
            Ok(Layer {
                attend: linear(&heads, [width, width])?,
                mix: linear(&[name("attention.output.dense")], [width, width])?,
                mix_norm: norm(&name("attention.output"))?,
                widen: linear(&[name("intermediate.dense")], [wide, width])?,
                narrow: linear(&[name("output.dense")], [width, wide])?,
                narrow_norm: norm(&name("output"))?,
            })
        };
        let table = |name, rows| {
            weights.bytes(&format!("embeddings.{name}_embeddings.weight"), &[rows, width])
        };
        let mut positions: Vec<_> =
            floats(table("position", config.max_position_embeddings)?).collect();
        let segment: Vec<_> = floats(table("token_type", config.type_vocab_size)?).collect();
        (positions.chunks_mut(width)).for_each(|position| add(position, &segment));
        let vocabulary = table("word", config.vocab_size)?;
        let start = vocabulary.as_ptr().addr() - file.as_ptr().addr();
        Ok(Self {
            config: config.clone(),
            vocabulary: start..start + vocabulary.len(),
            positions,
            norm: norm("embeddings")?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_, _>>()?,
            file,
        })
    }

    pub fn width(&self) -> usize {
        self.config.hidden_size
    }

    /// A vector of length 1 for each sequence of token ids.
    pub fn embed(&self, batch: &[&[u32]]) -> anyhow::Result<Vec<Vec<f32>>> {
        let width = self.width();
        let (mut state, mut spans) = (Vec::new(), Vec::new());
        for ids in batch {
            let start = state.len();
            for &id in *ids {
                let mut vectors = self.file[self.vocabulary.clone()].chunks(4 * width);
                let vector = vectors.nth(id as usize);
                state.extend(floats(vector.context("the tokenizer is not this model's")?));
            }
            add(&mut state[start..], &self.positions);
            spans.push(start..state.len());
        }
        self.norm.apply(&mut state);
        for layer in &self.layers {
            let projected = layer.attend.apply(&state)?;
            let mut attended = vec![0.0; state.len()];
            for span in &spans {
                let own = &projected[3 * span.start..3 * span.end];
                self.attend(own, &mut attended[span.clone()])?;
            }
            add(&mut state, &layer.mix.apply(&attended)?);
            layer.mix_norm.apply(&mut state);
            let mut wide = layer.widen.apply(&state)?;
            Gelu {}.map_mut(&mut wide);
            add(&mut state, &layer.narrow.apply(&wide)?);
            layer.narrow_norm.apply(&mut state);
        }
        let pool = |span: Range<usize>| {
            let mut sum = vec![0.0; width];
            state[span].chunks(width).for_each(|row| add(&mut sum, row));
            let length = SumSquare::new(&sum).dispatch().sqrt().max(f32::EPSILON);
            sum.iter().map(|value| value / length).collect()
        };
        Ok(spans.into_iter().map(pool).collect())
    }

    /// Attention within one prompt, whose rows hold queries, keys and values side by side.
    fn attend(&self, projected: &[f32], out: &mut [f32]) -> anyhow::Result<()> {
        let width = self.width();
        let (tokens, size) = (out.len() / width, width / self.config.num_attention_heads);
        let (mut scores, mut mixed) = (vec![0.0; tokens * tokens], vec![0.0; tokens * size]);
        let reals = GemmExecutor::<f32>::new();
        for head in (0..width).step_by(size) {
            let part = |index: usize| {
                let start = &projected[index * width + head..];
                Matrix::from_slice_with_strides([tokens, size], start, [3 * width, 1])
            };
            let scaled =
                GemmOptions { alpha: (size as f32).sqrt().recip(), ..GemmOptions::default() };
            let (queries, keys) = (GemmInputA::Unpacked(part(0)?), part(1)?.transposed());
            reals.gemm(&mut scores, queries, GemmInputB::Unpacked(keys), scaled)?;
            for row in scores.chunks_mut(tokens) {
                Softmax::new_mut(row).dispatch();
            }
            let shares = GemmInputA::Unpacked(Matrix::from_data([tokens, tokens], &scores[..]));
            let values = GemmInputB::Unpacked(part(2)?);
            reals.gemm(&mut mixed, shares, values, GemmOptions::default())?;
            for (row, values) in out.chunks_mut(width).zip(mixed.chunks(size)) {
                row[head..head + size].copy_from_slice(values);
            }
        }
        Ok(())
    }
}

impl Norm {
    fn apply(&self, rows: &mut [f32]) {
        for row in rows.chunks_mut(self.scale.len()) {
            let mean = Sum::new(row).dispatch() / row.len() as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / row.len() as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.scale),
                element_bias: Some(&self.bias),
                ..NormalizeOptions::default()
            };
            Normalize::new_mut(row, options).dispatch();
        }
    }
}

fn add(sum: &mut [f32], values: &[f32]) {
    for (sum, value) in sum.iter_mut().zip(values) {
        *sum += value;
    }
}
