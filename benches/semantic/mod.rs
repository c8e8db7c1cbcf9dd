//! Prompts a second at the `semantic` level, beside ONNX Runtime on the same model.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, ensure};

use crate::measure;

/// The hub has this model's weights for both.
const MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
const PEER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/semantic/onnx_peer.py");
const PEER_WEIGHTS: [(&str, &str); 2] =
    [("32-bit", "onnx/model.onnx"), ("8-bit", "onnx/model_quantized.onnx")];
const PROMPTS: usize = 2000;
const WORDS: &str = "order card parcel refund account price store size colour gift discount \
    address invoice warranty kettle printer late broken missing new cheap the my for with after";

pub fn run(binary: &Path, scratch: &Path) -> anyhow::Result<()> {
    let prompts = prompts();
    let seconds = |count: usize| -> anyhow::Result<f64> {
        let record = |prompt| serde_json::json!({ "timestamp": 1_800_000_000, "prompt": prompt });
        let lines = prompts[..count].iter().map(|p| format!("{}\n", record(p)));
        let log = scratch.join("semantic.jsonl");
        std::fs::write(&log, lines.collect::<String>())?;
        let mut command = Command::new(binary);
        command.arg("repeats").arg(log);
        command.args(["--match", "semantic", "--embedding-model", MODEL]);
        Ok(measure::median(3, &mut command)?.seconds)
    };
    // The peer is timed with its model loaded, so a run on two prompts is taken off ours.
    let loading = seconds(2)?;
    let ours = PROMPTS as f64 / (seconds(PROMPTS)? - loading);
    println!("\nEmbedding {PROMPTS} prompts with {MODEL}");
    println!("{ours:8.0} a second  ttlscope, with search and report");

    let file = scratch.join("prompts.txt");
    std::fs::write(&file, prompts.join("\n"))?;
    for (name, weights) in PEER_WEIGHTS {
        let mut peer = Command::new("python3");
        let output = peer.arg(PEER).arg(&file).arg(weights).output();
        let output = output.context("cannot run python3")?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{PEER} failed: {stderr}");
        let rate: f64 = String::from_utf8(output.stdout)?.trim().parse()?;
        let ratio = ours / rate;
        println!("{rate:8.0} a second  ONNX Runtime, {name} (ours is {ratio:.1} times that)");
    }
    Ok(())
}

/// Questions of 7 to 18 words, all different.
fn prompts() -> Vec<String> {
    let words: Vec<_> = WORDS.split_whitespace().collect();
    let mut random = fastrand::Rng::with_seed(1);
    let prompt = |_| {
        let picks = (0..random.usize(5..17)).map(|_| words[random.usize(..words.len())]);
        format!("What about {}?", picks.collect::<Vec<_>>().join(" "))
    };
    (0..PROMPTS).map(prompt).collect()
}
