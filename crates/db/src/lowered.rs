//! What the two ends of the pipeline give: a function's RTL, and an item's part of the object.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, Weak};

use elf::Code;
use lower::{Checks, SourceMap};
use memchr::memmem::Finder;
use optimize::History;
use rtl::unit::{Bindings, Global, Header};
use rtl::{Attributes, Function, Problem};
use sparc::Target;
use syntax::Diagnostic;

use crate::hashed::digest;
use crate::input::{Db, Settings};
use crate::module::{Read, known_target};
use crate::stage::Stage;

/// Stands for all that a function's code depends on. Equal RTL shares its stages, whether it comes from one function
/// before and after a renaming, or from two instances of a template. Salsa frees an id, with its stages, once a few
/// revisions have not used it.
///
/// An id does not own the RTL. Whoever asks for one of its stages holds a [`Lowered`], which does.
#[salsa::interned]
pub(crate) struct RtlId<'db> {
    shared: Shared,
    pub target: Target,
    pub verify: bool,
}

/// The digest alone is hashed and compared.
#[derive(Clone)]
pub(crate) struct Shared {
    digest: u128,
    function: Arc<Mutex<Weak<Function>>>,
}

impl<'db> RtlId<'db> {
    /// Takes finished RTL. This is the one place where that is hashed.
    pub fn of(db: &'db dyn Db, function: &Function) -> RtlId<'db> {
        let (target, verify) = (known_target(db), Settings::get(db).options(db).verify);
        if verify && let Err(problem) = rtl::verify(function, target.platform) {
            Stage::Rtl.fail(problem.message);
        }
        RtlId::new(db, Shared { digest: digest(function), function: Arc::default() }, target, verify)
    }

    /// Takes the id's RTL, and gives the copy that its stages read for as long as anyone holds it.
    pub fn share(self, db: &'db dyn Db, function: Arc<Function>) -> Arc<Function> {
        let mut shared = self.shared(db).lock();
        shared.upgrade().unwrap_or_else(|| {
            *shared = Arc::downgrade(&function);
            function
        })
    }

    pub fn function(self, db: &'db dyn Db) -> Arc<Function> {
        let function = self.shared(db).lock().upgrade();
        function.expect("whoever asks for a stage holds the RTL")
    }

    pub fn digest(self, db: &'db dyn Db) -> u128 {
        self.shared(db).digest
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Weak<Function>> {
        self.function.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl PartialEq for Shared {
    fn eq(&self, other: &Shared) -> bool {
        self.digest == other.digest
    }
}

impl Eq for Shared {}

impl Hash for Shared {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u128(self.digest);
    }
}

/// A function's RTL, with all that ties it to its source.
pub(crate) struct Lowered<'db> {
    pub id: RtlId<'db>,
    pub contents: Arc<Contents>,
}

pub(crate) struct Contents {
    /// From [`RtlId::share`].
    pub function: Arc<Function>,
    pub header: Header,
    pub bindings: Bindings,
    pub source_map: SourceMap,
    /// Empty without the optimiser.
    pub history: History,
    /// Noted only for the cache.
    pub reads: Vec<Read>,
}

impl Deref for Lowered<'_> {
    type Target = Contents;

    fn deref(&self) -> &Contents {
        &self.contents
    }
}

impl Contents {
    pub fn function(&self) -> &Function {
        &self.function
    }

    pub fn locate(&self, problem: &Problem, text: &str) -> Faults {
        Faults(vec![self.source_map.locate(problem, text)])
    }
}

/// What is wrong with one item, at places that count from its start.
#[derive(Clone, PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct Faults(pub Vec<Diagnostic>);

/// All that an item adds to the object. It refers to nothing in the database, so it outlives the stages behind it.
pub(crate) enum Part {
    Function {
        header: Header,
        bindings: Bindings,
        code: Arc<Code>,
        target: Target,
        /// See [`mentions_checks`].
        mentions_checks: bool,
    },
    Global(Global),
}

impl Part {
    pub fn function(
        db: &dyn Db,
        header: Header,
        bindings: Bindings,
        attributes: &Attributes,
        code: Arc<Code>,
        mentions_checks: bool,
    ) -> Part {
        let unit_target = known_target(db);
        let target = unit_target.for_function(attributes).unwrap_or(unit_target);
        Part::Function { header, bindings, code, target, mentions_checks }
    }
}

/// False if an item's text has no attribute that asks for [`Checks`]. Few files have any.
pub(crate) fn mentions_checks(text: &str) -> bool {
    static FINDERS: LazyLock<Vec<Finder<'static>>> =
        LazyLock::new(|| Checks::MARKERS.into_iter().map(Finder::new).collect());
    FINDERS.iter().any(|finder| finder.find(text.as_bytes()).is_some())
}

pub(crate) fn passed<T, E: Clone>(stage: &Result<T, E>) -> Result<&T, E> {
    stage.as_ref().map_err(E::clone)
}
