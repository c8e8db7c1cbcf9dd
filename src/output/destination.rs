//! Where a result goes: stdout, or a file that is replaced in one step.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use anyhow::Context;
use tempfile::NamedTempFile;

/// A place that is known to take a result. Open it before the slow work.
#[derive(Debug)]
pub struct Destination(Option<PathBuf>);

impl Destination {
    /// The file at `path`; stdout for `None` or `-`.
    pub fn open(path: Option<&Path>) -> anyhow::Result<Self> {
        let Some(path) = path.filter(|path| *path != Path::new("-")) else {
            return Ok(Self(None));
        };
        let check = match fs::metadata(path) {
            Ok(found) if found.is_dir() => Err(ErrorKind::IsADirectory.into()),
            Ok(found) if !found.is_file() => Ok(()),
            _ if path.as_os_str().as_encoded_bytes().ends_with(b"/") => {
                Err(ErrorKind::IsADirectory.into())
            }
            _ => draft_beside(path).map(drop),
        };
        check.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self(Some(path.to_path_buf())))
    }

    /// Writes a rendered report. Colours reach only a terminal that wants them.
    pub fn write(&self, text: &str) -> anyhow::Result<()> {
        self.write_with(|out| out.write_all(text.as_bytes()))
    }

    /// Writes whatever `produce` writes. A reader that has left is not an error.
    pub fn write_with(
        &self,
        produce: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> anyhow::Result<()> {
        let result = match &self.0 {
            None => buffered(anstream::stdout().lock(), produce),
            Some(path) => {
                replace(path, |file| buffered(AutoStream::new(file, ColorChoice::Never), produce))
            }
        };
        let name = self.0.as_deref().unwrap_or(Path::new("the output")).display();
        match result {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            result => result.with_context(|| format!("cannot write {name}")),
        }
    }
}

fn buffered(
    out: impl Write,
    produce: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = io::BufWriter::new(out);
    produce(&mut out)?;
    out.flush()
}

fn replace(path: &Path, fill: impl FnOnce(File) -> io::Result<()>) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // A device or a named pipe can only be written to.
    if existing.as_ref().is_some_and(|found| !found.is_file()) {
        return fill(File::options().append(true).open(path)?);
    }
    let (draft, target) = draft_beside(path)?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    fill(draft.as_file().try_clone()?)?;
    draft.persist(target)?;
    Ok(())
}

/// A new file beside the one that `path` leads to, through any links, and that file's own path.
fn draft_beside(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(&target);
    // Created as any other file is, so that the umask decides who may read it.
    let draft = tempfile::Builder::new()
        .prefix(".ttlscope")
        .make_in(folder, |path| File::create_new(path))?;
    Ok((draft, target))
}
