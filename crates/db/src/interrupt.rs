//! Stops work on a database from another thread. Salsa's own way needs the database itself, to write to it.

use std::panic;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use salsa::Cancelled;

/// Its clones are raised with it. See [`crate::Database::unless`].
#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn raise(&self) {
        self.0.store(true, Relaxed);
    }

    pub(crate) fn unwind_if_raised(&self) {
        if self.0.load(Relaxed) {
            panic::resume_unwind(Box::new(Cancelled::Local));
        }
    }
}
