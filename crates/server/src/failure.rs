//! Why a request has no result.

use lsp_server::ErrorCode;
use lsp_types::Uri;

pub type Answer<T> = Result<T, Failure>;

pub enum Failure {
    Refused(ErrorCode, String),
    /// Runs the handler again once this document has been swept or analysed.
    Later(Uri),
    /// The feature is not for this language, and the answer is `null`.
    NotServed,
}

pub fn invalid(message: impl ToString) -> Failure {
    Failure::Refused(ErrorCode::InvalidParams, message.to_string())
}

pub fn failed(message: impl ToString) -> Failure {
    Failure::Refused(ErrorCode::RequestFailed, message.to_string())
}

pub fn wait_unless(is_ready: bool, uri: &Uri) -> Answer<()> {
    if is_ready { Ok(()) } else { Err(Failure::Later(uri.clone())) }
}
