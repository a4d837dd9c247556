//! Views as temporary files, for a client that has no view of its own.

use std::path::PathBuf;
use std::{fs, io};

use anyhow::{Context, Result};
use db::Stage;
use tempfile::TempDir;

use super::buffer::Buffer;

/// Those of one document. Dropping a folder removes its file.
#[derive(Default)]
pub struct ViewFiles(Vec<(ViewFile, TempDir)>);

#[derive(Clone)]
pub struct ViewFile {
    function: String,
    stage: Stage,
    pub path: PathBuf,
}

impl ViewFiles {
    /// Unless it is there already.
    pub fn add(&mut self, function: String, stage: Stage) -> io::Result<ViewFile> {
        if let Some((known, _)) =
            self.0.iter().find(|(file, _)| file.function == function && file.stage == stage)
        {
            return Ok(known.clone());
        }
        let folder = driver::scratch::folder()?;
        let stem: String = function
            .chars()
            .take(60)
            .map(|each| if each.is_ascii_alphanumeric() { each } else { '_' })
            .collect();
        let extension = if stage == Stage::Code { "s".into() } else { format!("{}.txt", stage.name()) };
        let file = ViewFile { function, stage, path: folder.path().join(format!("{stem}.{extension}")) };
        self.0.push((file.clone(), folder));
        Ok(file)
    }

    pub fn rewrite(&self, buffer: &dyn Buffer) -> Result<()> {
        for (file, _) in &self.0 {
            file.write(buffer).with_context(|| format!("cannot write `{}`", file.path.display()))?;
        }
        Ok(())
    }
}

impl ViewFile {
    /// While the function has an error, the file tells of it and no view results.
    pub fn write(&self, buffer: &dyn Buffer) -> io::Result<Option<ide::View>> {
        let view = buffer.view(&self.function, self.stage);
        let text =
            view.as_ref().map_or_else(|error| format!("! {error}\n"), |view| view.annotated(buffer.lines()));
        // An editor that watches the file reloads it only when there is something new, and never half of it.
        if !fs::read(&self.path).is_ok_and(|old| old == text.as_bytes()) {
            let draft = self.path.with_extension("new");
            fs::write(&draft, text)?;
            fs::rename(draft, &self.path)?;
        }
        Ok(view.ok())
    }
}
