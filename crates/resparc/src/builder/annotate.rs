//! Annotations.

use super::Builder;
use crate::{Annotation, Result, Subject};

/// # Annotations
impl Builder {
    /// Attaches an annotation to something that it applies to.
    pub fn annotate(&mut self, subject: impl Into<Subject>, annotation: Annotation<'_>) -> Result<()> {
        let subject = match subject.into() {
            Subject::Function => rtl::Subject::Function,
            Subject::Block(block) => rtl::Subject::Block(self.block(block)?),
            Subject::Cell(cell) => rtl::Subject::Cell(self.cell(cell)?),
            Subject::Last => self.last.ok_or_else(|| self.error("there is no statement to annotate yet"))?,
        };
        let annotation = self.annotation(annotation)?;
        self.step(|inner| inner.annotate(subject, annotation))
    }

    fn annotation(&mut self, annotation: Annotation<'_>) -> Result<rtl::Annotation> {
        use rtl::Annotation as Inner;
        Ok(match annotation {
            Annotation::BranchProb(weights) => Inner::BranchProb(weights.into()),
            Annotation::ExecutionFreq(times) if times >= 0.0 => {
                Inner::ExecutionFreq(base::Frequency::new(times))
            }
            Annotation::ExecutionFreq(times) => {
                return Err(self.error(format!("a block cannot run {times} times")));
            }
            Annotation::Comment(text) => Inner::Comment(text.into()),
            Annotation::NoReorder => Inner::NoReorder,
            Annotation::CtrlDef(cell) => Inner::CtrlDef(self.control(cell)?),
            Annotation::CtrlUse(cell) => Inner::CtrlUse(self.control(cell)?),
            Annotation::PrintCellInfo => Inner::PrintCellInfo,
            Annotation::GcInfo => Inner::GcInfo,
            Annotation::GcSafepoint(name) => Inner::GcSafepoint(name.into()),
            Annotation::CallGc => Inner::CallGc,
            Annotation::MarkReg(information) => Inner::MarkReg(information.into()),
            Annotation::NoOptimization => Inner::NoOptimization,
            Annotation::BlockNames(names) => {
                Inner::BlockNames(names.iter().map(|&name| name.into()).collect())
            }
            Annotation::NoBranchChaining => Inner::NoBranchChaining,
            Annotation::UsesVirtualFramePointer => Inner::UsesVirtualFramePointer,
            Annotation::ReturnArg(cell) => Inner::ReturnArg(self.cell(cell)?),
            Annotation::Other(name, arguments) => {
                Inner::Other { name: name.into(), arguments: arguments.map(Box::from) }
            }
        })
    }
}
