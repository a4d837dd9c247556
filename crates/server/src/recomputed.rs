//! Tells the client what an edit recomputed.

use std::time::Duration;

use db::{Account, Stage, plain_name};
use lsp_types::{Uri, VersionedTextDocumentIdentifier};

use crate::client::Client;
use crate::extensions::{Recomputed, RecomputedFunction, RecomputedParams};

/// Opening a file compiles all of it, and nobody reads such a list.
const MOST_LISTED: usize = 100;
const MOST_NAMED: usize = 3;

/// All the work for one version of a file.
pub struct Work {
    pub account: Account,
    pub time: Duration,
    /// How much clang did.
    pub front_end: Option<String>,
}

pub fn announce(client: &mut Client, uri: &Uri, version: i32, Work { account, time, front_end }: Work) {
    let milliseconds = time.as_millis() as u64;
    let message = format!("{} in {milliseconds} ms", summary(&account));
    if !client.can("/experimental/resparcRecomputed") {
        return client.log(format!("{}: {message}", uri.as_str()));
    }
    let listed = account.recomputed.iter().take(MOST_LISTED).map(|each| RecomputedFunction {
        function: each.function.clone(),
        through: each.through.name().into(),
        reason: each.reason.name().into(),
        message: format!(
            "{}: through {}, as {}",
            plain_name(&each.function),
            each.through.name(),
            each.reason
        ),
    });
    client.notify::<Recomputed>(RecomputedParams {
        text_document: VersionedTextDocumentIdentifier::new(uri.clone(), version),
        milliseconds,
        functions: account.functions,
        count: account.recomputed.len(),
        recomputed: listed.collect(),
        front_end,
        message,
    });
}

/// Such as "recomputed f, g through code and 5 functions through rtl".
fn summary(account: &Account) -> String {
    let clause = |stage: Stage| {
        let own: Vec<_> = account.recomputed.iter().filter(|each| each.through == stage).collect();
        let subject = match own.len() {
            0 => return None,
            _ if account.recomputed.len() <= MOST_NAMED => {
                own.iter().map(|each| plain_name(&each.function)).collect::<Vec<_>>().join(", ")
            }
            1 => "1 function".into(),
            count => format!("{count} functions"),
        };
        Some(format!("{subject} through {}", stage.name()))
    };
    match [Stage::Code, Stage::Rtl].into_iter().filter_map(clause).collect::<Vec<_>>().join(" and ") {
        clauses if clauses.is_empty() => "recomputed no function".into(),
        clauses => format!("recomputed {clauses}"),
    }
}
