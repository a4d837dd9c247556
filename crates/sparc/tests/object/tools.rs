//! The cross tools, run in a temporary folder.

use std::process::Command;

use resparc_sparc::isa::Features;
use resparc_sparc::target::Target;

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(file), contents).unwrap();
    }

    pub fn read(&self, file: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(file)).unwrap()
    }

    pub fn tool(&self, name: &str, arguments: &[&str]) -> String {
        self.output(&format!("sparc64-linux-gnu-{name}"), arguments)
    }

    pub fn gnu_as(&self, target: &Target, text: &str, object: &str) {
        self.write("input.s", text);
        let machine = match (target.is_64_bit(), target.has(Features::V9)) {
            (true, _) => ["-64", "-Av9m"],
            (false, true) => ["-32", "-Av8plusm"],
            (false, false) => ["-32", "-Av8"],
        };
        let model: &[&str] = if target.is_pic() { &["-K", "PIC"] } else { &[] };
        self.tool("as", &[&machine, model, &["--fatal-warnings", "input.s", "-o", object]].concat());
    }

    /// Links with GCC and returns what the program prints.
    pub fn run(&self, inputs: &[&str]) -> String {
        self.tool("g++", &[inputs, &["-Wl,--fatal-warnings,--as-needed", "-o", "program"]].concat());
        let libraries = "LD_LIBRARY_PATH=/usr/sparc64-linux-gnu/lib";
        self.output("qemu-sparc64", &["-L", "/usr/sparc64-linux-gnu", "-E", libraries, "program"])
    }

    fn output(&self, program: &str, arguments: &[&str]) -> String {
        let output = Command::new(program).args(arguments).current_dir(&self.0).output().expect(program);
        assert!(
            output.status.success(),
            "{program}: {}\n{}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).into()
    }
}
