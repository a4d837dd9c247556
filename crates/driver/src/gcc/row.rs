//! What the table can say of an option.

use db::Options;

use super::{Flag, Request};

/// The options that are spelled, routed and applied alike.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub form: Form,
    /// With spaces between them.
    pub names: &'static str,
    /// Where it fails, the row does not match.
    pub guard: fn(&Flag) -> bool,
    pub is_supported: fn(&Flag) -> bool,
    /// Those that get the option as it was given.
    pub programs: &'static [Program],
    pub effect: Effect,
    pub editor: Editor,
    pub is_shown_to_gcc: bool,
}

/// How an option takes a value.
#[derive(Clone, Copy)]
pub(super) enum Form {
    /// `-c`
    Exact,
    /// `-fpic` or `-fno-pic`
    Negatable,
    /// `-fpack-struct`, `-fno-pack-struct` or `-fpack-struct=4`
    Feature,
    /// `-fbuiltin-abs` or `-fno-builtin-abs`
    Family,
    /// `-O2`
    Joined,
    /// `-Xlinker VALUE`
    Separate,
    /// `-IVALUE` or `-I VALUE`
    JoinedOrSeparate,
    /// `--sysroot=VALUE` or `--sysroot VALUE`
    EqualsOrSeparate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Program {
    FrontEnd,
    Assembler,
    Linker,
}

#[derive(Clone, Copy)]
pub(super) enum Effect {
    /// Every command takes such an option.
    Machine(fn(&mut Options, &Flag)),
    Request(fn(&mut Request, &Flag)),
}

/// Whether the server gives clang an option from a project's files, and what its value must then be.
///
/// Those files cannot be trusted. So an option that runs or loads a program, reads more options or writes a file must
/// stay `Dropped` or `Missed`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Editor {
    Dropped,
    /// Dropped too, but it can change the code, so the user is told.
    Missed,
    /// A plain word, or no value.
    Word,
    Macro,
    Folder,
    /// A leading `=` stands for the sysroot.
    FolderOrInSysroot,
    Header,
    /// One of the file's own language.
    Standard,
    /// A 64-bit one.
    Processor,
}

/// An option that is accepted, goes to no program and does nothing.
pub(super) const fn row(form: Form, names: &'static str) -> Row {
    Row {
        form,
        names,
        guard: |_| true,
        is_supported: |_| true,
        programs: &[],
        effect: Effect::Request(|_, _| {}),
        editor: Editor::Dropped,
        is_shown_to_gcc: true,
    }
}

impl Row {
    pub(super) const fn when(self, guard: fn(&Flag) -> bool) -> Row {
        Row { guard, ..self }
    }

    pub(super) const fn only_if(self, is_supported: fn(&Flag) -> bool) -> Row {
        Row { is_supported, ..self }
    }

    pub(super) const fn refused(self) -> Row {
        self.only_if(|_| false)
    }

    pub(super) const fn to(self, programs: &'static [Program]) -> Row {
        Row { programs, ..self }
    }

    pub(super) const fn does(self, effect: fn(&mut Request, &Flag)) -> Row {
        Row { effect: Effect::Request(effect), ..self }
    }

    pub(super) const fn machine(self, effect: fn(&mut Options, &Flag)) -> Row {
        Row { effect: Effect::Machine(effect), ..self }
    }

    pub(super) const fn editor(self, editor: Editor) -> Row {
        Row { editor, ..self }
    }

    /// From GCC's driver, when it is asked what `-specs=` does: the option chooses what runs, or means nothing to it.
    pub(super) const fn hidden(self) -> Row {
        Row { is_shown_to_gcc: false, ..self }
    }
}
