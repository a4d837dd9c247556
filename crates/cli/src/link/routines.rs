//! Supplies the routines that generated code calls, where the toolchain has no suitable ones.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use db::{Database, Language, Optimization, Options, RelocationModel, Retention};
use driver::system::System;
use runtime::{HALF_ROUTINES, Routine};
use sparc::isa::Features;

use super::{archive, image};
use crate::cache;

/// What the linker's driver is told before and after the user's own arguments.
#[derive(Default)]
pub struct Arguments {
    pub before: Vec<OsString>,
    pub after: Vec<OsString>,
}

/// GCC's own library for a system.
pub struct Libgcc {
    path: Option<PathBuf>,
    pub is_suitable: bool,
}

/// `given` are the user's, with objects in place of sources.
pub fn arguments(
    system: &System,
    options: &Options,
    given: &[OsString],
    scratch: &Path,
) -> Result<Arguments> {
    let has = |names: &[&str]| given.iter().any(|word| names.iter().any(|name| word == name));
    let needs_all = system.is_embedded() || system.target.has(Features::SOFT_FLOAT);
    if has(&["-r"]) || !needs_all && !given.iter().any(|word| calls_half_routine(word.as_ref())) {
        return Ok(Arguments::default());
    }
    let own = scratch.join("libresparc.a");
    fs::write(&own, library(system, options, needs_all)?)?;
    let mut arguments = Arguments { before: Vec::new(), after: vec![own.clone().into()] };
    if !system.is_embedded() {
        return Ok(arguments);
    }
    let libgcc = Libgcc::new(system, given);
    if !libgcc.is_suitable {
        // Every `-lgcc` then finds a script. The real library still has the unwinder.
        let folder = scratch.join("libraries");
        fs::create_dir(&folder)?;
        let files = [own]
            .into_iter()
            .chain(libgcc.path)
            .map(|path| [b"\"", path.as_os_str().as_bytes(), b"\" "].concat());
        fs::write(
            folder.join("libgcc.a"),
            [&b"GROUP("[..], &files.collect::<Vec<_>>().concat(), b")"].concat(),
        )?;
        arguments.before = vec!["-L".into(), folder.into()];
    } else if !has(&["-nostdlib", "-nodefaultlibs"]) {
        arguments.after.insert(0, "-lgcc".into());
    }
    Ok(arguments)
}

impl Libgcc {
    /// It suits if the processor can run it, and if GCC has chosen it for each option that a library must share.
    pub fn new(system: &System, given: &[OsString]) -> Libgcc {
        let is_choice = |word: &&OsString| {
            ["-B", "-qbsp=", "-specs=", "--specs="].iter().any(|start| {
                word.as_bytes().strip_prefix(start.as_bytes()).is_some_and(|value| !value.is_empty())
            })
        };
        let path_without = |left_out: &str| {
            let mut gcc = system.gcc(false);
            gcc.options.retain(|option| option != left_out);
            let asked = gcc.start(|gcc| {
                gcc.args(given.iter().filter(is_choice)).arg("-print-libgcc-file-name").output()
            });
            let path = PathBuf::from(std::ffi::OsStr::from_bytes(asked.ok()?.1.stdout.trim_ascii_end()));
            path.is_file().then_some(path)
        };
        let path = path_without("");
        let bytes = path.as_ref().and_then(|path| fs::read(path).ok()).unwrap_or_default();
        let runs = archive::read(&bytes).is_some_and(|members| {
            members.iter().all(|(_, bytes)| image::lack(&system.target, bytes).is_none())
        });
        let is_suitable = runs && system.library_options().all(|option| path_without(option) != path);
        Libgcc { path, is_suitable }
    }
}

fn calls_half_routine(path: &Path) -> bool {
    let is_object = path.extension().is_some_and(|extension| extension == "o" || extension == "a");
    let bytes = is_object.then(|| fs::read(path).ok()).flatten().unwrap_or_default();
    HALF_ROUTINES.iter().any(|name| memchr::memmem::find(&bytes, name.as_bytes()).is_some())
}

fn library(system: &System, options: &Options, needs_all: bool) -> Result<Vec<u8>> {
    let options = options_for(system, options);
    let products = cache::Products::open();
    let library = products.remember(&("routines", format!("{options:?}"), needs_all), || {
        let mut routines = runtime::routines(&system.target);
        routines.retain(|routine| needs_all || HALF_ROUTINES.contains(&&*routine.name));
        let members = compile(routines, &options, Database::object)?;
        archive::write(&Vec::from_iter(
            members.into_iter().map(|(name, object)| (name.replace('.', "_") + ".o", object)),
        ))
    });
    products.settle();
    library
}

/// Only the machine is the program's.
pub fn options_for(system: &System, options: &Options) -> Options {
    let model = if system.is_embedded() { options.relocation_model } else { Some(RelocationModel::Pic) };
    Options {
        language: Language::Rtl,
        triple: Some(system.triple.clone()),
        cpu: system.cpu.clone(),
        features: options.features.clone(),
        relocation_model: model,
        code_model: options.code_model,
        optimization: Some(Optimization::O2),
        optimize: true,
        no_unrolling: true,
        verify: options.verify,
        ..Options::default()
    }
}

/// Gives each routine's name with its product.
pub fn compile<T: Send>(
    routines: Vec<Routine>,
    options: &Options,
    product: impl Fn(&mut Database) -> Result<T, Vec<db::Diagnostic>> + Sync,
) -> Result<Vec<(String, T)>> {
    let one = |Routine { name, text }| {
        let mut db = Database::new(options.clone(), Retention::OneShot);
        db.set_text(text);
        let made = product(&mut db)
            .map_err(|errors| anyhow!("cannot compile the routine `{name}`: {}", errors[0].message))?;
        Ok((name, made))
    };
    db::thread_pool(1)?.install(|| routines.into_iter().map(one).collect())
}
