//! The attributes of functions, calls and variables that change the code.

use rtl::{Align, Attributes, Effects};
use syntax::llvm::{Cursor, SyntaxKind as K, parse};

use crate::Result;

/// These ask for code that resparc cannot make, unless their value turns them off.
const UNSUPPORTED: [&str; 8] = [
    "fentry-call",
    "function-instrument",
    "patchable-function",
    "patchable-function-entry",
    "patchable-function-prefix",
    "split-stack",
    "xray-instruction-threshold",
    "zero-call-used-regs",
];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AttributeGroup {
    pub(crate) flags: Flags,
    pub(crate) stack_align: Align,
    /// What `allocsize` names.
    pub(crate) size_arguments: Option<(u8, Option<u8>)>,
    /// At most one of each.
    settings: Vec<(Setting, Box<str>)>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct Flags: u32 {
        const COLD = 1 << 0;
        const NAKED = 1 << 1;
        const NO_UNWIND = 1 << 2;
        const UNWIND_TABLE = 1 << 3;
        const NO_OPTIMIZATION = 1 << 4;
        const OPTIMIZE_FOR_SIZE = 1 << 5;
        const RETURNS_TWICE = 1 << 6;
        const KEEP_FRAME_POINTER = 1 << 7;
        const NO_JUMP_TABLES = 1 << 8;
        const NO_TAIL_CALLS = 1 << 9;
        const GUARD_BUFFERS = 1 << 10;
        const GUARD_STRONG = 1 << 11;
        const GUARD_ALWAYS = 1 << 12;
        const PROBE_STACK = 1 << 13;
        const ALWAYS_INLINE = 1 << 14;
        const NO_INLINE = 1 << 15;
        const NO_RETURN = 1 << 16;
        const WILL_RETURN = 1 << 17;
        const INLINE_HINT = 1 << 24;
        /// On a call or its callee, unless the call also has `BUILTIN`.
        const NO_BUILTIN = 1 << 25;
        const BUILTIN = 1 << 26;
        /// On a caller.
        const NO_BUILTINS = 1 << 27;
        const NULL_IS_VALID = 1 << 28;
        /// The rounding mode may not be the default one.
        const STRICT_FLOATS = 1 << 31;
        // What `memory(..)` rules out.
        const NO_ARGUMENT_READS = 1 << 18;
        const NO_ARGUMENT_WRITES = 1 << 19;
        const NO_OTHER_READS = 1 << 20;
        const NO_OTHER_WRITES = 1 << 21;
        const MINIMIZE_SIZE = 1 << 30;
    }
}

impl Flags {
    /// What a call with these attributes may still do.
    pub(crate) fn effects(self) -> Effects {
        let promises = [
            (Flags::NO_ARGUMENT_READS, Effects::READS_ARGUMENTS),
            (Flags::NO_ARGUMENT_WRITES, Effects::WRITES_ARGUMENTS),
            (Flags::NO_OTHER_READS, Effects::READS_OTHER),
            (Flags::NO_OTHER_WRITES, Effects::WRITES_OTHER),
            (Flags::NO_UNWIND, Effects::UNWINDS),
            (Flags::NO_RETURN, Effects::RETURNS),
            (Flags::WILL_RETURN, Effects::DIVERGES),
        ];
        promises
            .into_iter()
            .filter(|&(promise, _)| !self.contains(promise))
            .map(|(_, effect)| effect)
            .collect()
    }

    /// `memory(read, argmem: readwrite)`. One that is not understood promises nothing.
    fn of_memory(mut cursor: Cursor) -> Option<Flags> {
        cursor.eat_pair(K::Attribute, K::OpenParen).then_some(())?;
        // Whether each is read, and whether it is written. What has no location holds where none is given.
        let (mut arguments, mut default, mut other) = (None, (false, false), (false, false));
        let mut is_first = true;
        while cursor.list_continues(K::CloseParen, std::mem::take(&mut is_first)).ok()? {
            let has_location = cursor.peek() == K::Label || cursor.peek_ahead(1) == K::Colon;
            let location = has_location.then(|| cursor.take().trim_end_matches(':'));
            cursor.eat(K::Colon);
            let access = match cursor.take() {
                "none" => (false, false),
                "read" => (true, false),
                "write" => (false, true),
                "readwrite" => (true, true),
                _ => return None,
            };
            match location {
                Some("argmem") => arguments = Some(access),
                _ => other = (other.0 || access.0, other.1 || access.1),
            }
            default = if has_location { default } else { access };
        }
        let (arguments, mut flags) = (arguments.unwrap_or(default), Flags::empty());
        flags.set(Flags::NO_ARGUMENT_READS, !arguments.0);
        flags.set(Flags::NO_ARGUMENT_WRITES, !arguments.1);
        flags.set(Flags::NO_OTHER_READS, !other.0);
        flags.set(Flags::NO_OTHER_WRITES, !other.1);
        Some(flags)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Setting {
    Cpu,
    TuneCpu,
    Features,
    SoftFloat,
    GuardedBufferBytes,
    EntryHook,
    ExitHook,
    /// An optimiser calls these two before it inlines, so they are left only in IR that none has seen.
    EarlyEntryHook,
    EarlyExitHook,
    TrapRoutine,
    CallError,
    CallWarning,
    FrameLimit,
    ZeroSection,
    DataSection,
    ConstantSection,
    RelocatedConstantSection,
    TextSection,
}

impl AttributeGroup {
    pub fn new(item: &str) -> AttributeGroup {
        AttributeGroup::read_item(&mut parse(item).header()).unwrap_or_default()
    }

    pub(crate) fn read_item(cursor: &mut Cursor) -> Result<AttributeGroup> {
        cursor.expect_all(&[K::Attributes, K::GroupName, K::Equals, K::OpenBrace])?;
        let mut group = AttributeGroup::default();
        while !cursor.eat(K::CloseBrace) {
            if !group.read_one(cursor)? {
                return Err(cursor.expected("an attribute or `}`"));
            }
        }
        Ok(group)
    }

    /// Reads the next attribute, if there is one.
    pub(crate) fn read_one(&mut self, cursor: &mut Cursor) -> Result<bool> {
        self.flags |= match cursor.peek() {
            K::Quoted => return self.read_string(cursor).map(|()| true),
            K::Attribute => match cursor.text() {
                "alignstack" => return self.read_stack_align(cursor).map(|()| true),
                "memory" => Flags::of_memory(*cursor).unwrap_or_default(),
                "allocsize" => {
                    self.size_arguments = size_arguments(*cursor);
                    Flags::empty()
                }
                "inlinehint" => Flags::INLINE_HINT,
                "nobuiltin" => Flags::NO_BUILTIN,
                "builtin" => Flags::BUILTIN,
                "strictfp" => Flags::STRICT_FLOATS,
                "null_pointer_is_valid" => Flags::NULL_IS_VALID,
                "noreturn" => Flags::NO_RETURN,
                "willreturn" => Flags::WILL_RETURN,
                _ => Flags::empty(),
            },
            K::AlwaysInline => Flags::ALWAYS_INLINE,
            K::NoInline => Flags::NO_INLINE,
            K::Cold => Flags::COLD,
            K::Naked => Flags::NAKED,
            K::NoUnwind => Flags::NO_UNWIND,
            K::UwTable => Flags::UNWIND_TABLE,
            K::OptNone => Flags::NO_OPTIMIZATION,
            K::OptSize => Flags::OPTIMIZE_FOR_SIZE,
            K::MinSize => Flags::OPTIMIZE_FOR_SIZE | Flags::MINIMIZE_SIZE,
            K::ReturnsTwice => Flags::RETURNS_TWICE,
            K::Ssp => Flags::GUARD_BUFFERS,
            K::SspStrong => Flags::GUARD_STRONG,
            K::SspReq => Flags::GUARD_ALWAYS,
            _ => return Ok(false),
        };
        cursor.skip_with_arguments()?;
        cursor.eat_pair(K::Equals, K::Integer);
        Ok(true)
    }

    /// `alignstack(16)`, or in a group `alignstack=16`.
    fn read_stack_align(&mut self, cursor: &mut Cursor) -> Result {
        cursor.advance();
        let in_parentheses = !cursor.eat(K::Equals);
        if in_parentheses {
            cursor.expect(K::OpenParen)?;
        }
        let (mark, bytes, most) = (cursor.mark(), cursor.unsigned()?, Attributes::MAX_STACK_ALIGN);
        if !bytes.is_power_of_two() || bytes > most {
            return Err(cursor
                .error_since(mark, format!("the stack's alignment must be a power of two, at most {most}")));
        }
        self.stack_align = Align::of(bytes);
        if in_parentheses { cursor.expect(K::CloseParen) } else { Ok(()) }
    }

    fn read_string(&mut self, cursor: &mut Cursor) -> Result {
        let mark = cursor.mark();
        let name = cursor.string()?;
        let value = if cursor.eat(K::Equals) { cursor.string()? } else { Default::default() };
        let mut set = |setting| self.set(setting, &String::from_utf8_lossy(&value));
        match (&*name, &*value) {
            (b"frame-pointer", b"all") => self.flags |= Flags::KEEP_FRAME_POINTER,
            (b"no-jump-tables", b"true") => self.flags |= Flags::NO_JUMP_TABLES,
            (b"disable-tail-calls", b"true") => self.flags |= Flags::NO_TAIL_CALLS,
            (name, _) if name.starts_with(b"no-builtin") => self.flags |= Flags::NO_BUILTINS,
            (b"probe-stack", _) => self.flags |= Flags::PROBE_STACK,
            (b"tune-cpu", _) => set(Setting::TuneCpu),
            (b"target-cpu", _) => set(Setting::Cpu),
            (b"target-features", _) => set(Setting::Features),
            (b"use-soft-float", _) => set(Setting::SoftFloat),
            (b"stack-protector-buffer-size", _) => set(Setting::GuardedBufferBytes),
            (b"instrument-function-entry-inlined", _) => set(Setting::EntryHook),
            (b"instrument-function-exit-inlined", _) => set(Setting::ExitHook),
            (b"instrument-function-entry", _) => set(Setting::EarlyEntryHook),
            (b"instrument-function-exit", _) => set(Setting::EarlyExitHook),
            (b"trap-func-name", _) => set(Setting::TrapRoutine),
            (b"dontcall-error", _) => set(Setting::CallError),
            (b"dontcall-warn", _) => set(Setting::CallWarning),
            (b"warn-stack-size", _) if String::from_utf8_lossy(&value).parse::<u64>().is_err() => {
                return Err(cursor.error_since(mark, "`warn-stack-size` takes a number of bytes"));
            }
            (b"warn-stack-size", _) => set(Setting::FrameLimit),
            (b"bss-section", _) => set(Setting::ZeroSection),
            (b"data-section", _) => set(Setting::DataSection),
            (b"rodata-section", _) => set(Setting::ConstantSection),
            (b"implicit-section-name", _) => set(Setting::TextSection),
            (b"relro-section", _) => set(Setting::RelocatedConstantSection),
            (_, b"0" | b"false" | b"skip" | b"xray-never") => {}
            (name, _) if UNSUPPORTED.iter().any(|other| other.as_bytes() == name) => {
                let message = format!("the attribute `{}` is not supported", name.escape_ascii());
                return Err(cursor.error_since(mark, message));
            }
            _ => {}
        }
        Ok(())
    }

    fn set(&mut self, setting: Setting, value: &str) {
        self.settings.retain(|&(other, _)| other != setting);
        self.settings.push((setting, value.into()));
    }

    pub(crate) fn include(&mut self, other: &AttributeGroup) {
        self.flags |= other.flags;
        self.size_arguments = other.size_arguments.or(self.size_arguments);
        self.stack_align = self.stack_align.max(other.stack_align);
        for (setting, value) in &other.settings {
            self.set(*setting, value);
        }
    }

    pub(crate) fn features(&self) -> Option<Box<str>> {
        let list = self.setting(Setting::Features);
        match self.setting(Setting::SoftFloat) {
            Some("true") => {
                Some(list.into_iter().chain(["+soft-float"]).collect::<Vec<_>>().join(",").into())
            }
            _ => list.map(Into::into),
        }
    }

    pub(crate) fn setting(&self, wanted: Setting) -> Option<&str> {
        self.written(wanted).filter(|value| !value.is_empty())
    }

    /// Even if it is empty.
    pub(crate) fn written(&self, wanted: Setting) -> Option<&str> {
        self.settings.iter().find(|(setting, _)| *setting == wanted).map(|(_, value)| &**value)
    }
}

/// `allocsize(0)` or `allocsize(0, 1)`
fn size_arguments(mut cursor: Cursor) -> Option<(u8, Option<u8>)> {
    cursor.eat_pair(K::Attribute, K::OpenParen).then_some(())?;
    let first = cursor.take().parse().ok()?;
    Some((first, if cursor.eat(K::Comma) { Some(cursor.take().parse().ok()?) } else { None }))
}
