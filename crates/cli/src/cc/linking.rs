//! The link of `cc` and `c++`.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use driver::gcc::{Operand, Request};
use driver::language::Kind;
use driver::{response, scratch};

use super::Driver;
use super::side_files::SideFiles;
use crate::link::{self, bitcode, image, routines};
use crate::{diagnostics, output};

/// A longer command line reaches the linker in a response file.
const MAX_COMMAND_BYTES: usize = 64 << 10;

/// The library that some instrumentation calls.
struct Runtime {
    /// What to say if a link fails without it.
    need: &'static str,
    library: &'static str,
}

const PROFILE: Runtime = Runtime {
    need: "counting for a profile or for coverage needs LLVM's run-time library `libclang_rt.profile.a`",
    library: "clang_rt.profile",
};
const OPENMP: Runtime = Runtime { need: "`-fopenmp` needs LLVM's run-time library `libomp`", library: "omp" };
const SANITIZER: Runtime = Runtime {
    need: "without `-fsanitize-trap`, `-fsanitize=` needs GCC's run-time library `libubsan`",
    library: "ubsan",
};

impl Driver {
    pub(super) fn link(&self) -> Result<()> {
        ensure!(!self.request.emits_llvm, "`-emit-llvm` needs `-c` or `-S`");
        let scratch = scratch::folder()?;
        let operands = self.request.operands.iter().enumerate();
        let mut arguments = diagnostics::all(operands.map(|(index, operand)| match operand {
            Operand::ForLinker(option) => Ok(option.clone()),
            Operand::Input(input) if input.kind == Kind::Linked => Ok(input.path.clone().into()),
            Operand::Input(input) => {
                let name = input.path.display();
                ensure!(input.kind != Kind::Header, "`{name}` is a header, which cannot be linked");
                let object = self.translate(input)?;
                self.save_temporary(input, "o", || Ok(object.clone()))?;
                Ok(link::store_object(scratch.path(), index, &input.path, &object)?.into())
            }
        }))?;
        let summary = bitcode::replace(&mut arguments, &self.request.bitcode_settings(), scratch.path())?;
        if !summary.is_empty() {
            self.explain(&summary);
        }
        let missing = self.add_runtimes(&mut arguments);
        let routines =
            routines::arguments(&self.system, &self.request.settings.options, &arguments, scratch.path())?;
        let mut arguments = [routines.before, arguments, routines.after].concat();
        if arguments.iter().map(|argument| argument.len() + 1).sum::<usize>() > MAX_COMMAND_BYTES {
            let file = scratch.path().join("arguments");
            fs::write(&file, response::join(&arguments))?;
            arguments = vec![[OsStr::new("@"), file.as_ref()].into_iter().collect()];
        }

        let path = self.request.output.clone().unwrap_or("a.out".into());
        let (linked, side_files) =
            (scratch.path().join("program"), SideFiles::new(self.linker_options(), &path, scratch.path()));
        let outcome = self.system.gcc(self.is_cxx).run(|command| {
            command.args(&arguments).args(side_files.options());
            Ok(command.args(self.request.is_verbose.then_some("-v")).arg("-o").arg(&linked))
        });
        if missing.is_empty() {
            outcome?;
        } else {
            outcome.with_context(|| {
                format!("{}, and no `-L` or folder of GCC's has it for SPARC", missing.join("; "))
            })?;
        }
        // After `-Wl,--version` there is nothing to move.
        if !linked.exists() {
            return Ok(());
        }
        let bytes = fs::read(linked)?;
        image::check(&self.system, &bytes)?;
        side_files.write(scratch.path())?;
        if self.links_with(&["-r"]) {
            output::write(&path, &bytes)
        } else {
            output::write_executable(&path, &bytes)
        }
    }

    /// Gives the needs that it found no library for. The program may still meet them itself.
    fn add_runtimes(&self, arguments: &mut Vec<OsString>) -> Vec<&'static str> {
        let Request { profiling, uses_openmp, sanitizes, .. } = &self.request;
        if self.links_with(&["-r", "-nostdlib", "-nodefaultlibs"]) {
            return Vec::new();
        }
        // Such counters are called by nothing, so a link would succeed and the program would write no profile.
        let generates = profiling.iter().any(|name| name.ends_with("-generate"));
        let counts = generates
            || profiling.iter().any(|name| ["--coverage", "-coverage", "-fprofile-arcs"].contains(name));
        arguments.extend(generates.then(|| "-Wl,--require-defined=__llvm_profile_runtime".into()));
        let mut missing = Vec::new();
        for (_, runtime) in [(counts, PROFILE), (*uses_openmp, OPENMP), (*sanitizes, SANITIZER)]
            .into_iter()
            .filter(|each| each.0)
        {
            if self.has_library(runtime.library) {
                arguments
                    .push(format!("-Wl,--push-state,--as-needed,-l{},--pop-state", runtime.library).into());
            } else {
                missing.push(runtime.need);
            }
        }
        missing
    }

    fn has_library(&self, name: &str) -> bool {
        let folders: Vec<_> = driver::gcc::values(self.linker_options().cloned(), "-L").collect();
        ["a", "so"].map(|extension| format!("lib{name}.{extension}")).iter().any(|file| {
            let in_gcc = || {
                self.answer(format!("-print-file-name={file}").as_ref())
                    .is_ok_and(|path| path.starts_with(b"/"))
            };
            folders.iter().any(|folder| Path::new(folder).join(file).exists()) || in_gcc()
        })
    }

    fn links_with(&self, options: &[&str]) -> bool {
        self.linker_options().any(|given| options.iter().any(|option| given == option))
    }

    pub(super) fn linker_options(&self) -> impl Iterator<Item = &OsString> {
        self.request.operands.iter().filter_map(|operand| match operand {
            Operand::ForLinker(option) => Some(option),
            Operand::Input(_) => None,
        })
    }
}
