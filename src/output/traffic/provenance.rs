//! The note under every report on logs.

use std::collections::BTreeSet;

use super::key;
use crate::logs::{Input, SourceFile};
use crate::output::Document;
use crate::traffic::{Keying, Sampling};
use crate::units::{count, counted, percent, time};

const FORMATS_NAMED: usize = 3;
const MODELS_NAMED: usize = 5;

/// Says what was read, and what of it the figures leave out.
pub fn provenance(
    document: &mut Document,
    input: &Input,
    keying: Keying,
    sampling: Option<Sampling>,
) {
    let sentences = [
        Some(source(input)),
        Some(format!("Keyed by {}.", key(keying))),
        left_out(input),
        lossy(input),
        unpriced(input),
        sampling.map(sample),
    ];
    document.note(sentences.into_iter().flatten().collect::<Vec<_>>().join(" "));
}

fn source(input: &Input) -> String {
    let files = match &input.files[..] {
        [only] => only.path.clone(),
        files => counted(files.len() as u64, "file"),
    };
    let formats: BTreeSet<_> = input.files.iter().map(format_and_fields).collect();
    let formats = Vec::from_iter(formats.into_iter().take(FORMATS_NAMED)).join("; ");
    let period = (input.first_time.zip(input.last_time))
        .map_or_else(String::new, |(first, last)| format!(", {} to {}", time(first), time(last)));
    format!("Read {} from {files} ({formats}){period}.", counted(input.requests, "request"))
}

/// "plain: prompt, time = timestamp".
fn format_and_fields(file: &SourceFile) -> String {
    let mut fields = Vec::new();
    for (role, path) in &file.fields {
        fields.push(if **role == **path { path.to_string() } else { format!("{role} = {path}") });
    }
    if fields.is_empty() {
        file.format.to_string()
    } else {
        format!("{}: {}", file.format, fields.join(", "))
    }
}

fn left_out(input: &Input) -> Option<String> {
    let causes = [
        (input.errors, "failed"),
        (input.redacted, "redacted"),
        (input.skipped, "unreadable"),
        (input.duplicates, "logged twice"),
    ];
    let causes = causes.into_iter().filter(|(number, _)| *number > 0);
    let causes: Vec<_> = causes.map(|(number, why)| format!("{} {why}", count(number))).collect();
    (!causes.is_empty()).then(|| format!("Left out: {}.", causes.join(", ")))
}

fn lossy(input: &Input) -> Option<String> {
    let requests = counted(input.lossy, "request");
    (input.lossy > 0).then(|| {
        format!("{requests} had text or an image cut by the logger, and may seem to repeat.")
    })
}

fn unpriced(input: &Input) -> Option<String> {
    let models: Vec<_> = input.unpriced_models.iter().take(MODELS_NAMED).cloned().collect();
    (!models.is_empty())
        .then(|| format!("Money figures leave out calls without a price: {}.", models.join(", ")))
}

pub(super) fn sample(Sampling { rate, margin }: Sampling) -> String {
    format!(
        "Estimated from the hottest clusters and {} of the others: the overall rate is within \
         {:.2} points, 19 times in 20.",
        percent(rate),
        margin * 100.0
    )
}
