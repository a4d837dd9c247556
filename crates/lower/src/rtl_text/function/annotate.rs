//! Annotations on a function and on its parts.

use base::Frequency;
use rtl::{Annotation, Control, Subject};
use syntax::TextRange;
use syntax::rtl::{Node, SyntaxKind as K, SyntaxNode};

use super::{Lowering, describe};
use crate::rtl_text::annotation::Written;
use crate::rtl_text::{literal, nearest, text, unknown_message};
use crate::{Diagnostic, Result, error};

pub(super) struct ControlCell {
    id: Control,
    is_defined: bool,
    first_mention: TextRange,
}

impl Lowering<'_> {
    pub(super) fn annotate_function(&mut self, annotations: &[Written]) -> Result {
        let mut read = Vec::new();
        self.unwind_table = self.module.has_annotation("no_unwind_table").then_some(false);
        for written in annotations {
            let attributes = self.rtl.attributes_mut();
            match written.name() {
                "keeps_frame_pointer" => attributes.keeps_frame_pointer = written.bare(true)?,
                "naked" => attributes.naked = written.bare(true)?,
                "unwind_table" => self.unwind_table = Some(written.bare(true)?),
                "no_unwind_table" => self.unwind_table = Some(written.bare(false)?),
                "debug_source" => {}
                "minimize_size" => attributes.minimize_size = written.bare(true)?,
                "optimize_for_size" => attributes.optimize_for_size = written.bare(true)?,
                "no_jump_tables" => attributes.no_jump_tables = written.bare(true)?,
                "probe_stack" => attributes.probes_stack = written.bare(true)?,
                "align_stack" => {
                    let bytes = written.only(&[K::Number])?;
                    literal::count(bytes, rtl::Attributes::MAX_STACK_ALIGN)?;
                    attributes.stack_align = literal::alignment(bytes)?;
                }
                "cpu" => attributes.cpu = Some(text(written.word_or_string()?)?),
                "tune_cpu" => attributes.tune_cpu = Some(text(written.word_or_string()?)?),
                "features" => attributes.features = Some(text(written.word_or_string()?)?),
                _ => read.push((self.annotation(written)?, written.node.text_range())),
            }
        }
        let has_maps = read.iter().any(|(annotation, _)| *annotation == Annotation::GcInfo);
        if !has_maps && self.module.has_annotation("gc_info") {
            read.push((Annotation::GcInfo, TextRange::default()));
        }
        self.attach(Subject::Function, read)
    }

    pub(super) fn annotate(&mut self, node: &SyntaxNode, subject: Subject) -> Result {
        let annotations = self.annotations(node)?;
        self.attach(subject, annotations)
    }

    pub(super) fn annotations(&mut self, node: &SyntaxNode) -> Result<Vec<(Annotation, TextRange)>> {
        let is_described = self.is_described;
        let all = Written::on(node).filter(|written| !(is_described && describe::takes(written)));
        all.map(|written| Ok((self.annotation(&written)?, written.node.text_range()))).collect()
    }

    pub(super) fn attach(&mut self, subject: Subject, annotations: Vec<(Annotation, TextRange)>) -> Result {
        for (annotation, range) in annotations {
            if let (Annotation::EmptyBlock, Subject::Block(block)) = (&annotation, subject) {
                self.kept_empty = Some(block);
            }
            self.rtl.annotate(subject, annotation).map_err(|fault| error(range, fault.to_string()))?;
        }
        Ok(())
    }

    fn annotation(&mut self, written: &Written) -> Result<Annotation> {
        use Annotation::*;
        let string = || text(written.word_or_string()?);
        Ok(match written.name() {
            "block_names" => {
                BlockNames(written.list(&[K::Word, K::Quoted])?.map(text).collect::<Result<_>>()?)
            }
            "branch_prob" => BranchProb(weights(written)?),
            "call_gc" => written.bare(CallGc)?,
            "cell_info" if written.is_on_cell() => CellInfo(string()?),
            "comment" => Comment(string()?),
            "ctrl_def" => CtrlDef(self.control(written, true)?),
            "ctrl_use" => CtrlUse(self.control(written, false)?),
            "dedicated" => written.bare(Dedicated)?,
            "empty_block" => written.bare(EmptyBlock)?,
            "execution_freq" => {
                let executions = written.only(&[K::Number])?.text().replace('_', "").parse();
                ExecutionFreq(Frequency::new(executions.map_err(|_| written.malformed())?))
            }
            "gc_info" => written.bare(GcInfo)?,
            "gc_safepoint" => GcSafepoint(string()?),
            "mark_reg" => MarkReg(string()?),
            "no_branch_chaining" => written.bare(NoBranchChaining)?,
            "no_optimization" => written.bare(NoOptimization)?,
            "noreorder" => written.bare(NoReorder)?,
            "pin" => Pin(written.only(&[K::Register])?.text()[1..].into()),
            "print_cellinfo" => written.bare(PrintCellInfo)?,
            "return_arg" => ReturnArg(self.cell(written.only(&[K::Word, K::Register])?)?),
            "uses_virtual_frame_pointer" => written.bare(UsesVirtualFramePointer)?,
            _ if self.is_described && describe::is_for_debuggers(written) => return Err(written.misplaced()),
            name if written.is_clients() => {
                let arguments = written.node.optional(K::Tokens).map(|tokens| tokens.to_string());
                Other { name: name.into(), arguments: arguments.map(|text| text[1..text.len() - 1].into()) }
            }
            _ => return Err(written.misplaced()),
        })
    }

    fn control(&mut self, written: &Written, defines: bool) -> Result<Control> {
        let (name, id) = (written.only(&[K::Word])?, Control(self.controls.len() as u32));
        let unmentioned = ControlCell { id, is_defined: false, first_mention: name.text_range() };
        let cell = self.controls.entry(name.text().into()).or_insert(unmentioned);
        cell.is_defined |= defines;
        Ok(cell.id)
    }

    pub(super) fn undefined_controls(&self) -> impl Iterator<Item = Diagnostic> {
        let defined = self.controls.iter().filter(|(_, cell)| cell.is_defined).map(|(name, _)| &**name);
        self.controls.iter().filter(|(_, cell)| !cell.is_defined).map(move |(name, cell)| {
            let message = unknown_message("`@ctrl_def` of", name, nearest(name, defined.clone()));
            Diagnostic::new(cell.first_mention, message)
        })
    }
}

/// From the chance of the first of two successors, or from a weight for each.
fn weights(written: &Written) -> Result<Box<[u32]>> {
    let most = u64::from(u32::MAX);
    match &written.arguments[..] {
        [part, slash, whole] if slash.text() == "/" => {
            let (part, whole) = (literal::count(part, most)?, literal::count(whole, 2 * most)?);
            let rest = whole.checked_sub(part).filter(|&rest| whole > 0 && rest <= most);
            Ok([part as u32, rest.ok_or_else(|| written.fault("a chance lies between 0 and 1"))? as u32]
                .into())
        }
        _ if written.arguments.len() == 1 && written.arguments[0].text().contains('.') => {
            Err(written.malformed())
        }
        _ => written.list(&[K::Number])?.map(|weight| Ok(literal::count(weight, most)? as u32)).collect(),
    }
}
