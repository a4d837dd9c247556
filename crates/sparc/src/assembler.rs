//! Assembles the text of inline and module-level assembly, in the dialect of GNU as.
//!
//! One pass appends each statement's bytes to a *stream*, of which there is one for each subsection. Nothing
//! changes its size later, so a label's place is final as soon as it is defined. A field whose expression is
//! not a number yet waits for the end of the text, and then gets its value or becomes a relocation.
//!
//! Each text is assembled alone. Its symbols reach the rest of the unit. Other texts' macros, and files, come with it
//! as an [`AsmContext`].

mod blocks;
mod cursor;
mod data;
mod expression;
mod fields;
mod instruction;
mod later;
mod macros;
mod operands;
mod output;
mod sections;
pub mod shared;
mod source;
mod symbols;
mod synthetic;
#[cfg(test)]
mod tests;
mod text;
mod unwind;
mod value;

use rtl::AsmContext;

use self::cursor::{Cursor, lower_case};
use crate::isa::Reg;
use crate::target::Target;

/// Stands for `${:uid}`. A label with this in its name belongs to its statement alone, so that equal
/// statements need not differ in their text.
pub const UNIQUE: &str = "1999999973";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Error {
    /// In bytes from the start of the text.
    pub offset: usize,
    pub message: String,
}

/// One statement of inline assembly, with its operands written out. `{sym3}` is symbol 3 of the function, and
/// `{label2}` becomes `elf::Target::Label(2)`.
pub fn inline(text: &str, target: &Target) -> Result<elf::Code> {
    assemble(text, target, &AsmContext::default(), true).map(|code| elf::Code { texts: Vec::new(), ..code })
}

/// The same for a statement that a user wrote, whose text assembly output keeps.
pub fn statement(text: &str, target: &Target, context: &AsmContext) -> Result<elf::Code> {
    text::keep(assemble(text, target, context, true), text, target, true)
}

/// All the module-level assembly of a unit, for [`elf::Unit::assembly`].
pub fn module(text: &str, target: &Target) -> Result<elf::Code> {
    module_with(text, target, &AsmContext::default())
}

pub fn module_with(text: &str, target: &Target, context: &AsmContext) -> Result<elf::Code> {
    let context = AsmContext { macros: Vec::new(), files: context.files.clone() };
    text::keep(assemble(text, target, &context, false), text, target, false)
}

type Result<T, E = Error> = std::result::Result<T, E>;

fn fail<T>(offset: usize, message: impl Into<String>) -> Result<T> {
    Err(Error { offset, message: message.into() })
}

struct Assembler<'a> {
    target: &'a Target,
    context: &'a AsmContext,
    is_inline: bool,
    /// The last instruction's.
    last_word: Option<u32>,
    streams: sections::Streams,
    symbols: symbols::Symbols,
    expansions: blocks::Expansions,
    macros: macros::Macros,
    /// What lies between `.cfi_startproc` and `.cfi_endproc`, while that is being read.
    procedure: Option<unwind::OpenProcedure>,
    waiting: Vec<fields::Field>,
    code: elf::Code,
    directives: elf::assembly::Directives,
    text: elf::assembly::Text,
}

fn assemble(text: &str, target: &Target, context: &AsmContext, is_inline: bool) -> Result<elf::Code> {
    let mut assembler = Assembler {
        target,
        context,
        last_word: None,
        is_inline,
        streams: sections::Streams::new(is_inline),
        symbols: symbols::Symbols::default(),
        expansions: blocks::Expansions::default(),
        macros: macros::Macros::default(),
        procedure: None,
        waiting: Vec::new(),
        code: elf::Code::default(),
        directives: elf::assembly::Directives::default(),
        text: elf::assembly::Text::default(),
    };
    let (clean, is_portable) = source::without_comments(text)?;
    if !is_portable {
        assembler.diverge();
    }
    assembler.run(&source::statements(Cursor::new(&clean)))?;
    assembler.finish()
}

impl Assembler<'_> {
    fn run(&mut self, mut statements: &[Cursor]) -> Result<()> {
        while !self.expansions.is_leaving()
            && let Some(&(mut line)) = statements.split_off_first()
        {
            self.statement(&mut line, &mut statements)?;
            line.end()?;
        }
        Ok(())
    }

    /// A statement that opens a block takes the block from those that follow.
    fn statement(&mut self, line: &mut Cursor, following: &mut &[Cursor]) -> Result<()> {
        let at = line.offset();
        if self.definition(line)? {
            return Ok(());
        }
        let word = &*lower_case(line.word());
        if word.is_empty() {
            return line.expected("an instruction, a directive or a label");
        }
        if self.invoke_macro(word, at, line)? {
            return Ok(());
        }
        let Some(directive) = word.strip_prefix('.') else { return self.instruction(word, at, line) };
        let is_known = self.block_directive(directive, at, line, following)?
            || self.macro_directive(directive, at, line, following)?
            || self.section_directive(directive, at, line)?
            || self.data_directive(directive, at, line)?
            || self.symbol_directive(directive, line)?
            || self.unwind_directive(directive, at, line)?;
        match directive {
            _ if is_known => {}
            "register" => self.declare_register(line)?,
            "ident" => self.directives.identities.push(line.string()?),
            // These mean nothing to GNU as either.
            "proc" | "empty" | "extern" | "func" | "endfunc" | "optim" => _ = line.take_rest(),
            // These only shape a listing.
            "title" | "sbttl" | "list" | "nolist" | "eject" | "psize" | "print" => _ = line.take_rest(),
            // The unit's source file, line table and unwind tables are the compiler's, and every address counts
            // as significant.
            "file" | "loc" | "cfi_sections" | "addrsig" | "addrsig_sym" => {
                line.take_rest();
                self.diverge();
            }
            "warning" if line.is_empty() => self.text.warnings.push((at, "`.warning` was reached".into())),
            "warning" => self.text.warnings.push((at, String::from_utf8_lossy(&line.string()?).into())),
            "fail" => match self.number(line)? {
                number @ 500.. => self.text.warnings.push((at, format!("`.fail {number}` was reached"))),
                number => return fail(at, format!("`.fail {number}` was reached")),
            },
            "err" => return fail(at, "`.err` was reached"),
            "error" => return fail(at, String::from_utf8_lossy(&line.string()?)),
            _ => return fail(at, format!("the directive `{word}` is not supported")),
        }
        Ok(())
    }

    /// Reads `%g2, #scratch` or `%g2, #ignore`. Only a 64-bit object has a place for it.
    fn declare_register(&mut self, line: &mut Cursor) -> Result<()> {
        let start = *line;
        let Some(number @ (2 | 3 | 6 | 7)) = line.register().map(Reg::number) else {
            return start.expected("`%g2`, `%g3`, `%g6` or `%g7`");
        };
        line.expect(",")?;
        let start = *line;
        match line.take_rest() {
            _ if !self.target.is_64_bit() => {}
            role @ ("#scratch" | "#ignore") => self.directives.registers.push((number, role == "#scratch")),
            _ => return start.expected("`#scratch` or `#ignore`, since a register cannot be given a symbol"),
        }
        Ok(())
    }
}
