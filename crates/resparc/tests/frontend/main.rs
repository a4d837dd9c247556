//! Edits of C and C++. Each rebuild must give a cold build's object, rule, messages and status, and have clang do as
//! little as it should.

mod c;
mod cxx;
#[path = "../support/mod.rs"]
mod support;

use std::fs;

use self::support::folder::Folder;
use self::support::{RESPARC, outcome};

struct Project {
    folder: Folder,
    /// What follows `resparc cc`.
    words: String,
    environment: Vec<(&'static str, String)>,
}

#[derive(PartialEq)]
struct Build {
    status: Option<i32>,
    messages: String,
    rule: Option<Vec<u8>>,
    object: Option<Vec<u8>>,
}

impl Project {
    fn new(words: &str) -> Project {
        Project { folder: Folder::new(), words: words.into(), environment: Vec::new() }
    }

    /// Checks the build against a cold one. `work` is part of what `--explain` must say of clang, or else of the
    /// errors. Gives clang's messages.
    #[track_caller]
    fn rebuild(&self, work: &str) -> String {
        let ((warm, explanation), (cold, _)) = (self.build("0"), self.build("1"));
        assert_eq!(
            (warm.status, &warm.messages),
            (cold.status, &cold.messages),
            "{}: {explanation}",
            self.words
        );
        assert!(warm == cold, "{}: the rule or the object differs: {explanation}", self.words);
        let said = if warm.status == Some(0) { &explanation } else { &warm.messages };
        assert!(said.contains(work), "{}: expected `{work}`, but got: {said}", self.words);
        warm.messages
    }

    fn build(&self, no_cache: &str) -> (Build, String) {
        let outputs = ["out.d", "out.o"].map(|name| self.folder.path(name));
        outputs.iter().for_each(|path| _ = fs::remove_file(path));
        let mut command = self.folder.command(RESPARC, &format!("cc --explain -c -o out.o {}", self.words));
        command.env("RESPARC_CACHE_DIR", self.folder.path("cache")).env("RESPARC_NO_CACHE", no_cache);
        let done = outcome(command.envs(self.environment.clone()));
        let is_explanation = |line: &&str| {
            [": clang ", "` compiled from", "` lowered from", " reused\n"].iter().any(|it| line.contains(it))
        };
        let (explanation, messages): (Vec<_>, Vec<_>) =
            done.stderr.split_inclusive('\n').partition(is_explanation);
        let [rule, object] = outputs.map(|path| fs::read(path).ok());
        (Build { status: done.status, messages: messages.concat(), rule, object }, explanation.concat())
    }

    #[track_caller]
    fn replace(&self, file: &str, old: &str, new: &str) {
        let text = String::from_utf8(self.folder.read(file)).unwrap();
        assert!(text.contains(old), "{file} lacks `{old}`");
        self.folder.write(file, text.replacen(old, new, 1));
    }

    #[track_caller]
    fn edit(&self, file: &str, old: &str, new: &str, work: &str) -> String {
        self.replace(file, old, new);
        self.rebuild(work)
    }
}
