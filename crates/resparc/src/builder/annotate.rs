//! Annotations.

use std::any::Any;
use std::sync::Arc;

use super::Builder;
use crate::properties::Key;
use crate::{Annotation, Cell, Properties, Result, Statement, Subject, symbol};

/// Says what the assembly should tell of a cell.
pub(super) type Printer = Box<dyn Fn(Cell, &Properties) -> Option<String> + Send + Sync>;

/// # Annotations
impl Builder {
    /// Attaches an annotation to something that it applies to.
    pub fn annotate(&mut self, subject: impl Into<Subject>, annotation: Annotation<'_>) -> Result<()> {
        let subject = match self.key(subject.into())? {
            Key::Function => rtl::Subject::Function,
            Key::Block(block) => rtl::Subject::Block(block.inner),
            Key::Cell(cell) => rtl::Subject::Cell(self.cell(cell)?),
            Key::Statement(Statement { origin, .. }) => {
                let data = &self.statements[origin];
                data.block
                    .filter(|_| data.is_exit)
                    .map_or(rtl::Subject::Statement(origin), rtl::Subject::Exit)
            }
        };
        let mut attributes = self.inner.function().attributes.clone();
        match self.annotation(annotation, &mut attributes)? {
            Some(annotation) => return self.step(|inner| inner.annotate(subject, annotation)),
            None if subject == rtl::Subject::Function => *self.inner.attributes_mut() = attributes,
            None => return Err(self.error("this annotation belongs on a function")),
        }
        Ok(())
    }

    /// The statement, call, jump or branch that was built last.
    pub fn last(&self) -> Option<Statement> {
        self.last.map(|origin| Statement { origin, owner: self.owner })
    }

    /// Adds data of your own to a [property list](Properties). The finished function and its
    /// [allocation](crate::Allocation::properties) give it back.
    pub fn attach<T: Any + Send + Sync>(&mut self, subject: impl Into<Subject>, data: T) -> Result<()> {
        let key = self.key(subject.into())?;
        self.data.entry(key).or_default().data.push(Arc::new(data));
        Ok(())
    }

    /// A property list as it is now.
    pub fn properties(&mut self, subject: impl Into<Subject>) -> Result<Properties> {
        let key = self.key(subject.into())?;
        let mut properties = self.data.get(&key).cloned().unwrap_or_default();
        if let Key::Cell(cell) = key
            && let Ok(cell) = self.cell(cell)
        {
            properties.name = self.names.get(&cell).cloned();
            properties.mark = self.inner.annotations_on(rtl::Subject::Cell(cell)).find_map(|it| match it {
                rtl::Annotation::MarkReg(mark) => Some(mark.clone()),
                _ => None,
            });
        }
        Ok(properties)
    }

    /// [`Annotation::PrintCellInfo`], with a printer of your own. [`Builder::finish`] asks it about each cell, and
    /// the assembly has its text wherever one of the cell's values gets a place. For `None` that has the mark, if any.
    pub fn print_cellinfo(
        &mut self,
        printer: impl Fn(Cell, &Properties) -> Option<String> + Send + Sync + 'static,
    ) -> Result<()> {
        if self.printer.replace(Box::new(printer)).is_some() {
            return Ok(());
        }
        self.annotate(Subject::Function, Annotation::PrintCellInfo)
    }

    fn key(&self, subject: Subject) -> Result<Key> {
        let key = Key::of(subject).or(self.last().map(Key::Statement));
        match key.ok_or_else(|| self.error("there is no statement to annotate yet"))? {
            key @ Key::Block(block) => self.block(block).and(Ok(key)),
            key @ Key::Cell(cell) if cell.owner.is_some() => self.own(cell.owner, "cell").and(Ok(key)),
            key @ Key::Statement(statement) => self.own(Some(statement.owner), "statement").and(Ok(key)),
            key => Ok(key),
        }
    }

    /// `None` for one that is an attribute.
    fn annotation(
        &mut self,
        annotation: Annotation<'_>,
        attributes: &mut rtl::Attributes,
    ) -> Result<Option<rtl::Annotation>> {
        use rtl::Annotation as Inner;
        Ok(Some(match annotation {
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
            attribute => return self.set_attribute(attribute, attributes).and(Ok(None)),
        }))
    }

    fn set_attribute(&self, annotation: Annotation<'_>, attributes: &mut rtl::Attributes) -> Result<()> {
        match annotation {
            Annotation::KeepsFramePointer => attributes.keeps_frame_pointer = true,
            Annotation::Naked => attributes.naked = true,
            Annotation::NoUnwindTable => attributes.needs_unwind_table = false,
            Annotation::OptimizeForSize => attributes.optimize_for_size = true,
            Annotation::MinimizeSize => attributes.minimize_size = true,
            Annotation::NoJumpTables => attributes.no_jump_tables = true,
            Annotation::ProbeStack => attributes.probes_stack = true,
            Annotation::AlignStack(bytes) if bytes > rtl::Attributes::MAX_STACK_ALIGN => {
                return Err(self.error(format!(
                    "the stack may be aligned to at most {}",
                    rtl::Attributes::MAX_STACK_ALIGN
                )));
            }
            Annotation::AlignStack(bytes) => {
                attributes.stack_align = symbol::alignment(bytes).map_err(|it| self.error(it))?
            }
            Annotation::Cpu(name) => attributes.cpu = Some(name.into()),
            Annotation::TuneCpu(name) => attributes.tune_cpu = Some(name.into()),
            Annotation::Features(list) => attributes.features = Some(list.into()),
            other => unreachable!("{other:?} is no attribute"),
        }
        Ok(())
    }
}
