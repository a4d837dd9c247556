//! Intermediate results that a build frees as soon as their function is done.
//!
//! Salsa frees results only between revisions, when every thread has stopped. A build that waited for that would
//! keep touching new memory. So while an item is being built it owns what its queries compute, and their memos
//! only point at it. A result that is gone is computed again, and salsa does not notice.

use std::any::Any;
use std::cell::RefCell;
use std::sync::{Arc, Mutex, PoisonError, Weak};

thread_local! {
    /// What the item that this thread is building owns.
    static OWNED: RefCell<Option<Vec<Arc<dyn Any>>>> = const { RefCell::new(None) };
}

/// Frees the transient results of `work` when it ends.
pub(crate) fn scope<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Vec<Arc<dyn Any>>>);
    impl Drop for Restore {
        fn drop(&mut self) {
            OWNED.set(self.0.take());
        }
    }
    let _outer = Restore(OWNED.replace(Some(Vec::new())));
    work()
}

/// Within a [`scope`], the results of `work` last only as long as the caller holds them.
pub(crate) fn briefly<T>(work: impl FnOnce() -> T) -> T {
    if OWNED.with_borrow(Option::is_some) { scope(work) } else { work() }
}

pub(crate) struct Transient<T>(Mutex<Hold<T>>);

enum Hold<T> {
    /// Made outside any [`scope`], as for an editor. It lasts until salsa evicts it.
    Kept(Arc<T>),
    Lent(Weak<T>),
}

impl<T: 'static> Transient<T> {
    pub fn new(value: T) -> Transient<T> {
        Transient(Mutex::new(Hold::new(Arc::new(value))))
    }

    pub fn get(&self, again: impl FnOnce() -> T) -> Arc<T> {
        let hold = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let alive = match &*hold() {
            Hold::Kept(value) => Some(value.clone()),
            Hold::Lent(value) => value.upgrade(),
        };
        alive.unwrap_or_else(|| {
            let value = Arc::new(again());
            *hold() = Hold::new(value.clone());
            value
        })
    }
}

impl<T: 'static> Hold<T> {
    fn new(value: Arc<T>) -> Hold<T> {
        OWNED.with_borrow_mut(|owned| {
            let Some(owned) = owned else { return Hold::Kept(value) };
            let lent = Arc::downgrade(&value);
            owned.push(value);
            Hold::Lent(lent)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_lasts_as_long_as_the_scope_that_made_it() {
        let kept = Transient::new("first");
        let lent = scope(|| {
            let lent = Transient::new("first");
            assert_eq!(*lent.get(|| "second"), "first");
            lent
        });
        assert_eq!((*kept.get(|| "second"), *lent.get(|| "second")), ("first", "second"));
        assert_eq!(*lent.get(|| "third"), "second");
    }

    #[test]
    fn a_brief_result_ends_early_only_within_a_scope() {
        let later = || *briefly(|| Transient::new("first")).get(|| "second");
        assert_eq!((later(), scope(later)), ("first", "second"));
    }
}
