//! The `semantic` level: paraphrases, found by an embedding model and checked by word rules.

mod estimate;
mod guards;
#[cfg(feature = "semantic")]
mod model;
#[cfg(not(feature = "semantic"))]
#[path = "no_model.rs"]
mod model;

use foldhash::HashMap;
use indicatif::ProgressBar;
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub use self::estimate::Estimate;
use self::guards::Traits;
pub use self::model::{Model, ensure_built_in};
use super::Similar;
use crate::config::matching::MatchSettings;

pub const DEFAULT_MODEL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
pub const DEFAULT_THRESHOLD: f32 = 0.87;
/// A few minutes of embedding on two cores.
pub const DEFAULT_LIMIT: usize = 20_000;
/// The thresholds that every sweep tries, beside the chosen one.
const THRESHOLDS: [f32; 8] = [0.7, 0.75, 0.8, 0.85, 0.9, 0.93, 0.95, 0.98];
/// For a vague prompt, the threshold rises by this share of its distance from 1.
const VAGUE_MARGIN: f32 = 0.25;
/// How many prompts are compared with all before them in one matrix product.
const BLOCK: usize = 128;

/// A loaded model, and how to use it.
pub struct Semantic {
    pub model: Model,
    pub model_name: String,
    pub threshold: f32,
    /// The most prompts that are embedded. Of more, a sample is.
    pub limit: usize,
}

/// How the prompts merge at each of several thresholds.
#[derive(Clone, Debug)]
pub struct Sweep {
    pub model: String,
    /// Prompts that share their scope with another, and so could merge.
    pub candidates: usize,
    /// Those that were looked at. If they are fewer than `candidates`, they are a sample.
    pub embedded: usize,
    /// Those of them that never merge: too long for the model, or with tokens that it lacks.
    pub unreadable: usize,
    /// By rising threshold.
    pub steps: Vec<Step>,
    /// The index in `steps` of the threshold that was asked for.
    pub chosen: usize,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub threshold: f32,
    /// For each prompt, the earlier one whose answer it would get. `None` if it leads a cluster,
    /// or was left out of the sample.
    pub leaders: Vec<Option<Link>>,
    /// After sampling: how many prompts would have merged, had all been embedded.
    pub estimate: Option<Estimate>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    pub leader: u32,
    /// The cosine of the two embeddings.
    pub similarity: f32,
}

/// A prompt that the model has read.
struct Member<'a> {
    index: u32,
    vector: &'a [f32],
    traits: &'a Traits,
}

impl Semantic {
    /// Clusters `prompts`, each a scope and a text as it was logged, in order of first appearance.
    /// Each joins the closest earlier leader of its scope that the guards allow, so clusters never
    /// grow in chains.
    pub fn cluster(
        &self,
        prompts: &[(u64, &str)],
        settings: &MatchSettings,
        progress: &ProgressBar,
    ) -> anyhow::Result<Sweep> {
        let mut sample = with_company(prompts);
        let candidates = sample.len();
        if candidates > self.limit {
            sample.sort_by_cached_key(|&index| {
                let (scope, text) = prompts[index as usize];
                xxh3_64_with_seed(text.as_bytes(), scope)
            });
            sample.truncate(self.limit);
        }
        sample.sort_unstable_by_key(|&index| (prompts[index as usize].0, index));

        let mut texts: Vec<_> = sample.iter().map(|&at| prompts[at as usize].1).collect();
        texts.sort_unstable();
        texts.dedup();
        let vectors = self.model.embed(&texts, progress)?;
        let similar = Similar::new(settings);
        let mut worker = similar.worker();
        let read: HashMap<_, _> = (texts.iter().zip(&vectors))
            .filter_map(|(&text, vector)| {
                Some((text, (vector.as_ref()?, Traits::of(text, &mut worker))))
            })
            .collect();

        let mut steps = self.empty_steps(prompts.len());
        let mut readable = 0;
        for scope in sample.chunk_by(|&a, &b| prompts[a as usize].0 == prompts[b as usize].0) {
            let member = |&index: &u32| {
                let (vector, traits) = read.get(prompts[index as usize].1)?;
                Some(Member { index, vector, traits })
            };
            let members: Vec<_> = scope.iter().filter_map(member).collect();
            readable += members.len();
            self.link(&members, &mut steps)?;
        }
        if sample.len() < candidates {
            for step in &mut steps {
                step.estimate = Some(Estimate::new(&step.leaders, sample.len(), candidates));
            }
        }
        Ok(Sweep {
            model: self.model_name.clone(),
            candidates,
            embedded: sample.len(),
            unreadable: sample.len() - readable,
            chosen: steps.partition_point(|step| step.threshold < self.threshold),
            steps,
        })
    }

    fn empty_steps(&self, prompts: usize) -> Vec<Step> {
        let mut thresholds = [&THRESHOLDS[..], &[self.threshold]].concat();
        thresholds.sort_by(f32::total_cmp);
        thresholds.dedup();
        let step = |threshold| Step { threshold, leaders: vec![None; prompts], estimate: None };
        thresholds.into_iter().map(step).collect()
    }

    /// Links the members of one scope, by an exact search among all earlier ones.
    fn link(&self, members: &[Member], steps: &mut [Step]) -> anyhow::Result<()> {
        let matrix: Vec<f32> = members.iter().flat_map(|m| m.vector).copied().collect();
        let width = matrix.len() / members.len().max(1);
        let lowest = steps[0].threshold;
        for start in (0..members.len()).step_by(BLOCK) {
            let end = members.len().min(start + BLOCK);
            let known = &matrix[..end * width];
            let cosines = self.model.cosines(&known[start * width..], known)?;
            for (at, row) in (start..).zip(cosines.chunks(end)) {
                let leads_anywhere = |other: &Member| {
                    steps.iter().any(|s| s.leaders[other.index as usize].is_none())
                };
                let mut near: Vec<_> = (row[..at].iter().copied().zip(members))
                    .filter(|&(similarity, other)| similarity >= lowest && leads_anywhere(other))
                    .collect();
                near.sort_by(|a, b| b.0.total_cmp(&a.0));
                for step in &mut *steps {
                    step.leaders[members[at].index as usize] = closest(&members[at], &near, step);
                }
            }
        }
        Ok(())
    }
}

/// The first leader in `near`, which is sorted by falling similarity, that `member` may join.
fn closest(member: &Member, near: &[(f32, &Member)], step: &Step) -> Option<Link> {
    let for_vague = step.threshold + VAGUE_MARGIN * (1.0 - step.threshold);
    near.iter()
        .take_while(|(similarity, _)| *similarity >= step.threshold)
        .filter(|(_, other)| step.leaders[other.index as usize].is_none())
        .filter(|(similarity, other)| {
            *similarity >= for_vague || !(member.traits.vague || other.traits.vague)
        })
        .find(|(_, other)| member.traits.agree(other.traits))
        .map(|&(similarity, other)| Link { leader: other.index, similarity: similarity.min(1.0) })
}

/// The indexes of the prompts that are not alone in their scope.
fn with_company(prompts: &[(u64, &str)]) -> Vec<u32> {
    let mut sizes = HashMap::<u64, usize>::default();
    for (scope, _) in prompts {
        *sizes.entry(*scope).or_default() += 1;
    }
    let indexed = prompts.iter().zip(0..);
    indexed.filter(|((scope, _), _)| sizes[scope] > 1).map(|(_, index)| index).collect()
}
