//! One run of clang, which may see other text in place of some files.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, SystemTime};
use std::{env, fmt, fs, thread};

use anyhow::Result;
use driver::llvm::CLANG;
use driver::{scratch, tool};
use serde_json::json;
use tempfile::TempDir;

use crate::files::Time;
use crate::ir::Module;
use crate::{Input, Job, Reason, Translation, Work};

/// clang would free its syntax tree for a back end that never runs.
pub const EMIT_IR: [&str; 5] = ["-S", "-emit-llvm", "-Xclang=-no-clear-ast-before-backend", "-o", "-"];

/// For every run but the one that writes the user's rule for make.
pub const NO_RULE: [&str; 2] = ["-MF", "/dev/null"];

/// How soon a run notices that it is stopped.
const POLLING: Duration = Duration::from_millis(5);

const PROBABLY_LARGE_BYTES: u64 = 100 << 10;

/// The job's result was no longer wanted.
#[derive(Debug)]
pub struct Stopped;

/// A run that is being prepared.
pub struct Plan<'a> {
    job: &'a Job,
    options: Vec<OsString>,
    /// It stands in for the main file, and clang cannot tell.
    pub main_text: Option<Vec<u8>>,
    folder: Option<TempDir>,
}

/// Dropping it stops clang.
pub struct Run {
    program: OsString,
    child: Child,
    streams: [Receiver<io::Result<Vec<u8>>>; 2],
    is_stopped: Option<Arc<AtomicBool>>,
    folder: Option<TempDir>,
    started: Time,
}

pub struct Output {
    /// Why it failed, if it did.
    pub status: Result<()>,
    pub text: Vec<u8>,
    pub messages: Vec<u8>,
    /// In the order of their inclusions, if they were asked for.
    pub headers: Vec<PathBuf>,
    pub started: Time,
    /// Where its own files were.
    pub folder: Option<PathBuf>,
}

/// clang takes both paths in one word, with a semicolon between them, or in JSON.
pub fn can_replace(path: &Path) -> bool {
    absolute(path).to_str().is_some_and(|path| !path.contains(';'))
}

/// As clang makes it: the shell's name for the current folder may go through links.
pub fn absolute(path: &Path) -> PathBuf {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let identity = |path: &Path| path.metadata().ok().map(|folder| (folder.dev(), folder.ino()));
        let named = env::var_os("PWD").map(PathBuf::from);
        let named = named.filter(|named| named.is_absolute() && identity(named) == identity(".".as_ref()));
        named.or_else(|| env::current_dir().ok()).unwrap_or_default()
    });
    FOLDER.join(path).components().collect()
}

/// Also gives the module, and when clang started.
pub fn whole(job: &Job, reason: Reason) -> Result<(Translation, Option<Module>, Time)> {
    let mut plan = Plan::new(job, &EMIT_IR);
    // Most files that were never large are small, and would only pay for the list.
    let may_be_large = !matches!(reason, Reason::FirstBuild | Reason::Small)
        || job.path.metadata().is_ok_and(|file| file.len() > PROBABLY_LARGE_BYTES);
    if job.lists_headers || reason != Reason::NoCache && may_be_large {
        plan.list_headers()?;
    }
    let Output { status, text, messages, headers, started, .. } = plan.start()?.finish()?;
    let module = status.is_ok().then(|| job.module(&text)).flatten();
    let ir = status.map(|()| module.as_ref().map_or(text, |module| module.print().into_bytes()));
    Ok((Translation { ir, messages, headers, work: Work::Whole(reason) }, module, started))
}

impl<'a> Plan<'a> {
    pub fn new(job: &'a Job, action: &[&str]) -> Plan<'a> {
        let options = action.iter().map(OsString::from).collect();
        Plan { job, options, main_text: None, folder: None }
    }

    pub fn add(&mut self, options: impl IntoIterator<Item = impl Into<OsString>>) {
        self.options.extend(options.into_iter().map(Into::into));
    }

    /// Past clang's driver.
    pub fn add_inner(&mut self, options: &[&OsStr]) {
        self.add(options.iter().flat_map(|&option| ["-Xclang".as_ref(), option]));
    }

    /// Unlike a rule for make, the list is written even if a header is missing. One option puts the system's headers in
    /// both, so they are left out where the user's rule must lack them.
    pub fn list_headers(&mut self) -> io::Result<()> {
        let list = self.folder()?.join("headers");
        self.add_inner(&["-header-include-file".as_ref(), list.as_ref()]);
        let has = |options: &[OsString], name: &str| options.iter().any(|option| option == name);
        if has(&self.options, NO_RULE[0]) || !has(&self.job.options, "-MMD") {
            self.add_inner(&["-sys-header-deps".as_ref()]);
        }
        Ok(())
    }

    /// clang goes on calling the file by its own name.
    pub fn replace(&mut self, path: &Path, text: &[u8]) -> io::Result<()> {
        if path == self.job.path && self.job.buffer(path).is_some() {
            // It has only to exist.
            self.main_text = Some(Vec::new());
        }
        let name = self.options.len().to_string();
        let copy = self.file(&name, text)?;
        let both: OsString = [path.as_os_str(), ";".as_ref(), copy.as_ref()].into_iter().collect();
        self.add_inner(&["-remap-file".as_ref(), &both]);
        Ok(())
    }

    /// It lasts as long as the run.
    pub fn file(&mut self, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
        let path = self.folder()?.join(name);
        fs::write(&path, bytes).map(|()| path)
    }

    fn folder(&mut self) -> io::Result<PathBuf> {
        let folder = self.folder.take().map_or_else(scratch::folder, Ok)?;
        std::path::absolute(self.folder.insert(folder).path())
    }

    pub fn start(mut self) -> Result<Run> {
        let Job { options, language, path, input, is_stopped, .. } = self.job;
        let (mut operand, mut directory) = (path.as_path(), None);
        // clang sees each text in its file's own place, so that it includes what the saved file would.
        let (main_text, mut roots) = (self.main_text.take(), Vec::new());
        let buffer = if let Input::Buffer { path, text } = input { Some((path, &**text)) } else { None };
        let main = main_text.as_deref().map(|text| (path, text));
        for (file, text) in main.into_iter().chain(buffer.filter(|(own, _)| main.is_none() || *own != path)) {
            let [name, copy] = [absolute(file), self.file(&format!("text{}", roots.len()), text)?];
            roots.push(json!({ "type": "file", "name": name.to_string_lossy(), "external-contents": copy.to_string_lossy() }));
        }
        if !roots.is_empty() {
            let overlay = json!({ "version": 0, "use-external-names": false, "roots": roots }).to_string();
            let overlay = self.file("overlay", overlay.as_bytes())?;
            self.add(["-ivfsoverlay".as_ref(), overlay.as_os_str()]);
        }
        if buffer.is_some() {
            // The driver wants an input that is really there.
            if !path.is_file() {
                self.add_inner(&["-include".as_ref(), path.as_ref()]);
                operand = "/dev/null".as_ref();
            }
            // Given a file named `@x`, clang takes options from `x` in its own folder.
            fs::create_dir(directory.insert(self.folder()?.join("empty")))?;
        }
        // A file's stamp may lag by a tick of the kernel's clock, but clang takes longer than that to start.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let started = (now.as_secs() as i64, now.subsec_nanos().into());
        let (program, mut child) = CLANG.start(|clang| {
            clang.args(options).args(&self.options).args(["-x", *language]).arg(operand);
            directory.iter().for_each(|directory| _ = clang.current_dir(directory));
            let stdin = match input {
                Input::Standard(text) => tool::as_input(text)?.into(),
                Input::Buffer { .. } => Stdio::null(),
                Input::File => Stdio::inherit(),
            };
            clang.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
        })?;
        let streams = [read_all(child.stdout.take()), read_all(child.stderr.take())];
        Ok(Run { program, child, streams, is_stopped: is_stopped.clone(), folder: self.folder, started })
    }
}

impl Run {
    pub fn finish(mut self) -> Result<Output> {
        let (text, messages) = (self.stream(0)?, self.stream(1)?);
        let status = tool::ensure_success(&self.program, self.child.wait()?);
        let folder = self.folder.as_ref().map(|folder| std::path::absolute(folder.path())).transpose()?;
        let list = folder.as_ref().and_then(|folder| fs::read(folder.join("headers")).ok());
        let headers = header_paths(&list.unwrap_or_default());
        Ok(Output { status, text, messages, headers, started: self.started, folder })
    }

    fn stream(&self, index: usize) -> Result<Vec<u8>> {
        let Some(is_stopped) = &self.is_stopped else { return Ok(self.streams[index].recv()??) };
        while !is_stopped.load(Relaxed) {
            match self.streams[index].recv_timeout(POLLING) {
                Err(RecvTimeoutError::Timeout) => {}
                bytes => return Ok(bytes??),
            }
        }
        Err(Stopped.into())
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn read_all(stream: Option<impl Read + Send + 'static>) -> Receiver<io::Result<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        let read = stream.map_or(Ok(0), |mut stream| stream.read_to_end(&mut bytes));
        _ = sender.send(read.map(|_| bytes));
    });
    receiver
}

/// One to a line, with a backslash before each quote and backslash.
fn header_paths(list: &[u8]) -> Vec<PathBuf> {
    let path = |line: &[u8]| {
        let mut bytes = line.iter().copied();
        let unescaped =
            || bytes.next().and_then(|byte| if byte == b'\\' { bytes.next() } else { Some(byte) });
        OsString::from_vec(std::iter::from_fn(unescaped).collect()).into()
    };
    list.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()).map(path).collect()
}

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("clang was stopped")
    }
}

impl std::error::Error for Stopped {}
