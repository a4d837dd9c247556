//! What a function catches.

use super::Builder;
use crate::{Clause, Landing, Result, Symbol, Type};

/// # Exceptions
///
/// They are those of the system's unwinder. Any built function can be unwound through; one that catches needs a personality
/// routine, a landing, and calls that [name it](crate::Call::unwind).
impl Builder {
    /// Names the routine that reads the function's table of handlers, such as `__gxx_personality_v0`.
    pub fn set_personality(&mut self, routine: &Symbol) -> Result<()> {
        let routine = self.use_symbol(routine)?;
        self.inner.set_personality(routine);
        Ok(())
    }

    /// Says what some calls catch, in order, and gives fresh cells for it.
    pub fn new_landing<'a>(&mut self, clauses: impl IntoIterator<Item = Clause<'a>>) -> Result<Landing> {
        let mut landing = rtl::Landing { clauses: Vec::new(), cleanup: false };
        for clause in clauses {
            match clause {
                Clause::Catch(ty) => landing.clauses.push(rtl::Clause::Catch(self.catch_type(Some(ty))?)),
                Clause::CatchAll => landing.clauses.push(rtl::Clause::Catch(self.catch_type(None)?)),
                Clause::Filter(types) => {
                    let types = types.iter().map(|ty| self.catch_type(Some(ty))).collect::<Result<_>>()?;
                    landing.clauses.push(rtl::Clause::Filter(types));
                }
                Clause::Cleanup => landing.cleanup = true,
            }
        }
        let [exception, selector] = [self.machine.word(), Type::I32].map(|ty| self.inner.new_cell(ty.0));
        let inner = self.step(|inner| inner.new_landing(landing, exception, selector))?;
        Ok(Landing {
            inner,
            exception: self.adopt(exception),
            selector: self.adopt(selector),
            owner: self.owner,
        })
    }

    /// What a landing's selector is in this function when it has caught this type, or with `None` when
    /// [`Clause::CatchAll`] has.
    pub fn selector(&mut self, descriptor: Option<&Symbol>) -> Result<i32> {
        Ok(self.catch_type(descriptor)? as i32 + 1)
    }

    /// Types are numbered by their first mention.
    fn catch_type(&mut self, descriptor: Option<&Symbol>) -> Result<u32> {
        let descriptor = descriptor.map(|symbol| self.use_symbol(symbol)).transpose()?;
        let known = self.inner.function().catch_types.iter().position(|&other| other == descriptor);
        Ok(known.map_or_else(|| self.inner.add_catch_type(descriptor), |position| position as u32))
    }
}
