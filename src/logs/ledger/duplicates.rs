//! Finds calls that were logged twice: by overlapping exports, or by two instrumentations. A user
//! who asks twice is a repeat, and must never be taken for one of these.

use std::collections::BTreeMap;

use foldhash::HashMap;
use rayon::slice::ParallelSliceMut;

use crate::logs::Call;
use crate::logs::findings::{Entries, Facts, Key};

/// How far apart two exports of one call may put its start, one of them having dropped fractions.
const CLOCK_SLACK_MS: i64 = 1000;
/// How many earlier files a record is compared with.
const FILES_COMPARED: usize = 8;

/// Marks every record of a call but the best, and returns how many it marked.
pub fn leave_out(entries: &mut Entries) -> u64 {
    let before = entries.totals.requests;
    let mut ids = std::mem::take(&mut entries.ids);
    merge(entries, &mut ids, have_one_start);
    let mut fingerprints = std::mem::take(&mut entries.fingerprints);
    for call in copies_in_overlaps(&mut fingerprints, &entries.calls) {
        entries.leave_out(call);
    }
    merge_nested_spans(entries);
    let mut responses = std::mem::take(&mut entries.responses);
    merge(entries, &mut responses, are_one_answer);
    entries.responses = responses;
    before.abs_diff(entries.totals.requests)
}

/// The runs of keys that share a hash.
pub fn groups(keys: &mut [Key]) -> impl Iterator<Item = &mut [Key]> {
    keys.par_sort_unstable();
    keys.chunk_by_mut(|a, b| a.0 == b.0).filter(|group| group.len() > 1)
}

fn merge(entries: &mut Entries, keys: &mut [Key], are_one: fn(&Entries, u32, u32) -> bool) {
    for group in groups(keys) {
        group.sort_by_key(|&(_, call)| entries.calls[call as usize].time_ms());
        let mut kept: Option<u32> = None;
        for &mut (_, call) in group {
            if entries.calls[call as usize].duplicate {
                continue;
            }
            let same = kept.filter(|&kept| are_one(entries, kept, call));
            kept = Some(same.map_or(call, |earlier| keep_fuller(entries, earlier, call)));
        }
    }
}

/// Leaves out the record that tells less, or else the second, and returns the other.
fn keep_fuller(entries: &mut Entries, first: u32, second: u32) -> u32 {
    let detail = |call: u32| {
        let (facts, call) = (entries.facts_of(call), &entries.calls[call as usize]);
        (
            call.has_prompt,
            !facts.lossy,
            call.price().is_some(),
            facts.tokens.any(),
            call.latency_ms > 0,
        )
    };
    let (fuller, other) =
        if detail(second) > detail(first) { (second, first) } else { (first, second) };
    entries.leave_out(other);
    fuller
}

fn prompts_agree(first: Facts, second: Facts) -> bool {
    first.prompt_hash == second.prompt_hash || first.prompt_hash.min(second.prompt_hash) == 0
}

/// A call directly inside a call with the same prompt is a framework's span around its SDK's. This
/// finds those that have no response id, as failed ones do.
fn merge_nested_spans(entries: &mut Entries) {
    let is_left_out = |entries: &Entries, call: u32| entries.calls[call as usize].duplicate;
    let spans = std::mem::take(&mut entries.spans).into_iter();
    let spans: HashMap<_, _> = spans.filter(|&(_, call)| !is_left_out(entries, call)).collect();
    for (parent_id, child) in std::mem::take(&mut entries.parents) {
        if let Some(&parent) = spans.get(&parent_id)
            && parent != child
            && !is_left_out(entries, parent)
            && !is_left_out(entries, child)
            && entries.calls[parent as usize].outcome == entries.calls[child as usize].outcome
            && prompts_agree(entries.facts_of(parent), entries.facts_of(child))
        {
            keep_fuller(entries, child, parent);
        }
    }
}

/// For records with one id and one prompt. A home-made id may name a conversation, so the time
/// must agree too.
fn have_one_start(entries: &Entries, earlier: u32, later: u32) -> bool {
    let (earlier, later) = (&entries.calls[earlier as usize], &entries.calls[later as usize]);
    match earlier.time_ms().zip(later.time_ms()) {
        Some((first, second)) if earlier.file != later.file => second - first < CLOCK_SLACK_MS,
        _ => earlier.time_ms() == later.time_ms(),
    }
}

/// For records with one response id. A cache replays that id later, so they must overlap in time.
fn are_one_answer(entries: &Entries, earlier: u32, later: u32) -> bool {
    let (first, second) = (entries.facts_of(earlier), entries.facts_of(later));
    let (earlier, later) = (&entries.calls[earlier as usize], &entries.calls[later as usize]);
    let Some((start, later_start)) = earlier.time_ms().zip(later.time_ms()) else {
        return false;
    };
    // The event that carries a span's content is written as the span ends.
    let slack = if earlier.has_prompt == later.has_prompt { 0 } else { CLOCK_SLACK_MS };
    let overlap =
        later_start - start < i64::from(earlier.latency_ms).max(first.is_traced.into()) + slack;

    let have_two_witnesses = first.is_traced && second.is_traced || earlier.file != later.file;
    let has_hit = earlier.cache_hit == Some(true) || later.cache_hit == Some(true);
    overlap && prompts_agree(first, second) && have_two_witnesses && !has_hit
}

/// For records without ids. Two servers may log equal lines by chance, so files count as
/// overlapping only if most of what they hold for their common period is the same.
fn copies_in_overlaps(fingerprints: &mut [Key], calls: &[Call]) -> Vec<u32> {
    let file = |key: &Key| calls[key.1 as usize].file;
    let mut copies: BTreeMap<(u32, u32), Vec<u32>> = BTreeMap::new();
    for group in groups(fingerprints) {
        let by_file: Vec<_> = group.chunk_by(|a, b| file(a) == file(b)).collect();
        for (index, later) in by_file.iter().enumerate() {
            for earlier in by_file[..index].iter().rev().take(FILES_COMPARED) {
                let matched = later.iter().take(earlier.len()).map(|key| key.1);
                copies.entry((file(&earlier[0]), file(&later[0]))).or_default().extend(matched);
            }
        }
    }
    let times = |file: u32| {
        let own = &calls[calls.partition_point(|call| call.file < file)
            ..calls.partition_point(|call| call.file <= file)];
        own.iter().filter_map(|call| call.time_ms())
    };
    copies.retain(|&(earlier, later), matched| {
        let common = times(earlier).min().max(times(later).min())
            ..=times(earlier).max().min(times(later).max());
        let within = |file| times(file).filter(|&ms| common.contains(&Some(ms))).count();
        // One equal line where a log was rotated within a second proves nothing.
        let is_telling = matched.len() > 1
            || calls[matched[0] as usize].time_ms().is_some_and(|ms| ms % 1000 != 0);
        is_telling && 2 * matched.len() > within(earlier).min(within(later))
    });
    let mut copies: Vec<_> =
        copies.into_values().flatten().filter(|&call| !calls[call as usize].duplicate).collect();
    copies.sort_unstable();
    copies.dedup();
    copies
}
