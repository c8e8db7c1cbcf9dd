//! Judges each file once it is read, and words what a user should know about it.

use anyhow::{anyhow, bail, ensure};

use super::File;
use crate::logs::findings::Incidents;
use crate::logs::{ReadOptions, SourceFile};
use crate::units::{count, counted};

/// A folder of a thousand damaged files must not bury the report.
const MAX_WARNINGS: usize = 10;
const HOPELESS_LINES: u64 = 100_000;
const OTHER_LINES: &str = "name the field that holds the prompt with --field prompt=PATH, or give --line-regex for lines of text";

impl File {
    /// Whether it merely lay in a folder of logs, as a manifest or a README does.
    fn is_bystander(&self) -> bool {
        self.source.is_found && self.notes.calls == 0 && !self.is_damaged()
    }

    /// Whether it is mostly records that cannot be read, rather than something else.
    fn is_damaged(&self) -> bool {
        2 * self.notes.broken_records > self.notes.broken.count + self.notes.unrelated.count
    }

    pub fn skipped(&self) -> u64 {
        if self.is_bystander() { 0 } else { self.notes.broken.count + self.notes.unrelated.count }
    }

    pub fn check(&self) -> anyhow::Result<()> {
        let (name, notes) = (&self.source.name, &self.notes);
        if self.is_bystander() {
            return Ok(());
        }
        let read = notes.calls + notes.others;
        ensure!(notes.calls > 0, self.why_unusable());
        ensure!(
            notes.broken.count <= read,
            "{name} is mostly unreadable: {} of {} are broken ({}); export it again, or give --line-regex if it is a log of text lines",
            count(notes.broken.count),
            counted(notes.broken.count + read, "record"),
            examples(&notes.broken)
        );
        // A gateway that writes one file for each call may redact that one.
        ensure!(
            notes.with_prompt > 0 || notes.redacted < 2 || self.source.is_found,
            self.why_unusable()
        );
        Ok(())
    }

    /// Judges the part that is read so far, so that a hopeless file is not read to its end.
    pub fn check_so_far(&self, strict: bool) -> anyhow::Result<()> {
        if self.notes.calls == 0 && self.notes.broken.count > HOPELESS_LINES {
            self.check()?;
        }
        let faults = self.notes.broken.first.iter().chain(&self.notes.bad_values.first);
        match faults.min() {
            Some((line, cause)) if strict && !self.is_bystander() => bail!(
                "{}, line {line}: {cause}; mend it, or drop --strict to read past it",
                self.source.name
            ),
            _ => Ok(()),
        }
    }

    fn why_unusable(&self) -> String {
        let notes = &self.notes;
        let format = notes.formats.first();
        let remedy = format.map_or(OTHER_LINES, |format| format.remedy);
        let keys = match format.is_none_or(|format| format.is_plain()) && !notes.keys.is_empty() {
            true => format!(" (its fields are {})", notes.keys.join(", ")),
            false => String::new(),
        };
        let why = match format {
            _ if notes.calls > 0 => format!(
                "its {} have prompts that are missing or redacted{keys}; {remedy}",
                counted(notes.calls, "call")
            ),
            Some(format) => {
                format!("none of its records ({}) is a call with a prompt; {remedy}", format.name)
            }
            None if self.is_damaged() => {
                format!("it is unreadable ({}); export it again", examples(&notes.broken))
            }
            None if notes.broken.count + notes.unrelated.count == 0 => {
                "it is empty, or has only a header; export it again".to_owned()
            }
            None => format!("no prompt was found{keys}; {remedy}"),
        };
        format!("{} holds no usable request: {why}", self.source.name)
    }

    pub fn summary(&self) -> SourceFile {
        let formats: Vec<_> = self.notes.formats.iter().map(|format| format.name).collect();
        let format = match (formats.join(" and "), self.source.layout.name()) {
            _ if self.notes.calls == 0 => "no requests".to_owned(),
            (formats, Some(layout)) => format!("{formats} ({layout})"),
            (formats, None) => formats,
        };
        let fields =
            self.notes.paths.iter().filter_map(|(field, path)| Some((field.name()?, path.clone())));
        SourceFile { path: self.source.name.clone(), format, fields: fields.collect() }
    }

    fn warnings(&self) -> Vec<String> {
        let (name, notes) = (&self.source.name, &self.notes);
        if self.is_bystander() {
            return vec![format!("{name} was left out: it holds no requests")];
        }
        let about = |incidents: &Incidents, verb: &str, noun: &str, rest: &str| {
            (incidents.count > 0).then(|| {
                format!(
                    "{name}: {verb} {}{rest} ({})",
                    counted(incidents.count, noun),
                    examples(incidents)
                )
            })
        };
        let warnings = [
            about(&notes.broken, "skipped", "broken line", ""),
            about(&notes.unrelated, "skipped", "line", " without a request"),
            about(&notes.bad_values, "kept", "request", " without a value that could not be read"),
            (notes.undated > 0).then(|| {
                format!(
                    "{name}: left out {} without a time, since a period was asked for",
                    counted(notes.undated, "request")
                )
            }),
            (notes.with_prompt == 0 && notes.redacted > 1).then(|| self.why_unusable()),
            notes.guessed_encoding.map(|encoding| {
                format!(
                    "{name} is not UTF-8, and was read as {}; if that is wrong, pass --encoding",
                    encoding.name()
                )
            }),
        ];
        warnings.into_iter().flatten().collect()
    }
}

/// `line 3: the JSON is cut short; line 9: not valid JSON; ...`
fn examples(incidents: &Incidents) -> String {
    let example = |&(line, cause): &(u32, &str)| {
        format!("line {line}{}{cause}", if cause.is_empty() { "" } else { ": " })
    };
    let more = (incidents.count > incidents.first.len() as u64).then(|| "...".to_owned());
    incidents.first.iter().map(example).chain(more).collect::<Vec<_>>().join("; ")
}

/// Fails unless some file has a prompt.
pub fn check_all(files: &[File]) -> anyhow::Result<()> {
    match files
        .iter()
        .rev()
        .max_by_key(|file| (file.notes.with_prompt, file.notes.calls, file.notes.others))
    {
        Some(best) if best.notes.with_prompt > 0 => Ok(()),
        Some(best) => Err(anyhow!(best.why_unusable())),
        None => bail!("no log was named; give a file, a folder, or - for stdin"),
    }
}

pub fn warnings(files: &[File], options: &ReadOptions) -> Vec<String> {
    let mut warnings: Vec<_> = files.iter().flat_map(File::warnings).collect();
    if warnings.len() > MAX_WARNINGS {
        let more = warnings.drain(MAX_WARNINGS..).count();
        warnings.push(format!("and {} like these", counted(more as u64, "more warning")));
    }
    for (field, path) in &options.mapping {
        if !files.iter().any(|file| file.notes.paths.get(field) == Some(path)) {
            warnings.push(format!(
                "no request has a value at `{path}`, which was given for {}",
                field.name().unwrap_or("a field")
            ));
        }
    }
    warnings
}
