//! Whether two merged prompts got the same answer.

use foldhash::HashMap;

use crate::answers::Answers;
use crate::traffic::{Paraphrases, RowId, Traffic};
use crate::units::ratio;

/// What is usual is learnt from this many pairs of answers to one question.
const BASELINE_PAIRS: usize = 5_000;
/// So that the most asked questions do not fill them all.
const BASELINE_PAIRS_EACH: usize = 3;
/// Answers with no facts in common to contradict still disagree if they share under this fraction
/// of the words that answers to one question usually do.
const USUAL_OVERLAP_PART: f64 = 0.5;
/// The usual overlap, where no question was answered twice.
const ASSUMED_OVERLAP: f64 = 0.4;

/// Compares the logged answers of `similar` clusters.
pub struct Judge<'a> {
    pub traffic: &'a Traffic,
    answers: &'a Answers<'a>,
    /// The requests of each cluster whose answers are at hand, in time order.
    answered: HashMap<u32, Vec<RowId>>,
    least_overlap: f64,
    pub usual_disagreement: Option<f64>,
}

impl<'a> Judge<'a> {
    pub fn new(traffic: &'a Traffic, paraphrases: &Paraphrases, answers: &'a Answers<'a>) -> Self {
        let (mut answered, mut successive) = (HashMap::<_, Vec<_>>::default(), Vec::new());
        let clustered = traffic.answered.iter().zip(&paraphrases.similar.of);
        for (&row, &cluster) in clustered.filter(|(row, _)| traffic.answer(**row).is_some()) {
            let rows = answered.entry(cluster).or_default();
            if rows.len() <= BASELINE_PAIRS_EACH && successive.len() < BASELINE_PAIRS {
                successive.extend(rows.last().map(|&last| [last, row]));
            }
            rows.push(row);
        }
        let mut overlaps: Vec<_> = successive.iter().map(|&rows| answers.overlap(rows)).collect();
        overlaps.sort_by(f64::total_cmp);
        let usual_overlap = overlaps.get(overlaps.len() / 2).copied().unwrap_or(ASSUMED_OVERLAP);
        let mut judge = Self {
            traffic,
            answers,
            answered,
            least_overlap: USUAL_OVERLAP_PART * usual_overlap,
            usual_disagreement: None,
        };
        judge.usual_disagreement = ratio(
            successive.iter().filter(|&&rows| judge.disagree(rows)).count() as f64,
            successive.len() as f64,
        );
        judge
    }

    /// An answer of the leader and the follower's first, as close in time as they come.
    pub fn closest(&self, leader: u32, follower: u32) -> Option<[RowId; 2]> {
        let time = |row: RowId| self.traffic.call(row).time_ms();
        let (theirs, first) = (self.answered.get(&leader)?, self.answered.get(&follower)?[0]);
        let earlier = theirs.partition_point(|&row| time(row) <= time(first));
        Some([theirs[earlier.saturating_sub(1)], first])
    }

    pub fn disagree(&self, rows: [RowId; 2]) -> bool {
        let [a, b] = rows.map(|row| self.answers.facts(row));
        a.zip(b).is_some_and(|(a, b)| a.differ(&b))
            || self.answers.overlap(rows) < self.least_overlap
    }
}
