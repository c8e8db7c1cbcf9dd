//! The `semantic` level: joins `similar` clusters that an embedding model takes for paraphrases.

use indicatif::ProgressBar;

use super::{Clusters, Keying, RowId, Traffic};
use crate::config::matching::MatchSettings;
use crate::prompts::Level;
use crate::prompts::semantic::{Semantic, Step, Sweep};
use crate::units::count;

/// How the `similar` clusters merge at each threshold.
pub struct Paraphrases {
    pub sweep: Sweep,
    pub similar: Clusters,
    /// The first request of each `similar` cluster.
    pub representatives: Vec<RowId>,
}

impl Paraphrases {
    /// The cluster that a `similar` one joins at this step: itself, if it leads.
    fn leader(step: &Step, cluster: u32) -> u32 {
        step.leaders[cluster as usize].map_or(cluster, |link| link.leader)
    }

    /// The clusters of [`Traffic::answered`] at this step.
    pub fn clusters(&self, step: &Step) -> Clusters {
        Clusters::from_keys(
            self.similar.of.iter().map(|&cluster| Self::leader(step, cluster).into()),
        )
    }
}

impl Traffic {
    /// Finds the paraphrases, which [`Level::Semantic`] then merges. The traffic must have been
    /// read for that level, or the text to embed is missing.
    pub fn find_paraphrases(
        &mut self,
        semantic: &Semantic,
        settings: &MatchSettings,
        progress: &ProgressBar,
    ) -> anyhow::Result<()> {
        let keying = Keying { level: Level::Similar, ..self.keying };
        let similar = self.clusters(keying);
        let representatives: Vec<_> = self
            .answered
            .iter()
            .zip(similar.repeats())
            .filter(|(_, repeats)| !repeats)
            .map(|(&row, _)| row)
            .collect();
        let prompt = |&row: &RowId| {
            let whole = self
                .kept
                .wordings
                .get(self.wording(row))
                .filter(|text| super::texts::is_whole(text, Level::Semantic));
            (self.scope(row, keying), whole.unwrap_or(""))
        };
        let sweep = semantic.cluster(
            &representatives.iter().map(prompt).collect::<Vec<_>>(),
            settings,
            progress,
        )?;

        self.meanings = self.kept.rows.iter().map(|row| row.text_at(Level::Similar)).collect();
        for (&row, &cluster) in self.answered.iter().zip(&similar.of) {
            let leader =
                representatives[Paraphrases::leader(&sweep.steps[sweep.chosen], cluster) as usize];
            self.meanings[row as usize] = self.kept.rows[leader as usize].text_at(Level::Similar);
        }
        if sweep.embedded < sweep.candidates {
            self.input.warnings.push(format!(
                "only {} of {} distinct prompts were embedded, so semantic hits and savings are lower bounds; the overall repeat rate is estimated for all. Raise --embedding-limit to embed more",
                count(sweep.embedded as u64),
                count(sweep.candidates as u64)
            ));
        }
        self.paraphrases = Some(Paraphrases { sweep, similar, representatives });
        Ok(())
    }
}
