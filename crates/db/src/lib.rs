//! The compiler's queries, and the database that holds them for one file.
//!
//! Each layer uses only those above it in this table. Start reading at `queries`.
//!
//! | Layer | Modules | Job |
//! |---|---|---|
//! | Tools | `options`, `warning`, `stage`, `text`, `hashed`, `transient`, `interrupt`, `account`, `ledger` | Plain data, with no query |
//! | Inputs | `input`, `diagnostic` | One input for each top-level item, and the directory of their names |
//! | Facts | `module`, `optimized` | What one item may know of the others |
//! | Results | `lowered`, `cache` | What the stages give, and how a [`Store`] keeps it |
//! | Queries | `queries`, `places`, `report` | The pipeline on one function, and what is read off it |
//! | Host | `database` | Owns the text, and sets the inputs |
//! | Driver | `build` | Runs the queries on every core, and adds order and positions |
//! | Clients | `built`, `editor`, `trace`, `present` | Functions without text, single items, and stages as text and pictures |
//!
//! What makes it incremental:
//!
//! 1. **The file is split before it is parsed.** A byte scan cuts it into items, and only those whose text changed
//!    are set.
//! 2. **Nothing below `rtl` is positional.** RTL holds no ranges and no names: it refers to "symbol 3 of this
//!    function". Instructions carry an origin number, which the source map turns back into a range.
//! 3. **The later stages are keyed by the RTL's content.** A renamed local, a moved function and clang's renumbering
//!    run nothing from `dag` on, and equal template instances are compiled once.
//! 4. **Dependencies are narrow.** Lowering asks for one type, attribute group or declaration at a time.
//! 5. **Queries look in the cache first**, by a function's text and the facts that it read, or else by its RTL.
//!
//! History never matters: the output after any edits, from any cache and on any number of threads, equals a cold
//! build's.

mod account;
mod build;
mod built;
mod cache;
mod database;
mod diagnostic;
mod editor;
mod hashed;
mod input;
mod interrupt;
mod ledger;
mod lowered;
mod module;
mod optimized;
mod options;
mod places;
mod present;
mod queries;
mod report;
mod stage;
#[cfg(test)]
mod tests;
mod text;
mod trace;
mod transient;
mod warning;

pub use ::report::plain_name;
pub use optimize::{Verdict, pass_names};
pub use sparc::Target;
pub use sparc::report::Assignment;
pub use sparc::target::{CodeModel, FramePointer, Optimization, RelocationModel};
pub use syntax::Language;

pub use self::account::{Account, CacheError, Reason, Recomputed};
pub use self::build::{Novelty, STACK_BYTES, thread_pool};
pub use self::built::{BuiltFault, BuiltFunction, BuiltReport, BuiltSymbol, BuiltUnit, Use};
pub use self::database::{Database, Retention};
pub use self::diagnostic::{Diagnostic, Severity};
pub use self::editor::{function_report, value_types};
pub use self::input::{Db, Entry, Item, MAX_FILE_BYTES};
pub use self::interrupt::Interrupt;
pub use self::ledger::{Key, Store};
pub use self::options::{Options, STEPS_PER_FUNCTION, named_platform};
pub use self::present::{CallVerdict, Line, PassText};
pub use self::stage::Stage;
pub use self::text::Text;
pub use self::trace::{Fingerprint, Trace, function_fingerprint, function_trace};
pub use self::warning::{Treatment, Warning, WarningOptions};
