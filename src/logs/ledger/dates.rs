//! Chooses between the two readings of times such as 02/01/2027.

use anyhow::bail;

use super::File;
use crate::config::logs::DateOrder;
use crate::logs::ReadOptions;
use crate::logs::findings::{DateEvidence, Entries};

/// Returns, for each file, the first and last time of the calls that the digest did not keep.
pub fn settle(
    entries: &mut Entries,
    files: &[File],
    options: &ReadOptions,
) -> anyhow::Result<Vec<i64>> {
    let everywhere =
        files.iter().fold(DateEvidence::default(), |all, file| all.or(file.notes.dates));
    let takes_second = |file| takes_second_reading(file, everywhere, options.date_order);
    let takes_second = files.iter().map(takes_second).collect::<anyhow::Result<Vec<_>>>()?;
    for (index, second) in std::mem::take(&mut entries.doubts) {
        let call = &mut entries.calls[index as usize];
        if takes_second[call.file as usize] {
            call.time_ms = second;
        }
        if options
            .period
            .as_ref()
            .zip(call.time_ms())
            .is_some_and(|(period, ms)| !period.contains(&ms))
        {
            entries.leave_out(index);
        }
    }
    let mut dropped_times = Vec::new();
    for (file, takes_second) in files.iter().zip(takes_second) {
        let dropped = file.notes.dropped[usize::from(takes_second)];
        entries.totals.add(dropped.outside, -1);
        dropped_times.extend(dropped.span.into_iter().flatten());
    }
    Ok(dropped_times)
}

/// A file's own dates decide, and those of the other files if it has none past the 12th.
fn takes_second_reading(
    file: &File,
    everywhere: DateEvidence,
    given: Option<DateOrder>,
) -> anyhow::Result<bool> {
    let (name, own) = (&file.source.name, file.notes.dates);
    let Some(line) = own.day_or_month else {
        return Ok(own.not_serial.is_some());
    };
    let shown = |dates: DateEvidence| match (dates.day_first, dates.month_first) {
        (Some(_), None) => Some(DateOrder::DayFirst),
        (None, Some(_)) => Some(DateOrder::MonthFirst),
        _ => None,
    };
    match shown(own).or(given).or(shown(everywhere)) {
        Some(order) => Ok(order == DateOrder::MonthFirst),
        None => bail!(
            "{name}, line {line}: the date is ambiguous, since either the day or the month may come first; pass --date-order dmy or --date-order mdy"
        ),
    }
}
