//! The names of the stages, and what happens when one of them panics.

use std::any::Any;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};

use salsa::Cancelled;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Parse,
    Rtl,
    /// The DAG before legalisation. It is only shown: [`Stage::Dag`] does not keep it.
    GenericDag,
    Dag,
    Select,
    Liveness,
    Color,
    Code,
}

impl Stage {
    pub const ALL: [Stage; 8] = [
        Stage::Parse,
        Stage::Rtl,
        Stage::GenericDag,
        Stage::Dag,
        Stage::Select,
        Stage::Liveness,
        Stage::Color,
        Stage::Code,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Stage::Parse => "parse",
            Stage::Rtl => "rtl",
            Stage::GenericDag => "generic-dag",
            Stage::Dag => "dag",
            Stage::Select => "select",
            Stage::Liveness => "liveness",
            Stage::Color => "color",
            Stage::Code => "code",
        }
    }

    /// Marks a panic in the pass with this stage, unless an earlier stage has marked it.
    pub(crate) fn run<T>(self, pass: impl FnOnce() -> T) -> T {
        panic::catch_unwind(AssertUnwindSafe(pass)).unwrap_or_else(|payload| {
            if payload.is::<Bug>() || payload.is::<Cancelled>() {
                panic::resume_unwind(payload)
            }
            self.fail(message(&*payload))
        })
    }

    /// Unwinds to the nearest [`Bug::catch`].
    pub(crate) fn fail(self, message: String) -> ! {
        panic::resume_unwind(Box::new(Bug { stage: Some(self), message }))
    }
}

/// What tests count the runs of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    Stage(Stage),
    /// The optimiser's two phases after lowering, which are shown as part of [`Stage::Rtl`].
    Optimize,
    Finish,
}

/// A fault in the compiler itself.
#[derive(Debug)]
pub(crate) struct Bug {
    stage: Option<Stage>,
    message: String,
}

impl Bug {
    /// Lets only cancellation through.
    pub fn catch<T>(work: impl Fn() -> T) -> Result<T, Bug> {
        loop {
            let payload = match panic::catch_unwind(AssertUnwindSafe(&work)) {
                Ok(value) => return Ok(value),
                Err(payload) => payload,
            };
            match payload.downcast_ref() {
                // Another thread failed on a function with the same RTL. Running it here will tell why.
                Some(Cancelled::PropagatedPanic) => continue,
                Some(_) => panic::resume_unwind(payload),
                None => {}
            }
            let unmarked = |payload: Box<dyn Any + Send>| Bug { stage: None, message: message(&*payload) };
            return Err(payload.downcast().map_or_else(unmarked, |bug| *bug));
        }
    }
}

impl fmt::Display for Bug {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.stage {
            Some(stage) => write!(f, "at stage `{}`: {}", stage.name(), self.message),
            None => write!(f, "between stages: {}", self.message),
        }
    }
}

fn message(payload: &dyn Any) -> String {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    text.or(payload.downcast_ref().copied()).unwrap_or("a panic").to_owned()
}
