//! Moves diagnostics from clang's IR to the C that it came from, and writes them as C compilers do.
//!
//! A build does not ask clang for locations, which would slow it down. Only when there is something to report does
//! clang run again, with `-g`.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::renderer::{DEFAULT_ERROR_STYLE, DEFAULT_NOTE_STYLE, DEFAULT_WARNING_STYLE};
use db::{Language, Severity, WarningOptions};
use driver::llvm::{CLANG, Optimizer};
use driver::tool;
use frontend::{Input, Job, Work};
use ide::c::{Ir, Preprocessed, Site, Sites, Text};
use serde_json::{Value, json};
use syntax::llvm::{SyntaxKind as K, tokens, unescape};

use super::report::{Finding, Report};

/// The last keeps each file's name as the preprocessor spelled it.
const WITH_LOCATIONS: [&str; 5] = ["-S", "-emit-llvm", "-g", "-gcolumn-info", "-fdebug-compilation-dir=."];

const STANDARD_INPUT: &str = "<stdin>";

/// A longer line is not shown, since a program wrote it.
const MAX_LINE_BYTES: usize = 400;

/// How clang made a file's IR.
#[derive(Clone)]
pub struct FrontEnd {
    pub path: PathBuf,
    pub job: Job,
    pub optimizer: Optimizer,
    pub work: Work,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Excerpt {
    pub file: String,
    /// What a related place has to do with the first.
    pub label: &'static str,
    line: u32,
    /// They count bytes from 1.
    columns: Range<usize>,
    /// The line's offset and text, if the file can be read.
    source: Option<(usize, String)>,
}

impl FrontEnd {
    /// The report's ranges are in `ir`.
    pub fn locate(&self, report: &mut Report, ir: Ir, options: &WarningOptions) {
        if report.findings.is_empty() {
            return;
        }
        let is_placed = report.findings.iter().any(|finding| finding.diagnostic.range.is_some());
        let twin = is_placed.then(|| self.twin()).flatten().unwrap_or_default();
        let (outline, preprocess) = (Language::Llvm.outline(&twin), || self.preprocess());
        let sites = Sites::new(ir, Ir { text: &twin, outline: &outline }, &preprocess);

        let (mut files, mut seen) = (HashMap::new(), HashSet::new());
        let mut place = |mut finding: Finding| {
            let (range, related) = (finding.diagnostic.range.take(), finding.diagnostic.related.take());
            finding.notes.splice(..0, range.as_ref().and_then(|range| assembly_line(ir.text, range.start)));
            let mut pragma = None;
            for (range, label) in range.map(|range| (range, "")).into_iter().chain(related) {
                for (depth, site) in sites.of(range.start).into_iter().enumerate() {
                    if let (Severity::Warning(warning), []) =
                        (finding.diagnostic.severity, &finding.excerpts[..])
                    {
                        pragma = sites.preprocessed().pragma(warning, &site);
                    }
                    let label = if depth == 0 { label } else { "inlined here" };
                    finding.excerpts.push(self.excerpt(&site, label, &mut files));
                }
            }
            // The instances of a template share their lines.
            let is_new = seen.insert((finding.diagnostic.message.clone(), finding.excerpts.clone()));
            finding.treated(options, pragma).filter(|_| is_new)
        };
        report.findings = std::mem::take(&mut report.findings).into_iter().filter_map(&mut place).collect();
        report.text = String::new();
    }

    /// For each offset in `ir`, the place that it came from.
    pub fn places(&self, ir: Ir, offsets: impl Iterator<Item = usize>) -> Vec<Option<Excerpt>> {
        let twin = self.twin().unwrap_or_default();
        let (outline, preprocess) = (Language::Llvm.outline(&twin), || self.preprocess());
        let (sites, mut files) =
            (Sites::new(ir, Ir { text: &twin, outline: &outline }, &preprocess), HashMap::new());
        offsets.map(|offset| Some(self.excerpt(sites.of(offset).first()?, "", &mut files))).collect()
    }

    /// `files` holds those that have been read.
    fn excerpt(
        &self,
        site: &Site,
        label: &'static str,
        files: &mut HashMap<PathBuf, Option<Text>>,
    ) -> Excerpt {
        let read = |path: &PathBuf| self.read(path).map(|text| Text::new(path.clone(), text));
        Excerpt::new(site, files.entry(site.file.clone()).or_insert_with_key(read).as_ref(), label)
    }

    fn preprocess(&self) -> Preprocessed {
        // Of a file that is preprocessed already, clang prints nothing.
        let text = self.run(&["-E"]).filter(|text| !text.is_empty()).or_else(|| self.read(self.name()));
        Preprocessed::new(self.name(), text.unwrap_or_default())
    }

    pub fn name(&self) -> &Path {
        if self.input().is_some() { STANDARD_INPUT.as_ref() } else { &self.path }
    }

    /// The same IR, with locations.
    fn twin(&self) -> Option<String> {
        let ir = self.job.canonical(self.run(&WITH_LOCATIONS)?.into_bytes());
        String::from_utf8(self.optimizer.finish(ir).ok()?).ok()
    }

    /// The file, if it was standard input.
    fn input(&self) -> Option<&[u8]> {
        if let Input::Standard(text) = &self.job.input { Some(text) } else { None }
    }

    /// The user has seen clang's messages already.
    fn run(&self, options: &[&str]) -> Option<String> {
        // A pipe has nothing more to give.
        (self.input().is_some() || self.path.is_file()).then_some(())?;
        let arguments = self.job.options.iter().filter_map(|argument| for_second_run(argument));
        let started = CLANG.start(|command| {
            command.args(arguments.clone()).args(options).args([
                "-w",
                "-Qunused-arguments",
                "-MF",
                "/dev/null",
            ]);
            command.args(["-o", "-", "-x", self.job.language]).arg(&self.job.path);
            match self.input() {
                Some(input) => command.stdin(tool::as_input(input)?).output(),
                None => command.output(),
            }
        });
        let output = started.ok().map(|(_, output)| output).filter(|output| output.status.success())?;
        Some(as_text(&output.stdout))
    }

    fn read(&self, path: &Path) -> Option<String> {
        match self.input() {
            Some(input) if path == Path::new(STANDARD_INPUT) => Some(as_text(input)),
            _ => Some(as_text(&path.is_file().then(|| fs::read(path).ok())??)),
        }
    }
}

/// Leaves out what would rename files, or take the line markers or all the text out of the preprocessor's output.
fn for_second_run(argument: &OsStr) -> Option<OsString> {
    let text = argument.to_str().unwrap_or_default();
    match text.split_once('=').unwrap_or((text, "")) {
        ("-P" | "-dM" | "-fdebug-prefix-map", _) => None,
        ("-ffile-prefix-map", map) => Some(format!("-fmacro-prefix-map={map}").into()),
        _ => Some(argument.into()),
    }
}

/// A byte that is not UTF-8 becomes `?`, so that columns stay true.
pub fn as_text(bytes: &[u8]) -> String {
    bytes.utf8_chunks().map(|chunk| chunk.valid().to_owned() + &"?".repeat(chunk.invalid().len())).collect()
}

/// A note with the line of inline assembly that holds an offset, since its site is only that of the whole statement.
fn assembly_line(ir: &str, offset: usize) -> Option<String> {
    let start = ir[..offset].rfind('\n').map_or(0, |end| end + 1);
    let (line, offset) = (ir[start..].lines().next()?, offset - start);
    let string =
        tokens(line).skip_while(|token| token.kind != K::Asm).find(|token| token.kind == K::Quoted)?;
    let inside = usize::from(string.range().start()) + 1..usize::from(string.range().end()) - 1;
    inside.contains(&offset).then_some(())?;
    let before = line[inside.start..offset].rsplit("\\0A").next()?;
    let after = line[offset..inside.end].split("\\0A").next()?;
    Some(format!(
        "in the assembly `{}`",
        String::from_utf8_lossy(&unescape(&format!("\"{before}{after}\""))).trim()
    ))
}

impl Excerpt {
    fn new(site: &Site, text: Option<&Text>, label: &'static str) -> Excerpt {
        let column = site.column.max(1) as usize;
        let file = site.file.display().to_string();
        let bare = Excerpt { file, label, line: site.line, columns: column..column, source: None };
        let Some((text, token)) = text.and_then(|text| Some((text, text.range(site)?))) else { return bare };
        let line = text.line(token.start());
        let column = |offset| usize::from(offset - line.start()) + 1;
        Excerpt {
            columns: column(token.start())..column(token.end().min(line.end())),
            source: Some((line.start().into(), text.text[line].to_owned())),
            ..bare
        }
    }

    pub fn span(&self) -> Value {
        let point = |column: usize| {
            let offset = self.source.as_ref().map(|(start, _)| start + column - 1);
            json!({ "offset": offset, "line": self.line, "column": column })
        };
        json!({ "start": point(self.columns.start), "end": point(self.columns.end) })
    }

    fn lines(&self, heading: &str) -> String {
        let Excerpt { file, line, columns, .. } = self;
        let heading = format!("{file}:{line}:{}: {heading}", columns.start);
        let Some((_, text)) = self.source.as_ref().filter(|(_, text)| text.len() <= MAX_LINE_BYTES) else {
            return heading;
        };
        let (before, token) = (&text[..columns.start - 1], &text[columns.start - 1..columns.end - 1]);
        let indent: String = before.chars().map(|each| if each == '\t' { each } else { ' ' }).collect();
        let tail = "~".repeat(token.chars().count().saturating_sub(1));
        let (number, text) =
            (format!("{line:5}"), text.replace(|each: char| each.is_control() && each != '\t', "?"));
        format!("{heading}\n{number} | {text}\n{} | {indent}^{tail}", " ".repeat(number.len()))
    }
}

pub(super) fn paragraph(finding: &Finding) -> String {
    let style = if finding.is_fatal { DEFAULT_ERROR_STYLE } else { DEFAULT_WARNING_STYLE };
    let title = format!("{style}{}:{style:#} {}", finding.level(), finding.title());
    let note = |text: &str| format!("{DEFAULT_NOTE_STYLE}note:{DEFAULT_NOTE_STYLE:#} {text}");
    let headings = std::iter::once(title).chain(finding.excerpts[1..].iter().map(|each| note(each.label)));
    let excerpts = finding.excerpts.iter().zip(headings).map(|(excerpt, heading)| excerpt.lines(&heading));
    excerpts.chain(finding.notes.iter().map(|text| note(text))).collect::<Vec<_>>().join("\n")
}
