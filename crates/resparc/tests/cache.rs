//! The cache as processes meet it: shared, killed, full, read-only and damaged.

mod support;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use self::support::folder::Folder;
use self::support::{RESPARC, files, outcome, succeed};

/// A folder holds a cache and sources.
impl Folder {
    fn database(&self) -> PathBuf {
        self.path("cache/functions-1.sqlite")
    }

    /// A file of a hundred functions, half of which the next number's file has too.
    fn source(&self, number: usize) -> PathBuf {
        let function = |n| format!("define i64 @f{n}(i64 %x) {{\n  %y = mul i64 %x, {n}\n  ret i64 %y\n}}\n");
        self.write(
            &format!("{number}.ll"),
            (number * 50..number * 50 + 100).map(function).collect::<String>(),
        )
    }

    /// resparc, run by way of the words before it.
    fn resparc(&self, through: &[&str]) -> Command {
        let mut words = through.iter().chain([&RESPARC]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words).env("RESPARC_CACHE_DIR", self.path("cache"));
        command.env_remove("RESPARC_NO_CACHE").env_remove("RESPARC_CACHE_SIZE");
        command
    }

    fn cold(&self, source: &Path) -> Vec<u8> {
        object(self.resparc(&[]).env("RESPARC_NO_CACHE", "1"), source).output().unwrap().stdout
    }

    /// Checks the object against a cold build's, and gives the warnings.
    #[track_caller]
    fn build_with(&self, command: &mut Command, source: &Path) -> String {
        let output = object(command, source).output().unwrap();
        let warnings = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success() && output.stdout == self.cold(source), "{source:?}: {warnings}");
        warnings
    }

    #[track_caller]
    fn build(&self, source: &Path) -> String {
        self.build_with(&mut self.resparc(&[]), source)
    }

    fn stats(&self) -> String {
        succeed(self.resparc(&[]).args(["cache", "stats"]))
    }
}

fn object<'a>(command: &'a mut Command, source: &Path) -> &'a mut Command {
    command.args(["llc", "-filetype=obj", "-o", "-"]).arg(source)
}

#[track_caller]
fn assert_one_warning(warnings: &str, cause: &str) {
    let is_one = warnings.starts_with("warning: the cache ") && warnings.lines().count() == 1;
    assert!(is_one && warnings.contains(cause), "{warnings}");
}

#[test]
fn stored_code_gives_the_same_object_and_listing() {
    let folder = Folder::new();
    for source in ["assembly", "annotations", "examples"].iter().flat_map(|name| files(name, &["ll", "rtl"]))
    {
        let listing = || succeed(folder.resparc(&[]).args(["llc", "-o", "-"]).arg(&source));
        assert_eq!(listing(), listing());
        assert_eq!(folder.build(&source), "");
    }
}

#[test]
fn stats_counts_and_clean_spares_other_files() {
    let folder = Folder::new();
    let empty = format!("folder   {}\nentries  0\nsize     0 B of 1.0 GiB\n", folder.path("cache").display());
    folder.cold(&folder.source(0));
    assert_eq!(folder.stats(), empty);
    assert!(!folder.path("cache").exists());

    folder.build(&folder.source(0));
    assert!(folder.stats().contains("entries  201\n"), "{}", folder.stats());
    fs::write(folder.path("cache/notes"), "mine").unwrap();
    succeed(folder.resparc(&[]).args(["cache", "clean"]));
    assert_eq!(folder.stats(), empty);
    assert_eq!(fs::read_dir(folder.path("cache")).unwrap().count(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn the_default_place_is_the_users_cache_folder() {
    let folder = Folder::new();
    let mut command = folder.resparc(&[]);
    command.env_remove("RESPARC_CACHE_DIR").env_remove("XDG_CACHE_HOME").env("HOME", folder.path("home"));
    assert_eq!(folder.build_with(&mut command, &folder.source(0)), "");
    assert!(folder.path("home/.cache/resparc/functions-1.sqlite").exists());
}

#[test]
fn the_size_can_be_set() {
    let folder = Folder::new();
    let build = |size, number| {
        folder.build_with(folder.resparc(&[]).env("RESPARC_CACHE_SIZE", size), &folder.source(number))
    };
    (0..4).for_each(|number| assert_eq!(build("40KiB", number), ""));
    assert!(fs::metadata(folder.database()).unwrap().len() <= 40 << 10);
    assert_one_warning(&build("plenty", 0), "RESPARC_CACHE_SIZE is `plenty`");
}

#[test]
fn many_processes_set_up_and_fill_one_cache() {
    let folder = Folder::new();
    let sources: Vec<_> = (0..12).map(|number| folder.source(number)).collect();
    std::thread::scope(|scope| {
        for source in &sources {
            scope.spawn(|| assert_eq!(folder.build(source), ""));
        }
    });
    // Two for each of 650 functions, and one for each file.
    assert!(folder.stats().contains("entries  1,312\n"), "{}", folder.stats());
}

#[test]
fn a_killed_build_spoils_neither_the_cache_nor_the_output() {
    let folder = Folder::new();
    let output = folder.path("out.o");
    let start = |source: &Path| {
        let mut command = folder.resparc(&[]);
        command.args(["llc", "-filetype=obj", "-o"]).args([&output, source]).stderr(Stdio::null());
        command.spawn().unwrap()
    };
    let started = Instant::now();
    assert!(start(&folder.source(0)).wait().unwrap().success());
    let whole = started.elapsed();

    for turn in 1..=5 {
        let (source, earlier) = (folder.source(turn), fs::read(&output).unwrap());
        let mut build = start(&source);
        std::thread::sleep(whole * turn as u32 / 6);
        build.kill().unwrap();
        build.wait().unwrap();
        let left = fs::read(&output).unwrap();
        assert!(left == earlier || left == folder.cold(&source));
        assert_eq!(folder.build(&source), "");
    }
}

/// A limit on the size of files stops the writer at a known place: with a signal, or as a full disk would.
#[test]
fn a_build_that_dies_or_runs_out_of_room_while_it_writes_does_no_harm() {
    for blocks in [8, 72] {
        let folder = Folder::new();
        let limited = |prelude| {
            folder.resparc(&[
                "sh",
                "-c",
                &format!("{prelude} ulimit -c 0; ulimit -f {blocks}; exec \"$@\""),
                "sh",
            ])
        };
        let source = folder.path("all.ll");
        let parts = [0, 2, 4].map(|number| fs::read_to_string(folder.source(number)).unwrap());
        fs::write(&source, parts.concat()).unwrap();

        assert_one_warning(&folder.build_with(&mut limited("trap '' XFSZ;"), &source), "cannot be used");
        assert_eq!(outcome(object(&mut limited(""), &source)).status, None);
        assert_eq!(folder.build(&source), "");
        assert!(folder.stats().contains("entries  601\n"), "{}", folder.stats());
    }
}

#[test]
fn a_read_only_folder_costs_one_warning() {
    let folder = Folder::new();
    let set_mode = |path: &Path, mode| fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    fs::create_dir(folder.path("cache")).unwrap();
    for number in 0..2 {
        set_mode(&folder.path("cache"), 0o555);
        let is_root = tempfile::tempfile_in(folder.path("cache")).is_ok();
        let through: &[&str] = if is_root { &["setpriv", "--bounding-set=-dac_override"] } else { &[] };
        let warnings = folder.build_with(&mut folder.resparc(through), &folder.source(number));
        set_mode(&folder.path("cache"), 0o755);
        assert_one_warning(&warnings, "cannot be used");
        assert_eq!(folder.build(&folder.source(number)), "");
    }
}

#[test]
fn many_files_give_one_warning() {
    let folder = Folder::new();
    fs::write(folder.path("cache"), "not a folder").unwrap();
    let checked = outcome(folder.resparc(&[]).arg("check").args([folder.source(0), folder.source(1)]));
    assert_eq!(checked.status, Some(0));
    assert_one_warning(&checked.stderr, "cannot be used");
}

#[test]
fn a_truncated_or_overwritten_database_is_replaced() {
    let folder = Folder::new();
    let source = folder.source(0);
    folder.build(&source);
    let sound = fs::read(folder.database()).unwrap();
    for damaged in [&sound[..sound.len() / 2], &sound[..50], &[b'x'; 9000]] {
        fs::write(folder.database(), damaged).unwrap();
        assert_one_warning(&folder.build(&source), "was damaged");
        assert_eq!(folder.build(&source), "");
        assert!(folder.stats().contains("entries  201\n"), "{}", folder.stats());
    }
}
